from itertools import pairwise

import pytest

from crawler_project.web.scope import Scope
from tests.support.server import Reply, image, page, redirect, text


def test_a_seed_that_redirects_to_another_host_takes_its_scope_along(any_crawl, serve):
    new = serve({"/en/home.html": page("a.html", "/fr/b.html"), "*": "page"}, "127.0.0.2")
    old = serve({"/": redirect(new.url("/en/home.html"), 301)})
    assert f"127.0.0.2:{new.port}/" in any_crawl(old).log
    assert any_crawl.saved(new) == {"/en/home.html", "/en/a.html", "/fr/b.html"}


def test_a_folder_without_its_slash_means_the_folder(crawl, serve):
    site = serve({"/docs": redirect("/docs/", 301), "/docs/": page("a", "/other"), "*": "page"})
    crawl(site.url("/docs"))
    assert crawl.saved(site) == {"/docs/", "/docs/a"}


def test_a_moved_scope_holds_after_a_resume(crawl, serve):
    new = serve({"/": page("/a"), "/a": page("/b"), "/b": "b"}, "127.0.0.2")
    old = serve({"/": redirect(new.url())})
    crawl(old, MAX_PAGES=1)
    crawl(old)
    assert crawl.saved(new) == {"/", "/a", "/b"}


def test_scope_and_robots_are_checked_at_every_hop(crawl, serve):
    other = serve({"*": "elsewhere"}, "127.0.0.2")
    site = serve({
        "/": page("/1", "/2", "/3", "/4", "/5", extra="<img src=/6>"),
        "/robots.txt": text("User-agent: *\nDisallow: /no"),
        "/1": redirect(other.url("/x")), "/2": redirect("/2b"), "/2b": redirect("/no"), "/3": redirect("/cut"),
        "/4": redirect("file:///etc/passwd"), "/5": Reply(status=302), "/6": redirect("/i.png"), "/i.png": image(),
    })  # fmt: skip
    crawl(site, EXCLUDE_PREFIXES="/cut")
    assert crawl.reasons(site) == {"/no": "robots", "/cut": "excluded-prefix", "/5": "http-error"}
    assert crawl.reasons()["file:///etc/passwd"] == "scheme"
    assert not other.hits
    assert crawl.saved(site) == {"/", "/i.png"}


def test_cookie_gates_pass(crawl, serve):
    def gate(name, detour):
        return lambda hit: name if name in hit.headers.get("Cookie", "") else detour

    site = serve({
        "/": page("/self", "/round", "/q?a=1&b=2"),
        "/self": gate("one", redirect("/self", **{"Set-Cookie": "one=1"})),
        "/round": gate("two", redirect("/set")), "/set": redirect("/round", **{"Set-Cookie": "two=1"}),
        "/q?a=1&b=2": redirect("/q?b=2&a=1"), "/q?b=2&a=1": "reordered",
    })  # fmt: skip
    crawl(site)
    assert crawl.saved(site) == {"/", "/self", "/round", "/q?b=2&a=1"}


def test_a_server_may_insist_on_another_spelling_of_the_same_url(crawl, serve):
    spellings = {"/%7Ea": "/~a", "/b": "/b?PHPSESSID=1", "/c": "/c?utm_source=x#top"}
    site = serve({"/": page(*spellings), "/~a": "", "*": "here"} | {a: redirect(b) for a, b in spellings.items()})
    crawl(site)
    assert crawl.saved(site) == {"/", "/~a", "/b", "/c"}


def test_loops_and_endless_chains_are_findings(any_crawl, serve):
    site = serve({
        "/": page("/a", "/self", "/n0"), "/a": redirect("/b"), "/b": redirect("/a"), "/self": redirect("/self"),
        "/robots.txt": redirect("/robots.txt"), "/sitemap.xml": Reply(status=404),
        "*": lambda hit: redirect(f"/n{int(hit.path[2:]) + 1}"),
    })  # fmt: skip
    assert "redirects without end" in any_crawl(site).log
    assert any_crawl.reasons(site) == dict.fromkeys(["/a", "/b", "/self", "/n20"], "redirect-loop")
    assert len(site.asked()) < 40


def test_a_location_in_raw_bytes_is_followed(crawl, serve):
    def raw(location):
        return Reply(
            send=lambda h: h.wfile.write(b"HTTP/1.1 302 x\r\nLocation: %b\r\nX-Odd: \xff\xfe\r\n\r\n" % location)
        )

    site = serve({
        "/": page("/u", "/g"), "/u": raw("/新闻 1".encode()), "/g": raw("/新闻".encode("gbk")),
        "/新闻 1": "utf-8", "/%D0%C2%CE%C5": "gbk",
    })  # fmt: skip
    crawl(site)
    assert len(crawl.saved()) == 3


@pytest.mark.parametrize(("hops", "scope"), [
    (["http://a.test/docs", "https://www.a.test/docs", "https://www.a.test/docs/"], ["a.test/docs/"]),
    (["https://a.test/docs/", "https://b.test/gate", "https://a.test/docs/intro/"], ["a.test/docs/"]),
    (["https://a.test/", "https://a.test/en", "https://a.test/en/"], ["a.test/"]),
    (["https://a.test/old/", "https://b.test/new/"], ["a.test/old/", "b.test/new/"]),
])  # fmt: skip
def test_only_where_a_seed_ends_moves_the_scope(hops, scope):
    moved = Scope(hops[:1])
    for source, target in pairwise(hops):
        moved.move(source, target)
    assert moved.prefixes() == scope


@pytest.mark.parametrize("gated_seed", [True, False])
def test_pages_behind_one_shared_gate_all_arrive_even_after_a_resume(crawl, serve, gated_seed):
    def behind(html):
        return lambda hit: html if hit.headers["Cookie"] else redirect("/gate")

    paths = [f"/{n}" for n in range(20)]
    home = behind(page(*paths)) if gated_seed else page(*paths)
    site = serve({"/": home, "/gate": redirect("/", **{"Set-Cookie": "k=1"})} | dict.fromkeys(paths, behind("in")))
    crawl(site, MAX_PAGES=5)
    crawl(site)
    assert crawl.saved(site) == {"/", *paths}

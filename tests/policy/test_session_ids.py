"""`sid` is dropped from a page's name only where the site shows that it is a session id."""

import secrets
import time

import pytest

from tests.support.server import Reply, page

TOKENS = [f"{n:x}" * 20 for n in range(10, 16)]


@pytest.mark.parametrize("token", [lambda: TOKENS[0], lambda: secrets.token_hex(16)], ids=["constant", "rotating"])
def test_a_session_id_makes_no_new_page(crawl, serve, token):
    def forum(hit):
        sid = token()
        links = (f"/topic?t={n}&sid={sid}" for n in range(8))
        return page(*links, title=hit.path.split("&")[0], extra=f"<p>It is now {time.time_ns()}")

    site = serve({"*": forum})
    crawl(site, SITEMAPS=False)
    assert crawl.saved(site) == {"/", *(f"/topic?t={n}" for n in range(8))}
    assert len(site.asked()) <= 9 + 3 * 3
    with crawl.catalogue() as catalogue:
        assert catalogue.copy_of(site.url(f"/topic?t=3&sid={TOKENS[1]}")).url == site.url("/topic?t=3")


@pytest.mark.parametrize("content", ["<p>Talk {n}", "<p>The rate is {n}.5", "<p>A jar <img src=https://a.test/{n}>"])
@pytest.mark.parametrize("listed", [1, len(TOKENS)], ids=["a chain", "a list"])
def test_a_sid_that_names_pages_is_kept_though_one_is_the_default(crawl, serve, content, listed):
    targets = [f"/show?sid={token}" for token in TOKENS]
    pages = {target: page(*targets[n + 1 : n + 2], extra=content.format(n=n)) for n, target in enumerate(targets)}
    site = serve({"/": page(*targets[:listed]), "/show": pages[targets[0]], **pages})
    crawl(site, OFFSITE_ASSETS=False)
    assert {crawl.body(site, path).decode() for path in crawl.saved(site)} >= set(pages.values())


def test_a_session_id_on_one_kind_of_page_says_nothing_of_another(crawl, serve):
    def topic(hit):
        sid, number = secrets.token_hex(16), int(hit.path.partition("?")[0][3:] or 0)
        links = [f"/t/{number + 1}?sid={sid}", f"/t/0?sid={sid}"] if number < 5 else [f"/story?sid={TOKENS[0]}"]
        return page(*links, title=number)

    def story(hit):
        number = next((n for n, token in enumerate(TOKENS) if token in hit.path), None)
        later = [f"/story?sid={token}" for token in TOKENS[(number or 0) + 1 :][:1]]
        return page(*later, title=f"Story {number}")

    site = serve({"/robots.txt": Reply(status=404), "*": lambda hit: story(hit) if "story" in hit.path else topic(hit)})
    crawl(site, SITEMAPS=False)
    assert crawl.saved(site) == {"/", *(f"/t/{n}" for n in range(6)), *(f"/story?sid={token}" for token in TOKENS)}


def test_stubs_do_not_show_a_sid_to_be_a_session_id(crawl, serve):
    talks = [f"/talk?session_id={token}" for token in TOKENS]
    site = serve({"/": page(*talks), talks[-1]: "<p>On glazes", "*": "<p>No abstract"})
    crawl(site)
    assert set(talks) <= crawl.saved(site)


def test_an_action_is_not_tried_for_its_session_id(crawl, serve):
    site = serve({"/": f"<a href='/post?do=delete&id=3&sid={TOKENS[0]}'>Delete</a>"})
    crawl(site)
    assert site.asked() == ["/"]


def test_a_name_that_the_user_gives_is_trusted(crawl, serve):
    site = serve({"/": page(*(f"/a?sid={token}" for token in TOKENS)), "*": lambda hit: hit.path})
    crawl(site, SESSION_PARAMETERS="sid")
    assert site.asked() == ["/", f"/a?sid={TOKENS[0]}"]

"""Depth, prefixes, content type and MAX_PAGES."""

import contextlib

import pytest

from tests.support.server import PNG, Reply, image, page, redirect, text, tree


def test_depth_is_the_shortest_path_even_when_it_arrives_last(any_crawl, serve):
    site = serve({
        "/": page("/slow", "/a"), "/slow": Reply(page("/x"), delay=1), "/a": page("/b"), "/b": page("/x"),
        "/x": page("/y"), "/y": page("/z", extra="<img src=/i.png>"), "/z": "too deep", "/i.png": image(),
    })  # fmt: skip
    any_crawl(site, MAX_DEPTH=3)
    assert sorted(site.asked()) == sorted(set(site.pages) - {"/z"})
    rows = any_crawl.rows(site)
    assert [rows[path].depth for path in ("/x", "/y", "/i.png", "/z")] == [2, 3, 3, 4]
    assert rows["/x"].parent == rows["/slow"].id
    assert rows["/z"].reason == "depth"


def test_redirects_and_assets_cost_no_depth(crawl, serve):
    site = serve({
        "/": page("/r"), "/r": redirect("/r2"), "/r2": redirect("/one"),
        "/one": page("/two", extra="<link rel=stylesheet href=s.css>"),
        "/s.css": text("p { background: url(i.png) }", "text/css"), "/i.png": image(),
    })  # fmt: skip
    crawl(site, MAX_DEPTH=1)
    assert crawl.saved(site) == {"/", "/one", "/s.css", "/i.png"}
    assert not site.hits_on("/sitemap.xml")


def test_prefixes(crawl, serve):
    links = page("/docs/a", "/docs/old/b", "/blog/c", "/docs/新闻/d", extra="<img src=/ads/x.png><img src=/y.png>")
    site = serve({"/": links, "/y.png": image(), "*": "page"})
    crawl(site, INCLUDE_PREFIXES=site.url("/docs/"), EXCLUDE_PREFIXES="/docs/old/,/ads", EXCLUDE_PATTERNS="新闻")
    assert sorted(site.asked()) == ["/", "/docs/a", "/y.png"]


@pytest.mark.parametrize("offsite", [True, False])
def test_assets_come_from_anywhere_but_pages_do_not(crawl, serve, offsite):
    other = serve({"/i.png": image(), "*": "page"}, "127.0.0.2")
    site = serve({"/d/": page(other.url("/p"), extra=f"<img src={other.url('/i.png')}><img src=/j.png>"), "*": image()})
    crawl(site.url("/d/"), OFFSITE_ASSETS=offsite)
    assert crawl.saved(site) == {"/d/", "/j.png"}
    assert other.asked() == ["/i.png"] * offsite


def test_a_url_refused_as_a_page_is_fetched_as_an_asset(crawl, serve):
    site = serve({"/d/": page("/big.png", "next"), "/d/next": "<img src=/big.png>", "/big.png": image()})
    crawl(site.url("/d/"))
    assert crawl.body(site, "/big.png") == PNG


def test_a_url_refused_as_an_asset_is_fetched_as_a_page(crawl, serve):
    site = serve(
        {"/": page("/a", extra="<img src=/p>"), "/a": Reply(page("/p"), delay=0.7), "/p": page("/q"), "/q": ""}
    )
    crawl(site)
    assert crawl.saved(site) == set(site.pages)


def test_pages_are_read_for_links_when_only_images_are_kept(crawl, serve):
    site = serve({
        "/": page("/a"), "/a": "<img src=i.png><link rel=stylesheet href=s.css>", "/i.png": image(),
        "/s.css": text("a { background: url(j.png) }", "text/css"), "/j.png": image("j"),
    })  # fmt: skip
    crawl(site, ACCEPT_TYPE="image/*")
    assert crawl.saved(site) == {"/i.png", "/j.png"}


@pytest.mark.parametrize("declared", ["video/mp4", "application/octet-stream"])
def test_an_unwanted_body_is_abandoned(crawl, serve, declared):
    sent = []

    def film(handler):
        handler.wfile.write(f"HTTP/1.1 200 OK\r\nContent-Type: {declared}\r\n\r\n".encode())
        with contextlib.suppress(OSError):
            for _ in range(100):
                sent.append(handler.wfile.write(bytes(1_000_000)))

    site = serve({"/": page("/film"), "/film": Reply(send=film)})
    crawl(site)
    assert crawl.reasons(site) == {"/film": "type"}
    assert len(sent) < 20


def test_max_pages_stops_with_whole_pages_and_goes_on_from_there(any_crawl, serve):
    pages = {path: html + f"<img src={path}.png>" for path, html in tree(25).items()}
    site = serve(pages | {f"{path}.png": image(path) for path in pages})
    assert "MAX_PAGES" in any_crawl(site, MAX_PAGES=10).log
    first = any_crawl.saved(site) & set(pages)
    assert len(first) == 10
    assert any_crawl.saved(site) == first | {f"{path}.png" for path in first}
    any_crawl(site, MAX_PAGES=10)
    assert len(any_crawl.saved(site)) == 40
    assert "Finished" in any_crawl(site, MAX_PAGES=10).log
    assert sorted(site.asked()) == sorted(site.pages)


def test_max_bytes_stops_near_its_size_with_whole_pages(any_crawl, serve):
    pages = {f"/{n}": f"<title>{n}</title><img src=/{n}.png>" for n in range(60)}
    images = {f"{path}.png": Reply(PNG + path.encode().ljust(100_000), "image/png") for path in pages}
    site = serve({"/": page(*pages)} | pages | images)
    log = any_crawl(site, MAX_BYTES="0.5MB", CONCURRENT_REQUESTS_PER_DOMAIN=2).log
    first = any_crawl.saved(site) & set(pages)
    assert "Stopped at MAX_BYTES" in log
    assert 5 <= len(first) <= 12
    assert any_crawl.saved(site) == {"/"} | first | {f"{path}.png" for path in first}
    assert "Finished" in any_crawl(site).log
    assert sorted(site.asked()) == sorted(site.pages)


def test_max_bytes_does_not_count_what_is_unchanged(crawl, serve):
    site = serve({"/": page("/a"), "/a": page("/b"), "/b": "b"})
    crawl(site, MAX_BYTES=0, MAX_TIME=0)
    assert "3 unchanged" in crawl(site, MAX_BYTES=1).log


def test_max_time_stops_with_whole_pages_and_always_gets_further(crawl, serve):
    site = serve({"/": page("/a") + "<img src=/i.png>", "/i.png": image("i"), "/a": page("/b"), "/b": "b"})
    assert "Stopped at MAX_TIME" in crawl(site, MAX_TIME="1ms", SITEMAPS=False).log
    assert crawl.saved(site) == {"/", "/i.png"}
    assert "Finished" in crawl(site, MAX_TIME="1h").log


def test_a_mislabelled_image_that_is_first_linked_and_then_shown_is_saved(crawl, serve):
    site = serve({"/": page("/x", "/a"), "/a": Reply("<img src=/x>", delay=0.7), "/x": Reply(PNG, "text/plain")})
    crawl(site)
    assert crawl.body(site, "/x") == PNG

import secrets
from html import escape
from urllib.parse import parse_qsl, quote, urlencode

import pytest

from crawler_project.policy.traps import nesting_links
from tests.support.server import Reply, page, tree

QUIET = {"/robots.txt": Reply(status=404), "/sitemap.xml": Reply(status=404)}


def test_self_nesting_paths_end_quickly(crawl, serve):
    site = serve(QUIET | {"*": page("a/", "b/c/")})
    assert "MAX_PATH_REPEATS" in crawl(site).log
    assert len(site.asked()) < 200


def test_a_menu_of_relative_links_on_every_path_ends_quickly(crawl, serve):
    menu = page("about/", "news/index.html", "shop/all/", "help/", "jobs/", "blog/", "team/", "press/")
    site = serve(QUIET | {"*": lambda hit: menu + hit.path})
    crawl(site)
    assert len(site.asked()) == 1 + 8 + 8**2 + 8**3
    assert "trap-relative" in crawl.reasons().values()


@pytest.mark.parametrize("names", [list("abcdefghijklmnopqrstuvwxyz"), [f"{n:02}" for n in range(1, 32)], ["a", "b"]])
def test_folders_that_reuse_their_names_honestly_are_no_trap(names):
    folder = f"https://a.test/{names[0]}/{names[1]}/{names[0]}/"
    assert nesting_links(folder, [f"{folder}{name}/" for name in names]) == []


def test_an_endless_calendar_ends_at_its_budget(crawl, serve):
    def month(hit):
        return page(f"/cal?m={int(hit.path.partition('=')[2]) + 1}")

    site = serve(QUIET | {"/": page("/cal?m=0"), "*": month})
    assert "MAX_QUERY_VARIANTS" in crawl(site, MAX_QUERY_VARIANTS=50).log
    assert len(site.asked()) == 51
    assert "MAX_LINK_CHAIN" in crawl(site, MAX_LINK_CHAIN=20, OUTPUT_DIR="other").log


def test_facets_cannot_starve_the_rest_of_a_site(crawl, serve):
    chain = {f"/{'abcdefghij'[:n]}": page(f"/{'abcdefghij'[: n + 1]}") for n in range(1, 10)}
    site = serve(QUIET | chain | {
        "/": page("/shop?f=", "/a"), "/abcdefghij": "the end",
        "*": lambda hit: page(*(f"{hit.path}{n}" for n in range(10))),
    })  # fmt: skip
    crawl(site, MAX_PAGES=1500)
    assert "/abcdefghij" in crawl.saved(site)


def test_long_pagination_is_never_cut(crawl, serve):
    site = serve({f"/list?page={n}": page(f"?page={n + 1}") for n in range(1500)})
    crawl(site.url("/list?page=0"))
    assert crawl.saved(site) == set(site.pages)


def test_tracking_parameters_and_session_ids_make_no_new_page(crawl, serve):
    def with_session(hit):
        token = f"{len(site.hits):032x}"
        return page(f"/a?PHPSESSID={token}", f"/b;jsessionid={token}", "/?utm_source=x&ref=1", "/t?sid=1", "/t?sid=2")

    site = serve(QUIET | tree(1) | {"/": with_session, "*": with_session})
    crawl(site, TRACKING_PARAMETERS="ref")
    assert crawl.saved(site) == {"/", "/a", "/b", "/t?sid=1", "/t?sid=2"}
    assert len(site.asked()) == 5


def escaping_pager(hit):
    query = dict(parse_qsl(hit.path.partition("?")[2]))
    return page(*(escape(escape("?" + urlencode({"sort": "new", **query, "p": n}))) for n in (2, 3)), title=hit.path)


@pytest.mark.parametrize("shop", [
    escaping_pager,
    lambda hit: page(*(f"?lang={lang}&from={quote(hit.path, safe='')}" for lang in ("en", "zh")), title=hit.path),
    lambda hit: page(hit.path + "a", hit.path + "b", title=hit.path),
    lambda hit: page(*(f"?t={secrets.token_hex(4)}" for _ in range(5)), title="Always the same"),
], ids=["escapes again", "nests itself", "only grows", "gives the same"])  # fmt: skip
def test_a_query_that_breeds_ends_soon(crawl, serve, shop):
    site = serve(QUIET | {"*": shop})
    assert "MAX_QUERY_REPEATS" in crawl(site.url("/shop?x=1"), FOLLOW_VIEWS=True).log
    assert len(site.asked()) < 300


def test_a_real_listing_is_whole_although_each_page_has_copies(crawl, serve):
    def listing(hit):
        number = int(dict(parse_qsl(hit.path.partition("?")[2]))["page"])
        return page(
            f"?page={number}&view=a", f"?page={min(number + 1, 300)}", f"?page={min(number * 2, 300)}", title=number
        )

    site = serve(QUIET | {"*": listing})
    crawl(site.url("/list?page=1"), MAX_QUERY_REPEATS=5)
    assert {f"/list?page={number}" for number in range(1, 301)} <= crawl.saved(site)

"""A refresh during an outage replaces nothing; a real redesign or move does."""

import re
import secrets
from urllib.parse import quote

import pytest

from crawler_project import open_crawl
from tests.crawling.test_resume import links
from tests.support.server import Reply, page, redirect, text, tree

SITE = tree(31) | {"/robots.txt": Reply(status=404), "/sitemap.xml": Reply(status=404)}


def login(hit):
    return page(title="Sign in", extra=f"<input name=token value={secrets.token_hex()}>Please sign in.")


OUTAGES = {
    "one page": lambda hit: page(title="Maintenance", extra="Back soon."),
    "one page with a request id": lambda hit: page(
        title="Closed", extra=f"{hit.path} is away. Id 7{secrets.token_hex(4)}"
    ),
    "login": lambda hit: login(hit) if "?" in hit.path else redirect(f"/login?next={quote(hit.path, safe='')}"),
    "opaque gate": lambda hit: login(hit) if "?" in hit.path else redirect(f"/in?t={secrets.token_hex(4)}"),
}


@pytest.mark.parametrize(
    ("outage", "any_crawl"),
    [*((name, "sqlite") for name in OUTAGES), ("one page", "postgres"), ("login", "postgres")],
    indirect=["any_crawl"],
)
def test_the_good_copies_and_their_links_stay(any_crawl, serve, outage):
    site = serve(dict(SITE))
    any_crawl(site)
    files, graph = any_crawl.files(), links(any_crawl)
    site.pages = {"*": OUTAGES[outage], "/robots.txt": SITE["/robots.txt"], "/sitemap.xml": SITE["/sitemap.xml"]}
    log = any_crawl(site, KEEP_VERSIONS=0, status=3).log
    assert re.search(r"31 different pages turned into one answer|31 failed: .* held back", log)
    assert "ALLOW_SAME_ANSWER=True" in log
    assert files.items() <= any_crawl.files().items()
    assert graph <= links(any_crawl)
    with open_crawl(any_crawl.folder, any_crawl.database_url) as opened:
        assert [hit.url for hit in opened.search("17")] == [site.url("/p17.html")]
    site.pages = SITE
    any_crawl(site, DELTAFETCH_ENABLED=True)
    assert all(any_crawl.rows(site)[path].state == "saved" for path in tree(31))


def test_it_can_be_accepted(crawl, serve):
    site = serve(dict(SITE))
    crawl(site)
    site.pages |= {"/p2.html": text("%PDF-", "application/pdf")}
    crawl(site, ACCEPT_TYPE="*")
    site.pages |= dict.fromkeys(tree(31), "Closed for good")
    crawl(site, ACCEPT_TYPE="*", status=3)
    assert crawl.body(site, "/p2.html") == b"%PDF-"
    assert len(crawl.files()) == 31
    crawl(site, ALLOW_SAME_ANSWER=True)
    assert set(crawl.files().values()) == {b"Closed for good"}
    crawl(site)


@pytest.mark.parametrize("change", ["redesign", "move", "a few withdrawn"])
def test_a_real_change_goes_through(crawl, serve, change):
    site = serve(dict(SITE))
    crawl(site)
    if change == "redesign":
        site.pages |= {path: html + "<footer>New look</footer>" * 50 for path, html in tree(31).items()}
    elif change == "move":
        for number, (path, html) in enumerate(tree(31).items()):
            site.pages |= {path: redirect(f"/view?id={number}"), f"/view?id={number}": html}
    else:
        site.pages |= {f"/p{number}.html": "Withdrawn" for number in range(25, 31)}
    crawl(site)
    assert crawl.reasons(site) == {}

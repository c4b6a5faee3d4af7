"""CHECK_LINKS: what is asked of other sites, and what their answers are taken for."""

import pytest

from crawler_project import open_crawl
from tests.support.crawler import Crawler
from tests.support.finished import DATABASES
from tests.support.server import Reply, Site, image, page, redirect, text

pytestmark = pytest.mark.command


def endless(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")
    while True:
        handler.wfile.write(b"x" * 65536)


def gate(hit):
    return "in" if "pass=1" in hit.headers.get("Cookie", "") else redirect("/gate", **{"Set-Cookie": "pass=1"})


OUTSIDE = {
    "/fine": page("/deeper"), "/moved": redirect("/landed"), "/landed": "here", "/to-dead": redirect("/dead"),
    "/shy": Reply(status=403), "/locked": Reply(status=401), "/endless": Reply(send=endless), "/gate": gate,
    "/down": Reply(status=500), "/flaky": lambda hit: Reply(status=503 if hit.number == 1 else 200),
    "/private": "no", "/excluded": "no", "/both.png": image(),
}  # fmt: skip


def report_of(crawl):
    with open_crawl(crawl.folder, crawl.database_url) as opened:
        return opened.report(quick=True)


def urls(report, key):
    return {found["url"] for found in report[key]}


@pytest.fixture(scope="module", params=DATABASES)
def checked(request, tmp_path_factory):
    other = Site(OUTSIDE | {"/robots.txt": text("User-agent: *\nDisallow: /private")}, "127.0.0.2")
    busy = Site({"/robots.txt": Reply(status=404), "*": Reply(status=429, headers={"Retry-After": 600})}, "127.0.0.3")
    dead = Site({}, "127.0.0.4")
    dead.stop()
    links = [*map(other.url, OUTSIDE), *(host.url(f"/{n}") for host in (busy, dead) for n in range(9))]
    late = page(other.url("/fine"), other.url("/last"), extra=f"<img src={other.url('/both.png')}>")
    site = Site({
        "/docs/": page(*links, "two", "/about"), "/about": page("/never"),
        "/docs/two": Reply(late, delay=1),
    })  # fmt: skip
    crawl = Crawler(
        tmp_path_factory.mktemp("checks"),
        request.getfixturevalue("postgres").url if request.param != "sqlite" else None,
    )
    (crawl.work / "cookies.txt").write_text("127.0.0.2\tFALSE\t/\tFALSE\t0\tsession\tsecret\n")
    crawl(
        site.url("/docs/"), CHECK_LINKS=True, MAX_DEPTH=1, EXCLUDE_PATTERNS="excluded", COOKIES_FILE="cookies.txt",
        HTTPAUTH_USER="me", HTTPAUTH_PASS="secret", DEFAULT_REQUEST_HEADERS={"X-Key": "secret", "Cookie": "a=secret"},
    )  # fmt: skip
    yield crawl, site, other, busy, dead
    for server in (site, other, busy):
        server.stop()


def test_faults_are_broken_and_refusals_unverified(checked):
    crawl, _, other, busy, dead = checked
    report = report_of(crawl)
    gone = {dead.url(f"/{n}") for n in range(9)}
    assert urls(report, "broken") == {*map(other.url, ("/dead", "/down", "/last")), *gone}
    limited = {busy.url(f"/{n}") for n in range(9)}
    assert urls(report, "unverified") == {*map(other.url, ("/shy", "/locked", "/private")), *limited}
    assert report["unchecked"] == 0
    assert len(busy.asked()) <= 4


def test_each_is_asked_once_and_nothing_is_kept_or_followed(checked):
    crawl, site, other, *_ = checked
    asked = other.asked()
    assert [asked.count(path) for path in ("/fine", "/landed", "/endless", "/down")] == [1, 1, 1, 2]
    assert not {"/deeper", "/private", "/excluded"} & set(asked)
    assert "/never" not in site.asked()
    assert crawl.saved() == {site.url("/docs/"), site.url("/docs/two"), other.url("/both.png")}
    assert crawl.rows(other)["/gate"].state == crawl.rows(site)["/about"].state == "checked"


def test_a_check_carries_nothing_of_the_users(checked):
    _, site, other, *_ = checked
    checks = [hit for hit in other.hits if hit.path != "/both.png"] + site.hits_on("/about")
    assert not [hit.path for hit in checks if "secret" in str(hit.headers) or "Authorization" in hit.headers]
    assert "Authorization" in site.hits_on("/docs/two")[0].headers


def test_the_setting_may_change_between_runs_and_the_guard_holds(crawl, serve):
    other = serve({"/a": "a"}, "127.0.0.2")
    site = serve({"/docs/": page("/about", "two", other.url("/a")), "/docs/two": "two", "/about": "about"})
    crawl(site.url("/docs/"), MAX_PAGES=1)
    assert report_of(crawl)["unchecked"] == 2
    crawl(site.url("/docs/"), CHECK_LINKS=True, ALLOW_PRIVATE_ADDRESSES=False)
    assert urls(report_of(crawl), "unverified") == {other.url("/a")}
    assert other.hits == []
    assert crawl.rows(site)["/about"].state == "checked"
    crawl(site.url("/docs/"), INCLUDE_PREFIXES=site.url())
    assert "/about" in crawl.saved(site)

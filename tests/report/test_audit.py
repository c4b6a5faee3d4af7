"""The findings of an audit, and the false alarms that it must not raise."""

import csv
import ssl

import pytest
import trustme

from crawler_project import open_crawl
from crawler_project.report.soft_404 import says_not_found
from tests.support.browser import chromium, need_chromium
from tests.support.finished import DATABASES, finished_crawl
from tests.support.server import Reply, image, page, redirect, text

FINE = ["id", "name", "%E8%8C%B6", "茶", "a%20b", "top", "TOP", "", ":~:text=x", "id:~:text=x", "/route", "!x", "tab=2"]


def described(title, words, *links, extra=""):
    return page(*links, title=title, extra=f'<meta name=Description content="{words}">{extra}')


def canonical(title, target):
    return described(title, title, extra=f"<link rel=canonical href={target}>")


def pages():
    listed = "".join(f"<url><loc>{path}</loc></url>" for path in ("/", "/t", "/orphan", "/unlisted", "/renamed"))
    return {
        "/": described(
            "Home", "Home", *(f"/t#{name}" for name in FINE), "/old#id", "/old#lost", "/pinned#lost", "/pic.png#x",
            "/forward#x", "/cdn-cgi/l/email-protection#a1", "http://exa mple.test/", "htps://a.test/", "tel:1",
            "/typo", "/sorry", "/dumped", "/docs/404", "/bare", "/same1", "/same2", "/print", "/c1", "/c2", "/c3",
            "/old-name", "http://127.0.0.1:9/excluded",
            extra='<a href="/t#absent">The <b>lost</b> part</a><a href=/moved>Price list</a>'
            '<img src=/pic.png><img src=/fine.png alt=""><img src=/fine.png role=presentation>',
        ),
        "/t": described("T", "T", "#id", "#ID", extra='<p id=id><a name=name></a><p id=茶><p id="a b">'),
        "/old": redirect("/t"), "/pinned": redirect("/t#id"), "/moved": redirect("/dead"), "/dead": Reply(status=404),
        "/forward": "<meta http-equiv=refresh content='0; url=/t'>", "/pic.png": image(), "/fine.png": image("2"),
        "/sorry": page(title="Page not found | Shop"), "/dumped": redirect("/docs/404"),
        "/docs/404": described("404 Not Found - HTTP", "A status"), "/bare": "<p>bare",
        "/same1": described("Same", "Alike", extra="one"), "/same2": described("Same", "Alike", extra="two"),
        "/print": canonical("T", "/t"), "/c1": canonical("C1", "/unlisted"), "/c2": canonical("C2", "/old"),
        "/c3": canonical("C3", "/hidden"),
        "/hidden": "<meta name=robots content=noindex><link rel=canonical href=/hidden>",
        "/orphan": described("Orphan", "Orphan", "/orphan"), "/unlisted": Reply(status=410),
        "/old-name": redirect("/renamed"), "/renamed": described("Renamed", "Renamed"),
        "/sitemap.xml": text(f"<urlset>{listed}</urlset>", "application/xml"), "/robots.txt": Reply(status=404),
        "*": lambda hit: page(title="Shop", extra=f"<p>We have nothing at {hit.path}. Request {len(hit.path)}."),
    }  # fmt: skip


@pytest.fixture(scope="module", params=DATABASES)
def audited(request):
    with finished_crawl(request, pages(), CHECK_LINKS=True, EXCLUDE_PATTERNS="excluded") as (crawl, site):
        with open_crawl(crawl.folder, crawl.database_url) as opened:
            report = opened.report(quick=True)

        def paths(key):
            return {found["url"].removeprefix(site.url("")): found for found in report[key]}

        yield crawl, site, paths


@pytest.mark.command
def test_anchors_are_looked_for_as_a_browser_does(audited):
    _, site, found = audited
    assert {path: entry["links"] for path, entry in found("anchors").items()} == {
        "/t#absent": [{"page": site.url(), "text": "The lost part", "url": site.url("/t#absent")}],
        "/t#lost": [{"page": site.url(), "text": "link", "url": site.url("/old#lost")}],
        "/t#ID": [{"page": site.url("/t"), "text": "link", "url": site.url("/t#ID")}],
    }


@pytest.mark.command
def test_a_broken_link_is_shown_as_it_was_linked(audited):
    _, site, found = audited
    assert set(found("broken")) == {"/dead", "/unlisted"}
    assert found("broken")["/dead"]["links"] == [{"page": site.url(), "text": "Price list", "url": site.url("/moved")}]
    assert set(found("malformed")) == {"http://exa mple.test/", "htps://a.test/"}


@pytest.mark.command
def test_soft_404s_are_known_by_one_probe_a_title_or_a_redirect(audited):
    _, site, found = audited
    assert set(found("soft_404")) == {"/typo", "/sorry", "/dumped"}
    assert sum("no-such-page" in path for path in site.asked()) == 1


@pytest.mark.parametrize(("title", "says"), [
    ("404", True), ("404 Not Found", True), ("Error 404: Page Not Found", True), ("页面不存在_某网", True),
    ("How to mend a 404", False), ("Room 404", False), ("Issue 12 - 404", False), ("Errors: not found", False),
])  # fmt: skip
def test_a_title_must_say_so_outright(title, says):
    assert says_not_found(title) == says


@pytest.mark.command
def test_findings_of_pages(audited):
    _, site, found = audited
    assert set(found("missing_titles")) == set(found("missing_descriptions")) == {"/bare"}
    for key in ("repeated_titles", "repeated_descriptions"):
        assert [set(entry["pages"]) for entry in found(key).values()] == [{site.url("/same1"), site.url("/same2")}]
    assert set(found("missing_alt")) == {"/pic.png"}
    assert {path: entry["problem"] for path, entry in found("canonicals").items()} == {
        "/unlisted": "410 Gone",
        "/old": f"it redirects to {site.url('/t')}",
        "/hidden": "noindex",
    }
    assert (set(found("sitemap_broken")), set(found("orphans"))) == ({"/unlisted"}, {"/orphan"})


@pytest.mark.command
@pytest.mark.parametrize("audited", ["sqlite"], indirect=True)
def test_a_build_fails_on_the_named_findings_only(audited):
    crawl, site, _ = audited
    result = crawl.command("report", "--quick", "--fail-on", "anchors,unverified", status=4)
    assert result.log == "Failed on anchors (3).\n"
    assert len(result.out.splitlines()) < 24
    assert "/moved -> /dead  on /  “Price list”" in result.out
    crawl.command("report", "--quick", "--csv", "sheets", "--fail-on", "unverified,unchecked")
    row = next(
        row for row in csv.DictReader((crawl.work / "sheets/broken.csv").read_text().splitlines()) if row["text"]
    )
    assert (row["referrer"], row["text"], row["linked_as"]) == (site.url(), "Price list", site.url("/moved"))
    assert "Choose from: broken," in crawl.command("report", "--fail-on", "borken", status=2).log


@pytest.mark.browser
@pytest.mark.command
@pytest.mark.parametrize("audited", ["sqlite"], indirect=True)
def test_the_page_keeps_its_view_and_fits_a_phone(audited):
    crawl, site, _ = audited
    crawl.command("report", "--quick", "--html", "report.html")
    with chromium() as browser:
        tab = browser.new_page(viewport={"width": 375, "height": 667})
        tab.goto((crawl.work / "report.html").as_uri())
        tab.get_by_role("button", name="Anchors").press("Enter")
        tab.get_by_label("Filter rows").fill("lost part")
        tab.reload()
        assert tab.locator("#rows td:first-child").all_inner_texts() == [site.url("/t#absent")]
        tab.get_by_role("button", name="Largest").click()
        tab.get_by_label("Filter rows").fill(tab.locator("#rows td.size").first.inner_text())
        assert tab.locator("#rows td:first-child").first.inner_text() == site.url()
        tab.click("#broken-count")
        row = tab.locator("#rows tr", has_text="Price list").bounding_box()
        assert row["width"] <= 375
        assert row["height"] < 300
        assert tab.evaluate("document.documentElement.scrollWidth") <= 375
        assert tab.locator(".bar", has_text="broken").locator("b").inner_text() == tab.inner_text("#broken-count")


def test_http_assets_on_an_https_page(crawl, serve):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    plain = serve({"/a.png": image()})
    site = serve({"/": page(plain.url("/page"), extra=f"<img src={plain.url('/a.png')}>")}, tls=context)
    log = crawl(site, DOWNLOAD_VERIFY_CERTIFICATES=False).log
    with open_crawl(crawl.folder) as opened:
        report = opened.report(quick=True)
    assert report["mixed_content"] == [{"url": plain.url("/a.png"), "referrers": [site.url()]}]
    assert report["unchecked"] == 1
    assert "1 outside link not checked" in log
    assert plain.asked() == ["/a.png"]


def paths_in(crawl, site, key):
    with open_crawl(crawl.folder) as opened:
        return {found["url"].removeprefix(site.url("")) for found in opened.report(quick=True)[key]}


def test_the_look_for_a_sitemap_shows_a_soft_404_without_a_probe(crawl, serve):
    real = {"/": page("/real", "/typo", title="Shop"), "/real": page(title="Shop", extra="Kettles")}
    site = serve(real | {"*": page(title="Shop", extra="Nothing here")})
    crawl(site)
    assert paths_in(crawl, site, "soft_404") == {"/typo"}
    assert sorted(site.asked()) == ["/", "/real", "/typo"]


def test_a_redirect_to_where_absent_pages_go_is_a_soft_404(crawl, serve):
    site = serve(
        {"/": page("/typo", "/index.html", "/old"), "/old": redirect("/new"), "/new": "new", "*": redirect("/")}
    )
    crawl(site, CHECK_LINKS=True)
    assert paths_in(crawl, site, "soft_404") == {"/typo"}


@pytest.mark.browser
def test_anchors_that_a_script_makes_count_once_rendered(crawl, serve):
    need_chromium()
    script = "<script>document.body.append(Object.assign(document.createElement('p'), {id: 'ma' + 'de'}))</script>"
    site = serve({"/": page("#made", "#never", extra=script)})
    crawl(site, RENDER="always")
    assert paths_in(crawl, site, "anchors") == {"/#never"}

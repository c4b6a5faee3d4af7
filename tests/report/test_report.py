"""`scrapy report` in each of its forms, on a site that was crawled, changed and crawled again."""

import csv
import random

import pytest

from tests.support.browser import chromium
from tests.support.finished import DATABASES, finished_crawl
from tests.support.server import Reply, image, page, redirect, text, tree

pytestmark = pytest.mark.command

HOSTILE = "=1+1 </script><img src=x onerror=alert(1)> [red]\x1b[2J 标题"
WORDS = " ".join(f"word{n}" for n in random.Random(1).choices(range(2000), k=600))
LINKS = ["/a", "/b", "/old", "/loop", "/twin1", "/twin2", "/like1", "/like2", "/big.png", "/doomed", "/down", "/新闻"]


def pages():
    return {
        "/": page(*LINKS, "mailto:a@b.test", title=HOSTILE.replace("<", "&lt;")),
        "/a": page("/missing", "/b", extra="<img src=/lost.png><link rel=stylesheet href=/s.css>"),
        "/b": page("/missing", "/moved-away"), "/新闻": page("/moved-away", "/b", "/缺"),
        "/s.css": text("p { background: url(/lost.png) }", "text/css"), "/moved-away": redirect("/missing"),
        "/old": redirect("/older", 301), "/older": redirect("/b"),
        "/loop": redirect("/pool"), "/pool": redirect("/loop"),
        "/twin1": "twin", "/twin2": "twin", "/like1": f"<p>{WORDS} one", "/like2": f"<p>{WORDS} two",
        "/big.png": image("x" * 50_000), "/doomed": page("/only-from-doomed"), "/down": Reply(status=500),
        "/sitemap.xml": redirect("/no-map"),
    }  # fmt: skip


@pytest.fixture(scope="module", params=DATABASES)
def crawled(request):
    with finished_crawl(request, pages(), RETRY_TIMES=0, status=3) as (crawl, site):
        del site.pages["/doomed"]
        site.pages |= {"/b": page("/missing", "/moved-away", "/fresh"), "/fresh": Reply("fresh", delay=0.4)}
        crawl(site, RETRY_TIMES=0, status=3)
        crawl.report = crawl.command("report", "--json", "--html", "report.html", "--csv", "sheets").json()
        yield crawl, site


def test_broken_links_have_every_referrer_through_redirects(crawled):
    crawl, site = crawled
    news = "/%E6%96%B0%E9%97%BB"
    expected = {
        "/missing": (404, ["/a", "/b", news]), "/lost.png": (404, ["/a", "/s.css"]), "/%E7%BC%BA": (404, [news]),
        "/loop": (302, ["/"]), "/doomed": (404, ["/"]), "/down": (500, ["/"]),
    }  # fmt: skip
    assert {fault["url"]: (fault["status"], sorted(fault["referrers"])) for fault in crawl.report["broken"]} == {
        site.url(path): (status, sorted(map(site.url, referrers))) for path, (status, referrers) in expected.items()
    }


def test_newly_broken_links_are_told_from_known_ones(crawled):
    crawl, site = crawled
    assert [fault["url"] for fault in crawl.report["newly_broken"]] == [site.url("/doomed")]
    assert sorted(fault["new"] for fault in crawl.report["broken"]) == [False] * 5 + [True]


def test_redirects_duplicates_and_changes(crawled):
    crawl, site = crawled
    report, url = crawl.report, site.url
    assert {tuple(found["chain"]): found["loop"] for found in report["redirects"]} == {
        (url("/old"), url("/older"), url("/b")): False,
        (url("/loop"), url("/pool"), url("/loop")): True,
        (url("/moved-away"), url("/missing")): False,
    }
    assert report["duplicates"] == [[url("/twin1"), url("/twin2")]]
    assert [sorted(group) for group in report["near_duplicates"]] == [[url("/like1"), url("/like2")]]
    assert report["changes"] == {"new": [url("/fresh")], "changed": [url("/b")], "gone": [url("/doomed")]}


def test_totals_and_extremes(crawled):
    crawl, site = crawled
    report, totals = crawl.report, crawl.report["totals"]
    assert totals["type"] == {"text/html": 10, "text/css": 1, "image/png": 1}
    assert totals["status"] == {"200": 11, "301": 1, "302": 4, "404": 5, "500": 1}
    assert (totals["depth"], totals["reason"]) == ({"0": 1, "1": 10, "2": 1}, {"scheme": 1})
    assert totals["host"] == {f"127.0.0.1:{site.port}": 22}
    assert (report["largest"][0]["url"], report["slowest"][0]["url"]) == (site.url("/big.png"), site.url("/fresh"))
    assert [(found["url"], found["inlinks"]) for found in report["top_pages"][:2]] == [
        (site.url(), 0),
        (site.url("/b"), 3),
    ]


def test_the_terminal_form_fits_a_screen(crawled):
    crawl, site = crawled
    lines = crawl.command("report").out.splitlines()
    assert len(lines) < 24
    assert max(map(len, lines)) <= 80
    assert "Broken     6 URLs" in lines
    assert "Changes    1 new, 1 changed, 1 gone" in lines
    assert "           1 new in this run, 5 known before" in lines
    assert f"new 404  {site.url('/doomed')}" in str(lines)
    assert any(f"redirect-loop  {site.url('/loop')}  on /" in line for line in lines)


def test_the_sheets_are_safe_for_a_spreadsheet(crawled):
    crawl, site = crawled
    sheets = {file.stem: file.read_text("utf-8") for file in (crawl.work / "sheets").iterdir()}
    assert all(sheet.startswith("\ufeff") and "\x1b" not in sheet for sheet in sheets.values())
    rows = {name: list(csv.DictReader(sheet[1:].splitlines())) for name, sheet in sheets.items()}
    assert rows["urls"][0]["title"].startswith("'=1+1")
    assert rows["urls"][0]["title"].endswith("标题")
    assert {(row["url"], row["referrer"]) for row in rows["broken"]} == {
        (fault["url"], referrer) for fault in crawl.report["broken"] for referrer in fault["referrers"]
    }
    assert {row["url"] for row in rows["broken"] if row["age"] == "new"} == {site.url("/doomed")}
    links = {(row["source"], row["target"]): (row["kind"], row["text"], row["status"]) for row in rows["links"]}
    with crawl.catalogue() as catalogue:
        assert len(links) == catalogue.db.value("SELECT count(*) FROM links")
    assert links[site.url("/a"), site.url("/missing")] == ("link", "link", "404")
    assert links[site.url("/old"), site.url("/older")][0] == "redirect"
    assert rows["redirects"][0]["leads_to"] == f"{site.url('/older')} → {site.url('/b')}"


@pytest.mark.browser
@pytest.mark.parametrize("crawled", ["sqlite"], indirect=True)
def test_the_page_sorts_filters_and_keeps_text_as_text(crawled):
    crawl, site = crawled
    address, events = (crawl.work / "report.html").as_uri(), []
    with chromium() as browser:
        tab = browser.new_page()
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda happening: events.append(happening))
        tab.on("request", lambda request: request.url == address or events.append(request))
        tab.goto(address)
        first_cells = tab.locator("#rows td:first-child")
        assert tab.inner_text("#broken-count") == "6"
        tab.get_by_label("Filter rows").fill("新闻")  # it is a referrer
        assert sorted(first_cells.all_inner_texts()) == [site.url("/missing"), site.url("/缺")]
        tab.get_by_role("button", name="All URLs").click()
        assert "</script><img src=x onerror=alert(1)>" in tab.inner_text("#rows")
        assert not tab.locator("img").count()
        tab.get_by_role("button", name="Size").click()
        assert first_cells.first.inner_text() == site.url("/big.png")
    assert events == []


@pytest.mark.browser
def test_an_unfinished_crawl_with_a_link_broken_everywhere(crawl, serve):
    site = serve({path: html + "<img src=/lost.png>" for path, html in tree(120).items()})
    crawl(f"{site.url()} {site.url('/no-such-seed')}", MAX_PAGES=70)
    report = crawl.command("report", "--json", "--quick", "--html", "report.html").json()
    assert report["finished_at"] is None
    assert report["queued"]
    assert report["near_duplicates"] is None
    assert [seed["url"] for seed in report["broken_seeds"]] == [site.url("/no-such-seed")]
    assert [set(fault["referrers"]) for fault in report["broken"]] == [crawl.saved()]
    assert not list(crawl.folder.glob("search.*"))
    with chromium() as browser:
        tab = browser.new_page()
        tab.goto((crawl.work / "report.html").as_uri())
        tab.locator("summary").click()
        tab.locator("details a").nth(report["pages"] - 2).wait_for()
        tab.get_by_role("button", name="All URLs").click()
        tab.get_by_role("button", name="Next").click()
        assert tab.inner_text("#range") == f"51–100 of {report['urls']}"


@pytest.mark.parametrize("crawled", ["sqlite"], indirect=True)
def test_only_an_earlier_report_is_overwritten(crawled):
    crawl, _ = crawled
    (crawl.work / "sheets/broken.csv").write_bytes("\ufeffurl,status,problem,kind,referrer\r\n".encode())  # as released
    crawl.command("report", "--html", "report.html", "--csv", "sheets")
    for name, options in {"mine.html": ["--html", "mine.html"], "urls.csv": ["--csv", "."]}.items():
        (crawl.work / name).write_text("mine")
        assert name in crawl.command("report", "--quick", *options, status=2).log
        assert (crawl.work / name).read_text() == "mine"
    assert not (crawl.work / "totals.csv").exists()

"""What a refresh changed: `scrapy diff`, the report's `moved`, and the versions in `serve`."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_project import open_crawl
from crawler_project.history.changes import hunks
from tests.support import documents
from tests.support.browser import chromium, need_chromium
from tests.support.finished import DATABASES, finished_crawl
from tests.support.server import Reply, page, redirect
from tests.support.serving import Served
from tests.support.system import WINDOWS

SHELF = ("kettle", "teapot", "strainer", "caddy", "tray", "cosy", "whisk")
HOSTILE = "&lt;img src=x&gt; [red]\x1b[2J"


def product(name, day, price="10 coins"):
    """Only the other pages tell that the offer is no part of the text."""
    return (
        f"<title>{name}</title><div><p>Offer of {day}: free {day[::-1]} with each order</div>"
        f"<div><h1>{name}</h1><p>A fine {name}.<p>It costs {price}.<p>Ask for the <a href='#{day}'>{name}</a>."
        f"</div><input type=hidden value={day}><footer>Made on {day}</footer>"
    )


def shop(day, price, terms):
    pages = {f"/{name}": product(name, day) for name in SHELF} | {"/kettle": product("kettle", day, price)}
    return pages | {"/terms.pdf": Reply(documents.pdf(documents.pdf_text(terms)), "application/pdf")}


@pytest.fixture(scope="module", params=DATABASES)
def refreshed(request):
    first = shop("Monday", "10 coins", "Pay in May.")
    first["/"] = page(*first, "/cup", title="Home")
    with finished_crawl(request, first, ACCEPT_TYPE="default,documents") as (crawl, site):
        with open_crawl(crawl.folder, crawl.database_url) as opened:
            assert {change.change for change in opened.diff()} == {"new"}  # and the cache has that day's template
        site.pages |= shop("Friday", f"12 coins {HOSTILE}", "Pay in June.")
        site.pages |= {"/cup": "<p>A cup.", "/tray": redirect("/caddy", 301)}
        del site.pages["/whisk"]
        assert "1 gone, 1 moved" in crawl(site, ACCEPT_TYPE="default,documents").log
        yield crawl, site


on_sqlite = pytest.mark.parametrize("refreshed", ["sqlite"], indirect=True)


@pytest.mark.command
def test_only_the_main_text_is_compared(refreshed):
    crawl, site = refreshed
    rows = {row["url"].removeprefix(site.url("")): row for row in crawl.command("diff", "--json").json_lines()}
    assert {path: (row["change"], row["added"], row["removed"]) for path, row in rows.items()} == {
        "/kettle": ("changed", ["It costs 12 coins <img src=x> [red]\ufffd[2J."], ["It costs 10 coins."]),
        "/terms.pdf": ("changed", ["Pay in June."], ["Pay in May."]),
        "/cup": ("new", ["A cup."], []),
        "/whisk": ("gone", [], ["whisk", "A fine whisk.", "It costs 10 coins.", "Ask for the whisk."]),
        "/tray": ("moved", [], []),
    }
    assert rows["/tray"]["location"] == site.url("/caddy")
    with open_crawl(crawl.folder, crawl.database_url) as opened:
        assert [change.to_dict() for change in opened.diff("/tray")] == [rows["/tray"]]
        assert list(opened.diff(site.url("/teapot"))) == []
        assert opened.report(quick=True)["changes"]["moved"] == [site.url("/tray")]


@pytest.mark.command
@on_sqlite
def test_a_terminal_gets_colour_and_crawled_text_stays_text(refreshed, monkeypatch):
    crawl, site = refreshed
    log = crawl.command("diff", "/nowhere", status=1).log
    assert "no page or document at /nowhere" in log
    assert log.count("\n") == 1
    monkeypatch.setattr(crawl, "environment", crawl.environment | {"FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": ""})
    result = crawl.command("diff")
    assert WINDOWS or (  # there, colours may go to the console by calls
        "\x1b[31m- It costs 10 coins." in result.out and "\x1b[32m+ It costs 12 coins <img src=x> [red]" in result.out
    )
    plain = re.sub("\x1b\\[[0-9;]*m", "", result.out)
    assert f"gone    {site.url('/whisk')} (4 lines)" in plain
    assert "\x1b" not in plain
    assert result.log == "1 new, 2 changed, 1 gone, 1 moved.\n"


@pytest.mark.browser
@pytest.mark.command
@on_sqlite
def test_serve_lists_opens_and_compares_versions(refreshed):
    crawl, site = refreshed
    served, rows = Served(crawl), crawl.rows(site)
    with chromium() as browser:
        tab = browser.new_page()
        tab.goto(f"{served.url}/?q=kettle")
        tab.get_by_role("link", name="2 versions").click()
        assert tab.inner_text("del") == "It costs 10 coins."
        assert "<img src=x>" in tab.inner_text("ins")
        tab.locator("[name=from]").first.check()
        tab.get_by_role("button", name="Compare").click()
        tab.get_by_text("the main text is the same").wait_for()
        tab.locator("td a").last.click()
        assert "An earlier version" in tab.get_by_role("status").inner_text()
        assert "10 coins" in tab.inner_text("body")
        tab.goto(f"{served.url}/changes")
        tab.get_by_role("link", name="whisk").click()
        assert "gone from the site" in tab.inner_text(".aside")
        tab.locator("td a").click()
        assert "This page is gone" in tab.get_by_role("status").inner_text()
    assert "has moved to" in served.get(f"/history/{rows['/tray'].id}").text
    assert 'role="status"' not in served.get(f"/saved/{rows['/cup'].id}").text
    for path in (f"/saved/{rows['/kettle'].id}?version=9", f"/history/{rows['/kettle'].id}?to=x", "/history/0"):
        assert served.get(path).status == 404


def test_a_change_with_no_version_is_named_and_a_move_is_told_once(crawl, serve):
    site = serve({"/": page("/a", "/b"), "/a": "<p id=own>one<p>other", "/b": "b"})
    settings = {"KEEP_VERSIONS": 0, "CONTENT_SELECTOR": "#own"}
    crawl(site, **settings)
    site.pages["/b"] = redirect("/a")
    crawl(site, **settings)
    site.pages["/a"] = "<p id=own>two<p>other"
    crawl(site, **settings)
    with open_crawl(crawl.folder) as opened:
        (change,) = opened.diff()
        assert (change.url, change.added) == (site.url("/a"), [])
        assert "KEEP_VERSIONS" in change.problem
        assert opened.get(change.url).text == "two"


@pytest.mark.browser
def test_a_rendered_page_is_compared_and_served_as_it_was_seen(crawl, serve):
    need_chromium()
    shell = "<body><script>fetch('/a.md').then(r => r.text()).then(t => document.body.append(t))</script>"
    site = serve({"/": shell, "/a.md": Reply("A quince", "text/markdown")})
    crawl(site, RENDER="always")
    site.pages["/a.md"] = Reply("A medlar", "text/markdown")
    crawl(site, RENDER="always")
    with open_crawl(crawl.folder) as opened:
        assert [(one.url, one.removed, one.added) for one in opened.diff()] == [
            (site.url(), ["A quince"], ["A medlar"])
        ]
        assert [hit.url for hit in opened.search("medlar")] == [site.url()]
        assert "A medlar" in opened.get(site.url()).css("body::text").getall()
    served, row = Served(crawl), crawl.rows(site)["/"].id
    assert "A medlar" in served.get(f"/saved/{row}").text
    assert "A quince" in served.get(f"/saved/{row}?version=2").text


@pytest.mark.browser
def test_a_version_from_before_the_first_rendering_has_no_dom(crawl, serve):
    need_chromium()
    site = serve({"/": "<body>A quince"})
    crawl(site)
    site.pages["/"] = "<body><script>document.body.append('A medlar')</script>"
    crawl(site, RENDER="always")
    with open_crawl(crawl.folder) as opened:
        assert [(one.removed, one.added) for one in opened.diff()] == [(["A quince"], ["A medlar"])]


@pytest.mark.parametrize(("old", "new", "differs"), [
    ("Generated at 10:00:01 in 0.3 seconds", "Generated at 11:15:09 in 0.25 seconds", False),
    ("Request ID: 9f8e7d6c5b4a3921", "Request ID: 0a1b2c3d4e5f6071", False),
    ("页面生成于 2031-04-05 10:00", "页面生成于 2031-04-06 09:30", False),
    ("We open at 10:00", "We open at 11:15", True),
    ("SHA-256: 9f8e7d6c5b4a3921", "SHA-256: 0a1b2c3d4e5f6071", True),
    ("It generated 10 coins", "It generated 12 coins", True),
])  # fmt: skip
def test_a_stamp_is_no_change_but_a_time_may_be(old, new, differs):
    assert bool(hunks(f"Tea\n{old}", f"Tea\n{new}")) == differs


@given(*[st.lists(st.sampled_from("abcd"), max_size=12)] * 2)
def test_the_lines_added_and_removed_account_for_the_difference(old, new):
    lines = [line for hunk in hunks("\n".join(old), "\n".join(new)) for line in hunk]
    added, removed = ([line.text for line in lines if line.sign == sign] for sign in "+-")
    assert sorted(old + added) == sorted(new + removed)
    assert bool(lines) == (sorted(old) != sorted(new))

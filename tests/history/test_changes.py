"""Changes that are worth reading: what is noise, which words are marked, earlier runs, links and the feed."""

import html
import re
import textwrap

import feedparser
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_project import open_crawl
from crawler_project.history.changes import compare, hunks
from crawler_project.text.model import MainText
from crawler_project.text.page import read_page
from tests.support import documents
from tests.support.browser import chromium
from tests.support.finished import DATABASES, finished_crawl
from tests.support.server import Reply, page, redirect
from tests.support.serving import Served

TITLE = "&lt;b&gt;Kettle&lt;/b&gt; " + "Donaudampfschifffahrt" * 6
SETTINGS = {"ACCEPT_TYPE": "default,documents", "DIFF_IGNORE": r"Seen \d+ times", "RETRY_TIMES": 0, "OUTAGE_WAIT": 0}


def marked(found):
    """The lines that went and came, with their changed words in brackets."""
    shown = (line for hunk in found for line in hunk.shown() if line[0] != " ")
    return [sign + "".join(f"[{text}]" if changed else text for text, changed in pieces) for sign, pieces in shown]


@pytest.mark.parametrize(("old", "new", "differs"), [
    ("Posted 9 hours ago by Ann", "Posted 10 hours ago by Ann", False),
    ("just now", "about an hour ago", False),
    ("Ann · 59m ago", "Ann · 1 hour, 5 minutes ago", False),
    ("Today at 10:30", "Yesterday at 10:30", False),
    ("Ann, 23 hours ago", "Ann, yesterday at 10:30", False),
    ("张三 发表于 3 分钟前", "张三 发表于2小时前", False),
    ("刚刚", "半个月前", False),
    ("更新：昨天 10:30", "更新：三天前", False),
    ("It takes 9 hours", "It takes 10 hours", True),
    ("需要 3 分钟", "需要 5 分钟", True),
    ("Open today at 10:00", "Open today at 11:00", True),
    ("Built 200 years ago", "Built 300 years ago", True),
    ("2030 年前完成", "2035 年前完成", True),
    ("请在 3 天前预约", "请在 5 天前预约", True),
    ("Ships in 3 days", "Ships in 5 days", True),
    ("3 replies, 2 days ago", "4 replies, 3 days ago", True),
    ("a\nb\nc\nd", "d\nc\na\nb", False),
    ("Kettle\n$10\nTeapot\n$12", "Teapot\n$12\nKettle\n$10", False),
    ("Kettle\n$10\nTeapot\n$12", "Kettle\n$12\nTeapot\n$10", True),
    ("a\nb", "b\na\nb", True),
    ("Green\nIn stock\nBlack\nSold out", "Green\nSold out\nBlack\nIn stock", True),
    ("绿茶\n有货\n红茶\n缺货", "红茶\n缺货\n绿茶\n有货", False),
    ("1/4 hour ago", "1/2 hour ago", False),
    ("½ hour ago", "2 hours ago", False),
    ("By Ann · 1,204 views", "By Ann · 1.3k views", False),
    ("Views: 9 | Replies: 2", "Views: 10 | Replies: 2", False),
    ("Views: 9 | Replies: 2", "Views: 10 | Replies: 3", True),
    ("Viewed 3 times", "Viewed 4 times", False),
    ("来源：茶报 浏览次数：12", "来源：茶报 浏览次数：13", False),
    ("阅读 88", "阅读 89", False),
    ("36 views of Mount Fuji", "46 views of Mount Fuji", True),
    ("12 reviews", "13 reviews", True),
    *((line.format(10), line.format(25), True) for line in (
        "Price for sea views: {} EUR", "Free plan: {} page views per month", "Each film can be viewed {} times.",
        "Cache hits: {}%", "套餐包含 {} 次查看", "阅读：{} 分", "访问：10.0.0.{}",
    )),
    *((line.format(10), line.format(25), False) for line in (
        "已有{}人阅读", "Views\t{}", "Kilns (Read {} times)", "阅读({}) 评论(3)", "2031-04-05 点击：{}次 作者：陈",
    )),
    ("A\n£9\nIn stock\nFree\nB\n£9\nSold out\nFree", "A\n£9\nSold out\nFree\nB\n£9\nIn stock\nFree", True),
    ("A\nBuy\nRed\nB\nBuy\nBlue\nC\nBuy\nGrey", "A\nBuy\nRed\nC\nBuy\nGrey\nB\nBuy\nBlue", False),
    ("请阅读3本书", "请阅读5本书", True),
])  # fmt: skip
def test_ages_and_order_are_no_change(old, new, differs):
    assert bool(hunks(f"Tea\n{old}\nEnd", f"Tea\n{new}\nEnd")) == differs


@pytest.mark.parametrize(("old", "new", "expected"), [
    ("It costs 10.50 coins.", "It costs 10.75 coins.", ["-It costs [10.50] coins.", "+It costs [10.75] coins."]),
    ("会议在北京举行。", "会议在上海举行。", ["-会议在[北京]举行。", "+会议在[上海]举行。"]),
    ("卖红色的茶壶和杯子", "卖蓝色大茶壶和杯子", ["-卖[红色的]茶壶和杯子", "+卖[蓝色大]茶壶和杯子"]),
    ("3 replies, 2 days ago", "4 replies, 3 days ago", ["-[3] replies, 2 days ago", "+[4] replies, 3 days ago"]),
    ("Pay in May.\na\nb", "a\nb\nPay in June.", ["-Pay in [May].", "+Pay in [June]."]),
    ("We sell tea.", "Closed for good", ["-We sell tea.", "+Closed for good"]),
])  # fmt: skip
def test_the_words_that_changed_are_marked(old, new, expected):
    assert marked(hunks(old, new)) == expected


def changes_between(old, new):
    return compare(*(read_page(source, "http://a.test/") for source in (old, new)))


GRID = (
    "<div><div>Topic</div><div>Replies</div><div>Views</div></div><div><div>Tea</div><div>{}</div><div>{}</div></div>"
)
TABLE = "<table><tr><th colspan=2>主题<th>回复/查看<tr><td>!<td>茶<td><a href=/>{}</a> <em>{}</em></table>"
CARD = "<h2>{}</h2><p>£5<p>{}<p>Buy"


@pytest.mark.parametrize("layout", [GRID, TABLE, "<p>Tea<p>{}<p><i class=view-count>{}</i>"])
def test_a_view_counter_is_known_by_its_column_or_its_class(layout):
    assert changes_between(layout.format(2, 41), layout.format(2, 42)) == []
    assert changes_between(layout.format(2, 41), layout.format(3, 41))
    text = read_page(layout.format(2, 41), "http://a.test/")
    assert all(form.strip(" |*").endswith("41") and "\ufdd0" not in form for form in (text.text, text.markdown))


@pytest.mark.parametrize(("old", "new", "differs"), [
    ("<ol><li>Pour<li>Stir<li>Drink</ol>", "<ol><li>Stir<li>Pour<li>Drink</ol>", True),
    ("<ul><li>Pour<li>Stir<li>Drink</ul>", "<ul><li>Stir<li>Pour<li>Drink</ul>", False),
    ("<ul><li>A<li>B<li>C<li>D<li>E</ul>", "<ul><li>A<li>D<li>C<li>B<li>E</ul>", False),
    ("<h2>In</h2><h3>A</h3><h2>Out</h2><h3>B</h3>", "<h2>In</h2><h3>B</h3><h2>Out</h2><h3>A</h3>", True),
    (*("<table>" + "".join(f"<tr><td>{c}<td>5" for c in order) + "</table>" for order in ("ABCDE", "ADCBE")), False),
    ("<pre>a()\nb()</pre>", "<pre>b()\na()</pre>", True),
    (CARD.format("A", "Yes") + CARD.format("B", "No"), CARD.format("A", "No") + CARD.format("B", "Yes"), True),
    (CARD.format("A", "Yes") + CARD.format("B", "No"), CARD.format("B", "No") + CARD.format("A", "Yes"), False),
    ("<h2>Open</h2><p>x<p>y<h2>Shut</h2><p>z", "<h2>Open</h2><p>x<h2>Shut</h2><p>z<p>y", True),
])  # fmt: skip
def test_a_line_that_moves_out_of_its_step_or_its_heading_has_changed(old, new, differs):
    assert bool(changes_between(old, new)) == differs


@pytest.mark.parametrize("layout", [
    "<table><tr><th>Item<th>Price<tr><td>Jar<td class='views-field views-field-price'>{}</table>",
    "<table><tr><th>Topic<th>Views<tr><td>Tea<td>4</table><table><tr><th>Item<th>Price<tr><td>Jar<td>{}</table>",
    "<table><tr><td>3<td><a href=/k>查看</a></table><table><tr><th>品名<th>价格<tr><td>壶<td>{}</table>",
])  # fmt: skip
def test_other_numbers_are_no_counters(layout):
    assert changes_between(layout.format(10), layout.format(99))


def test_each_price_stays_with_its_item_though_another_now_has_it():
    old, new = ("".join(f"<h2>Jar {n}</h2><p>£{price + n}" for n in range(3)) for price in (5, 7))
    lines = [line.sign + line.text for hunk in changes_between(old, new) for line in hunk]
    assert lines == [" Jar 0", "-£5", "+£7", " Jar 1", "-£6", "+£8", " Jar 2", "-£7", "+£9"]


def test_a_new_title_is_a_change_and_is_told_once():
    (hunk,) = changes_between("<title>Open all day</title><p>Tea", "<title>Closed all day</title><p>Tea")
    assert (hunk.place, marked([hunk])) == ("title", ["-[Open] all day", "+[Closed] all day"])
    found = changes_between(*(f"<title>{name} – Shop</title><h1>{name}</h1>" for name in ("Green tea", "Black tea")))
    assert [hunk.place for hunk in found] == [None]


@pytest.mark.command
def test_a_link_to_a_comparison_keeps_its_meaning_after_a_refresh(crawl, serve):
    site = serve({})
    for price in (10, 12):
        site.pages["/"] = f"<p>It costs {price} coins."
        crawl(site)
    served = Served(crawl)
    links = [re.search(r'href="[^"]*(\?from=[^"]*)"', served.get(path).text)[1] for path in ("/changes", "/history/1")]
    site.pages["/"] = "<p>It costs 15 coins."
    crawl(site)
    for link in links:
        assert re.findall(r"<mark>(\d+)", served.get(f"/history/1{html.unescape(link)}").text) == ["10", "12"]


def test_ignored_text_may_come_and_go():
    old, new = MainText(text="Tea (7 left) is hot"), MainText(text="Advert: buy\nTea is hot")
    assert compare(old, new, [re.compile(r"\(\d+ left\)"), re.compile("^Advert.*")]) == []


def typeset(text, width):
    lines = textwrap.wrap(text, width)
    return MainText(text="\n".join(lines), sections=[(n, f"page={n // 5 + 1}") for n in range(0, len(lines), 5)])


@given(st.integers(20, 70), st.integers(20, 70), st.integers(0, 199), st.sampled_from(["new", "", "w{} new"]))
def test_a_reflow_is_no_change_and_hides_none(width, other_width, place, edit):
    words = [f"w{n}" for n in range(200)]
    old = typeset(" ".join(words), width)
    assert compare(old, typeset(" ".join(words), other_width)) == []
    words[place] = edit.format(place)
    new = typeset(" ".join(filter(None, words)), other_width)
    lines = marked(found := compare(old, new))
    expected = {"new": [f"w{place}", "new"], "": [f"w{place}"], "w{} new": ["new"]}[edit]
    assert len(lines) <= 2
    assert re.findall(r"\[(.*?)]", "".join(lines)) == expected
    if edit:
        assert found[-1].page == next(n for n, line in enumerate(new.text.split("\n")) if "new" in line) // 5 + 1


def terms(fee, width):
    text = " ".join(f"Clause {n} holds for the tenant and for all of the guests" for n in range(40))
    lines = textwrap.wrap(text.replace("Clause 33 holds", f"A fee of {fee} holds"), width)
    return Reply(documents.pdf(*(documents.pdf_text(*lines[n : n + 25]) for n in (0, 25))), "application/pdf")


def shop(day, price):
    return {
        "/noise": f"<title>Noise</title><p>Seen {day} times<p>Posted {day} hours ago<p>Nothing is new.",
        "/files": f"<p><a href='https://example.com/v{min(day, 2)}.zip?utm_id={day}'>it</a> is here.",
        "/kettle": f"<title>{TITLE}</title><p>For {price} coins &lt;script&gt;]]&gt;&amp;amp;.<p>价格是{price}元。",
    }


@pytest.fixture(scope="module", params=DATABASES)
def watched(request):
    """Four runs, of which the last could fetch nothing."""
    first = shop(1, 10) | {"/terms.pdf": terms(120, 70), "/whisk": "<title>Whisk</title>A whisk.", "/tray": "A tray."}
    first["/"] = page(*first, "/cup", title="Home")
    with finished_crawl(request, first, **SETTINGS) as (crawl, site):
        site.pages |= shop(2, 12) | {"/terms.pdf": terms(130, 62), "/cup": "A cup.", "/tray": redirect("/cup")}
        del site.pages["/whisk"]
        assert "2 have other text" in crawl(site, **SETTINGS).log
        crawl.command("diff", "--feed", crawl.folder.parent / "early.xml")
        site.pages |= shop(3, 15) | {"/terms.pdf": terms(130, 66)}
        assert "1 has other text" in crawl(site, **SETTINGS).log
        site.pages |= dict.fromkeys(site.pages, Reply("Down", status=500))
        crawl(site, status=1, **SETTINGS)
        yield crawl, site


on_sqlite = pytest.mark.parametrize("watched", ["sqlite"], indirect=True)


@pytest.mark.command
def test_an_earlier_run_is_told_as_it_was(watched):
    crawl, site = watched
    with open_crawl(crawl.folder, crawl.database_url) as opened:
        found = {change.url.removeprefix(site.url("")): change for change in opened.diff(run=2)}
        assert {path: change.change for path, change in found.items()} == {
            "/kettle": "changed", "/terms.pdf": "changed", "/whisk": "gone", "/tray": "moved", "/cup": "new",
        }  # fmt: skip
        assert found["/kettle"].added[1] == "价格是12元。"
        assert found["/tray"].location == site.url("/cup")
        assert found["/terms.pdf"].pages == [2]
        assert [change.url for change in opened.diff(run=3, links=True)] == [site.url("/kettle")]
        assert [change.added for change in opened.diff("/noise", run=3, ignore=[])] == [["Seen 3 times"]]
        assert {change.change for change in opened.diff(run=1)} == {"new"}


@pytest.mark.command
@on_sqlite
def test_the_terminal_marks_words_without_colour(watched):
    crawl, _ = watched
    out = crawl.command("diff", "--run", 2, "--links", "-s", "DIFF_IGNORE=coins.*").out
    assert "- 价格是[-10-]元。" in out
    assert "+ 价格是{+12+}元。" in out
    assert "+ Seen {+2+} times" in out
    assert "@ links\n- it <https://example.com/[-v1-].zip>\n+ it <https://example.com/{+v2+}.zip>" in out
    pdf = out.partition("@ page 2\n")[2].partition("\n\n")[0]
    assert "{+130+}" in pdf
    assert pdf.count("\n") == 1
    assert len(pdf) < 400
    assert "Run 4 could fetch no page" in crawl.command("diff").log
    assert "DIFF_IGNORE" in crawl.command("diff", "-s", "DIFF_IGNORE=(", status=2).log
    assert "no run 9" in crawl.command("diff", "--run", 9, status=2).log


@pytest.mark.command
@on_sqlite
def test_the_feed_is_atom_and_keeps_its_ids(watched):
    crawl, site = watched
    path = crawl.folder.parent / "early.xml"
    early = feedparser.parse(path.read_bytes())
    with open_crawl(crawl.folder) as opened:
        assert opened.diff_feed(path) == 7
        (other := path.with_name("notes.txt")).write_text("Mine")
        with pytest.raises(ValueError, match="notes"):
            opened.diff_feed(other)
    feed = feedparser.parse(path.read_bytes(), sanitize_html=False)
    assert (feed.version, feed.bozo, feed.feed.id) == ("atom10", False, early.feed.id)
    assert len({entry.id for entry in feed.entries}) == 7
    assert [(e.id, e.updated) for e in feed.entries[2:]] == [(e.id, e.updated) for e in early.entries]
    failed, kettle = feed.entries[:2]
    assert "could not be checked" in failed.title
    assert kettle.link == site.url("/kettle")
    assert kettle.title.startswith("Changed: <b>Kettle</b>")
    assert kettle.title_detail.type == "text/plain"
    assert "<ins><b>15</b></ins> coins &lt;script&gt;]]&gt;&amp;amp;." in kettle.content[0].value


@pytest.mark.browser
@pytest.mark.command
@on_sqlite
def test_serve_leads_from_a_failed_run_to_the_words_that_changed(watched):
    served = Served(watched[0])
    with chromium() as browser:
        tab = browser.new_page(viewport={"width": 390, "height": 800})
        tab.goto(f"{served.url}/changes")
        assert "could fetch no page" in tab.inner_text("main")
        assert "has changed" not in tab.inner_text("main")
        tab.get_by_role("link", name="All gone pages").click()
        tab.get_by_role("link", name="Whisk").first.wait_for()
        tab.get_by_role("link", name="Run 2").click()
        tab.get_by_text("Page 2").wait_for()
        assert [text.split()[0] for text in tab.locator("h2").all_inner_texts()] == [
            "Changed", "New", "Gone", "Moved", "Other",
        ]  # fmt: skip
        tab.get_by_role("link", name="Kettle").click()

        def shown():
            tab.wait_for_load_state()
            checked = [button.get_attribute("value") for button in tab.locator(":checked").all()]
            return sorted(checked), tab.locator("ins mark").first.inner_text()

        tab.wait_for_url("**/history/*")
        assert shown() == (["2", "3"], "12")
        assert tab.evaluate("document.documentElement.scrollWidth") == 390
        tab.locator("[name=to]").first.check()
        tab.get_by_role("button", name="Compare").click()
        tab.wait_for_url("**to=v*")
        assert shown() == (["2", re.search(r"to=(\w+)", tab.url)[1]], "15")
        tab.go_back()
        assert shown() == (["2", "3"], "12")
    assert served.get("/changes?run=9").status == 404
    assert served.get("/changes?run=2&page=99").status == 200

"""Answers as a person meets them: in a terminal, on a phone, and at their place in the saved page."""

import io
from urllib.parse import quote

import pytest
from PIL import Image
from rich.console import Console

from crawler_project import open_crawl
from crawler_project.search.passages import SIZE
from crawler_project.terminal.passages import print_answers
from tests.support.crawler import Crawler, wait_until
from tests.support.firefox import firefox
from tests.support.server import Reply, Site, page
from tests.support.serving import marks_in

pytestmark = pytest.mark.command


def filler(name, count=30):
    return "".join(f"<p>Note {n} of {name} only makes the page longer than a screen." for n in range(count))


def picture():
    Image.new("RGB", (60, 40), "green").save(file := io.BytesIO(), "PNG")
    return Reply(file.getvalue(), "image/png")


HISTORY = "".join(f"Merchants of century {n} wrote long letters about their journeys. " for n in range(20))
SAME = "Parcels leave our store on Monday morning, in a box of recycled card, with a note that lists what is inside it."
COUNTRIES = ("France", "Australia", "Peru")
TABLE = "<table><tr><th>Blend<th>Discount<th>Price<tr><td>Sencha<td><td>12<tr><td>Assam<td>10%<td>9</table>"
MAKING = (
    "<h2>Whisking matcha</h2><ol start=3><li>Sift it, as <a href=/long>our guide</a> says."
    "<li>Let the CO<sub>2</sub> out.</ol><pre>whisk(bowl, 2 * 3)\n    serve()</pre>"
    f"<p><img src=leaf.png alt=Gyokuro><img src=lost.png alt=Kukicha>{TABLE}"
)
FAQ = "".join(
    f"<details><summary>{asked}</summary><p>{said}{filler(asked[-4:], 3)}</details>"
    for asked, said in (
        ("Can I pay by card?", "Yes."),
        ("Can I cancel an order?", "Within a day."),
        ("Who are you?", "Ann."),
    )
)
HELP = "<title>帮助</title><h2>为什么收不到验证码？</h2><p>请重发。<h2>售后</h2><p>七天内可以退换货。"
PAGES = {
    "/long": f"<title>Darjeeling</title><main><p>{HISTORY}The first flush is picked in March. {HISTORY}</main>",
    "/delivery": "<title>Delivery</title><main><h1>Delivery</h1><ul>"
    + "".join(f"<li><a href=#{name}>{name}</a>" for name in COUNTRIES)
    + "</ul>"
    + "".join(f"<section id={name}><h2>{name}</h2><p>{SAME}{filler('all', 25)}</section>" for name in COUNTRIES),
    "/twice": "<style>.phone { display: none }</style><title>Twice</title><main><h1>Storage</h1>"
    f"<p class=phone id=hidden>Keep the caddy dry.</p>{filler('twice')}<p id=shown>Keep the caddy dry.{filler('x')}",
    "/scrolled": "<style>body { margin: 0; overflow: hidden } main { height: 100vh; overflow: auto }</style>"
    f"<main>{filler('box')}<p>Polish the samovar.{filler('y')}</main>",
    "/tabs": f"<style>.off {{ display: none }}</style><main>{filler('tabs')}"
    "<span class=off>Rinse the gaiwan.</span></main>",
    "/flex": "<!doctype html><style>.row { display: flex; gap: 40px } .menu ul { display: none }</style>"
    "<div class=top><a href=/long>Rooibos</a><a href=/faq>Cups</a></div>"
    "<nav class=menu><details id=menu><summary>Shop</summary><a href=/long>Rooibos gifts</a></details></nav>"
    "<h1>Red bush</h1><p class=row id=text>We dry our rooibos in the sun.</p>",
    "/systems": "".join(
        f"<section id={len(name)}><h2>{name}</h2>{filler('any')}"
        f"<h3>Uninstall</h3><p>Remove the folder.{filler('any')}</section>"
        for name in ("Windows Server", "Windows")
    ),
    "/code": f"<style>pre {{ overflow: auto }}</style><pre>run {'--an-option ' * 20} ocelot</pre>",
    "/drop-down": "<style>.sub { display: none; position: absolute }</style><div>Shop<div class=sub><p>We sell "
    f"cages for a chinchilla, and bring them to your door.</div></div>{filler('pets')}<p id=shown>Bathe a chinchilla.",
    "/row": "<div><a href=/long>Marmot</a> | <a href=/faq>Blog</a> | Call us</div>"
    f"<h1>Hello</h1>{filler('m')}<p id=shown>The marmot sleeps.",
    "/drawer": f"<div style='position: fixed; left: 100%'>Oil the wok.</div>{filler('pan')}<p id=shown>Oil the wok.",
    "/crock": f"{filler('a')}<p><img src=leaf.png alt='A stoneware crock'>{filler('b')}",
    "/making": f"<title>Making</title><main>{MAKING}</main>",
    "/faq": f"<title>Questions</title><main>{FAQ}</main>",
    "/zh": Reply(HELP.encode("gbk"), "text/html; charset=gbk"),
    "/framed": "<title>Map</title><iframe src=http://maps.invalid/shop></iframe>",
    "/prices.md": Reply("Blend|Discount|Price\n-|-|-\nKeemun||7\n\n1. Weigh\n2. Pack", "text/markdown"),
    "/book.txt": Reply("".join(f"Line {n} of a long book.\n\n" for n in range(12_000)) + "Lapsang", "text/plain"),
}  # fmt: skip


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    site, crawler = Site({"/": page(*PAGES), "/leaf.png": picture(), **PAGES}), Crawler(tmp_path_factory.mktemp("ask"))
    crawler(site, ACCEPT_TYPE="default,documents", OFFSITE_ASSETS=False)
    site.stop()
    yield crawler, site
    crawler.close()


def follow(tab, served, query, link="h2 a"):
    tab.goto(f"{served.url}/?q={quote(query)}")
    with tab.expect_navigation():
        tab.locator(link).first.click()


def asked(crawled, *arguments):
    result = crawled[0].command("ask", *arguments, "--limit=1")
    return [line.removeprefix("    ") for line in result.out.splitlines()[2:-1]], result.log


def test_the_command_starts_at_the_best_sentence_and_has_a_way_to_the_rest(crawled):
    (line,), log = asked(crawled, "When is the first flush picked?")
    assert line.startswith("… The first flush is picked in March. Merchants")
    assert line.endswith(". …")
    assert len(line) < 450
    assert "--full" in log
    (line,), log = asked(crawled, "When is the first flush picked?", "--full")
    assert (line[:22], "picked in March" in line, log) == ("Merchants of century 0", True, "")
    lines, _ = asked(crawled, "How do I cancel?")
    assert lines[:3] == ["Can I cancel an order?", "", "Within a day."]
    assert "Who are you?" not in lines


def test_a_pipe_gets_no_markup(crawled):
    assert asked(crawled, "whisking matcha", "--full")[0] == [
        "3. Sift it, as our guide says.", "4. Let the CO₂ out.", "", "  whisk(bowl, 2 * 3)", "      serve()", "",
        "(Picture: Gyokuro)(Picture: Kukicha)", "",
        "Blend   Discount  Price", "------  --------  -----", "Sencha            12", "Assam   10%       9",
    ]  # fmt: skip


def test_a_narrow_terminal_wraps_steps_and_names_each_cell(crawled, monkeypatch, capsys):
    console = Console(force_terminal=True, color_system=None, width=24)
    monkeypatch.setattr("crawler_project.system.screen.console", lambda: console)
    with open_crawl(crawled[0].folder) as site:
        answers = site.answers("whisking matcha", 1, size=SIZE, noindex=False, only=None, exclude=None)
    print_answers(answers, as_json=False, in_full=True)
    out = capsys.readouterr().out
    assert "    3. Sift it, as our\n       guide says.\n" in out
    assert "    Blend: Sencha\n    Price: 12\n\n    Blend: Assam\n    Discount: 10%\n" in out


def test_a_slip_in_a_question_gets_its_correction(crawled, served):
    assert asked(crawled, "When is darjeling picked?")[1].startswith("Did you mean: When is darjeeling picked?\n")
    assert "mean" not in asked(crawled, "Can I mend a cart box?")[1]
    shown = served.get(f"/?q={quote('When is darjeling picked?')}").text
    assert ">When is darjeeling picked?</a></p>" in shown
    assert "answer best" not in shown


@pytest.mark.parametrize("question", ["怎么退货", "多久能退货", "能不能退货", "為什麼不能退貨", "可不可以退货"])
def test_a_chinese_question_gets_its_answer(served, question):
    shown = served.get(f"/?q={quote(question)}").text
    assert "No page matches" not in shown
    assert "售后" in shown.split("<article>")[1]


@pytest.mark.browser
def test_a_phone_shows_the_answer_at_once_and_the_rest_on_request(served, tab):
    tab.goto(f"{served.url}/?q={quote('When is the first flush picked?')}")
    box = tab.locator("article").first
    assert box.locator("mark:visible", has_text="picked").bounding_box()["y"] < 400
    assert box.bounding_box()["height"] < 450
    assert "Merchants of century 19" not in box.inner_text()
    box.get_by_text("The whole passage").click()
    assert box.inner_text().count("picked in March") == 1
    assert "Merchants of century 19" in box.inner_text()


def rows_in(box):
    return [row.locator("td, th").all_inner_texts() for row in box.locator("tr").all()]


@pytest.mark.browser
def test_passages_and_documents_are_drawn_as_what_they_are(served, tab):
    tab.goto(f"{served.url}/?q={quote('What about whisking matcha?')}")
    box = tab.locator("article blockquote").first
    assert rows_in(box)[:2] == [["Blend", "Discount", "Price"], ["Sencha", "", "12"]]
    assert box.locator("ol").evaluate("list => [list.start, getComputedStyle(list).listStyleType]") == [3, "decimal"]
    assert (box.locator("sub").inner_text(), box.locator("pre").inner_text()) == (
        "2",
        "whisk(bowl, 2 * 3)\n    serve()\n",
    )
    assert box.locator("small").all_inner_texts() == ["Gyokuro", "(Picture: Kukicha)"]
    assert wait_until(lambda: box.locator("img").evaluate("picture => picture.naturalWidth")) == 60
    box.get_by_role("link", name="our guide").click()
    assert (tab.url.startswith(served.url), tab.title()) == (True, "Darjeeling")
    follow(tab, served, "keemun")
    assert rows_in(tab.locator("main"))[1] == ["Keemun", "", "7"]
    assert tab.locator("main ol li").all_inner_texts() == ["Weigh", "Pack"]
    assert tab.get_by_role("searchbox").input_value() == "keemun"


@pytest.mark.browser
@pytest.mark.parametrize(("query", "place"), [
    *((f"When do parcels for {name} leave?", name) for name in COUNTRIES), ("delivery to Australia", "Australia"),
    ("parcels Peru", "Peru"), ("caddy", "shown"), ("samovar", None), ("gaiwan", None), ("How do I cancel?", None),
    ("lapsang", None), ("How do I uninstall on Windows?", "7"), ("oil wok", "shown"), ("ocelot", None),
    ("chinchilla", "shown"), ("marmot", "shown"),
])  # fmt: skip
def test_a_result_opens_at_its_own_place(served, tab, query, place):
    follow(tab, served, query)
    assert {mark["id"] for mark in marks_in(tab) if mark["is_seen"]} == {place}


@pytest.mark.browser
def test_a_result_opens_at_the_picture_that_it_describes(served, tab):
    follow(tab, served, "stoneware")
    assert 100 < tab.locator("img").bounding_box()["y"] < 400


@pytest.mark.browser
def test_a_long_document_comes_in_parts(served, tab):
    follow(tab, served, "lapsang")
    assert "Part 2 of 2" in tab.inner_text("main")
    with tab.expect_navigation():
        tab.get_by_role("link", name="Previous").first.click()
    assert tab.locator(".drawn p").first.inner_text() == "Line 0 of a long book."


@pytest.mark.browser
def test_marks_change_nothing_in_the_page_and_keep_out_of_menus(served, tab):
    follow(tab, served, "rooibos")
    assert marks_in(tab) == [{"text": "rooibos", "id": "text", "is_seen": True}]
    marked = tab.locator("#text").evaluate(state := "text => [text.innerHTML, document.querySelector('#menu').open]")
    tab.goto(tab.url.partition("?")[0])
    assert marked == tab.locator("#text").evaluate(state) == ["We dry our rooibos in the sun.", False]


def test_firefox_opens_at_the_place_too(served, tmp_path):
    with firefox(tmp_path) as tab:
        tab.goto(f"{served.url}/?q={quote('When do parcels for Australia leave?')}")
        tab.click("h2 a")
        middle = "document.elementFromPoint(40, innerHeight * 0.4)?.closest('section')?.id"
        assert wait_until(lambda: tab.evaluate(f"CSS.highlights.size && {middle}") == "Australia", 10)


@pytest.mark.browser
def test_the_note_keeps_the_query(served, tab):
    tab.goto(f"{served.url}/?q=samovar&noindex=1")
    tab.locator("h2 a").click()
    with tab.expect_navigation():
        tab.get_by_role("link", name="Text").click()
    assert [mark["is_seen"] for mark in marks_in(tab)] == [True]
    tab.go_back()
    tab.get_by_role("link", name="Search").click()
    assert tab.get_by_role("searchbox").input_value() == "samovar"
    assert "noindex=1" in tab.url


@pytest.mark.browser
def test_a_frame_that_was_not_saved_says_so_in_its_own_room(crawled, served, tab):
    tab.goto(f"{served.url}/copy?url={crawled[1].url('/framed')}")
    frame = tab.frames[1]
    assert frame.inner_text("body").startswith("Not saved")
    assert not frame.locator("header").count()
    assert frame.evaluate("document.documentElement.scrollHeight <= innerHeight")

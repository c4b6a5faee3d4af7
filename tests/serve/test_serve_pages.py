"""The pages of `sitecrawl serve` as a reader meets them: on a phone, by keyboard, and after Back."""

import re
import threading
from urllib.parse import parse_qsl, quote, urlsplit

import pytest

from crawler_project.search.index import Index
from crawler_project.serve.app import create_app
from crawler_project.serve.reader import Reader
from crawler_project.store.readers import runs
from tests.support import documents
from tests.support.crawler import Crawler, wait_until
from tests.support.firefox import firefox
from tests.support.server import Reply, Site, page, redirect
from tests.support.serving import Served, marks_in
from tests.support.usability import CUT_OFF, missed_by_keyboard

LONG = "Unbroken" * 20
DEEP = f"/{LONG}/a/b/c/{'很长的目录名称' * 3}/"
FILLER = "".join(f"<p>Paragraph {n} is here to make the page much longer than one screen is." for n in range(40))
GUIDE = (
    f"<title>Guide</title><nav><a href=/>Kilns</a></nav><main><h1 id=top>Guide</h1>{FILLER}<h2>No id</h2>"
    f"<p>Heat the <b>ki</b>ln &amp; wait until all of the clay in it has turned a dull red.{FILLER}"
    "<details><summary>More</summary><details><summary>Inner</summary><p>烧制青\n   瓷需要耐心。</details></details>"
    f"{FILLER}</main><footer style='text-align: right'><a href=/>Imprint</a></footer>"
)
LAYOUTS = {
    "/plain": "",
    "/tall": "html, body { height: 100% }",
    "/flex": "body { display: flex; flex-direction: column; min-height: 100vh }",
}
PDF = documents.pdf(documents.pdf_text("Mix the ash."), documents.pdf_text("Fire the celadon."), heading="Glazes")


def pages(run):
    notes = {
        f"{DEEP}{n}": page(f"/lost/{LONG}", title=f"{LONG} {n}", extra=f"<h1>{LONG}</h1><p>apple {n} costs {run}")
        for n in range(12)
    }
    laid_out = {
        path: f"<!doctype html><style>{css}</style>{FILLER}<footer style='text-align: right'>{path}</footer>"
        for path, css in LAYOUTS.items()
    }
    found = notes | laid_out | {
        "/guide": Reply(GUIDE.encode("gbk"), "text/html; charset=gbk"),
        "/glazes.pdf": Reply(PDF, "application/pdf"),
        f"/{LONG}.txt": Reply(f"apple {LONG}", "text/plain"),
        f"/moved/{LONG}": redirect(f"{DEEP}1") if run > 1 else page(title=LONG),
        f"/gone/{LONG}": Reply(status=404) if run > 1 else page(title=LONG),
    }  # fmt: skip
    return found | {"/": page(*found, title=LONG)}


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    site, crawler = Site({}), Crawler(tmp_path_factory.mktemp("pages"))
    for run, status in ((1, 0), (2, 3)):
        site.pages = pages(run)
        crawler(site, status=status, ACCEPT_TYPE="text/html,documents,text/plain")
    site.stop()
    yield crawler, site
    crawler.close()


@pytest.mark.browser
@pytest.mark.command
def test_every_page_fits_a_phone_and_works_by_keyboard(crawled, served, tab):
    crawler, site = crawled
    routes = create_app(Reader(Index(crawler.folder), crawler.catalogue)).url_map
    route_of = routes.bind("127.0.0.1").match
    lost = quote(site.url(f"/lost/{LONG}"))
    typed = ["/?q=apple", "/?q=What+does+an+apple+cost%3F", f"/?q=no{LONG}", f"/?q={lost}", f"/why?url=ftp:{LONG}"]
    queue = [(path, path) for path in ("/", "/progress", f"/copy?url={lost}", f"/no/{LONG}", *typed)]
    seen, views = set(), {"no icon", "reading.screenshot", "reading.search"}  # it has no screenshots; / searches too
    for kind, path in queue:
        if kind in seen:
            continue
        seen.add(kind)
        views.add(path.startswith("/no/") or route_of(urlsplit(path).path)[0])
        tab.goto("about:blank")
        tab.goto(served.url + path)
        # Of a saved page, only the note is ours.
        scope = "[aria-label=sitecrawl]" if tab.locator("[aria-label=sitecrawl]").count() else "body"
        assert missed_by_keyboard(tab, scope) == [], path
        tab.evaluate("document.querySelectorAll('details').forEach(e => e.open = true)")
        assert tab.evaluate(CUT_OFF, scope) == [], path
        for button in tab.locator("#tabs button").all() if path == "/report" else ():
            button.press("Enter")
            assert tab.evaluate(CUT_OFF, scope) == [], button.inner_text()
        for link in map(urlsplit, tab.evaluate("[...document.links].map(a => a.href)")):
            if link.netloc == urlsplit(served.url).netloc and not re.match(r"/saved/\d+/", link.path):
                kind = re.sub(r"\d+", "", link.path), *sorted(dict(parse_qsl(link.query)))
                queue.append((kind, link._replace(scheme="", netloc="").geturl()))
    assert views >= {rule.endpoint for rule in routes.iter_rules()}


@pytest.mark.browser
@pytest.mark.command
@pytest.mark.parametrize(("query", "link", "words"), [
    ("kilns", "li h2 a", "kiln"), ("青瓷", "li h2 a", "青\n   瓷"),
    ("How do I heat a kiln?", ".passages h2 a", "Heatkiln"),
])  # fmt: skip
def test_a_result_opens_at_its_match(served, tab, query, link, words):
    tab.goto(f"{served.url}/?q={quote(query)}")
    with tab.expect_navigation() as opened:
        tab.locator(link).first.click()
    assert "".join(mark["text"] for mark in marks_in(tab)) == words
    assert marks_in(tab)[0]["is_seen"]
    assert "Heat the kiln & wait" in tab.inner_text("main")
    assert opened.value.headers["content-security-policy"].startswith("sandbox allow-same-origin allow-popups")


@pytest.mark.browser
@pytest.mark.command
def test_the_saved_file_opens_at_the_page_of_the_result_under_a_name(served, tab):
    tab.goto(f"{served.url}/?q=celadon")
    tab.locator("li h2 a").click()
    assert [mark["text"] for mark in marks_in(tab)] == ["celadon"]
    href = tab.get_by_role("link", name="The saved file").get_attribute("href")
    path = re.fullmatch(r"(/saved/\d+)/[^/]*[Gg]lazes[^/]*#page=2", href)[1]
    assert served.get(href.partition("#")[0]).text == PDF.decode()
    assert served.get(path, **{"Sec-Fetch-Dest": "document"}).headers["Location"] == f"{path}/glazes.pdf"


@pytest.mark.browser
@pytest.mark.command
@pytest.mark.parametrize("path", LAYOUTS)
def test_the_note_leaves_the_footer_free_and_closes(crawled, served, tab, path):
    tab.goto(f"{served.url}/copy?url={crawled[1].url(path)}")
    tab.evaluate("scrollTo(0, 1e6)")
    note = tab.get_by_role("navigation", name="sitecrawl")
    footer = tab.locator("footer").bounding_box()
    assert footer["y"] + footer["height"] <= note.bounding_box()["y"]
    tab.get_by_role("button", name="Close").press("Enter")
    assert not note.is_visible()


@pytest.mark.browser
@pytest.mark.command
def test_a_url_gets_its_why_wherever_it_is_typed(crawled, served, tab):
    url = crawled[1].url("/guide")
    tab.goto(served.url)
    tab.get_by_role("link", name="Why").click()
    for box, typed, said in (
        ("URL", "/guide", "saved (HTTP 200)"), ("URL", "ftp://a", "not an http or https URL"),
        ("Words to find", f" {url}#top ", "saved (HTTP 200)"), ("Words to find", "/guide", "saved (HTTP 200)"),
        ("Words to find", url.removeprefix("http://") + "s", "add it to SEEDS"),
        ("Words to find", "/etc/kiln", "No page matches"), ("Words to find", "heat/wait", "1 result"),
    ):  # fmt: skip
        tab.get_by_label(box, exact=True).fill(typed)
        with tab.expect_navigation():
            tab.keyboard.press("Enter")
        assert said in tab.inner_text("main"), typed


@pytest.mark.browser
def test_the_first_page_follows_a_later_crawl_and_its_kill_and_keeps_the_focus(any_crawl, serve, tab):
    site, release = serve({"/": page()}), threading.Event()
    any_crawl(site)
    tab.goto(Served(any_crawl).url)
    assert tab.inner_text("h1") == "Search 1 saved page"
    site.pages["/"] = page(f"/lost/{LONG}", "/new", "/slow")
    site.pages |= {"/new": page(), "/slow": lambda hit: str(release.wait(60))}
    running = any_crawl.start(site)
    tab.get_by_role("link", name="/lost").focus()
    tab.get_by_text("Search 2 saved pages").wait_for()
    with tab.expect_response("**/progress"):
        tab.wait_for_timeout(4000)  # a crawl that only waits for an answer must not pass for a dead one
    assert tab.inner_text("#state") == "Crawling"
    assert tab.evaluate(CUT_OFF, "body") == []
    running.kill()
    release.set()
    tab.get_by_text("If it was killed").wait_for()
    assert tab.evaluate("document.activeElement.textContent") == site.url(f"/lost/{LONG}")


@pytest.mark.command
def test_back_in_firefox_brings_what_the_address_names(crawled, served, tmp_path):
    def comes_back(state, leave):
        address, before = tab.evaluate("location.href"), tab.evaluate(state)
        leave()
        wait_until(lambda: tab.evaluate("document.readyState == 'complete' && location.href") not in (False, address))
        tab.back()
        assert wait_until(lambda: tab.evaluate(state) == before, 10)

    with firefox(tmp_path) as tab:
        tab.goto(f"{served.url}/?q=apple")
        state = "[document.querySelector('[name=q]').value, document.querySelector('ol').innerText]"
        comes_back(state, lambda: (tab.fill("[name=q]", "kiln"), tab.click("header button")))
        comes_back(state, lambda: tab.click("li h2 a"))

        tab.goto(f"{served.url}/history/{crawled[0].rows(crawled[1])[DEEP + '1'].id}")
        state = "[[...document.querySelectorAll(':checked')].map(e => e.value), document.body.innerText]"
        comes_back(state, lambda: (tab.click("[name=from]:not(:checked)"), tab.click("main form button")))

        tab.goto(f"{served.url}/report#tab=urls")
        unsorted = tab.evaluate(rows := "document.querySelector('#rows').innerText")
        tab.click("#head button")
        tab.click("#head button")
        assert tab.evaluate(rows) != unsorted
        comes_back(rows, lambda: tab.click("#rows a"))


@pytest.mark.browser
@pytest.mark.command
def test_compare_brings_the_difference_into_view(crawled, served, tab):
    tab.set_viewport_size({"width": 390, "height": 400})
    tab.goto(f"{served.url}/history/{crawled[0].rows(crawled[1])[f'{DEEP}1'].id}")
    with tab.expect_navigation():
        tab.get_by_role("button", name="Compare").click()
    assert 0 <= tab.locator("#difference").bounding_box()["y"] < 300


@pytest.mark.browser
def test_broken_opens_broken_and_failures_come_latest_first(crawl, serve, tab):
    site = serve({"/": page("/old")})
    crawl(site)
    site.pages = {"/": page("/old", "/slow", "/fast"), "/old": page(), "/slow": Reply(status=404, delay=1)}
    crawl(site)
    with crawl.catalogue() as catalogue:
        assert [record.url for record in runs.standing(catalogue).failures] == [site.url("/slow"), site.url("/fast")]
    tab.goto(f"{Served(crawl).url}/report")
    tab.get_by_text("1 mended").click()
    box = tab.locator("#broken-count").bounding_box()
    tab.mouse.click(box["x"] + 3, box["y"] + 8)
    tab.wait_for_url("**#tab=broken")
    cells = tab.locator(".tree .folder").first.locator("b")
    assert cells.evaluate_all("all => all.every(b => b.scrollWidth <= b.clientWidth)")

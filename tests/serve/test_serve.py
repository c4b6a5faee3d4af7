"""`scrapy serve`, through HTTP and in a browser."""

import signal
import socket
import threading
from urllib.parse import quote

import pytest

from tests.support.browser import chromium
from tests.support.crawler import Crawler, wait_until
from tests.support.server import Reply, Site, image, page, redirect, text
from tests.support.serving import Served

pytestmark = pytest.mark.command

HOSTILE = "&lt;script&gt;document.title='run'&lt;/script&gt;&lt;img src=x&gt;"


def pages(outside):
    notes = {f"/note{n}": page(title=f"Note {n}", extra=f"<p>apple number {n}") for n in range(23)}
    chinese = (
        "<title>内核手册</title><link rel=stylesheet href=s.css><h1>编译内核</h1><img src=图.png><a href=old>下一页</a>"
    )
    active = (
        f"<title>Active {HOSTILE}</title><p>banana {HOSTILE}</p><script>document.title = 'run'</script>"
        f"<script src=run.js></script><img src=absent.png onerror=\"document.title = 'run'\">"
        f"<meta http-equiv=refresh content='0; url={outside}refresh'><link rel=preconnect href={outside}>"
        f"<link rel=stylesheet href={outside}s.css><img src={outside}i.png><iframe src={outside}frame></iframe>"
        f"<style>@import '{outside}i.css'; p {{ background: url({outside}b.png) }}</style>"
        f"<iframe src=active.svg></iframe><a href={outside}away>away</a>"
    )
    return notes | {
        "/": page(*notes, "/手册", "/active", title="Home"),
        "/手册": Reply(chinese.encode("gbk"), "text/html; charset=gbk"),
        "/s.css": text("h1 { color: rgb(1, 2, 3) }", "text/css"),
        "/图.png": image(),
        "/old": redirect("/note7"),
        "/active": active,
        "/run.js": text("document.title = 'run'", "text/javascript"),
        "/active.svg": text(
            "<svg xmlns='http://www.w3.org/2000/svg'><script>top.document.title = 'run'</script></svg>", "image/svg+xml"
        ),
    }


@pytest.fixture(scope="module")
def outside():
    site = Site({"*": "outside"})
    yield site
    site.stop()


@pytest.fixture(scope="module")
def crawler(tmp_path_factory, outside):
    site, crawler = Site(pages(outside.url())), Crawler(tmp_path_factory.mktemp("serve"))
    crawler(site, EXCLUDE_PREFIXES=outside.url())
    site.stop()
    yield crawler
    crawler.close()


@pytest.fixture(scope="module")
def served(crawler):
    return Served(crawler)


@pytest.fixture(scope="module")
def tab():
    with chromium() as browser:
        yield browser.new_page()


def look_for(tab, served, words):
    tab.goto(served.url)
    tab.get_by_role("searchbox").fill(words)
    with tab.expect_navigation():
        tab.get_by_role("searchbox").press("Enter")


def follow(tab, link):
    with tab.expect_navigation():
        link.click()


@pytest.mark.browser
def test_results_come_in_pages(tab, served):
    look_for(tab, served, "apples")
    assert "23 results" in tab.inner_text("main")
    assert tab.locator("mark").all_inner_texts() == ["apple"] * 10
    seen = tab.locator("li h2").all_inner_texts()
    while (link := tab.get_by_role("link", name="Next")).count():
        follow(tab, link)
        seen += tab.locator("li h2").all_inner_texts()
    assert sorted(seen) == sorted(f"Note {n}" for n in range(23))


@pytest.mark.browser
def test_a_saved_page_shows_with_its_styles_images_and_links(tab, served):
    look_for(tab, served, "内核")
    follow(tab, tab.get_by_role("link", name="内核手册"))
    assert tab.inner_text("h1") == "编译内核"
    assert tab.evaluate("getComputedStyle(document.querySelector('h1')).color") == "rgb(1, 2, 3)"
    assert tab.evaluate("document.images[0].naturalWidth") == 1
    follow(tab, tab.get_by_role("link", name="下一页"))
    assert tab.title() == "Note 7"
    assert tab.url.startswith(served.url)


@pytest.mark.browser
def test_crawled_pages_run_nothing_and_load_nothing_from_outside(tab, served, outside):
    look_for(tab, served, 'banana "><img src=x>')
    assert tab.locator("script, img").count() == 0
    assert "<img src=x>" in tab.inner_text("li p")
    follow(tab, tab.locator("li h2 a"))
    tab.wait_for_load_state("networkidle")
    assert tab.title().startswith("Active")
    follow(tab, tab.get_by_role("link", name="away"))
    assert "under an excluded prefix" in tab.inner_text("main")
    assert tab.locator("main a").get_attribute("href") == outside.url("/away")
    assert outside.hits == []


@pytest.mark.browser
def test_the_report_works_under_its_policy(tab, served):
    complaints = []
    tab.goto(served.url)
    tab.on("console", lambda message: complaints.append(message.text))
    follow(tab, tab.get_by_role("link", name="Report"))
    assert "absent.png" in tab.inner_text("body")
    assert complaints == []


def test_only_this_machine_s_own_names_are_answered(served):
    assert served.get("/?q=apple", Host=f"localhost:{served.port}").status == 200
    for host in ("rebound.test", f"127.0.0.1.rebound.test:{served.port}"):
        for path in ("/?q=apple", "/report", "/saved/1"):
            response = served.get(path, Host=host)
            assert response.status == 400
            assert "Note" not in response.text
    with socket.socket() as other:
        other.bind(("127.0.0.2", served.port))  # it would be taken, were the server on every address
        assert other.getsockname()[1] == served.port


@pytest.mark.parametrize("path", [
    "/crawl.db", "/saved/../crawl.db", "/saved/%2e%2e%2fcrawl.db", "/files/", "/saved/0", "/saved/99999",
    "/saved/" + "9" * 30,
])  # fmt: skip
def test_only_what_the_catalogue_lists_is_served(served, path):
    assert served.get(path).status == 404


@pytest.mark.parametrize(
    "query", ["q=%22", "q=%ff%00", "q=apple&page=x", "q=apple&page=-1", "q=apple&page=" + "9" * 30]
)
def test_odd_queries_are_answered(served, query):
    response = served.get(f"/?{query}")
    assert response.status == 200
    assert ("Note" in response.text) == ("apple" in query)


def test_a_port_that_cannot_be_used_gets_one_line(crawler, served):
    for port, status, cause in ((served.port, 1, "already in use"), (70000, 2, "--port takes")):
        log = crawler.command("serve", "--port", port, status=status).log
        assert cause in log
        assert log.count("\n") == 1


def test_the_cache_lasts_until_the_index_changes(any_crawl, serve):
    site = serve({"/": page(title="Before", extra="苹果")})
    any_crawl(site)
    served, query = Served(any_crawl), "/?q=" + quote("苹果")
    assert [served.get(query).headers["X-Cache"] for _ in range(2)] == ["miss", "hit"]
    site.pages["/"] = page(title="After", extra="苹果")
    any_crawl(site)
    wait_until(lambda: "After" in served.get(query).text)
    (any_crawl.folder / "search.db").unlink()
    assert "After" in served.get(query).text
    served.process.send_signal(signal.SIGINT)
    assert served.process.finish().log == ""


@pytest.mark.browser
def test_the_report_why_and_saved_pages_lead_to_one_another(tab, served):
    tab.goto(f"{served.url}/report#tab=urls&filter=note22")
    follow(tab, tab.locator("#rows a").first)
    assert tab.title() == "Note 22"
    assert tab.url.startswith(served.url)
    follow(tab, tab.get_by_role("link", name="Why"))
    assert "saved (HTTP 200)" in tab.inner_text("main")
    follow(tab, tab.get_by_role("link", name="In the report"))
    assert tab.inner_text("#range") == "1–1 of 1"
    follow(tab, tab.get_by_role("link", name="Search"))
    assert tab.get_by_role("searchbox").is_visible()
    assert served.get("/why?url=").status == 400


@pytest.mark.browser
def test_back_brings_the_query_of_its_results(tab, served):
    look_for(tab, served, "apple")
    tab.get_by_role("searchbox").fill("banana")
    with tab.expect_navigation():
        tab.get_by_role("searchbox").press("Enter")
    tab.go_back()
    assert tab.get_by_role("searchbox").input_value() == "apple"


@pytest.mark.parametrize(("query", "advice"), [
    ("-apple", "Add a word"), ('"number apple"', "without the quotation marks"), ("apple banana", "Try fewer"),
])  # fmt: skip
def test_the_advice_fits_the_query(served, query, advice):
    assert advice in served.get(f"/?q={quote(query)}").text


@pytest.mark.browser
def test_a_running_crawl_shows_its_progress_and_then_what_it_left_out(any_crawl, serve, tab):
    release = threading.Event()
    home = page("/lost", "/on", "/a.pdf", "/find?q=绿茶", "/slow").encode("gbk")
    site = serve({
        "/": Reply(home, "text/html; charset=gbk"), "/on": "<meta http-equiv=refresh content='0; url=/there'>",
        "/there": page(title="There"), "/a.pdf": text("%PDF-1.4", "application/pdf"),
        "/slow": lambda hit: str(release.wait(60)),
    })  # fmt: skip
    running = any_crawl.start(site)
    wait_until(lambda: site.hits_on("/slow"))
    served = Served(any_crawl)
    tab.goto(served.url)
    frame = tab.get_by_role("region", name="Progress")
    frame.get_by_role("link", name="/lost").wait_for()
    frame.get_by_role("cell", name=f"127.0.0.1:{site.port}", exact=True).wait_for()
    release.set()
    frame.get_by_text("The crawl has finished").wait_for()
    running.finish()
    for path, said in {"/a.pdf": "ACCEPT_TYPE=", "/lost": "HTTP 404", "/find?q=%C2%CC%B2%E8": "q=绿茶"}.items():
        tab.goto(f"{served.url}/copy?url={quote(site.url(path))}")
        assert said in tab.inner_text("main")
    tab.goto(f"{served.url}/report#filter=绿茶")
    assert site.url("/find?q=绿茶") in tab.inner_text("#rows")
    tab.goto(f"{served.url}/copy?url={quote(site.url('/on'))}")
    follow(tab, tab.get_by_role("link", name="/there"))
    assert tab.title() == "There"

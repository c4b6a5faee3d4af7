"""What scripts drew, or did on a click, in the mirror and in `serve`."""

import pytest
from lxml import etree
from playwright.sync_api import expect

from crawler_project.extract.rewrite import rewrite_html
from crawler_project.extract.scriptless import with_click_links, without_noscript
from tests.support.browser import chromium, need_chromium
from tests.support.server import Reply, page
from tests.support.serving import Served

CLICKS = """<!doctype html><meta charset=gbk><title>List</title>
<noscript><link rel=stylesheet href=/no.css></noscript><body><noscript><p>Turn scripts on</p></noscript>
<table><tr onclick="location.href='/新闻/1'"><td>first<td id=row>second<td><a id=own href=/own>own</a>
<tr><td id=plain>plain</table>
<div id=card onclick='window.location = "/card?a=1&amp;b"'>card</div>
<button id=button onclick="location.assign('/button')">button</button>
<input id=input type=button value=input onclick="location='/input'">
<a id=link href="javascript:location.href='/link'">link</a>"""
TITLES = {
    "row": "/新闻/1",
    "own": "/own",
    "card": "/card?a=1&b",
    "button": "/button",
    "input": "/input",
    "link": "/link",
}
XHTML = """<html xmlns="http://www.w3.org/1999/xhtml"><head><title>X</title><style>p > b { color: red }</style></head>
<body><p title="a &lt; b">a&#160;b<br/><input checked="checked"/></p><script>//<![CDATA[
const made = (space, name) => document.createElementNS(`http://www.w3.org/${space}`, name);
if (1 < 2 && true) document.body.append("中 built", made("2000/svg", "svg"));
document.querySelector("svg").setAttributeNS("http://www.w3.org/1999/xlink", "xlink:title", "t");
//]]></script></body></html>"""


@pytest.mark.browser
@pytest.mark.parametrize("render", ["off", "always"])
def test_a_click_leads_to_the_saved_page(crawl, serve, render):
    need_chromium()
    pages = {path: "<meta charset=utf-8>" + page(title=name) for name, path in TITLES.items()}
    site = serve(pages | {"/": Reply(CLICKS.encode("gbk"), "text/html; charset=gbk")})
    crawl(site, RENDER=render)
    crawl.command("export", "mirror", "mirror")
    site.stop()
    served = Served(crawl)
    with chromium() as browser:
        tab = browser.new_page()
        for start in (next(crawl.work.glob("mirror/*/index.html")).as_uri(), f"{served.url}/saved/1"):
            for name in TITLES:
                tab.goto(start)
                tab.click(f"#{name}")  # a link in a row starts two navigations, and the first is aborted
                expect(tab).to_have_title(name, timeout=30_000)
            tab.goto(start)
            assert not tab.locator("#plain a").count()
            assert render == "off" or not {"<", "Turn"} & {*(words := tab.inner_text("body")), *words.split()}


@pytest.mark.browser
def test_rendered_xhtml_is_well_formed(crawl, serve):
    need_chromium()
    crawl(serve({"/": Reply(XHTML, "application/xhtml+xml")}), RENDER="always")
    crawl.command("export", "mirror", "mirror")
    root = etree.parse(next(crawl.work.glob("mirror/*/*.xhtml")))
    assert root.find(".//{http://www.w3.org/2000/svg}svg") is not None
    assert root.find(".//{*}body/{*}script").tail == "中 built"
    assert root.findtext(".//{*}p") == "a\xa0b"


@pytest.mark.parametrize(
    "markup",
    [
        """<p onclick="if (confirm('Sure?')) location.href='/a'">""",
        """<p onclick="location.href = x ? '/a' : '/b'">""",
        """<p onclick="location.href='/item/' + id">""",
        """<p onclick="location.href='javascript:go()'">""",
        """<a href=/real onclick="location.href='/a'">""",
    ],
)
def test_a_click_that_is_not_a_plain_move_gets_no_link(markup):
    assert with_click_links(markup.encode()) == markup.encode()


def test_a_handler_s_address_stays_a_string():
    markup = rb"""<p onclick="location='a#\'&quot;'">"""
    rewritten = rewrite_html(markup, "http://site.test/", "text/html", lambda url: "a.html")
    assert rewritten == rb"""<p onclick="location='a.html#\u0027\u0022'">"""
    assert b'href="a.html#&#x27;&quot;"' in with_click_links(rewritten)


def test_noscript_in_an_older_dom_is_emptied():
    dom = b"<script>'<noscript>'</script><noscript id=n>&lt;img&gt;</noscript><p>"
    assert without_noscript(dom) == b"<script>'<noscript>'</script><noscript id=n></noscript><p>"

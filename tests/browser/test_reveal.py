"""Where a page's scripts are off, nothing stays covered or hidden."""

import json
from io import BytesIO

import pytest
from PIL import Image

from tests.support.browser import need_chromium
from tests.support.crawler import wait_until
from tests.support.mirror import PROSE, Mirror, tab_at
from tests.support.server import page
from tests.support.serving import Served

pytestmark = pytest.mark.browser

STYLE = """<style>.over { position: fixed; inset: 0; z-index: 9; background: black } .locked { overflow: hidden }
.x1 { opacity: 0; transform: translateY(40px) } .x2, .x3 + .x3, .x6 { display: none }
.x4 { max-height: 0; overflow: hidden }
.x5 { display: grid; grid-template-rows: 0fr } .x5 > * { overflow: hidden } #bar { position: fixed; bottom: 0 }
#back { position: fixed; inset: 0; z-index: -1; background: white }</style>"""
BODY = f"""<div id=back></div><nav><a href=/>Home</a><ul class=x2><li id=menu>Pots and pans</ul></nav>
<h1 id=top>Kilns</h1><p>{PROSE}</p><p id=faded class=x1>Fades in on scrolling</p>
<button aria-controls=tab>Green</button><div id=tab class=x2>Cool water</div>
<section><div class=x3>First slip</div><div id=twin class=x3>Second slip</div></section>
<h3>Why?</h3><div id=folded class=x4>Because the clay must dry.</div>
<h3>How?</h3><div class=x5><div id=grid>Slowly, in the shade.</div></div>
<form><input><span id=error class=x6>Please fill in this field</span></form>
<p>{PROSE}</p><div id=again class=x2>{PROSE}</div><div id=tip class=x1 style=position:absolute>A tooltip</div>
<div style=height:2000px></div><p id=end>The end</p>
<div class=over id=preloader><i class=spinner></i></div><div class=over id=backdrop></div>
<div id=dialog style="position:fixed;top:40%;left:40%;z-index:10">
我们使用 Cookie<button onclick="fetch('/agree')">同意</button></div>
<div id=bar>This site stores cookies. <a href=#>OK</a></div>"""
SHOWN = {"back", "top", "faded", "tab", "twin", "folded", "grid", "end"}
SEEN = """() => [...document.querySelectorAll('[id]:not([id^=sitecrawl])')]
    .filter((e) => e.checkVisibility({opacityProperty: true}) && e.clientHeight).map((e) => e.id)"""


def can_be_read(tab):
    wait_until(lambda: "dialog" not in tab.evaluate(SEEN))
    assert set(tab.evaluate(SEEN)) == SHOWN
    tab.mouse.move(300, 300)
    tab.mouse.wheel(0, 500)
    wait_until(lambda: tab.evaluate("scrollY"))


def test_a_rendered_page_and_its_screenshot(crawl, serve):
    need_chromium()
    built = f"<script>document.body.className = 'locked'; document.body.innerHTML = {json.dumps(BODY)}</script>"
    site = serve({"/": f"<!doctype html>{STYLE}<body>{built}"})
    crawl(site, SCREENSHOTS=True)
    assert "/agree" not in site.asked()
    picture = Image.open(BytesIO(next(crawl.folder.glob("screenshots/*/*.png")).read_bytes())).convert("L")
    assert picture.getpixel((1200, 300)) == 255
    with tab_at(Mirror(crawl, site).url()) as tab:
        can_be_read(tab)
        tab.goto(f"{Served(crawl).url}/saved/1")
        can_be_read(tab)


def test_a_served_page_runs_no_script_of_its_own_and_offers_its_text(crawl, serve):
    other = serve({"*": page()}, "127.0.0.2")
    tricks = f"""<script>document.title = 'ran'</script><img src=x onerror="document.title = 'ran'">
        <svg><style><meta http-equiv=refresh content="0; url={other.url()}"></style></svg>
        <noscript><meta http-equiv=refresh content="0; url={other.url()}"></noscript>"""
    crawl(serve({"/": f"<!doctype html><title>Kilns</title>{STYLE}<body class=locked style=opacity:0>{BODY}{tricks}"}))
    other.forget()
    with tab_at(f"{Served(crawl).url}/saved/1", "127.0.0.2") as tab:
        can_be_read(tab)
        assert (tab.title(), other.hits) == ("Kilns", [])
        tab.get_by_role("link", name="Text").click()
        tab.wait_for_url("**/text/1")
        assert "Because the clay must dry." in tab.inner_text("body")

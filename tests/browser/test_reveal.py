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


FIXED = "position:fixed;inset:0;background:white;z-index:9"
TEXT = f"<h1>Kilns</h1><p>{PROSE}</p>"
# In each, the reader must come to see #yes, and must not see #no.
PAGES = {
    "app": f"<div style={FIXED}><p id=yes>{PROSE * 3}</p><div id=no>We use cookies <button>Accept</button></div></div>",
    "header": f"<header style=position:sticky><nav id=yes>Pots</nav><p id=no>Cookies? <button>OK</button>"
    f"</header>{TEXT}",
    "sidebar": f"<div style=position:fixed;right:0><h3 id=yes>Cookies</h3><a href=/>Accept-Encoding</a></div>{TEXT}",
    "shadow": f"{TEXT}<x-c><template shadowrootmode=open><p id=no style={FIXED}>Cookies <button>OK</button></template>",
    "picture-first": f"<div id=yes style=height:100vh></div>{TEXT}<div id=no style={FIXED}></div>",
    "curtain": f"<p id=yes>{PROSE}</p>"
    + "".join(f"<div style={FIXED};{side}:50%></div>" for side in ("left", "right")),
    "drawn": f"<style>body::before {{ content: ''; {FIXED} }}</style><p id=yes>{PROSE}",
    "hero": f"<p>Logo</p><div style=position:absolute;inset:0><h1 id=yes>Welcome</h1></div>{TEXT}",
    "slides": f"{TEXT}<div class=carousel-item id=yes>The first jar</div>"
    "<div id=no class=carousel-item hidden>The second jar",
    "message": f"{TEXT}<h2 id=yes>Write</h2><div id=no class=alert hidden>Your message has been sent</div>",
    "portal": f"{TEXT}<div id=con_1><a href=/>今日新闻</a></div>"
    "<div id=con_2 hidden><a id=yes href=/>关于开展窑炉安全检查的通知</a></div>",
    "stacked": f"{TEXT}<div style=position:relative;height:20px;overflow:hidden><p role=tabpanel>First tab</p>"
    "<p id=yes role=tabpanel style=position:absolute;top:0;opacity:0>Second tab</p></div>",
    "german": f"{TEXT}<p id=no style=position:fixed;bottom:0>Wir verwenden Cookies. <button>Einverstanden</button>",
    "recipe": f"{TEXT}<div style=position:sticky><p id=yes>Makes 24 cookies.</p><button>Print</button></div>",
    "split": f"<div style={FIXED};right:55%><h1 id=yes>Pots</h1></div><main style=padding-left:50%>{TEXT}</main>",
    "in-a-wrapper": f"<div><p id=yes>{PROSE}</p><div id=no style={FIXED};position:absolute></div></div>",
    "errors": f"{TEXT}<div role=tabpanel class=errors hidden><p id=yes>Cracks and crawling</p></div>",
    "shrunk": f"{TEXT}<div style=transform:scale(0)><p id=yes>Grows into sight</p></div>",
    "read-more": f"<div style=max-height:60px;overflow:hidden>{TEXT * 4}<p id=yes>The end</p></div>",
}
IS_ON_TOP = """(e) => { const {left, top} = e.getBoundingClientRect(); scrollBy(0, top - 100);
    return e.contains(document.elementFromPoint(left + 3, e.getBoundingClientRect().top + 5)) }"""


def test_what_goes_and_what_stays(crawl, serve):
    site = serve({"/": page(*PAGES), **{f"/{name}": f"<!doctype html>{body}" for name, body in PAGES.items()}})
    crawl(site)
    served, rows, wrong = Served(crawl), crawl.rows(site), []
    with tab_at("about:blank") as tab:
        for name in PAGES:
            tab.goto(f"{served.url}/saved/{rows[f'/{name}'].id}")
            if tab.is_visible("#no") or not all(yes.evaluate(IS_ON_TOP) for yes in tab.locator("#yes").all()):
                wrong.append(name)
    assert wrong == []

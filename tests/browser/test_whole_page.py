"""The browser gets all of a page, or says what it did not get."""

import re
from urllib.parse import parse_qsl

import pytest

from crawler_project.policy.actions import acts
from tests.browser.test_render import LIB, app, data, seen
from tests.support.browser import need_chromium
from tests.support.finished import finished_crawl
from tests.support.server import Reply, page

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module", autouse=True)
def browser():
    need_chromium()


def words(crawl, site, path, pattern):
    return re.findall(pattern, re.sub(r"(?s)<script.*?</script>", "", seen(crawl, site, path)))


def numbers(count):
    return [str(n) for n in range(count)]


BOX = "<div id=box style='height:300px;overflow:auto'><div id=rows style='height:3000px;position:relative'></div></div>"
ROW = "const row = (n, t) => `<div class=row style='position:absolute;top:${n * 50}px;height:50px'>${t}</div>`;"
SHOWN = "const shown = () => [...Array(60).keys()].slice(Math.floor(box.scrollTop / 50)).slice(0, 8);"
RECYCLED = {
    "/redrawn": app(
        f"{ROW} {SHOWN} (box.onscroll = () => rows.innerHTML = shown().map(n => row(n, 'Jar ' + n)).join(''))()", BOX),
    "/reused": app(
        f"{ROW} {SHOWN} rows.innerHTML = row(0, '-').repeat(8); (box.onscroll = () => shown().forEach(n => {{"
        "const e = rows.children[n % 8]; e.style.top = n * 50 + 'px'; e.firstChild.data = 'Jar ' + n }))()", BOX),
    "/fetched": app(
        f"{ROW} {SHOWN} const has = {{}}, draw = () => rows.innerHTML = shown().map(n => row(n, has[n / 10 | 0] ? "
        "'Jar ' + n : 'Jar 999')).join(''); (box.onscroll = () => { draw(); for (const n of shown()) has[n / 10 | 0] "
        "??= (get('/part?' + (n / 10 | 0)).then(() => { has[n / 10 | 0] = 1; draw() }), 0) })()", BOX),
    "/feed": app(
        "let n = 0; const add = () => { for (let k = 0; k < 10; k++) app.insertAdjacentHTML('beforeend', "
        "`<p style='height:200px'>Jar ${n++}`); while (app.children.length > 20) app.firstChild.remove() }; add();"
        "onscroll = () => n < 60 && scrollY + innerHeight > document.body.scrollHeight - 99 && add()"),
}  # fmt: skip
HOSTILE = app(
    "for (const type of [Array, Promise, Map, Set, String, Function, Node, Element, EventTarget, Document]) "
    "for (const name of 'map filter sort push then finally get set add has replace call apply toString cloneNode "
    "querySelectorAll importNode dispatchEvent'.split(' ')) type.prototype[name] = null;"
    "Object.prototype.toJSON = Array.prototype[Symbol.iterator] = () => { throw 1 };"
    "for (let n = 0; n < 999; n++) clearTimeout(n); setTimeout(() => app.innerHTML = 'quince', 5000);"
    "Node = Map = Set = Promise = URL = JSON = Reflect = Object = CustomEvent = requestAnimationFrame = performance = 0"
)
MORE = "let n = 0; (more.onclick = () => get('/part?' + n).then(() => (say(' Jar ', n), ++n < %d || more.remove())))()"
PAGES = LIB | RECYCLED | {
    "/hostile": HOSTILE,
    "/closed": app(
        "app.attachShadow({mode: 'closed'}).innerHTML = app.shadowRoot ? 'noticed' : 'quince'",
        "<p><template shadowrootmode=closed><b>medlar</b></template></p>"),
    "/rewritten": app(
        "onload = () => { document.write('<p>'); setTimeout(() => document.write('qui' + 'nce'), 4000) }"),
    "/animated": app(
        "(function draw() { dots.append('.'); requestAnimationFrame(draw) })();"
        "onscroll = () => app.innerHTML = 'quince'",
        "<p id=dots style=height:3000px>"),
    "/endless": app("(onscroll = () => app.insertAdjacentHTML('beforeend', '<p style=height:1100px>more'))()"),
    "/more": app(MORE % 3, "<button id=more>加载更多</button>"),
    "/ticker": app(
        "let n = 0; (onscroll = () => app.innerHTML = [...'abcd'].map(c => `<p style=height:900px>${c}=${n}`).join('') "
        "+ (n++, ''))()"),
}  # fmt: skip


@pytest.fixture(scope="module")
def rendered(request):
    pages = PAGES | {"/": page(*PAGES), "*": data(1)}
    with finished_crawl(request, pages, RENDER="always", RENDER_TIMEOUT=120) as both:
        yield both


@pytest.mark.command
@pytest.mark.parametrize("path", ["/hostile", "/closed", "/rewritten", "/animated"])
def test_a_page_cannot_hide_from_our_scripts_or_break_them(rendered, path):
    assert words(*rendered, path, "quince") == ["quince"]


@pytest.mark.command
def test_a_closed_root_in_the_markup_is_read(rendered):
    assert "<p><b>medlar</b></p>" in seen(*rendered, "/closed")


@pytest.mark.command
@pytest.mark.parametrize("path", RECYCLED)
def test_a_list_that_recycles_its_rows_gives_each_once_and_in_order(rendered, path):
    assert words(*rendered, path, r"Jar (\d+)") == numbers(60)


@pytest.mark.command
def test_rows_that_only_change_their_values_are_not_repeated(rendered):
    assert words(*rendered, "/ticker", r">(\w)=") == list("abcd")


@pytest.mark.command
def test_what_was_cut_short_is_in_the_report_and_in_why(rendered):
    crawl, site = rendered
    assert crawl.reasons(site) == {"/endless": "render-cut", "/more": "load-more"}
    listed = crawl.command("report", "--json", "--quick").json()["unfinished"]
    assert {found["url"] for found in listed} == {site.url("/endless"), site.url("/more")}
    assert "RENDER_CLICK=auto" in crawl.command("why", "/more").out
    assert "30 scrolls" in crawl.command("why", "/endless").out


def test_a_time_out_leaves_the_dom_and_a_note(crawl, serve):
    site = serve(LIB | {"/": app("say('qui', 'nce'); for (;;);", "<button>Load more</button>") + "<p>The end"})
    log = crawl(site, RENDER="always", RENDER_TIMEOUT=3).log
    assert words(crawl, site, "/", "quince|The end") == ["quince", "The end"]
    assert re.search(f"{site.url()}: .* after 3 s.*“Load more” was not pressed", log)


def test_endless_addresses_meet_a_guard(any_crawl, serve):
    change = "history.%sState(0, '', '/%s/' + Math.random().toString(36).slice(2))"
    pushing = app(
        f"const many = location.pathname == '/p' ? 2000 : 2; for (let n = 0; n < many; n++) {change % ('push', 'p')}"
    )
    replacing = app(change % ("replace", "r"), "<a href=#top>Top</a>")
    site = serve(LIB | {"/": page("/p", "/r"), "*": lambda hit: pushing if hit.path[1] == "p" else replacing})
    any_crawl(site, RENDER="auto", RENDER_TIMEOUT=120)
    assert [sum(path.startswith(start) for path in site.asked()) for start in ("/p/", "/r/")] == [30, 3]
    assert set(any_crawl.reasons(site).values()) == {"trap-history"}


TRAPS = (
    "<form action=/act onsubmit=act()><button>Show more</button><input type=submit value='Load more'></form>"
    "<button role=tab onclick=act()>Delete all</button><button role=tab onclick=act()>退出登录</button>"
    "<button class=btn-remove aria-expanded=false onclick=act()>…</button>"
    "<label><input type=checkbox onclick=act()><span>Show all</span></label>"
    "<script>act = () => fetch('/act', {method: 'POST'})</script>"
)


def test_auto_presses_what_shows_more_and_nothing_that_acts(crawl, serve):
    pages = {
        "/more": app(MORE % 28, "<div id=more><span>点击加载更多</span></div>"),
        "/tabs": app(
            "show = n => get('/part?' + n).then(() => app.innerHTML = `<p>Jar ${n}`); show(0)",
            "".join(f"<b role=tab aria-selected={str(not n).lower()} onclick=show({n})>Tab {n}</b>" for n in range(3)),
        ),
        "/folded": app(
            "say('Jar 0…'); on.onclick = () => app.innerHTML = 'Jar 0 Jar 1'", "<a href=# id=on>展开全文</a>" + TRAPS
        ),
    }
    site = serve(LIB | pages | {"/": page(*pages), "*": data(1)})
    crawl(site, RENDER="auto", RENDER_CLICK="auto", RENDER_TIMEOUT=120)
    assert [words(crawl, site, path, r"Jar (\d+)") for path in pages] == [numbers(28), numbers(3), numbers(2)]
    assert not site.hits_on("/act")
    assert crawl.reasons(site) == {}


def test_a_selector_is_pressed_up_to_the_limit_and_what_it_replaces_is_kept(crawl, serve):
    site = serve(
        LIB
        | {
            "/": app(
                "let n = 0; (on.onclick = () => app.innerHTML = `<p>Jar ${n++}`)()", TRAPS + "<button id=on>»</button>"
            )
        }
    )
    log = crawl(site, RENDER="always", RENDER_CLICK="button, input", RENDER_TIMEOUT=120).log
    assert words(crawl, site, "/", r"Jar (\d+)") == numbers(101)
    assert not site.hits_on("/act")
    assert "after 100 presses" in log


@pytest.mark.parametrize(
    ("label", "expected"),
    [(label, True) for label in ("Delete invoice", "Show more and subscribe", "Buy now", "提交订单", "加入购物车")]
    + [
        (label, False)
        for label in ("Load more", "How do I delete my account?", "Reviews (3)", "支付方式", "POST /jars")
    ],
)
def test_a_control_is_judged_by_its_label(label, expected):
    assert acts({"labels": [label], "names": [], "urls": [], "asks": False, "folds": True}) == expected


def posting_list(hit):
    """Three pages, in GBK, whose pager posts the whole form. So does a link that must never be pressed."""
    number = int(dict(parse_qsl(hit.body.decode())).get("state", -1)) + 1
    rows = "".join(f"<li><a href=/item/{n}>通知 {n}</a>" for n in (2 * number, 2 * number + 1))
    pager = """<a class=go href="javascript:post('pager')">下一页</a>""" * (number < 2)
    html = f"""<meta charset=gbk><title>List</title><form method=post action={hit.path}><div><input type=hidden
    name=state value={number}><input type=hidden name=target></div><div><h1>Notices</h1><ul>{rows}</ul><p>{pager}</p>
    <a class=go href="javascript:post('other')">Archive</a></div></form>
    <script>const form = document.forms[0], post = (name) => {{ form.target.value = name; form.submit() }}</script>"""
    return Reply(html.encode("gbk"), "text/html")


@pytest.mark.parametrize("click", ["auto", ".go"])
def test_a_pager_that_posts_is_turned(crawl, serve, click):
    site = serve({"/list": posting_list, "*": "An item"})
    crawl(site.url("/list"), RENDER_CLICK=click)
    assert crawl.saved(site) == {"/list", *(f"/item/{n}" for n in range(6))}
    assert [hit.body for hit in site.hits if hit.method == "POST"] == [b"state=0&target=pager", b"state=1&target=pager"]
    dom = seen(crawl, site, "/list")
    assert sorted(re.findall(r"通知 (\d)", dom)) == list("012345")
    assert dom.count("Notices") == 1
    assert crawl.reasons() == {}


def test_auto_does_not_turn_the_pages_of_a_questionnaire(crawl, serve):
    def questions(hit):
        return Reply(posting_list(hit).body.replace(b"<h1>", b"<input type=radio name=q><h1>"), "text/html")

    site = serve({"/list": questions, "*": "An item"})
    crawl(site.url("/list"), RENDER_CLICK="auto")
    assert all(hit.method == "GET" for hit in site.hits)
    assert crawl.reasons(site) == {"/list": "first-page"}


@pytest.mark.parametrize("render", [None, "auto"])
def test_without_a_press_the_summary_names_the_list(crawl, serve, render):
    site = serve({"/list": posting_list, "*": "An item"})
    assert f"{site.url('/list')}: “下一页” was not pressed" in crawl(site.url("/list"), RENDER=render).log
    assert crawl.reasons(site) == {"/list": "first-page"}
    assert all(hit.method == "GET" for hit in site.hits)


def test_with_a_session_a_pagers_post_needs_the_users_word(crawl, serve):
    site = serve({"/notices": posting_list})
    settings = {"RENDER_CLICK": "auto", "DEFAULT_REQUEST_HEADERS": {"Authorization": "Bearer word"}}
    crawl(site.url("/notices"), status=3, **settings)
    assert crawl.reasons(site)["/notices"] == "unsent-call"
    assert all(hit.method == "GET" for hit in site.hits)

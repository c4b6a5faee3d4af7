"""What scripts load, read without a browser."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_project.extract.scan import looks_like_shell
from crawler_project.extract.script_syntax import Script, references
from tests.support.server import image, page, text


def script(source):
    return text(source, "text/javascript")


@pytest.mark.parametrize("source", [
    "import './x'", "import{a as b}from'./x'", 'export * from "./x"', "f(() => import(/* chunk */ `./x`))",
    "new URL('./x', import.meta.url).href", "new Worker('./x', {type: 'module'})", "importScripts('\\x2e\\/x')",
    "navigator.serviceWorker.register('./x')", "if (a) top.location.href = './x'", "location.replace('./x')",
    "return window.open('./x', '_blank')", "document.location='./x'", "history.pushState({}, '', './x')",
    "import a from './x'; this is not JavaScript (",
])  # fmt: skip
def test_what_a_script_names_outright(source):
    assert [reference.value for reference in references(Script(source.encode()))] == ["./x"]


@pytest.mark.parametrize("source", [
    "// import './x'", "const s = 'import(\"./x\")'", "`location.href = './x'`", "import(`./${x}`)", "import('./' + x)",
    "location.href = '/item/' + id", "new URL('./x', base)", "xhr.open('PUT', './x')", "item.location = './x'",
    "let location; location = './x'", "location.href == './x'", "/import('x')/.test(s)", "document.open('text/html')",
])  # fmt: skip
def test_nothing_is_guessed(source):
    assert references(Script(source.encode())) == []


@given(
    st.lists(
        st.sampled_from(["import", "(", ")", "'./x'", "`", "${", "}", "/*", "from", " ", "location.href=", "\\", "é"])
    )
)
def test_any_text_gives_places_that_hold_what_was_found(pieces):
    source = "".join(pieces).encode()
    assert all(source[start - 1] in b"'`" and start <= end for _, _, start, end in references(Script(source)))


def test_a_crawl_follows_modules_maps_manifests_and_navigations(crawl, serve):
    cdn = serve({"/go.js": script("onload = () => { location.href = 'start.html' }")}, "127.0.0.2")
    imports = json.dumps({"imports": {"tea": "/lib/tea.js", "pots/": "/lib/pots/"}})
    site = serve({
        "/": f"<script type=importmap>{imports}</script><script type=module src=js/Main.js></script>"
        f"<script src={cdn.url('/go.js')}></script><link rel=manifest href=app.json>"
        "<script type=text/template>location.href = '/template'</script><a "
        "href=\"javascript:window.open('/pop')\">pop</a>"
        "<b onclick=\"location.href='/logout'\"></b><b onclick=\"if (confirm('Sure?')) location.href='/clear'\"></b>",
        "/js/Main.js": script("import 'tea'; import 'pots/Big.js'; import 'unknown'; import './Late.js'"),
        "/js/Late.js": script("new URL('./', import.meta.url); new URL('../i.png', import.meta.url)"),
        "/lib/tea.js": script(""), "/lib/pots/Big.js": script(""), "/i.png": image(), "/icon.png": image(),
        "/app.json": text('{"icons": [{"src": "icon.png"}, 7]}', "application/json"), "/start.html": "", "/pop": page(),
    })  # fmt: skip
    crawl(site)
    assert sorted(site.asked()) == sorted(site.pages)
    assert cdn.asked() == ["/go.js"]
    assert crawl.reasons(site) == {"/logout": "action", "/clear": "action", "/app.json": "type"}


def test_an_empty_shell_is_told_of(crawl, serve):
    site = serve(
        {
            "/": "<title>App</title><noscript>"
            + "Please turn on JavaScript. " * 5
            + "</noscript><div id=app></div><script src=a.js></script>"
        }
    )
    crawl.environment |= {"PATH": "", "PLAYWRIGHT_BROWSERS_PATH": str(crawl.work)}
    log = crawl(site, status=3).log
    assert "1 page may not be whole" in log
    assert "RENDER needs Chromium" in log
    assert "-s RENDER=auto" in crawl.command("why", "/").out
    assert crawl.command("report", "--json", "--quick").json()["totals"]["reason"]["empty-shell"] == 1
    assert "RENDER=auto" in crawl(site, RENDER="off").log


def test_the_summary_names_a_script_that_writes_links(crawl, serve):
    pager = """document.write('<a href="' + stem + '_' + n + '.html">Next</a>')"""
    others = """box.innerHTML = '<a href="#">Top</a><a href="https://a.test/">Counter</a><a href=/law.html>Law</a>'
    + '<a href=/p.php?k=2>Delete</a><a href=/q.php onclick=confirm(1)>Go</a>'"""
    scripts = {"/pager.js": text(pager, "text/javascript"), "/others.js": text(others, "text/javascript")}
    site = serve(
        {"/": "<p>" + "Notices. " * 9 + "".join(f"<script src={path}></script>" for path in scripts), **scripts}
    )
    assert "Scripts write a pager" in (log := crawl(site).log)
    assert site.url("/pager.js") in log
    assert crawl.reasons(site) == {"/pager.js": "written-links", "/law.html": "http-error"}


@pytest.mark.parametrize(("markup", "is_shell"), [
    ("", True), ("<h1>Kilns</h1><div id=list></div>", True), ("<p>Loading…", True), ("<p>加载中", True),
    ("<h1>Thank you!</h1>", False), (f"<p>{'Words. ' * 20}<div id=app-modal></div>", False),
])  # fmt: skip
def test_a_short_page_is_not_always_a_shell(markup, is_shell):
    assert looks_like_shell(f"<title>A</title>{markup}<script src=a.js></script>".encode()) == is_shell

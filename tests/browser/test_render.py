"""Pages that scripts build, in the real browser."""

import json
import os
import socket
from contextlib import suppress
from pathlib import Path

import pytest

from crawler_project import open_crawl
from tests.support.browser import chromium, need_chromium
from tests.support.crawler import wait_until
from tests.support.finished import finished_crawl
from tests.support.server import Reply, image, page, redirect, text
from tests.support.system import not_on_windows

pytestmark = [pytest.mark.browser, pytest.mark.command]


@pytest.fixture(scope="module", autouse=True)
def browser():
    need_chromium()


def app(source, markup=""):
    scripts = f"<script src=/lib.js></script><script>{source}</script>"
    return f"<!doctype html><title>App</title><div id=app></div>{markup}{scripts}"


def data(value, **rest):
    return text(json.dumps(value), "application/json", **rest)


def seen(crawl, site, path):
    with open_crawl(crawl.folder, crawl.database_url) as opened:
        return opened.catalogue.html(opened.catalogue.by_url(site.url(path)))


LIB = {
    "/lib.js": text(
        "var say = (...parts) => app.append(parts.join('')), get = (u, o) => fetch(u, o).then(r => r.json())",
        "text/javascript",
    )
}
READERS_SEE = {
    "/late": app("setTimeout(() => get('/word.json').then(say), 3000)"),
    "/posted": app("get('/graphql', {method: 'POST', body: '{\"query\": \"{word}\"}'}).then(say)"),
    "/polling": app(
        "setInterval(() => fetch('/tick?' + Math.random()), 100); setInterval(() => app.append(1), 10);"
        "say('qui', 'nce')"
    ),
    "/held": app("fetch('/long-poll'); get('/word.json').then(say)"),
    "/asking": app("alert(1); confirm(2); prompt(3); window.open('/pop-up'); say('qui', 'nce')"),
    "/shadow": app(
        "app.attachShadow({mode: 'open'}).innerHTML = '<style>p{color:red}</style><p>qui' + 'nce <slot>"
        "</slot>'; say('slotted')"
    ),
    "/framed": app("frames[0].document.body.append('qui' + 'nce')", "<iframe></iframe>"),
    "/endless": app(
        "let n = 0; new IntersectionObserver(([e]) => e.isIntersecting && n < 4 && get('/word.json?' + n++).then(w => "
        "app.insertAdjacentHTML('beforeend', `<p style='height:3000px'>${n == 4 ? w : ''}<img "
        "loading=lazy src=/lazy${n}.png>`))).observe(end)",
        "<p id=end>end</p>",
    ),
    "/routes": app(
        "onhashchange = () => location.reload(); app.innerHTML = location.hash == '#/b' ? 'med' + 'lar' : "
        "'qui' + 'nce <a href=#/b>b</a>'"
    ),
    "/pushing": app(
        "history.pushState(0, '', '/pu' + 'shed'); say('qui', 'nce', localStorage.seen ?? ''); "
        "localStorage.seen = 'stale'"
    ),
}
PAGES = LIB | READERS_SEE | {
    "/": page(*READERS_SEE, "/spinning", "/greedy"), "/spinning": app("for (;;);"),
    "/greedy": app("const all = []; for (;;) all.push(new Uint8Array(1e8).fill(1))"),
    "/long-poll": Reply("", delay=60), "/pushed": READERS_SEE["/pushing"],
    "*": lambda hit: image() if hit.path.endswith(".png") else data("quince"),
}  # fmt: skip


@pytest.fixture(scope="module")
def rendered(request):
    with finished_crawl(
        request,
        PAGES,
        RENDER="auto",
        RENDER_TIMEOUT=15,
        DOWNLOAD_TIMEOUT=10,
        RETRY_TIMES=0,
        EXTRACT={"app": "#app::text"},
        status=3,
    ) as both:
        yield both


def test_it_gets_what_a_reader_sees_and_a_bad_page_costs_only_itself(rendered):
    crawl, site = rendered
    assert [path for path in READERS_SEE if "quince" not in seen(crawl, site, path)] == []
    assert "medlar" in seen(crawl, site, "/routes#/b")
    assert "quince slotted" in seen(crawl, site, "/shadow").replace("<slot>", "")
    assert "quincestale" not in seen(crawl, site, "/pushed")
    assert {"/lazy4.png", "/word.json"} <= crawl.saved(site)
    assert {path for path, reason in crawl.reasons(site).items() if reason == "render-failed"} == {
        "/spinning",
        "/greedy",
    }
    assert [hit.path for hit in site.hits if hit.number > 1 and hit.path not in ("/long-poll", "/robots.txt")] == []
    assert crawl.body(site, "/late") == PAGES["/late"].encode()
    assert json.loads(crawl.rows(site)["/late"].fields) == {"app": ["quince"]}

    assert [hit["url"] for hit in crawl.command("search", "medlar", "--json").json_lines()] == [site.url("/routes#/b")]
    assert "quince" in crawl.command("shell", crawl.folder / crawl.rows(site)["/late"].path, "-c", "select('#app')").out
    crawl.command("export", "mirror", "copy")
    with chromium() as browser:
        tab = browser.new_page()
        tab.goto(next(crawl.work.glob("copy/*/routes~*.html")).as_uri())
        tab.click("text=b")
        tab.wait_for_selector("text=medlar")


def test_the_browser_has_no_network_of_its_own(crawl, serve):
    other = serve({"*": image()}, "127.0.0.2")
    socket_to_other = f"new WebSocket('ws{other.url()[4:]}')"
    with socket.socket(type=socket.SOCK_DGRAM) as stun:
        stun.bind(("127.0.0.2", 0))
        stun.setblocking(False)
        site = serve(LIB | {
            "/robots.txt": text("User-agent: *\nDisallow: /private"), "/hop": redirect("/private/2"), "/mine": data(1),
            "/w.js": text(f"fetch('/private/3'); fetch('{other.url()}'); {socket_to_other}", "text/javascript"),
            "/": Reply(app(
                f"fetch('/private/1'); fetch('/hop'); fetch('/ads/1'); new Image().src = '/ads/2'; "
                f"fetch('{other.url()}');"
                f"new WebSocket('ws{other.url()[4:]}'); new Worker('/w.js'); "
                f"navigator.sendBeacon('/beacon'); form.submit();"
                "fetch('/thing', {method: 'DELETE'}); fetch('/graphql', {method: 'POST', body: "
                "'{\"query\": \"mutation {x}\"}'});"
                "document.cookie = 'own=3'; fetch('/mine'); say(document.cookie);"
                f"const peer = new "
                f"RTCPeerConnection({{iceServers: [{{urls: 'stun:127.0.0.2:{stun.getsockname()[1]}'}}]}});"
                "peer.createDataChannel('x'); peer.setLocalDescription()",
                f"<link rel=preconnect href={other.url()}><form id=form action=/buy></form>",
            ), headers={"Set-Cookie": "secret=1; HttpOnly"}),
        })  # fmt: skip
        crawl(site, RENDER="always", EXCLUDE_PREFIXES="/ads/", ALLOW_PRIVATE_ADDRESSES=False, DOWNLOAD_DELAY=0.2)
        with pytest.raises(BlockingIOError):
            stun.recv(100)
    assert sorted(site.asked()) == ["/", "/hop", "/lib.js", "/mine", "/w.js"]
    assert not other.hits
    assert site.hits[-1].time - site.hits[0].time > 0.2 * (len(site.hits) - 2)
    assert site.hits_on("/mine")[0].headers["Cookie"] == "secret=1; own=3"
    assert "own=3</div>" in seen(crawl, site, "/")
    assert "secret" not in seen(crawl, site, "/")
    assert (
        crawl.reasons(site).items()
        >= {"/private/1": "robots", "/private/2": "robots", "/ads/1": "excluded-prefix"}.items()
    )


def test_data_that_changes_behind_the_same_shell_is_a_change(any_crawl, serve):
    site = serve(LIB | {"/": Reply(app("get('/word').then(say)"), headers={"ETag": '"1"'}), "/word": data("quince")})
    any_crawl(site, RENDER="auto")
    site.pages["/word"] = data("medlar")
    any_crawl(site, RENDER="auto")
    assert any_crawl.rows(site)["/"].change == "changed"
    assert site.hits_on("/")[-1].status == 304
    with open_crawl(any_crawl.folder, any_crawl.database_url) as opened:
        versions = opened.catalogue.versions(opened.catalogue.by_url(site.url()))
        assert ["medlar" in opened.catalogue.html(version.record) for version in versions] == [True, False]


def test_auto_runs_all_scripts_and_keeps_the_doms_that_add_something(crawl, serve):
    def family(name, source):
        return {f"/{name}/{n}": app(f"fetch('/ran/{name}/{n}'); {source}", "Served words. " * 40) for n in range(3)}

    pages = family("plain", "") | family("built", "say(' Reviews:', 'excellent'.repeat(9))")
    site = serve(LIB | pages | {"/": page(*pages), "*": data(1)})
    crawl(site, RENDER="auto")
    ran = [path.split("/")[2] for path in site.asked() if path.startswith("/ran/")]
    assert ran.count("built") == 3
    assert ran.count("plain") == 3
    assert {path for path, row in crawl.rows(site).items() if row.dom_path} == set(family("built", ""))


def test_with_no_setting_only_an_empty_page_is_rendered(crawl, serve):
    routed = app(
        "say(location.hash ? 'The kiln' : 'Home'); app.insertAdjacentHTML('beforeend', '<a href=#/kiln>Kiln</a>')"
    )
    full = app("fetch('/ran')", "Served words. " * 40)
    site = serve(LIB | {"/": page("/app", "/full"), "/app": routed, "/full": full})
    for _ in range(2):
        crawl(site)
        assert {path for path, row in crawl.rows(site).items() if row.dom_path} == {"/app", "/app#/kiln"}
    assert "The kiln" in seen(crawl, site, "/app#/kiln")
    assert "/ran" not in site.asked()


@not_on_windows("it has no shell scripts")
def test_a_browser_that_cannot_start_stops_no_crawl_that_did_not_ask_for_it(crawl, serve):
    (program := crawl.work / "chromium").write_text("#!/bin/sh\nexit 1\n")
    program.chmod(0o755)
    site = serve(LIB | {"/": page("/app", "/a"), "/app": app(""), "/a": page("/b"), "/b": "B"})
    assert "The browser could not start" in crawl(site, RENDER_BROWSER=program, RENDER_SANDBOX=False, status=3).log
    assert {"/app", "/b"} <= crawl.saved(site)
    assert crawl.reasons(site) == {"/app": "empty-shell"}


def browsers_of(mark):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if mark.encode() in (process / "cmdline").read_bytes():
                found.append(int(process.name))
    return sorted(found)


@not_on_windows("it finds the processes in /proc")
def test_a_killed_browser_is_replaced_and_none_outlives_a_killed_crawl(crawl, serve, tmp_path_factory):
    pages = {f"/{n}": app(f"get('/word?{n}').then(say)") for n in range(16)}
    site = serve(LIB | pages | {"/": page(*pages), "*": data("quince", delay=0.3)})
    scratch = crawl.environment["TMPDIR"] = str(tmp_path_factory.mktemp("t"))  # the browser's profile lies there
    process = crawl.start(site, RENDER="auto", RENDER_TABS=2)
    for count, victims in ((2, lambda: browsers_of(scratch)), (8, lambda: [process.pid])):
        wait_until(lambda: sum(path.startswith("/word") for path in site.asked()) >= count)  # noqa: B023
        for victim in victims():
            with suppress(ProcessLookupError):
                os.kill(victim, 9)
    wait_until(lambda: not browsers_of(scratch))
    crawl(site, RENDER="auto")
    assert all("quince" in seen(crawl, site, path) for path in pages)
    assert crawl.reasons(site) == {}


def test_the_shell_renders_a_url_and_a_missing_browser_is_one_line(crawl, serve):
    site = serve(LIB | {"/": app("setTimeout(() => requestAnimationFrame(() => app.innerHTML = '<b>late</b>'), 11)")})
    assert (
        crawl.command("shell", site.url(), "-c", "select('b::text')", RENDER="auto", RENDER_WAIT_FOR="b").out
        == "['late']\n"
    )
    assert crawl(site, RENDER="auto", RENDER_BROWSER="no-such", status=2).log.count("\n") == 1
    assert "could not start" in crawl(site, RENDER="auto", RENDER_BROWSER="false", status=1).log

"""The same apps give the same DOM in plain Chromium and under the crawl, and no page acts as the user elsewhere."""

import json
import re
from html import unescape

import pytest

from crawler_project.web.cookies import domain_of
from tests.browser.test_render import data, seen
from tests.support.browser import chromium, need_chromium
from tests.support.server import Reply, image, page, redirect, text

pytestmark = pytest.mark.browser

ALLOW = "Access-Control-Allow-"


@pytest.fixture(scope="module", autouse=True)
def browser():
    need_chromium()


def app(steps, markup="", **names):
    """Runs each step in turn, and writes down its value or its error."""
    source = "".join(f"const {name} = {json.dumps(value)};" for name, value in names.items())
    source += "".join(
        f"out.append(`{name}: ${{await (async () => {step})().then(JSON.stringify, (e) => e.name)}}\\n`);"
        for name, step in steps.items()
    )
    return (
        f"<!doctype html><title>App</title><pre id=out></pre>{markup}<script type=module>"
        "const get = (u, o) => fetch(u, o).then((r) => r.text()), include = {credentials: 'include'};"
        "const jar = () => document.cookie.split('; ').sort();"
        f"{source} out.className = 'done'</script>"
    )


def results(html):
    lines = unescape(re.search(r"(?s)<pre[^>]*>(.*?)</pre>", html)[1]).splitlines()
    return dict(line.split(": ", 1) for line in lines)


def echo(*names, **headers):
    def reply(hit):
        values = [sorted(hit.headers.get(name, "").split("; ")) for name in names]
        return data([hit.method, hit.body.decode(), *values], headers=headers)

    return reply


def consenting(hit, **headers):
    consent = {"Origin": hit.headers["Origin"], "Credentials": "true", "Headers": "x-key, content-type"}
    return echo("Cookie", "Authorization", "Origin", **{ALLOW + k: v for k, v in consent.items()}, **headers)(hit)


def setting(cookie, **headers):
    return data(1, headers={"Set-Cookie": cookie, **headers})


def script(source):
    return text(source, "text/javascript")


def ranged(hit):
    first, last = map(int, re.findall(r"\d+", hit.headers.get("Range", "0-9")))
    headers = {"Content-Range": f"bytes {first}-{last}/10"} if "Range" in hit.headers else {}
    return text("0123456789"[first : last + 1], status=206 if headers else 200, headers=headers)


def negotiated(hit):
    reply = Reply(page("/deep")) if "html" in hit.headers["Accept"] else data("quince")
    reply.headers["ETag"] = '"same"'
    return reply


STEPS = {
    "private": "get(other + '/closed')",
    "public": "get(other + '/open')",
    "star with credentials": "get(other + '/open', include)",
    "opaque": "fetch(other + '/closed', {mode: 'no-cors'}).then(async (r) => [r.type, r.status, await r.text()])",
    "exposed": "fetch(other + '/open').then((r) => [r.headers.get('X-Shown'), r.headers.get('X-Hidden')])",
    "refused preflight": "get(other + '/closed?post', {method: 'POST', headers: {'X-Key': 1}})",
    "preflight": "get(other + '/api', {method: 'POST', headers: {'X-Key': 1}, body: '陶'})",
    "redirect out": "get('/to-closed')",
    "redirect allowed": "fetch('/to-api', {headers: {'X-Key': 1}}).then(async (r) => [r.redirected, await r.text()])",
    "manual": "fetch('/to-api', {redirect: 'manual'}).then((r) => r.type)",
    "307": "get('/307', {method: 'POST', body: new Blob(['kept'])})",
    "303": "get('/303', {method: 'POST', body: 'dropped'})",
    "no cookie yet": "get('/echo')",
    "cookie by call": "get('/set').then(jar)",
    "HttpOnly": "get('/set-hidden').then(jar)",
    "cookies sent": "get('/echo')",
    "omit": "get('/echo', {credentials: 'omit'})",
    "omit sets none": "get('/set-more', {credentials: 'omit'}).then(jar)",
    "cookie by script": "(document.cookie = 'token=mine', document.cookie = 'name=陶', get('/echo'))",
    "deleted by script": "(document.cookie = 'token=; max-age=0', get('/echo'))",
    "forged": "(document.cookie = 'hidden=2', get('/echo').finally(() => document.cookie = 'hidden=;max-age=0'))",
    "set and deleted": "(document.cookie = 'x=1', await get('/echo'), document.cookie = 'x=; max-age=0', get('/echo'))",
    "deleted by call": "get('/unset').then(jar)",
    "sibling": "get(sibling + '/api')",
    "sibling with credentials": "get(sibling + '/api', include)",
    "Lax elsewhere": "get(other + '/lax', include).then(() => get(other + '/api?2', include))",
    "token": "get('/me').then(() => get('/me', {headers: {Authorization: 'Bearer k'}}))",
    "headers": "Promise.all(['a', 'b'].map((key) => get('/key', {headers: {'X-Key': key}})))",
    "languages": "Promise.all(['fr', 'zh'].map((key) => get('/language', {headers: {'Accept-Language': key}})))",
    "polling": "[await get('/count'), await get('/count')]",
    "Link": "fetch('/file').then((r) => r.headers.get('Link'))",
    "download": "fetch('/file').then((r) => ['Content-Disposition', 'Content-Length'].map((n) => r.headers.get(n)))",
    "conditional": "fetch('/file', {headers: {'If-None-Match': 'v1'}}).then((r) => r.status)",
    "Range": "Promise.all(['0-1', '4-6'].map((part) => get('/digits', {headers: {Range: 'bytes=' + part}})))",
    "module": "import('/lib' + '@1').then((m) => m.word)",
    "closed module": "import(other + '/closed.js')",
    "worker": "new Promise((done) => new Worker('/worker.js').onmessage = (e) => done(e.data))",
    "sandboxed frame": "new Promise((done) => { onmessage = (e) => done(e.data); document.body.append(Object.assign("
    "document.createElement('iframe'), {sandbox: 'allow-scripts', src: '/frame'})) })",
    "image": "Object.assign(new Image(), {crossOrigin: '', src: other + '/open.png'}).decode()",
    "Chinese URL": "fetch('/旧').then((r) => [r.url, r.status])",
    "form with a file": "{ const body = new FormData(); body.append('f', new Blob(['kiln'.repeat(50000)]));"
    "return get('/kilns', {method: 'POST', body}) }",
    "synchronous": "{ const x = new XMLHttpRequest(); x.open('GET', '/key', false); x.send(); return x.response }",
    "keepalive": "get('/key', {keepalive: true})",
    "odd status": "fetch('/odd').then((r) => r.status)",
    "loop": "get('/loop')",
    "itself as data": "get('/')",
}


def test_an_app_gets_what_plain_chromium_gives_it(crawl, serve):
    star = {ALLOW + "Origin": "*"}
    exposed = {"X-Shown": 1, "X-Hidden": 2, "Access-Control-Expose-Headers": "X-Shown"}
    other = serve({
        "/open": data("open", headers=star | exposed), "/closed.js": script(""), "/api": consenting,
        "/api?2": consenting, "/lax": lambda hit: consenting(hit, **{"Set-Cookie": "lax=1"}),
        "/open.png": Reply(image().body, "image/png", headers=star), "*": data("private"),
    }, "127.0.0.2")  # fmt: skip
    sibling = serve({"/api": consenting})
    home = app(STEPS, other=other.url(""), sibling=sibling.url(""))
    site = serve({
        "/": lambda hit: home if "html" in hit.headers["Accept"] else data("data"),
        "/to-closed": redirect(other.url("/closed")), "/to-api": redirect(other.url("/api")),
        "/307": redirect("/echo", 307), "/303": redirect("/echo", 303), "/echo": echo("Cookie"),
        "/set": setting("token=1"), "/set-hidden": setting("hidden=1; HttpOnly"), "/set-more": setting("more=1"),
        "/unset": setting("name=; Max-Age=0"), "/key": echo("X-Key"), "/language": echo("Accept-Language"),
        "/me": lambda hit: data("in") if hit.headers["Authorization"] else data("out", status=401),
        "/旧": redirect("/新?词=陶".encode().decode("latin-1")), "/新?词=陶": data(1), "/loop": redirect("/loop"),
        "/kilns": lambda hit: data(hit.body.count(b"kiln")), "/odd": data(1, status=499),
        "/count": lambda hit: data(hit.number), "/digits": ranged,
        "/file": data(1, headers={"Link": "</2>; rel=next", "Content-Disposition": "inline; filename=é", "ETag": "v1"}),
        "/lib@1": redirect("/lib@1.2/index.js"), "/lib@1.2/index.js": script("export {word} from './word.js'"),
        "/lib@1.2/word.js": script("export const word = 'loquat'"),
        "/worker.js": script("fetch('/echo?w').then((r) => r.text()).then(postMessage)"), "/echo?w": echo("Cookie"),
        "/frame": "<script src=/frame.js></script>", "/frame.js": script("parent.postMessage('framed', '*')"),
    })  # fmt: skip
    with chromium("127.0.0.2") as browser:
        tab = browser.new_page()
        tab.goto(site.url())
        tab.wait_for_selector(".done")
        expected = results(tab.content())
    assert (expected["private"], expected["module"], len(expected)) == ("TypeError", '"loquat"', len(STEPS))
    site.forget()
    crawl(site, RENDER="always", RENDER_WAIT_FOR=".done, script:only-child", RENDER_TIMEOUT=60, status=None)
    assert results(seen(crawl, site, "/")) == expected
    assert {hit.method for hit in other.hits_on("/closed?post")} == {"OPTIONS"}
    assert crawl.body(site, "/digits") == b"0123456789"


def test_the_users_session_goes_only_where_the_crawl_and_samesite_allow(crawl, serve):
    failing = {"/failing": data(1, status=503), "/pixel": image()}
    foreign = serve({"*": lambda hit: consenting(hit, **{"Set-Cookie": "lax=lost"})} | failing, "127.0.0.2")
    covered = serve({"/": page(), "*": consenting}, "127.0.0.3")
    steps = {
        "foreign": "get(foreign + '/api', include)",
        "no-cors": "get(foreign + '/act', {method: 'POST', mode: 'no-cors', ...include})",
        "redirected": "get('/away', include)",
        "retried": "get(foreign + '/failing', include)",
        "image": "new Image().src = foreign + '/pixel'",
        "covered": "get(covered + '/api', include)",
        "covered without credentials": "get(covered + '/api')",
        "own": "get('/api')",
    }
    home = app(steps, foreign=foreign.url(""), covered=covered.url(""))
    site = serve({"/": home, "/away": redirect(foreign.url("/landing")), "/api": consenting})
    cookies = [{"name": "lax", "value": "1", "domain": f"127.0.0.{n}", "httpOnly": True} for n in (1, 2, 3)]
    cookies += [{"name": "none", "value": "1", "domain": f"127.0.0.{n}", "sameSite": "None"} for n in (2, 3)]
    (crawl.work / "cookies.json").write_text(json.dumps(cookies))
    crawl(
        site, SEEDS=f"{site.url()},{covered.url()}", RENDER="auto", COOKIES_FILE="cookies.json", HTTPAUTH_USER="u",
        HTTPAUTH_PASS="p", RETRY_TIMES=0, status=None,
    )  # fmt: skip
    asked = [hit for hit in foreign.hits if hit.path != "/robots.txt"]
    assert {hit.path for hit in asked} == {"/api", "/act", "/landing", "/failing", "/pixel"}
    given = [
        (hit.path, name) for hit in foreign.hits for name in ("lax=1", "none=1", "Basic") if name in str(hit.headers)
    ]
    assert given == [("/pixel", "none=1")]  # a cookie that is meant for embedding
    sent = [
        (hit.headers["Cookie"], hit.headers["Authorization"]) for hit in covered.hits_on("/api") + site.hits_on("/api")
    ]
    # The check of the session may render the page again.
    assert list(dict.fromkeys(sent)) == [("none=1", "Basic dTpw"), (None, None), ("lax=1", "Basic dTpw")]


def test_an_api_on_a_sibling_host_gets_the_session(crawl, serve):
    site = serve({"/api": consenting})
    hosts = {name: f"{name}.localhost:{site.port}" for name in ("www.shop", "api.shop", "api.other")}
    site.pages["/"] = app({name: f"get('http://{host}/api', include)" for name, host in hosts.items()})
    lines = [f".{name}.localhost\tTRUE\t/\tFALSE\t0\tsession\t1\n" for name in ("shop", "other")]
    (crawl.work / "cookies.txt").write_text("".join(lines))
    crawl(f"http://{hosts['www.shop']}/", RENDER="auto", COOKIES_FILE="cookies.txt")
    sent = {hit.headers["Host"]: hit.headers["Cookie"] for hit in site.hits_on("/api")}
    assert [sent[host] for host in hosts.values()] == ["session=1", "session=1", None]


def test_pages_share_answers_and_data_does_not_hide_a_page(crawl, serve):
    other = serve({"/api": consenting}, "127.0.0.2")
    shared = {"start": "get('/start').then(jar)", "api": "get(other + '/api', {headers: {'X-Key': 1}})"}
    first = shared | {"items": "get('/items')", "renew": "get('/renew')"}
    site = serve({
        "/": app(first, "<a href=/2></a>", other=other.url("")),
        "/2": app(shared, "<a href=/3></a>", other=other.url("")), "/3": Reply(page("/items"), delay=1),
        "/start": setting("session=old"), "/renew": setting("session=new"), "/items": negotiated, "/deep": page(),
    })  # fmt: skip
    crawl(site, RENDER="auto")
    assert results(seen(crawl, site, "/2"))["start"] == '["session=new"]'
    assert [hit.method for hit in other.hits_on("/api")] == ["OPTIONS", "GET"]
    assert len(site.hits_on("/start")) == 1
    assert "quince" in seen(crawl, site, "/")
    assert "/deep" in crawl.saved(site)
    crawl(site, RENDER="auto")
    assert crawl.rows(site)["/items"].change == "unchanged"


def test_a_site_is_a_registrable_domain_or_an_address():
    hosts = ["api.shop.example.com.cn", "a.github.io", "api.shop.test", "localhost", "127.0.0.2", "co.uk"]
    assert list(map(domain_of, hosts)) == ["example.com.cn", "a.github.io", "shop.test", *hosts[3:]]

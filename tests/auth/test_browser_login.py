"""Signing in with a browser: by the crawl at a form that needs one, and by a person with `sitecrawl login`."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from tests.support.browser import need_chromium
from tests.support.crawler import Process, wait_until
from tests.support.needs import need
from tests.support.server import Reply, page, redirect, text
from tests.support.system import words_of

PASSWORD = "a word&更多"
SEND = """async function send() {
  const reply = await fetch(TARGET, {method: 'POST', body: JSON.stringify([who, word.value])});
  if (!reply.ok) return note.innerText = await reply.text();
  localStorage.token = await reply.text(); sessionStorage.tab = 'T'; location = '/';
}"""
BUILT = f"""<body><script>const TARGET = '/session'; let who; {SEND}
setTimeout(() => document.body.innerHTML = `<input type=search><div><input id=u><input id=word type=password>
<button onclick="who = u.value; send()">登 录</button></div><p id=note>`, 200)</script>"""
NAME_FIRST = f"""<div id=box><input type=email id=u><button onclick="next()">Next</button></div><p id=note></p><script>
const TARGET = '/session'; let who; {SEND}
function next() {{
  who = u.value; box.innerHTML = '<form onsubmit="send(); return false"><input id=word type=password>'
}}
</script>"""
APP = """<body><script>
fetch('/api' + location.pathname, {headers: {Authorization: localStorage.token + sessionStorage.tab}})
.then(r => r.text()).then(t => document.body.innerHTML = t)</script>"""


class App:
    """Its pages are built by a script that needs the token in the browser's storage. The first serves `lasts` calls."""

    def __init__(self, serve, form=BUILT, lasts=1000):
        self.tries, self.left, self.lasts = 0, 0, lasts
        self.pages = {"/enter": form, "/session": self.enter, "/": APP, "/api/": self.read}
        for n in range(3):
            self.pages |= {f"/{n}": APP, f"/api/{n}": self.read}
        self.site = serve(self.pages)
        self.form = {"LOGIN_URL": self.site.url("/enter"), "LOGIN_USER": "ann@a.test", "LOGIN_PASS": PASSWORD}

    def enter(self, hit):
        self.tries += 1
        if json.loads(hit.body) not in (["ann@a.test", PASSWORD], ["ann", "typed"]):
            return text("That is not your word.", status=401)
        self.left = self.lasts if self.tries == 1 else 1000
        return text(f"token{self.tries}", headers={"Set-Cookie": "sid=s; HttpOnly; SameSite=Strict"})

    def read(self, hit):
        if hit.headers["Authorization"] != f"token{self.tries}T" or hit.headers["Cookie"] != "sid=s" or self.left < 1:
            return text("<h1>Permission denied</h1>", status=401)
        self.left -= 1
        return text(f"<a href=/0>a</a><a href=/1>b</a><a href=/2>c</a><p>MINUTES {hit.path}<p><button>Log out</button>")


def minutes(folder):
    return sum("MINUTES" in path.read_text() for path in (folder / "dom").rglob("*.html"))


@pytest.mark.browser
@pytest.mark.parametrize(("form", "lasts"), [(BUILT, 1000), (NAME_FIRST, 3)], ids=["built", "name first, and again"])
def test_a_form_that_needs_a_browser(crawl, serve, form, lasts):
    need_chromium()
    app = App(serve, form, lasts)
    log = crawl(app.site, RENDER="always", RENDER_TABS=1, LOG_LEVEL="DEBUG", **app.form).log
    assert minutes(crawl.folder) == 4
    assert (app.tries > 1) == (lasts < 4)
    assert "a word" not in log


@pytest.mark.browser
def test_a_wrong_password_is_tried_once(crawl, serve):
    need_chromium()
    app = App(serve, NAME_FIRST)
    log = crawl(app.site, status=1, **app.form | {"LOGIN_PASS": "other"}).log
    assert "the site says “That is not your word.”" in log
    assert app.tries == 1
    assert not crawl.saved()


@pytest.mark.browser
def test_a_form_behind_a_tab_whose_button_encodes_the_password(crawl, serve):
    need_chromium()
    site = serve({
        "/enter": "<li>扫码登录<li onclick='f.hidden = false'>密码登录</li><form id=f method=post action=/in hidden>"
        "<input name=u><input type=password name=p><button onclick='p.value = btoa(p.value)'>登录</button></form>",
        "/in": redirect("/", 303, **{"Set-Cookie": "sid=s"}),
        "/": "<a href=/logout>Log out</a>",
    })  # fmt: skip
    crawl(site, LOGIN_URL=site.url("/enter"), LOGIN_USER="ann", LOGIN_PASS="secret")
    assert [hit.body for hit in site.hits_on("/in")] == [b"u=ann&p=c2VjcmV0"]


@pytest.mark.browser
def test_the_name_and_the_password_on_pages_of_their_own(crawl, serve):
    need_chromium()
    site = serve({
        "/enter": "<form method=post action=/name><input name=login><button>Next</button></form>",
        "/name": lambda hit: redirect("/word", 303, **{"Set-Cookie": hit.body.decode()}),
        "/word": "<form method=post action=/in><input type=password name=w></form>",
        "/in": lambda hit: redirect("/", 303, **{"Set-Cookie": hit.body.decode()}),
        "/": lambda hit: page(extra=f"<p>{hit.headers['Cookie']}<p><a href=/logout>Log out</a>"),
    })  # fmt: skip
    crawl(site, LOGIN_URL=site.url("/enter"), LOGIN_USER="ann", LOGIN_PASS="pw")
    assert b"login=ann" in crawl.body(site, "/")
    assert b"w=pw" in crawl.body(site, "/")


@pytest.mark.browser
@pytest.mark.parametrize("way", ["script", "307", "page"])
def test_the_password_goes_to_no_other_site(crawl, serve, way):
    need_chromium()
    app, other = App(serve), serve({"*": BUILT}, "127.0.0.2")
    app.pages |= {
        "script": {"/enter": BUILT.replace("/session", other.url("/in"))},
        "307": {"/session": redirect(other.url("/in"), 307)},
        "page": {"/enter": f"<script>location = '{other.url()}'</script>"},
    }[way]
    assert other.url("") in crawl(app.site, status=1, **app.form).log
    assert not any(hit.body for hit in other.hits)


@pytest.mark.browser
def test_a_token_from_the_storage_is_in_no_warc_file(crawl, serve):
    need_chromium()
    script = "<script>fetch('/api', {headers: {'X-Key': JSON.parse(localStorage.me).key}})</script>"
    site, key = serve({"/": script, "/api": text("hello")}), "0123456789abcdef"
    origins = [{"origin": site.url(""), "localStorage": [{"name": "me", "value": json.dumps({"key": key})}]}]
    (crawl.work / "state.json").write_text(json.dumps({"origins": origins}))
    crawl(site, RENDER="always", WARC=True, COOKIES_FILE="state.json")
    written = b"".join(gzip.decompress(path.read_bytes()) for path in crawl.folder.rglob("*.warc.gz"))
    assert site.hits_on("/api")[0].headers["X-Key"] == key
    assert b"GET /api" in written
    assert key.encode() not in written


@pytest.mark.browser
def test_storage_stays_on_its_own_origin(crawl, serve):
    need_chromium()
    shows = "<body><script>document.body.append('has ' + localStorage.token)</script>"
    own, other = serve({"/": shows}), serve({"/": shows})
    origins = [{"origin": own.url(""), "localStorage": [{"name": "token", "value": "令牌"}]}]
    (crawl.work / "state.json").write_text(json.dumps({"cookies": [], "origins": origins}))
    crawl(f"{own.url()} {other.url()}", RENDER="always", RENDER_TABS=1, COOKIES_FILE="state.json")
    doms = [path.read_text() for path in (crawl.folder / "dom").rglob("*.html")]
    assert sorted(("has 令牌" in dom, "has undefined" in dom) for dom in doms) == [(False, True), (True, False)]


def test_a_person_signs_in_and_closes_the_window(crawl, serve, screen):
    form = f"""<body onclick="u.focus(); fetch('/clicked')" style="height: 100vh">
    <input id=u><input id=word type=password
    onkeydown="if (event.key == 'Enter') {{ who = u.value; send() }}"><script>const TARGET = '/session'; let who; {SEND}
    </script>"""
    app = App(serve, form)
    login = crawl.start_command("login", app.site.url("/enter"), "--save", "my.json", RENDER_BROWSER="./browser")
    wait_until(lambda: "Sign in in the browser" in login.log)
    wait_until(lambda: screen("mousemove", "400", "400", "click", "1", "sleep", "0.3") and app.site.hits_on("/clicked"))
    screen("type", "ann\ttyped\n")
    wait_until(lambda: app.site.hits_on("/api/"))
    screen("sleep", "2", "key", "ctrl+w")
    line = words_of(login.finish().out.splitlines()[-1])
    assert line == ["sitecrawl", app.site.url(), "-s", "COOKIES_FILE=my.json", "--render"]
    assert (crawl.work / "my.json").stat().st_mode & 0o777 == 0o600
    again = [sys.executable, "-m", "crawler_project", *line[1:], "--dir", "out"]
    Process(again, cwd=crawl.work, env=crawl.environment).finish()
    assert minutes(crawl.folder) == 4


def test_the_python_call_ends_at_enter(crawl, serve, screen):
    site = serve({"/": Reply("Hello", headers={"Set-Cookie": "sid=s"})})
    code = f"import crawler_project as c; print(c.login('{site.url()}', render_browser='./browser'))"
    options = {"cwd": crawl.work, "env": crawl.environment, "capture_output": True, "text": True, "timeout": 90}
    path = crawl.work / subprocess.run([sys.executable, "-c", code], input="\n", check=True, **options).stdout.strip()
    assert [cookie["name"] for cookie in json.loads(path.read_text())["cookies"]] == ["sid"]


@pytest.mark.parametrize(("shown", "status", "files"), [
    ("<title>Sign in</title><form><input name=u><input type=password name=p></form>", 1, {"my.json": False}),
    ("<p>News <a href=/in>Sign in</a>", 0, {"my.json": False, "my.new.json": True}),
    ("<p>News <a href=/logout>Sign out</a>", 0, {"my.json": True}),
])  # fmt: skip
def test_an_earlier_session_is_replaced_only_if_the_person_got_in(crawl, serve, screen, shown, status, files):
    site = serve({"/": Reply(f"{shown}<script>fetch('/loaded')</script>", headers={"Set-Cookie": "sid=s"})})
    (crawl.work / "my.json").write_text("earlier")
    line = [sys.executable, "-m", "scrapy", "login", site.url(), "--save", "my.json", "-s", "RENDER_BROWSER=./browser"]
    with subprocess.Popen(line, stdin=subprocess.PIPE, cwd=crawl.work, env=crawl.environment) as login:
        wait_until(lambda: site.hits_on("/loaded"))
        login.communicate(b"\n", timeout=90)
    assert login.returncode == status
    assert {path.name: "sid" in path.read_text() for path in crawl.work.glob("*.json")} == files


def test_ctrl_c_leaves_the_earlier_file(crawl, serve, screen):
    site = serve({"/": Reply("Hello", headers={"Set-Cookie": "sid=s"})})
    (crawl.work / "my.json").write_text("earlier")
    login = crawl.start_command("login", site.url(), "--save", "my.json", RENDER_BROWSER="./browser")
    wait_until(lambda: "Sign in in the browser" in login.log)
    login.send_signal(signal.SIGINT)
    login.finish(130)
    assert (crawl.work / "my.json").read_text() == "earlier"
    assert sorted(os.listdir(crawl.work)) == [
        "browser",
        "my.json",
    ]


def test_what_keeps_the_window_from_opening_is_named(crawl, serve):
    need(shutil.which("chromium"), "Chromium")
    url = serve({}).url()
    crawl.environment = {name: value for name, value in crawl.environment.items() if "DISPLAY" not in name}
    assert "no display" in crawl.command("login", url, status=1).log
    assert "is not a program" in crawl.command("login", url, status=2, RENDER_BROWSER="./absent").log
    assert "Cannot write to absent/my.json" in crawl.command("login", url, "--save", "absent/my.json", status=1).log

"""A crawl signs in, notices when its session ends, and never takes a refusal for the page."""

import gzip
import os
import re
import select
import subprocess
import sys
import threading
from urllib.parse import parse_qs, quote

import pytest

from crawler_project.auth.form import submission
from tests.support.browser import need_chromium
from tests.support.crawler import wait_until
from tests.support.server import Reply, image, page, redirect, text
from tests.support.system import not_on_windows

PASSWORD, PAGES = "a word&more", 12
FORM = (
    "<form action=/find><input name=q></form><form method=post action=/session><input type=hidden name=t value=T7>"
    "<input name=who><input type=password name=word><button name=go value=1>Sign in</button></form>"
)
REFUSALS = {
    "a form": lambda hit: f"<title>{hit.path}</title><h1>Permission denied</h1>REFUSED {hit.path}{FORM}",
    "a redirect": lambda hit: redirect(f"/enter?next={quote(hit.path)}"),
    "an opaque redirect": lambda hit: redirect("/x7"),
    "403": lambda hit: Reply("REFUSED", status=403),
    "a teaser": lambda hit: f"<title>{hit.path}</title><p>REFUSED: subscribe to read {hit.path}",
}


class Club:
    """A session serves `lasts` pages. With `single`, a new one ends all others."""

    def __init__(self, serve, lasts=1000, refusal="a form", *, extra="<p>Welcome to the club, Ann</p>", single=False):
        self.lasts, self.refusal, self.extra, self.single = lasts, REFUSALS[refusal], extra, single
        self.left, self.tries, self.count, self._lock = {"given": lasts}, 0, PAGES, threading.Lock()
        form = Reply(f"<title>Sign in</title>REFUSED{FORM}", headers={"Set-Cookie": "pre=1"})
        self.pages = {"/robots.txt": Reply(status=404), "/sitemap.xml": Reply(status=404), "/session": self.enter}
        self.pages["*"] = lambda hit: form if hit.path.startswith(("/enter", "/x7")) else self.read(hit)
        self.site = serve(self.pages)
        self.form = {"LOGIN_URL": self.site.url("/enter"), "LOGIN_USER": "ann", "LOGIN_PASS": PASSWORD}

    def enter(self, hit):
        self.tries += 1
        wanted = {"t": ["T7"], "who": ["ann"], "word": [PASSWORD], "go": ["1"]}
        if parse_qs(hit.body.decode()) != wanted or "pre=1" not in hit.headers["Cookie"]:
            return f"<title>Sign in</title><p>That is the wrong password.</p>{FORM}"
        self.left = ({} if self.single else self.left) | {f"token{self.tries}": self.lasts}
        return redirect("/", 303, **{"Set-Cookie": f"sid=token{self.tries}; HttpOnly"})

    def read(self, hit):
        session = re.search(r"sid=(\w+)", hit.headers["Cookie"] or "")
        with self._lock:
            if not (session and self.left.get(session[1], 0) > 0):
                return self.refusal(hit)
            self.left[session[1]] -= 1
        if hit.path.endswith(".png"):
            return image(hit.path)
        links = [f"/m/{n}" for n in range(self.count)]
        return page(*links, title=hit.path, extra=f"{self.extra}<p>MINUTES of {hit.path}</p><img src=/seal.png>")

    def cookies(self, crawl, session="given"):
        (crawl.work / "cookies.txt").write_text(f"127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\t{session}\n")
        return {"COOKIES_FILE": "cookies.txt"}


def holding(crawl, word):
    return sum(word.encode() in body for body in crawl.files().values())


def is_whole(crawl, club):
    wanted = {"/", "/seal.png", *(f"/m/{n}" for n in range(club.count))}
    return crawl.saved(club.site) == wanted and holding(crawl, "MINUTES") == club.count + 1 and not crawl.reasons()


@pytest.mark.parametrize("refusal", REFUSALS)
def test_it_signs_in_again_when_the_session_ends(crawl, serve, refusal):
    club = Club(serve, 9, refusal)
    crawl(club.site, **club.form)
    assert is_whole(crawl, club)
    assert club.tries > 1


@pytest.mark.parametrize("refusal", REFUSALS)
def test_without_a_form_it_stops_and_goes_on_with_fresh_cookies(crawl, serve, refusal):
    club = Club(serve, 7, refusal)
    log = crawl(club.site, status=3, **club.cookies(crawl)).log
    assert "not signed in at" in log
    assert "Save fresh cookies" in log
    assert not holding(crawl, "REFUSED")
    crawl(club.site, status=3, **club.cookies(crawl))
    assert not holding(crawl, "REFUSED")
    club.left["fresh"] = PAGES
    crawl(club.site, **club.cookies(crawl, "fresh"))
    assert is_whole(crawl, club)


@pytest.mark.parametrize("refusal", REFUSALS)
def test_a_refresh_with_a_dead_cookie_replaces_nothing(crawl, serve, refusal):
    club = Club(serve, refusal=refusal)
    crawl(club.site, **club.cookies(crawl))
    files = crawl.files()
    crawl(club.site, status=3, **club.cookies(crawl, "dead"))
    assert crawl.files() == files
    assert {row.state for row in crawl.rows(club.site).values() if row.path} == {"saved"}


def test_only_the_site_that_lost_its_session_is_stopped(any_crawl, serve):
    club, other = Club(serve, 5), serve({"/": page(*map(str, range(30))), "*": "text"}, "127.0.0.2", delay=0.02)
    any_crawl(f"{club.site.url()} {other.url()}", status=3, **club.cookies(any_crawl))
    assert len(any_crawl.saved(other)) == 31
    assert not holding(any_crawl, "REFUSED")


@pytest.mark.parametrize("extra", ["", f"<aside>{FORM}</aside>", f"<div>{FORM}</div>", "<a href=/logout>Log out</a>"])
@pytest.mark.parametrize("refusal", ["a form", "403"])
def test_one_forbidden_page_or_a_box_in_every_sidebar_is_no_lost_session(crawl, serve, extra, refusal):
    club = Club(serve, extra=extra)
    crawl(club.site, **club.cookies(crawl))
    club.pages["/m/5"] = REFUSALS[refusal]
    crawl(club.site, **club.cookies(crawl))
    assert holding(crawl, "MINUTES") == PAGES + 1
    assert not holding(crawl, "REFUSED")
    assert crawl.reasons(club.site)["/m/5"] == ("refusal" if refusal == "a form" else "http-error")


def test_a_new_design_or_a_form_to_change_the_password_is_no_lost_session(crawl, serve):
    club = Club(serve)
    crawl(club.site, **club.cookies(crawl))
    club.extra = "<footer>All new</footer><a href=/logout>Log out</a>"
    club.pages["/m/3"] = f"<h1>Change your password</h1>{FORM}{club.extra}"
    crawl(club.site, **club.cookies(crawl))
    assert holding(crawl, "All new") == PAGES + 1


@pytest.mark.parametrize("marker", ["Welcome to the club", "css:p.who"])
def test_signed_in_says_what_a_signed_in_page_has(crawl, serve, marker):
    club = Club(serve, refusal="a teaser", extra="<p class=who>Welcome to\n the club</p>")
    assert "lacks what SIGNED_IN names" in crawl(club.site, SIGNED_IN=marker, status=3, **club.cookies(crawl, "x")).log
    assert not crawl.saved()
    crawl(club.site, SIGNED_IN=marker, **club.cookies(crawl))
    assert is_whole(crawl, club)


@pytest.mark.browser
def test_a_rendered_app_that_loses_its_session_signs_in_again(crawl, serve):
    need_chromium()
    club = Club(serve, 6)
    script = (
        "fetch('/api' + location.pathname).then(r => r.text()).then(t => { document.body.innerHTML = "
        "t.replace(/<img[^>]*>/, '').replaceAll('/m/', '/app/') })"
    )
    club.count, shell = 6, f"<body><script>{script}</script>"
    club.pages |= {f"/app/{n}": shell for n in ["", *range(6)]}
    crawl(club.site.url("/app/"), RENDER="always", **club.form)
    doms = [path.read_text() for path in (crawl.folder / "dom").rglob("*.html")]
    assert len(doms) == 7
    assert all("MINUTES" in dom for dom in doms)
    assert club.tries > 1


def test_a_wrong_password_is_tried_once(any_crawl, serve):
    club = Club(serve)
    log = any_crawl(club.site, status=1, **club.form | {"LOGIN_PASS": "other"}).log
    assert "the site says “That is the wrong password.”" in log
    assert club.tries == 1
    assert not any_crawl.saved()
    any_crawl(club.site, **club.form)


def test_a_failure_that_the_site_does_not_tell_of_is_not_tried_again(crawl, serve):
    club = Club(serve)
    club.pages["/session"] = "Thank you"
    assert "the site took the form, but" in crawl(club.site, status=1, **club.form).log
    assert len(club.site.hits_on("/session")) == 1
    assert not crawl.saved()


def test_a_session_that_served_only_a_canary_was_no_failed_sign_in(crawl, serve):
    def after_the_canary(hit):
        if club.tries == 2 and club.left["token2"]:
            return Reply(status=500)
        club.lasts = 1000 if club.tries > 1 else 2
        return club.read(hit)

    club = Club(serve, 2, extra="<a href=/logout>Sign out</a>")
    club.count = 2
    club.pages |= {"/m/0": Reply(status=403), "/m/1": after_the_canary, "/seal.png": Reply(status=410)}
    crawl(club.site, **club.form)
    assert club.tries == 3
    assert crawl.saved(club.site) == {"/", "/m/1"}


def test_the_password_and_the_session_are_written_nowhere(any_crawl, serve):
    club = Club(serve, 9)
    any_crawl.environment = any_crawl.environment | {"LOGIN_PASS": PASSWORD}
    log = any_crawl(club.site, WARC=True, LOG_LEVEL="DEBUG", **club.form | {"LOGIN_PASS": None}).log
    paths = [path for path in any_crawl.folder.rglob("*") if path.is_file()]
    written = [gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in paths]
    assert not re.search(rb"a.word.{1,3}more|token\d", b"".join(written) + log.encode())
    assert is_whole(any_crawl, club)
    assert any(path.suffix == ".gz" for path in paths)


@pytest.mark.parametrize("way", ["action", "307"])
def test_the_password_goes_to_no_other_site(crawl, serve, way):
    club, other = Club(serve), serve({"*": text("thanks")}, "127.0.0.2")
    if way == "action":
        club.pages["/enter"] = FORM.replace("/session", other.url("/in"))
    club.pages["/session"] = redirect(other.url("/in"), 307)
    crawl(club.site, status=1, **club.form)
    assert not any(hit.body or "word" in hit.path for hit in other.hits)


@not_on_windows("there are no pseudo-terminals")
def test_the_password_is_asked_for_on_a_terminal_and_named_elsewhere(crawl, serve):
    club = Club(serve)
    assert crawl(club.site, status=2, **club.form | {"LOGIN_PASS": None}).log.startswith("LOGIN_PASS: give")
    ours, theirs = os.openpty()
    given = {"SEEDS": club.site.url(), "OUTPUT_DIR": crawl.folder, "DOWNLOAD_DELAY": 0} | club.form | {"LOGIN_PASS": ""}
    line = [sys.executable, "-m", "scrapy", "crawl", "site", *(f"-s{name}={value}" for name, value in given.items())]
    streams = {"stdin": theirs, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(line, env=crawl.environment, **streams) as process:
        assert select.select([process.stderr], [], [], 90)[0]
        assert b"Password for ann" in process.stderr.read1()
        os.write(ours, f"{PASSWORD}\n".encode())
        process.communicate(timeout=90)
    assert is_whole(crawl, club)


def test_workers_share_one_session(shared_crawl, serve):
    club = Club(serve, single=True)
    club.count, club.site.delay = 150, 0.05
    workers = [shared_crawl.start(club.site, CONCURRENT_REQUESTS_PER_DOMAIN=2, **club.form) for _ in range(2)]
    wait_until(lambda: len(club.site.hits) > 60)
    club.left.clear()
    assert "Joining" in "".join(worker.finish().log for worker in workers)
    assert is_whole(shared_crawl, club)
    assert club.tries == 2


@pytest.mark.parametrize(("form", "body"), [
    ("<form method=post><input name=u><input type=password name=p><input type=submit name=s value=登录></form>",
     b"u=%B0%B2&p=w&s=%B5%C7%C2%BC"),
    ("<form method=post accept-charset=utf-8><input name=u><input type=password name=p></form>", b"u=%E5%AE%89&p=w"),
    ("<form method=post action=/register><input name=a><input type=password name=b><input type=password name=c></form>"
     "<form method=post><input name=user><input name=realm value=x><input type=PASSWORD name=p>"
     "<input type=checkbox name=stay checked><input type=checkbox name=news><select name=l><option>zh</select>"
     "<button name=b value=no>Cancel</button><button name=b value=yes>Log in</button></form>",
     b"user=%B0%B2&realm=x&p=w&stay=on&l=zh&b=yes"),
])  # fmt: skip
def test_the_form_is_found_and_sent_as_a_browser_would(form, body):
    assert submission(form, "https://a.test/in", "GBK", "安", "w")[:2] == ("POST", "https://a.test/in")
    assert submission(form, "https://a.test/in", "GBK", "安", "w").body == body

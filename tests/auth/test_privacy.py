"""What a signed-in crawl gets is its owner's alone, and its secrets are written nowhere."""

import base64
import gzip
import json
import re
import stat
import zipfile

import psutil
import pytest
from warcio.archiveiterator import ArchiveIterator

from crawler_project.web.redactor import Redactor
from crawler_project.web.secrets import concealed
from tests.config.test_rerun import again
from tests.policy.test_actions import SIGNED_IN
from tests.stored.sites import TOKEN, with_tokens
from tests.support.browser import need_chromium
from tests.support.crawler import wait_until
from tests.support.server import Reply, image, page, redirect, text
from tests.support.serving import Served
from tests.support.stored import restore
from tests.support.system import not_on_windows

EXPORTS = {"mirror": "copy", "markdown": "md.zip", "jsonl": "a.jsonl", "wacz": "a.wacz", "records": "a.xlsx"}


def is_open(path):
    return bool(path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO))


def written(*places):
    """All that these files and folders hold, unpacked."""
    found = []
    for path in (path for place in places for path in (place, *place.rglob("*")) if path.is_file()):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as packed:
                found += [packed.read(name) for name in packed.namelist()]
        else:
            found.append(path.read_bytes())
    return b"".join(gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data for data in found)


@not_on_windows("it has no permission bits")
def test_signing_in_closes_the_folder_and_its_exports_for_good(any_crawl, serve):
    crawl, site = any_crawl, serve({"/": page(title="Minutes")})

    def exported():
        for form, name in EXPORTS.items():
            crawl.command("export", form, name)
        crawl.command("report", "--quick", "--html", "r.html")
        return [crawl.folder, crawl.work / "r.html", *(crawl.work / name for name in EXPORTS.values())]

    crawl(site)
    assert all(map(is_open, exported()))
    crawl(site, "-O", "items.jsonl", LOG_FILE="log", **SIGNED_IN)
    crawl(site, DEFAULT_REQUEST_HEADERS="")
    places = [*exported(), crawl.work / "items.jsonl", crawl.work / "log", *crawl.work.glob("copy/*/*.html")]
    assert list(filter(is_open, places)) == []


def test_serve_asks_for_the_token_that_it_printed(crawl, serve):
    site = serve({"/": page(title="Minutes")})
    crawl(site)
    earlier = Served(crawl)
    assert earlier.get("/?q=minutes").status == 200
    crawl(site, **SIGNED_IN)
    served = Served(crawl)
    assert {server.get(path).status for server in (earlier, served) for path in ("/", "/saved/1", "/?token=x")} == {403}
    first = served.get(re.search(r"/\?token=\S+", served.process.out)[0])
    assert "Minutes" in served.get("/saved/1", Cookie=first.headers["Set-Cookie"].partition(";")[0]).text


@pytest.mark.browser
@pytest.mark.parametrize("recorded", ["now", "never", "by 1.0"])
def test_archives_hold_no_cookie_or_token(crawl, serve, recorded):
    need_chromium()
    site, settings = serve(with_tokens()), {"RENDER": "always", "WARC": recorded != "never"} | SIGNED_IN
    if recorded == "by 1.0":
        restore(crawl, site, 3, "recorded")
    else:
        crawl(site, **settings)
        assert TOKEN.encode() not in written(crawl.folder / "warc")
    crawl.command("export", "wacz", "a.wacz")
    crawl.command("export", "warc", "a.warc.gz")
    with (crawl.work / "a.warc.gz").open("rb") as file:
        bodies = b"".join(record.content_stream().read() for record in ArchiveIterator(file, check_digests="raise"))
    assert all(part in bodies for part in (b"Minutes", b'"access_token": "xxxx', b"PAGE0123456789abc"))
    assert TOKEN.encode() not in bodies + written(crawl.work / "a.wacz", crawl.work / "a.warc.gz")


def test_a_jwt_loses_its_signature_and_ordinary_text_nothing():
    jwt = b"eyJhbGciOiJIUzI1NiJ9." + base64.urlsafe_b64encode(b'{"sub": "ann1"}') + b"." + TOKEN.encode()
    assert TOKEN.encode() not in Redactor().text(b'{"data": "%b"}' % jwt)
    plain = b'token = getAccessToken1(); {"token": "access_token", "id": "0123456789abcdef"} The secret: "long ago"'
    plain += b' <a data-session-id="keynote-2024-a" href=/talks/keynote-2024-a>'
    assert Redactor().text(plain) == plain


@pytest.mark.parametrize("markup", [
    '<meta content="%s" name="csrf-token">', '<input name="__RequestVerificationToken" type="hidden" value="%s">',
    '{"nonce":"%s"}', '{"Authorization":"Bearer %s"}', 'localStorage.setItem("token","%s")', "<a href=/feed?key=%s>",
])  # fmt: skip
def test_each_token_gets_a_stand_in_of_its_own(markup):
    one, other = (Redactor().text((markup % f"{TOKEN}{end}").encode()) for end in "AB")
    assert TOKEN.encode() not in one
    assert one != other
    assert len(one) == len(markup % TOKEN) + 1


@pytest.mark.parametrize("query", ["token=if", "key=colour", "pageToken=0123456789", "q=0123456789abcdef"])
def test_an_ordinary_parameter_is_no_secret(query):
    assert concealed(f"https://a.test/?{query}") == f"https://a.test/?{query}"


def test_a_seeds_token_is_sent_and_never_stored(crawl, serve):
    site = serve({
        f"/in?token={TOKEN}&a=1": redirect(f"/home?token={TOKEN}"), f"/home?token={TOKEN}": page(f"/a?token={TOKEN}"),
        f"/a?token={TOKEN}": "Minutes",
    })  # fmt: skip
    seed = site.url(f"/in?token={TOKEN}&a=1")
    log = crawl(seed, "-O", "items.jsonl", WARC=True, LOG_LEVEL="DEBUG").log
    assert len(crawl.saved()) == 2
    assert TOKEN not in log + str(list(crawl.work.rglob("*")))
    # The page's own file is as the site sent it.
    assert written(crawl.work).count(TOKEN.encode()) == written(crawl.folder / "files").count(TOKEN.encode()) == 1
    assert crawl.command("why", seed, "--json").json()["state"] == "redirect"
    assert "the token in SEEDS" in again(crawl, status=2).log
    assert "0 new, 0 changed, 2 unchanged" in crawl(seed).log


def test_another_sites_assets_get_only_the_cookies_that_a_browser_sends(crawl, serve):
    other = serve({"*": image()}, "127.0.0.2")
    site = serve({"/": f"<img src={other.url('/a')}><img src=/away>", "/away": redirect(other.url("/b"))})
    cookies = [
        {"name": kind, "value": "1", "domain": other.host, "sameSite": kind} for kind in ("Strict", "Lax", "None")
    ]
    (crawl.work / "cookies.json").write_text(json.dumps(cookies))
    crawl(site, COOKIES_FILE="cookies.json")
    sent = {hit.path: hit.headers["Cookie"] for hit in other.hits}
    assert sent == {"/robots.txt": None, "/a": "None=1", "/b": "None=1"}


@pytest.mark.browser
@not_on_windows("it has no users of this kind")
def test_scripts_run_in_the_sandbox_and_never_as_root(crawl, serve):
    need_chromium()
    site = serve({"/": "<script>fetch('/slow')</script>", "/slow": Reply(delay=2)})
    running = crawl.start(site, RENDER="always")
    wait_until(lambda: site.hits_on("/slow"))
    lines = {child: " ".join(child.cmdline()) for child in psutil.Process(running.pid).children(recursive=True)}
    users = {child.uids().real for child, line in lines.items() if "--type=renderer" in line}
    assert users
    assert 0 not in users
    assert not any("--no-sandbox" in line for line in lines.values())
    running.finish()


@pytest.mark.browser
@not_on_windows("the browser is a shell script")
def test_without_a_sandbox_no_script_runs_unless_the_user_says_so(crawl, serve):
    refusal = 'case "$*" in *--no-sandbox*) ;; *) echo "No usable sandbox!" >&2; exit 1;; esac'
    (program := crawl.work / "browser").write_text(f'#!/bin/sh\n{refusal}\nexec {need_chromium()} "$@"\n')
    program.chmod(0o700)
    site = serve({"/": "<script>fetch('/ran')</script>", "/ran": text("")})
    assert "RENDER_SANDBOX=False" in crawl(site, RENDER="always", RENDER_BROWSER=program, status=1).log
    assert "/ran" not in site.asked()
    crawl(site, RENDER="always", RENDER_BROWSER=program, RENDER_SANDBOX=False)
    assert "/ran" in site.asked()
    assert "RENDER_SANDBOX" not in json.loads((crawl.folder / "crawl.settings").read_text())["settings"]

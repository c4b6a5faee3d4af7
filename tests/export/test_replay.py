"""An exported WACZ, used in wabac.js with the site's server off."""

import gzip
import json
import zipfile
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from crawler_project.export import cdxj
from crawler_project.export.exchanges import Exchange
from crawler_project.export.wacz import export_wacz
from tests.support.browser import chromium
from tests.support.replay import need_wabac, replaying
from tests.support.server import Reply, image, page, redirect, text

APP = """<!doctype html><title>App</title><img src=/logo.png><a href=/next>next</a><p id=out></p><script>
const post = (body, type, url = "/api") =>
    fetch(url, {method: "POST", body, headers: type ? {"Content-Type": type} : {}});
const json = value => post(JSON.stringify(value), "application/json");
const form = name => { const data = new FormData(); data.set("name", name); return post(data); };
fetch("/next", {method: "HEAD"});
Promise.all([
    fetch("/data.json"), post("{}", "application/json", "/"),
    json({page: 1, tags: ["a", "b"], none: null, empty: ""}), json({page: 2, tags: ["a", "b"], none: null, empty: ""}),
    json({query: "{ news(q: '新闻 100%') }"}), json({query: "{ news(q: '体育 100%') }"}),
    post(new URLSearchParams({q: "a b"})), post(new URLSearchParams({q: "c&d"})), post("words", null, "/api?text"),
    post("one", "application/graphql"), post("two", "application/graphql"), form("ann"), form("bob"), post(),
].map(async call => { const answer = await call; return answer.status + await answer.text(); }))
    .then(answers => out.textContent = answers.join(" "));
</script>"""
SPELLINGS = (
    "/blog/", "/blog/?page=2", "/Mixed/Case", "/find?z=1&a=2&a-b=3", "/新闻/?q=体育", "/%7eann/%e4%b8%ad", "/a%20b//c",
    *(f"/{name}" for name in ("blog-1", "blog.2", "blog0", "find-1", "mixed", "zoo")),
)  # fmt: skip


@pytest.fixture(scope="module")
def browser():
    need_wabac()
    with chromium() as browser:
        yield browser


def exported(crawl, site):
    site.stop()
    with crawl.catalogue() as catalogue:
        export_wacz(catalogue, crawl.work / "site.wacz")
    return crawl.work / "site.wacz"


@pytest.mark.browser
def test_a_rendered_app_works_with_its_posts(crawl, serve, browser):
    site = serve({
        "/": lambda hit: APP if hit.method == "GET" else text("posted"), "/api": lambda hit: text(f"#{hit.number}"),
        "/api?text": text("#text"),
        "/data.json": text("[1]", "application/json"), "/logo.png": image(),
        "/next": "<h1>Next</h1>",
    })  # fmt: skip
    crawl(site, WARC=True, RENDER="always")
    with crawl.catalogue() as catalogue:
        live = catalogue.html(catalogue.by_url(site.url())).partition('id="out">')[2].partition("<")[0]
    assert live.startswith("200[1] 200posted ")
    assert live.count("200#") == 12
    with replaying(browser, exported(crawl, site)) as replay:
        frame = replay.show(site.url())
        expect(frame.locator("#out")).to_have_text(live, timeout=30_000)
        expect(frame.locator("img")).to_have_js_property("naturalWidth", 1)
        frame.get_by_text("next", exact=True).click()
        expect(frame.locator("h1")).to_have_text("Next", timeout=30_000)


@pytest.mark.browser
@pytest.mark.parametrize("recorded", [True, False])
def test_every_link_is_found_in_an_index_of_many_blocks(crawl, serve, browser, monkeypatch, recorded):
    monkeypatch.setattr(cdxj, "_LINES_A_BLOCK", 1)
    if recorded:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 5000)  # as if the archive had gigabytes
    site = serve({"/": page("/old", *SPELLINGS), "/old": redirect("/blog/", 301), "*": lambda hit: unquote(hit.path)})
    crawl(site, WARC=recorded)
    with replaying(browser, exported(crawl, site)) as replay:
        for path in reversed(SPELLINGS):
            assert replay.fetch(site.url(path)) == (200, unquote(path))
        expect(replay.show(site.url("/old")).locator("body")).to_have_text("/blog/", timeout=30_000)
        assert [replay.fetch(listed["url"])[0] for listed in replay.pages()] == [200] * (len(SPELLINGS) + 1)


@pytest.mark.browser
def test_what_the_crawl_did_not_accept_never_replays_in_place_of_its_copy(crawl, serve, browser):
    def own(words, *links):
        return Reply(page(*links, extra=f"<p>{words}</p><a href=/logout>Sign out</a>"), headers={"ETag": f'"{words}"'})

    form = "<h1>Please sign in</h1><form method=post><input name=user><input type=password name=pass></form>"
    first = {path: own(f"{path} first") for path in ("/back", "/refused", "/led", "/changed", "/gone", "/busy")}
    home = {"/": own("home", *first)}
    site = serve(home | first | {"/busy": lambda hit: first["/busy"] if hit.number > 1 else Reply(status=503)})
    settings = {"WARC": True, "DEFAULT_REQUEST_HEADERS": {"Cookie": "id=1"}}
    crawl(site, **settings)
    site.pages |= {"/back": Reply("no", status=403), "/refused": form, "/changed": own("second")}
    crawl(site, **settings)
    site.pages |= {"/back": first["/back"], "/gone": Reply("gone", status=410)}
    crawl(site, **settings)
    site.pages = {"/login": form, "*": redirect("/login")}  # the session ends
    crawl.start(site, **settings).wait()
    assert site.hits_on("/back")[2].status == 304
    assert site.hits_on("/login")
    with replaying(browser, exported(crawl, site)) as replay:
        for path in ("/", "/back", "/refused", "/led", "/busy"):
            for when in ("", "2000"):
                assert replay.fetch(site.url(path), when) == (200, (home | first)[path].body), (path, when)
        assert replay.fetch(site.url("/changed")) == (200, own("second").body)
        for path in ("/changed", "/gone"):
            assert replay.fetch(site.url(path), "2000") == (200, first[path].body)
    with zipfile.ZipFile(crawl.work / "site.wacz") as package:  # for a tool that makes its own index
        records = gzip.decompress(package.read("archive/sitecrawl.warc.gz")).split(b"WARC/1.1\r\n")
    forms = [record for record in records if b"Please sign in" in record]
    assert forms
    assert all(f"WARC-Target-URI: {site.url('/login')}\r\n".encode() in record for record in forms)


@pytest.mark.parametrize(
    ("url", "body", "keys"),
    [
        ("https://www2.example.com:8443/A/?b=1&a", None, ["com,example:8443)/a/?a&b=1", "com,example:8443)/a?a&b=1"]),
        ("http://xn--fsq.cn/%E4%B8%AD%2Cx?", None, ["cn,xn--fsq)/%e4%b8%ad%2cx", "cn,xn--fsq)/%e4%b8%ad,x"]),
        ("http://a.org/?a-b=1&a=2", None, ["org,a)/?a-b=1&a=2", "org,a)/?a=2&a-b=1"]),
        (f"http://a.org/?t=1&sid={'0' * 32}", None, ["org,a)/?&t=1", f"org,a)/?sid={'0' * 32}&t=1"]),
        ("http://a.org/", {"a": [1, True], "b": {"c": ""}}, [
            "org,a)/?__wb_method=post&a.2_=true&a=1", "org,a)/?__wb_method=post&a=1&a.2_=true&c=",
        ]),
    ],
)  # fmt: skip
def test_an_answer_has_the_keys_of_both_warcio_js_and_pywb(url, body, keys):
    exchange = Exchange(url, "2026", 200, "text/html", "", True, 0, 0)
    if body:
        exchange.method, exchange.request_type = "POST", "application/json"
        exchange.request_body = json.dumps(body).encode()
    assert sorted(line.split()[0] for line in cdxj.index_lines(exchange, url, "")) == keys

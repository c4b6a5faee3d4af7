"""Plug-ins join the crawl's components. The first three are those of docs/plugins.md, run as printed."""

import json
import re
import shlex

import pytest

from tests.support.crawler import ROOT
from tests.support.server import Reply, page, redirect

MANUAL = (ROOT / "docs" / "plugins.md").read_text()
MORE = """
from scrapy import Request
from scrapy.exceptions import DropItem

def check(url, name):
    if url.endswith(name):
        raise RuntimeError("broken " + name)

class Faulty:
    def process_request(self, request):
        check(request.url, "request")
        if request.url.endswith("again"):
            return request.replace()
    def process_response(self, request, response):
        check(request.url, "response")
        return response
    def process_spider_input(self, response):
        check(response.url, "input")
    async def process_spider_output(self, response, result):
        async for entry in result:
            check(response.url, "output")
            yield entry
    def process_item(self, item):
        check(item["url"], "item")
        if item["url"].endswith("dropped"):
            raise DropItem("unwanted")
        return item

class Stillborn:
    def open_spider(self):
        raise RuntimeError("no database")

class Burrower:
    async def process_spider_output(self, response, result):
        async for entry in result:
            yield entry
        if response.url.endswith("/"):
            yield Request(response.url + "a/", callback=self.deeper)
    def deeper(self, response):
        yield Request(response.url + "a/", callback=self.deeper)

class Meddler:
    async def process_spider_output(self, response, result):
        async for entry in result:
            if isinstance(entry, Request):
                if entry.url.endswith("/never") or (entry.url.endswith("/later") and response.url.endswith("/")):
                    continue
                entry.headers["X-Mark"] = "yes"
            yield entry
        if response.url.endswith("/"):
            yield Request(response.urljoin("/added"))
            yield Request(response.urljoin("/excluded"))
            yield Request(response.urljoin("/api"), callback=self.parse_api)
            yield Request(response.urljoin("/excluded-api"), callback=self.parse_api)
    def parse_api(self, response):
        yield {"answer": response.text}
    def process_request(self, request):
        if request.url.endswith("/a") and "X-Signed" not in request.headers:
            return request.replace(headers={**request.headers, "X-Signed": "yes"})
"""


@pytest.fixture(autouse=True)
def plugins(crawl):
    (crawl.work / "plugins.py").write_text("\n".join([*re.findall(r"```python\n(.*?)```", MANUAL, re.S), MORE]))


def as_printed(name):
    return shlex.split(re.search(rf"sitecrawl https\S+ (.*plugins\.{name}.*)", MANUAL)[1])


def items(crawl):
    return [json.loads(line) for line in (crawl.work / "items.jsonl").read_text().splitlines()]


def test_one_that_refuses_urls(crawl, serve):
    site = serve({"/": page("/a", "/drafts/b", "/c.zip"), "/a": "a", "/c.zip": Reply("PK", "application/zip")})
    crawl(site, *as_printed("NoDrafts"))
    assert crawl.reasons(site) == {"/drafts/b": "plugin", "/c.zip": "type"}
    assert crawl.rows(site)["/drafts/b"].detail == "NoDrafts: a draft"
    assert "/drafts/b" not in site.asked()


def test_one_that_filters_on_headers(crawl, serve):
    french = {"headers": {"Content-Language": "fr"}}
    robots = Reply("User-agent: *\nDisallow: /no", **french)  # it holds although the plug-in refuses it
    site = serve({"/": page("/fr", "/no"), "/fr": Reply("bonjour", **french), "/robots.txt": robots, "/no": ""})
    crawl(site, *as_printed("EnglishOnly"))
    assert crawl.saved(site) == {"/"}
    assert crawl.rows(site)["/fr"].detail == "EnglishOnly: not in English"


def test_one_that_processes_saved_pages(crawl, serve):
    crawl(serve({"/": "three small words"}), *as_printed("CountWords"))
    assert [item["words"] for item in items(crawl)] == [3]


def test_an_exception_fails_its_url_and_not_the_crawl(crawl, serve):
    failing = ["/request", "/response", "/input", "/output", "/item", "/again"]
    site = serve({"/": page(*failing, "/dropped"), "/dropped": page("/fine"), **dict.fromkeys([*failing, "/fine"], "")})
    components = dict.fromkeys(
        ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "ITEM_PIPELINES"), '{"plugins.Faulty": 90}'
    )
    assert "Faulty: RuntimeError: broken item" in crawl(site, status=3, **components).log
    assert crawl.reasons(site) == dict.fromkeys(failing, "error") | {"/dropped": "plugin"}
    assert crawl.saved(site) == {"/", "/fine"}
    crawl(site)
    assert crawl.saved(site) == set(site.pages)


def test_a_plug_in_that_cannot_start_is_one_line(crawl, serve):
    log = crawl(serve({}), ITEM_PIPELINES={"plugins.Stillborn": 300}, status=1).log
    assert "could not start: RuntimeError: no database" in log
    assert log.count("\n") == 1


def test_a_plug_in_may_drop_change_and_add_requests(crawl, serve):
    site = serve({
        "/": page("/a", "/never", "/later"), "/a": page("/later"), "/later": "", "/added": "",
        "/api": redirect("/api2"), "/api2": "42",
    })  # fmt: skip
    components = dict.fromkeys(("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES"), '{"plugins.Meddler": 200}')
    crawl(site, "-O", "items.jsonl", EXCLUDE_PREFIXES="/excluded", **components)
    assert sorted(site.asked()) == sorted(site.pages)
    assert crawl.saved(site) == {"/", "/a", "/later", "/added"}
    assert crawl.reasons(site) == {"/never": "plugin-link", "/excluded": "excluded-prefix"}
    headers = site.hits_on("/a")[0].headers
    assert headers["X-Mark"] == headers["X-Signed"] == "yes"
    assert {"answer": "42"} in items(crawl)


def test_a_plug_ins_requests_stop_at_a_trap(crawl, serve):
    site = serve({"/" + "a/" * depth: page() for depth in range(20)})
    crawl(site, SPIDER_MIDDLEWARES='{"plugins.Burrower": 200}', MAX_PATH_REPEATS=3)
    assert "/a/a/" in site.asked()
    assert "/a/a/a/a/a/" not in site.asked()

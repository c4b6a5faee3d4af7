"""Requests that the scheduler does not hand out keep the same manners."""

import json
from itertools import pairwise

import pytest

from tests.support.server import Reply, page, redirect, text

PLUG_INS = """
import asyncio
from scrapy import Request

class Base:
    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        self.crawler = crawler
        return self

    async def get(self, url):
        try:
            return (await self.crawler.engine.download_async(Request(url))).status
        except Exception as error:
            return str(error)

class Burst(Base):
    async def process_item(self, item):
        paths = ["secret", "hop", "ads/x", *(f"extra{n}" for n in range(6))]
        item["answers"] = await asyncio.gather(*(self.get(item["url"] + path) for path in paths))
        return item

class Token(Base):
    async def process_request(self, request):
        if not request.url.endswith("/token"):
            await self.get("/".join(request.url.split("/")[:3]) + "/token")

class Scheduling:
    async def process_spider_output(self, response, result):
        async for output in result:
            yield output
        if response.url.endswith("/"):
            told = {"callback": lambda response: print(response.status), "errback": lambda fault: print(fault.value)}
            yield Request(response.url + "secret/a", **told)
            yield Request(response.url + "secret/b", meta={"dont_obey_robotstxt": True}, **told)

class Rewriter:
    def process_request(self, request):
        if request.url.endswith("/a"):
            return request.replace(url=request.url.replace("/a", "/secret"))
"""
ROBOTS = {"/robots.txt": text("User-agent: *\nDisallow: /secret")}


@pytest.fixture(autouse=True)
def plugins(crawl):
    (crawl.work / "plugins.py").write_text(PLUG_INS)


def test_a_plug_ins_downloads_obey_robots_txt_exclusions_and_the_pace(any_crawl, serve):
    site = serve(ROBOTS | {"/hop": redirect("/secret/2"), "*": "page"})
    settings = {"ITEM_PIPELINES": {"plugins.Burst": 300}, "EXCLUDE_PREFIXES": "/ads/", "SITEMAPS": False}
    any_crawl(site, "-O", "items.jsonl", DOWNLOAD_DELAY=0.3, HTTPAUTH_USER="ann", HTTPAUTH_PASS="x", **settings)
    answers = json.loads((any_crawl.work / "items.jsonl").read_text())["answers"]
    assert answers == [*["disallowed by robots.txt"] * 2, "under an excluded prefix (/ads/)", *[200] * 6]
    assert len(site.asked()) == 8
    assert all(hit.headers["Authorization"] for hit in site.hits)
    assert sum(b.time - a.time for a, b in pairwise(site.hits)) > 0.3 * 7


def test_they_share_the_hosts_connections(crawl, serve):
    site = serve({"/robots.txt": Reply(status=404), "*": "page"}, delay=0.1)
    crawl(site, ITEM_PIPELINES={"plugins.Burst": 300}, CONCURRENT_REQUESTS_PER_DOMAIN=2)
    assert site.peak <= 2
    assert len(site.asked()) == 10


def test_a_middleware_that_fetches_before_every_request_does_not_wait_for_itself(crawl, serve):
    site = serve(ROBOTS | {"/": page("/a", "/b"), "/a": "a", "/b": "b", "/token": "t"})
    crawl(site, DOWNLOADER_MIDDLEWARES={"plugins.Token": 200}, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert crawl.saved(site) == {"/", "/a", "/b"}
    assert site.peak == 1


def test_a_url_that_a_middleware_rewrites_is_judged_again(crawl, serve):
    site = serve(ROBOTS | {"/": page("/a"), "/secret": "s"})
    crawl(site, DOWNLOADER_MIDDLEWARES={"plugins.Rewriter": 200})
    assert site.asked() == ["/"]
    assert crawl.reasons(site) == {"/a": "robots"}


def test_a_scheduled_request_that_robots_txt_forbids_gets_its_errback(crawl, serve):
    site = serve(ROBOTS | {"*": "page"})
    result = crawl(site, SPIDER_MIDDLEWARES={"plugins.Scheduling": 500}, SITEMAPS=False)
    assert sorted(result.out.splitlines()) == ["200", "disallowed by robots.txt"]
    assert site.asked() == ["/", "/secret/b"]
    assert "/secret/a was refused: disallowed by robots.txt" in result.log


def test_what_was_queued_under_other_settings_meets_robots_txt(crawl, serve):
    site = serve(ROBOTS | {"/": page("/a", "/secret", "/b"), "*": "page"})
    crawl(site, ROBOTSTXT_OBEY=False, MAX_PAGES=1, SITEMAPS=False)
    crawl(site, EXCLUDE_PATTERNS="/b", SITEMAPS=False)
    assert site.asked() == ["/", "/a"]
    assert crawl.reasons(site) == {"/secret": "robots", "/b": "excluded-pattern"}

"""What internals.py leans on in Scrapy, seen from a running crawl."""

import json

from tests.support.crawler import wait_until
from tests.support.server import Reply, page

WATCHER = """
import json
from scrapy import signals
from crawler_project.net import scrapy_internals as internals

class Watcher:
    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        self.crawler, self.seen = crawler, {}
        crawler.signals.connect(self.scraped, signals.item_scraped)
        crawler.signals.connect(self.closed, signals.spider_closed)
        return self

    def scraped(self, response):
        engine = self.crawler.engine
        self.request = response.request
        self.seen["during"] = [self.request in internals.in_progress(engine), internals.is_closing(engine)]

    def closed(self):
        engine = self.crawler.engine
        self.seen["after"] = [self.request in internals.in_progress(engine), internals.is_closing(engine)]
        print(json.dumps(self.seen))
"""


def test_a_request_is_in_progress_until_its_item_is_through(crawl, serve):
    (crawl.work / "watcher.py").write_text(WATCHER)
    result = crawl(serve({"/": "home"}), EXTENSIONS={"watcher.Watcher": 0})
    assert json.loads(result.out) == {"during": [True, False], "after": [False, True]}


def test_a_crawl_starts_without_scrapys_warning_about_referers(crawl, serve):
    site = serve({"/": page("/a"), "/a": Reply("a")})
    process = crawl.start(site, LOG_LEVEL="DEBUG")
    wait_until(site.asked)
    assert "WARNING" not in process.finish().log
    assert site.hits_on("/a")[0].headers["Referer"] == site.url()

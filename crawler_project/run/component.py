"""What our middlewares and pipelines share."""

from typing import Self

from scrapy.crawler import Crawler

from crawler_project.run.crawl import crawl_of


class Component:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler, self.crawl = crawler, crawl_of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

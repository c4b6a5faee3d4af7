"""The crawl's cookie jar."""

from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler_project.net.cookies import Cookies
from crawler_project.run.crawl import crawl_of


class CookiesMiddleware(Cookies):
    """Reads COOKIES_ENABLED and COOKIES_DEBUG."""

    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        crawl = crawl_of(crawler)
        super().__init__(crawl.options, crawl.door.jars, debug=crawler.settings.getbool("COOKIES_DEBUG"))

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

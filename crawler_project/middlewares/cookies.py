"""The crawl's cookie jar."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler_project.net.cookies import STRANGERS_JAR, Cookies
from crawler_project.run.crawl import crawl_of
from crawler_project.run.tickets import visit_of
from crawler_project.web import urls
from crawler_project.web.cookies import _site_of_url
from crawler_project.web.roles import DATA


class CookiesMiddleware(Cookies):
    """Reads COOKIES_ENABLED and COOKIES_DEBUG."""

    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        crawl = crawl_of(crawler)
        super().__init__(crawl.options, crawl.door.jars, debug=crawler.settings.getbool("COOKIES_DEBUG"))
        self._scope = crawl.rules.scope.scope

    def process_request(self, request: Request) -> None:
        # The frontier may repeat a page's call, and then has no more right to the user's session than the page had.
        if (visit := visit_of(request)) and visit.task.roles & DATA and self._is_foreign(request.url):
            request.meta["cookiejar"] = STRANGERS_JAR
            request.headers.pop("Authorization", None)
        super().process_request(request)

    def _is_foreign(self, url: str) -> bool:
        if self._scope.has_host(urls.host_of(url)):
            return False
        site = _site_of_url(url)
        return all(site != _site_of_url(f"http://{host}/") for host in self._scope.sites)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

"""The crawl's cookie jar."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler_project.crawling.crawl import crawl_of
from crawler_project.crawling.visit import Visit
from crawler_project.net.context import Purpose, context_of
from crawler_project.net.cookies import CROSS_SITE, STRANGERS_JAR, Cookies
from crawler_project.web import urls
from crawler_project.web.cookies import site_of_url
from crawler_project.web.roles import DATA

# When sent to another site, these count as cross-site requests, as in a browser, and do not get that site's session.
_FOR_A_PAGE = (Purpose.PAGE, Purpose.ASSET, Purpose.SITEMAP, Purpose.ROBOTS, Purpose.PROBE)


class CookiesMiddleware(Cookies):
    """Reads COOKIES_ENABLED and COOKIES_DEBUG."""

    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        crawl = crawl_of(crawler)
        super().__init__(crawl.options, crawl.admission.jars, debug=crawler.settings.getbool("COOKIES_DEBUG"))
        self._scope, self._may_hold_a_session = crawl.rules.scope.scope, crawl.options.has_session
        self._domains, self._sites_counted = set[str](), 0

    def process_request(self, request: Request) -> None:
        context = context_of(request)
        if context and context.purpose in _FOR_A_PAGE and self._may_hold_a_session and self._is_foreign(request.url):
            request.meta["cookiejar"] = STRANGERS_JAR
            # The frontier may repeat a script's call, and then has no more right to the session than the script had.
            if isinstance(context, Visit) and context.task.roles & DATA:
                request.headers.pop("Authorization", None)
            elif context.purpose == Purpose.ASSET:
                request.meta[CROSS_SITE] = True
        super().process_request(request)

    def _is_foreign(self, url: str) -> bool:
        if self._scope.has_host(urls.host_of(url)):
            return False
        if len(self._scope.sites) != self._sites_counted:  # a seed's redirect adds one
            self._sites_counted = len(self._scope.sites)
            self._domains = {site_of_url(f"http://{host}/") for host in self._scope.sites}
        return site_of_url(url) not in self._domains

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

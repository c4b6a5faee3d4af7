"""Scrapy's cookie jar, filled from COOKIES_FILE."""

import logging
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from crawler_project import internals
from crawler_project.run.component import Component

if TYPE_CHECKING:
    from scrapy.downloadermiddlewares import cookies

logger = logging.getLogger(__name__)


class CookiesMiddleware(Component):
    """Scrapy's is slow to import and to run, so it is made at the first cookie. The user's Cookie header stays."""

    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        super().__init__(crawler)
        self._made: cookies.CookiesMiddleware | None = None
        given = self.crawl.options.cookies_file or ()
        for cookie in given:
            self._scrapys().jars[None].set_cookie(cookie)
        if given and all(cookie.is_expired() for cookie in given):
            logger.warning("COOKIES_FILE: every cookie in it has expired.")

    def _scrapys(self) -> "cookies.CookiesMiddleware":
        if not self._made:
            from scrapy.downloadermiddlewares import cookies

            internals.use_bundled_suffix_list()
            self._made = cookies.CookiesMiddleware.from_crawler(self.crawler)
        return self._made

    def process_request(self, request: Request) -> None:
        if self._made or request.cookies:
            self._scrapys().process_request(request)
            if given := self.crawl.credentials.headers_for(request.url).get("Cookie"):
                kept = request.headers.get("Cookie")
                request.headers["Cookie"] = kept + b"; " + given.encode() if kept else given

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers:
            self._scrapys().process_response(request, response)
        return response

"""Scrapy's cookie jar, filled from COOKIES_FILE."""

import logging
from typing import Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import cookies
from scrapy.http import Response

from crawler_project import internals
from crawler_project.run.crawl import crawl_of

logger = logging.getLogger(__name__)


class CookiesMiddleware(cookies.CookiesMiddleware):
    """Costs nothing on a site without cookies, and keeps a Cookie header that the user gave."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        internals.use_bundled_suffix_list()
        middleware = super().from_crawler(crawler)
        given = crawl_of(crawler).options.cookies_file or ()
        for cookie in given:
            middleware.jars[None].set_cookie(cookie)
        if given and all(cookie.is_expired() for cookie in given):
            logger.warning("COOKIES_FILE: every cookie in it has expired.")
        return middleware

    def process_request(self, request: Request, spider: Spider | None = None) -> None:
        if self.jars or request.cookies:
            super().process_request(request)
            if given := crawl_of(self.crawler).credentials.headers_for(request.url).get("Cookie"):
                kept = request.headers.get("Cookie")
                request.headers["Cookie"] = kept + b"; " + given.encode() if kept else given

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        return super().process_response(request, response) if b"Set-Cookie" in response.headers else response

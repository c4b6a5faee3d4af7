"""The headers of each request."""

from scrapy import Request
from scrapy.crawler import Crawler

from crawler_project.crawling.crawl import Component
from crawler_project.crawling.visit import visit_of
from crawler_project.net.context import Purpose
from crawler_project.web import urls
from crawler_project.web.compression import ACCEPT_ENCODING

_ACCEPT_PAGE = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"


class HeadersMiddleware(Component):
    """Reads USER_AGENT, REFERER_ENABLED, and those of DEFAULT_REQUEST_HEADERS that are no secret."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._refer = crawler.settings.getbool("REFERER_ENABLED")
        self._for_pages, self._for_assets = self._defaults(_ACCEPT_PAGE), self._defaults("*/*")

    def _defaults(self, accept: str) -> list[tuple[bytes, bytes]]:
        ours = {"User-Agent": self.crawl.options.user_agent, "Accept": accept, "Accept-Encoding": ACCEPT_ENCODING}
        return [
            (name.encode(), value.encode()) for name, value in (ours | self.crawl.admission.credentials.public).items()
        ]

    def process_request(self, request: Request) -> None:
        headers, visit = request.headers, visit_of(request)
        is_asset = visit and visit.purpose == Purpose.ASSET
        for key, value in self._for_assets if is_asset else self._for_pages:
            dict.setdefault(headers, key, [value])  # already in the form that Headers keeps
        if self._refer and visit and visit.task.referrer and (referrer := _referrer(visit.task.referrer, request.url)):
            dict.setdefault(headers, b"Referer", [referrer.encode()])


def _referrer(page: str, url: str) -> str | None:
    """Browsers' default policy, strict-origin-when-cross-origin. Image hosts often demand it."""
    origin = urls.origin_of(page) + "/"
    if url.startswith(origin) and len(page) <= 4096:
        return page
    return None if page.startswith("https:") and url.startswith("http:") else origin

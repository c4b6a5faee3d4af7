"""Lets through only the media types that the crawl keeps or reads."""

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response

from crawler_project.net.errors import Refused
from crawler_project.net.headers import header_text
from crawler_project.run.component import Component
from crawler_project.run.visit import Visit, visit_of
from crawler_project.web import media
from crawler_project.web.reasons import Reason, Refusal
from crawler_project.web.roles import ASSET, SEED, SITEMAP

_IDLE_BODY = 1 << 16  # bytes of a redirect or an error page that are read to keep the connection
_MAY_LIST_PAGES = ("application/xml", "application/rss+xml", "application/atom+xml")  # a sitemap or feed as a seed


class ContentTypeMiddleware(Component):
    """Reads ACCEPT_TYPE. An unwanted body is abandoned at its headers, or once enough has come to sniff it."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        crawler.signals.connect(self.headers_received, signals.headers_received)
        crawler.signals.connect(self.bytes_received, signals.bytes_received)

    def headers_received(self, headers: Headers, request: Request) -> None:
        visit = visit_of(request)
        if not visit:
            return
        if request.meta.get("download_status", 200) >= 300:
            request.meta["read_at_most"] = _IDLE_BODY
            return
        declared = _declared(headers)
        if not media.needs_sniffing(declared, asset=bool(visit.task.roles & ASSET)):
            self._abandon_unless_wanted(visit, declared)
        elif b"Content-Encoding" not in headers:
            visit.sniffing = (declared, b"")

    def bytes_received(self, data: bytes, request: Request) -> None:
        visit = visit_of(request)
        if visit and visit.sniffing:
            declared, head = visit.sniffing
            head += data[: media.SNIFF_BYTES]
            visit.sniffing = (declared, head) if len(head) < media.SNIFF_BYTES else None
            if not visit.sniffing:
                self._abandon_unless_wanted(visit, _sniffed(visit, declared, head))

    def _abandon_unless_wanted(self, visit: Visit, kind: str) -> None:
        if self._refusal(visit, kind):
            visit.media = kind
            raise StopDownload(fail=False)

    def process_response(self, request: Request, response: Response) -> Response:
        visit = visit_of(request)
        if not visit or response.status >= 300 or response.status in (204, 205):
            return response
        visit.media = visit.media or _sniffed(visit, _declared(response.headers), response.body)
        visit.outcome.content_type = visit.media
        if refusal := self._refusal(visit, visit.media):
            raise Refused(refusal)
        if "download_stopped" in response.flags and visit.recorded:
            raise Refused(Refusal(Reason.PLUGIN, "it stopped the download"))
        return response

    def _refusal(self, visit: Visit, kind: str) -> Refusal | None:
        task = visit.task
        if task.roles & SITEMAP or (task.roles & SEED and kind in _MAY_LIST_PAGES):
            return None
        if kind in media.HTML:
            return None if self.crawl.rules.is_page(task.url, task.roles) else Refusal(Reason.NOT_ASSET)
        # Style sheets and SVG may name images that are kept.
        wanted = kind in (media.CSS, media.SVG) or self.crawl.types.keeps(kind)
        return None if wanted else Refusal(Reason.TYPE, kind)


def _declared(headers: Headers) -> str:
    return media.declared_type(header_text(headers, "Content-Type"))


def _sniffed(visit: Visit, declared: str, head: bytes) -> str:
    return media.media_type(declared, head, visit.task.url, asset=bool(visit.task.roles & ASSET))

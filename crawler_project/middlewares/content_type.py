"""Lets through only the media types that the crawl keeps or reads."""

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response

from crawler_project.net.errors import Refused
from crawler_project.run.component import Component
from crawler_project.run.media_types import Wants, media_type_of, needs_sniffing
from crawler_project.run.tickets import visit_of
from crawler_project.store.records import Task
from crawler_project.web.media import SNIFF_BYTES
from crawler_project.web.reasons import Reason, Refusal

_IDLE_BODY = 1 << 16  # bytes of a redirect or an error page that are read to keep the connection


class ContentTypeMiddleware(Component):
    """Reads ACCEPT_TYPE. An unwanted body is abandoned at its headers, or once enough has come to sniff it."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._wants = Wants(self.crawl.options, self.crawl.rules)
        crawler.signals.connect(self.headers_received, signals.headers_received)
        crawler.signals.connect(self.bytes_received, signals.bytes_received)

    def headers_received(self, headers: Headers, request: Request) -> None:
        visit = visit_of(request)
        if not (visit and visit.reply):
            return
        visit.read_at_most = _IDLE_BODY if visit.reply.status >= 300 else 0
        if visit.reply.status < 300 and not needs_sniffing(visit.task, headers):
            self._abandon_unless_wanted(visit.task, headers, b"")

    def bytes_received(self, data: bytes, request: Request) -> None:
        visit = visit_of(request)
        if not (visit and visit.reply):
            return
        status, headers, body = visit.reply
        can_now_tell = body.size - len(data) < SNIFF_BYTES <= body.size and b"Content-Encoding" not in headers
        if can_now_tell and status < 300 and needs_sniffing(visit.task, headers):
            self._abandon_unless_wanted(visit.task, headers, body.head)

    def _abandon_unless_wanted(self, task: Task, headers: Headers, head: bytes) -> None:
        if self._wants.refuse(task, media_type_of(task, headers, head)):
            raise StopDownload(fail=False)

    def process_response(self, request: Request, response: Response) -> Response:
        visit = visit_of(request)
        if not visit or response.status >= 300 or response.status in (204, 205):
            return response
        head = response.body or (visit.reply.body.head if visit.reply else b"")
        kind = media_type_of(visit.task, response.headers, head)
        if refusal := self._wants.refuse(visit.task, kind):
            raise Refused(refusal, media_type=kind)
        if "download_stopped" in response.flags and visit.recorded:
            raise Refused(Refusal(Reason.PLUGIN, "it stopped the download"), media_type=kind)
        return response

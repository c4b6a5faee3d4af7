"""Lets through only the media types that the crawl keeps or reads."""

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response

from crawler_project.auth.session import watched_host
from crawler_project.classify.login_wall import DATA, SHORT_DATA, traits_of_data
from crawler_project.crawling.crawl import Component
from crawler_project.crawling.media_types import Wants, is_sitemap, media_type_of, needs_sniffing
from crawler_project.crawling.visit import Visit, visit_of
from crawler_project.extract.registry import extractor_for
from crawler_project.net.context import Reply
from crawler_project.net.errors import Refused
from crawler_project.store.body import Body
from crawler_project.web.encoding import decode_html
from crawler_project.web.media import HTML, SNIFF_BYTES
from crawler_project.web.reasons import Cause, Reason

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
        visit.is_parsed = visit.reply.status >= 300
        if visit.reply.status < 300 and (visit.reply.body.size or not needs_sniffing(visit.task, headers)):
            self._judge(visit, visit.reply)

    def bytes_received(self, data: bytes, request: Request) -> None:
        visit = visit_of(request)
        if not (visit and visit.reply):
            return
        status, headers, body = visit.reply
        can_now_tell = body.size - len(data) < SNIFF_BYTES <= body.size and status < 300
        if can_now_tell and needs_sniffing(visit.task, headers) and b"Content-Encoding" not in headers:
            self._judge(visit, visit.reply)
        elif body.size - len(data) < SHORT_DATA <= body.size and status < 300 and watched_host(self.crawl, visit.task):
            kind = media_type_of(visit.task, headers, body, whole=False)
            if kind in DATA and not needs_sniffing(visit.task, headers):  # now too long to be a login wall
                self._judge(visit, visit.reply)

    def _judge(self, visit: Visit, reply: Reply) -> None:
        kind = media_type_of(visit.task, reply.headers, reply.body, whole=False)
        if self._refuse(visit, kind) and not self._may_be_a_login_wall(visit, kind, reply.body):
            raise StopDownload(fail=False)
        visit.is_parsed = extractor_for(kind).has_links or is_sitemap(visit.task, kind)

    def _refuse(self, visit: Visit, kind: str) -> Cause | None:
        # A page in place of an image may be a sign-in form, which the spider has to see.
        return None if kind in HTML and watched_host(self.crawl, visit.task) else self._wants.refuse(visit.task, kind)

    def _may_be_a_login_wall(self, visit: Visit, kind: str, body: Body) -> bool:
        return kind in DATA and body.size < SHORT_DATA and bool(watched_host(self.crawl, visit.task))

    def process_response(self, request: Request, response: Response) -> Response:
        visit = visit_of(request)
        if not visit or response.status >= 300 or response.status in (204, 205):
            return response
        whole = "download_stopped" not in response.flags
        kind = media_type_of(visit.task, response.headers, body := visit.body_of(response), whole=whole)
        if whole and self._may_be_a_login_wall(visit, kind, body) and traits_of_data(decode_html(body.read(), "", "")):
            return response
        if cause := self._refuse(visit, kind):
            state, cause = self._wants.verdict_on(visit.task, kind, cause)
            raise Refused(cause, state, media_type=kind)
        if not whole and visit.recorded:
            raise Refused(Cause(Reason.PLUGIN, "it stopped the download"), media_type=kind)
        return response

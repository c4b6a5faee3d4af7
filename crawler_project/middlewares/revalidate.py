"""Asks whether a saved copy is still good, in place of fetching it again."""

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from crawler_project.crawling.crawl import Component
from crawler_project.crawling.visit import visit_of
from crawler_project.net.context import Reply
from crawler_project.net.messages import as_headers, as_response, plug_ins_see_responses, variant_of
from crawler_project.store.records import header_pairs
from crawler_project.web.roles import DATA, PAGE

_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
# A 304 updates every other header. Servers fill these in for its own empty body.
_OF_THE_BODY = (b"Content-Type", b"Content-Length", b"Content-Encoding", b"Content-Range", b"Content-Md5")


class RevalidateMiddleware(Component):
    """A 304 becomes the saved response, so its links, its item and the plug-ins work as for a 200.

    A file that is missing, or does not match its digest, is asked for whole.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if self.crawl.worker.frontier.run == 1:
            raise NotConfigured
        self._wants_bytes = plug_ins_see_responses(crawler.settings)
        crawler.signals.connect(self.about_to_send, signals.request_reached_downloader)

    @staticmethod
    def about_to_send(request: Request) -> None:
        """Drops the validators if the saved copy is of another `Vary` variant. Only now are the headers final."""
        if (visit := visit_of(request)) and visit.task.path:
            vary = [value for name, value in header_pairs(visit.task.headers) if name == "Vary"]
            if "*" in "".join(vary) or variant_of(vary, request.headers) != visit.task.variant:
                for name in _VALIDATORS.values():
                    request.headers.pop(name, None)

    def process_request(self, request: Request) -> None:
        visit = visit_of(request)
        if not (
            visit and (task := visit.task).path and task.sha256 and self.crawl.bodies.has(task.path, task.size or 0)
        ):
            return
        stored = {name.lower(): value for name, value in header_pairs(task.headers)}
        if task.roles & DATA and task.roles & PAGE and "html" not in stored.get("content-type", ""):
            return  # the copy may be what a script got, and a server may give the page the same validators
        if (recorder := self.crawl.admission.recorder) and not recorder.has(task.archived):
            return  # a WARC revisit record needs an earlier record to refer to
        known = {ask: value for name, ask in _VALIDATORS.items() if (value := stored.get(name.lower()))}
        request.headers.update({name: value.encode("latin-1") for name, value in known.items()})

    async def process_response(self, request: Request, response: Response) -> Response | Request:
        visit = visit_of(request)
        if response.status != 304 or not (visit and (task := visit.task).path and task.sha256):
            return response
        bodies = self.crawl.bodies
        body = await bodies.off_reactor(task.size or 0, bodies.load, task.path, task.sha256)
        if body is None:
            visit.task = task._replace(sha256=None)
            return request.replace(
                headers={n: v for n, v in request.headers.items() if n.decode() not in _VALIDATORS.values()}
            )
        headers = as_headers(header_pairs(task.headers))
        headers.update({name: values for name, values in response.headers.items() if name not in _OF_THE_BODY})
        visit.reply = Reply(200, headers, body)
        self.crawler.stats.inc_value("revalidate/not_modified")
        return as_response(response.url, visit.reply, self._wants_bytes, ["not_modified"])

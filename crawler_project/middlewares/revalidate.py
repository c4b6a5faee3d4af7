"""Asks whether a saved copy is still good, in place of fetching it again."""

from scrapy import Request
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from crawler_project.run.component import Component
from crawler_project.run.visit import visit_of
from crawler_project.store.records import header, header_pairs

_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class RevalidateMiddleware(Component):
    """A 304 becomes the saved response, so its links, its item and the plug-ins work as for a 200.

    A file that is missing, or does not match its digest, is asked for whole.
    """

    def process_request(self, request: Request) -> None:
        visit = visit_of(request)
        if not visit or not visit.task.path:
            return
        task = visit.task
        known = {ask: value for name, ask in _VALIDATORS.items() if (value := header(task.headers, name))}
        visit.saved_body = self.crawl.bodies.read(visit.task.path, task.sha256)
        if visit.saved_body is not None:
            raw = {name: value.encode("latin-1") for name, value in known.items()}
            # aiohttp sends only UTF-8, and an altered validator might match another version.
            request.headers.update({name: v for name, v in raw.items() if v.decode(errors="ignore").encode() == v})

    def process_response(self, request: Request, response: Response) -> Response:
        visit = visit_of(request)
        if response.status != 304 or not visit or visit.saved_body is None:
            return response
        headers = Headers()
        for name, value in header_pairs(visit.task.headers):
            headers.appendlist(name, value.encode("latin-1"))
        headers.update({name: response.headers[name] for name in _VALIDATORS if name in response.headers})
        kind = responsetypes.from_args(headers=headers, body=visit.saved_body)
        self.crawler.stats.inc_value("revalidate/not_modified")
        return kind(response.url, status=200, headers=headers, body=visit.saved_body, flags=["not_modified"])

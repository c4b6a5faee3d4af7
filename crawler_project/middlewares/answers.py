"""While pages are rendered, the server sees each URL once, whether the browser or the frontier asks first."""

import asyncio

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from crawler_project.net.faults import is_passing
from crawler_project.net.headers import as_headers, as_pairs
from crawler_project.net.responses import as_response
from crawler_project.net.ticket import Purpose, Reply, Ticket, ticket_of
from crawler_project.run.component import Component
from crawler_project.run.media_types import Wants, media_type_of
from crawler_project.run.tickets import Visit
from crawler_project.store.body import Body
from crawler_project.store.names import file_name

_SHARED = (Purpose.PAGE, Purpose.ASSET, Purpose.BROWSER)
_LARGEST = 64_000_000  # bytes


class AnswersMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if self.crawl.answers is None:
            raise NotConfigured
        self._answers, self._wants = self.crawl.answers, Wants(self.crawl.options, self.crawl.rules)
        self._under_way: dict[str, asyncio.Future[object]] = {}

    async def process_request(self, request: Request) -> Response | None:
        if not (ticket := _shared(request)):
            return None
        url = request.url
        while (other := self._under_way.get(url)) and not other.done():
            await asyncio.wait([other])
        # A redirect is asked for again only when the frontier walks a loop, in the hope of another answer.
        again = isinstance(ticket, Visit) and (ticket.task.attempts or ticket.resent)
        if not again and (answer := self._answers.get(url)):
            ticket.reply = Reply(answer.status, as_headers(answer.headers), Body.of(answer.body))
            return as_response(url, ticket.reply, True, ["cached"])
        task = self._under_way[url] = asyncio.current_task()  # type: ignore[assignment]
        assert task
        task.add_done_callback(lambda task: self._under_way.get(url) is task and self._under_way.pop(url))
        return None

    def process_response(self, request: Request, response: Response) -> Response:
        ticket = _shared(request)
        if not (ticket and ticket.reply) or {"cached", "download_stopped"} & set(response.flags):
            return response
        if not is_passing(response, self.crawl.options.retry_http_codes) and ticket.reply.body.size < _LARGEST:
            body = ticket.reply.body
            self._answers.put(
                request.url, response.status, as_pairs(response.headers), body, self._path(ticket, response, body)
            )
        return response

    def _path(self, ticket: Ticket, response: Response, body: Body) -> str | None:
        if not isinstance(ticket, Visit) or response.status != 200:
            return None
        kind = media_type_of(ticket.task, response.headers, body.head)
        return file_name(ticket.task.url, kind) if self._wants.keeps(ticket.task, kind) else None


def _shared(request: Request) -> Ticket | None:
    ticket = ticket_of(request)
    return ticket if ticket and ticket.purpose in _SHARED and request.method == "GET" else None

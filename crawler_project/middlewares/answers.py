"""While pages are rendered, the server sees each request once, whether the browser or the frontier asks first."""

import asyncio
import json
import re

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from crawler_project.net.faults import is_passing
from crawler_project.net.headers import as_headers, as_pairs, header_text, variant_of
from crawler_project.net.responses import as_response
from crawler_project.net.ticket import Purpose, Reply, Ticket, ticket_of
from crawler_project.run.crawl import Component
from crawler_project.run.media_types import Wants, media_type_of
from crawler_project.run.tickets import Visit
from crawler_project.store.answers import Answer
from crawler_project.store.body import Body
from crawler_project.store.names import file_name
from crawler_project.web.media import HTML, declared_type
from crawler_project.web.roles import DATA, PAGE

_SHARED = (Purpose.PAGE, Purpose.ASSET, Purpose.BROWSER)
_ANY = "*/*"
# What any client sends of its own accord. Every other header was set for a purpose.
_AMBIENT = re.compile(
    rb"Accept(?:-Encoding|-Language)?|User-Agent|Referer|Origin|Cookie|Cache-Control|Pragma|Priority|(?:If|Sec|Proxy|Upgrade)-.*"
)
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
        if answer := self._answer_for(ticket):
            # The cookies that it set are in the jar already, and may have been replaced since.
            headers = as_headers(pair for pair in answer.headers if pair[0] != "Set-Cookie")
            ticket.reply, ticket.archived = Reply(answer.status, headers, Body.of(answer.body)), answer.archived
            return as_response(url, ticket.reply, True, ["cached"])
        task = self._under_way[url] = asyncio.current_task()  # type: ignore[assignment]
        assert task
        task.add_done_callback(lambda task: self._under_way.get(url) is task and self._under_way.pop(url))
        return None

    def _answer_for(self, ticket: Ticket) -> Answer | None:
        request = ticket.request
        if isinstance(ticket, Visit) and (ticket.task.attempts or ticket.resent):
            return None  # the frontier walks a loop of redirects again, in the hope of another answer
        # What the frontier is to save of a script's call is the answer that the script got.
        takes_any = isinstance(ticket, Visit) and ticket.task.roles & (DATA | PAGE) == DATA
        for variant, status, headers in self._answers._variants(request.url):
            is_refusal = status in (401, 403) and ticket.purpose == Purpose.BROWSER  # it may have signed in since
            if takes_any or (not is_refusal and self._fits(request, variant, status, dict(headers))):
                return self._answers.get(request.url, variant)
        return None

    def _fits(self, request: Request, variant: str, status: int, headers: dict[str, str]) -> bool:
        (wanted, rest), vary = json.loads(variant), headers.get("Vary", "")
        now_wanted, now_rest = self._variant(request, vary)
        # Many servers choose by Accept without saying so.
        got = declared_type(headers.get("Content-Type", ""))
        is_usual = wanted in (_ANY, HTML[0]) and "accept" not in re.findall(r"[\w-]+", vary.lower())
        is_open = now_wanted == _ANY or status >= 300 or (now_wanted == HTML[0] and not got.endswith(("json", "xml")))
        return rest == now_rest and (now_wanted in (wanted, got) or (is_usual and is_open))

    def _variant(self, request: Request, vary: str) -> tuple[str, str]:
        """The media type that a request wants most, and a digest of its other headers that may choose the answer."""
        names = [name.decode("latin-1") for name in request.headers if not _AMBIENT.fullmatch(name)]
        if "cookie" in vary.lower():
            names.append("Cookie")
        headers = request.headers.copy()
        if "Cookie" in names:  # the middleware that adds it comes later
            headers["Cookie"] = self.crawl.door.jars[request.meta.get("cookiejar")].header_for(request.url)
        wanted = re.split("[,;]", header_text(headers, "Accept"))[0].strip().lower()
        return _ANY if wanted in ("", "text/css") or wanted.startswith("image/") else wanted, variant_of(
            names, headers
        ) or ""

    def process_response(self, request: Request, response: Response) -> Response:
        ticket = _shared(request)
        if not (ticket and ticket.reply) or {"cached", "download_stopped"} & set(response.flags):
            return response
        if not is_passing(response, self.crawl.options.retry_http_codes) and ticket.reply.body.size < _LARGEST:
            body, variant = ticket.reply.body, json.dumps(self._variant(request, header_text(response.headers, "Vary")))
            path = self._path(ticket, response, body)
            self._answers.put(
                request.url, response.status, as_pairs(response.headers), body, path, ticket.archived, variant
            )
        return response

    def _path(self, ticket: Ticket, response: Response, body: Body) -> str | None:
        if not isinstance(ticket, Visit) or response.status != 200:
            return None
        kind = media_type_of(ticket.task, response.headers, body)
        return file_name(ticket.task.url, kind) if self._wants.keeps(ticket.task, kind) else None


def _shared(request: Request) -> Ticket | None:
    ticket = ticket_of(request)
    return ticket if ticket and ticket.purpose in _SHARED and request.method == "GET" else None

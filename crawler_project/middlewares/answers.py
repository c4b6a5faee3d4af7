"""While pages are rendered, the server sees each request once, whether the browser or the frontier asks first."""

import asyncio
import json
import re
from hashlib import sha256
from typing import NamedTuple

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Headers, Response

from crawler_project.crawling.crawl import Component
from crawler_project.crawling.media_types import Wants, media_type_of
from crawler_project.crawling.visit import Visit
from crawler_project.net.browser_requests import Access, browser_request
from crawler_project.net.context import Purpose, Reply, RequestContext, context_of
from crawler_project.net.cookies import to_send
from crawler_project.net.faults import is_passing
from crawler_project.net.messages import as_headers, as_pairs, as_response, header_text, variant_of
from crawler_project.policy.sampling import Score
from crawler_project.store.answers import CachedResponse
from crawler_project.store.body import Body
from crawler_project.store.names import file_name
from crawler_project.web import urls
from crawler_project.web.media import HTML, declared_type
from crawler_project.web.roles import DATA

_SHARED = (Purpose.PAGE, Purpose.ASSET, Purpose.BROWSER)
_ANY = "*/*"
# Headers that any client sends by default. Any other was set on purpose, and may change the response.
_AMBIENT = re.compile(
    rb"Accept(?:-Encoding|-Language)?|User-Agent|Referer|Origin|Cookie|Cache-Control|Pragma|Priority|(?:If|Sec|Proxy|Upgrade)-.*"
)
_LARGEST = 64_000_000  # bytes
_DATA_TYPES = ("json", "xml", "javascript", "plain", "csv")  # suffixes; a request for HTML may get a page instead
_PARTIAL = (206, 416)  # answers to a Range


class _Variant(NamedTuple):
    """The parts of a request that the response may depend on."""

    wanted: str  # the media type that it wants most
    headers: str  # a digest of those that were set for a purpose, or that the answer's Vary names
    withheld: str  # the name of its `Access`, if that kept the user's session from it
    cookies: str
    origin: str  # the Origin header, if the request is cross-origin
    preferences: str | None  # a script's Accept and Accept-Language in full


class AnswersMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if self.crawl.answers is None:
            raise NotConfigured
        self._answers, self._wants = self.crawl.answers, Wants(self.crawl.options, self.crawl.rules)
        self._under_way: dict[str, asyncio.Future[object]] = {}

    async def process_request(self, request: Request) -> Response | None:
        if not (self._answers.is_in_use and (context := _shared(request))):
            return None
        url = _key(request)
        while (other := self._under_way.get(url)) and not other.done():
            await asyncio.wait([other])
        if answer := self._answer_for(context):
            # The cookies that it set are in the jar already, and may have been replaced since.
            headers = as_headers(pair for pair in answer.headers if pair[0] != "Set-Cookie")
            if terms := browser_request(request):
                terms.set_earlier = [value.encode("latin-1") for name, value in answer.headers if name == "Set-Cookie"]
            context.reply, context.archived = Reply(answer.status, headers, Body.of(answer.body)), answer.archived
            return as_response(request.url, context.reply, True, ["cached"])
        task = self._under_way[url] = asyncio.current_task()  # type: ignore[assignment]
        assert task
        task.add_done_callback(lambda task: self._under_way.get(url) is task and self._under_way.pop(url))
        return None

    def _answer_for(self, context: RequestContext) -> CachedResponse | None:
        request = context.request
        if isinstance(context, Visit) and (context.task.attempts or context.resent):
            return None  # the frontier walks a loop of redirects again, in the hope of another answer
        if isinstance(context, Visit) and context.task.score == Score.ASKED_AGAIN:
            return None
        # What the frontier is to save of a script's call is the answer that the script got.
        task = context.task if isinstance(context, Visit) else None
        takes_any = task and task.roles & DATA and not self.crawl.rules.is_page(task.url, task.roles)
        for variant, status, pairs in self._answers.variants(_key(request)):
            if (takes_any and status not in _PARTIAL) or self._fits(request, variant, status, as_headers(pairs)):
                return self._answers.get(_key(request), variant)
        return None

    def _fits(self, request: Request, variant: str, status: int, headers: Headers) -> bool:
        then, now, terms = _Variant(*json.loads(variant)), self._variant(request, headers), browser_request(request)
        is_fresh = _is_fresh(headers)
        if terms and (status in (401, 403) or (terms.is_repeat and not is_fresh)):
            return False  # the page may have signed in since, or is polling for a change
        by_script = bool(terms and terms.by_script)
        minds_cookies = "Cookie" in _vary(headers) or (by_script and not is_fresh)
        return (
            (then.headers, then.withheld) == (now.headers, now.withheld)
            and (then.cookies == now.cookies or not minds_cookies)
            # Many servers send their CORS headers only when they are asked, and without a Vary.
            and (now.origin in ("", then.origin) or header_text(headers, "Access-Control-Allow-Origin") == "*")
            and (None in (then.preferences, now.preferences) or then.preferences == now.preferences)
            and _is_acceptable(then.wanted, now.wanted, status, headers, by_script=by_script)
        )

    def _variant(self, request: Request, answer: Headers) -> _Variant:
        sent, terms = request.headers, browser_request(request)
        names = [name.decode("latin-1") for name in sent if not _AMBIENT.fullmatch(name)]
        names += _vary(answer) & {"Referer"}
        accept, origin = header_text(sent, "Accept"), header_text(sent, "Origin")
        wanted = re.split("[,;]", accept)[0].strip().lower()
        # The middleware that adds the cookies comes later. Those that the answer sets differ each time.
        renewed = {value.partition(b"=")[0].strip() for value in answer.getlist("Set-Cookie")}
        jar = self.crawl.admission.jars[request.meta.get("cookiejar")]
        cookies = sorted(pair for pair in to_send(request, jar) if pair[0] not in renewed)
        return _Variant(
            _ANY if wanted in ("", "text/css") or wanted.startswith("image/") else wanted,
            variant_of(names, sent) or "",
            self._withheld(request),
            sha256(repr(cookies).encode()).hexdigest()[:16],
            "" if origin == urls.origin_of(request.url) else origin,
            f"{accept} {header_text(sent, 'Accept-Language')}" if terms and terms.by_script else None,
        )

    def _withheld(self, request: Request) -> str:
        """A page that may not use the session must not get what the session has fetched, nor the reverse."""
        terms, admission = browser_request(request), self.crawl.admission
        if not terms or terms.access == Access.SAME_SITE:
            return ""
        has_session = admission.jars[None].cookies_for(request.url) or "Cookie" in admission.credentials.headers_for(
            request.url
        )
        return terms.access.name if has_session else ""

    def process_response(self, request: Request, response: Response) -> Response:
        context = _shared(request) if self._answers.is_in_use else None
        if not (context and context.reply) or {"cached", "download_stopped"} & set(response.flags):
            return response
        if not is_passing(response, self.crawl.options.retry_http_codes) and context.reply.body.size < _LARGEST:
            body, variant = context.reply.body, json.dumps(self._variant(request, response.headers))
            path = self._path(context, response, body)
            self._answers.put(
                _key(request), response.status, as_pairs(response.headers), body, path, context.archived, variant
            )
        return response

    def _path(self, context: RequestContext, response: Response, body: Body) -> str | None:
        if not isinstance(context, Visit) or response.status != 200:
            return None
        kind = media_type_of(context.task, response.headers, body)
        return file_name(context.task.url, kind) if self._wants.keeps(context.task, kind) else None


def _shared(request: Request) -> RequestContext | None:
    context = context_of(request)
    if not (context and context.purpose in _SHARED and request.method in ("GET", "OPTIONS")):
        return None
    is_conditional = context.purpose == Purpose.BROWSER and any(name.startswith(b"If-") for name in request.headers)
    return None if is_conditional else context


def _key(request: Request) -> str:
    return request.url if request.method == "GET" else f"{request.method} {request.url}"


def _vary(headers: Headers) -> set[str]:
    return {name.strip().title() for value in headers.getlist("Vary") for name in value.decode("latin-1").split(",")}


def _is_fresh(headers: Headers) -> bool:
    """Whether a browser's cache would give this answer again."""
    control = header_text(headers, "Cache-Control").lower()
    return bool(re.search(r"max-age=0*[1-9]", control)) and not re.search("no-cache|no-store", control)


def _is_acceptable(then: str, now: str, status: int, headers: Headers, *, by_script: bool) -> bool:
    """Whether the answer to a request for one media type serves for another. Many servers choose without a Vary."""
    got = declared_type(header_text(headers, "Content-Type"))
    if now in (then, got):
        return True
    if then not in (_ANY, HTML[0]) or "Accept" in _vary(headers) or (by_script and got in HTML):
        return False
    return now == _ANY or status >= 300 or (now == HTML[0] and not got.endswith(_DATA_TYPES))

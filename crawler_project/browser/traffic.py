"""One page's requests: each is answered by the crawl's downloader, or noted for the frontier, or refused.

The browser applies the Fetch standard to the answers (see interception.py) and to the cookies (see cookies.py).
"""

import asyncio
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from playwright import async_api as playwright
from scrapy import Request
from scrapy.http import Response

from crawler_project.browser.cookies import PageCookies
from crawler_project.browser.interception import Route
from crawler_project.classify.error_page import data_says_error
from crawler_project.net.admission import Admission
from crawler_project.net.browser_requests import KEY, BrowserRequest
from crawler_project.net.context import Purpose, RequestContext
from crawler_project.net.faults import is_bot_check, is_passing, status_cause, verdict_on
from crawler_project.net.messages import as_pairs
from crawler_project.net.probes import Download
from crawler_project.policy.calls import Post, only_reports
from crawler_project.store.captures import Capture
from crawler_project.store.records import State
from crawler_project.web import urls
from crawler_project.web.encoding import html_encoding
from crawler_project.web.reasons import Reason
from crawler_project.web.roles import ASSET, DATA, ENDORSED, PAGE, REFRESH

# A 1x1 GIF that stands in for images. The frontier fetches the real ones later; waiting for them would hold the tab.
_PIXEL = bytes.fromhex("47494638396101000100800000000000ffffff21f90401000000002c00000000010001000002024401003b")
_MARKER = "/.sitecrawl-marker"  # what settle.js asks for, to learn that we have caught up with the page
_NOT_NEEDED = ("font", "media", "texttrack", "manifest")
_CALLS = ("fetch", "xhr")
_NOT_SENT = ("host", "cookie", "content-length", "connection", "accept-encoding", "user-agent")
_NOT_GIVEN = ("Content-Encoding", "Transfer-Encoding", "Set-Cookie", "Alt-Svc")
# A script may read these. On any other answer they would make the browser leave, download, preload or cache.
_ONLY_FOR_CALLS = ("Refresh", "Link", "Content-Disposition", "Cache-Control", "Content-Length")
_NO_STORE = ("Cache-Control", "no-store")  # so that each page asks for all that it uses
_TOKEN_HEADER = re.compile("auth|token|session|jwt")
_MOST_REQUESTS = 2000
_MOST_REPEATS = 10  # of one call that go to the server; later ones get the last answer
_NEXT_STEP = 0.5  # seconds in which the browser acts on a redirect or a preflight, unless it refuses to
_POLL_AFTER = 25  # requests for one path, each after the last was answered
_LONG_POLL = 5.0  # seconds for which a server may hold a call before the page stops waiting for it


class Traffic:
    """With `pictures`, the page gets its real images and fonts, as a screenshot needs."""

    def __init__(
        self,
        page: Capture,
        admission: Admission,
        download: Download,
        in_scope: Callable[[str], bool],
        *,
        pictures: bool = False,
    ) -> None:
        self._capture, self._admission, self._download, self._in_scope = page, admission, download, in_scope
        self.storage, self.cookies, self._pictures = admission.storage, PageCookies(page.url, admission), pictures
        self.links: dict[str, int] = {}
        self.unsent: str | None = None  # the first call that was kept back because it may act
        self.failures: dict[str, str] = {}  # by URL, how the last try of a call to the page's own site failed
        self.has_called = False  # whether a script has called the page's own site
        self.refused: dict[str, int] = {}  # URLs that the page's own site denied, with each response's size
        self.asked = 0  # requests that the page waits for
        self.paced = 0.0  # seconds that these requests may have spent in the crawl's own delays
        self._served, self._requests, self._script_bytes = False, 0, 0
        self._open: dict[Route, RequestContext | None] = {}  # a call's context, to tell how long it has been held
        self._answered: Counter[str] = Counter()
        self._repeats: Counter[str] = Counter()  # answers to each URL that may be different the next time
        self._expected: dict[str, asyncio.Event] = {}  # the requests that redirects and preflights lead to
        self._changed = asyncio.Event()

    async def quiet(self) -> None:
        """Waits for the requests that may add to the page."""
        while any(
            not (context and context.started and time.monotonic() > context.started + _LONG_POLL)
            for context in self._open.values()
        ):
            self._changed.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), 0.5)

    def news(self) -> dict[str, Any]:
        """What settle.js needs to tell whether the page is quiet. A large script runs some time after it arrives."""
        size, self._script_bytes = self._script_bytes, 0
        return {"scriptBytes": size, "held": len(self._open), "marker": _MARKER}

    def expect_more(self) -> None:
        """After a scroll or a press, one more request for a path is the next part of a list, and not polling."""
        self._answered.clear()

    def shortfall(self) -> str | None:
        """What the page asked for and did not get, by our own limits."""
        if self._requests > _MOST_REQUESTS:
            return f"it made more than {_MOST_REQUESTS:,} requests"
        return f"a request had no answer after {_LONG_POLL:g} s" if self._open else None

    def note_pages(self, found: Iterable[str], kind: int = PAGE) -> None:
        for url in filter(None, map(urls.resolve, found)):
            self.links[url] = self.links.get(url, 0) | kind

    async def answer(self, route: Route, page: playwright.Page) -> None:
        url, kind = route.url, route.kind
        if url.endswith(_MARKER):
            return await route.fulfill(204, [_NO_STORE])
        self._requests += 1
        if expected := self._expected.pop(url, None):
            expected.set()
        if not self._served:
            if kind == "document":
                self._served = True
                return await self._serve_page(route)
        elif self._requests > _MOST_REQUESTS or not url.startswith(urls.WEB) or _is_tab_icon(route):
            pass
        elif route.method != "GET":
            if self._may_send(route):
                return await self._fetch(route, page)
        elif kind == "document":
            self.note_pages([url], PAGE if route.is_in_frame else PAGE | REFRESH | ENDORSED)
            if route.is_in_frame and self._in_scope(url):
                return await self._fetch(route, page)
        elif kind == "image" or kind in _NOT_NEEDED:
            self.note_pages([url], ASSET)
            if self._pictures and kind in ("image", "font"):
                return await self._fetch(route, page)
            if kind == "image":
                return await _serve_pixel(route)
        elif kind not in ("eventsource", "ping", "websocket"):
            self.note_pages([url], ASSET | DATA)
            return await self._fetch(route, page)
        return await route.abort("aborted")

    def _may_send(self, route: Route) -> bool:
        """For any method but GET."""
        if route.kind not in (*_CALLS, "preflight"):
            return False
        method = route.headers["access-control-request-method"] if route.kind == "preflight" else route.method
        if method != "POST" or route.kind == "preflight":
            return method in ("GET", "HEAD", "POST")
        rules, with_session = self._admission.rules, self._carries_session(route)
        if rules.actions.allows_post(Post(route.url, route.headers, route.body), with_session=with_session):
            return True
        self._note_unsent(route)
        return False

    def _note_unsent(self, route: Route) -> None:
        """Records the first call that was blocked. Excluded URLs and analytics do not count: no page needs them."""
        is_needless = self._admission.rules.exclude.refuse(route.url, 0, 0) or only_reports(route.url)
        if route.kind in _CALLS and self._carries_session(route) and not is_needless:
            self.unsent = self.unsent or route.url.partition("?")[0]

    def _carries_session(self, route: Route) -> bool:
        """Another site gets no cookie, but a script may hand it a token of the user's."""
        if not self._admission.rules.actions.signed_in:
            return False
        has_token = self.storage or any(_TOKEN_HEADER.search(name) for name in route.headers)
        return bool(has_token) or not self.cookies.is_foreign(route.url)

    def _note_answer(self, route: Route, response: Response) -> None:
        self.has_called |= route.kind in _CALLS and not self.cookies.is_foreign(route.url)
        self.failures.pop(route.url, None)
        if is_passing(response, self._admission.options.retry_http_codes) or (
            response.status != 200 and is_bot_check(response)
        ):
            self._note_failure(route, f"it answered {status_cause(response.status).detail}")
        is_refused = response.status in (401, 403, 404) or (route.kind in _CALLS and data_says_error(response.body))
        if is_refused and not self.cookies.is_foreign(route.url):
            self.refused[route.url] = len(response.body)

    def _note_failure(self, route: Route, how: str) -> None:
        """Records a failed call or script of the page's own site. Those of other sites are mostly ads or analytics."""
        if route.kind in (*_CALLS, "script") and not self.cookies.is_foreign(route.url):
            self.failures[route.url] = how

    async def _serve_page(self, route: Route) -> None:
        capture = self._capture
        body = capture.body.read()
        encoding = html_encoding(body, capture.header("Content-Type"), capture.url)
        headers = [pair for pair in _for_browser(capture.headers, route) if pair[0] != "Content-Type"]
        await route.fulfill(200, [*headers, ("Content-Type", f"{capture.media_type}; charset={encoding}")], body)

    async def _fetch(self, route: Route, page: playwright.Page) -> None:
        path = route.url.partition("?")[0]
        if self._answered[path] < _POLL_AFTER:
            self.asked += 1
            self._open[route] = None
        rounds = self._answered[path]
        try:
            terms = self.cookies.terms(
                route.url, route.headers.get("cookie", ""), by_script=route.kind in _CALLS,
                is_repeat=route.method == "GET" and 0 < self._repeats[route.url] <= _MOST_REPEATS,
            )  # fmt: skip
            try:
                response = await self._send(route, terms)
            except Exception as error:  # a rule, robots.txt or the network; the frontier records which
                if (verdict := verdict_on(error)).state == State.FAILED:
                    self._note_failure(route, verdict.cause.reason.meaning)
                elif verdict.cause.reason == Reason.ACTS:
                    self._note_unsent(route)
                return await route.abort("failed")
            self._note_answer(route, response)
            await self._deliver(route, page, terms, response)
        finally:
            self._answered[path] = max(self._answered[path], rounds + (route.kind != "preflight"))
            self._open.pop(route, None)
            self._changed.set()

    async def _send(self, route: Route, terms: BrowserRequest) -> Response:
        url = urls.without_userinfo(route.url)
        headers = {n: v for n, v in route.headers.items() if n not in _NOT_SENT and not n.startswith("sec-ch-")}
        if "range" in headers:  # a part of a compressed body could not be unpacked
            headers["accept-encoding"] = "identity"
        meta = {"verbatim_url": True, "dont_redirect": True, KEY: terms}
        request = Request(url, method=route.method, headers=headers, body=route.body, meta=meta)
        context = RequestContext(Purpose.BROWSER, request)
        if route in self._open and route.kind in _CALLS:
            self._open[route] = context
        if terms.is_repeat or url not in self._admission.hosts.answered:
            self.paced += self._admission.hosts.get(urls.host_of(url)).pace.delay * self._admission.options.render_tabs
        return await self._download(request)

    async def _deliver(self, route: Route, page: playwright.Page, terms: BrowserRequest, response: Response) -> None:
        headers = _for_browser(as_pairs(response.headers), route)
        if route.method != "HEAD":  # the body has been unpacked
            headers = [(n, str(len(response.body)) if n == "Content-Length" else v) for n, v in headers]
        set_cookies = terms.set_earlier or response.headers.getlist("Set-Cookie")
        if terms.uses_jar:
            await self.cookies.follow(page.context, route.url, set_cookies)
        else:  # the browser keeps those that the standard allows, until this page is done
            headers += [("Set-Cookie", value.decode("latin-1")) for value in set_cookies]
        self._script_bytes += len(response.body) * (route.kind == "script")
        following = _next_url(route, response)
        self._repeats[route.url] += route.method == "GET" and bool(terms.by_script or following)
        expected = self._expected.setdefault(following, asyncio.Event()) if following else None
        await route.fulfill(response.status, headers, response.body)
        if expected:  # or the page would look quiet between the two requests
            with suppress(TimeoutError):
                await asyncio.wait_for(expected.wait(), _NEXT_STEP)


def _next_url(route: Route, response: Response) -> str | None:
    if route.kind == "preflight":
        return route.url
    if 300 <= response.status < 400 and (location := response.headers.get("Location")):
        return urls.resolve(urls.from_header(location), route.url)
    return None


def _is_tab_icon(route: Route) -> bool:
    """A full Chromium asks for it of its own accord."""
    return route.kind == "other" and route.headers.get("accept", "").startswith("image/")


async def _serve_pixel(route: Route) -> None:
    """The placeholder holds nothing private, so CORS allows any origin to read it."""
    consent = {
        "Access-Control-Allow-Origin": route.headers.get("origin", "*"),
        "Access-Control-Allow-Credentials": "true",
    }
    await route.fulfill(200, [("Content-Type", "image/gif"), _NO_STORE, *consent.items()], _PIXEL)


def _for_browser(headers: Iterable[tuple[str, str]], route: Route) -> list[tuple[str, str]]:
    given = [(name, value) for name, value in headers if name not in _NOT_GIVEN]
    return given if route.kind in _CALLS else [*(pair for pair in given if pair[0] not in _ONLY_FOR_CALLS), _NO_STORE]

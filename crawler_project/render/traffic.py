"""One page's requests: each is answered through the door, or noted for the frontier, or refused."""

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

from crawler_project.net.door import Door
from crawler_project.net.headers import as_pairs
from crawler_project.net.probes import Download
from crawler_project.net.ticket import Purpose, Ticket
from crawler_project.store.captures import Capture
from crawler_project.web import urls
from crawler_project.web.encoding import html_encoding
from crawler_project.web.roles import ASSET, DATA, ENDORSED, PAGE, REFRESH

# The frontier fetches these later. Decoding them would tell nothing, and waiting for them would hold the tab.
_PIXEL = bytes.fromhex("47494638396101000100800000000000ffffff21f90401000000002c00000000010001000002024401003b")
_MARKER = "/.sitecrawl-marker"  # what settle.js asks for, to learn that we have caught up with the page
_NOT_NEEDED = ("font", "media", "texttrack", "manifest")
_CALLS = ("fetch", "xhr")
_NOT_SENT = (
    "host",
    "cookie",
    "content-length",
    "connection",
    "accept-encoding",
    "user-agent",
    "range",
    "if-",
    "sec-ch-",
    ":",
)
_NOT_GIVEN = (
    "Content-Length",
    "Content-Encoding",
    "Transfer-Encoding",
    "Set-Cookie",
    "Refresh",
    "Link",
    "Content-Disposition",
    "Alt-Svc",
)
_MUTATION = re.compile(rb'"query"\s*:\s*"(?:\s|\\[nrt])*mutation\b|^\s*mutation\b')
_MOST_REQUESTS, _MOST_REDIRECTS = 2000, 10
_POLL_AFTER = 25  # requests for one path, each after the last was answered
_LONG_POLL = 5.0  # seconds for which a server may hold a call before the page stops waiting for it


class Traffic:
    def __init__(self, page: Capture, door: Door, download: Download, in_scope: Callable[[str], bool]) -> None:
        self._capture, self._door, self._download, self._in_scope = page, door, download, in_scope
        self._storage = door._storage
        self.links: dict[str, int] = {}
        self.asked = 0  # requests that the page waits for
        self.paced = 0.0  # seconds that these may have waited for their turns
        self._served, self._requests, self._script_bytes = False, 0, 0
        self._open: dict[playwright.Route, Ticket | None] = {}  # a call's ticket, to tell how long it has been held
        self._answered: Counter[str] = Counter()
        self._changed = asyncio.Event()

    async def quiet(self) -> None:
        """Waits for the requests that may add to the page."""
        while any(
            not (ticket and ticket.started and time.monotonic() > ticket.started + _LONG_POLL)
            for ticket in self._open.values()
        ):
            self._changed.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), 0.5)

    def news(self) -> dict[str, Any]:
        """For the page's own judgement of its quiet: a large script runs some time after it has come."""
        size, self._script_bytes = self._script_bytes, 0
        return {"scriptBytes": size, "held": len(self._open), "marker": _MARKER}

    def note_pages(self, found: Iterable[str], kind: int = PAGE) -> None:
        for url in filter(None, map(urls.resolve, found)):
            self.links[url] = self.links.get(url, 0) | kind

    def cookies_for_scripts(self) -> list[Any]:
        url, jar = self._capture.url, self._door.jars.get(None)
        readable = [
            c for c in (jar.cookies_for(url) if jar else ()) if not c.http_only and (c.name + c.value).isascii()
        ]
        return [
            {"name": c.name.decode(), "value": c.value.decode(), "url": urls.origin_of(url)} for c in readable if c.name
        ]

    async def answer(self, route: playwright.Route, page: playwright.Page) -> None:
        request = route.request
        url, kind = request.url, request.resource_type
        if url.endswith(_MARKER):
            return await route.fulfill(status=204)
        self._requests += 1
        if not self._served:
            if request.is_navigation_request():
                self._served = True
                return await self._serve_page(route)
        elif self._requests > _MOST_REQUESTS or not url.startswith(urls.WEB):
            pass
        elif request.method != "GET":
            if kind in _CALLS and _only_asks(request):
                return await self._fetch(route)
        elif kind == "document":
            is_frame = _frame_of(request) not in (None, page.main_frame)
            self.note_pages([url], PAGE if is_frame else PAGE | REFRESH | ENDORSED)
            if is_frame and self._in_scope(url):
                return await self._fetch(route)
        elif kind == "image" or kind in _NOT_NEEDED:
            self.note_pages([url], ASSET)
            if kind == "image":
                return await route.fulfill(body=_PIXEL, content_type="image/gif")
        elif kind not in ("eventsource", "ping", "websocket"):
            self.note_pages([url], ASSET | DATA)
            return await self._fetch(route)
        return await route.abort("aborted")

    async def _serve_page(self, route: playwright.Route) -> None:
        capture = self._capture
        body = capture.body.read()
        encoding = html_encoding(body, capture.header("Content-Type"), capture.url)
        headers = _for_browser(capture.headers) | {"Content-Type": f"{capture.media_type}; charset={encoding}"}
        await route.fulfill(headers=headers, body=body)

    async def _fetch(self, route: playwright.Route) -> None:
        path = route.request.url.partition("?")[0]
        if self._answered[path] < _POLL_AFTER:
            self.asked += 1
            self._open[route] = None
        rounds = self._answered[path]
        try:
            response = await self._through_redirects(route)
        except Exception:  # a rule, robots.txt or the network; the frontier records which
            response = None
        try:
            if response is None:
                await route.abort("failed")
            else:
                self._script_bytes += len(response.body) * (route.request.resource_type == "script")
                await route.fulfill(
                    status=response.status, headers=_for_browser(as_pairs(response.headers)), body=response.body
                )
        finally:
            self._answered[path] = max(self._answered[path], rounds + 1)
            self._open.pop(route, None)
            self._changed.set()

    async def _through_redirects(self, route: playwright.Route) -> Response | None:
        """The browser would follow a redirect without asking us again."""
        asked = route.request
        url, method, body = asked.url, asked.method, asked.post_data_buffer or b""
        headers = {name: value for name, value in asked.headers.items() if not name.startswith(_NOT_SENT)}
        for _ in range(_MOST_REDIRECTS):
            meta = {"verbatim_url": True, "dont_redirect": True}
            request = Request(
                url, method=method, headers=headers, body=body, meta=meta, cookies=self._script_cookies(asked, url)
            )
            ticket = Ticket(Purpose.BROWSER, request)
            if route in self._open and asked.resource_type in _CALLS:
                self._open[route] = ticket
            if url not in self._door.hosts.answered:
                self.paced += self._door.hosts.get(urls.host_of(url)).pace.delay * self._door.options.render_tabs
            response = await self._download(request)
            if not (300 <= response.status < 400 and (location := response.headers.get("Location"))):
                return response
            earlier, url = url, urls.plain(urls.resolve(urls.from_header(location), url) or "")
            if response.status not in (307, 308):
                method, body = "GET", b""
            if urls.origin_of(url) != urls.origin_of(earlier):
                headers.pop("authorization", None)
        return None

    def _script_cookies(self, asked: playwright.Request, url: str) -> dict[Any, Any]:
        """Those that the page's scripts have set. The jar knows better of its own."""
        if url != asked.url or not (header := asked.headers.get("cookie")):
            return {}
        known = {cookie.name.decode("latin-1") for cookie in self._door.jars[None].cookies_for(url)}
        pairs = (pair.strip().partition("=") for pair in header.split(";"))
        return {name: value for name, _, value in pairs if name not in known}


def _only_asks(request: playwright.Request) -> bool:
    return request.method == "HEAD" or (
        request.method == "POST" and not _MUTATION.search(request.post_data_buffer or b"")
    )


def _frame_of(request: playwright.Request) -> playwright.Frame | None:
    with suppress(playwright.Error):  # a pop-up's is not there yet
        return request.frame
    return None


def _for_browser(headers: Iterable[tuple[str, str]]) -> dict[str, str]:
    return {name: value for name, value in headers if name not in _NOT_GIVEN and value.isascii()}

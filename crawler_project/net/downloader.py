"""Scrapy's downloader, with our admission in place of its queues."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection

from scrapy import Request, Spider, signals
from scrapy.core import downloader
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.internet.defer import Deferred

from crawler_project.config.options import Options
from crawler_project.net import scrapy_internals
from crawler_project.net.admission import Admission
from crawler_project.net.context import Purpose, RequestContext, context_of
from crawler_project.net.errors import Aborted, Refused
from crawler_project.web.text import shown_url
from crawler_project.web.urls import without_userinfo

logger = logging.getLogger(__name__)

# A request counts as stalled once it has waited both _LEAST_WAIT and _USUAL_WAITS times the mean latency.
_LOOK_EVERY, _LEAST_WAIT = 0.2, 1.0  # seconds
_USUAL_WAITS = 4  # so that a slow line, where every answer is late, is not loaded further
_SPARE_FOR_EACH, _MOST_SPARE = 6, 384  # most stalled requests: for each of CONCURRENT_REQUESTS, and in all

_MOST_HOLDS = 5000  # in one turn of the event loop, which must also renew the lease and hear Ctrl-C


class Stalls:
    """A request whose answer is unusually late stays open, but no longer counts in CONCURRENT_REQUESTS."""

    def __init__(self, options: Options, active: Collection[Request], wake: Callable[[], None]) -> None:
        self._active, self._wake = active, wake
        # A freed place must never let one host have more than CONCURRENT_REQUESTS.
        for_one_host = [int(slot.get("concurrency", 0)) for slot in options.download_slots.values()]
        is_wide = options.concurrent_requests > max([options.concurrent_requests_per_domain, *for_one_host])
        self._spare = min(options.concurrent_requests * _SPARE_FOR_EACH, _MOST_SPARE) if is_wide else 0
        self._usual_wait = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self.requests: set[Request] = set()

    def watch(self) -> None:
        if self._spare and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_LOOK_EVERY, self._look)

    def ended(self, request: Request) -> None:
        self.requests.discard(request)
        if wait := request.meta.get("download_latency"):
            self._usual_wait += (wait - self._usual_wait) / 16  # an exponential moving average

    def _look(self) -> None:
        self._timer, since = None, time.monotonic() - max(_LEAST_WAIT, self._usual_wait * _USUAL_WAITS)
        for request in self._active:
            context = context_of(request)
            if not context or context.reply:
                self.requests.discard(request)
            elif 0 < context.started < since and len(self.requests) < self._spare and request not in self.requests:
                self.requests.add(request)
                if context.on_stall:
                    context.on_stall()
                self._wake()
        if self._active:
            self.watch()


def admission_of(crawler: Crawler) -> Admission:
    return crawler.spider.crawl.admission  # type: ignore[union-attr]


class Downloader(downloader.Downloader):
    """Calls `on_done` for each finished request, with the replacement request if a middleware returned one."""

    on_done: Callable[[RequestContext, Request | None], None] | None = None

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._admission = admission_of(crawler)
        self._running: set[asyncio.Task[Response | Request]] = set()
        self._stalls = Stalls(self._admission.options, self.active, self._wake)
        self._holds = 0

    def _wake(self) -> None:
        scrapy_internals.wake(self.crawler.engine)

    @property
    def places_taken(self) -> int:
        return len(self.active) - len(self._stalls.requests)

    def needs_backout(self) -> bool:
        return 0 < self._holds < _MOST_HOLDS or 0 < self.total_concurrency <= self.places_taken

    def hold(self) -> None:
        """Looks full until the event loop's next turn, so that the engine takes the next seed at once.

        Otherwise it lets the loop turn after every seed, and each would get a commit of its own.
        """
        if not self._holds:
            asyncio.get_running_loop().call_soon(self._let_go)
        self._holds += 1

    def _let_go(self) -> None:
        self._holds = 0
        self._wake()

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        self._stalls.watch()
        result: Deferred[Response | Request] = Deferred()
        task = asyncio.create_task(self._through_middlewares(request))
        self._running.add(task)
        task.add_done_callback(lambda task: self._ended(task, request, result))
        return result

    async def _through_middlewares(self, request: Request) -> Response | Request:
        self._admission.present(request)
        return await self.middleware.download_async(self._transfer, request)

    async def _transfer(self, request: Request) -> Response:
        send, spider = self.signals.send_catch_log, self.crawler.spider
        context = context_of(request) or self._admission.present(request)
        host = await self._admission.enter(context)
        send(signals.request_reached_downloader, request=request, spider=spider)
        try:
            response = await self.handlers.download_request_async(request)
            send(signals.response_downloaded, response=response, request=request, spider=spider)
            return response
        finally:
            self._admission.leave(context, host)
            send(signals.request_left_downloader, request=request, spider=spider)

    def _ended(
        self, task: asyncio.Task[Response | Request], request: Request, result: Deferred[Response | Request]
    ) -> None:
        self._running.remove(task)
        self.active.discard(request)
        self._stalls.ended(request)
        error = Aborted("the crawl is stopping") if task.cancelled() else task.exception()
        answer = None if error else task.result()
        if self.on_done and (context := context_of(request)):
            self.on_done(context, answer if isinstance(answer, Request) else None)
        if isinstance(error, Refused) and (context := context_of(request)) and context.purpose == Purpose.PLUGIN:
            logger.info("A plug-in's request for %s was refused: %s.", shown_url(without_userinfo(request.url)), error)
        if answer is None:
            result.errback(error)
        else:
            result.callback(answer)

    def abort(self) -> None:
        """Cancels every download; their tasks go back to the frontier."""
        for task in self._running:
            task.cancel()

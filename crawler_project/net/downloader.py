"""Scrapy's downloader without its queues: the scheduler hands out only what may start at once."""

import asyncio
from collections.abc import Callable

from scrapy import Request, Spider, signals
from scrapy.core import downloader
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.internet.defer import Deferred

from crawler_project.net.errors import Settled
from crawler_project.run.visit import Visit, visit_of


class Downloader(downloader.Downloader):
    on_done: Callable[[Visit, Request | None], None]

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._running: set[asyncio.Task[Response | Request]] = set()

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        result: Deferred[Response | Request] = Deferred()
        task = asyncio.create_task(self.middleware.download_async(self._transfer, request))
        self._running.add(task)
        task.add_done_callback(lambda task: self._ended(task, request, result))
        return result

    async def _transfer(self, request: Request) -> Response:
        send, spider = self.signals.send_catch_log, self.crawler.spider
        send(signals.request_reached_downloader, request=request, spider=spider)
        try:
            response = await self.handlers.download_request_async(request)
            if "errand" in request.meta:
                request.meta["errand_answer"] = response
            send(signals.response_downloaded, response=response, request=request, spider=spider)
            return response
        finally:
            send(signals.request_left_downloader, request=request, spider=spider)

    def _ended(
        self, task: asyncio.Task[Response | Request], request: Request, result: Deferred[Response | Request]
    ) -> None:
        self._running.remove(task)
        self.active.discard(request)
        error = Settled("the crawl is stopping") if task.cancelled() else task.exception()
        answer = None if error else task.result()
        if visit := visit_of(request):
            if task.cancelled():
                visit.put_back()
            if isinstance(answer, Request):
                answer.meta["visit"] = visit
            self.on_done(visit, answer if isinstance(answer, Request) else None)
        if answer is None:
            result.errback(error)
        else:
            result.callback(answer)

    def abort(self) -> None:
        """Cancels every download; their tasks go back to the frontier."""
        for task in self._running:
            task.cancel()

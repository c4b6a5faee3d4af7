"""Runs beside the engine: trades finished work for new work with the frontier, and ends a crawl promptly."""

import asyncio
from collections.abc import Awaitable, Callable

from scrapy.crawler import Crawler

from crawler_project.crawling.crawl import Crawl
from crawler_project.errors import CrawlError
from crawler_project.net import scrapy_internals
from crawler_project.store.records import Demand, Supply

_TICK, _SHARED_TICK = 0.5, 0.2  # seconds; the first bounds the work that a kill can undo


class Exchange:
    """`demand` is asked before each trade, and `receive` is given its result."""

    def __init__(self, crawl: Crawl, demand: Callable[[], Demand], receive: Callable[[Supply], None]) -> None:
        self._worker, self._demand, self._receive = crawl.worker, demand, receive
        self._due = asyncio.Event()
        self._ending = self._broken = False
        self._task = asyncio.create_task(self._run())

    def hurry(self) -> None:
        self._due.set()

    async def _run(self) -> None:
        loop, tick = asyncio.get_running_loop(), _SHARED_TICK if self._worker.db.shared else _TICK
        while not self._broken:
            timer = loop.call_later(tick, self._due.set)
            await self._due.wait()
            timer.cancel()
            if self._ending:
                return
            await self._guarded(self._trade)

    async def _trade(self) -> None:
        demand = self._demand()
        self._due.clear()
        supply = await self._worker.trade(demand)
        self._receive(supply)
        if supply.busy:
            self._due.set()
            await asyncio.sleep(0)

    async def _guarded(self, step: Callable[[], Awaitable[None]]) -> None:
        try:
            await step()
        except Exception as error:
            # A batch has been lost, and later ones lean on it.
            self._broken = True
            self._worker.fail(error if isinstance(error, CrawlError) else CrawlError(f"Internal error: {error!r}"))
            if not isinstance(error, CrawlError):
                raise

    async def end(self) -> None:
        """Commits what is left, and gives back what was not done."""
        self._ending = True
        self._due.set()
        await self._task
        if not self._broken:
            await self._guarded(lambda: self._worker.leave(self._demand()))


_GRACE = 3.0  # seconds for downloads to end by themselves
_LOOK_EVERY = 0.1


async def watch_for_stop(crawler: Crawler, crawl: Crawl, abort_downloads: Callable[[], None]) -> None:
    """The engine alone would wait minutes for the requests in flight."""
    engine, worker = crawler.engine, crawl.worker
    closing = None
    while not scrapy_internals.is_closing(engine):
        if not closing and engine.running and (reason := _reason_to_stop(crawler, crawl)):
            closing = asyncio.create_task(engine.close_spider_async(reason=reason))
        await asyncio.sleep(_LOOK_EVERY)
    worker.wait_up_to(0)
    await asyncio.sleep(0 if worker.error else _GRACE)
    while True:
        crawl.door.hosts.cancel_jobs()
        abort_downloads()
        await asyncio.sleep(_LOOK_EVERY)


def _reason_to_stop(crawler: Crawler, crawl: Crawl) -> str | None:
    if crawl.worker.error:
        return "error"
    if not crawler.crawling:  # Scrapy overlooks a signal that comes just before its engine runs
        return "shutdown"
    return "MAX_TIME" if crawl.allowance.is_overdue() else None

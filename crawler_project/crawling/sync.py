"""Runs beside the engine: commits finished work, leases new work, and ends a crawl promptly."""

import asyncio
from collections.abc import Awaitable, Callable

from scrapy.crawler import Crawler

from crawler_project.crawling.crawl import Crawl
from crawler_project.errors import CrawlError
from crawler_project.net import scrapy_internals
from crawler_project.store.records import Lease, LeaseRequest

_TICK, _SHARED_TICK = 0.5, 0.2  # seconds between commits (SQLite, a shared database); bounds what a kill can undo


class FrontierSync:
    """`lease_request` is asked before each sync, and `receive` is given its result."""

    def __init__(
        self, crawl: Crawl, lease_request: Callable[[], LeaseRequest], receive: Callable[[Lease], None]
    ) -> None:
        self._worker, self._lease_request, self._receive = crawl.worker, lease_request, receive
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
            await self._guarded(self._sync_once)

    async def _sync_once(self) -> None:
        lease_request = self._lease_request()
        self._due.clear()
        lease = await self._worker.sync(lease_request)
        self._receive(lease)
        if lease.busy:
            self._due.set()
            await asyncio.sleep(0)

    async def _guarded(self, step: Callable[[], Awaitable[None]]) -> None:
        try:
            await step()
        except Exception as error:
            # The batch is lost, and later batches depend on it, so none may be committed.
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
            await self._guarded(lambda: self._worker.leave(self._lease_request()))


_GRACE = 3.0  # seconds for downloads to end by themselves
_LOOK_EVERY = 0.1


async def watch_for_stop(crawler: Crawler, crawl: Crawl, abort_downloads: Callable[[], None]) -> None:
    """Closes the engine when the crawl must stop, then aborts the downloads, which it could await for minutes."""
    engine, worker = crawler.engine, crawl.worker
    closing = None
    while not scrapy_internals.is_closing(engine):
        if not closing and engine.running and (reason := _reason_to_stop(crawler, crawl)):
            closing = asyncio.create_task(engine.close_spider_async(reason=reason))
        await asyncio.sleep(_LOOK_EVERY)
    worker.wait_up_to(0)
    await asyncio.sleep(0 if worker.error else _GRACE)
    while True:
        crawl.admission.hosts.cancel_jobs()
        abort_downloads()
        await asyncio.sleep(_LOOK_EVERY)


def _reason_to_stop(crawler: Crawler, crawl: Crawl) -> str | None:
    if crawl.worker.error:
        return "error"
    if not crawler.crawling:  # Scrapy overlooks a signal that comes just before its engine runs
        return "shutdown"
    return "MAX_TIME" if crawl.allowance.is_overdue() else None

"""Trades finished work for new work with the frontier: on a timer, and when a host runs low."""

import asyncio
from collections.abc import Awaitable, Callable

from crawler_project.errors import CrawlError
from crawler_project.run.crawl import Crawl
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

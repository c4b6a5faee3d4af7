"""Scans bodies for links: on the reactor while that is cheap, and otherwise in a pool of processes."""

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from crawler_project.config.options import Options
from crawler_project.extract.extractor import PageFacts, Source
from crawler_project.extract.scan import Order, Scanner
from crawler_project.net.errors import Aborted
from crawler_project.system.pool import AsyncPool, Failed
from crawler_project.system.processes import CORES
from crawler_project.web.links import Links
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.selectors import Query

T = TypeVar("T")

_HARMLESS = 100_000  # bytes; a smaller body cannot block the reactor for long
_BACKLOG = 1_000_000  # bytes that wait for one process before another starts
_MOST_PROCESSES = 4
_BUSY, _WINDOW = 0.02, 0.2  # seconds; a process starts once scans take _BUSY of the reactor's time in a _WINDOW
# Time limits, as (CPU seconds, extra seconds per MB). Markup that exceeds _QUICK is scanned again with `flat` set.
_QUICK, _PATIENT = (0.5, 0.1), (10.0, 1.0)


def scanner_for(options: Options) -> Scanner:
    return Scanner(
        options.reading(), options.identity(), options.max_links_per_page, options.urllength_limit,
        renders=options.runs_all_scripts, spots_nesting=bool(options.max_path_repeats),
    )  # fmt: skip


class Scanning:
    """Its coroutines raise Aborted if the crawl has stopped waiting."""

    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        # The reactor needs a core of its own.
        self._pool = AsyncPool(min(max(CORES - 1, 1), _MOST_PROCESSES), _BACKLOG, shared=(scanner,))
        self._can_start = True
        self._since = self._spent = 0.0

    async def scan(self, order: Order, size: int, links: Links) -> PageFacts:
        """Adds to `links`."""
        if order.as_sitemap and (isinstance(order.body, str) or order.body.startswith(b"\x1f\x8b")):
            size = max(size, _HARMLESS)  # it may unpack to a thousand times its size
        if size < _HARMLESS and not self._pool.has_room:
            return self._scan_here(order, links)
        for limit in _QUICK if order.is_markup else _PATIENT, _PATIENT:
            answer = await self._run(Scanner.scan_copy, (order, links.contents()), size, limit)
            if isinstance(answer, Exception):
                raise answer
            if not isinstance(answer, Failed):
                links.adopt(answer[0])
                return answer[1]
            order = order._replace(flat=order.is_markup)
        return PageFacts(problem=Cause(Reason.PLAINLY, "its links were not read"))

    async def fields(self, source: Source, queries: Mapping[str, Query]) -> dict[str, list[str]] | Failed:
        """For EXTRACT. It is never run on the reactor, since a selector can take any time on a page of any size."""
        return await self._run(Scanner.fields, (source, queries), len(source.body), _PATIENT)

    async def _run(
        self, work: Callable[..., T], arguments: tuple[Any, ...], size: int, limit: tuple[float, float]
    ) -> T | Failed:
        if self._can_start:
            try:
                return await self._pool.run(work, arguments, size, limit[0] + limit[1] * size / 1e6)
            except OSError:
                self._can_start = False
        return await asyncio.to_thread(work, self.scanner, *arguments)

    def _scan_here(self, order: Order, links: Links) -> PageFacts:
        started = time.monotonic()
        facts = self.scanner.scan(order, links)
        if started > self._since + _WINDOW:
            self._since, self._spent = started, 0.0
        self._spent += time.monotonic() - started
        if self._spent > _BUSY and self._can_start and CORES > 1:
            self._pool.warm_up()
        return facts

    def abort(self) -> None:
        self._pool.abort(Aborted("the crawl is stopping"))

    def close(self) -> None:
        self.abort()
        self._pool.close()

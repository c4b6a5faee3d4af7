"""Shows the scope and how far the crawl has come: a live bar on a terminal, log lines elsewhere."""

import asyncio
import logging
import sys
import time
from collections import deque
from contextlib import suppress
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.crawler import Crawler

from crawler_project.crawling.crawl import Component
from crawler_project.net.messages import declared_length
from crawler_project.web.text import counted, printable, size_in_words

if TYPE_CHECKING:
    from crawler_project.launch.bar import Bar

logger = logging.getLogger(__name__)

_PREFIXES_SHOWN = 5
_REDRAW = 0.25  # seconds
_RATE_SAMPLES = 40


def on_terminal(crawler: Crawler) -> bool:
    return sys.stderr.isatty() and crawler.settings.getbool("LOG_ENABLED")


class ProgressDisplay(Component):
    """Reads LOGSTATS_INTERVAL."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._bar: Bar | None = None
        self._scope: list[str] = []
        self._moves = -1
        self._task: asyncio.Task[None] | None = None
        self._samples: deque[tuple[float, int]] = deque(maxlen=_RATE_SAMPLES)
        crawler.signals.connect(self.opened, signals.spider_opened)
        crawler.signals.connect(self.closed, signals.spider_closed)

    def opened(self) -> None:
        if on_terminal(self.crawler):
            from crawler_project.launch.bar import Bar  # rich takes long to import

            self._bar = Bar()
        frontier = self.crawl.worker.frontier
        if frontier.colleagues:
            self._say(f"Joining {counted(frontier.colleagues, 'other worker')}.")
        elif frontier.resumed or frontier.run > 1:
            self._say(
                f"{'Resuming' if frontier.resumed else 'Refreshing'} the crawl in "
                f"{self.crawl.options.storage_url or self.crawl.options.output_dir}."
            )
        self._show_scope()
        if frontier.resumed and self.crawler.settings.getdict("FEEDS"):
            logger.warning("The feed will hold only what this process fetches; `scrapy export jsonl` gives it all.")
        self._task = asyncio.create_task(self._run())

    def closed(self) -> None:
        if self._task:  # else the crawl failed to start
            self._task.cancel()
            self._show_scope()
        if self._bar:
            with suppress(OSError):  # the terminal may have gone
                self._bar.stop()

    def _say(self, line: str) -> None:
        if self._bar:
            self._bar.print(line)
        if not self._bar or self.crawler.settings.get("LOG_FILE"):
            logger.info("%s", line)

    def _show_scope(self) -> None:
        scope, depth = self.crawl.rules.scope.scope, self.crawl.options.max_depth
        if len(scope.moves) == self._moves:
            return
        self._moves, prefixes = len(scope.moves), scope.prefixes()
        if prefixes != self._scope:
            more = f" and {len(prefixes) - _PREFIXES_SHOWN:,} more" if len(prefixes) > _PREFIXES_SHOWN else ""
            title = "Scope after a seed's redirect" if self._scope else "Scope"
            limit = "" if depth is None else f", to depth {depth}"
            self._say(printable(f"{title}: {', '.join(prefixes[:_PREFIXES_SHOWN])}{more}{limit}"))
        self._scope = prefixes

    async def _run(self) -> None:
        interval = self.crawler.settings.getfloat("LOGSTATS_INTERVAL") or float("inf")
        logged_at = time.monotonic()
        while True:
            await asyncio.sleep(_REDRAW)
            now, progress = time.monotonic(), self.crawl.worker.progress
            if progress.done or progress.queued:
                self._samples.append((now, progress.done))
            if len(self._scope) <= _PREFIXES_SHOWN:
                self._show_scope()
            if self._bar:
                self._bar.show(progress.done, progress.done + progress.queued, self._line())
            if now - logged_at >= interval and (not self._bar or self.crawler.settings.get("LOG_FILE")):
                logged_at = now
                logger.info("%s", self._line())

    def _line(self) -> str:
        progress, rate = self.crawl.worker.progress, 0.0
        if len(self._samples) > 1:
            (then, before), (now, done) = self._samples[0], self._samples[-1]
            rate = (done - before) / (now - then)
        return (
            f"{progress.done:,} done, {progress.queued:,} queued, {progress.failed:,} failed, "
            f"{rate:,.{int(rate < 100)}f}/s, {size_in_words(progress.bytes)}{self._long_downloads()}"
        )

    def _long_downloads(self) -> str:
        replies = [reply for visit in self.crawl.visits.values() if (reply := visit.reply) and reply.body.file]
        lengths = [declared_length(reply.headers) for reply in replies]
        of = f" of {size_in_words(sum(lengths))}" if min(lengths, default=-1) > 0 else ""
        return f", receiving {size_in_words(sum(reply.body.size for reply in replies))}{of}" if replies else ""

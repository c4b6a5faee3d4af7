"""Ends a crawl promptly. The engine alone would wait minutes for the requests in flight."""

import asyncio
from collections.abc import Callable

from scrapy.crawler import Crawler

from crawler_project.net import _internals
from crawler_project.run.crawl import Crawl

_GRACE = 3.0  # seconds for downloads to end by themselves
_LOOK_EVERY = 0.1


async def watch_for_stop(crawler: Crawler, crawl: Crawl, abort_downloads: Callable[[], None]) -> None:
    engine, worker = crawler.engine, crawl.worker
    closing = None
    while not _internals.is_closing(engine):
        if not closing and engine.running and (reason := _reason_to_stop(crawler, crawl)):
            closing = asyncio.create_task(engine.close_spider_async(reason=reason))
        await asyncio.sleep(_LOOK_EVERY)
    worker.db.patience = 0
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

"""Requests that the crawl makes for itself, such as robots.txt. They give no row and no item."""

import asyncio
import time

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler_project.options import Options
from crawler_project.run.faults import status_refusal, verdict_on, wait_asked
from crawler_project.run.host import Host, Verdict
from crawler_project.store.records import State


class Errands:
    def __init__(self, crawler: Crawler, options: Options) -> None:
        self._crawler = crawler
        self._failing_statuses = set(map(int, crawler.settings.getlist("RETRY_HTTP_CODES")))
        # Errands to dead hosts must not take every connection.
        self._room = asyncio.Semaphore(max(1, options.concurrent_requests // 2))

    def is_failing(self, status: int) -> bool:
        return status in self._failing_statuses

    async def fetch(self, host: Host, url: str, size: int, timeout: float) -> Response | Verdict:
        """Keeps the host's pace, reads about `size` bytes at most, and follows no redirect."""
        await asyncio.sleep(host.pace.not_before - time.monotonic())
        meta = {
            "errand": True, "verbatim_url": True, "dont_redirect": True, "dont_cache": True,
            "read_at_most": size, "download_timeout": timeout,
        }  # fmt: skip
        async with self._room:
            host.pace.started(time.monotonic())
            try:
                request = Request(url, meta=meta, headers={"Accept": "*/*", "Accept-Encoding": "identity"})
                response = await self._crawler.engine.download_async(request)
            except Exception as error:
                return verdict_on(error)
        if self.is_failing(response.status):
            host.pace.pause(time.monotonic() + wait_asked(response))
            return Verdict(State.FAILED, status_refusal(response.status))
        return response

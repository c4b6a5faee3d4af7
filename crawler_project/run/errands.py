"""Requests that the crawl makes for itself, such as robots.txt. They give no row and no item."""

import asyncio
import time

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler_project.options import Options
from crawler_project.run.faults import status_refusal, too_long, verdict_on, wait_asked
from crawler_project.run.host import Host, Verdict
from crawler_project.store.records import State


class Errands:
    def __init__(self, crawler: Crawler, options: Options) -> None:
        self._crawler, self._options = crawler, options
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
            request = Request(url, meta=meta, headers={"Accept": "*/*", "Accept-Encoding": "identity"})
            try:
                response = await self._crawler.engine.download_async(request)
            except Exception as error:
                # A plug-in that filters pages by their headers must not make robots.txt vanish.
                if "errand_answer" not in request.meta:
                    return verdict_on(error)
                response = request.meta["errand_answer"]
        if not self.is_failing(response.status):
            return response
        if (wait := wait_asked(response)) > self._options.max_host_wait:
            return Verdict(State.FAILED, too_long(wait))
        host.pace.pause(time.monotonic() + wait)
        return Verdict(State.FAILED, status_refusal(response.status))

    async def open_session(self, host: Host, seed: str) -> None:
        """Fetches a seed for the sake of its cookie."""
        await self.fetch(host, seed, 1 << 16, self._options.download_timeout)
        host.pace.ended(time.monotonic())

"""Requests that the crawl makes for itself, such as robots.txt. They give no row and no item."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack

from scrapy import Request
from scrapy.http import Response

from crawler_project.config.options import Options
from crawler_project.net.context import Purpose, RequestContext
from crawler_project.net.faults import is_passing, status_cause, too_long, verdict_on, wait_asked
from crawler_project.net.host import Host, Verdict
from crawler_project.store.records import State

# Plug-ins recognise these requests by `meta["errand"]`; see docs/plugins.md.
PROBE_META = dict.fromkeys(("errand", "verbatim_url", "dont_redirect", "dont_cache"), True)
Download = Callable[[Request], Awaitable[Response]]  # through the middlewares and admission


class Prober:
    def __init__(self, download: Download, options: Options) -> None:
        self._download, self._options = download, options
        # Probes of dead hosts must not take every connection.
        self._room = asyncio.Semaphore(max(1, options.concurrent_requests * 3 // 4))

    async def fetch(
        self, host: Host, url: str, size: int, timeout: float, purpose: Purpose = Purpose.PROBE
    ) -> Response | Verdict:
        """Reads about `size` bytes at most, and follows no redirect."""
        meta = dict(PROBE_META)
        request = Request(
            url, meta={**meta, "download_timeout": timeout}, headers={"Accept": "*/*", "Accept-Encoding": "identity"}
        )
        context = RequestContext(purpose, request, read_at_most=size)
        await asyncio.sleep(host.pace.not_before() - time.monotonic())  # wait first, so as not to hold `_room` idle
        await self._room.acquire()
        with ExitStack() as room:
            room.callback(self._room.release)
            context.on_stall = room.close
            try:
                response = await self._download(request)
            except Exception as error:
                # A plug-in that filters pages by their headers must not make robots.txt vanish.
                if not (reply := context.reply):
                    return verdict_on(error)
                response = Response(url, reply.status, reply.headers, reply.body.read())
        if not is_passing(response, self._options.retry_http_codes):
            return response
        if (wait := wait_asked(response)) > self._options.max_host_wait:
            return Verdict(State.FAILED, too_long(wait))
        host.pace.pause(time.monotonic() + wait)
        return Verdict(State.FAILED, status_cause(response.status))

    async def open_session(self, host: Host, seed: str) -> None:
        """Fetches a seed for the sake of its cookie."""
        await self.fetch(host, seed, 1 << 16, self._options.download_timeout)

"""Keeps hosts that hang from taking the places of those that answer."""

import asyncio
import time
from collections.abc import Callable, Collection

from scrapy import Request

from crawler_project.config.options import Options
from crawler_project.net.context import ticket_of

# A request that waits for longer than both the least wait and so many usual waits gives its place to another host.
_LOOK_EVERY, _LEAST_WAIT = 0.2, 1.0  # seconds
_USUAL_WAITS = 4  # so that a slow line, where every answer is late, is not loaded further
_SPARE_FOR_EACH, _MOST_SPARE = 6, 384  # such requests: for each of CONCURRENT_REQUESTS, and in all


class Stalls:
    """A request whose answer is unusually late stays open, but no longer counts in CONCURRENT_REQUESTS."""

    def __init__(self, options: Options, active: Collection[Request], wake: Callable[[], None]) -> None:
        self._active, self._wake = active, wake
        # A freed place must never let one host have more than CONCURRENT_REQUESTS.
        for_one_host = [int(slot.get("concurrency", 0)) for slot in options.download_slots.values()]
        is_wide = options.concurrent_requests > max([options.concurrent_requests_per_domain, *for_one_host])
        self._spare = min(options.concurrent_requests * _SPARE_FOR_EACH, _MOST_SPARE) if is_wide else 0
        self._usual_wait = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self.requests: set[Request] = set()

    def watch(self) -> None:
        if self._spare and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_LOOK_EVERY, self._look)

    def ended(self, request: Request) -> None:
        self.requests.discard(request)
        if wait := request.meta.get("download_latency"):
            self._usual_wait += (wait - self._usual_wait) / 16

    def _look(self) -> None:
        self._timer, since = None, time.monotonic() - max(_LEAST_WAIT, self._usual_wait * _USUAL_WAITS)
        for request in self._active:
            ticket = ticket_of(request)
            if not ticket or ticket.reply:
                self.requests.discard(request)
            elif 0 < ticket.started < since and len(self.requests) < self._spare and request not in self.requests:
                self.requests.add(request)
                if ticket.on_stall:
                    ticket.on_stall()
                self._wake()
        if self._active:
            self.watch()

"""How fast one host may be asked."""

import random

from crawler_project.config.options import Options
from crawler_project.web.urls import hostname_of

_FIRST_PENALTY = 0.1  # seconds between requests after a 429 or 503, at least; each further one doubles it
_RECOVERY = 0.85  # of the penalty, left after each good response


class Pace:
    """Reads DOWNLOAD_DELAY, CONCURRENT_REQUESTS_PER_DOMAIN, DOWNLOAD_SLOTS and AUTOTHROTTLE_*.

    Times are those of `time.monotonic`.
    """

    def __init__(self, options: Options, host: str) -> None:
        slot = options.download_slots.get(host) or options.download_slots.get(hostname_of(host), {})
        self._options = options
        self._least = slot.get("delay", options.download_delay)
        self._gap = max(self._least, options.autothrottle_start_delay if options.autothrottle_enabled else 0)
        self._crawl_delay = 0.0
        self.concurrency = int(slot.get("concurrency", options.concurrent_requests_per_domain))
        self.penalty = 0.0
        self.not_before = 0.0

    @property
    def delay(self) -> float:
        return max(self._gap, self._crawl_delay)

    def obey(self, crawl_delay: float) -> None:
        if crawl_delay > self._crawl_delay:
            self._crawl_delay, self.concurrency = crawl_delay, 1

    def pause(self, until: float) -> None:
        self.not_before = max(self.not_before, until)

    def started(self, now: float) -> None:
        if gap := max(self._gap, self.penalty):
            jitter = self._options.download_delay_jitter
            self.pause(now + gap * random.uniform(1 - jitter, 1 + jitter))

    def ended(self, now: float) -> None:
        # Counted from the answer, since only then do we know that the server has seen the request.
        if self._crawl_delay:
            self.pause(now + self._crawl_delay)

    def slow_down(self, most: float) -> None:
        self.penalty = max(self.penalty, min(max(self.penalty * 2, self._gap * 2, _FIRST_PENALTY), most))

    def answered(self, latency: float, status: int) -> None:
        if self.penalty:
            self.penalty = self.penalty * _RECOVERY if self.penalty > _FIRST_PENALTY / 10 else 0.0
        if self._options.autothrottle_enabled:
            self._throttle(latency, status)

    def _throttle(self, latency: float, status: int) -> None:
        """AutoThrottle's documented rule. Its extension acts on downloader slots, which we do not use."""
        target = latency / self._options.autothrottle_target_concurrency
        gap = min(max(target, (self._gap + target) / 2, self._least), self._options.autothrottle_max_delay)
        if status == 200 or gap > self._gap:
            self._gap = max(gap, self._least)

"""How often one host is asked. Times are those of `time.monotonic`."""

import random
import re
from dataclasses import dataclass

from crawler_project.config.options import Options
from crawler_project.store.records import Task
from crawler_project.web.roles import ASSET, DATA
from crawler_project.web.urls import hostname_of

_FIRST_PENALTY = 0.1  # seconds between requests after a 429 or 503, at least; each further one doubles it
_RECOVERY = 0.85  # of the penalty, left after each good response

_STATIC_FILE = re.compile(r"[^?]*\.(?:png|jpe?g|gif|webp|avif|svg|ico|bmp|css|woff2?|[ot]tf|eot)(?:\?|$)", re.I)
_STATIC_GAP = 0.025  # seconds between static files
_SLOW_STATIC = 0.3  # seconds; a file that takes longer to begin is made on demand, or its host is busy
_LATE_FACTOR, _LATE_MARGIN = 3, 0.1  # an answer is late after 3 times the usual wait and 0.1 s, as for a TLS handshake
_CALM_ANSWERS = 30  # in a row after a sign of strain, before static files go fast again


def is_static(task: Task) -> bool:
    """Whether a page loads it as an image, a style sheet or a font. A link to `/wiki/File:a.png` is a page."""
    return task.roles & (ASSET | DATA) == ASSET and _STATIC_FILE.match(task.url) is not None


@dataclass(slots=True)
class _Lane:
    not_before: float = 0.0
    usual_latency: float = 0.0  # an exponential moving average

    def is_late(self, latency: float) -> bool:
        """Also counts the answer into the average."""
        usual = self.usual_latency or latency
        self.usual_latency = usual + (latency - usual) / 8
        return latency > usual * _LATE_FACTOR + _LATE_MARGIN


class Pace:
    """Reads DOWNLOAD_DELAY, CONCURRENT_REQUESTS_PER_DOMAIN, DOWNLOAD_SLOTS and AUTOTHROTTLE_*.

    Under the default delay, static files have a faster lane of their own while the host shows no strain.
    """

    def __init__(self, options: Options, host: str) -> None:
        slot = options.download_slots.get(host) or options.download_slots.get(hostname_of(host), {})
        self._options = options
        self._least = slot.get("delay", options.download_delay)
        self._gap = max(self._least, options.autothrottle_start_delay if options.autothrottle_enabled else 0)
        self._crawl_delay = 0.0
        self.concurrency = int(slot.get("concurrency", options.concurrent_requests_per_domain))
        self.penalty = 0.0
        self._main, self._static = _Lane(), _Lane()
        self._may_hurry = not (options.is_set("DOWNLOAD_DELAY") or "delay" in slot or options.autothrottle_enabled)
        self._answers_wanted = 1  # quick ones, before the static lane opens

    @property
    def delay(self) -> float:
        return max(self._gap, self._crawl_delay)

    @property
    def has_static_lane(self) -> bool:
        return self._may_hurry and not self._answers_wanted

    @property
    def mean_gap(self) -> float:
        """Between any two requests, while both lanes are busy."""
        return 1 / (1 / self.delay + 1 / _STATIC_GAP) if self.has_static_lane else self.delay

    def not_before(self, *, static: bool = False) -> float:
        return (self._static if static and self.has_static_lane else self._main).not_before

    def obey(self, crawl_delay: float) -> None:
        if crawl_delay > self._crawl_delay:
            self._crawl_delay, self.concurrency, self._may_hurry = crawl_delay, 1, False

    def pause(self, until: float) -> None:
        for lane in self._main, self._static:
            lane.not_before = max(lane.not_before, until)

    def started(self, now: float, *, static: bool = False) -> None:
        if static and self.has_static_lane:
            self._static.not_before = now + _STATIC_GAP
        elif gap := max(self._gap, self.penalty):
            jitter = self._options.download_delay_jitter
            self._main.not_before = max(self._main.not_before, now + gap * random.uniform(1 - jitter, 1 + jitter))

    def ended(self, now: float) -> None:
        # Counted from the answer, since only then do we know that the server has seen the request.
        if self._crawl_delay:
            self.pause(now + self._crawl_delay)

    def slow_down(self, most: float) -> None:
        """The host limits its rate, so the static lane closes for good."""
        self.penalty = max(self.penalty, min(max(self.penalty * 2, self._gap * 2, _FIRST_PENALTY), most))
        self._may_hurry = False

    def note_strain(self) -> None:
        self._answers_wanted = _CALM_ANSWERS

    def answered(self, latency: float, status: int, *, static: bool = False) -> None:
        if self.penalty:
            self.penalty = self.penalty * _RECOVERY if self.penalty > _FIRST_PENALTY / 10 else 0.0
        if self._options.autothrottle_enabled:
            self._throttle(latency, status)
        elif self._may_hurry and latency:  # an answer from a cache has none
            self._watch_for_strain(latency, status, static)

    def _watch_for_strain(self, latency: float, status: int, static: bool) -> None:
        is_late = (self._static if static else self._main).is_late(latency) or (static and latency > _SLOW_STATIC)
        is_refused = status == 429 or (static and status == 403)  # a firewall may refuse a client that is too fast
        if is_late or is_refused or status >= 500:
            self.note_strain()
        elif self._answers_wanted:
            self._answers_wanted -= 1

    def _throttle(self, latency: float, status: int) -> None:
        """AutoThrottle's documented rule. Its extension acts on downloader slots, which we do not use."""
        target = latency / self._options.autothrottle_target_concurrency
        gap = min(max(target, (self._gap + target) / 2, self._least), self._options.autothrottle_max_delay)
        if status == 200 or gap > self._gap:
            self._gap = max(gap, self._least)

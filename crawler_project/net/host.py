"""What a crawl knows of one host."""

import asyncio
import random
import time
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler_project.config.options import Options
from crawler_project.store.records import HostUse, State, Task
from crawler_project.web.reasons import Cause
from crawler_project.web.robots import Robots
from crawler_project.web.urls import hostname_of, origin_of

_FIRST_PENALTY = 0.1  # seconds between requests after a 429 or 503, at least; each further one doubles it
_RECOVERY = 0.85  # of the penalty, left after each good response

USUAL_SITEMAP = "/sitemap.xml"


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


class Verdict(NamedTuple):
    state: State
    cause: Cause


class Access(NamedTuple):
    """An origin's robots.txt. A `verdict` refuses every URL of the origin."""

    robots: Robots
    expires: float
    verdict: Verdict | None = None


@dataclass(slots=True, eq=False)
class Host:
    name: str
    pace: Pace
    permitted: int  # connections; under PostgreSQL, this worker's share
    tasks: deque[Task] = field(default_factory=deque)
    active: int = 0  # tasks handed out, until the downloader is done with them
    drained: bool = False  # the frontier has nothing more for it just now
    listed: bool = False  # it is in line for its turn, or a timer will put it there
    job: asyncio.Task[None] | None = None  # holds its tasks back, as while reading robots.txt or waiting out an outage
    access: dict[str, Access] = field(default_factory=dict)  # by scheme, as `url[:5]`: "http:" or "https"

    last_good: str | None = None  # the last URL that it answered usefully
    failing: set[str] = field(default_factory=set)  # the URLs that have failed since
    failures: int = 0  # since it last answered at all
    failing_since: float = 0.0
    healthy_at: float = 0.0  # when a probe last found it well
    probe: asyncio.Future[bool] | None = None  # whether it is down, once the current probe has told
    given_up: Verdict | None = None
    given_up_until: float = 0.0

    # Kept by `Admission`, of requests for any purpose:
    entering: int = 0
    waiting: int = 0  # for a turn, in `queue`
    transfers: int = 0
    queue: asyncio.Lock = field(default_factory=asyncio.Lock)
    freed: asyncio.Event = field(default_factory=asyncio.Event)

    answered_at: float = 0.0  # when it last answered at all
    is_held: bool = False  # its next task waits for another to be settled
    handed_out: int = 0  # tasks, in all

    @property
    def connections(self) -> int:
        return min(self.permitted, self.pace.concurrency)

    @property
    def running_low(self) -> bool:
        return len(self.tasks) < self.connections * 2 and (not self.pace.delay or len(self.tasks) < 2)

    @property
    def has_room(self) -> bool:
        """Whether the host can take one more task. Requests that are waiting for admission go first."""
        return not (self.job or self.waiting) and max(self.active, self.transfers) < self.connections

    def knows_robots(self, url: str) -> bool:
        access = self.access.get(url[:5])
        return access is not None and access.expires >= time.monotonic()

    def note_referrer(self, task: Task) -> None:
        """A referrer of the same origin shows that the host has answered before, perhaps to another process."""
        if not self.last_good and task.referrer and task.referrer.startswith(origin_of(task.url) + "/"):
            self.last_good = task.referrer

    def allows(self, url: str) -> bool:
        access = self.access.get(url[:5])
        return access is None or access.robots.allows(url)

    def sitemaps(self, url: str) -> list[str]:
        """The sitemaps that the robots.txt of `url` names, or else /sitemap.xml."""
        access = self.access.get(url[:5])
        return (access.robots.sitemaps if access else []) or [USUAL_SITEMAP]

    def use(self, now: float) -> HostUse:
        pace = self.pace
        active = max(self.active, self.transfers) or int(bool(self.job or self.entering))
        return HostUse(
            len(self.tasks), active, self.permitted, pace.concurrency, pace.delay, max(0.0, pace.not_before - now)
        )

"""What a crawl knows of one host."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler_project.net.pace import Pace
from crawler_project.store.records import HostUse, State, Task
from crawler_project.web.reasons import Cause
from crawler_project.web.robots import Robots
from crawler_project.web.urls import origin_of

USUAL_SITEMAP = "/sitemap.xml"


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
    listed: bool = False  # it is in line for its turn
    timer: asyncio.TimerHandle | None = None  # will put it in line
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
            len(self.tasks), active, self.permitted, pace.concurrency, pace.mean_gap, max(0.0, pace.not_before() - now)
        )

"""One running crawl: what its components share. They reach it as `crawler.spider.crawl`."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, TypeVar

from scrapy.crawler import Crawler

from crawler_project import internals
from crawler_project.dupefilter import BloomDupeFilter
from crawler_project.errors import CrawlError
from crawler_project.net.addresses import AddressGuard
from crawler_project.options import Options
from crawler_project.run.credentials import Credentials
from crawler_project.run.errands import Errands
from crawler_project.run.host import Verdict
from crawler_project.run.hosts import Hosts
from crawler_project.run.outages import Outages
from crawler_project.run.robots import RobotsReader
from crawler_project.run.visit import Visit
from crawler_project.store.bodies import Bodies
from crawler_project.store.folder import open_for_crawl
from crawler_project.store.frontier import Frontier, Known
from crawler_project.store.records import Batch, Offer, Outcome, Progress
from crawler_project.store.workers import LEASE
from crawler_project.web import urls
from crawler_project.web.media import TypeRule
from crawler_project.web.roles import SEED

T = TypeVar("T")

_LEASE_MARGIN = 3.0  # seconds before a lease ends at which we stop acting on it


class Crawl:
    """Opens the store and joins its run; raises CrawlError. `close` frees the folder."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.plan = options.plan()
        self.rules, self.scope = self.plan.rules, self.plan.rules.scope.scope
        self.types = TypeRule(options.accept_type)
        self.credentials = Credentials(options)
        self.addresses = AddressGuard(options)
        self.bodies = Bodies(options.output_dir)

        self.batch = Batch()
        self.visits: dict[str, Visit] = {}
        self.hosts = Hosts(options, self.settle, self.wake)
        self.dupefilter = BloomDupeFilter(options, self.rules, self.look_up)
        self.progress = Progress()
        self.finished = False
        self.error: CrawlError | None = None
        self.close_reason: str | None = None
        self._moves: set[tuple[str, str]] = set()
        self._open()

    def _open(self) -> None:
        with ExitStack() as cleanup:
            self.db = open_for_crawl(self.options.output_dir, self.options.database_url, cleanup)
            self.frontier = Frontier(self.db, self.bodies, self.plan)
            self.renewed_at = time.monotonic()
            for source, target in self.frontier.join():
                self.learn_move(source, target)
            self.dupefilter.run = self.frontier.run
            self.db.patience = self.options.outage_wait
            self._thread = ThreadPoolExecutor(1, "database") if self.db.shared else None
            self.close = cleanup.pop_all().close

    def attach(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self.errands = Errands(crawler, self.options)
        self.outages = Outages(self.options, self.hosts, self.errands, self._abandon)
        self.hosts.read_robots = RobotsReader(self.options, self.errands, self.scope).read
        self.hosts.open_session = self.errands.open_session

    async def in_store(self, work: Callable[..., T], *arguments: Any) -> T:
        """SQLite answers at once. A database server's round trips stay off the reactor."""
        if self._thread is None:
            return work(*arguments)
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    async def look_up(self, names: list[str]) -> dict[str, Known]:
        return await self.in_store(self.frontier.look_up, names) if names else {}

    def holds_lease(self) -> bool:
        """A worker that has stalled must neither request nor write: its tasks may be another's by now."""
        return self._thread is None or time.monotonic() < self.renewed_at + LEASE - _LEASE_MARGIN

    def offer(self, offer: Offer) -> None:
        self.batch.offers.append(offer)
        if not (offer.refusal or offer.stored):
            self.hosts.expect(urls.host_of(offer.url))

    def settle(self, outcome: Outcome) -> None:
        if outcome.task.id:
            self.batch.outcomes.append(outcome)

    def seed_led(self, source: str, target: str) -> None:
        """Notes a seed's redirect, or with itself as the target that it sets a cookie."""
        if (source, target) not in self._moves:
            self.batch.moves.append((source, target))
            self.learn_move(source, target, ours=True)

    def learn_move(self, source: str, target: str, *, ours: bool = False) -> None:
        if (source, target) in self._moves:
            return
        self._moves.add((source, target))
        if source != target:
            self.scope.move(source, target)
            self.dupefilter.forget()
        elif not ours and not self.rules.refuse(source, 0, SEED):
            self.hosts.sessions.setdefault(urls.host_of(source), source)

    def _abandon(self, host: str, verdict: Verdict) -> None:
        self.batch.dead_hosts[host] = verdict

    def fail(self, error: CrawlError) -> None:
        """Stops the crawl; what is not yet committed is fetched again by the next run."""
        self.error = self.error or error

    def wake(self) -> None:
        internals.wake(self._crawler.engine)


def crawl_of(crawler: Crawler) -> Crawl:
    return crawler.spider.crawl  # type: ignore[union-attr]

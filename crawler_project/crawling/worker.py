"""This process as a worker in a run: its database connection, its lease, and its uncommitted batch."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, TypeVar

from crawler_project import waits
from crawler_project.config.options import Options
from crawler_project.errors import CrawlError
from crawler_project.store.backends.folder import open_for_crawl
from crawler_project.store.bodies import Bodies
from crawler_project.store.frontier.worker import Frontier
from crawler_project.store.prune.removal import clear_leftovers
from crawler_project.store.records import Batch, Known, Lease, LeaseRequest, Met, Outcome, Plan, Progress

if TYPE_CHECKING:
    from crawler_project.store.warc_files import WarcFiles

T = TypeVar("T")

_LEASE_MARGIN = 3.0  # seconds before a lease ends at which we stop acting on it


class Worker:
    """Opens the store and joins its run; raises CrawlError. `close` frees the folder."""

    def __init__(self, options: Options, plan: Plan, bodies: Bodies) -> None:
        self.batch, self.progress, self.finished = Batch(), Progress(), False
        self.error: CrawlError | None = None
        self.close_reason: str | None = None
        self._bodies = bodies
        self.archives: WarcFiles | None = None
        with ExitStack() as cleanup:
            self.db = open_for_crawl(options.output_dir, options.database_url, cleanup)
            self.frontier = Frontier(self.db, bodies, plan)
            self.renewed_at = time.monotonic()
            self.moves = self.frontier.join()  # the seeds' redirects up to now
            if not self.frontier.colleagues:
                clear_leftovers(self.db, bodies)
            self.wait_up_to(options.outage_wait)
            self._thread = ThreadPoolExecutor(1, "database") if self.db.shared else None
            self.close = cleanup.pop_all().close

    def wait_up_to(self, seconds: float) -> None:
        """Sets how long to wait for a database or an object store that is unreachable."""
        self.db.patience = seconds
        self._bodies.wait_up_to(seconds)

    async def _take_batch(self) -> Batch:
        """An outcome names its WARC record, which must be stored before the outcome is committed."""
        batch, self.batch = self.batch, Batch()
        if self.archives:
            await self.archives.flush()
        return batch

    async def in_store(self, work: Callable[..., T], *arguments: Any) -> T:
        """Runs database work: directly for SQLite, and in a thread for a server, so as not to block the reactor."""
        if self._thread is None:
            return work(*arguments)
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    async def look_up(self, names: list[str]) -> dict[str, Known]:
        return await self.in_store(self.frontier.look_up, names) if names else {}

    async def met(self, names: list[str]) -> dict[str, Met]:
        return await self.in_store(self.frontier.met, names)

    async def sync(self, lease_request: LeaseRequest) -> Lease:
        """Commits the batch, which renews the lease, and takes new tasks."""
        batch, started = await self._take_batch(), time.monotonic()
        lease = await self.in_store(self.frontier.sync, batch, lease_request)
        self.renewed_at, self.progress, self.finished = started, lease.progress, lease.finished
        return lease

    async def leave(self, lease_request: LeaseRequest) -> None:
        await self.in_store(self.frontier.leave, await self._take_batch(), lease_request)

    def holds_lease(self) -> bool:
        """A worker that has stalled must neither request nor write: its tasks may be another's by now."""
        return self._thread is None or time.monotonic() < self.renewed_at + waits.LEASE - _LEASE_MARGIN

    @property
    def may_act(self) -> bool:
        return not self.error and self.holds_lease()

    @property
    def may_request(self) -> bool:
        """While the object store is away, more answers would only pile up."""
        return self.may_act and not self._bodies.is_away

    def settle(self, outcome: Outcome) -> None:
        if outcome.task.id:
            self.batch.outcomes.append(outcome)

    def fail(self, error: CrawlError) -> None:
        """Stops the crawl; what is not yet committed is fetched again by the next run."""
        self.error = self.error or error

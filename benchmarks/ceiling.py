"""The part of a batch that runs under the crawl's lock, which bounds the speed of any number of workers.

It is measured in CPU time, of the worker and of its PostgreSQL process together, so other load matters little.
"""

import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

from scrapy.utils.project import get_project_settings

from benchmarks.measure import check, scratch
from crawler_project.config.load import load_options
from crawler_project.store.backends.database import Database
from crawler_project.store.backends.folder import open_for_crawl
from crawler_project.store.folder_bodies import FolderBodies
from crawler_project.store.frontier import leases
from crawler_project.store.frontier.worker import Frontier
from crawler_project.store.records import Batch, Candidate, Copy, HostUse, Lease, LeaseRequest, Outcome, State, Task
from crawler_project.web.roles import PAGE
from tests.support.postgres import Postgres

_HOSTS, _PAGES, _NEW_LINKS, _KNOWN_LINKS = 50, 2000, 20, 10
_HEADERS = '[["Content-Type","text/html"],["Date","Mon, 05 Jan 2026 10:00:00 GMT"],["Etag","\\"5f3c-61a2b\\""]]'


def _url(number: int) -> str:
    return f"https://h{number % _HOSTS}.test/section-{number % 997}/article-{number}.html"


class _Clock:
    """Adds up the CPU time of the exchanges, and the part of it from taking the lock to the commit."""

    def __init__(self, frontier: Frontier) -> None:
        self._frontier, self._lock, self._transact = frontier, leases.lock, frontier.db.transact
        self._server = Path(f"/proc/{frontier.db.value('SELECT pg_backend_pid()')}/schedstat")
        self._locked_at: float | None = None
        self.whole = self.alone = 0.0

    def _now(self) -> float:
        return time.process_time() + int(self._server.read_text().split()[0]) / 1e9

    def _locking(self, db: Database) -> float:
        self._locked_at = self._locked_at or self._now()
        return self._lock(db)

    def _committing(self, work: Callable[[], Any]) -> Any:
        result = self._transact(work)
        self.alone += self._now() - self._locked_at if self._locked_at else 0
        self._locked_at = None
        return result

    def sync(self, batch: Batch, lease_request: LeaseRequest) -> Lease:
        with patch.object(leases, "lock", self._locking), patch.object(self._frontier.db, "transact", self._committing):
            started = self._now()
            lease = self._frontier.sync(batch, lease_request)
            self.whole += self._now() - started
        return lease


def _crawl(frontier: Frontier, batch_size: int, new_links: int) -> _Clock:
    """Each page is saved, and has `new_links` links that are new to this run. The others are offered again."""
    clock, numbers, held = _Clock(frontier), count(2000), deque[Task]()
    unknown = HostUse(waiting=0, active=0, permitted=0, concurrency=4, delay=0.0, pause=0.0)
    lease = frontier.sync(Batch([Candidate(_url(n), 0, PAGE) for n in range(2000)]), LeaseRequest({}, unknown))
    for _ in range(_PAGES // batch_size):
        held += sorted((task for tasks in lease.tasks.values() for task in tasks), key=lambda task: task.id)
        batch = Batch()
        for task in (held.popleft() for _ in range(batch_size)):
            links = [_url(next(numbers)) for _ in range(new_links)]
            links += [_url((task.id * 7 + n) % 2000) for n in range(_KNOWN_LINKS)]
            batch.candidates += [Candidate(link, 1, PAGE, task.id) for link in links]
            copy = Copy("text/html", _HEADERS, f"files/{task.url}", 25_000, f"{task.id:064}", time.time(), "A", 0, None)
            batch.outcomes.append(Outcome(task, State.SAVED, status=200, copy=copy, links=dict.fromkeys(links, PAGE)))
        hosts = [task.host for task in held]
        uses = {host: unknown._replace(waiting=hosts.count(host), permitted=4) for host in set(hosts)}
        lease = clock.sync(batch, LeaseRequest(uses, unknown))
    check(lease.progress.done == _PAGES, "the frontier lost pages")
    return clock


def _show(name: str, clock: _Clock) -> None:
    whole, alone = clock.whole / _PAGES, clock.alone / _PAGES
    print(
        f"  {name:42}{whole * 1e6:5.0f} µs a page, {alone * 1e6:4.0f} alone ({alone / whole:3.0%}):"
        f" {1 / alone:6,.0f} pages a second",
        flush=True,
    )


def run(database_url: str) -> None:
    for batch_size, new_links in ((200, _NEW_LINKS), (50, _NEW_LINKS), (200, 1)):
        with scratch() as folder, ExitStack() as cleanup:
            settings = {"seeds": [f"h{n}.test" for n in range(_HOSTS)], "output_dir": folder}
            plan = load_options(get_project_settings(), settings).plan()
            db = open_for_crawl(folder, database_url, cleanup)
            frontier = Frontier(db, FolderBodies(folder), plan)
            frontier.join()
            _show(f"batches of {batch_size}, {new_links} new link(s) a page", _crawl(frontier, batch_size, new_links))
            if new_links == 1:
                frontier.leave(Batch(), LeaseRequest({}, HostUse(0, 0, 0, 0, 0.0, 0.0)))
                db.query("UPDATE entries SET due = NULL")
                db.query("UPDATE runs SET finished_at = started_at")
                frontier.join()
                _show("a refresh of that crawl", _crawl(frontier, batch_size, new_links))


if __name__ == "__main__":
    server = Postgres(durable=True)
    try:
        run(server.url)
    finally:
        server.remove()

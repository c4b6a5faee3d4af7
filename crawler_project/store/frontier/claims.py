"""Taking URLs from the frontier, host by host, so that no host's backlog hides another's work."""

import math
from collections.abc import Sequence
from operator import attrgetter

from crawler_project.store.backends.database import Database
from crawler_project.store.frontier.ranks import STAGE_SIZE
from crawler_project.store.records import HostUse, Lease, LeaseRequest, Task
from crawler_project.web.roles import CHECK, LOADED

WAITING = "due IS NOT NULL AND worker IS NULL"
_READY = f"{WAITING} AND rank < {STAGE_SIZE}"  # not deferred
_HOSTS_AT_ONCE = 500
_MOST_HELD = 20_000  # tasks in one worker's memory
_MOST_FOR_A_HOST = 200
_SECONDS_AHEAD = 2.0  # of work for a host with a delay
_COLUMNS = ", ".join(Task._fields).replace("referrer", "(SELECT p.url FROM entries p WHERE p.id = urls.parent)")


class Claims:
    def __init__(self, db: Database, *, may_be_cut_short: bool = False) -> None:
        self._db, self._may_be_cut_short = db, may_be_cut_short
        self._after = ""

    def hosts(self) -> tuple[list[str], bool]:
        """Hosts with waiting URLs, and whether that is all of them. Later calls give the rest."""
        first = f"SELECT host FROM entries WHERE {WAITING} AND host > {{}} ORDER BY host LIMIT 1"
        rows = self._db.query(
            f"WITH RECURSIVE found (name) AS (SELECT ({first.format('?')})"
            f" UNION ALL SELECT ({first.format('found.name')}) FROM found WHERE name IS NOT NULL)"
            f" SELECT name FROM found WHERE name IS NOT NULL LIMIT {_HOSTS_AT_ONCE}",
            self._after,
        )
        names = [name for (name,) in rows]
        whole = not self._after and len(names) < _HOSTS_AT_ONCE
        self._after = names[-1] if len(names) == _HOSTS_AT_ONCE else ""
        return names, whole

    def fill(
        self,
        lease: Lease,
        lease_request: LeaseRequest,
        hosts: list[str],
        worker: int,
        now: float,
        pages: float = math.inf,
    ) -> None:
        """Takes no more than `pages` URLs, rounded up, other than assets and checks."""
        room = _MOST_HELD - sum(use.waiting for use in lease_request.hosts.values())
        lease.tasks = {}
        for host in hosts:
            use = lease_request.hosts.get(host, lease_request.unknown)
            connections = use.concurrency if lease.permits is None else lease.permits[host].connections
            stock = self._stock(use, connections, len(hosts))
            if room <= 0 or host in lease_request.closed or not stock or use.waiting > stock // 2:
                continue
            count = stock - use.waiting if pages <= 0 else math.ceil(min(stock - use.waiting, pages))
            tasks = self._select(host, count, now, assets_only=lease_request.assets_only or pages <= 0)
            pages -= sum(not task.roles & (LOADED | CHECK) for task in tasks)
            if len(tasks) < count or pages <= 0:
                lease.drained.add(host)
            if tasks:
                lease.tasks[host] = tasks
                room -= len(tasks)
        ids = [task.id for tasks in lease.tasks.values() for task in tasks]
        self._db.query_in(f"UPDATE entries SET worker = {worker} WHERE id IN (?)", ids)

    def _stock(self, use: HostUse, connections: int, hosts: int) -> int:
        """How many of a host's tasks to hold: enough to stay busy between commits, without starving other workers."""
        if not connections:
            return 0
        if self._may_be_cut_short:  # pages held in memory would go ahead of the assets
            return connections if not use.delay else 2
        if use.delay:
            return max(2, min(_MOST_FOR_A_HOST, int(_SECONDS_AHEAD / use.delay)))
        most = connections * 8 if self._db.shared else max(_MOST_FOR_A_HOST, connections * 4)
        return max(connections * 2, min(most, _MOST_HELD // 10 // hosts))

    def _select(self, host: str, count: int, now: float, *, assets_only: bool) -> list[Task]:
        only = f"AND roles & {LOADED | CHECK} > 0" if assets_only else ""
        ids = self._db.query(
            f"SELECT id FROM entries WHERE {_READY} AND host = ? AND due <= ? {only}"
            f" ORDER BY rank, id LIMIT ?{self._db.locking('FOR UPDATE SKIP LOCKED')}",
            host, now, count,
        )  # fmt: skip
        rows = self._db.query_in(f"SELECT {_COLUMNS} FROM urls WHERE id IN (?)", [row_id for (row_id,) in ids])
        return sorted(map(Task._make, rows), key=attrgetter("rank", "id"))

    def any_left(self, *, assets_only: bool = False, but: Sequence[str] = ()) -> bool:
        """With no limit given, URLs that workers hold count too. Deferred ones do not. `but` leaves hosts out."""
        only = (f"AND roles & {LOADED | CHECK} > 0" if assets_only else "") + " AND host <> ?" * len(but)
        waiting = self._db.value(f"SELECT 1 FROM entries WHERE {_READY} {only} LIMIT 1", *but)
        return bool(waiting or (not only and self._db.value("SELECT 1 FROM entries WHERE worker IS NOT NULL LIMIT 1")))

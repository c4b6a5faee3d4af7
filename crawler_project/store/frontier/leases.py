"""Leases, and the sharing of each host among the workers of a crawl.

A worker holds its URLs and its permits for as long as it renews its row in `workers`. A host's
connections are divided among the workers. A host with a delay has one owner at a time, which alone
can keep the gaps between requests.
"""

import zlib
from collections import Counter
from collections.abc import Sequence

from crawler_project import waits
from crawler_project.store.backends.database import Database
from crawler_project.store.records import HostUse, LeaseRequest, Permit

_TURN = 2.0  # seconds for which a worker owns a paced host, when workers outnumber hosts


def lock(db: Database) -> float:
    """Takes the crawl's lock until the commit, and returns the time. See `worker.py` for what needs the lock."""
    if db.shared:
        db.query("SELECT 1 FROM meta WHERE name = 'format' FOR UPDATE")
    return db.now()


def hold(db: Database, worker: int) -> bool:
    """Keeps the worker from being dismissed until its transaction ends. False if that has happened already."""
    return not db.shared or bool(db.value("SELECT 1 FROM workers WHERE id = ? FOR UPDATE", worker))


def enlist(db: Database, now: float) -> int:
    """Registers a new worker. Ids are never reused, so a stalled worker cannot be mistaken for its successor."""
    worker = int(db.value("SELECT value FROM meta WHERE name = 'last worker'") or 0) + 1
    db.query(
        "INSERT INTO meta VALUES ('last worker', ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
        str(worker),
    )
    db.query("INSERT INTO workers VALUES (?, ?)", worker, now + waits.LEASE)
    return worker


def dismiss(db: Database, workers: Sequence[int]) -> None:
    """Removes these workers, and returns their URLs to the frontier."""
    db.query_in("UPDATE entries SET worker = NULL WHERE worker IN (?)", workers)
    db.query_in("DELETE FROM permits WHERE worker IN (?)", workers)
    db.query_in("DELETE FROM workers WHERE id IN (?)", workers)


def live(db: Database, now: float) -> list[int]:
    """Dismisses dead workers and returns the rest. On SQLite we hold the folder's lock, so all listed ones are dead."""
    rows = db.query("SELECT id, expires FROM workers ORDER BY id")
    expired = [worker for worker, expires in rows if not db.shared or expires <= now]
    free = db.query_in(f"SELECT id FROM workers WHERE id IN (?){db.locking('FOR UPDATE SKIP LOCKED')}", expired)
    dead = [worker for (worker,) in free]
    if len(dead) < len(expired):  # the others are within a transaction, and count as alive until it ends
        db.end_stalled()
    dismiss(db, dead)
    return [worker for worker, _ in rows if worker not in dead]


def renew(db: Database, worker: int, now: float) -> None:
    db.query("UPDATE workers SET expires = ? WHERE id = ?", now + waits.LEASE, worker)


def note_pauses(db: Database, hosts: dict[str, HostUse], now: float) -> None:
    """Tells the others which hosts are paced, and when each may next be asked."""
    db.run_many(
        "INSERT INTO hosts VALUES (?, ?, ?) ON CONFLICT (name) DO UPDATE SET"
        " paced = CASE WHEN excluded.paced > 0 THEN 1 ELSE hosts.paced END,"
        " not_before = CASE WHEN excluded.not_before > hosts.not_before"
        " THEN excluded.not_before ELSE hosts.not_before END",
        [(name, int(use.delay > 0), now + use.pause) for name, use in hosts.items() if use.delay or use.pause],
    )


def grant(
    db: Database, worker: int, workers: list[int], lease_request: LeaseRequest, waiting: Sequence[str], now: float
) -> dict[str, Permit]:
    """This worker's permits from now on. It may have started requests under the old ones meanwhile."""
    busy = [name for name, use in lease_request.hosts.items() if use.waiting or use.active]
    names = list({*waiting, *busy})
    others: Counter[str] = Counter()
    mine = {}
    for host, holder, connections in db.query("SELECT host, worker, connections FROM permits"):
        if holder == worker:
            mine[host] = connections
        else:
            others[host] += connections
    known = {row[0]: row for row in db.query_in("SELECT name, paced, not_before FROM hosts WHERE name IN (?)", names)}
    turn = int(now / _TURN) if len({*names, *others}) < len(workers) else 0
    permits, held = {}, {}
    for name in names:
        use = lease_request.hosts.get(name, lease_request.unknown)
        _, paced, not_before = known.get(name, (name, use.delay > 0, 0.0))
        place = (workers.index(worker) + zlib.crc32(name.encode()) + (turn if paced else 0)) % len(workers)
        if paced:
            share = use.concurrency if place == 0 and not others[name] else 0
        else:
            fair = use.concurrency // len(workers) + (place < use.concurrency % len(workers))
            share = max(0, min(fair, use.concurrency - others[name]))
        # A pause that this worker reported itself would come back a little longer each time.
        pause = not_before - now if not_before - now > use.pause + 0.05 or name not in mine else 0.0
        permits[name] = Permit(share, max(0.0, pause))
        # Connections that this worker loses stay reserved until it has been told, and their requests have ended.
        held[name] = max(share, use.active, use.permitted if use.waiting else 0)
    held = {name: connections for name, connections in held.items() if connections}
    if held != mine:
        db.query("DELETE FROM permits WHERE worker = ?", worker)
        db.insert("permits", ("host", "worker", "connections"), [(name, worker, n) for name, n in held.items()])
    return permits

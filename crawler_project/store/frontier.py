"""One worker's side of a run: it joins, trades finished work for new work, and leaves.

The invariant: a URL leaves the frontier only in the transaction that records its outcome and its
links, and an outcome names a file only once that file is in place. A process may therefore die at
any moment; what it held is handed out again.
"""

import json
from collections.abc import Sequence
from dataclasses import astuple
from typing import NamedTuple

from crawler_project.errors import BadSetting
from crawler_project.store import workers
from crawler_project.store.bodies import Bodies
from crawler_project.store.claims import WAITING, Claims
from crawler_project.store.database import Database
from crawler_project.store.ledger import Ledger
from crawler_project.store.recent import Recent
from crawler_project.store.records import Batch, Demand, Plan, Progress, State, Supply
from crawler_project.store.settlement import Settlement
from crawler_project.store.summary import count_changes
from crawler_project.store.sweep import Sweep
from crawler_project.web.reasons import Refusal
from crawler_project.web.roles import SEED

_IDS_KEPT = 30_000


class Known(NamedTuple):
    """What the dupefilter and deltafetch ask about a URL."""

    url: str
    run: int
    depth: int
    roles: int
    state: str
    due: float | None
    path: str | None
    size: int | None
    fetched_at: float | None
    lastmod: float | None
    status: int | None


class Frontier:
    def __init__(self, db: Database, bodies: Bodies, plan: Plan) -> None:
        self.db, self._bodies, self._plan = db, bodies, plan
        self._claims = Claims(db)
        self._ids: Recent[int] = Recent(_IDS_KEPT)
        self._moves_seen = 0
        self._reconnections = 0
        self.run = self.worker = 0
        self.resumed = False
        self.colleagues = 0

    def join(self) -> list[tuple[str, str]]:
        """Resumes the unfinished run or starts the next; gives the redirects that its seeds took."""
        moves = self.db.transact(self._join)
        self._moves_seen, self._reconnections = len(moves), self.db.reconnections
        if not self.colleagues:
            self._bodies.clear_drafts()
        return moves

    def _join(self) -> list[tuple[str, str]]:
        db, plan = self.db, json.dumps(self._plan.description)
        now = self._lock()
        self.colleagues = len(workers.live(db, now))
        last = db.query("SELECT id, plan, finished_at FROM runs ORDER BY id DESC LIMIT 1")
        self.resumed = bool(last) and last[0][2] is None
        if not self.resumed:
            self.run = last[0][0] + 1 if last else 1
            db.query("INSERT INTO runs (id, plan, started_at) VALUES (?, ?, ?)", self.run, plan, now)
            for table in ("moves", "families", "hosts"):
                db.query(f"DELETE FROM {table}")
        else:
            self.run = last[0][0]
            if self.colleagues:
                self._check_agreement(json.loads(last[0][1]))
            else:
                db.query("UPDATE runs SET plan = ?, resumed_at = ?, swept = 0 WHERE id = ?", plan, now, self.run)
                if self._plan.description["SITEMAPS"] and not json.loads(last[0][1])["SITEMAPS"]:
                    self._requeue_seeds()
        self.worker = workers.enlist(db, now)
        return self._moves(0)

    def _requeue_seeds(self) -> None:
        """It is a seed's visit that asks for the sitemaps."""
        where = f"run = ? AND due IS NULL AND roles & {SEED} > 0"
        self._count(Progress(queued=self.db.value(f"SELECT count(*) FROM urls WHERE {where}", self.run)))
        self.db.query(f"UPDATE urls SET due = 0 WHERE {where}", self.run)

    def _check_agreement(self, running: dict[str, object]) -> None:
        for name, value in json.loads(json.dumps(self._plan.description)).items():
            if running.get(name, value) != value:
                raise BadSetting(
                    f"{name} differs from the running crawl's, {json.dumps(running[name])[:200]}. "
                    f"All workers need the same seeds and scope; a killed one counts for {workers.LEASE:g} s."
                )

    def _lock(self) -> float:
        """Workers record their batches one at a time; gives the time."""
        if self.db.shared:
            self.db.query("SELECT 1 FROM meta WHERE name = 'format' FOR UPDATE")
        return self.db.now()

    def _moves(self, after: int) -> list[tuple[str, str]]:
        return [(a, b) for a, b in self.db.query("SELECT source, target FROM moves WHERE id > ? ORDER BY id", after)]

    def look_up(self, urls: Sequence[str]) -> dict[str, Known]:
        sql = f"SELECT {', '.join(Known._fields)} FROM urls WHERE url IN (?)"
        return {row[0]: Known._make(row) for row in self.db.transact(lambda: self.db.query_in(sql, urls))}

    def exchange(self, batch: Batch, demand: Demand) -> Supply:
        """Commits `batch`, and leases what `demand` has room for."""
        db = self.db
        supply, hosts, now, replaced, self.worker = db.transact(lambda: self._record(batch, demand))
        if supply.lease_lost:
            self._reconnections = db.reconnections
        for path in replaced:
            self._bodies.remove(path)

        def claim() -> None:
            self._claims.fill(supply, demand, hosts, self.worker, now)
            # Read last: a URL just claimed may be in scope only through another worker's move.
            supply.moves = self._moves(self._moves_seen) if db.shared else []

        db.transact(claim)
        self._moves_seen += len(supply.moves)
        return supply

    def _record(self, batch: Batch, demand: Demand) -> tuple[Supply, list[str], float, list[str], int]:
        db, worker = self.db, self.worker
        now = self._lock()
        # After a lost connection we cannot tell which claims were committed, so we give all of them up.
        reconnected = db.reconnections != self._reconnections
        if reconnected:
            self._ids.clear()
        replaced = self._apply(batch, now)
        supply = Supply(Progress())
        if db.shared:
            workers.renew(db, worker, now)
            alive = workers.live(db, now)
            if reconnected or worker not in alive:
                workers.dismiss(db, [worker])
                worker, supply.lease_lost = workers.enlist(db, now), True
                alive = workers.live(db, now)
        if demand.idle:
            self._wind_up(supply, demand, now)
        hosts, whole = self._claims.hosts()
        if whole:
            supply.drained = set(demand.hosts).difference(hosts)
        if db.shared:
            workers.note_pauses(db, demand.hosts, now)
            supply.permits = workers.grant(db, worker, alive, demand, hosts, now)
        counts = db.query("SELECT queued, done, failed, bytes, finished_at FROM runs WHERE id = ?", self.run)[0]
        supply.progress, supply.finished = Progress(*counts[:4]), counts[4] is not None
        if supply.finished:
            hosts = []  # they belong to a later run
        return supply, hosts, now, replaced, worker

    def _apply(self, batch: Batch, now: float) -> list[str]:
        # A worker that wakes when its run is over has nothing to add.
        if not batch or self.db.value("SELECT finished_at FROM runs WHERE id = ?", self.run):
            return []
        for source, target in batch.moves:
            self.db.query("INSERT INTO moves SELECT coalesce(max(id), 0) + 1, ?, ? FROM moves", source, target)
        ledger = Ledger(self.db, self._plan, self.run)
        ledger.take(batch.offers)
        settlement = Settlement(ledger, self.worker, self._ids, now)
        settlement.record(batch.outcomes)
        ledger.close()
        for host, (state, refusal) in batch.dead_hosts.items():
            self._give_up(host, state, refusal, ledger.progress)
        self._count(ledger.progress)
        return settlement.replaced_files

    def _give_up(self, host: str, state: State, refusal: Refusal, progress: Progress) -> None:
        where = f"{WAITING} AND host = ?"
        count = self.db.value(f"SELECT count(*) FROM urls WHERE {where}", host)
        self.db.query(
            f"UPDATE urls SET due = NULL, status = NULL, state = ?, reason = ?, detail = ? WHERE {where}",
            state.value, refusal.reason.value, refusal.detail, host,
        )  # fmt: skip
        progress.queued -= count
        progress.done += count
        progress.failed += count

    def _count(self, added: Progress) -> None:
        self.db.query(
            "UPDATE runs SET queued = queued + ?, done = done + ?, failed = failed + ?, bytes = bytes + ? WHERE id = ?",
            *astuple(added), self.run,
        )  # fmt: skip

    def _wind_up(self, supply: Supply, demand: Demand, now: float) -> None:
        """Sweeps once the frontier is empty, and ends the run when the sweep finds no more."""
        db = self.db
        if self._claims.any_left():
            supply.exhausted = demand.assets_only and not self._claims.any_left(assets_only=True)
            return
        swept, resumed_at, finished_at = db.query(
            "SELECT swept, resumed_at, finished_at FROM runs WHERE id = ?", self.run
        )[0]
        if finished_at:
            return
        plans = db.value("SELECT count(DISTINCT plan) FROM runs WHERE id >= ?", self.run - 1)
        ledger = Ledger(db, self._plan, self.run)
        sweep = Sweep(ledger, self._bodies, resumed_at, new_settings=plans > 1, scope_moved=bool(self._moves(0)))
        swept = sweep.step(swept)
        ledger.close()
        self._count(ledger.progress)
        if swept is None:
            changes = json.dumps(count_changes(db, self.run))
            db.query("UPDATE runs SET finished_at = ?, changes = ? WHERE id = ?", now, changes, self.run)
        else:
            db.query("UPDATE runs SET swept = ? WHERE id = ?", swept, self.run)
            supply.busy = True

    def leave(self, batch: Batch, demand: Demand) -> None:
        """Commits the last batch and gives back everything else."""

        def work() -> tuple[list[str], bool]:
            now = self._lock()
            if self.db.reconnections != self._reconnections:
                self._ids.clear()
            replaced = self._apply(batch, now)
            workers.dismiss(self.db, [self.worker])
            if self.db.shared:
                workers.note_pauses(self.db, demand.hosts, now)
            over = self.db.value("SELECT finished_at FROM runs ORDER BY id DESC LIMIT 1")
            return replaced, bool(over or not workers.live(self.db, now))

        replaced, alone = self.db.transact(work)
        for path in replaced:
            self._bodies.remove(path)
        if alone:
            self._bodies.clear_drafts()

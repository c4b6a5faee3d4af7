"""One worker's side of a run: it joins, commits finished work, leases new work, and leaves.

The invariant: a URL leaves the frontier only in the transaction that records its outcome and its
links, and an outcome names a file only once that file is in place. A process may therefore die at
any moment; what it held is handed out again.

A batch is one transaction in two parts, and its result is as if all of it had run in the second.

1. Side by side, a worker writes only rows that are its own: the entries of new URLs, which no one
   else can see yet, and the captures and links of the entries that it holds. It has locked its row in
   `workers`, so no one can take its lease. It drops candidates that would change nothing, which is safe
   since depths only fall.
2. Under the crawl's lock, it reads again and changes all that workers share: older entries, the
   families' budgets, the counts and the permits.

There is no deadlock. In part 1 a worker waits only at a new URL that another has added, and all add
them in one order, before anything else. The holder of the lock adds no URL and touches no row of
another's part 1. It may wait for a claim, but a claim that has locked an entry waits for nothing.
"""

import math
from collections.abc import Callable, Sequence

from crawler_project.extract.extractor import PageFacts
from crawler_project.store.backends.database import Database, T
from crawler_project.store.bodies import Bodies
from crawler_project.store.frontier import leases, memory, runs
from crawler_project.store.frontier.claims import WAITING, Claims
from crawler_project.store.frontier.ledger import Ledger
from crawler_project.store.frontier.limits import pages_left, record_spent
from crawler_project.store.frontier.same_answers import SameAnswers
from crawler_project.store.frontier.settlement import ONCE_MORE, Settlement
from crawler_project.store.frontier.weighing import Weighing, record_noise
from crawler_project.store.recent import Recent
from crawler_project.store.records import Batch, Known, Lease, LeaseRequest, Met, Plan, Progress, State
from crawler_project.web.reasons import Cause

_IDS_KEPT = 30_000  # recent URLs whose entry ids are cached, for storing links
_ALL = 1 << 62  # SQLite has no OFFSET without a LIMIT

_MET = f"SELECT {', '.join(Met._fields)} FROM entries WHERE url IN (?)"
_LINKS = "SELECT url, kind, text FROM links JOIN entries ON id = target WHERE source = ?"
_FACTS = (
    "SELECT title, noindex, anchors, description, language FROM captures"
    " WHERE entry = ? AND kind = 'served' AND replaced = 0"
)


class _RunEnded(Exception):
    """Another worker ended the run while this one was writing a batch."""


class Frontier:
    def __init__(self, db: Database, bodies: Bodies, plan: Plan) -> None:
        self.db, self._bodies, self._plan = db, bodies, plan
        self._claims, self._same_answers = Claims(db, may_be_cut_short=plan.may_be_cut_short), SameAnswers(db, bodies)
        self._weighing = Weighing(db, bodies)
        self._ids: Recent[int] = Recent(_IDS_KEPT)
        self._moves_seen = self._sessions_seen = 0
        self.sessions: list[str] = []  # the seeds that had set a cookie when this worker joined
        self._reconnections = 0
        self.run = self.worker = 0
        self.resumed = False
        self.colleagues = 0

    def join(self) -> list[tuple[str, str]]:
        """Resumes the unfinished run or starts the next; gives the redirects that its seeds took."""
        moves, self.sessions = self.db.transact(self._join)
        self._moves_seen, self._sessions_seen = len(moves), len(self.sessions)
        self._reconnections = self.db.reconnections
        if not self.colleagues:
            self._bodies.clear_drafts()
        if not self.db.shared:
            self._bodies.look_for_partials()
        return moves

    def _join(self) -> tuple[list[tuple[str, str]], list[str]]:
        now = leases.lock(self.db)
        self.run, self.resumed, self.colleagues = runs.join(self.db, self._plan, now)
        self.worker = leases.enlist(self.db, now)
        return self._news_of_seeds()

    def _news_of_seeds(self) -> tuple[list[tuple[str, str]], list[str]]:
        moves = self.db.query("SELECT source, target FROM moves ORDER BY id LIMIT ? OFFSET ?", _ALL, self._moves_seen)
        sessions = self.db.query("SELECT seed FROM sessions ORDER BY id LIMIT ? OFFSET ?", _ALL, self._sessions_seen)
        return [(source, target) for source, target in moves], [seed for (seed,) in sessions]

    def look_up(self, urls: Sequence[str]) -> dict[str, Known]:
        sql = f"SELECT {', '.join(Known._fields)} FROM urls WHERE url IN (?)"
        return {row[0]: Known._make(row) for row in self.db.read(lambda: self.db.query_in(sql, urls))}

    def met(self, urls: Sequence[str]) -> dict[str, Met]:
        found = {row[0]: Met._make(row) for row in self.db.read(lambda: self.db.query_in(_MET, urls))}
        for url, row in found.items():
            self._ids.put(url, row.id)  # the link to it is about to be stored
        return found

    def findings_of(self, entry: int, texts: dict[str, str] | None = None) -> tuple[dict[str, int], PageFacts]:
        """What a saved page links to and says of itself, as it was last read. It adds the links' texts to `texts`."""

        def read() -> tuple[dict[str, int], PageFacts]:
            ((title, noindex, anchors, description, language),) = self.db.query(_FACTS, entry)
            facts = PageFacts(title, bool(noindex), anchors.split("\n") if anchors else [], None, description, language)
            links = self.db.query(_LINKS, entry)
            if texts is not None:
                texts.update((url, text) for url, _, text in links if text)
            return {url: kind for url, kind, _ in links}, facts

        return self.db.read(read)

    def sync(self, batch: Batch, lease_request: LeaseRequest) -> Lease:
        """Commits `batch`, and leases what `lease_request` has room for."""
        db = self.db
        lease, hosts, now, replaced, self.worker = self._commit(lambda: self._record(batch, lease_request))
        if lease.lease_lost:
            self._reconnections = db.reconnections
        for path in replaced:
            self._bodies.remove(path)

        def claim() -> None:
            lease.tasks = {}
            if leases.hold(db, self.worker):  # else nothing would ever give these URLs back
                pages = math.inf
                if limits := self._plan.shared_limits:
                    pages, lease.spent = pages_left(db, self.run, limits, now)
                self._claims.fill(lease, lease_request, hosts, self.worker, now, pages)
            kinds = {task.link_kind for tasks in lease.tasks.values() for task in tasks if task.link_kind}
            lease.acting_kinds = memory.acting_kinds_among(db, kinds)
            if db.shared:  # read last: a URL just claimed may be in scope only through another worker's move
                lease.moves, lease.sessions = self._news_of_seeds()

        db.transact(claim)
        self._moves_seen += len(lease.moves)
        self._sessions_seen += len(lease.sessions)
        return lease

    def _commit(self, work: Callable[[], T]) -> T:
        def attempt() -> T:
            if self.db.reconnections != self._reconnections:  # the last commit may have been lost
                self._ids.clear()
            try:
                return work()
            except Exception:
                self._ids.clear()  # some cached ids belong to entries that are being rolled back
                raise

        try:
            return self.db.transact(attempt)
        except _RunEnded:
            return self.db.transact(attempt)

    def _record(self, batch: Batch, lease_request: LeaseRequest) -> tuple[Lease, list[str], float, list[str], int]:
        db, worker = self.db, self.worker
        replaced, now = self._apply(batch)
        # After a lost connection we cannot tell which claims were committed, so we give all of them up.
        reconnected = db.reconnections != self._reconnections
        lease = Lease(Progress())
        leases.renew(db, worker, now)  # it also tells `serve` that the crawl is alive
        if db.shared:
            alive = leases.live(db, now)
            if reconnected or worker not in alive:
                leases.dismiss(db, [worker])
                worker, lease.lease_lost = leases.enlist(db, now), True
                alive = leases.live(db, now)
        if lease_request.idle and self._claims.any_left():
            lease.exhausted = not self._claims.any_left(assets_only=lease_request.assets_only, but=lease_request.closed)
        elif lease_request.idle:
            lease.busy = runs.wind_up(Ledger(db, self._plan, self.run), self._bodies, self._weighing, now)
        hosts, whole = self._claims.hosts()
        if whole:
            lease.drained = set(lease_request.hosts).difference(hosts)
        if db.shared:
            leases.note_pauses(db, lease_request.hosts, now)
            lease.permits = leases.grant(db, worker, alive, lease_request, hosts, now)
        counts = db.query("SELECT queued, done, failed, bytes, finished_at FROM runs WHERE id = ?", self.run)[0]
        lease.progress, lease.finished = Progress(*counts[:4]), counts[4] is not None
        if lease.finished:
            hosts = []  # they belong to a later run
        return lease, hosts, now, replaced, worker

    def _apply(self, batch: Batch) -> tuple[list[str], float]:
        """Writes the batch and takes the crawl's lock. Gives the files to remove after the commit, and the time."""
        db, now = self.db, self.db.now()
        leases.hold(db, self.worker)
        if not batch or self._has_ended():  # a worker that wakes when its run is over has nothing to add
            return [], leases.lock(db)
        ledger = Ledger(db, self._plan, self.run)
        settlement = Settlement(ledger, self.worker, self._ids, now)
        own = settlement.own(batch.outcomes)
        candidates = ledger.add_new(batch.candidates)
        settlement.store(own)
        now = leases.lock(db)
        if self._has_ended():
            raise _RunEnded
        ledger.rows.catch_up({entry.id for entry, _ in own})
        ledger.take(candidates)
        return self._settle(batch, ledger, settlement), now

    def _has_ended(self) -> bool:
        return bool(self.db.value("SELECT finished_at FROM runs WHERE id = ?", self.run))

    def _settle(self, batch: Batch, ledger: Ledger, settlement: Settlement) -> list[str]:
        for source, target in batch.moves:
            self.db.query("INSERT INTO moves SELECT coalesce(max(id), 0) + 1, ?, ? FROM moves", source, target)
        for seed in batch.sessions:
            self.db.query("INSERT INTO sessions SELECT coalesce(max(id), 0) + 1, ? FROM sessions", seed)
        self.db.run_many("INSERT INTO absent_pages VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", batch.absent_pages)
        sql = "INSERT INTO robots VALUES (?, ?) ON CONFLICT (origin) DO UPDATE SET rules = excluded.rules"
        self.db.run_many(sql, list(batch.robots.items()))
        memory.record(self.db, batch)
        record_noise(self.db, batch.noise)
        memory.record_acting_kinds(self.db, self.run, batch.acted)
        settlement.record(batch.outcomes)
        ledger.close()
        for host, (state, cause) in batch.dead_hosts.items():
            self._give_up(host, state, cause, ledger.progress)
        unwanted = self._same_answers.undo(settlement.answers, ledger.progress, self.run)
        runs.count(self.db, self.run, ledger.progress)
        record_spent(self.db, self.run, settlement.spent)
        return self._unused(settlement.replaced_files + unwanted, batch) if unwanted else settlement.replaced_files

    def _unused(self, paths: list[str], batch: Batch) -> list[str]:
        """A file that was replaced in this batch may have been brought back in it."""
        ids = [outcome.task.id for outcome in batch.outcomes]
        return list(
            set(paths).difference(p for (p,) in self.db.query_in("SELECT path FROM captures WHERE entry IN (?)", ids))
        )

    def _give_up(self, host: str, state: State, cause: Cause, progress: Progress) -> None:
        where = f"{WAITING} AND host = ?"
        count = self.db.value(f"SELECT count(*) FROM entries WHERE {where}", host)
        self.db.query(f"INSERT INTO failures SELECT id, ? FROM entries WHERE {where} {ONCE_MORE}", self.db.now(), host)
        self.db.query(
            "UPDATE entries SET due = NULL, status = NULL, state = ?, reason = ?, detail = ?,"
            f" broken_since = coalesce(broken_since, run) WHERE {where}",
            state.value, cause.reason.value, cause.detail, host,
        )  # fmt: skip
        progress.queued -= count
        progress.done += count
        progress.failed += count

    def leave(self, batch: Batch, lease_request: LeaseRequest) -> None:
        """Commits the last batch and gives back everything else."""

        def work() -> tuple[list[str], bool]:
            replaced, now = self._apply(batch)
            leases.dismiss(self.db, [self.worker])
            if self.db.shared:
                leases.note_pauses(self.db, lease_request.hosts, now)
            over = self.db.value("SELECT finished_at FROM runs ORDER BY id DESC LIMIT 1")
            return replaced, bool(over or not leases.live(self.db, now))

        replaced, alone = self._commit(work)
        for path in replaced:
            self._bodies.remove(path)
        if alone:
            self._bodies.clear_drafts()

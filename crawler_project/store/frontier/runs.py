"""A run's life in the catalogue: it is begun, resumed or joined, and it ends after its sweep."""

import json
from collections.abc import Iterator
from dataclasses import astuple
from typing import Any, NamedTuple

from crawler_project import waits
from crawler_project.errors import BadSetting
from crawler_project.store.backends.database import Database
from crawler_project.store.bodies import Bodies
from crawler_project.store.frontier import deferred, leases, versions
from crawler_project.store.frontier.ledger import Ledger
from crawler_project.store.frontier.sweep import Sweep
from crawler_project.store.frontier.weighing import Weighing
from crawler_project.store.readers.audit import note_broken
from crawler_project.store.readers.pages import HAS_TEXT
from crawler_project.store.readers.summary import count_changes
from crawler_project.store.records import Plan, Progress
from crawler_project.web.media import TypeRule
from crawler_project.web.reasons import BY_ANSWER, Reason
from crawler_project.web.roles import SEED

_AT_ONCE = 5000  # entries in memory
_DECIDE_ACTIONS = ("FOLLOW_ACTIONS", "signed in", "release")
_OF_ONE_RUN = (
    "moves",
    "sessions",
    "families",
    "hosts",
    "replacements",
    "replaced_links",
    "same_answers",
    "absent_pages",
    "import_maps",
    "query_repeats",
    "noise",
    "were_broken",
    "failures",
)


class Joined(NamedTuple):
    run: int
    resumed: bool
    colleagues: int


def join(db: Database, plan: Plan, now: float) -> Joined:
    """Resumes the unfinished run or starts the next. Call it under the crawl's lock."""
    colleagues, recorded = len(leases.live(db, now)), (json.dumps(plan.description), json.dumps(plan.settings))
    last = db.query("SELECT id, plan, settings, finished_at FROM runs ORDER BY id DESC LIMIT 1")
    run, description, settings, finished_at = last[0] if last else (0, None, None, now)
    if finished_at is not None:
        db.query("INSERT INTO runs (id, plan, settings, started_at) VALUES (?, ?, ?, ?)", run + 1, *recorded, now)
        _keep_changes(db, run)
        for table in _OF_ONE_RUN:
            db.query(f"DELETE FROM {table}")
        note_broken(db, run)
        if plan.only_new and last and _compared(description, settings).get("release") != plan.settings.get("release"):
            _judge_again(Ledger(db, plan, run + 1))
        return Joined(run + 1, False, colleagues)
    earlier, current = _compared(description, settings), json.loads(recorded[0])
    if colleagues:
        _check_agreement(current, earlier)
    else:
        db.query("UPDATE runs SET plan = ?, settings = ?, resumed_at = ?, swept = 0 WHERE id = ?", *recorded, now, run)
        _ask_again(db, run, plan.settings | current, earlier)
        if any((plan.settings | current).get(name) != earlier.get(name) for name in _DECIDE_ACTIONS):
            _withdraw_actions(Ledger(db, plan, run))
        if earlier.get("release") != plan.settings.get("release"):
            _judge_again(Ledger(db, plan, run))
    return Joined(run, True, colleagues)


def _keep_changes(db: Database, run: int) -> None:
    """Saves a run's `change` values before the next overwrites them. The captures show run 1 and changed pages."""
    if run > 1:
        db.query(
            "INSERT INTO past_changes SELECT run, url, change, location FROM urls"
            f" WHERE run = ? AND change IN ('new', 'gone', 'moved') AND {HAS_TEXT}",
            run,
        )


def _compared(description: str, settings: str | None) -> dict[str, Any]:
    """A run's settings, with the description's sorted seeds: another order is no change."""
    return {**json.loads(settings or "{}"), **json.loads(description)}


def _check_agreement(ours: dict[str, Any], running: dict[str, Any]) -> None:
    for name, value in ours.items():
        if running.get(name, value) != value:
            raise BadSetting(
                f"{name} differs from the running crawl's, {json.dumps(running[name])[:200]}. "
                f"All workers need the same seeds and scope; a killed one counts for {waits.LEASE:g} s."
            )


def _ask_again(db: Database, run: int, current: dict[str, Any], earlier: dict[str, Any]) -> None:
    """Requeues what this run settled under a setting that has since changed, and that only a request can undo."""
    if current["SITEMAPS"] and not earlier["SITEMAPS"]:
        _requeue(db, run, f"roles & {SEED} > 0")  # it is a seed's visit that asks for the sitemaps
    for reason in BY_ANSWER:
        if reason != Reason.TYPE and current.get(reason.setting) != earlier.get(reason.setting):
            _requeue(db, run, "reason = ?", reason.value)
    if current["ACCEPT_TYPE"] != earlier["ACCEPT_TYPE"]:
        refused = db.query("SELECT DISTINCT detail FROM entries WHERE run = ? AND reason = ?", run, Reason.TYPE.value)
        for kind in filter(TypeRule(current["ACCEPT_TYPE"]).keeps, [detail or "" for (detail,) in refused]):
            _requeue(db, run, "reason = ? AND detail = ?", Reason.TYPE.value, kind)


def _withdraw_actions(ledger: Ledger) -> None:
    """Applies the action rule again to URLs that were queued under other settings, or by another release."""
    queued = [row_id for (row_id,) in ledger.db.query("SELECT id FROM entries WHERE due IS NOT NULL")]
    for part in _in_parts(ledger, queued):
        for entry in part.rows.by_id.values():
            if cause := part.refuse_action(entry):
                part.skip(entry, cause)


def _judge_again(ledger: Ledger) -> None:
    """Queues the pages whose links another release skipped. The rules need a link's markup, which is not stored."""
    skipped = "SELECT parent FROM entries WHERE reason IN (?, ?, ?)"
    sql = f"SELECT id FROM entries WHERE due IS NULL AND reason IS NULL AND id IN ({skipped})"
    pages = [row_id for (row_id,) in ledger.db.query(sql, Reason.VIEW.value, Reason.ACTS.value, Reason.ACTION.value)]
    for part in _in_parts(ledger, pages):
        for entry in part.rows.by_id.values():
            if not part.plan.rules.refuse(entry.url, entry.depth, entry.roles & ~SEED):
                part.enrol(entry)
                part.queue(entry)


def _in_parts(ledger: Ledger, ids: list[int]) -> Iterator[Ledger]:
    """A ledger with each part of the entries, which is written when the next is asked for."""
    for start in range(0, len(ids), _AT_ONCE):
        part = Ledger(ledger.db, ledger.plan, ledger.run)
        part.rows.load_ids(ids[start : start + _AT_ONCE])
        yield part
        part.close()
        count(part.db, part.run, part.progress)


def _requeue(db: Database, run: int, condition: str, *parameters: Any) -> None:
    where = f"run = ? AND due IS NULL AND {condition}"
    found = db.value(f"SELECT count(*) FROM entries WHERE {where}", run, *parameters)
    db.query(f"UPDATE entries SET due = 0, attempts = 0 WHERE {where}", run, *parameters)
    count(db, run, Progress(queued=found))


def count(db: Database, run: int, added: Progress) -> None:
    db.query(
        "UPDATE runs SET queued = queued + ?, done = done + ?, failed = failed + ?, bytes = bytes + ? WHERE id = ?",
        *astuple(added), run,
    )  # fmt: skip


def wind_up(ledger: Ledger, bodies: Bodies, weighing: Weighing, now: float) -> bool:
    """With nothing left to fetch: decides about doubtful URLs, sweeps a little, or ends the run. False at the end."""
    db, run = ledger.db, ledger.run
    swept, resumed_at, finished_at = db.query("SELECT swept, resumed_at, finished_at FROM runs WHERE id = ?", run)[0]
    if finished_at:
        return False
    if deferred.advance(ledger, weighing, now):
        ledger.close()
        count(db, run, ledger.progress)
        return True
    plans = [_compared(*row) for row in db.query("SELECT plan, settings FROM runs WHERE id >= ?", run - 1)]
    moved = bool(db.value("SELECT 1 FROM moves LIMIT 1"))
    swept = Sweep(ledger, bodies, resumed_at, new_settings=plans[0] != plans[-1], scope_moved=moved).step(swept)
    ledger.close()
    count(db, run, ledger.progress)
    if swept is None:
        bodies.clear_partials(db.value("SELECT started_at FROM runs WHERE id = ?", run))
        db.query("DELETE FROM sign_ins")
        versions.undo_uncommitted(db, bodies, run)
        versions.thin_out(db, bodies, ledger.plan.versions)
        db.query(
            "UPDATE runs SET finished_at = ?, changes = ? WHERE id = ?", now, json.dumps(count_changes(db, run)), run
        )
    else:
        db.query("UPDATE runs SET swept = ? WHERE id = ?", swept, run)
    return swept is not None

"""The runs of a crawl: how an unfinished one stands, and what each found new, changed, gone or moved."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from crawler_project import waits
from crawler_project.store.readers.audit import IS_BROKEN
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.pages import HAS_TEXT, IS_CURRENT
from crawler_project.store.records import Progress, State
from crawler_project.web.language import gettext, ngettext

_SHOWN = 5  # hosts, and failures
_SILENCE = 4.0  # seconds; a worker renews its lease twice a second


class Run(NamedTuple):
    id: int
    started_at: float
    finished_at: float | None
    failed: int  # URLs, with those that are broken
    fetched_nothing: bool


def runs(catalogue: Catalogue) -> list[Run]:
    """The latest first."""
    rows = catalogue.db.query("SELECT id, started_at, finished_at, failed, changes FROM runs ORDER BY id DESC")
    return [
        Run(number, started_at, finished_at, failed, bool(counts) and not any(json.loads(counts).values()))
        for number, started_at, finished_at, failed, counts in rows
    ]


def caveat(catalogue: Catalogue, run: Run) -> str | None:
    """Why a run may have missed changes."""
    if run.fetched_nothing:
        return gettext("Run %(run)s could fetch no page, so it cannot tell what changed.", run=run.id)
    if run.id != catalogue.run:
        failed = ngettext("%(count)s URL", "%(count)s URLs", run.failed)
        return gettext("In run %(run)s, %(urls)s failed or had gone.", run=run.id, urls=failed) if run.failed else None
    unchecked = catalogue.count(f"{HAS_TEXT} AND {IS_CURRENT} AND (run <> ? OR change IS NULL)", run.id)
    said = {"run": run.id, "pages": ngettext("%(count)s saved page", "%(count)s saved pages", unchecked)}
    if not unchecked:
        return None if run.finished_at else gettext("Run %(run)s is not finished.", **said)
    if run.finished_at is None:
        return gettext("Run %(run)s is not finished, and has not checked %(pages)s.", **said)
    return gettext("Run %(run)s did not check %(pages)s: the request failed, or was not made.", **said)


def gone(catalogue: Catalogue) -> Iterator[Record]:
    """The pages and documents that have gone, whichever run noticed."""
    return catalogue.records(f"{HAS_TEXT} AND state = ?", State.GONE.value)


def records(catalogue: Catalogue, run: int, only: Record | None = None) -> Iterator[Record]:
    """Each with the `change` and `location` that it had in that run."""
    if run == catalogue.run:
        yield from catalogue.records(_condition(catalogue, run, only))
        return
    sql = "SELECT url, change, location FROM past_changes WHERE run = ?"
    past = {url: rest for url, *rest in catalogue.db.query(sql, run)}
    for record in catalogue.records(_condition(catalogue, run, only)):
        change, location = past.get(record.url, ("new" if run == 1 else "changed", None))
        yield replace(record, change=change, location=location)


def count(catalogue: Catalogue, run: int, only: Record | None = None) -> int:
    return catalogue.count(_condition(catalogue, run, only))


def copies(catalogue: Catalogue, record: Record, run: int) -> list[Record]:
    """The copy that a run left, and then the one that it replaced, if the page changed and that is kept."""
    versions = catalogue.versions(record)
    left = [version.record for version in versions if not 0 < version.replaced <= run][-1:]
    return left + [version.record for version in versions if version.replaced == run and record.change == "changed"]


def _condition(catalogue: Catalogue, run: int, only: Record | None) -> str:
    pages = f"{HAS_TEXT} AND id = {only.id:d}" if only else HAS_TEXT
    if run == catalogue.run:
        return f"{pages} AND run = {run:d} AND change <> 'unchanged'"
    # Only the replaced version shows that an earlier run changed a page. Once it is removed, the change is forgotten.
    made = "run = 1" if run == 1 else f"replaced = {run:d}"
    found = f"id IN (SELECT entry FROM captures WHERE {made})"
    found += f" OR url IN (SELECT url FROM past_changes WHERE run = {run:d})"
    return f"{pages} AND ({found})"


class RunStatus(NamedTuple):
    progress: Progress
    age: float | None  # seconds since it began, unless it has been resumed
    has_workers: bool  # a killed one is still counted
    hosts: list[tuple[str, int]]  # those with the most queued
    failures: list[Record]  # the latest first


def is_unfinished(catalogue: Catalogue) -> bool:
    return catalogue.db.value("SELECT finished_at FROM runs WHERE id = ?", catalogue.run) is None


def state(catalogue: Catalogue) -> str:
    """One of `finished`, `stopped`, `running`, and `silent`, which is how a killed crawl looks."""
    if not is_unfinished(catalogue):
        return "finished"
    if (expires := catalogue.db.value("SELECT max(expires) FROM workers")) is None:
        return "stopped"
    return "running" if catalogue.db.now() - (expires - waits.LEASE) < _SILENCE else "silent"


def standing(catalogue: Catalogue) -> RunStatus:
    db, run = catalogue.db, catalogue.run
    sql = "SELECT started_at, resumed_at, queued, done, failed, bytes FROM runs WHERE id = ?"
    started_at, resumed_at, *counts = db.query(sql, run)[0]
    hosts = db.query(
        "SELECT host, count(*) FROM urls WHERE due IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?", _SHOWN
    )
    sql = f"SELECT id FROM failures JOIN urls ON id = entry WHERE run = ? AND due IS NULL AND {IS_BROKEN}"
    sql += " ORDER BY failed_at DESC, id DESC LIMIT ?"
    return RunStatus(
        Progress(*counts),
        None if resumed_at else db.now() - started_at,
        bool(db.value("SELECT count(*) FROM workers")),
        [(host, queued) for host, queued in hosts],
        [record for (row_id,) in db.query(sql, run, _SHOWN) if (record := catalogue.by_id(row_id))],
    )

"""How an unfinished run stands."""

from typing import NamedTuple

from crawler_project.store.readers.audit import IS_BROKEN
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.records import LEASE, Progress

_SHOWN = 5  # hosts, and failures
_SILENCE = 4.0  # seconds; a worker renews its lease twice a second


class Standing(NamedTuple):
    progress: Progress
    age: float | None  # seconds since it began, unless it has been resumed
    has_workers: bool  # a killed one is still counted
    hosts: list[tuple[str, int]]  # those with the most queued
    failures: list[Record]  # those that were met last


def is_unfinished(catalogue: Catalogue) -> bool:
    return catalogue.db.value("SELECT finished_at FROM runs WHERE id = ?", catalogue.run) is None


def state(catalogue: Catalogue) -> str:
    """One of `finished`, `stopped`, `running`, and `silent`, which is how a killed crawl looks."""
    if not is_unfinished(catalogue):
        return "finished"
    if (expires := catalogue.db.value("SELECT max(expires) FROM workers")) is None:
        return "stopped"
    return "running" if catalogue.db.now() - (expires - LEASE) < _SILENCE else "silent"


def standing(catalogue: Catalogue) -> Standing:
    db, run = catalogue.db, catalogue.run
    sql = "SELECT started_at, resumed_at, queued, done, failed, bytes FROM runs WHERE id = ?"
    started_at, resumed_at, *counts = db.query(sql, run)[0]
    hosts = db.query(
        "SELECT host, count(*) FROM urls WHERE due IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?", _SHOWN
    )
    sql = f"SELECT id FROM urls WHERE run = ? AND due IS NULL AND {IS_BROKEN} ORDER BY id DESC LIMIT ?"
    return Standing(
        Progress(*counts),
        None if resumed_at else db.now() - started_at,
        bool(db.value("SELECT count(*) FROM workers")),
        [(host, queued) for host, queued in hosts],
        [record for (row_id,) in db.query(sql, run, _SHOWN) if (record := catalogue.by_id(row_id))],
    )

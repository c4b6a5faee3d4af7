"""The counts that a crawl prints at its end and takes its exit status from."""

from collections.abc import Iterator
from dataclasses import dataclass

from crawler_project.policy.account import OWN_AREA
from crawler_project.store.backends.database import Database
from crawler_project.store.readers.audit import IS_INSIDE_A_LOOP
from crawler_project.store.readers.pages import holdings
from crawler_project.store.records import State
from crawler_project.web import media
from crawler_project.web.language import deferred
from crawler_project.web.reasons import NOTES, Reason
from crawler_project.web.roles import CHECK, SEED

_SAMPLE = 100_000  # URLs; they tell the commonest folders as well as millions would
_QUEUE_SAMPLE = 5000
UNSAVED = (State.FAILED, State.BROKEN, State.GONE, State.SKIPPED)  # in a summary's order


@dataclass
class Summary:
    pages: int
    images: int
    others: int
    size: int
    queued: int
    changes: dict[str, int]
    reasons: list[tuple[str, str, int]]  # state, reason, count
    failing_hosts: dict[str, int]
    seed_fetched: bool
    seed_fault: tuple[str, str | None, str | None] | None  # URL, reason, detail
    same_answer: tuple[str | None, int] = (None, 0)  # what it is, and how many pages gave it
    seed_is_held_back: bool = False  # its copy stays, so the run has not simply failed
    documents_left: int = 0  # for their type


def label_of(state: State, reason: Reason) -> str:
    """What became of the URLs that have a reason. A saved one may have kept its copy from an earlier run."""
    return state if state in (*UNSAVED, State.READ) or reason in NOTES else deferred("not refreshed")


def count_changes(db: Database, run: int) -> dict[str, int]:
    counts = dict.fromkeys(("new", "changed", "unchanged", "gone"), 0)
    counts.update(db.query("SELECT change, count(*) FROM entries WHERE run = ? AND change IS NOT NULL GROUP BY 1", run))
    return counts


def summarise(db: Database, run: int) -> Summary:
    settled = "FROM entries WHERE run = ? AND due IS NULL"
    seeds = f"{settled} AND roles & {SEED} > 0"
    fetched = f"state IN ('{State.SAVED}', '{State.READ}') AND coalesce(reason, '') <> '{Reason.ROBOTS}'"
    faults = db.query(f"SELECT url, reason, detail {seeds} AND state <> '{State.REDIRECT}' ORDER BY id LIMIT 1", run)
    reasons = db.query(
        "SELECT state, reason, count(*) FROM entries AS urls WHERE run = ? AND due IS NULL AND reason IS NOT NULL"
        f" AND NOT {IS_INSIDE_A_LOOP} GROUP BY 1, 2 ORDER BY 3 DESC, 2",
        run,
    )
    failed = f"state = '{State.FAILED}' AND roles & {CHECK} = 0"
    held_back = f"reason IN ('{Reason.SAME_ANSWER}', '{Reason.HELD_BACK}', '{Reason.BOT_CHECK}')"
    has_copy = "EXISTS (SELECT 1 FROM captures WHERE entry = entries.id)"
    documents = (*media.DOCUMENTS, media.SOME_OFFICE)
    return Summary(
        *holdings(db),
        queued=db.value("SELECT queued FROM runs WHERE id = ?", run),
        changes=count_changes(db, run),
        reasons=[(state, reason, count) for state, reason, count in reasons],
        failing_hosts=dict(db.query(f"SELECT host, count(*) {settled} AND {failed} GROUP BY 1", run)),
        seed_fetched=bool(db.value(f"SELECT 1 {seeds} AND {fetched} LIMIT 1", run)),
        seed_fault=(faults[0][0], faults[0][1], faults[0][2]) if faults else None,
        seed_is_held_back=bool(db.value(f"SELECT 1 {seeds} AND {held_back} AND {has_copy} LIMIT 1", run)),
        documents_left=db.value(
            f"SELECT count(*) {settled} AND reason = '{Reason.TYPE}' AND detail IN {documents}", run
        ),
        same_answer=db.query(f"SELECT min(detail), count(*) {settled} AND reason = '{Reason.SAME_ANSWER}'", run)[0],
    )


def out_of_scope(db: Database, run: int) -> Iterator[str]:
    sql = f"SELECT url FROM entries WHERE run = ? AND reason = '{Reason.SCOPE}' ORDER BY id LIMIT {_SAMPLE}"
    return (url for (url,) in db.query(sql, run))


def noted(db: Database, run: int, reason: str, count: int) -> list[tuple[str, str]]:
    """The first URLs that have this note, with its detail."""
    sql = "SELECT url, detail FROM entries WHERE run = ? AND due IS NULL AND reason = ? ORDER BY id LIMIT ?"
    return [(url, detail or "") for url, detail in db.query(sql, run, reason, count)]


def own_areas(db: Database, run: int, count: int) -> list[str]:
    """The parts of the user's account that were left out, the most linked first."""
    sql = "SELECT detail FROM entries WHERE run = ? AND reason = ? AND substr(detail, 1, ?) = ? GROUP BY 1"
    rows = db.query(f"{sql} ORDER BY count(*) DESC, 1 LIMIT ?", run, Reason.ACTS.value, len(OWN_AREA), OWN_AREA, count)
    return [detail.removeprefix(OWN_AREA) for (detail,) in rows]


def acted(db: Database, run: int) -> list[str]:
    """The URLs that this run requested, and that answered as actions do."""
    return [url for (url,) in db.query("SELECT url FROM acting_kinds WHERE run = ? ORDER BY url", run)]


def queued_urls(db: Database) -> list[str]:
    """Some from every part of the queue."""
    step = (db.value("SELECT max(queued) FROM runs WHERE finished_at IS NULL") or 0) // _QUEUE_SAMPLE + 1
    return [
        url for (url,) in db.query("SELECT url FROM entries WHERE due IS NOT NULL AND id % ? = 0 ORDER BY id", step)
    ]


def first_seed(db: Database) -> str | None:
    """The URL that the folder's first crawl began with."""
    return db.value("SELECT url FROM entries ORDER BY id LIMIT 1")

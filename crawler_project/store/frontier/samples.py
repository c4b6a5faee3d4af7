"""Stores the samples' scores for detecting views (policy/url_patterns.py), and reopens URL patterns with content."""

from collections.abc import Iterable, Sequence

from crawler_project.policy import url_patterns
from crawler_project.policy.url_patterns import FRUITFUL, LED_ON, UNCOUNTED
from crawler_project.store.backends.database import Database
from crawler_project.store.frontier.ledger import Ledger
from crawler_project.store.frontier.rows import Entry, Rows
from crawler_project.store.records import Parent, Sample
from crawler_project.web.reasons import Reason
from crawler_project.web.roles import LISTED

_LEFT_OUT = f"reason = '{Reason.VIEW}' AND shape IS NOT NULL"  # as in the index `left_out`
_MOST_BEFORE = 3
_MOST_READ = 2 * url_patterns.MOST_SAMPLES  # samples of one URL pattern, the surest first: enough to judge it


def samples_of(db: Database, shapes: Iterable[str]) -> dict[str, dict[str, Sample]]:
    sql = (
        "SELECT url, score, (SELECT url FROM entries AS p WHERE p.id = entries.parent) FROM entries"
        f" WHERE shape = ? AND score IS NOT NULL ORDER BY score = {UNCOUNTED}, score LIMIT {_MOST_READ}"
    )
    return {shape: {url: Sample(score, parent) for url, score, parent in db.query(sql, shape)} for shape in shapes}


def pages_before(db: Database, entry: int) -> list[Parent]:
    """The page that links to a sample. If that is a sample which brought nothing, the page before it too, and so on."""
    sql = f"SELECT {', '.join(Parent._fields)} FROM urls WHERE id = (SELECT parent FROM entries WHERE id = ?)"
    pages: list[Parent] = []
    while len(pages) < _MOST_BEFORE and (not pages or pages[-1].score) and (rows := db.query(sql, entry)):
        pages.append(Parent._make(rows[0]))
        entry = pages[-1].id
    return pages


def credit(rows: Rows, fruits: Sequence[Entry]) -> None:
    """Scores as LED_ON each sample that led to one of these new pages or files, directly or through other samples."""
    while fruits:
        rows.load_ids(entry.parent or 0 for entry in fruits)
        parents = {rows.by_id.get(entry.parent or 0) for entry in fruits}
        fruits = [parent for parent in parents if parent and parent.score not in (None, FRUITFUL, LED_ON)]
        for parent in fruits:
            parent.score = LED_ON
            rows.changed.add(parent)


def reopen(ledger: Ledger) -> bool:
    """Queues the skipped views whose URL pattern is no longer stopped, or that a sitemap lists. False if none."""
    db, of_this_run = ledger.db, f"{_LEFT_OUT} AND run = {ledger.run:d}"
    shapes = [shape for (shape,) in db.query(f"SELECT DISTINCT shape FROM entries WHERE {of_this_run}")]
    scores = {shape: [sample.score for sample in samples.values()] for shape, samples in samples_of(db, shapes).items()}
    fruitful = [shape for shape in shapes if not url_patterns.is_stopped(scores[shape])]
    ids = [
        row_id for (row_id,) in db.query_in(f"SELECT id FROM entries WHERE {of_this_run} AND shape IN (?)", fruitful)
    ]
    is_listed = f"EXISTS (SELECT 1 FROM links WHERE target = id AND kind & {LISTED} > 0)"
    listed = {row_id for (row_id,) in db.query(f"SELECT id FROM entries WHERE {of_this_run} AND {is_listed}")}
    ledger.rows.load_ids({*ids, *listed})
    for row_id in {*ids, *listed}:
        entry = ledger.rows.by_id[row_id]
        entry.shape = None if row_id in listed else entry.shape
        ledger.progress.done -= 1
        ledger.queue(entry)
    return bool(ids or listed)

"""Brings the index level with the catalogue. It commits as it goes, so an interrupted update goes on later."""

import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import islice

from crawler_project.search import tables
from crawler_project.search.document import MAX_BYTES, Source, unpacked
from crawler_project.search.duplicates import Sketch, leaders
from crawler_project.search.pagerank import link_analysis
from crawler_project.search.workers import read_all
from crawler_project.store import corpus
from crawler_project.store.catalogue import Catalogue, Record

# Given a total and a label, it gives a function to call after each step.
Progress = Callable[[int, str], AbstractContextManager[Callable[..., None]]]

_PAGES_A_COMMIT = 500


@contextmanager
def no_progress(total: int, label: str) -> Iterator[Callable[..., None]]:
    yield lambda steps=1: None


def update(db: sqlite3.Connection, catalogue: Catalogue, progress: Progress) -> None:
    """The caller holds the index's lock."""
    stamp = corpus.stamp(catalogue)  # taken first: what a crawl adds meanwhile leaves the index stale
    due, dropped = _differences(db, catalogue)
    with _edition(db):
        for page_id in dropped:
            tables.remove(db, page_id)
        if due or dropped:  # an empty stamp says that the groups are stale, to this update or the next
            db.execute("UPDATE state SET stamp = ''")
    if due:
        with progress(len(due), "Indexing") as advance:
            _index(db, catalogue, due, advance)
    with _edition(db):
        if db.execute("SELECT stamp = '' FROM state").fetchone()[0]:
            _group(db)
        _rank(db, catalogue)
        db.execute("UPDATE state SET stamp = ?", (stamp,))


@contextmanager
def _edition(db: sqlite3.Connection) -> Iterator[None]:
    """A transaction that tells readers to forget what they have cached."""
    with tables.transaction(db):
        db.execute("UPDATE state SET edition = ?", (secrets.token_hex(8),))
        yield


def _differences(db: sqlite3.Connection, catalogue: Catalogue) -> tuple[list[int], list[int]]:
    """The ids of the pages that are new or changed, and of those that are no longer there."""
    known = {page_id: hash(version) for page_id, version in db.execute("SELECT id, version FROM pages")}
    pages = corpus.current_pages(catalogue)
    due = [record.id for record in pages if known.pop(record.id, None) != hash(tables.version_of(record))]
    return due, list(known)


def _sources(catalogue: Catalogue, due: list[int]) -> Iterator[tuple[Record, Source]]:
    for record in filter(None, map(catalogue.by_id, due)):
        if (body := catalogue.body(record)) is not None:
            yield record, Source(body[:MAX_BYTES], record.header("Content-Type"), record.url, record.title or "")


def _index(db: sqlite3.Connection, catalogue: Catalogue, due: list[int], advance: Callable[..., None]) -> None:
    with closing(read_all(_sources(catalogue, due), len(due))) as documents:
        for _ in range(0, len(due), _PAGES_A_COMMIT):
            with _edition(db):
                for record, document in islice(documents, _PAGES_A_COMMIT):
                    tables.remove(db, record.id)
                    tables.add(db, record, document)
                    advance()


def _group(db: sqlite3.Connection) -> None:
    def tokens_of(page_id: int) -> list[str]:
        return unpacked(db.execute("SELECT tokens FROM texts WHERE id = ?", (page_id,)).fetchone()[0]).split()

    pages = db.execute("SELECT id, title, digest, signature FROM pages ORDER BY length DESC, id")
    copies = leaders(map(Sketch._make, pages), tokens_of)
    db.execute("UPDATE standing SET leader = id WHERE leader != id")
    db.executemany("UPDATE standing SET leader = ?2 WHERE id = ?1", copies.items())


def _rank(db: sqlite3.Connection, catalogue: Catalogue) -> None:
    analysis = link_analysis(catalogue)
    ids = [page_id for (page_id,) in db.execute("SELECT id FROM standing")]
    db.executemany("UPDATE standing SET rank = ? WHERE id = ?", ((analysis[page_id][0], page_id) for page_id in ids))

"""Brings the index level with the catalogue. It commits as it goes, so an interrupted update goes on later."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice

from crawler_project.content.extractor import Source
from crawler_project.meter import Meter
from crawler_project.search import tables
from crawler_project.search.document import MAX_BYTES
from crawler_project.search.duplicates import leaders
from crawler_project.search.pagerank import link_analysis
from crawler_project.search.parallel import read_all
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue, Record

_PAGES_A_COMMIT = 500


def update(db: sqlite3.Connection, catalogue: Catalogue, progress: Meter) -> None:
    """The caller holds the index's lock."""
    stamp = corpus.stamp(catalogue)  # taken first: what a crawl adds meanwhile leaves the index stale
    due, dropped = _differences(db, catalogue)
    with _edition(db):
        for page_id in dropped:
            tables.remove(db, page_id)
        if due or dropped:  # an empty stamp says that the groups are stale, to this update or the next
            tables.set_stamp(db, "")
    if due:
        with progress(len(due), "Indexing") as advance:
            _index(db, catalogue, due, advance)
    with _edition(db):
        if not tables.stamp(db):
            tables.set_leaders(db, leaders(tables.sketches(db), partial(tables.tokens_of, db)))
        analysis = link_analysis(catalogue)
        tables.set_ranks(db, lambda page_id: analysis[page_id][0])
        tables.set_stamp(db, stamp)


@contextmanager
def _edition(db: sqlite3.Connection) -> Iterator[None]:
    """A transaction that tells readers to forget what they have cached."""
    with tables.transaction(db):
        tables.new_edition(db)
        yield


def _differences(db: sqlite3.Connection, catalogue: Catalogue) -> tuple[list[int], list[int]]:
    """The ids of the pages that are new or changed, and of those that are no longer there."""
    known = {page_id: hash(version) for page_id, version in tables.versions(db)}
    pages = corpus.current_pages(catalogue)
    due = [record.id for record in pages if known.pop(record.id, None) != hash(tables.version_of(record))]
    return due, list(known)


def _sources(catalogue: Catalogue, due: list[int]) -> Iterator[tuple[Record, Source]]:
    for record in filter(None, map(catalogue.by_id, due)):
        if (body := catalogue.body(record)) is not None:
            yield record, Source(body[:MAX_BYTES], record.full_type, record.url, record.title or "")


def _index(db: sqlite3.Connection, catalogue: Catalogue, due: list[int], advance: Callable[..., None]) -> None:
    with closing(read_all(_sources(catalogue, due), len(due))) as documents:
        for _ in range(0, len(due), _PAGES_A_COMMIT):
            with _edition(db):
                for record, document in islice(documents, _PAGES_A_COMMIT):
                    tables.remove(db, record.id)
                    tables.add(db, record, document)
                    advance()

"""Updates the index from the catalogue. It commits in batches, so an interrupted update resumes later."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice

from crawler_project.search import tables, words
from crawler_project.search.duplicates import leaders
from crawler_project.search.entry import entry_of
from crawler_project.search.pagerank import link_analysis
from crawler_project.store.meter import Meter
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.inbound import Inbound
from crawler_project.store.texts.reader import Texts
from crawler_project.web.roles import CANONICAL

_PAGES_A_COMMIT = 500


def update(db: sqlite3.Connection, catalogue: Catalogue, size: int, progress: Meter) -> None:
    """`size` is that of a passage. The caller holds the index's lock."""
    stamp = tables.stamp_of(catalogue)  # taken first: what a crawl adds meanwhile leaves the index stale
    with Texts(catalogue) as texts:
        due, dropped = _differences(db, texts, size)
        if due or dropped:
            with tables.new_edition(db):
                for page_id in dropped:
                    tables.remove(db, page_id)
                tables.set_state(db, "", size)  # marks the groups of copies as stale, even if this update is stopped
        if due:
            with progress(len(due), "Indexing") as advance:
                _index(db, texts, due, size, advance)
    with tables.new_edition(db):
        if not tables.state(db).stamp:
            tables.set_leaders(db, leaders(tables.sketches(db), partial(tables.tokens_of, db)))
        tables.set_standing(db, _standing(catalogue, [page_id for page_id, _ in tables.versions(db)]))
        tables.set_state(db, stamp, size)


def _version(texts: Texts, record: Record, size: int) -> str:
    """All that a page's entry depends on."""
    return f"{record.as_seen.sha256} {record.noindex} {size} {texts.recipe(record)} {record.url}"


def _differences(db: sqlite3.Connection, texts: Texts, size: int) -> tuple[list[int], list[int]]:
    """The ids of the pages that are new or changed, and of those that are no longer there."""
    known = {page_id: hash(version) for page_id, version in tables.versions(db)}
    records = corpus.current_texts(texts.catalogue)
    due = [record.id for record in records if known.pop(record.id, None) != hash(_version(texts, record, size))]
    return due, list(known)


def _index(db: sqlite3.Connection, texts: Texts, due: list[int], size: int, advance: Callable[..., None]) -> None:
    records = filter(None, map(texts.catalogue.by_id, due))
    with closing(texts.derive(partial(entry_of, size=size), records, len(due))) as entries:
        for _ in range(0, len(due), _PAGES_A_COMMIT):
            pieces: set[bytes] = set()
            with tables.new_edition(db):
                for record, entry in islice(entries, _PAGES_A_COMMIT):
                    tables.remove(db, record.id)
                    tables.add(db, record, _version(texts, record, size), entry)
                    pieces |= entry.pieces
                    advance()
                tables.add_spellings(db, words.spellings(words.words(b"\t".join(pieces).decode())))


def _standing(catalogue: Catalogue, ids: list[int]) -> Iterator[tuple[int, float, bool]]:
    analysis, canonicals = link_analysis(catalogue), Inbound(catalogue).leading_away(CANONICAL)
    return ((page_id, analysis[page_id][0], page_id in canonicals) for page_id in ids)

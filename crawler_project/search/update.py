"""Updates the index from the catalogue. It commits in batches, so an interrupted update resumes later."""

import logging
import sqlite3
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice

from crawler_project.search import tables
from crawler_project.search.document import Document, document_of
from crawler_project.search.duplicates import leaders
from crawler_project.search.pagerank import link_analysis
from crawler_project.store.meter import Meter
from crawler_project.store.prune import removal
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.texts.reader import Texts, document_recipe, reading_of
from crawler_project.system.pool import Failed, Job
from crawler_project.web.text import shown_url

logger = logging.getLogger(__name__)

_PAGES_A_COMMIT = 500
_SECONDS = 120  # to make the tokens of one text, whose length is bounded


def stamp_of(catalogue: Catalogue) -> str:
    """Differs whenever the index may be stale."""
    return f"{removal.stamp(catalogue)} {document_recipe()} {reading_of(catalogue).selector}"


def update(db: sqlite3.Connection, catalogue: Catalogue, progress: Meter) -> None:
    """The caller holds the index's lock."""
    stamp = stamp_of(catalogue)  # taken first: what a crawl adds meanwhile leaves the index stale
    with Texts(catalogue) as texts:
        due, dropped = _differences(db, texts)
        with _edition(db):
            for page_id in dropped:
                tables.remove(db, page_id)
            if due or dropped:  # an empty stamp marks the duplicate groups as stale, even if this update is stopped
                tables.set_stamp(db, "")
        if due:
            with progress(len(due), "Indexing") as advance:
                _index(db, texts, due, advance)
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


def _differences(db: sqlite3.Connection, texts: Texts) -> tuple[list[int], list[int]]:
    """The ids of the pages that are new or changed, and of those that are no longer there."""
    known = {page_id: hash(version) for page_id, version in tables.versions(db)}
    due = [
        record.id
        for record in corpus.current_texts(texts.catalogue)
        if known.pop(record.id, None) != hash(tables.version_of(record, texts.recipe(record)))
    ]
    return due, list(known)


def _jobs(texts: Texts, due: list[int]) -> Iterator[Job[Record]]:
    for record, text in texts.read_all(filter(None, map(texts.catalogue.by_id, due)), len(due)):
        if text:
            title, identity = corpus.title_of(record, text), (record.as_seen.sha256 or "").encode()
            arguments = (replace(text, markdown=""), title or "", identity)
            yield Job(replace(record, title=title), arguments, len(text.text), _SECONDS)


def _documents(texts: Texts, due: list[int]) -> Generator[tuple[Record, Document], None, None]:
    for record, document in texts.pool.run_all(document_of, _jobs(texts, due), len(due)):
        if isinstance(document, Failed):
            logger.warning("%s cannot be indexed: %s.", shown_url(record.url), document.cause)
        else:
            yield record, document


def _index(db: sqlite3.Connection, texts: Texts, due: list[int], advance: Callable[..., None]) -> None:
    with closing(_documents(texts, due)) as documents:
        for _ in range(0, len(due), _PAGES_A_COMMIT):
            spellings: set[str] = set()
            with _edition(db):
                for record, document in islice(documents, _PAGES_A_COMMIT):
                    tables.remove(db, record.id)
                    tables.add(db, record, document, texts.recipe(record))
                    spellings.update(document.spellings.split())
                    advance()
                tables.add_spellings(db, spellings)

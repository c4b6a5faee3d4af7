"""Answers a query from an open index."""

import sqlite3
from typing import NamedTuple

from crawler_project.search.document import unpacked
from crawler_project.search.query import Term, parse
from crawler_project.search.ranking import Standing, ranked
from crawler_project.search.snippets import Marked, marked, snippet

_COPIES = """
SELECT url FROM standing JOIN pages USING (id)
WHERE leader = (SELECT leader FROM standing WHERE id = ?1) AND id != ?1 AND NOT hidden ORDER BY id
"""


class Hit(NamedTuple):
    url: str
    title: Marked
    snippet: Marked
    score: float
    copies: list[str]


class Results(NamedTuple):
    total: int
    hits: list[Hit]
    loose: bool  # no page has the words as they were joined, so these have them apart


def search(db: sqlite3.Connection, text: str, limit: int, skip: int = 0, standing: Standing | None = None) -> Results:
    """Many queries may share one `standing` until the index changes."""
    query, standing = parse(text), standing or Standing(db)
    ids, scores = ranked(db, standing, query, loose=False)
    loose = not len(ids) and query.can_loosen
    if loose:
        ids, scores = ranked(db, standing, query, loose=True)
    terms, shown = query.terms(loose=loose), slice(skip, skip + limit)
    hits = [_hit(db, int(page), float(score), terms) for page, score in zip(ids[shown], scores[shown], strict=True)]
    return Results(len(ids), hits, loose and bool(len(ids)))


def edition(db: sqlite3.Connection) -> str:
    """Differs whenever the index has changed."""
    return db.execute("SELECT edition FROM state").fetchone()[0]


def _hit(db: sqlite3.Connection, page_id: int, score: float, terms: list[Term]) -> Hit:
    page = db.execute("SELECT url, title, text, tokens FROM pages JOIN texts USING (id) WHERE id = ?", (page_id,))
    if not (row := page.fetchone()):
        raise sqlite3.DatabaseError("a page is missing from it")
    url, title, text, tokens = row
    copies = [copy for (copy,) in db.execute(_COPIES, (page_id,))]
    passage = snippet(unpacked(text), unpacked(tokens), terms)
    return Hit(url, marked(title, terms), passage, float(f"{score:.5g}"), copies)

"""Answers a query from an open index."""

import sqlite3
from typing import NamedTuple

from crawler_project.search import tables
from crawler_project.search.query import Term, parse
from crawler_project.search.ranking import Standing, ranked
from crawler_project.search.snippets import Marked, marked, snippet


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
    cut: str = ""  # tells of a query that was too long


def search(db: sqlite3.Connection, text: str, limit: int, skip: int = 0, standing: Standing | None = None) -> Results:
    """Many queries may share one `standing` until the index changes."""
    query, standing = parse(text), standing or Standing(db)
    ids, scores = ranked(db, standing, query, loose=False)
    loose = not len(ids) and query.can_loosen
    if loose:
        ids, scores = ranked(db, standing, query, loose=True)
    terms, shown = query.terms(loose=loose), slice(skip, skip + limit)
    hits = [_hit(db, int(page), float(score), terms) for page, score in zip(ids[shown], scores[shown], strict=True)]
    return Results(len(ids), hits, loose and bool(len(ids)), query.cut)


def _hit(db: sqlite3.Connection, page_id: int, score: float, terms: list[Term]) -> Hit:
    url, title, text, tokens = tables.shown(db, page_id)
    return Hit(
        url, marked(title, terms), snippet(text, tokens, terms), float(f"{score:.5g}"), tables.copies_of(db, page_id)
    )

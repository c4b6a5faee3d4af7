"""Which pages match a query, and in what order: BM25 over weighted fields, with rank as a small prior."""

import json
import math
import sqlite3
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from crawler_project.search.query import Query, Site, Term


class Field(NamedTuple):
    weight: float
    gains: tuple[float, ...]  # what one occurrence counts for in each column: the less, the more repeats matter


# Tuned on half of the terms of PostgreSQL's index; see benchmarks/search.py.
FIELDS = {
    "body": Field(1.0, (0.5, 0.1)),
    "title": Field(0.6, (1.0,)),
    "headings": Field(0.5, (3.0,)),
    "terms": Field(0.5, (10.0,)),
}
_ADJACENT = 0.3  # the weight of two terms side by side, as they were typed
_PRIOR = 0.15  # the most that rank adds to a score
_STUFFED = 0.2  # what is left of the score of a page that is stuffed with a term
_FTS5_CEILING, _FTS5_LEAST_IDF = 2.2, 1e-6  # k1 + 1, and what bm25() gives a term that most pages have


class Standing:
    """What ranking needs of every page, in arrays that are in the order of `ids`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        rows = db.execute("SELECT id, leader, rank FROM standing WHERE NOT hidden ORDER BY id")
        ids, leaders, ranks = np.fromiter(chain.from_iterable(rows), float).reshape(-1, 3).T
        self.ids, self.leaders = ids.astype(np.int64), leaders.astype(np.int64)
        self.priors = 1 + _PRIOR * ranks / (ranks + 1)


def ranked(db: sqlite3.Connection, standing: Standing, query: Query, *, loose: bool) -> tuple[np.ndarray, np.ndarray]:
    """Page ids and their scores, best first. Of a group of like pages, only the best that matches."""
    ids = _matches(db, standing, query, loose)
    places = np.searchsorted(standing.ids, ids)
    terms = query.terms(loose=loose)
    scores = standing.priors[places]
    if terms and len(ids):
        scores = scores * _Scorer(db, ids, len(standing.ids)).scores(terms)
    order = np.argsort(-scores, kind="stable")
    _, firsts = np.unique(standing.leaders[places[order]], return_index=True)
    order = order[np.sort(firsts)]
    return ids[order], scores[order]


def _matches(db: sqlite3.Connection, standing: Standing, query: Query, loose: bool) -> np.ndarray:
    wanted = [site for site in query.sites if not site.excluded]
    if expression := query.expression(loose=loose):
        ids = _having(db, "body", expression)
    else:
        ids = standing.ids if wanted else standing.ids[:0]
    if wanted:
        ids = ids[np.isin(ids, _on_sites(db, wanted))]
    if unwanted := [site for site in query.sites if site.excluded]:
        ids = ids[~np.isin(ids, _on_sites(db, unwanted))]
    for term in query.excluded:
        ids = ids[~np.isin(ids, _having(db, "body", f"words: {term.exactly}"))]
    return ids


def _ids(db: sqlite3.Connection, rows: str, *parameters: object) -> np.ndarray:
    """The sorted row ids of a FROM clause. One long value crosses into Python faster than many rows."""
    listed = db.execute(f"SELECT group_concat(rowid) FROM {rows}", parameters).fetchone()[0]
    return np.sort(np.fromstring(listed or "", np.int64, sep=","))


def _having(db: sqlite3.Connection, table: str, expression: str) -> np.ndarray:
    return _ids(db, f"{table}(?)", expression)


def _on_sites(db: sqlite3.Connection, sites: list[Site]) -> np.ndarray:
    on_site = """standing WHERE substr(path, 1, length(?2)) = ?2 AND ('.' || ?1) IN (
        substr('.' || host, -1 - length(?1)), substr('.' || hostname, -1 - length(?1)))"""
    return np.concatenate([_ids(db, on_site, site.host, site.path) for site in sites])


class _Scorer:
    """Scores the pages `ids`, out of `total` in the index."""

    def __init__(self, db: sqlite3.Connection, ids: np.ndarray, total: int) -> None:
        self._db, self._ids, self._total = db, ids, total
        self._listed = json.dumps(ids.tolist())

    def scores(self, terms: list[Term]) -> np.ndarray:
        pairs = [Term(a.tokens + b.tokens, b.open_ended) for a, b in pairwise(terms)]
        by_field = sum(map(self._by_field, terms)) + _ADJACENT * sum(map(self._by_field, pairs))
        assert isinstance(by_field, np.ndarray)
        # A stuffed page's title and headings are not to be believed either.
        return np.where(self._stuffed(terms), _STUFFED * by_field[0], by_field.sum(axis=0))

    def _by_field(self, term: Term) -> np.ndarray:
        """A row of scores for each field. The term's rarity is that in whole pages."""
        scores = np.zeros((len(FIELDS), len(self._ids)))
        holders = self._count("body", term)
        rarity = math.log(1 + (self._total - holders + 0.5) / (holders + 0.5))
        for row, (table, field) in enumerate(FIELDS.items() if holders else ()):
            count = holders if table == "body" else self._count(table, term)
            scores[row] = rarity * field.weight * self._saturation(table, field, term, count)
        return scores

    def _count(self, table: str, term: Term) -> int:
        return self._db.execute(f"SELECT count(*) FROM {table}(?)", (term.exactly,)).fetchone()[0]

    def _saturation(self, table: str, field: Field, term: Term, count: int) -> np.ndarray:
        """BM25's factor for frequency and length, from 0 to 1.

        FTS5's own factor for rarity is divided out: it differs by field, and vanishes on a small site.
        """
        sql = f"SELECT rowid, bm25({table}, {', '.join(map(str, field.gains))}) FROM {table}(?)"
        if count > 2 * len(self._ids):
            rows = self._db.execute(
                f"{sql} WHERE +rowid IN (SELECT value FROM json_each(?))", (term.exactly, self._listed)
            )
        else:
            rows = self._db.execute(sql, (term.exactly,))
        ids, scores = np.fromiter(chain.from_iterable(rows), float).reshape(-1, 2).T
        rarity = math.log((self._total - count + 0.5) / (count + 0.5))
        values = np.zeros(len(self._ids))
        wanted = np.isin(ids.astype(np.int64), self._ids)
        values[np.searchsorted(self._ids, ids[wanted])] = scores[wanted]
        return values / -(_FTS5_CEILING * (rarity if rarity > 0 else _FTS5_LEAST_IDF))

    def _stuffed(self, terms: list[Term]) -> np.ndarray:
        """Whether each page is stuffed with at least half of the terms."""
        sql = "SELECT id FROM stuffed WHERE token IN (SELECT value FROM json_each(?)) GROUP BY id HAVING count(*) = ?"
        found = np.zeros(len(self._ids))
        for term in terms:
            rows = self._db.execute(sql, (json.dumps(term.tokens), len(set(term.tokens))))
            found += np.isin(self._ids, [page_id for (page_id,) in rows])
        return found * 2 >= len(terms)

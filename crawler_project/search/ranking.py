"""Which pages match a query, and in what order: BM25 over weighted fields, with rank as a small prior."""

import json
import math
import sqlite3
from collections.abc import Iterator
from itertools import chain, pairwise, product
from typing import NamedTuple

import numpy as np

from crawler_project.search.query import Query, SiteTerm, Term


class Field(NamedTuple):
    weight: float
    gains: tuple[float, ...]  # bm25()'s weight for each column; with a lower one, repeats matter more


# Tuned on half of the terms of PostgreSQL's index; see benchmarks/search.py.
FIELDS = {
    "body": Field(1.0, (0.35, 0.1)),
    "title": Field(0.8, (3.0,)),
    "headings": Field(0.5, (3.0,)),
    "terms": Field(0.65, (10.0,)),
}
_ADJACENT = 0.3  # the weight of two terms side by side, as they were typed
_PRIOR = 0.15  # the most that rank adds to a score
_STUFFED = 0.05  # what is left of the score of a page that is stuffed with a term
_SHORTLIST, _MANY, _LONGLIST = 500, 2000, 25_000  # pages
_LISTED = "SELECT value FROM json_each(?)"
_FTS5_CEILING, _FTS5_LEAST_IDF = 2.2, 1e-6  # k1 + 1, and what bm25() gives a term that most pages have


class Standing:
    """What ranking needs of every page, in arrays that are in the order of `ids`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        rows = db.execute("SELECT id, leader, rank, hidden FROM standing ORDER BY id")
        ids, leaders, ranks, hidden = np.fromiter(chain.from_iterable(rows), float).reshape(-1, 4).T
        self.ids, self.leaders = ids.astype(np.int64), leaders.astype(np.int64)
        self.noindex = hidden.astype(bool)
        self.priors = 1 + _PRIOR * ranks / (ranks + 1)


def ranked(
    db: sqlite3.Connection, standing: Standing, query: Query, *, loose: bool, noindex: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Page ids and their scores, best first. Of each group of duplicates, only the best match is kept."""
    ids = _matches(db, standing, query, loose)
    if not noindex:
        ids = ids[~standing.noindex[np.searchsorted(standing.ids, ids)]]
    places = np.searchsorted(standing.ids, ids)
    terms = query.terms(loose=loose)
    scores = standing.priors[places]
    if terms and len(ids):
        scores = scores * _Scorer(db, ids, len(standing.ids)).scores(terms, scores)
    order = np.argsort(-scores, kind="stable")
    _, firsts = np.unique(standing.leaders[places[order]], return_index=True)
    order = order[np.sort(firsts)]
    return ids[order], scores[order]


def count_withheld(db: sqlite3.Connection, standing: Standing, query: Query, *, loose: bool) -> int:
    """How many more results there are with the `noindex` pages. Like pages count once."""
    if not standing.noindex.any():
        return 0
    places = np.searchsorted(standing.ids, _matches(db, standing, query, loose))
    leaders, noindex = standing.leaders[places], standing.noindex[places]
    return len(np.setdiff1d(leaders[noindex], leaders[~noindex]))


def _matches(db: sqlite3.Connection, standing: Standing, query: Query, loose: bool) -> np.ndarray:
    wanted = [site for site in query.sites if not site.excluded]
    if expression := query.expression(loose=loose):
        ids = _having(db, "body", expression)
    else:
        ids = standing.ids if wanted or query.kinds else standing.ids[:0]
    if wanted:
        ids = ids[np.isin(ids, _on_sites(db, wanted))]
    if unwanted := [site for site in query.sites if site.excluded]:
        ids = ids[~np.isin(ids, _on_sites(db, unwanted))]
    if query.kinds:
        ids = ids[np.isin(ids, _of_kinds(db, query.kinds))]
    if query.excluded_kinds:
        ids = ids[~np.isin(ids, _of_kinds(db, query.excluded_kinds))]
    for term in query.excluded:
        ids = ids[~np.isin(ids, _having(db, "body", f"words: {term.exactly}"))]
    return ids


def _ids(db: sqlite3.Connection, rows: str, *parameters: object) -> np.ndarray:
    """The sorted row ids of a FROM clause. One group_concat value is faster to fetch than many rows."""
    listed = db.execute(f"SELECT group_concat(rowid) FROM {rows}", parameters).fetchone()[0]
    return np.sort(np.fromstring(listed or "", np.int64, sep=","))


def _having(db: sqlite3.Connection, table: str, expression: str) -> np.ndarray:
    return _ids(db, f"{table}(?)", expression)


def _on_sites(db: sqlite3.Connection, sites: list[SiteTerm]) -> np.ndarray:
    on_site = """standing WHERE substr(path, 1, length(?2)) = ?2 AND ('.' || ?1) IN (
        substr('.' || host, -1 - length(?1)), substr('.' || hostname, -1 - length(?1)))"""
    return np.concatenate([_ids(db, on_site, site.host, site.path) for site in sites])


def _of_kinds(db: sqlite3.Connection, kinds: set[str]) -> np.ndarray:
    return _ids(db, f"standing WHERE kind IN ({_LISTED})", json.dumps(list(kinds)))


def holders(db: sqlite3.Connection, table: str, term: Term) -> int:
    """How many pages have the term in that field."""
    return int(db.execute(f"SELECT count(*) FROM {table}(?)", (term.exactly,)).fetchone()[0])


class _Scorer:
    """Scores the pages `ids`, out of `total` in the index."""

    def __init__(self, db: sqlite3.Connection, ids: np.ndarray, total: int) -> None:
        self._db, self._ids, self._total = db, ids, total
        self._counts: dict[tuple[str, Term], int] = {}

    def scores(self, terms: list[Term], priors: np.ndarray) -> np.ndarray:
        """Each row is costly to score, so the rarest term picks a shortlist, and the other terms score only that."""
        rarest = min(terms, key=lambda term: self._count("body", term))
        by_field = {table: np.zeros(len(self._ids)) for table in FIELDS}
        telling = [table for table in FIELDS if table == "body" or self._count(table, rarest) < _MANY]
        listed = self._longlist(rarest, priors)
        for table in telling:
            by_field[table][listed] += self._bm25(table, rarest, self._ids[listed])
        best = np.sort(np.argsort(-np.sum([*by_field.values()], axis=0), kind="stable")[:_SHORTLIST])
        weights = dict.fromkeys(self._pairs(terms), _ADJACENT) | dict.fromkeys(terms, 1.0)
        for term, table in product(weights, FIELDS):
            if not (term == rarest and table in telling):
                by_field[table][best] += weights[term] * self._bm25(table, term, self._ids[best])
        # A stuffed page's title and headings are not to be believed either.
        return np.where(self._stuffed(terms), _STUFFED * by_field["body"], sum(by_field.values()))

    def _longlist(self, term: Term, priors: np.ndarray) -> np.ndarray:
        """Which pages to score at all: those that show the term in the most fields, then the best ranked."""
        if len(self._ids) <= _LONGLIST:
            return np.arange(len(self._ids))
        shown = sum(np.isin(self._ids, _having(self._db, table, term.exactly)) for table in FIELDS if table != "body")
        return np.sort(np.argpartition(-(shown + priors), _LONGLIST)[:_LONGLIST])

    def _pairs(self, terms: list[Term]) -> Iterator[Term]:
        for a, b in pairwise(terms):
            # Finding two words side by side is slow if both are everywhere, and says little.
            if min(self._count("body", a), self._count("body", b)) < max(self._total / 2, _MANY):
                yield Term(a.tokens + b.tokens, b.open_ended)

    def _bm25(self, table: str, term: Term, ids: np.ndarray) -> np.ndarray:
        count = self._count("body", term)
        rarity = math.log(1 + (self._total - count + 0.5) / (count + 0.5))
        return FIELDS[table].weight * rarity * self._saturation(table, term, ids)

    def _count(self, table: str, term: Term) -> int:
        if (table, term) not in self._counts:
            self._counts[table, term] = holders(self._db, table, term)
        return self._counts[table, term]

    def _saturation(self, table: str, term: Term, ids: np.ndarray) -> np.ndarray:
        """BM25's factor for frequency and length, from 0 to 1.

        FTS5's own factor for rarity is divided out: it differs by field, and vanishes on a small site.
        """
        values = np.zeros(len(ids))
        if not (count := self._count(table, term)):
            return values
        gains = ", ".join(map(str, FIELDS[table].gains))
        # The unary plus makes FTS5 run the query once, and not once for each id.
        sql = f"SELECT rowid, bm25({table}, {gains}) FROM {table}(?) WHERE ? OR +rowid IN ({_LISTED})"
        all_rows = count <= len(ids)
        rows = self._db.execute(sql, (term.exactly, all_rows, "[]" if all_rows else json.dumps(ids.tolist())))
        found, scores = np.fromiter(chain.from_iterable(rows), float).reshape(-1, 2).T
        wanted = np.isin(found.astype(np.int64), ids)
        values[np.searchsorted(ids, found[wanted])] = scores[wanted]
        rarity = math.log((self._total - count + 0.5) / (count + 0.5))
        return values / -(_FTS5_CEILING * (rarity if rarity > 0 else _FTS5_LEAST_IDF))

    def _stuffed(self, terms: list[Term]) -> np.ndarray:
        """Whether each page is stuffed with at least half of the terms."""
        sql = f"SELECT id FROM stuffed WHERE token IN ({_LISTED}) GROUP BY id HAVING count(*) = ?"
        found = np.zeros(len(self._ids))
        for term in terms:
            rows = self._db.execute(sql, (json.dumps(term.tokens), len(set(term.tokens))))
            found += np.isin(self._ids, [page_id for (page_id,) in rows])
        return found * 2 >= len(terms)

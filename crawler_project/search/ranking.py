"""The one ranker: BM25 over weighted fields. Search adds up the passages of each page, and `ask` keeps them apart."""

import math
import sqlite3
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from crawler_project.search import tables
from crawler_project.search.entry import Kind, Zone
from crawler_project.search.passages import Passage
from crawler_project.search.query import Term
from crawler_project.text.template import FEWEST_PAGES

Terms = Mapping[Term, float]  # each with its weight


class Field(NamedTuple):
    weight: float
    gains: Mapping[Zone, float]  # what one occurrence counts; with a lower gain, repeats matter more


# Tuned on half of the terms of PostgreSQL's index; see benchmarks/search.py.
_PAGE_FIELDS = (
    Field(1.0, {Zone.TEXT: 0.35, Zone.HEADING: 0.35, Zone.TITLE: 0.35, Zone.PARTS: 0.1, Zone.UNCUT: 0.01}),
    Field(0.8, {Zone.TITLE: 3.0}),
    Field(0.5, {Zone.HEADING: 3.0}),
    Field(0.65, {Zone.TERMS: 10.0}),
    Field(0.05, {Zone.ASIDE: 1.0}),
)
_PASSAGE_FIELDS = (Field(2.2, {Zone.TEXT: 1.0, Zone.PARTS: 1.0, Zone.TRAIL: 2.0, Zone.ASIDE: 1.0}),)
_K1, _B = 1.2, 0.75  # BM25's usual values


class Hits(NamedTuple):
    """Where a term occurs. Those of one page stand together."""

    passages: np.ndarray  # places in the listing
    zones: np.ndarray
    counts: np.ndarray

    def among(self, passages: np.ndarray) -> "Hits":
        """Takes a flag for each passage of the listing."""
        return Hits(*(column[passages[self.passages]] for column in self))


class _Units:
    """What is ranked: pages, or passages. The `typical` ones give the usual length, and the rarity of a term."""

    def __init__(self, of_passage: np.ndarray, lengths: np.ndarray, typical: np.ndarray, fields: tuple[Field, ...]):
        self.of_passage, self.count, self._typical = of_passage, len(typical), typical
        self.weights = np.array([field.weight for field in fields])
        self.gains = np.array([[field.gains.get(zone, 0) for field in fields] for zone in Zone])
        sizes = np.column_stack([np.bincount(of_passage, lengths @ gains, self.count) for gains in self.gains.T])
        means = sizes[typical].sum(axis=0) / max(typical.sum(), 1)
        self.damping = _K1 * (1 - _B + _B * sizes / np.where(means > 0, means, 1))

    def rarity(self, holders: np.ndarray) -> float:
        count = np.count_nonzero(self._typical[holders])
        return math.log(1 + (np.count_nonzero(self._typical) - count + 0.5) / (count + 0.5))


class Listing:
    """What ranking needs of every page and passage, as arrays in the order of their ids. It holds for one edition."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.edition, rows = tables.state(db).edition, tables.standing(db)
        pages, leaders, self.ranks, noindex, self.orders = np.array([row[:-1] for row in rows]).reshape(-1, 5).T
        self.pages, self.leaders, self.noindex = pages.astype(int), leaders.astype(int), noindex.astype(bool)
        facts = np.frombuffer(b"".join(row[-1] for row in rows), tables.FACTS)
        counts = np.array([len(row[-1]) // tables.FACTS.itemsize for row in rows], int)
        order = np.argsort(facts["id"], kind="stable")
        self.page_of = np.repeat(np.arange(len(rows)), counts)[order]  # a place in `pages`
        self.numbers = (np.arange(len(facts)) - np.repeat(np.cumsum(counts) - counts, counts))[order]  # in its page
        self.passages, self.digests = facts["id"][order], facts["digest"][order]
        self.kinds, self.lengths = facts["kind"][order], facts["lengths"][order]
        self.is_frame, self.is_counted = self._frame()

    def _frame(self) -> tuple[np.ndarray, np.ndarray]:
        """Which passages most pages repeat, as they do a footer, and which are scored: of those, only the first."""
        asides = np.flatnonzero(self.kinds == Kind.ASIDE)
        asides = asides[np.argsort(self.page_of[asides], kind="stable")]
        _, firsts, which, times = np.unique_all(self.digests[asides])
        is_frame = np.zeros(len(self.passages), bool)
        is_frame[asides] = times[which] >= max(FEWEST_PAGES, np.count_nonzero(np.bincount(self.page_of[asides])) / 2)
        is_counted = ~is_frame
        is_counted[asides[firsts]] = True
        return is_frame, is_counted

    @cached_property
    def by_page(self) -> _Units:
        return _Units(self.page_of, self.lengths, np.ones(len(self.pages), bool), _PAGE_FIELDS)

    @cached_property
    def by_passage(self) -> _Units:
        return _Units(np.arange(len(self.passages)), self.lengths, self.kinds < Kind.ASIDE, _PASSAGE_FIELDS)


class Ranker:
    """Serves one query, on one state of the index."""

    def __init__(self, db: sqlite3.Connection, listing: Listing) -> None:
        self.db, self.listing = db, listing
        self._hits: dict[Term, Hits] = {}

    def hits(self, term: Term) -> Hits:
        if term not in self._hits:
            rows, counts = np.unique(tables.occurrences(self.db, term), return_counts=True)
            ids, zones = np.divmod(rows, len(Zone))
            self._hits[term] = Hits(np.searchsorted(self.listing.passages, ids), zones, counts)
        return self._hits[term]

    def pages_with(
        self, term: Term, zones: Collection[Zone] = tuple(Zone), among: np.ndarray | None = None
    ) -> np.ndarray:
        """`among` has a flag for each passage."""
        hits = self.hits(term) if among is None else self.hits(term).among(among)
        found = np.zeros(len(self.listing.pages), bool)
        found[self.listing.page_of[hits.passages[np.array([zone in zones for zone in Zone])[hits.zones]]]] = True
        return found

    def passage(self, place: int) -> Passage:
        return tables.passage(self.db, int(self.listing.passages[place]))[0]

    def scores(self, terms: Terms, units: _Units) -> np.ndarray:
        scores = np.zeros(units.count)
        for term, weight in terms.items():
            found, counts = self._counts(term, units)
            saturated = counts / (counts + units.damping[found])
            scores[found] += weight * units.rarity(found) * (saturated @ units.weights)
        return scores

    def rarity(self, term: Term, units: _Units) -> float:
        return units.rarity(self._counts(term, units)[0])

    def _counts(self, term: Term, units: _Units) -> tuple[np.ndarray, np.ndarray]:
        """The units that have the term, and how often each has it in each field."""
        passages, zones, counts = self.hits(term).among(self.listing.is_counted)
        owners = units.of_passage[passages]
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        sums = np.add.reduceat(units.gains[zones] * counts[:, None], starts)
        return owners[starts][sums.any(axis=1)], sums[sums.any(axis=1)]


def in_tiers(scores: np.ndarray, tiers: np.ndarray) -> np.ndarray:
    """Scales the scores, so that each tier's are below all of those in the tiers before it."""
    scaled, ceiling = scores.copy(), math.inf
    for tier in sorted(set(tiers.tolist())):  # np.unique would import numpy.ma, which takes longer than a search
        members = tiers == tier
        scaled[members] *= min(1, 0.9 * ceiling / scaled[members].max())
        ceiling = scaled[members].min()
    return scaled

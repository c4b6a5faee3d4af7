"""Finds the passages that answer a question best: BM25 on any of its words."""

import math
import sqlite3
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from crawler_project.search import tables
from crawler_project.search._passage_index import FindCopies, Listing, PassageIndex, occurrences, passage_at
from crawler_project.search._passages import Passage
from crawler_project.search._question import terms_of
from crawler_project.search.query import Term
from crawler_project.store._meter import Meter, no_progress
from crawler_project.store.readers.catalogue import Catalogue

_K1, _B = 1.2, 0.75  # BM25's usual values


class Answers(NamedTuple):
    passages: list[Passage]
    withheld: bool  # a page that is marked `noindex` would have given one of them


class Asker:
    """Keep one for many questions. Any number of threads may use it."""

    def __init__(self, folder: Path, size: int, find_copies: FindCopies) -> None:
        self._index = PassageIndex(folder, size, find_copies)
        self._listing: Listing | None = None

    def ask(
        self, catalogue: Catalogue, question: str, limit: int, progress: Meter = no_progress,
        *, noindex: bool = False, pages: Collection[int] | None = None,
    ) -> Answers:  # fmt: skip
        """Builds or updates the index if need be. `pages` has the ids of those that may answer."""
        return self._index.read_fresh(
            catalogue, lambda db: self._answers(db, question, limit, noindex, pages), progress
        )

    def _answers(
        self, db: sqlite3.Connection, question: str, limit: int, noindex: bool, pages: Collection[int] | None
    ) -> Answers:
        listing = self._listing
        if listing is None or listing.edition != tables.edition(db):
            listing = self._listing = Listing(db)
        chosen = np.ones(len(listing.rows), bool) if pages is None else np.isin(listing.pages, list(pages))
        shown = _without_copies(listing, chosen if noindex else chosen & ~listing.noindex)
        scores = _word_scores(db, listing, terms_of(question))
        found = list(islice(_best(db, listing, scores * shown), limit))
        hidden = chosen & ~np.isin(listing.leaders, listing.leaders[shown])
        least = found[-1].score if found and len(found) == limit else 0
        return Answers(found, withheld=bool(limit and (scores[hidden] > least).any()))


def _without_copies(listing: Listing, allowed: np.ndarray) -> np.ndarray:
    """Of the allowed copies of a page, keeps the one that stands for them, or else the first."""
    copies = allowed & (listing.pages != listing.leaders)
    kept = allowed & ~copies
    orphans = np.flatnonzero(copies & ~np.isin(listing.leaders, listing.pages[kept]))
    _, firsts = np.unique(listing.leaders[orphans], return_index=True)
    return kept | np.isin(listing.pages, listing.pages[orphans[firsts]])


def _word_scores(db: sqlite3.Connection, listing: Listing, terms: list[Term]) -> np.ndarray:
    """FTS5's own BM25 is slower, and gives no weight to a word that half of a small site has."""
    total = len(listing.rows)
    scores = np.zeros(total)
    if not listing.lengths.any():
        return scores
    damping = _K1 * (1 - _B + _B * listing.lengths / listing.lengths.mean())
    for term in terms:
        rows, counts = np.unique(occurrences(db, term.tokens[0], as_start=term.open_ended), return_counts=True)
        places = np.searchsorted(listing.rows, rows)
        rarity = math.log(1 + (total - len(rows) + 0.5) / (len(rows) + 0.5))
        scores[places] += rarity * counts * (_K1 + 1) / (counts + damping[places])
    return scores


def _best(db: sqlite3.Connection, listing: Listing, scores: np.ndarray) -> Iterator[Passage]:
    """Those with any score, the best first. A text that several pages have is given once."""
    scored, given = np.flatnonzero(scores > 0), set()
    for place in scored[np.argsort(-scores[scored], kind="stable")]:
        passage = passage_at(db, listing.rows[place])
        if passage.text not in given:
            given.add(passage.text)
            yield passage._replace(score=float(f"{scores[place]:.5g}"))

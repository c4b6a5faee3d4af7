"""Finds the passages that answer a question best: BM25 on any of its words, and with a model, their meaning too."""

import math
import sqlite3
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from crawler_project.search import tables
from crawler_project.search.embeddings import Embeddings
from crawler_project.search.passage_index import FindCopies, Listing, PassageIndex, occurrences, passage_at, wording
from crawler_project.search.passages import Passage
from crawler_project.search.query import Term
from crawler_project.search.question import LONGEST, terms_of
from crawler_project.store.meter import Meter, no_progress
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.web.text import printable

if TYPE_CHECKING:
    from crawler_project.search.model import Model

FOREIGN = "The model does not seem to know this language, so the words alone were used."
_K1, _B = 1.2, 0.75  # BM25's usual values
_LINKS = 0.5  # the part of its score that a list of links keeps
_MEANING = 0.5  # the embedding similarity's share of a score
# The least familiarity with which a model is trusted. A question is short, so one rare word counts for much in it.
_KNOWN_TEXT, _KNOWN_QUESTION = 0.55, 0.3
_SAMPLED = 5  # passages that are sampled to judge the site's language


class Answers(NamedTuple):
    passages: list[Passage]
    withheld: bool  # a page that is marked `noindex` matches the words better than any other
    is_foreign: bool = False  # the model does not know the language, so the words alone were used


class Asker:
    """Keep one for many questions. Any number of threads may use it."""

    def __init__(self, folder: Path, size: int, find_copies: FindCopies, model: str | None = None) -> None:
        self._index = PassageIndex(folder, size, find_copies)
        self._listing: Listing | None = None
        self._embeddings: Embeddings | None = None
        if model:
            from crawler_project.search.model import load_model  # it needs an extra

            self._embeddings = Embeddings(folder, load_model(model))

    def ask(
        self, catalogue: Catalogue, question: str, limit: int, progress: Meter = no_progress,
        *, noindex: bool = False, pages: Collection[int] | None = None,
    ) -> Answers:  # fmt: skip
        """Builds or updates the index if need be. `pages` has the ids of those that may answer."""
        question = printable(question[:LONGEST])

        def answers(db: sqlite3.Connection) -> Answers:
            listing = self._listing_of(db)
            chosen = np.ones(len(listing.rows), bool) if pages is None else np.isin(listing.pages, list(pages))
            shown = _without_copies(listing, chosen if noindex else chosen & ~listing.noindex)
            scores = _word_scores(db, listing, terms := terms_of(question))
            hidden = chosen & ~np.isin(listing.leaders, listing.leaders[shown])
            withheld, scores = bool(scores[hidden].max(initial=0) > scores[shown].max(initial=0)), scores * shown
            is_foreign = False
            if self._embeddings and terms and shown.any():
                is_foreign = not _knows(
                    self._embeddings.model, question, [*islice(_best(db, listing, scores), _SAMPLED)]
                )
                similarity = None if is_foreign else self._embeddings.similarity(db, listing, shown, question, progress)
                scores = scores if similarity is None else _fused(scores, similarity, shown)
            scores = np.where(listing.is_links, _LINKS * scores, scores)
            return Answers([*islice(_best(db, listing, scores), min(limit, len(scores)))], withheld, is_foreign)

        return self._index.read_fresh(catalogue, answers, progress)

    def _listing_of(self, db: sqlite3.Connection) -> Listing:
        listing = self._listing
        if listing is None or listing.edition != tables.edition(db):
            listing = self._listing = Listing(db)
        return listing


def _without_copies(listing: Listing, allowed: np.ndarray) -> np.ndarray:
    """Of the allowed copies of a page, keeps the one that stands for them, or else the first."""
    copies = allowed & (listing.pages != listing.leaders)
    kept = allowed & ~copies
    orphans = np.flatnonzero(copies & ~np.isin(listing.leaders, listing.pages[kept]))
    _, firsts = np.unique(listing.leaders[orphans], return_index=True)
    return kept | np.isin(listing.pages, listing.pages[orphans[firsts]])


def _word_scores(db: sqlite3.Connection, listing: Listing, terms: list[Term]) -> np.ndarray:
    """BM25 scores. FTS5's own bm25() is slower, and gives no weight to a word that is in half of the passages."""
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


def _knows(model: "Model", question: str, best_by_words: list[Passage]) -> bool:
    """Whether the model knows the language. If it does not, it ranks far worse than the words alone."""
    sample = "\n".join(wording(passage)[1] for passage in best_by_words) or question
    return model.familiarity(question) >= _KNOWN_QUESTION and model.familiarity(sample) >= _KNOWN_TEXT


def _fused(by_words: np.ndarray, similarity: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """Mixes the two scores, each scaled to a maximum of 1. Unlike rank fusion, this keeps a clear winner first."""
    by_meaning = np.maximum(similarity - similarity[shown].mean(), 0) * shown  # each model has its own usual similarity
    return (1 - _MEANING) * by_words / (by_words.max() or 1) + _MEANING * by_meaning / (by_meaning.max() or 1)


def _best(db: sqlite3.Connection, listing: Listing, scores: np.ndarray) -> Iterator[Passage]:
    """Those with any score, the best first. A text that several pages have is given once."""
    scored, given = np.flatnonzero(scores > 0), set()
    for place in scored[np.argsort(-scores[scored], kind="stable")]:
        passage = passage_at(db, listing.rows[place])
        if passage.text not in given:
            given.add(passage.text)
            yield passage._replace(score=float(f"{scores[place]:.5g}"))

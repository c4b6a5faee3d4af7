"""`ask`: the passages that answer a question best, by any of its words, and with a model by their meaning too."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from crawler_project.search.embeddings import Embeddings
from crawler_project.search.entry import Kind
from crawler_project.search.passages import Passage
from crawler_project.search.question import LONGEST, terms_of
from crawler_project.search.ranking import Listing, Ranker, Terms, in_tiers
from crawler_project.search.spelling import corrected_question
from crawler_project.store.meter import Meter, no_progress
from crawler_project.text.blocks import blocks_of
from crawler_project.web.text import printable

FOREIGN = "The model does not seem to know this language, so the words alone were used."
_KEPT = {Kind.PROSE: 1.0, Kind.LINKS: 0.5, Kind.ASIDE: 0.4, Kind.EMPTY: 0.0}  # the part of its score that each keeps
_NOINDEX = 0.7  # likewise
_MEANING = 0.5  # the embedding similarity's share of a score
_FIRST = 200  # passages
_SAMPLED = 5  # passages that are sampled to judge the site's language


class Answers(NamedTuple):
    passages: list[Passage]
    terms: Terms  # the question's, each with how much it tells
    suggestion: str  # the question with its slips corrected, if it seems to have any
    is_demoted: bool  # the best passage comes after others only because its page is marked `noindex`
    is_foreign: bool  # the model does not know the language, so the words alone were used


def ask(
    ranker: Ranker, question: str, limit: int, embeddings: Embeddings | None = None, progress: Meter = no_progress,
    *, noindex: bool = False, pages: Collection[int] | None = None,
) -> Answers:  # fmt: skip
    """`pages` has the ids of those that may answer. `noindex` ranks the pages that are marked so like any other."""
    question, listing = printable(question[:LONGEST]), ranker.listing
    terms, allowed = terms_of(question), listing.is_counted & (listing.kinds != Kind.EMPTY)
    if pages is not None:
        allowed = allowed & np.isin(listing.pages, list(pages))[listing.page_of]
    last = listing.noindex[listing.page_of] & (not noindex)
    kept = np.array([_KEPT[kind] for kind in Kind])[listing.kinds] * allowed
    scores, is_foreign = ranker.scores(terms, listing.by_passage) * allowed, False
    if embeddings and terms and allowed.any():
        is_foreign = not embeddings.knows(question, [one for _, one in islice(_best(ranker, scores * kept), _SAMPLED)])
        similarity = None if is_foreign else embeddings.similarity(ranker, allowed, question, progress)
        scores = scores if similarity is None else _fused(scores, similarity, allowed, kept)
    # The best are chosen before `noindex` puts some last. Any page has some word of a question, and would oust them.
    best = dict(islice(_best(ranker, scores * kept * np.where(last, _NOINDEX, 1)), min(limit, len(scores))))
    places = np.array(list(best), int)
    ranked = in_tiers((scores * kept)[places], last[places])
    order = np.argsort(-ranked, kind="stable")
    return Answers(
        [best[places[number]]._replace(score=float(f"{ranked[number]:.5g}")) for number in order],
        {term: weight * ranker.rarity(term, listing.by_passage) for term, weight in terms.items() if weight == 1},
        corrected_question(ranker, question),
        is_demoted=bool(order[:1].any()),
        is_foreign=is_foreign,
    )


def _fused(by_words: np.ndarray, similarity: np.ndarray, allowed: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Mixes the two scores, each scaled so that the best is 1. Unlike rank fusion, this keeps a clear winner first."""
    by_meaning = np.maximum(similarity - similarity[allowed].mean(), 0) * allowed  # each model has its own usual level
    by_words, by_meaning = (scores / ((scores * kept).max() or 1) for scores in (by_words, by_meaning))
    return (1 - _MEANING) * by_words + _MEANING * by_meaning


def _in_order(listing: Listing, places: np.ndarray, scores: np.ndarray) -> Iterator[int]:
    """Of equal passages, the one on the best page is first. Few are wanted, so the rest are sorted only if need be."""
    least = np.partition(scores, -_FIRST)[-_FIRST] if len(scores) > _FIRST else 0
    for some in (scores >= least, scores < least):
        pages = listing.page_of[places[some]]
        yield from places[some][np.lexsort((pages, listing.orders[pages], -scores[some]))]


def _best(ranker: Ranker, scores: np.ndarray) -> Iterator[tuple[int, Passage]]:
    """Those with any score and their places, the best first. A text that several pages have is given once."""
    listing, scored, given = ranker.listing, np.flatnonzero(scores > 0), set[object]()
    for place in _in_order(listing, scored, scores[scored]):
        # Near copies of a page may differ a little in the same passage.
        names = {listing.digests[place], (listing.leaders[listing.page_of[place]], listing.numbers[place])}
        if given.isdisjoint(names):
            passage = ranker.passage(place)
            text = "\n".join(line for block in blocks_of(passage.text) for line in block.plain_lines) or passage.text
            if text not in given:
                yield place, passage
            given |= {*names, text}

"""Corrects a word that no page has to the nearest one that some page has."""

import re
from collections.abc import Callable

from crawler_project.search import tables, words
from crawler_project.search.query import Term, with_words_replaced
from crawler_project.search.question import is_filler
from crawler_project.search.ranking import Ranker

_SHORT_WORD = 5  # letters; a word of no more may have one mistake, and a longer one two
_LONG_WORD = 8
_UNHEARD = re.compile(r"[aeiouyh]|(.)(?=\1)")
_CANDIDATES = 50
_MOST_UNKNOWN = 4  # a query with more unknown words is not just misspelt

_Test = Callable[[str, str, int], bool]  # whether a word may be a slip for another, at so many mistakes


def corrected_query(ranker: Ranker, text: str) -> str:
    """Empty if there is nothing to correct."""
    return _corrected(ranker, text, lambda word, other, mistakes: True)


def corrected_question(ranker: Ranker, text: str) -> str:
    """A question has many rightly spelt words that a site lacks, so only a likely slip is corrected."""
    return _corrected(ranker, text, _is_slip)


def _is_slip(word: str, other: str, mistakes: int) -> bool:
    """Letters are swapped, or one is wrong in a word of some length, or a long word is spelt by its sound."""
    if is_filler(word) or (word[0] != other[0] and len(word) < _LONG_WORD):
        return False
    if mistakes == 1:
        return len(word) >= _SHORT_WORD or sorted(word) == sorted(other)
    return len(word) >= _LONG_WORD and _UNHEARD.sub("", word) == _UNHEARD.sub("", other)


def _corrected(ranker: Ranker, text: str, may_be: _Test) -> str:
    unknown: dict[str, str | None] = {}

    def mended(word: str) -> str:
        is_new = word not in unknown and len(unknown) < _MOST_UNKNOWN
        if is_new and words.spellings([word]) and not tables.has(ranker.db, Term.of(word)):
            unknown[word] = _nearest(ranker, word.lower(), may_be)
        return unknown.get(word) or word

    query = with_words_replaced(text, mended)
    return query if any(unknown.values()) else ""


def _nearest(ranker: Ranker, word: str, may_be: _Test) -> str | None:
    """By the fewest mistakes, then by the most pages. A swap of two letters is one mistake."""
    from rapidfuzz import distance, process

    most = 1 if len(word) <= _SHORT_WORD else 2
    known = tables.spellings(ranker.db, len(word) - most, len(word) + most)
    near = process.extract(word, known, scorer=distance.OSA.distance, score_cutoff=most, limit=_CANDIDATES)
    likely = ((other, int(mistakes)) for other, mistakes, _ in near if may_be(word, other, int(mistakes)))
    # The list of spellings only grows, so a word may have left the site since.
    ranked = [(mistakes, -pages, other) for other, mistakes in likely if (pages := _pages_with(ranker, other))]
    return min(ranked)[2] if ranked else None


def _pages_with(ranker: Ranker, word: str) -> int:
    term = Term.of(word)
    return int(ranker.pages_with(term).sum()) if term.tokens else 0

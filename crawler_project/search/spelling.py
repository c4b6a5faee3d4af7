"""Suggests a query in which the words that no page has are replaced by the nearest that some page has."""

import sqlite3
from collections.abc import Callable

from crawler_project.search import tables, words
from crawler_project.search.query import Term, with_words_replaced
from crawler_project.search.ranking import holders

_SHORT = 5  # letters; a word of no more may have one mistake, and a longer one two
_CANDIDATES = 50
_MOST_WORDS = 4  # a query with more unknown words is not just misspelt


def suggestion(db: sqlite3.Connection, text: str, finds: Callable[[str], bool]) -> str:
    """Empty unless the new query `finds` something."""
    unknown: dict[str, str] = {}

    def mended(word: str) -> str:
        if word not in unknown and len(unknown) < _MOST_WORDS and words.spellings([word]) and not _pages_with(db, word):
            unknown[word] = _nearest(db, word.lower()) or word
        return unknown.get(word, word)

    query = with_words_replaced(text, mended)
    return query if unknown and finds(query) else ""


def _nearest(db: sqlite3.Connection, word: str) -> str | None:
    """By the fewest mistakes, then by the most pages. A swap of two letters is one mistake."""
    from rapidfuzz import distance, process

    most = 1 if len(word) <= _SHORT else 2
    known = tables.spellings(db, len(word) - most, len(word) + most)
    near = process.extract(word, known, scorer=distance.OSA.distance, score_cutoff=most, limit=_CANDIDATES)
    # The list of spellings only grows, so a word may have left the site since.
    ranked = [(mistakes, -pages, other) for other, mistakes, _ in near if (pages := _pages_with(db, other))]
    return min(ranked)[2] if ranked else None


def _pages_with(db: sqlite3.Connection, word: str) -> int:
    term = Term.of(word)
    return holders(db, "body", term) if term.tokens else 0

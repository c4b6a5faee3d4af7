"""Answers a query from an open index."""

import re
import sqlite3
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from crawler_project.search import tables, words
from crawler_project.search.query import Query, Term, parse, with_words_replaced
from crawler_project.search.ranking import Standing, count_withheld, holders, ranked
from crawler_project.search.snippets import Marked, marked, matching_line, snippet_at
from crawler_project.web.text import counted, shown_url

_SHORT_WORD = 5  # letters; a word of no more may have one mistake, and a longer one two
_PARTS_NAMED = 3
_CANDIDATES = 50
_MOST_UNKNOWN = 4  # a query with more unknown words is not just misspelt


class Hit(NamedTuple):
    url: str
    title: Marked
    snippet: Marked
    score: float
    copies: list[str]
    section: str = ""  # the fragment that leads to the snippet

    @property
    def link(self) -> str:
        return f"{self.url}#{self.section}" if self.section else self.url

    @property
    def page(self) -> int | None:
        """Its number, in a PDF."""
        number = re.fullmatch(r"page=([0-9]{1,6})", self.section)
        return int(number[1]) if number else None


class Results(NamedTuple):
    total: int
    hits: list[Hit]
    loose: bool  # no page has the compound, such as os.path, so its words were matched separately
    cut: str = ""  # a message, if the query was truncated
    suggestion: str = ""  # a query that is spelt nearly alike, if this one found nothing
    withheld: int = 0  # matching pages that are no results, since they are marked `noindex`
    partial: str = ""  # a message that names the documents which are only partly indexed

    @property
    def withheld_note(self) -> str:
        """Has no full stop, so that the caller can continue the sentence."""
        pages = counted(self.withheld, "more page" if self.total else "page")
        return f"{pages} {'matches, but is' if self.withheld == 1 else 'match, but are'} marked noindex"


def search(
    db: sqlite3.Connection,
    text: str,
    limit: int,
    skip: int = 0,
    standing: Standing | None = None,
    *,
    noindex: bool = False,
) -> Results:
    """Many queries may share one `standing` until the index changes. `noindex` includes the pages marked so."""
    results = _results(db, text, slice(skip, skip + limit), standing or Standing(db), noindex)
    return results._replace(partial=_partial_note(tables.partly_indexed(db)))


def _partial_note(urls: list[str]) -> str:
    named = ", ".join(map(shown_url, urls[:_PARTS_NAMED]))
    more = f" and {len(urls) - _PARTS_NAMED:,} more" if len(urls) > _PARTS_NAMED else ""
    return (
        named and f"Only part of {counted(len(urls), 'document')} is indexed, so matches may be missing: {named}{more}"
    )


def _results(db: sqlite3.Connection, text: str, shown: slice, standing: Standing, noindex: bool) -> Results:
    query = parse(text)
    ids, scores, loose = _ranked(db, standing, query, noindex)
    withheld = 0 if noindex else count_withheld(db, standing, query, loose=False)
    if loose and not (noindex or withheld):
        withheld = count_withheld(db, standing, query, loose=True)
    if withheld and not len(ids):
        return Results(0, [], False, query.cut, withheld=withheld)
    if not len(ids):
        meant = suggestion(db, text, lambda other: len(_ranked(db, standing, parse(other), noindex)[0]) > 0)
        return Results(0, [], False, query.cut, meant)
    terms = query.terms(loose=loose)
    found = zip(ids[shown], scores[shown], strict=True)
    hits = [_hit(db, int(page), float(score), terms, noindex) for page, score in found]
    return Results(len(ids), hits, loose, query.cut, withheld=withheld)


def _ranked(
    db: sqlite3.Connection, standing: Standing, query: Query, noindex: bool
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Ids, scores, and whether the query had to be loosened."""
    ids, scores = ranked(db, standing, query, loose=False, noindex=noindex)
    if len(ids) or not query.can_loosen:
        return ids, scores, False
    return *ranked(db, standing, query, loose=True, noindex=noindex), True


def _hit(db: sqlite3.Connection, page_id: int, score: float, terms: list[Term], noindex: bool) -> Hit:
    url, title, text, tokens = tables.shown(db, page_id)
    line = matching_line(text, tokens, terms)
    # The URL of a single-page app's route already has a fragment.
    section = "" if line is None or "#" in url else _section_at(line, tables.sections(db, page_id))
    passage, copies = snippet_at(text, line or 0, terms), tables.copies_of(db, page_id, noindex=noindex)
    return Hit(url, marked(title, terms), passage, float(f"{score:.5g}"), copies, section)


def _section_at(line: int, sections: list[tuple[int, str]]) -> str:
    return next((fragment for start, fragment in reversed(sections) if start <= line), "")


def suggestion(db: sqlite3.Connection, text: str, finds: Callable[[str], bool]) -> str:
    """The query with each unknown word replaced by the nearest known one. Empty unless that `finds` something."""
    unknown: dict[str, str] = {}

    def mended(word: str) -> str:
        if (
            word not in unknown
            and len(unknown) < _MOST_UNKNOWN
            and words.spellings([word])
            and not _pages_with(db, word)
        ):
            unknown[word] = _nearest(db, word.lower()) or word
        return unknown.get(word, word)

    query = with_words_replaced(text, mended)
    return query if unknown and finds(query) else ""


def _nearest(db: sqlite3.Connection, word: str) -> str | None:
    """By the fewest mistakes, then by the most pages. A swap of two letters is one mistake."""
    from rapidfuzz import distance, process

    most = 1 if len(word) <= _SHORT_WORD else 2
    known = tables.spellings(db, len(word) - most, len(word) + most)
    near = process.extract(word, known, scorer=distance.OSA.distance, score_cutoff=most, limit=_CANDIDATES)
    # The list of spellings only grows, so a word may have left the site since.
    ranked = [(mistakes, -pages, other) for other, mistakes, _ in near if (pages := _pages_with(db, other))]
    return min(ranked)[2] if ranked else None


def _pages_with(db: sqlite3.Connection, word: str) -> int:
    term = Term.of(word)
    return holders(db, "body", term) if term.tokens else 0

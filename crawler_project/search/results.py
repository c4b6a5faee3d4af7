"""Answers a query from an open index."""

import re
import sqlite3
from typing import NamedTuple

import numpy as np

from crawler_project.search import tables
from crawler_project.search.query import Query, Term, parse
from crawler_project.search.ranking import Standing, _withheld, ranked
from crawler_project.search.snippets import Marked, marked, matching_line, snippet_at
from crawler_project.search.spelling import suggestion
from crawler_project.web.words import counted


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
    loose: bool  # no page has the words as they were joined, so these have them apart
    cut: str = ""  # tells of a query that was too long
    suggestion: str = ""  # a query that is spelt nearly alike, if this one found nothing
    withheld: int = 0  # matching pages that are no results, since they are marked `noindex`

    @property
    def withheld_note(self) -> str:
        """A sentence without its end."""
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
    query, standing = parse(text), standing or Standing(db)
    ids, scores, loose = _ranked(db, standing, query, noindex)
    withheld = 0 if noindex else _withheld(db, standing, query, loose=False)
    if loose and not (noindex or withheld):
        withheld = _withheld(db, standing, query, loose=True)
    if withheld and not len(ids):
        return Results(0, [], False, query.cut, withheld=withheld)
    if not len(ids):
        meant = suggestion(db, text, lambda other: len(_ranked(db, standing, parse(other), noindex)[0]) > 0)
        return Results(0, [], False, query.cut, meant)
    terms, shown = query.terms(loose=loose), slice(skip, skip + limit)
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
    # An app's route has taken the place of the fragment.
    section = "" if line is None or "#" in url else _section_at(line, tables.sections(db, page_id))
    passage, copies = snippet_at(text, line or 0, terms), tables.copies_of(db, page_id, noindex=noindex)
    return Hit(url, marked(title, terms), passage, float(f"{score:.5g}"), copies, section)


def _section_at(line: int, sections: list[tuple[int, str]]) -> str:
    return next((fragment for start, fragment in reversed(sections) if start <= line), "")

"""Removes running heads, footers and page numbers: what stands apart at the edge of page after page."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from statistics import median

from crawler_project.documents.layout.spans import Row, Span, Table, gap_between, rows_of, text_of

_MARGIN = 0.2  # of the page's height
_MOST_ROWS = 3
_APART = 0.6  # heights of a line
_LARGE = 1.25  # times the height of the body's lines: a heading
_FEWEST_PAGES = 3  # on which a line must repeat or count up; two will do in a file of up to four pages
_NUMBER = re.compile(r"\d{1,6}|\b(?=[ivxl])l?x{0,3}(?:ix|iv|v?i{0,3})\b")
_FOLIO = re.compile(rf"\W*(?:page|第)?\s*({_NUMBER.pattern})\s*[页頁]?(?:\W*(?:of|共|/)\s*\d+\s*[页頁]?)?\W*")
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50}


@dataclass(slots=True)
class LaidOutPage:
    spans: list[Span]
    rest: list[str]  # paragraphs that have no place among the spans
    height: float = 0


@dataclass(slots=True)
class _Candidate:
    page: int  # from 1
    row: Row
    place: int  # its distance from the top, or, if negative, from the bottom
    marks: set[Hashable]  # each is the same on the pages that have this running line
    is_alone: bool  # the page has no body


def drop_margins(pages: list[LaidOutPage]) -> None:
    heights = [span.height for page in pages for span in page.spans if span.text]
    tallest = _LARGE * median(heights or [0])
    edges = [edge for number, page in enumerate(pages, 1) for edge in _edges(number, page, tallest)]
    candidates = [candidate for edge in edges for candidate in edge]
    running = _running(candidates, len(pages))
    for edge in edges:
        for candidate in edge:  # from the outside in
            if id(candidate) not in running:
                break
            page, dropped = pages[candidate.page - 1], set(map(id, candidate.row))
            page.spans = [span for span in page.spans if id(span) not in dropped]


def _running(candidates: list[_Candidate], pages: int) -> set[int]:
    seen: dict[Hashable, set[int]] = defaultdict(set)
    for candidate in candidates:
        for mark in () if candidate.is_alone else candidate.marks:
            for near in (-1, 0, 1):
                seen[candidate.place + near, mark].add(candidate.page)
    fewest = 2 if pages <= _FEWEST_PAGES + 1 else _FEWEST_PAGES
    sure = [
        candidate
        for candidate in candidates
        if any(len(seen[candidate.place, mark]) >= fewest for mark in candidate.marks)
        or (not candidate.is_alone and len(candidate.row) == 1 and _folio(candidate.row[0].text) == candidate.page)
    ]
    # A short chapter's head is not repeated, but it stands where nearly all the pages have theirs.
    places = Counter(candidate.place for candidate in sure)
    usual = {place for place, count in places.items() if count >= max(2 * _FEWEST_PAGES, 0.6 * pages)}
    return {*map(id, sure), *(id(candidate) for candidate in candidates if candidate.place in usual)}


def _edges(number: int, page: LaidOutPage, tallest: float) -> Iterator[list[_Candidate]]:
    rows = rows_of(page.spans)
    for inwards, edge in ((rows, 0), (rows[::-1], page.height)):
        found, is_apart = [], 0
        for index, row in enumerate(inwards[:_MOST_ROWS]):
            place = row[0].middle - edge
            if isinstance(row[0], Table) or abs(place) > _MARGIN * page.height:
                break
            if min(span.height for span in row) > tallest and _folio(text_of(row)) is None:
                break
            if index + 1 < len(rows) and _share_a_table(row, inwards[index + 1]):
                break
            found.append(_Candidate(number, row, round(place / 2), _marks(row, number), len(rows) == 1))
            if index + 1 == len(rows) or _distance(row, inwards[index + 1]) > _APART:
                is_apart = len(found)
                break
        yield found[:is_apart]


def _distance(row: Row, other: Row) -> float:
    return max(gap_between(row, other), gap_between(other, row))


def _share_a_table(row: Row, other: Row) -> bool:
    """A long table repeats its heading on each page."""
    if len(row) < 2 or len(row) != len(other) or _distance(row, other) > 2:
        return False
    pairs = list(zip(row, other, strict=True))
    is_flush = all(abs(one.left - two.left) < 1 for one, two in pairs)
    return is_flush or (len(row) > 2 and all(one.left < two.right and two.left < one.right for one, two in pairs))


def _marks(row: Row, page: int) -> set[Hashable]:
    """Keys by which to match a row across pages.

    They are its text, its text around a number that rises with the pages, and such a number alone at either end.
    """
    text = text_of(row).lower()
    marks: set[Hashable] = {text}
    for match in list(_NUMBER.finditer(text))[-8:]:
        marks.add((text[: match.start()], _value(match[0]) - page, text[match.end() :]))
    return marks | {folio - page for span in (row[0], row[-1]) if (folio := _folio(span.text)) is not None}


def _folio(text: str) -> int | None:
    """The number in `7`, `- 7 -`, `vii`, `Page 7 of 9` or `第 7 页`."""
    match = _FOLIO.fullmatch(text.lower()) if len(text) < 30 else None
    return _value(match[1]) if match else None


def _value(number: str) -> int:
    if number.isdecimal():
        return int(number)
    digits = [_ROMAN[letter] for letter in number]
    return sum(-digit if digit < after else digit for digit, after in zip(digits, [*digits[1:], 0], strict=False))

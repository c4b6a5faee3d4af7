"""Joins the lines of a page that were broken only to fit their column."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from crawler_project.documents.layout.aligned import with_aligned_tables
from crawler_project.documents.layout.columns import columns_of
from crawler_project.documents.layout.spans import HYPHEN, RIGHT_TO_LEFT, Row, Span, Table, gap_between, text_of
from crawler_project.documents.lines import ENDS, ITEM, LEADER

_NARROWEST = 9  # heights of a line; a shorter line was broken on purpose
_FULL, _VERY_FULL = 0.8, 0.95  # of the column's width
_APART = 0.3  # heights of a line, beyond the usual gap


class Line(NamedTuple):
    text: str
    continues: bool  # it belongs to the same paragraph as the line before


def lines_of_page(spans: list[Span]) -> Iterator[Line | Table]:
    """In reading order."""
    before, level = "", 0.0  # the last line, if it filled its column, and how far down it was
    for column in columns_of(spans):
        rows = list(with_aligned_tables(column))
        gaps = [gap_between(*pair) for pair in pairwise(rows)]
        usual = min(1.3, median_low(sorted(gaps)[: len(gaps) // 2 + 1] or [0]))
        left, right = min(row[0].left for row in rows), sorted(row[-1].right for row in rows)[len(rows) * 9 // 10]
        for number, row in enumerate(rows):
            if isinstance(row[0], Table):
                before = ""
                yield row[0]
                continue
            text = text_of(row)
            if RIGHT_TO_LEFT.search(text):
                text = text_of(sorted(row, key=lambda span: span.order))
            if not number:
                is_open = bool(before) and not before.endswith(ENDS)
                continues = is_open and row[0].top < level and not text[0].isupper()
            else:
                above = rows[number - 1]
                apart = _APART if above[-1].text.endswith(ENDS) else 2 * _APART
                continues = gaps[number - 1] < usual + apart and _runs_on(above, row, left, right)
            yield Line(text, continues and not ITEM.match(text))
            level = row[0].top
            before = text if row[-1].right - left > _FULL * (right - left) and not LEADER.search(text) else ""


def _runs_on(row: Row, following: Row, left: float, right: float) -> bool:
    text, height, start = row[-1].text, row[-1].height, following[0]
    if text.endswith(HYPHEN):
        return True
    if not text or text.isdecimal() or row[-1].right - row[0].left < _NARROWEST * height or LEADER.search(text_of(row)):
        return False
    filled = (row[-1].right - left) / max(1, right - left)
    if text.endswith(ENDS):
        return filled > _VERY_FULL and start.left < row[-1].left + height / 2
    return filled > _FULL or (start.text[0].islower() and filled > 0.5)

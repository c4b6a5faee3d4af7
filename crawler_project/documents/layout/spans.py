"""Text with its place on the page. Distances are in points, from the top left corner."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter

from crawler_project.documents.lines import is_wide

HYPHEN = "\x02"  # PDFium's mark for one that breaks a word at the end of a line
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_WIDEST_SPACE = 0.75  # of the height of a line; a wider gap parts cells or columns


@dataclass(slots=True)
class Span:
    """A word, or words that follow each other on a line."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    order: int  # its position in the file's drawing order

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


@dataclass(slots=True)
class Table(Span):
    """A table, which is laid out among the lines as if it were one very large word."""

    cells: list[list[str]]
    is_code: bool = False  # each row is then one line


Row = list[Span]  # side by side, from left to right


def spans_of(words: Iterable[Span]) -> list[Span]:
    """Joins neighbouring words in place. A span takes the height of its first word of more than one character."""
    spans: list[Span] = []
    for word in words:
        last = spans[-1] if spans else None
        if last and (last.top < word.middle < last.bottom or word.top < last.middle < word.bottom):
            gap = max(word.left - last.right, last.left - word.right)  # Arabic and Hebrew run to the left
            if gap < _WIDEST_SPACE * max(last.height, word.height):
                if len(last.text) == 1:
                    last.top, last.bottom = word.top, word.bottom
                is_spaced = gap > 0.3 * word.height or not is_wide(last.text[-1]) or not is_wide(word.text[0])
                last.text += " " * is_spaced + word.text
                last.left, last.right = min(last.left, word.left), max(last.right, word.right)
                continue
        spans.append(word)
    return spans


def rows_of(spans: Iterable[Span]) -> list[Row]:
    """From top to bottom."""
    rows: list[Row] = []
    for span in sorted(spans, key=attrgetter("middle")):
        first = rows[-1][0] if rows else None
        is_level = first and span.middle - first.middle < 0.5 * min(span.height, first.height)
        if is_level and not isinstance(span, Table) and not isinstance(first, Table):
            rows[-1].append(span)
        else:
            rows.append([span])
    return [sorted(row, key=attrgetter("left")) for row in rows]


def text_of(row: Row) -> str:
    return " ".join(span.text for span in row)


def gap_between(upper: Row, lower: Row) -> float:
    """In heights of a line."""
    height = min(max(span.height for span in row) for row in (upper, lower))
    return (min(span.top for span in lower) - max(span.bottom for span in upper)) / height


def joined(lines: Iterable[str]) -> str:
    """The lines of one paragraph or cell. Chinese has no space between words."""
    pieces: list[str] = []
    for line in filter(None, lines):
        if pieces and pieces[-1][-1] != HYPHEN and not (is_wide(pieces[-1][-1]) and is_wide(line[0])):
            pieces.append(" ")
        pieces.append(line)
    return "".join(pieces)

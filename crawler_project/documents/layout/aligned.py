"""Tables with no lines between their cells, known by the gaps that run down through their rows."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise
from statistics import median_high

from crawler_project.documents.layout.spans import Row, Table, gap_between, joined, text_of
from crawler_project.documents.lines import LEADER, is_wide

_MARKER = re.compile(r"\W|[(\[]?\w{1,3}[.)\]、]|\d{1,3}|\d+(?:\.\d+){2,}")  # of an item, a line or a section
_FEWEST_CELLS = 6
_FEWEST_LETTERS, _EVEN, _WIDEST_LINE = 8, 1.03, 300  # of code; figures have one width in any type
_WIDEST_GAP = 2.0  # between rows, in heights of a line
_WRAPPED_GAP = 0.45  # between the lines of one cell

_Columns = list[tuple[float, float]]


def with_aligned_tables(rows: list[Row]) -> Iterator[Row]:
    start = 0
    while start < len(rows):
        end, columns = _extent(rows, start)
        run = rows[start:end]
        if _is_table(cells := _cells(run, columns)) and not _is_justified(run):
            first, code = run[0][0], _as_code(run, columns[0][0])
            place = columns[0][0], first.top, columns[-1][1], run[-1][0].bottom, first.order
            yield [Table("", *place, code or cells, is_code=bool(code))]
        else:
            yield from run
        start = end


def _extent(rows: list[Row], start: int) -> tuple[int, _Columns]:
    """Where the rows end that keep the columns of the first, and those columns."""
    columns, end = _with_row([], rows[start]), start + 1
    while len(columns) > 1 and end < len(rows):
        row, gap = rows[end], gap_between(rows[end - 1], rows[end])
        wider = _with_row(columns, row)
        if gap > _WIDEST_GAP or len(wider) < max(len(columns), len(row) - 1) or LEADER.search(text_of(row)):
            break
        if len(row) == 1 and not _goes_on(rows, end, columns):
            break
        columns, end = wider, end + 1
    return end, columns


def _goes_on(rows: list[Row], number: int, columns: _Columns) -> bool:
    """Whether a lone span is the rest of a cell, or a row between others."""
    span, following = rows[number][0], rows[number + 1 : number + 2]
    if isinstance(span, Table) or gap_between(rows[number - 1], rows[number]) > _WRAPPED_GAP:
        return False
    return span.left > columns[0][1] or any(len(row) == len(columns) > 2 for row in following)


def _with_row(columns: _Columns, row: Row) -> _Columns:
    merged: _Columns = []
    for left, right in sorted([*columns, *((span.left, span.right) for span in row)]):
        if merged and left < merged[-1][1] + 2:
            merged[-1] = merged[-1][0], max(right, merged[-1][1])
        else:
            merged.append((left, right))
    return merged


def _cells(rows: list[Row], columns: _Columns) -> list[list[str]]:
    lefts = [left for left, _ in columns]
    table: list[list[str]] = []
    for number, row in enumerate(rows):
        cells = [""] * len(columns)
        for span in row:
            column = bisect(lefts, span.left) - 1
            cells[column] = joined([cells[column], span.text])
        may_continue = not cells[0] or (len(row) == 1 and cells[0][0].islower())
        is_wrapped = may_continue and not any(cell and not any(map(str.isalpha, cell)) for cell in cells)
        if table and is_wrapped and gap_between(rows[number - 1], row) < _WRAPPED_GAP:
            table[-1] = list(map(joined, zip(table[-1], cells, strict=True)))
        else:
            table.append(cells)
    return table


def _as_code(rows: list[Row], left: float) -> list[list[str]]:
    """The lines with their spaces, if the type has one width for all letters. Else nothing."""
    spans = [span for row in rows for span in row]
    widths = [
        (span.right - span.left) / len(span.text) for span in spans if span.text and not any(map(is_wide, span.text))
    ]
    letters = {letter for span in spans for letter in span.text if letter.isalpha()}
    if len(widths) < len(spans) or len(letters) < _FEWEST_LETTERS or not 0 < max(widths) < min(widths) * _EVEN:
        return []
    lines = []
    for row in rows:
        line = ""
        for span in row:
            line = (line and f"{line} ").ljust(min(round((span.left - left) / widths[0]), _WIDEST_LINE)) + span.text
        lines.append([line])
    return lines


def _is_justified(rows: list[Row]) -> bool:
    """Whether the rows are justified text whose stretched spaces line up by chance. Such spaces are equally wide."""
    gaps = [[after.left - span.right for span, after in pairwise(row)] for row in rows]
    return len(rows) <= 3 and all(row and median_high(row) < min(min(row) + 1, 2 * rows[0][0].height) for row in gaps)


def _is_table(cells: list[list[str]]) -> bool:
    """Whether enough cells are filled, and they are not a list or a table of contents, which have columns too."""
    filled = [sum(map(bool, row)) for row in cells]
    if len(cells) < 2 or sum(count for count in filled if count > 1) < max(
        _FEWEST_CELLS, len(cells) * len(cells[0]) / 2
    ):
        return False
    is_list = len(cells[0]) == 2 and all(_MARKER.fullmatch(row[0]) for row in cells if row[0])
    return not is_list and not any(map(LEADER.search, cells[0]))

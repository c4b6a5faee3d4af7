"""Puts the columns of a page in reading order."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from crawler_project.documents.layout.spans import Row, Span, Table, gap_between, rows_of

_PROSE = 9  # the least width of a line of running text, in heights of a line
_FEWEST_LINES = 2
_TALL_CELL, _LONG_LIST = 3, 20  # lines
_MAX_EDGES = 12
_MAX_DEPTH = 8


def columns_of(spans: list[Span], depth: int = 0) -> Iterator[list[Row]]:
    """The rows of each column, and of what runs across the page above and below the columns."""
    rows = rows_of(spans)
    found = max(_gutters(rows), key=lambda gutter: gutter[2] - gutter[1], default=None) if depth < _MAX_DEPTH else None
    if found is None:
        yield from [rows] if rows else []
        return
    x, start, end = found
    for part in (rows[:start], *_sides(rows[start:end], x), rows[end:]):
        yield from columns_of([span for row in part for span in row], depth + 1)


def _gutters(rows: list[Row]) -> Iterator[tuple[float, int, int]]:
    """Each gap between two columns: where it lies, its first row, and the row after its last."""
    edges = Counter(round(span.left) for row in rows for span in row)
    for x in sorted(edge - 2 for edge, count in edges.most_common(_MAX_EDGES) if count >= _FEWEST_LINES):
        start = 0
        for is_crossed, group in groupby(any(span.left < x < span.right for span in row) for row in rows):
            end = start + len(list(group))
            for first, last in () if is_crossed else (_drawn_in_turn(rows, start, end, x), (start, end)):
                if _are_columns(*_sides(rows[first:last], x), x):
                    yield x, *_trimmed(rows, first, last, x)
                    break
            start = end


def _drawn_in_turn(rows: list[Row], start: int, end: int, x: float) -> tuple[int, int]:
    """The rows in which the file draws a long left side and then the right. A table nearby may share their gap."""
    drawn = sorted((span.order, span.left >= x, number) for number in range(start, end) for span in rows[number])
    turns = [(is_right, [item[2] for item in turn]) for is_right, turn in groupby(drawn, lambda item: item[1])]
    pairs = [(left, right) for (is_right, left), (_, right) in pairwise(turns) if not is_right]
    left, right = max(pairs, key=lambda pair: len(pair[0]), default=([], []))
    return (min(left + right), max(left + right) + 1) if len(set(left)) > _TALL_CELL else (start, end)


def _sides(rows: list[Row], x: float) -> tuple[list[Row], list[Row]]:
    left = [part for row in rows if (part := [span for span in row if span.left < x])]
    return left, [part for row in rows if (part := [span for span in row if span.left >= x])]


def _are_columns(left: list[Row], right: list[Row], x: float) -> bool:
    """Both sides are running text. Or, as in an index, they are long and the file draws one after the other."""
    if min(len(left), len(right)) < _FEWEST_LINES:
        return False
    is_in_turn = max(row[-1].order for row in left) < min(row[0].order for row in right)
    if is_in_turn and len(right) >= _LONG_LIST and not _are_level(left, right):
        return True
    if is_in_turn:  # a narrow column has wide spaces, which cut its lines into spans
        prose = [sum(_is_dense(row) for row in side) for side in (left, right)]
    else:
        prose = [
            sum(len(row) == 1 and _is_long(row[0]) for row in left),
            sum(row[0].left < x + 2 * row[0].height and _is_long(row[0]) for row in right),
        ]
    share = 0.25 if is_in_turn else 0.6
    return all(count >= max(_FEWEST_LINES, share * len(side)) for count, side in zip(prose, (left, right), strict=True))


def _are_level(left: list[Row], right: list[Row]) -> bool:
    """Whether both sides' rows are at the same heights, as in a table."""
    return [round(row[0].middle) for row in left] == [round(row[0].middle) for row in right]


def _is_long(span: Span) -> bool:
    return isinstance(span, Table) or span.right - span.left > _PROSE * span.height


def _is_dense(row: Row) -> bool:
    """Whether it starts with running text, or is mostly text over the width of a column."""
    width = row[-1].right - row[0].left
    is_filled = sum(span.right - span.left for span in row) > 0.8 * width
    return _is_long(row[0]) or (is_filled and width > _PROSE * min(span.height for span in row))


def _trimmed(rows: list[Row], start: int, end: int, x: float) -> tuple[int, int]:
    """Without a short line that stands apart above or below the columns, such as a date or the next heading."""
    if end - start > 3 and len(rows[start]) == 1 and gap_between(rows[start], rows[start + 1]) > 1.5:
        start += 1
    for number in range(end - 1, max(start + 1, end - 3), -1):
        if rows[number][-1].left >= x:
            break
        if end < len(rows) and gap_between(rows[number - 1], rows[number]) > 0.8:
            return start, number
    return start, end

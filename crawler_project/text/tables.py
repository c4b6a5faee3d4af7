"""Tells tables of data from tables of layout, and puts each cell in its column."""

import re

from lxml import etree

from crawler_project.text.model import Unreadable
from crawler_project.text.tree import Element, holds, size_of

MAX_CELLS = 2_000_000  # of a page, with those that merged cells cover
_LONGEST_CELL = 1000  # bytes of text; a longer cell with blocks in it is a sign of a layout table
_ROWS = etree.XPath("tr | *[not(self::table)]/tr")
_NUMBER = re.compile(r"\s*(\d{1,5})")


def is_layout(table: Element) -> bool:
    """A table that only lays out the page would squeeze all of it into one line."""
    if table.get("role") in ("presentation", "none"):
        return True
    if table.find("thead") is not None or table.find("caption") is not None:
        return False
    if holds(table, "h1", "h2", "h3"):
        return True
    rows = [list(row.iterchildren("td", "th")) for row in _ROWS(table)]
    cells = [cell for row in rows for cell in row]
    if len(cells) > 1 and any(cell.tag == "th" for cell in cells):
        return False
    if holds(table, "table", "pre") or all(len(row) < 2 for row in rows):
        return True
    if len(rows) == 1:
        return holds(table, "p", "ul", "ol", "dl", "div", "br")
    return any(size_of(cell) > _LONGEST_CELL and holds(cell, "p", "br", "div", "li") for cell in cells)


def span(cell: Element, name: str) -> int:
    value = cell.get(name)
    if value is None or not (match := _NUMBER.match(value)):
        return 1
    # As in browsers, rowspan=0 spans all remaining rows. HTML caps colspan at 1000 and rowspan at 65534.
    return min(int(match[1]), 1000) or 1 if name == "colspan" else int(match[1]) or 65534


class Grid:
    """A merged cell's text stands in the first place that it covers, and the others are empty."""

    def __init__(self, room: int) -> None:
        self.room = room  # places that may still be filled
        self._rows: list[list[tuple[str, str]]] = []
        self._covered: dict[int, int] = {}  # the first free row of each column

    def start_group(self) -> None:
        self._covered = {}

    def start_row(self) -> None:
        self._rows.append([])

    def add(self, cell: tuple[str, str], columns: int, rows: int) -> None:
        if not self._rows:
            self.start_row()
        row, number = self._rows[-1], len(self._rows) - 1
        start = column = len(row)
        while self._covered.get(column, 0) > number:
            column += 1
        self._spend(column + columns - start)
        row += [("", "")] * (column - start) + [cell] + [("", "")] * (columns - 1)
        if rows > 1:
            self._covered.update(dict.fromkeys(range(column, column + columns), number + rows))

    def _spend(self, places: int) -> None:
        self.room -= places
        if self.room < 0:
            raise Unreadable("too many table cells")

    def text(self) -> list[str]:
        """An empty cell keeps its tab, so that the next one stays in its column."""
        return [line for row in self._rows if (line := "\t".join(plain for _, plain in row).rstrip("\t"))]

    def markdown_rows(self) -> list[list[str]]:
        """The non-empty rows, padded to the same width."""
        rows = [[markdown for markdown, _ in row] for row in self._rows]
        rows = [row for row in rows if any(row)]
        width = max((number + 1 for row in rows for number, cell in enumerate(row) if cell), default=0)
        self._spend(sum(max(0, width - len(row)) for row in rows))
        return [row[:width] + [""] * (width - len(row)) for row in rows]


def pipe_table(rows: list[list[str]]) -> list[str]:
    """Markdown's tables must have a heading, so the first row is one."""
    ruled = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in ruled]

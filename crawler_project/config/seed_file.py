"""SEEDS_FILE: a URL a line, or a spreadsheet's export with a column of them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from crawler_project.config import values
from crawler_project.config.addresses import seed
from crawler_project.config.files import read_text

_HAS_SCHEME = re.compile(r"https?://", re.I)
_BARE = re.compile(
    r"(?:localhost|[\d.]{7,15}|\[[0-9a-f:]+\]|(?:[\w-]+\.)+[^\W\d_][\w-]+|[\w-]+:\d+)(?::\d+)?(?:[/?]|$)"
)
_PLAIN_URL = re.compile(r"https?://[\w./:?=&%~+-]++", re.A)  # has no delimiter, quote or comment sign
_MAX_HEADING_ROWS = 3
_QUOTED_CELL = r'(?<![^\n,;\t]) *+"(?:[^"]|"")*+"(?= *(?:[\n,;\t#]|\Z))'
# A row ends at a line break that is not in a quoted cell.
_ROW = re.compile(rf" *+(?:#|//\s).*\n?|(?:{_QUOTED_CELL}|[^\n,;\t]++|[,;\t])*+\n?")
_COMMENT = re.compile(r"(?:^|\s)#.*|^\s*//\s.*", re.S)


class _Row(NamedTuple):
    line: int
    cells: list[str]
    places: list[int]  # of the cells that hold a URL


def read_seeds(value: Any) -> tuple[str, ...]:
    path = values.path(value)
    rows, found = list(_rows(path)), list[str]()
    column = _url_column(rows)
    for row in rows:
        try:
            found += [] if _is_left_empty(row, column) else _seeds_in(row)
        except ValueError as error:
            raise ValueError(f"{path}, line {row.line}: {error}") from None
    if not found:
        raise ValueError(f"{path} holds no URL")
    return tuple(found)


def _rows(path: Path) -> Iterator[_Row]:
    """The rows below the headings, without blank rows and comments."""
    delimiter, headings_left, next_line = None, _MAX_HEADING_ROWS, 1
    for match in _ROW.finditer(read_text(path).replace("\u200b", "")):
        line, next_line, text = next_line, next_line + match[0].count("\n"), match[0].strip(" \n")
        if _PLAIN_URL.fullmatch(text):  # as nearly every line of a long list is
            headings_left = 0
            yield _Row(line, [text], [0])
            continue
        if not (plain := _COMMENT.sub("", text).strip()).strip(",;\t\"' "):
            continue
        try:
            cells = _cells(text, delimiter or _delimiter_of(text))
        except csv.Error as error:
            raise ValueError(f"{path}, line {line}: {error}") from None
        places = _places(cells)
        if headings_left and not places and ":/" not in plain:
            headings_left -= 1
            delimiter = max(filter(plain.count, "\t,;"), key=plain.count, default=delimiter)
        else:
            headings_left = 0
            yield _Row(line, cells, places)


def _delimiter_of(line: str) -> str:
    """With no heading to tell of columns, a comma is part of the URL unless the line shows otherwise."""
    plain = _COMMENT.sub("", line).strip()
    if "\t" in plain or (not plain.startswith('"') and _is_url(values.unquoted(plain))):
        return "\t"
    return max("\t,;", key=re.sub(r'"[^"]*"', "", line).count)


def _cells(text: str, delimiter: str) -> list[str]:
    """Splits a row. `#` starts a comment only after the URL; before it, as in `Issue #3`, it is part of a cell."""
    cells = next(csv.reader([text.replace("\n", " ")], delimiter=delimiter, skipinitialspace=True))
    plain = [values.unquoted(_COMMENT.sub("", cell)) for cell in cells]
    ends = (n + 1 for n, cell in enumerate(cells) if _COMMENT.search(cell) and any(map(_is_url, plain[: n + 1])))
    return plain[: next(ends, None)]


def _is_url(cell: str) -> bool:
    return bool(_HAS_SCHEME.match(cell) or _BARE.match(cell))


def _places(cells: list[str]) -> list[int]:
    with_scheme = [place for place, cell in enumerate(cells) if _HAS_SCHEME.match(cell)]
    return with_scheme or [place for place, cell in enumerate(cells) if _BARE.match(cell)]


def _url_column(rows: list[_Row]) -> int | None:
    """The column that most often holds a row's URL; None if the file is a plain list."""
    places = Counter(row.places[0] for row in rows if row.places and sum(map(bool, row.cells)) > 1)
    return max(places, key=places.__getitem__, default=None)


def _is_left_empty(row: _Row, column: int | None) -> bool:
    """Whether the row's URL cell is empty. A name such as `Node.js` in another column must not become a seed."""
    has_gap = column is not None and row.cells[column : column + 1] == [""]
    return has_gap and not any(map(_HAS_SCHEME.match, row.cells))


def _seeds_in(row: _Row) -> list[str]:
    if len(row.places) > 1:
        raise ValueError("more than one column holds a URL; keep only the seeds' column")
    if not row.places:
        raise ValueError(f"{values.shown(', '.join(filter(None, row.cells)))} is not an http or https URL")
    cell = row.cells[row.places[0]]
    if _PLAIN_URL.fullmatch(cell):
        return [seed(cell)]
    parts = values.addresses(cell.rstrip(";"))
    if not all(map(_is_url, parts)):
        raise ValueError(f"{values.shown(cell)} is not one URL; write a space as %20, and # before a comment")
    return [seed(part) for part in parts]

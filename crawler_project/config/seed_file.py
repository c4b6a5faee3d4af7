"""SEEDS_FILE: a URL a line, or a spreadsheet's export with a column of them."""

import csv
import re
from typing import Any

from crawler_project.config import values
from crawler_project.config.addresses import seed
from crawler_project.config.files import numbered_lines

_HAS_SCHEME = re.compile(r"https?://", re.I)
_BARE = re.compile(
    r"(?:localhost|[\d.]{7,15}|\[[0-9a-f:]+\]|(?:[\w-]+\.)+[^\W\d_][\w-]+|[\w-]+:\d+)(?::\d+)?(?:[/?]|$)"
)
_MAX_HEADING_ROWS = 3


def read_seeds(value: Any) -> tuple[str, ...]:
    path = values.path(value)
    found: list[str] = []
    delimiter, headings = "\t", 0
    for number, line in numbered_lines(path):
        line = re.sub(r"(?:^|\s)#.*|^\s*//\s.*|\u200b", "", line).strip()
        if not line.strip(",;\t\"' "):
            continue
        try:
            if not found and headings < _MAX_HEADING_ROWS and _is_heading(line):
                delimiter, headings = max("\t,;", key=line.count), headings + 1
            else:
                found += _seeds_in(line, delimiter)
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path}, line {number}: {error}") from None
    if not found:
        raise ValueError(f"{path} holds no URL")
    return tuple(found)


def _is_url(cell: str) -> bool:
    return bool(_HAS_SCHEME.match(cell) or _BARE.match(cell))


def _is_heading(line: str) -> bool:
    return ":/" not in line and not any(_is_url(values.unquoted(cell)) for cell in re.split("[\t,;]", line))


def _seeds_in(line: str, delimiter: str) -> list[str]:
    # With no heading to tell of columns, a comma is part of the URL unless the line shows otherwise.
    if delimiter == "\t" and "\t" not in line and (line.startswith('"') or not _is_url(values.unquoted(line))):
        delimiter = max("\t,;", key=line.count)
    cells = [values.unquoted(cell) for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    chosen = [cell for cell in cells if _HAS_SCHEME.match(cell)] or list(filter(_is_url, cells))
    if len(chosen) > 1:
        raise ValueError("more than one column holds a URL; keep only the seeds' column")
    if not chosen:
        raise ValueError(f"{values.shown(line)} is not an http or https URL")
    parts = values.addresses(chosen[0].rstrip(";"))
    if not all(map(_is_url, parts)):
        raise ValueError(f"{values.shown(chosen[0])} is not one URL; write a space as %20, and # before a comment")
    return [seed(part) for part in parts]

"""Excel workbooks: a heading and a table for each sheet, with the values that were last calculated."""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from html import escape
from io import BytesIO
from itertools import islice
from typing import Any
from warnings import catch_warnings

from openpyxl import load_workbook

from crawler_project.content.documents.archive import Archive
from crawler_project.content.documents.markup import from_pieces, table
from crawler_project.content.documents.source import Source
from crawler_project.content.text.model import MainText

_MAX_ROWS = 1_048_576  # as in Excel; the reader makes up every row that a file skips


def read(source: Source) -> MainText:
    facts = Archive(source.body).facts("docProps/core.xml")
    with (
        catch_warnings(action="ignore"),  # about styles and extensions, which are not read
        closing(load_workbook(BytesIO(source.body), read_only=True, data_only=True, keep_links=False)) as book,
    ):
        return from_pieces(_sheets(book), source.url, **facts)


def _sheets(book: Any) -> Iterator[str]:
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # the stated ones are often wrong
            yield f"<h2>{escape(sheet.title)}</h2>"
            yield from table(map(_shown, row) for row in islice(sheet.values, _MAX_ROWS))


def _shown(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value)

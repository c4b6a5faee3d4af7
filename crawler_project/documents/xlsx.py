"""Excel workbooks: a heading and a table for each sheet, with the values last calculated, as they are shown."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime, time, timedelta
from functools import partial
from html import escape
from io import BytesIO
from itertools import islice
from typing import Any
from warnings import catch_warnings

from openpyxl import load_workbook
from openpyxl.utils.datetime import to_excel
from openpyxl.utils.escape import unescape

from crawler_project.documents.archive import Archive, attribute
from crawler_project.documents.drawings import drawn
from crawler_project.documents.markup import table
from crawler_project.documents.number_formats import shown
from crawler_project.documents.source import Document, from_parts
from crawler_project.text.model import MainText

_MAX_ROWS = 1_048_576  # as in Excel; the reader makes up every row that a file skips
_WORKBOOK = "xl/workbook.xml"
_STRICT = re.compile(rb"""(?<=["'])http://purl\.oclc\.org/ooxml/(\w+)/""")
_EMBEDDED = ("oleObject", "package")
_ISO = "yyyy-mm-dd"
# Formats that a file names by number alone. 14 and 22 follow the reader's system; those from 27 are China's.
_BUILT_IN = {
    14: _ISO, 22: f"{_ISO} hh:mm", 44: '"$"#,##0.00;"$"(#,##0.00);"$"-', 47: "mm:ss.0", 30: "m-d-yy",
    32: "h时mm分", 33: "h时mm分ss秒", 34: "上午/下午h时mm分", 35: "上午/下午h时mm分ss秒", 55: "上午/下午h时mm分",
    31: "yyyy年m月d日", 56: "上午/下午h时mm分ss秒", **dict.fromkeys((27, 36, 50, 52, 57), "yyyy年m月"),
    **dict.fromkeys((28, 29, 51, 53, 54, 58), "m月d日"),
}  # fmt: skip


def read(source: Document) -> MainText:
    archive, body = Archive(source.body), source.body
    if "_rels/.rels" in archive and _STRICT.search(archive.read("_rels/.rels")):
        # Strict OOXML differs in its namespaces, and openpyxl knows only the usual ones.
        body = archive.edited(lambda name, part: _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", part))
    with (
        catch_warnings(action="ignore"),  # about styles and extensions, which are not read
        closing(load_workbook(BytesIO(body), read_only=True, data_only=True, keep_links=False)) as book,
    ):
        # openpyxl passes over a sheet whose part is missing.
        listed = archive.xml(_WORKBOOK).iterfind("{*}sheets/{*}sheet") if _WORKBOOK in archive else ()
        targets = archive.related(_WORKBOOK)
        parts = {sheet.get("name"): targets.get(attribute(sheet, "id"), "") for sheet in listed}
        pieces_of, facts = partial(_sheet, archive, book, parts), archive.facts("docProps/core.xml")
        text = from_parts(list(parts) or book.sheetnames, pieces_of, "sheets", source.url, **facts)
        visible = (parts.get(sheet.title, "") for sheet in book.worksheets if sheet.sheet_state == "visible")
        return archive.completed(text, archive.remarks(visible))


def _sheet(archive: Archive, book: Any, parts: dict[str, str], name: str) -> Iterator[str]:
    sheet, part = book[name], parts.get(name, "")
    if sheet.sheet_state != "visible":
        return
    yield f"<h2>{escape(name)}</h2>"
    if sheet in book.worksheets:  # and not a sheet with only a chart
        sheet.reset_dimensions()  # the stated ones are often wrong
        yield from table((_shown(cell, book.epoch) for cell in row) for row in islice(sheet.rows, _MAX_ROWS))
    for drawing in archive.related(part, "drawing").values():
        yield from drawn(archive, drawing, archive.xml(drawing))
    archive.unread += Counter({"embedded object": sum(len(archive.related(part, kind)) for kind in _EMBEDDED)})


def _shown(cell: Any, epoch: datetime) -> str:
    value = cell.value
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value).upper()
    try:
        code = _BUILT_IN.get(cell.style_array.numFmtId) or cell.number_format
    except IndexError:  # the file lacks the style
        code = "General"
    if isinstance(value, date | time | timedelta):
        if code == "General":
            return str(value)
        value = (value - epoch) / timedelta(1) if isinstance(value, datetime) else to_excel(value, epoch)
        if code == f"{_ISO} h:mm:ss" and not value % 1:  # what programs write when nobody has chosen a format
            code = _ISO
    return shown(unescape(value) if isinstance(value, str) else value, code, epoch)

"""Rows as CSV or XLSX. Crawled text stays text, and each writer gives notes of what its format could not keep."""

import codecs
import csv
import re
import shutil
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from crawler_project.records.reader import Row
from crawler_project.records.recipe import Value
from crawler_project.web.text import counted, spreadsheet_text

MOST_ROWS = 1_048_576  # of one sheet
_LONGEST_CELL = 32_767  # in UTF-16 units
_WIDEST_COLUMN = 60
_AUTHOR = "sitecrawl"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_NEGATIVE = re.compile(r"-[0-9]+(?:\.[0-9]+)?")
_NOT_A_QUANTITY = re.compile(r"0[0-9]+|[0-9]{12,}")  # Excel drops the zeros of one, and rounds the other
_ESCAPE = re.compile(r"_x[0-9a-fA-F]{4}_")
_BETWEEN_RUNS = re.compile(r"(?<=^.)|(?<=^..)|(?<=_)(?=x[0-9a-fA-F]{4}_)", re.S)  # a rich string needs 3+ runs


class _Cells:
    def __init__(self) -> None:
        self._cut = 0

    @staticmethod
    def text(value: Value) -> str:
        return _NOT_IN_XML.sub("\ufffd", " | ".join(value) if isinstance(value, list) else value or "")

    def fitted(self, text: str) -> str:
        if len(text) <= _LONGEST_CELL // 2 or len(units := text.encode("utf-16-le")) <= 2 * _LONGEST_CELL:
            return text
        self._cut += 1
        return units[: 2 * (_LONGEST_CELL - 1)].decode("utf-16-le", "ignore") + "…"

    def notes(self) -> list[str]:
        cut = f"Cut to Excel's {_LONGEST_CELL:,} characters: {counted(self._cut, 'cell')}. A .csv file keeps all."
        return [cut] if self._cut else []


def write_csv(file: BinaryIO, columns: list[str], rows: Iterable[Row]) -> list[str]:
    """A CSV file has no way to mark text as text, so the notes say where that matters."""
    file.write(codecs.BOM_UTF8)  # without it Excel assumes the system's code page
    writer, cells = csv.writer(codecs.getwriter("utf-8")(file), quoting=csv.QUOTE_ALL), _Cells()
    writer.writerow(spreadsheet_text(cells.text(name)) for name in columns)
    guarded = codes = count = long = 0
    for row in rows:
        texts = [cells.text(value) for value in row.values()]
        safe = [text if _NEGATIVE.fullmatch(text) else spreadsheet_text(text) for text in texts]
        writer.writerow(safe)
        long += sum(len(text) > _LONGEST_CELL for text in safe)
        guarded += sum(len(after) > len(before) for before, after in zip(texts, safe, strict=True))
        codes += sum(bool(_NOT_A_QUANTITY.fullmatch(text)) for text in texts)
        count += 1
    troubles = {
        f"{counted(guarded, 'cell')} gained an apostrophe, so as not to run as a formula.": guarded,
        f"Excel would take {counted(codes, 'code')} such as 007 for a number.": codes,
        f"Excel shows only the first {MOST_ROWS:,} rows.": count >= MOST_ROWS,
    }
    notes = [f"{trouble} An .xlsx file avoids that." for trouble, found in troubles.items() if found]
    if long:
        notes.append(f"Whole, but longer than Excel's {_LONGEST_CELL:,} characters: {counted(long, 'cell')}.")
    return notes


def is_our_csv(head: bytes) -> bool:
    """Feeds, reports and what Excel has saved do not quote their headings."""
    return head.startswith(codecs.BOM_UTF8 + b'"url","')


def _is_misread(text: str) -> bool:
    """Whether to split it into rich-text runs: XlsxWriter takes `<r>` for XML, and mangles `_x1200_` for pandas."""
    return (text.startswith("<r>") and text.endswith("</r>")) or ("_x" in text and bool(_ESCAPE.search(text)))


class _Sheet:
    def __init__(self, book: Workbook, columns: list[str]) -> None:
        number = len(book.worksheets()) + 1
        self._sheet = book.add_worksheet("Records" if number == 1 else f"Records {number}")
        self._text = book.add_format({"num_format": "@"})  # so that it stays text when it is edited
        self._widths, self.rows = [0] * len(columns), 0
        self._sheet.freeze_panes(1, 0)
        self.add(columns, book.add_format({"num_format": "@", "bold": True}))

    def add(self, texts: Iterable[str], style: Any = None) -> None:
        for column, text in enumerate(texts):
            if _is_misread(text):
                self._sheet.write_rich_string(self.rows, column, *_BETWEEN_RUNS.split(text), style or self._text)
            elif text:
                self._sheet.write_string(self.rows, column, text, style or self._text)
            self._widths[column] = max(self._widths[column], len(text) * (1 if text.isascii() else 2))
        self.rows += 1

    def finish(self) -> None:
        self._sheet.autofilter(0, 0, self.rows - 1, len(self._widths) - 1)
        for column, width in enumerate(self._widths):
            self._sheet.set_column(column, column, min(width + 3, _WIDEST_COLUMN))


def write_xlsx(file: BinaryIO, columns: list[str], rows: Iterable[Row]) -> list[str]:
    """What one sheet cannot hold goes on in the next."""
    cells = _Cells()
    with TemporaryDirectory(prefix="sitecrawl-") as scratch:
        draft = Path(scratch, "book.xlsx")  # if it could not write to `file`, XlsxWriter would print a traceback
        book = Workbook(draft, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        book.set_properties({"author": _AUTHOR})
        headings = [cells.fitted(cells.text(name)) for name in columns]
        sheets = [_Sheet(book, headings)]
        for row in rows:
            if sheets[-1].rows == MOST_ROWS:
                sheets.append(_Sheet(book, headings))
            sheets[-1].add(cells.fitted(cells.text(value)) for value in row.values())
        for sheet in sheets:
            sheet.finish()
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError
        with draft.open("rb") as finished:
            shutil.copyfileobj(finished, file)
    return [f"The rows fill {len(sheets)} sheets."] * (len(sheets) > 1) + cells.notes()


def is_our_xlsx(path: Path) -> bool:
    """Whether we wrote the file. False once somebody has saved it from a spreadsheet program."""
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as book:
        return f"<cp:lastModifiedBy>{_AUTHOR}<".encode() in book.read("docProps/core.xml")
    return False

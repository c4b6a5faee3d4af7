"""The report as CSV files that a spreadsheet opens rightly."""

import codecs
import csv
from collections.abc import Iterable, Iterator
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

from crawler_project.export.destination import OutputFile, check_folder
from crawler_project.report.report import Report
from crawler_project.report.tables import Table, link_table, tables
from crawler_project.web.text import spreadsheet_text

_LONGEST_CELL = 32_000  # Excel's limit is 32,767
_OF_A_LINK = ("referrer", "text", "linked_as")
_ADDED = frozenset({"text", "linked_as", "age", "language"})  # since the first release


def write_csv(report: Report, folder: Path, crawl: Path) -> None:
    check_folder(folder, crawl)
    sheets = [_totals(report), *tables(report), _folders(report), link_table(report)]
    # Every name is checked before any file is written.
    outputs = [OutputFile(folder / f"{t.name}.csv", crawl, partial(_has_header, t)) for t in sheets]
    for table, output in zip(sheets, outputs, strict=True):
        with output.open() as file:
            file.write(codecs.BOM_UTF8)  # without it Excel assumes the system's code page
            text = codecs.getwriter("utf-8")(file)
            csv.writer(text).writerow(_header(table))
            csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cells, _flat_rows(table)))


def _totals(report: Report) -> Table:
    rows = ((name, *total) for name, totals in report.totals.items() for total in totals)
    return Table("totals", "", "", {"by": "text", "value": "text", "urls": "number", "size": "size"}, rows)


def _folders(report: Report) -> Table:
    columns = {"url": "url", "pages": "number", "files": "number", "bytes": "size", "broken": "number"}
    return Table("folders", "", "", columns, map(itemgetter(*columns), report.folders.listed()))


def _header(table: Table) -> list[str]:
    spread = {name: [name.removesuffix("s") if kind == "urls" else name] for name, kind in table.columns.items()}
    return [name for column in spread for name in (_OF_A_LINK if column == "links" else spread[column])]


def _has_header(table: Table, head: bytes) -> bool:
    """Columns are only ever added at the end, so an earlier report's header is the start of ours."""
    names = _header(table)
    known = (",".join(names[:end]) for end in range(len(names), 0, -1) if _ADDED.issuperset(names[end:]))
    return head.startswith(tuple(codecs.BOM_UTF8 + header.encode() + b"\r\n" for header in known))


def _flat_rows(table: Table) -> Iterator[tuple[Any, ...]]:
    """A list of links, or of URLs, which is always the last column, gets a row for each of them."""
    if "links" in table.columns:
        at = list(table.columns).index("links")
        links = ((row, link) for row in table.rows for link in row[at] or [(None, None, None)])
        return ((*row[:at], page, text, linked or row[0], *row[at + 1 :]) for row, (page, text, linked) in links)
    if "urls" not in table.columns.values():
        return iter(table.rows)
    return ((*row[:-1], url) for row in table.rows for url in row[-1] or [None])


def _cells(row: Iterable[Any]) -> list[Any]:
    return [value if value is None or isinstance(value, int | float) else _text(value) for value in row]


def _text(value: str | list[str]) -> str:
    text = (" → ".join(value) if isinstance(value, list) else value)[:_LONGEST_CELL]
    is_plain = text[:1].isalnum() and ";" not in text and text.isprintable()  # fast path for most cells
    return text if is_plain else spreadsheet_text(text)

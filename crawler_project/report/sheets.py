"""The report as CSV files that a spreadsheet opens rightly."""

import codecs
import csv
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from crawler_project.export.destination import OutputFile, check_folder
from crawler_project.report.report import Report
from crawler_project.report.tables import Table, tables
from crawler_project.web.text import spreadsheet_text

_LONGEST_CELL = 32_000  # Excel's limit is 32,767


def write_csv(report: Report, folder: Path, crawl: Path) -> None:
    check_folder(folder, crawl)
    sheets = [_totals(report), *tables(report)]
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


def _header(table: Table) -> list[str]:
    names = [name.removesuffix("s") if kind == "urls" else name for name, kind in table.columns.items()]
    return [*names[:-1], "referrer", "text", "linked_as"] if "links" in table.columns else names


def _has_header(table: Table, head: bytes) -> bool:
    """The first release's `broken.csv` ended with the referrer."""
    line = ",".join(_header(table))
    known = (line, line.removesuffix(",text,linked_as"))
    return head.startswith(tuple(codecs.BOM_UTF8 + header.encode() + b"\r\n" for header in known))


def _flat_rows(table: Table) -> Iterator[tuple[Any, ...]]:
    """A list of URLs or links, which is always the last column, gets a row for each of them."""
    if "links" in table.columns:
        links = ((row[:-1], link) for row in table.rows for link in row[-1] or [(None, None, None)])
        return ((*row, page, text, linked or row[0]) for row, (page, text, linked) in links)
    if "urls" not in table.columns.values():
        return iter(table.rows)
    return ((*row[:-1], url) for row in table.rows for url in row[-1] or [None])


def _cells(row: Iterable[Any]) -> list[Any]:
    values = (" → ".join(value) if isinstance(value, list) else value for value in row)
    return [spreadsheet_text(value[:_LONGEST_CELL]) if isinstance(value, str) else value for value in values]

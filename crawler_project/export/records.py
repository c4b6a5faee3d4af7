"""A row for each record of RECORDS, or else for each page: CSV, XLSX or JSON Lines, by the file's ending."""

from collections.abc import Iterable
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from crawler_project.errors import BadSetting
from crawler_project.export import STDOUT
from crawler_project.export.destination import OutputFile
from crawler_project.export.outcome import Exported
from crawler_project.export.spreadsheets import is_our_csv, is_our_xlsx, write_csv, write_xlsx
from crawler_project.records.reader import COLUMNS, PageRecords, Records, Row
from crawler_project.records.recipe import Recipe
from crawler_project.store.meter import Meter, no_progress
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.web.text import printable, to_json


def export_records(
    catalogue: Catalogue, dest: Path, progress: Meter = no_progress, *, recipe: Recipe | None = None
) -> Exported:
    path = dest / "records.csv" if dest.is_dir() else dest
    forms = {
        ".csv": (write_csv, is_our_csv),
        ".xlsx": (write_xlsx, lambda head: is_our_xlsx(path)),
        ".jsonl": (_write_jsonl, _is_our_jsonl),
    }
    ending = ".jsonl" if str(path) in STDOUT else path.suffix.lower()
    if ending not in forms:
        raise BadSetting(printable(f"{path}: end the name in .csv, .xlsx or .jsonl, or give - for standard output."))
    write, is_ours = forms[ending]
    output = OutputFile(path, catalogue.folder, is_ours)
    records = Records(catalogue, recipe, progress) if recipe else PageRecords(catalogue, progress)
    with output.open() as file, closing(records.rows()) as rows:
        first = list(islice(rows, 1))  # without a recipe, it tells the columns
        columns = list(recipe.written.values()) if recipe else list(first[0] if first else COLUMNS)
        notes = write(file, columns, chain(first, rows))
    warnings = (f"WARNING: {warning}" for warning in records.warnings())
    return Exported(records.count, "record", path, len(catalogue.damaged), notes=(*records.tally(), *notes, *warnings))


def _write_jsonl(file: BinaryIO, columns: list[str], rows: Iterable[Row]) -> list[str]:
    file.writelines(to_json(row).encode() + b"\n" for row in rows)
    return []


def _is_our_jsonl(head: bytes) -> bool:
    """A feed of items and the export of all URLs start with `url` too."""
    return head.startswith(b'{"url": "') and not (b', "depth": ' in head and b', "sha256": ' in head)

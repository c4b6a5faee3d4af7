"""The pages and documents that the latest run found new, changed, gone or moved."""

from collections.abc import Iterator

from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.pages import HAS_TEXT


def records(catalogue: Catalogue, only: Record | None = None) -> Iterator[Record]:
    return catalogue.records(_condition(catalogue, only))


def count(catalogue: Catalogue, only: Record | None = None) -> int:
    return catalogue.count(_condition(catalogue, only))


def earlier(catalogue: Catalogue, record: Record) -> Record | None:
    """The copy that the latest run replaced, if it is kept."""
    return next((version.record for version in catalogue.versions(record) if version.replaced == catalogue.run), None)


def _condition(catalogue: Catalogue, only: Record | None) -> str:
    changed = f"{HAS_TEXT} AND run = {catalogue.run:d} AND change <> 'unchanged'"
    return f"{changed} AND id = {only.id:d}" if only else changed

"""The saved copies of a crawl, and the way back from a file to its row."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from crawler_project.errors import CrawlError
from crawler_project.store.backends.folder import CATALOGUE, CRAWL_ID
from crawler_project.store.folder_bodies import FolderBodies
from crawler_project.store.names import dom_name
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.pages import IS_PAGE
from crawler_project.store.records import header
from crawler_project.system.files import sqlite_uri

_ORIGIN = (
    "SELECT url, depth, headers, (SELECT plan FROM runs ORDER BY id DESC LIMIT 1), sha256 FROM urls WHERE path = ?"
)


class Copies:
    """Every row that has a file, or only the pages. Each iteration reads the catalogue anew."""

    def __init__(self, catalogue: Catalogue, *, pages_only: bool = False) -> None:
        self._catalogue, self._where = catalogue, IS_PAGE if pages_only else "path IS NOT NULL"

    def __len__(self) -> int:
        return self._catalogue.count(self._where)

    def __iter__(self) -> Iterator[Record]:
        return self._catalogue.records(self._where)


class Origin(NamedTuple):
    url: str
    depth: int
    content_type: str
    plan: dict[str, Any]
    sha256: str = ""
    dom: bytes | None = None  # if the page was rendered


def origin_of(file: Path, database_url: str | None) -> Origin | None:
    """Where a saved file came from; None if no catalogue can tell. Leaves no trace in the crawl's folder."""
    for folder in (parent.parent for parent in file.parents if parent.name in ("files", "dom")):
        try:
            rows = _look_up(folder, Path("files", *file.relative_to(folder).parts[1:]).as_posix(), database_url)
        except (CrawlError, sqlite3.Error):
            continue
        for url, depth, headers, plan, sha256 in rows:
            dom = FolderBodies(folder).read(dom_name(url))
            return Origin(url, depth, header(headers, "Content-Type"), json.loads(plan), sha256, dom)
    return None


def _look_up(folder: Path, path: str, database_url: str | None) -> list[Any]:
    if (folder / CRAWL_ID).exists():
        with Catalogue(folder, database_url) as catalogue:
            return catalogue.db.query(_ORIGIN, path)
    # Even a read-only connection makes files beside the database; an immutable one does not.
    with closing(sqlite3.connect(f"{sqlite_uri(folder / CATALOGUE)}?mode=ro&immutable=1", uri=True)) as db:
        return db.execute(_ORIGIN, (path,)).fetchall()

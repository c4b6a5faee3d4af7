"""A crawl opened for reading: what the report, the exports and the search share."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from crawler_project.store.bodies import Bodies
from crawler_project.store.folder import open_for_reading
from crawler_project.store.records import State, header
from crawler_project.web import media
from crawler_project.web.encoding import decode_html
from crawler_project.web.urls import Identity

IS_PAGE = f"path IS NOT NULL AND content_type IN {media.HTML}"
_MAX_REDIRECTS = 30


@dataclass(slots=True)
class Record:
    """A row of `urls`. `path` is set if there is a saved copy, whatever the state."""

    id: int
    url: str
    host: str
    run: int
    depth: int
    roles: int
    parent: int | None
    due: float | None
    state: str
    reason: str | None
    detail: str | None
    change: str | None
    location: str | None
    status: int | None
    elapsed: float | None
    content_type: str | None
    headers: str | None
    path: str | None
    size: int | None
    sha256: str | None
    fetched_at: float | None
    title: str | None
    noindex: int | None
    fields: str | None

    def header(self, name: str) -> str:
        """A response header of the saved copy."""
        return header(self.headers, name)


_SELECT = f"SELECT {', '.join(column.name for column in fields(Record))} FROM urls"


class Catalogue:
    """Raises CrawlError if `folder` holds no crawl. Use one from one thread at a time."""

    def __init__(self, folder: Path, database_url: str | None = None) -> None:
        self.folder = folder
        self.db = open_for_reading(folder, database_url)
        self.bodies = Bodies(folder)
        self.run, plan = self.db.query("SELECT id, plan FROM runs ORDER BY id DESC LIMIT 1")[0]
        self.plan: dict[str, Any] = json.loads(plan)  # the latest run's settings, by name
        self.identity = Identity(self.plan["TRACKING_PARAMETERS"], self.plan["SESSION_PARAMETERS"])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.db.close()

    def records(self, where: str = "TRUE", *parameters: Any) -> Iterator[Record]:
        """Streams the rows that meet a condition, in the order in which the crawl met them."""
        return (Record(*row) for row in self.db.stream(f"{_SELECT} WHERE {where} ORDER BY id", *parameters))

    def count(self, where: str = "TRUE", *parameters: Any) -> int:
        return int(self.db.value(f"SELECT count(*) FROM urls WHERE {where}", *parameters))

    def by_id(self, row_id: int) -> Record | None:
        return next((Record(*row) for row in self.db.query(f"{_SELECT} WHERE id = ?", row_id)), None)

    def by_url(self, url: str) -> Record | None:
        """Takes a resolved URL in any of its spellings."""
        return next((Record(*row) for row in self.db.query(f"{_SELECT} WHERE url = ?", self.identity(url)[0])), None)

    def destination(self, url: str) -> Record | None:
        """The row that a resolved URL ends at, through redirects."""
        record = self.by_url(url)
        for _ in range(_MAX_REDIRECTS):
            if not (record and record.state == State.REDIRECT and record.location):
                break
            record = self.by_url(record.location)
        return record

    def body(self, record: Record) -> bytes | None:
        """None if there is no copy, or its file has been removed."""
        return self.bodies.read(record.path) if record.path else None

    def html(self, record: Record) -> str | None:
        """A saved page, decoded as the crawl decoded it."""
        body = self.body(record)
        return None if body is None else decode_html(body, record.header("Content-Type"), record.url)

"""A crawl opened for reading: what the report, the exports and the search share."""

import json
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path
from types import TracebackType
from typing import Any, BinaryIO, NamedTuple, Self, TypeVar

from crawler_project.extract.extractor import Source
from crawler_project.policy.url_patterns import names_page
from crawler_project.store import redirects
from crawler_project.store.backends.folder import open_for_reading
from crawler_project.store.names import DOM_TYPE, version_name
from crawler_project.store.records import RENDERED, SCREENSHOT, State, header
from crawler_project.store.s3.cache import open_bodies
from crawler_project.web.encoding import decode_html
from crawler_project.web.reasons import Reason
from crawler_project.web.text import shown_url
from crawler_project.web.urls import Identity, route_of, without_possible_session

T = TypeVar("T")

logger = logging.getLogger(__name__)

_DAMAGE_NAMED = 10  # files
_ROWS_AT_ONCE = 1000
_FEW_LINKING = 20  # pages; a view of one page is linked from that page and its other views
# A redirect that is part of a loop is recorded as broken.
_REDIRECTING = (State.REDIRECT, State.BROKEN)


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
    dom_path: str | None  # if a browser has rendered it
    dom_sha256: str | None
    archived: str | None  # if the crawl's WARC files have its body

    @property
    def as_seen(self) -> "Record":
        """The copy that a reader sees: the rendered DOM if there is one, which is stored as UTF-8 HTML."""
        if not self.dom_path:
            return self
        headers = json.dumps([("Content-Type", DOM_TYPE)])
        return replace(self, path=self.dom_path, sha256=self.dom_sha256, content_type="text/html", headers=headers)

    def header(self, name: str) -> str:
        """A response header of the saved copy."""
        return header(self.headers, name)

    @property
    def full_type(self) -> str:
        """The type that the crawl found, which the header may have got wrong, then the header for its charset."""
        return f"{self.content_type}; {self.header('Content-Type')}"


_SELECT = f"SELECT {', '.join(column.name for column in fields(Record))} FROM urls"


class Version(NamedTuple):
    record: Record  # with the columns of this version's copy
    replaced: int  # the run that replaced this version; 0 for the current one


class Catalogue:
    """Raises CrawlError if `folder` holds no crawl. Use one from one thread at a time."""

    def __init__(self, folder: Path, database_url: str | None = None) -> None:
        self.folder = folder
        self.db = open_for_reading(folder, database_url)
        self.bodies = open_bodies(folder)
        self.damaged: set[int] = set()  # the rows whose files were found missing, or not to match their digests
        self.run, plan, settings = self.db.query("SELECT id, plan, settings FROM runs ORDER BY id DESC LIMIT 1")[0]
        self.plan: dict[str, Any] = json.loads(plan) | json.loads(settings or "{}")  # the latest run's, by name
        self.identity = Identity(self.plan["TRACKING_PARAMETERS"], self.plan["SESSION_PARAMETERS"], self.plan["SEEDS"])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.db.close()

    def records(self, where: str = "TRUE", *parameters: Any) -> Iterator[Record]:
        """Streams the rows that meet a condition, in the order in which the crawl met them."""
        # Some at a time: while one query is open, a running crawl's write-ahead log can only grow.
        last, sql = 0, f"{_SELECT} WHERE ({where}) AND id > ? ORDER BY id LIMIT {_ROWS_AT_ONCE}"
        while rows := self.db.query(sql, *parameters, last):
            yield from (Record(*row) for row in rows)
            last = rows[-1][0]

    def count(self, where: str = "TRUE", *parameters: Any) -> int:
        return int(self.db.value(f"SELECT count(*) FROM urls WHERE {where}", *parameters))

    def by_id(self, row_id: int) -> Record | None:
        return next((Record(*row) for row in self.db.query(f"{_SELECT} WHERE id = ?", row_id)), None)

    def by_url(self, url: str) -> Record | None:
        """Takes a resolved URL in any of its spellings."""
        name, sql = self.identity(url)[0], f"{_SELECT} WHERE url = ?"
        names = dict.fromkeys([name + route_of(url), name, without_possible_session(name)])
        rows = (row for key in names for row in self.db.query(sql, key))
        return next((Record(*row) for row in rows), None)

    def destination(self, url: str) -> Record | None:
        """The row that a resolved URL ends at, through redirects."""
        record = self.by_url(url)
        chain = self.redirects_from(record) if record else []
        return next((hop for hop in chain if hop.state != State.REDIRECT), chain[-1] if chain else None)

    def copy_of(self, url: str) -> Record | None:
        """The copy at the end of a URL's redirects, or else what it held before it became a redirect."""
        return next((row for find in (self.destination, self.by_url) if (row := find(url)) and row.path), None)

    def shown_for(self, url: str) -> Record | None:
        """The copy that a link to the URL leads to: its own, or that of the page of which it is a skipped view."""
        if copy := self.copy_of(url):
            return copy
        view = self.destination(url)
        if not view or view.reason != Reason.VIEW:
            return None
        learnt = self.db.value("SELECT url FROM entries WHERE id = (SELECT base FROM entries WHERE id = ?)", view.id)
        sql = f"SELECT url FROM links JOIN entries ON id = source WHERE target = ? ORDER BY id LIMIT {_FEW_LINKING}"
        named = [page for (page,) in self.db.query(sql, view.id) if names_page(view.url, page)]
        return next(filter(None, map(self.copy_of, [learnt] if learnt else named)), None)

    def redirects_from(self, record: Record) -> list[Record]:
        """The row and those that its redirects lead to. A loop ends with the first row that comes twice."""
        return redirects.chain(
            record, lambda hop: self.by_url(hop.location) if hop.location and hop.state in _REDIRECTING else None
        )

    def redirect_ends(self) -> dict[int, int]:
        """For the id of each redirect, the id of its `destination`."""
        sql = "SELECT a.id, b.id FROM urls AS a JOIN urls AS b ON b.url = a.location WHERE a.state = ?"
        targets: dict[int, int] = dict(self.db.stream(sql, State.REDIRECT.value))
        return {source: redirects.chain(source, targets.get)[-1] for source in targets}

    def body(self, record: Record) -> bytes | None:
        """None if there is no copy, or its file is missing or no longer matches its digest."""
        return self._checked(self.bodies.read, record)

    def open(self, record: Record) -> BinaryIO | None:
        """`body`, for a file of any size. The caller closes it."""
        return self._checked(self.bodies.open, record)

    def is_intact(self, record: Record) -> bool:
        return bool(self._checked(lambda *file: self.bodies.is_intact(*file) or None, record))

    def _checked(self, read: Callable[[str, str | None], T | None], record: Record) -> T | None:
        """Every reader gets its files here, so none passes on a damaged one, or leaves it out in silence."""
        if not record.path:
            return None
        found = read(record.path, record.sha256)
        if found is None:  # a running or killed crawl may have replaced it, and not yet have recorded that
            found = read(version_name(record.sha256 or ""), record.sha256)
        if found is None and record.id not in self.damaged:
            self.damaged.add(record.id)
            if len(self.damaged) <= _DAMAGE_NAMED:
                logger.warning("The file of %s is missing or damaged. Crawl again to repair it.", shown_url(record.url))
        return found

    def source(self, record: Record) -> Source | None:
        """What a reader sees of a copy, for its extractor."""
        seen = record.as_seen
        body = self.body(seen)
        return None if body is None else Source(body, seen.full_type, record.url, record.title or "")

    def html(self, record: Record) -> str | None:
        """A saved page as a reader sees it, decoded as the crawl decoded it."""
        source = self.source(record)
        return source and decode_html(source.body, source.content_type, source.url)

    def versions(self, record: Record) -> list[Version]:
        """Its copies, from the current one to the oldest. A page's DOM may change while its served bytes do not."""
        columns = ("content_type", "headers", "path", "size", "sha256", "fetched_at", "title", "noindex")
        sql = f"SELECT replaced, kind, {', '.join(columns)} FROM captures WHERE entry = ?"
        found = {0: record} if record.path else {}
        sql += f" AND replaced > 0 AND kind <> '{SCREENSHOT}' ORDER BY replaced DESC, kind"
        for replaced, kind, *values in self.db.query(sql, record.id):
            old = dict(zip(columns, values, strict=True))
            if kind == RENDERED:
                old = {"dom_path": old["path"], "dom_sha256": old["sha256"]} | {
                    n: old[n] for n in ("fetched_at", "title")
                }
            elif record.dom_path and replaced <= self._first_rendered(record):
                old |= {"dom_path": None, "dom_sha256": None}
            record = found[replaced] = replace(record, **old)
        return [Version(version, replaced) for replaced, version in found.items()]

    def screenshots(self, record: Record) -> dict[int, Record]:
        """A page's screenshots as records for `open`, keyed by their version's `replaced`."""
        sql = "SELECT replaced, path, sha256 FROM captures WHERE entry = ? AND kind = ?"
        picture = replace(record, content_type="image/png", headers=None, dom_path=None)
        rows = self.db.query(sql, record.id, SCREENSHOT)
        return {replaced: replace(picture, path=path, sha256=sha256) for replaced, path, sha256 in rows}

    def _first_rendered(self, record: Record) -> int:
        """The run of the page's oldest DOM. Versions that were replaced in or before that run had no DOM."""
        return int(self.db.value("SELECT min(run) FROM captures WHERE entry = ? AND kind = ?", record.id, RENDERED))

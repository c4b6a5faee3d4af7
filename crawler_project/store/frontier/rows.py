"""The entries that one transaction works on: read once, changed in memory, written once."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from operator import attrgetter

from crawler_project.store.backends.database import Database
from crawler_project.store.records import State
from crawler_project.web.urls import host_of


@dataclass(slots=True, eq=False)
class Entry:
    """The columns that decisions depend on."""

    id: int
    url: str
    href: str | None = None
    run: int = 0
    depth: int = 0
    roles: int = 0
    parent: int | None = None
    hops: int = 0
    lastmod: float | None = None
    due: float | None = None
    rank: int = 0
    attempts: int = 0
    state: str = State.QUEUED
    reason: str | None = None
    detail: str | None = None
    change: str | None = None
    location: str | None = None
    worker: int | None = None
    status: int | None = None
    elapsed: float | None = None
    content_type: str | None = None
    # Of its current capture:
    path: str | None = None
    size: int | None = None
    sha256: str | None = None
    fetched_at: float | None = None
    dom_path: str | None = None
    dom_sha256: str | None = None
    # Of the entry again, since fields can only be added at the end:
    broken_since: int | None = None  # the run
    read_as: str | None = None
    shape: str | None = None
    score: int | None = None


_COLUMNS = [column.name for column in fields(Entry)]
_COMMON = [*_COLUMNS[2 : _COLUMNS.index("worker")], "broken_since", "shape", "score"]
# The rest is written only for a URL that this worker holds.
_SETTLED = [*_COMMON, "worker", "status", "elapsed", "content_type", "read_as"]
_SELECT = f"SELECT {', '.join(_COLUMNS)} FROM urls"
_common, _settled = attrgetter(*_COMMON), attrgetter(*_SETTLED)


def _update(columns: Iterable[str]) -> str:
    return f"UPDATE entries SET {', '.join(f'{column} = ?' for column in columns)} WHERE id = ?"


_UPDATE_COMMON = _update(_COMMON)
_UPDATE_SETTLED = _update(_SETTLED)


class Rows:
    """Use it under the crawl's lock: new ids count on from the highest."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.by_url: dict[str, Entry] = {}
        self.by_id: dict[int, Entry] = {}
        self.changed: set[Entry] = set()
        self.settled: set[Entry] = set()
        self._new: list[Entry] = []
        self._last_id: int | None = None

    def load_urls(self, urls: Iterable[str]) -> None:
        self._keep(self._db.query_in(f"{_SELECT} WHERE url IN (?)", list(set(urls).difference(self.by_url))))

    def load_ids(self, ids: Iterable[int]) -> None:
        self._keep(self._db.query_in(f"{_SELECT} WHERE id IN (?)", list(set(ids).difference(self.by_id))))

    def _keep(self, rows: Iterable[tuple]) -> None:
        for row in rows:
            self.by_id[row[0]] = self.by_url[row[1]] = Entry(*row)

    def add(self, url: str) -> Entry:
        if self._last_id is None:
            self._last_id = self._db.value("SELECT max(id) FROM entries") or 0
        self._last_id += 1
        entry = self.by_url[url] = self.by_id[self._last_id] = Entry(self._last_id, url)
        self._new.append(entry)
        return entry

    def save(self) -> None:
        db, settled = self._db, self.settled
        new = [(e.id, e.url, host_of(e.url), *_common(e)) for e in self._new]
        db.insert("entries", ["id", "url", "host", *_COMMON], new)
        changed = self.changed.difference(self._new, settled)
        db.run_many(_UPDATE_COMMON, [(*_common(e), e.id) for e in changed])
        db.run_many(_UPDATE_SETTLED, [(*_settled(e), e.id) for e in settled])

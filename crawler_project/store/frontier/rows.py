"""The entries that one transaction works on: read once, changed in memory, written once."""

from collections.abc import Collection, Iterable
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
    link_kind: str | None = None
    base: int | None = None


_COLUMNS = [column.name for column in fields(Entry)]
_COMMON = [*_COLUMNS[2 : _COLUMNS.index("worker")], "broken_since", "shape", "score", "link_kind", "base"]
# The rest is written only for a URL that this worker holds.
_SETTLED = [*_COMMON, "worker", "status", "elapsed", "content_type", "read_as"]
_SELECT = f"SELECT {', '.join(_COLUMNS)} FROM urls"
_SELECT_COMMON = f"SELECT id, {', '.join(_COMMON)} FROM entries WHERE id IN (?)"
_common, _settled = attrgetter(*_COMMON), attrgetter(*_SETTLED)


def _update(columns: Iterable[str]) -> str:
    return f"UPDATE entries SET {', '.join(f'{column} = ?' for column in columns)} WHERE id = ?"


_UPDATE_COMMON = _update(_COMMON)
_UPDATE_SETTLED = _update(_SETTLED)


class Rows:
    """A row that other workers can see may be changed only under the crawl's lock, as it was read under that lock."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.by_url: dict[str, Entry] = {}
        self.by_id: dict[int, Entry] = {}
        self.changed: set[Entry] = set()
        self.settled: set[Entry] = set()
        self._new: list[Entry] = []
        self._inserted: set[Entry] = set()
        self._last_id = 0

    def load_urls(self, urls: Iterable[str]) -> None:
        self._keep(self._db.query_in(f"{_SELECT} WHERE url IN (?)", list(set(urls).difference(self.by_url))))

    def load_ids(self, ids: Iterable[int]) -> None:
        self._keep(self._db.query_in(f"{_SELECT} WHERE id IN (?)", list(set(ids).difference(self.by_id))))

    def _keep(self, rows: Iterable[tuple]) -> None:
        for row in rows:
            self.by_id[row[0]] = self.by_url[row[1]] = Entry(*row)

    def add(self, url: str) -> Entry:
        self.add_all([url])
        return self.by_url[url]

    def add_all(self, urls: Collection[str]) -> None:
        for row_id, url in zip(self._db.new_ids(len(urls), self._last_id) if urls else (), urls, strict=True):
            entry = self.by_url[url] = self.by_id[row_id] = Entry(row_id, url)
            self._new.append(entry)
            self._last_id = row_id

    def insert(self) -> set[Entry]:
        """Writes the new entries. Gives, and forgets, those that another worker has added meanwhile."""
        new, self._new = self._new, []
        rows = [(e.id, e.url, host_of(e.url), *_common(e)) for e in new]
        late = self._db.insert_entries(["id", "url", "host", *_COMMON], rows) if rows else ()
        self.changed.difference_update(new)
        self._inserted.update(new)
        return {self.forget(row_id) for row_id in late}

    def forget(self, row_id: int) -> Entry:
        return self.by_url.pop(self.by_id.pop(row_id).url)

    def catch_up(self, held: Collection[int]) -> None:
        """Call it on taking the crawl's lock: other workers may have changed what was read before.

        The entries that this worker holds keep their captures as they were before this transaction.
        """
        if not self._db.shared:
            return
        for entry in set(self.by_id.values()) - self._inserted:
            if entry.id not in held:
                self.forget(entry.id)
        for row_id, *values in self._db.query_in(_SELECT_COMMON, list(held)):
            entry = self.by_id[row_id]
            for column, value in zip(_COMMON, values, strict=True):
                setattr(entry, column, value)

    def save(self) -> None:
        db, settled = self._db, self.settled
        self.insert()
        db.run_many(_UPDATE_COMMON, [(*_common(e), e.id) for e in self.changed - settled])
        db.run_many(_UPDATE_SETTLED, [(*_settled(e), e.id) for e in settled])

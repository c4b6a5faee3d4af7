"""OUTPUT_DIR/search.db. It holds only derived data, so a damaged file is rebuilt."""

import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from crawler_project.errors import CrawlError
from crawler_project.search import tables
from crawler_project.search.document import Damaged
from crawler_project.search.tables import groups
from crawler_project.search.update import stamp_of, update
from crawler_project.store.meter import Meter, no_progress
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.system.files import sqlite_uri

T = TypeVar("T")

# Rebuilding mends none of these.
_OUTSIDE_FAULTS = (
    sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY,
)  # fmt: skip


class Unusable(CrawlError):
    """The file is missing, damaged, or of another version."""


class Index:
    """Any number of threads and processes may read it. One at a time updates it."""

    # A subclass overrides these two, and `_create`, `_stamp_of` and `_update`.
    _NAME, _VERSION = "search.db", tables.VERSION

    def __init__(self, folder: Path) -> None:
        if not os.access(folder, os.W_OK):
            self._scratch = tempfile.TemporaryDirectory(prefix="sitecrawl-")  # removed with this object
            folder = Path(self._scratch.name)
        self._path = folder.resolve() / self._NAME

    def read(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Runs `work` on one state of the index, however stale. Raises Unusable."""
        with self._connection("rw") as db, tables.transaction(db):
            if not tables.is_of_this_version(db, self._VERSION):
                raise Unusable(f"{self._path} is of another version.")
            return work(db)

    def read_fresh(
        self, catalogue: Catalogue, work: Callable[[sqlite3.Connection], T], progress: Meter | None = None
    ) -> T:
        """Builds, updates or rebuilds the index as needed, then runs `work` on it."""
        progress = progress or no_progress
        try:
            self._refresh(catalogue, progress)
            return self.read(work)
        except Unusable:
            pass
        with self._lock(progress):
            try:
                return self._updated(catalogue, work, progress)  # another process may have mended it
            except Unusable:
                self._start_over()
                return self._updated(catalogue, work, progress)

    def is_current(self, catalogue: Catalogue) -> bool:
        """Raises Unusable."""
        return self.read(tables.stamp) == self._stamp_of(catalogue)

    def _create(self, db: sqlite3.Connection) -> None:
        tables.create(db)

    def _stamp_of(self, catalogue: Catalogue) -> str:
        return stamp_of(catalogue)

    def _update(self, db: sqlite3.Connection, catalogue: Catalogue, progress: Meter) -> None:
        update(db, catalogue, progress)

    def _refresh(self, catalogue: Catalogue, progress: Meter) -> None:
        if not self.is_current(catalogue):
            with self._lock(progress):
                self._updated(catalogue, lambda db: None, progress)

    def _updated(self, catalogue: Catalogue, work: Callable[[sqlite3.Connection], T], progress: Meter) -> T:
        if not self.is_current(catalogue):
            with self._connection("rw") as db:
                db.execute("PRAGMA synchronous = NORMAL")
                self._update(db, catalogue, progress)
        return self.read(work)

    def _start_over(self) -> None:
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)
        with self._connection("rwc") as db:
            self._create(db)

    @contextmanager
    def _lock(self, progress: Meter) -> Iterator[None]:
        lock = FileLock(self._path.with_suffix(".lock"))
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            with progress(1, "Waiting for another process to update the index"):
                lock.acquire()
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def _connection(self, mode: str) -> Iterator[sqlite3.Connection]:
        """A new one each time, so that a file that was deleted or replaced is noticed."""
        if mode == "rw" and not self._path.exists():
            raise Unusable(f"{self._path} is missing.")
        try:
            address = f"{sqlite_uri(self._path)}?mode={mode}"
            with closing(sqlite3.connect(address, uri=True, isolation_level=None, timeout=30)) as db:
                yield db
        except (sqlite3.DatabaseError, Damaged, UnicodeDecodeError) as error:
            outside = getattr(error, "sqlite_errorcode", 0) & 0xFF in _OUTSIDE_FAULTS and self._path.exists()
            raise (CrawlError if outside else Unusable)(f"Cannot use {self._path}: {error}.") from error


def similar_groups(catalogue: Catalogue, progress: Meter | None = None) -> list[list[str]]:
    """The URLs of identical or near-identical pages, the largest group first. Updates the index if it is stale."""
    return Index(catalogue.folder).read_fresh(catalogue, groups, progress)

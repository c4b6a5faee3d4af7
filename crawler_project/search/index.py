"""OUTPUT_DIR/search.db. It holds only derived data, so a damaged file is rebuilt."""

import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TypeVar

from crawler_project.errors import CrawlError
from crawler_project.search import tables
from crawler_project.search.embeddings import Embeddings
from crawler_project.search.entry import Damaged
from crawler_project.search.ranking import Listing, Ranker
from crawler_project.store.meter import Meter, no_progress
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.system.files import sqlite_uri, take_lock

T = TypeVar("T")

# Rebuilding mends none of these.
_OUTSIDE_FAULTS = (
    sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY,
)  # fmt: skip


class Unusable(CrawlError):
    """The file is missing, damaged, or of another version."""


class Index:
    """Any number of threads and processes may read it. One at a time updates it."""

    def __init__(self, folder: Path, model: str | None = None) -> None:
        """`model` names an embedding model for questions."""
        self._folder, self._model = folder, model
        if not os.access(folder, os.W_OK):
            self._scratch = tempfile.TemporaryDirectory(prefix="sitecrawl-")  # removed with this object
            folder = Path(self._scratch.name)
        self._path = folder.resolve() / "search.db"
        self._listing: Listing | None = None

    @cached_property
    def embeddings(self) -> Embeddings | None:
        return Embeddings(self._folder, self._model) if self._model else None

    def read(self, work: Callable[[Ranker], T]) -> T:
        """Runs `work` on one state of the index, however stale. Raises Unusable."""
        with self._reading() as db:
            listing = self._listing
            if listing is None or listing.edition != tables.state(db).edition:
                listing = self._listing = Listing(db)
            return work(Ranker(db, listing))

    def read_fresh(
        self, catalogue: Catalogue, work: Callable[[Ranker], T], progress: Meter | None = None, size: int | None = None
    ) -> T:
        """Builds, updates or rebuilds the index as needed, then runs `work` on it.

        `size` is that of a passage. A search does well with any, so without one the index keeps what it has.
        """
        progress = progress or no_progress
        with suppress(Unusable):
            if self.is_current(catalogue, size):
                return self.read(work)
        with self._lock(progress):
            try:
                return self._updated(catalogue, work, progress, size)  # another process may have mended it
            except Unusable:
                self._start_over()
                return self._updated(catalogue, work, progress, size)

    def is_current(self, catalogue: Catalogue, size: int | None = None) -> bool:
        """Raises Unusable."""
        with self._reading() as db:
            state = tables.state(db)
        return state.stamp == tables.stamp_of(catalogue) and size in (None, state.size)

    def _updated(self, catalogue: Catalogue, work: Callable[[Ranker], T], progress: Meter, size: int | None) -> T:
        from crawler_project.search.update import update  # a search of a current index starts sooner without it

        if not self.is_current(catalogue, size):
            with self._connection("rw") as db:
                db.execute("PRAGMA synchronous = NORMAL")
                update(db, catalogue, size or tables.state(db).size, progress)
        return self.read(work)

    def _start_over(self) -> None:
        # Earlier releases kept a second index, passages.db.
        for name, suffix in product((self._path.name, "passages.db"), ("", "-wal", "-shm")):
            self._path.with_name(name + suffix).unlink(missing_ok=True)
        with self._connection("rwc") as db:
            tables.create(db)

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        with self._connection("rw") as db, tables.transaction(db):
            if db.execute("PRAGMA user_version").fetchone() != (tables.VERSION,):
                raise Unusable(f"{self._path} is of another version.")
            yield db

    @contextmanager
    def _lock(self, progress: Meter) -> Iterator[None]:
        path = self._path.with_suffix(".lock")
        if not (lock := take_lock(path, 0.5)):
            with progress(1, "Waiting for another process to update the index"):
                lock = take_lock(path, -1)
        assert lock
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
    return Index(catalogue.folder).read_fresh(catalogue, lambda ranker: tables.groups(ranker.db), progress)

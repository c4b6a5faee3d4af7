"""The catalogue in OUTPUT_DIR/crawl.db."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from crawler_project.errors import CrawlError, Mendable
from crawler_project.store.backends.database import REMEDY, Database, Row, T
from crawler_project.system.files import sqlite_uri

_DIALECT = {
    "id": "INTEGER", "real": "REAL", "text": "TEXT", "unique_url": "UNIQUE (url)", "clustered": "WITHOUT ROWID",
    "entry_ids": "", "cascade": "",
}  # fmt: skip
COLUMNS = (
    "SELECT m.name, c.name, c.type, c.dflt_value FROM sqlite_master AS m, pragma_table_info(m.name) AS c"
    " WHERE m.type IN ('table', 'view')"
)
_LIST_SIZE = 500  # parameters in one IN (...)
# Bytes. The integrity check reads the whole file, so in a larger one, damage is reported only when a query meets it.
_CHECKED_UP_TO = 200_000_000
# Pages of 4 kB in a writer's cache. Most of the file is written once and never read, so a quarter of it is enough.
_LEAST_CACHE, _MOST_CACHE = 3000, 12_000
_SALVAGE = "The saved files are unharmed, and `sqlite3 crawl.db .recover` may salvage the catalogue."


def _is_frozen(path: Path) -> bool:
    """Whether to open the file as immutable: a read-only folder allows no -shm file, and there is no WAL to read."""
    return not os.access(path.parent, os.W_OK) and not os.path.exists(f"{path}-wal")


class Sqlite(Database):
    schema, shared, dialect = "main", False, _DIALECT

    def __init__(self, path: Path, *, write: bool) -> None:
        self.name, self._write, self._cache = str(path), write, 0
        with self._explained():
            mode = "rwc" if write else "ro&immutable=1" if _is_frozen(path) else "ro"
            self._db = sqlite3.connect(
                f"{sqlite_uri(path.resolve())}?mode={mode}", uri=True, isolation_level=None, timeout=30,
                check_same_thread=False,
            )  # fmt: skip
            self.empty = not self.value("SELECT count(*) FROM sqlite_master")
            if not self.empty:
                self._check(thoroughly=write and path.stat().st_size < _CHECKED_UP_TO)
            if write:
                self._prepare()

    def _check(self, *, thoroughly: bool) -> None:
        if not self.value("SELECT 1 FROM sqlite_master WHERE name = 'meta'"):
            raise CrawlError(f"{self.name} is not a crawl's catalogue. {REMEDY}")
        self.check_format()
        if thoroughly and self.value("PRAGMA quick_check(1)") != "ok":
            raise sqlite3.DatabaseError("it fails SQLite's integrity check")

    def _prepare(self) -> None:
        # In WAL mode with NORMAL, a power cut may undo the last commits but cannot damage the file.
        for pragma in (
            "journal_mode = WAL",
            "synchronous = NORMAL",
            "wal_autocheckpoint = 8000",
            "journal_size_limit = 48000000",  # a log that grew under a long reader shrinks again
        ):
            self.query(f"PRAGMA {pragma}")
        if self.empty:
            self.transact(self.create_tables)
            self.empty = False

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise Mendable(f"Cannot use {self.name}: {error}.") from error
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:
                raise
            raise CrawlError(f"{self.name} is damaged: {error}. {REMEDY} {_SALVAGE}") from error

    def query(self, sql: str, *parameters: Any) -> list[Row]:
        try:
            return self._db.execute(sql, parameters).fetchall()
        except sqlite3.Error:
            with self._explained():
                raise

    def stream(self, sql: str, *parameters: Any) -> Iterator[Row]:
        with self._explained():
            cursor = self._db.execute(sql, parameters)
            while rows := cursor.fetchmany(_LIST_SIZE):
                yield from rows

    def query_in(self, sql: str, values: Sequence[Any]) -> list[Row]:
        rows = []
        for start in range(0, len(values), _LIST_SIZE):
            part = list(values[start : start + _LIST_SIZE])
            # Padding to a few lengths lets SQLite reuse its compiled statements.
            part += [None] * (min(1 << (len(part) - 1).bit_length(), _LIST_SIZE) - len(part))
            rows += self.query(sql.replace("?", ",".join("?" * len(part))), *part)
        return rows

    def run_many(self, sql: str, rows: Iterable[Row]) -> None:
        self._db.executemany(sql, rows)

    def insert(self, table: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
        self.run_many(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({','.join('?' * len(columns))})", rows)

    def transact(self, work: Callable[[], T]) -> T:
        with self._explained(), self._db:
            # Take the write lock at once: a transaction that began by reading fails if it meets another writer.
            self._db.execute("BEGIN IMMEDIATE" if self._write else "BEGIN")
            if self._write and self._cache < _MOST_CACHE:
                self._fit_cache()
            return work()

    def _fit_cache(self) -> None:
        if (pages := min(max(self.value("PRAGMA page_count") // 4, _LEAST_CACHE), _MOST_CACHE)) > self._cache:
            self.query(f"PRAGMA cache_size = {pages}")
            self._cache = pages

    def read(self, work: Callable[[], T]) -> T:
        return work()  # a crawl is its only writer

    def columns(self) -> dict[str, list[str]]:
        return {table: [row[1] for row in rows] for table, rows in groupby(self.query(COLUMNS), itemgetter(0))}

    def add_views(self, statements: Sequence[str]) -> None:
        for statement in statements:
            self.query(statement)

    def now(self) -> float:
        return time.time()

    def close(self) -> None:
        if self._write:
            with suppress(sqlite3.Error):  # SQLite does this itself only if no one else has the file open
                self._db.executescript("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)")
        self._db.close()

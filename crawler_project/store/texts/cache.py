"""The cache of main texts, OUTPUT_DIR/search.texts. It can be rebuilt, so its errors never stop a reader."""

import math
import os
import sqlite3
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

_TABLES = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS results (
    name TEXT NOT NULL, digest TEXT NOT NULL, recipe TEXT NOT NULL, expires REAL NOT NULL, value BLOB NOT NULL,
    PRIMARY KEY (name, digest)
);
CREATE TABLE IF NOT EXISTS templates (host TEXT PRIMARY KEY, pages INTEGER NOT NULL, fingerprints BLOB NOT NULL);
"""
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_PATIENCE = 5  # seconds to wait for another writer


class Key(NamedTuple):
    """A body has one result under each name. One that was made by another recipe is replaced."""

    name: str
    digest: str
    recipe: str


class Cache:
    """Any number of processes may share the file. For a folder that cannot be written, it is a temporary one."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "search.texts" if os.access(folder, os.W_OK) else None
        self._db: sqlite3.Connection | None = None

    def close(self) -> None:
        if db := self._db:
            self._db = None
            db.close()

    def get(self, key: Key) -> bytes | None:
        sql = "SELECT value FROM results WHERE name = ? AND digest = ? AND recipe = ? AND expires > ?"
        return next((value for (value,) in self._run(sql, *key, time.time())), None)

    def put(self, key: Key, value: bytes, seconds: float = math.inf) -> None:
        self._run("REPLACE INTO results VALUES (?, ?, ?, ?, ?)", *key, time.time() + seconds, value)

    def template(self, host: str) -> tuple[int, bytes]:
        """How many pages the host's template was learnt from, and the template's fingerprints."""
        return next(iter(self._run("SELECT pages, fingerprints FROM templates WHERE host = ?", host)), (0, b""))

    def put_template(self, host: str, pages: int, fingerprints: bytes) -> None:
        self._run("REPLACE INTO templates VALUES (?, ?, ?)", host, pages, fingerprints)

    def thin_out(self, run: int, digests: Callable[[], Iterable[str]]) -> None:
        """Once for each run, forgets the bodies that the crawl no longer has."""
        if self._run("PRAGMA user_version") == [(run,)]:
            return
        if stored := {digest for (digest,) in self._run("SELECT digest FROM results")}:
            unused = stored.difference(digests())
            for row, digest in self._run("SELECT rowid, digest FROM results"):
                if digest in unused:
                    self._run("DELETE FROM results WHERE rowid = ?", row)
        self._run(f"PRAGMA user_version = {run:d}")

    def _run(self, sql: str, *values: object) -> list[Any]:
        """Gives no rows if the file is busy, full or damaged."""
        try:
            return self._connection().execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            self.close()
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                self._remove()
            return []

    def _connection(self) -> sqlite3.Connection:
        if self._db is None:
            self._db = sqlite3.connect(
                self._path or "", timeout=_PATIENCE, isolation_level=None, check_same_thread=False
            )
            self._db.executescript(_TABLES)
        return self._db

    def _remove(self) -> None:
        for suffix in ("", "-wal", "-shm") if self._path else ():
            with suppress(OSError):
                Path(f"{self._path}{suffix}").unlink()

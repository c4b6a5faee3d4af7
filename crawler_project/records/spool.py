"""Rows that wait in a temporary file, so that those of one item can become one in flat memory."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence

from crawler_project.records.recipe import Value

Values = list[Value]

_TABLES = """
CREATE TABLE rows (key BLOB UNIQUE, cells TEXT NOT NULL);
CREATE TABLE seen (digest BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE details (page INTEGER PRIMARY KEY, cells TEXT NOT NULL);
"""
CUTS = ("…", "..")  # how a list ends a text that it cuts short


class Spool:
    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(_TABLES)
        self.merged = self.unlike = 0  # rows that an earlier one had the key of, and those of them with other values

    def close(self) -> None:
        self._db.close()

    def is_repeat(self, values: Sequence[Value]) -> bool:
        return not self._db.execute("INSERT OR IGNORE INTO seen VALUES (?)", (_digest(values),)).rowcount

    def add(self, row: Values, key: Values) -> None:
        """`row` starts with its page's URL. One with an empty key is an item of its own."""
        name = _digest(key) if any(key) else None
        if not (found := self._db.execute("SELECT cells FROM rows WHERE key = ?", (name,)).fetchone()):
            self._db.execute("INSERT INTO rows VALUES (?, ?)", (name, json.dumps(row)))
            return
        url, *first = json.loads(found[0])
        fuller = [new if is_fuller(new, old) else old for old, new in zip(first, row[1:], strict=True)]
        self.merged += 1
        self.unlike += any(
            new != old and not is_fuller(old, new) for old, new in zip(fuller, row[1:], strict=True) if new
        )
        if fuller != first:
            self._db.execute("UPDATE rows SET cells = ? WHERE key = ?", (json.dumps([url, *fuller]), name))

    def rows(self) -> Iterator[Values]:
        return (json.loads(cells) for (cells,) in self._db.execute("SELECT cells FROM rows ORDER BY rowid"))

    def add_details(self, page: int, values: Values) -> None:
        self._db.execute("REPLACE INTO details VALUES (?, ?)", (page, json.dumps(values)))

    def details(self, page: int) -> Values | None:
        found = self._db.execute("SELECT cells FROM details WHERE page = ?", (page,)).fetchone()
        return json.loads(found[0]) if found else None


def _digest(values: Sequence[Value]) -> bytes:
    return hashlib.blake2b(json.dumps(values).encode(), digest_size=16).digest()


def is_fuller(new: Value, old: Value) -> bool:
    """One list may lack a value that another has, or cut it short."""
    if isinstance(new, str) and isinstance(old, str) and old.endswith(CUTS):
        return len(new) > len(old) and new.startswith(old.rstrip("…. "))
    return bool(new) and not old

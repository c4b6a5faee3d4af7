"""A cache of this process's responses, so that the browser and the frontier do not both fetch the same URL.

As in HTTP, one URL may have several responses. A `variant` stands for the request headers that may have selected one.
"""

import json
import sqlite3
from collections import OrderedDict
from typing import NamedTuple

from crawler_project.store.bodies import Bodies
from crawler_project.store.body import Body

_HOT = 8_000_000  # bytes of the latest bodies that stay in memory, which covers the time until they are saved
_MOST_VARIANTS = 50  # searched for each URL; a header such as a trace ID makes a new one each time
_OVERHEAD = 200  # bytes added to each body's size, for its entry in the in-memory cache


class CachedResponse(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes
    archived: str | None


class ResponseCache:
    def __init__(self, bodies: Bodies, *, is_in_use: bool = True) -> None:
        self._bodies = bodies
        self.is_in_use = is_in_use  # most crawls never start the browser, and need not pay for this
        self._db = sqlite3.connect("", isolation_level=None)  # on disk, and gone with the process
        self._db.executescript(
            "PRAGMA journal_mode = OFF; CREATE TABLE answers (url TEXT, variant TEXT, status INTEGER, headers TEXT,"
            " path TEXT, sha256 TEXT, body BLOB, archived TEXT, PRIMARY KEY (url, variant))"
        )
        self._hot: OrderedDict[str, bytes] = OrderedDict()  # by digest, so none can be out of date
        self._hot_size = 0

    def __contains__(self, url: object) -> bool:
        return self.is_in_use and bool(self._db.execute("SELECT 1 FROM answers WHERE url = ?", (url,)).fetchone())

    def put(
        self, url: str, status: int, headers: list[tuple[str, str]], body: Body, path: str | None, archived: str | None,
        variant: str = "",
    ) -> None:  # fmt: skip
        """If the crawl will save the body at `path`, the cache refers to that file and stores no second copy."""
        path = None if self._bodies.is_remote else path  # `get` runs on the reactor, and must not wait for a bucket
        row = url, variant, status, json.dumps(headers), path, body.sha256, None if path else body.read(), archived
        self._db.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        if path and not body.file:
            self._warm(body.sha256, body.read())

    def variants(self, url: str) -> list[tuple[str, int, list[tuple[str, str]]]]:
        """The variant, status and headers of each of a URL's answers. The latest that worked comes first."""
        sql = "SELECT variant, status, headers FROM answers WHERE url = ? ORDER BY status >= 400, rowid DESC LIMIT ?"
        rows = self._db.execute(sql, (url, _MOST_VARIANTS))
        return [(variant, status, _pairs(headers)) for variant, status, headers in rows]

    def get(self, url: str, variant: str = "") -> CachedResponse | None:
        sql = "SELECT status, headers, path, sha256, body, archived FROM answers WHERE url = ? AND variant = ?"
        for status, headers, path, sha256, body, archived in self._db.execute(sql, (url, variant)):
            if path and (body := self._hot.get(sha256, None) or self._bodies.read(path, sha256)) is not None:
                self._warm(sha256, body)
            return None if body is None else CachedResponse(status, _pairs(headers), body, archived)
        return None

    def forget(self) -> None:
        self._db.execute("DELETE FROM answers")

    def forget_data(self) -> None:
        """Keeps only scripts and style sheets, which are large, and the same for every user."""
        self._db.execute(
            "DELETE FROM answers WHERE headers NOT LIKE '%/%javascript%' AND headers NOT LIKE '%text/css%'"
        )

    def _warm(self, sha256: str, body: bytes) -> None:
        self._hot_size += 0 if sha256 in self._hot else len(body) + _OVERHEAD
        self._hot[sha256] = body
        self._hot.move_to_end(sha256)
        while self._hot_size > _HOT:
            self._hot_size -= len(self._hot.popitem(last=False)[1]) + _OVERHEAD


def _pairs(headers: str) -> list[tuple[str, str]]:
    return [(name, value) for name, value in json.loads(headers)]

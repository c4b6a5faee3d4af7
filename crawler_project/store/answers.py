"""The answers that this process has had, so that the browser and the frontier ask for each URL once between them."""

import json
import sqlite3
from collections import OrderedDict
from typing import NamedTuple

from crawler_project.store.bodies import Bodies
from crawler_project.store.body import Body

_HOT = 8_000_000  # bytes of the latest answers that stay in memory
_OVERHEAD = 2000  # bytes, for an answer's headers


class Answer(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes


class Answers:
    def __init__(self, bodies: Bodies) -> None:
        self._bodies = bodies
        self._db = sqlite3.connect("", isolation_level=None)  # on disk, and gone with the process
        self._db.executescript(
            "PRAGMA journal_mode = OFF; CREATE TABLE answers"
            " (url TEXT PRIMARY KEY, status INTEGER, headers TEXT, path TEXT, sha256 TEXT, body BLOB)"
        )
        self._hot: OrderedDict[str, Answer] = OrderedDict()
        self._hot_size = 0

    def __contains__(self, url: object) -> bool:
        return url in self._hot or bool(self._db.execute("SELECT 1 FROM answers WHERE url = ?", (url,)).fetchone())

    def put(self, url: str, status: int, headers: list[tuple[str, str]], body: Body, path: str | None) -> None:
        """With the `path` at which the crawl will save it, the body is not stored twice."""
        data = None if path and body.file else body.read()
        row = url, status, json.dumps(headers), path, body.sha256, None if path else data
        self._db.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?, ?, ?)", row)
        if data is not None:
            self._warm(url, Answer(status, headers, data))

    def get(self, url: str) -> Answer | None:
        if url in self._hot:
            self._hot.move_to_end(url)
            return self._hot[url]
        for _, status, headers, path, sha256, body in self._db.execute("SELECT * FROM answers WHERE url = ?", (url,)):
            if (body := self._bodies.read(path, sha256) if path else body) is not None:
                return self._warm(url, Answer(status, [(name, value) for name, value in json.loads(headers)], body))
        return None

    def _warm(self, url: str, answer: Answer) -> Answer:
        if url not in self._hot:
            self._hot[url] = answer
            self._hot_size += len(answer.body) + _OVERHEAD
        while self._hot_size > _HOT:
            self._hot_size -= len(self._hot.popitem(last=False)[1].body) + _OVERHEAD
        return answer

"""A capture is one answer for one URL. The catalogue holds it as a `Copy` once its body is in place."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from crawler_project.store.backends.database import Database
from crawler_project.store.body import Body
from crawler_project.store.records import SERVED, Copy

# Secrets, and headers that describe the connection or the transfer, not the stored body.
_NOT_STORED = frozenset({
    "Set-Cookie", "Set-Cookie2", "Cookie", "Authorization", "Authentication-Info", "Proxy-Authorization",
    "Proxy-Authentication-Info", "Connection", "Keep-Alive", "Transfer-Encoding", "Content-Encoding", "Content-Length",
})  # fmt: skip
_compact_json = json.JSONEncoder(separators=(",", ":")).encode

# A capture that a later run finds unchanged keeps the run in which it was first seen, and without EXTRACT, its fields.
_SAVE = (
    f"INSERT INTO captures (entry, run, replaced, {', '.join(Copy._fields)})"
    f" VALUES (?, ?, 0{', ?' * len(Copy._fields)}) ON CONFLICT (entry, kind, replaced) DO UPDATE SET"
    " run = CASE WHEN captures.sha256 = excluded.sha256 THEN captures.run ELSE excluded.run END, "
    " fields = coalesce(excluded.fields, CASE WHEN captures.sha256 = excluded.sha256 THEN captures.fields END), "
    + ", ".join(f"{column} = excluded.{column}" for column in Copy._fields if column != "fields")
)


class Capture(NamedTuple):
    url: str  # as it was asked for
    status: int
    headers: Sequence[tuple[str, str]]  # names in title case; each byte is one Latin-1 character
    media_type: str
    body: Body
    kind: str = SERVED

    def values(self, name: str) -> list[str]:
        return [value for key, value in self.headers if key == name]

    def header(self, name: str) -> str:
        """Its last value; empty if it is absent."""
        return next((value for key, value in reversed(self.headers) if key == name), "")

    def stored_headers(self) -> str:
        return _compact_json([pair for pair in self.headers if pair[0] not in _NOT_STORED])


def save_copies(db: Database, run: int, copies: Sequence[tuple[int, Copy]]) -> None:
    """Makes each the current capture of its kind for the entry with that id."""
    db.run_many(_SAVE, [(entry, run, *copy) for entry, copy in copies])

"""The index file's tables, and how a page enters and leaves them."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from crawler_project.search.document import Document, packed, unpacked
from crawler_project.store.catalogue import Record
from crawler_project.web.urls import hostname_of, split

VERSION = 1  # raise it when the tables or the tokens change: an index of another version is rebuilt

# A table for each field, because FTS5 would otherwise judge a title by the length of its page.
# `body` holds the title too, so it alone decides which pages match.
FIELDS = {"body": "words, parts", "title": "words", "headings": "words", "terms": "words"}

_TABLES = """
CREATE TABLE state (stamp TEXT NOT NULL, edition TEXT NOT NULL);
INSERT INTO state VALUES ('', '');
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL, title TEXT NOT NULL, version TEXT NOT NULL,
    length INTEGER NOT NULL, digest BLOB NOT NULL, signature BLOB NOT NULL
);
CREATE TABLE standing (  -- narrow, as it is read whole
    id INTEGER PRIMARY KEY, hostname TEXT NOT NULL, host TEXT NOT NULL, path TEXT NOT NULL,
    hidden INTEGER NOT NULL, rank REAL NOT NULL, leader INTEGER NOT NULL
);
CREATE INDEX copies ON standing (leader);
CREATE TABLE texts (id INTEGER PRIMARY KEY, fields BLOB NOT NULL, tokens BLOB NOT NULL, text BLOB NOT NULL);
CREATE TABLE stuffed (token TEXT NOT NULL, id INTEGER NOT NULL, PRIMARY KEY (token, id)) WITHOUT ROWID;
"""
_FIELD = """CREATE VIRTUAL TABLE {} USING fts5({}, content='', tokenize="ascii tokenchars '_'");"""


def create(db: sqlite3.Connection) -> None:
    fields = "".join(_FIELD.format(name, columns) for name, columns in FIELDS.items())
    db.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {_TABLES} {fields} PRAGMA user_version = {VERSION}; COMMIT")


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    with db:
        db.execute("BEGIN")
        yield


def version_of(record: Record) -> str:
    """All that a page's entry depends on."""
    return f"{record.sha256} {record.noindex} {record.header('Content-Type')} {record.url}"


def add(db: sqlite3.Connection, record: Record, page: Document) -> None:
    _, host, path = split(record.url)
    hidden = bool(record.noindex)
    fields = [page.title, page.headings, page.terms, page.parts, page.stuffed]
    facts = (record.url, record.title or "", version_of(record), page.length, page.digest, page.signature)
    db.execute("INSERT INTO pages VALUES (?, ?, ?, ?, ?, ?, ?)", (record.id, *facts))
    place = (record.id, hostname_of(host), host, path, hidden)
    db.execute("INSERT INTO standing VALUES (?, ?, ?, ?, ?, 0, ?)", (*place, record.id))
    texts = map(packed, ("\n".join(fields), page.body, page.text))
    db.execute("INSERT INTO texts VALUES (?, ?, ?, ?)", (record.id, *texts))
    if not hidden:
        _post(db, record.id, page.body, fields, command=None)
        db.executemany("INSERT INTO stuffed VALUES (?, ?)", [(token, record.id) for token in page.stuffed.split()])


def remove(db: sqlite3.Connection, page_id: int) -> None:
    shown = "SELECT fields, tokens FROM texts JOIN standing USING (id) WHERE id = ? AND NOT hidden"
    for stored, tokens in db.execute(shown, (page_id,)).fetchall():
        fields = unpacked(stored).split("\n")
        _post(db, page_id, unpacked(tokens), fields, command="delete")
        db.executemany("DELETE FROM stuffed WHERE token = ? AND id = ?", [(t, page_id) for t in fields[-1].split()])
    for table in ("pages", "standing", "texts"):
        db.execute(f"DELETE FROM {table} WHERE id = ?", (page_id,))


def _post(db: sqlite3.Connection, page_id: int, body: str, fields: list[str], command: str | None) -> None:
    """The tables keep no copy of their text, so a deletion must repeat what was inserted."""
    title, headings, terms, parts, _ = fields
    # No query has a token of underscores alone, so no phrase runs on from the title.
    values = {"body": [f"{title} _ {body}", parts], "title": [title], "headings": [headings], "terms": [terms]}
    for table, columns in FIELDS.items():
        row = [command, page_id, *values[table]]
        db.execute(f"INSERT INTO {table} ({table}, rowid, {columns}) VALUES ({', '.join('?' * len(row))})", row)

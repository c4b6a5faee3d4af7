"""The index file's tables, and the SQL that reads and writes them. `ranking` has the full-text queries."""

import json
import secrets
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter

from crawler_project.search.document import BARRIER, Document, packed, unpacked, with_barriers
from crawler_project.search.duplicates import Sketch
from crawler_project.search.query import KINDS
from crawler_project.store.readers.catalogue import Record
from crawler_project.web.media import HTML
from crawler_project.web.urls import hostname_of, split

VERSION = 4  # raise it when the tables or the tokens change: an index of another version is rebuilt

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
    hidden INTEGER NOT NULL, rank REAL NOT NULL, leader INTEGER NOT NULL, kind TEXT NOT NULL
);
CREATE INDEX copies ON standing (leader);
CREATE TABLE texts (
    id INTEGER PRIMARY KEY, fields BLOB NOT NULL, tokens BLOB NOT NULL, text BLOB NOT NULL, sections BLOB NOT NULL
);
CREATE TABLE partial (id INTEGER PRIMARY KEY);  -- of which only a part is indexed
CREATE TABLE spellings (length INTEGER NOT NULL, word TEXT NOT NULL, PRIMARY KEY (length, word)) WITHOUT ROWID;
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


def version_of(record: Record, recipe: str = "") -> str:
    """All that a page's entry depends on. `recipe` says how its text is read."""
    return f"{record.as_seen.sha256} {record.noindex} {recipe} {record.url}"


def add(db: sqlite3.Connection, record: Record, page: Document, recipe: str = "") -> None:
    _, host, path = split(record.url)
    hidden = bool(record.noindex)
    fields = [page.title, page.headings, page.terms, page.parts, page.stuffed]
    facts = (record.url, record.title or "", version_of(record, recipe), page.length, page.digest, page.signature)
    db.execute("INSERT INTO pages VALUES (?, ?, ?, ?, ?, ?, ?)", (record.id, *facts))
    place = (record.id, hostname_of(host), host, path, hidden)
    db.execute(
        "INSERT INTO standing VALUES (?, ?, ?, ?, ?, 0, ?, ?)", (*place, record.id, KINDS[record.content_type or ""])
    )
    texts = map(packed, ("\n".join(fields), page.body, page.text, json.dumps(page.sections)))
    db.execute("INSERT INTO texts VALUES (?, ?, ?, ?, ?)", (record.id, *texts))
    if page.is_cut or (page.has_problem and record.content_type not in HTML):  # HTML falls back to full text
        db.execute("INSERT INTO partial VALUES (?)", (record.id,))
    _post(db, record.id, page.body, fields, command=None)
    db.executemany("INSERT INTO stuffed VALUES (?, ?)", [(token, record.id) for token in page.stuffed.split()])


def remove(db: sqlite3.Connection, page_id: int) -> None:
    for stored, tokens in db.execute("SELECT fields, tokens FROM texts WHERE id = ?", (page_id,)).fetchall():
        fields = unpacked(stored).split("\n")
        _post(db, page_id, unpacked(tokens), fields, command="delete")
        db.executemany("DELETE FROM stuffed WHERE token = ? AND id = ?", [(t, page_id) for t in fields[-1].split()])
    for table in ("pages", "standing", "texts", "partial"):
        db.execute(f"DELETE FROM {table} WHERE id = ?", (page_id,))


def _post(db: sqlite3.Connection, page_id: int, body: str, fields: list[str], command: str | None) -> None:
    """Inserts into or deletes from the FTS5 tables. They are contentless, so a deletion must repeat the values."""
    title, headings, terms, parts, _ = fields
    whole = title + BARRIER + with_barriers(body)
    values = {"body": [whole, parts], "title": [title], "headings": [headings], "terms": [terms]}
    for table, columns in FIELDS.items():
        row = [command, page_id, *values[table]]
        db.execute(f"INSERT INTO {table} ({table}, rowid, {columns}) VALUES ({', '.join('?' * len(row))})", row)


def partly_indexed(db: sqlite3.Connection) -> list[str]:
    return [url for (url,) in db.execute("SELECT url FROM partial CROSS JOIN pages USING (id) ORDER BY id")]


def is_of_this_version(db: sqlite3.Connection, version: int = VERSION) -> bool:
    return bool(db.execute("PRAGMA user_version").fetchone()[0] == version)


def stamp(db: sqlite3.Connection) -> str:
    """The catalogue's stamp at the last complete update of the index."""
    return "".join(value for (value,) in db.execute("SELECT stamp FROM state"))


def set_stamp(db: sqlite3.Connection, value: str) -> None:
    db.execute("UPDATE state SET stamp = ?", (value,))


def edition(db: sqlite3.Connection) -> str:
    """A random token that changes with every write, so that readers know when to drop their caches."""
    return str(db.execute("SELECT edition FROM state").fetchone()[0])


def new_edition(db: sqlite3.Connection) -> None:
    db.execute("UPDATE state SET edition = ?", (secrets.token_hex(8),))


def versions(db: sqlite3.Connection) -> Iterator[tuple[int, str]]:
    return db.execute("SELECT id, version FROM pages")


def sketches(db: sqlite3.Connection) -> Iterator[Sketch]:
    """The longest pages first."""
    return map(Sketch._make, db.execute("SELECT id, title, digest, signature FROM pages ORDER BY length DESC, id"))


def tokens_of(db: sqlite3.Connection, page_id: int) -> list[str]:
    return unpacked(db.execute("SELECT tokens FROM texts WHERE id = ?", (page_id,)).fetchone()[0]).split()


def shown(db: sqlite3.Connection, page_id: int) -> tuple[str, str, str, str]:
    """A page's URL, title, text and tokens."""
    page = db.execute("SELECT url, title, text, tokens FROM pages JOIN texts USING (id) WHERE id = ?", (page_id,))
    if not (row := page.fetchone()):
        raise sqlite3.DatabaseError("a page is missing from it")
    return row[0], row[1], unpacked(row[2]), unpacked(row[3])


def sections(db: sqlite3.Connection, page_id: int) -> list[tuple[int, str]]:
    return json.loads(unpacked(db.execute("SELECT sections FROM texts WHERE id = ?", (page_id,)).fetchone()[0]))


def add_spellings(db: sqlite3.Connection, spelt: Iterable[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO spellings VALUES (?, ?)", sorted((len(word), word) for word in spelt))


def spellings(db: sqlite3.Connection, shortest: int, longest: int) -> list[str]:
    sql = "SELECT group_concat(word, ' ') FROM spellings WHERE length BETWEEN ? AND ?"
    return (db.execute(sql, (shortest, longest)).fetchone()[0] or "").split()


def set_leaders(db: sqlite3.Connection, leaders: dict[int, int]) -> None:
    db.execute("UPDATE standing SET leader = id WHERE leader != id")
    db.executemany("UPDATE standing SET leader = ?2 WHERE id = ?1", leaders.items())


def set_ranks(db: sqlite3.Connection, rank_of: Callable[[int], float]) -> None:
    ids = [page_id for (page_id,) in db.execute("SELECT id FROM standing")]
    db.executemany("UPDATE standing SET rank = ? WHERE id = ?", ((rank_of(page_id), page_id) for page_id in ids))


def copies_of(db: sqlite3.Connection, page_id: int, *, noindex: bool = False) -> list[str]:
    sql = """SELECT url FROM standing JOIN pages USING (id)
        WHERE leader = (SELECT leader FROM standing WHERE id = ?1) AND id != ?1 AND (?2 OR NOT hidden) ORDER BY id"""
    return [url for (url,) in db.execute(sql, (page_id, noindex))]


def groups(db: sqlite3.Connection) -> list[list[str]]:
    """The URLs of each group of duplicates, the largest group first."""
    sql = """SELECT leader, url FROM standing JOIN pages USING (id)
        WHERE leader IN (SELECT leader FROM standing WHERE leader != id) ORDER BY leader, id"""
    return sorted(
        ([url for _, url in rows] for _, rows in groupby(db.execute(sql), itemgetter(0))), key=len, reverse=True
    )

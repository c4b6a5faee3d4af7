"""The index file's tables, and the SQL that reads and writes them."""

import json
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from crawler_project.search.duplicates import Sketch
from crawler_project.search.entry import Entry, Zone, main_tokens, packed, unpacked
from crawler_project.search.passages import SIZE, Passage
from crawler_project.search.query import KINDS, SiteTerm, Term
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.texts.version import document_recipe
from crawler_project.web.media import HTML
from crawler_project.web.urls import hostname_of, split

VERSION = 6  # raise it when the tables, the passages or the tokens change: an index of another version is rebuilt

# What ranking needs of a passage. A page has an array of these, since a blob loads far sooner than many rows.
FACTS = np.dtype([("id", "<i8"), ("digest", "<i8"), ("lengths", "<u4", len(Zone)), ("kind", "u1")])
_COMMON = 15_000  # rows; for a word in more than this, counting repeats is slow and adds little
_LISTED = "SELECT value FROM json_each(?)"

# `words` has a row for each zone of each passage, so the rowids of a match tell where the words stand.
_TABLES = f"""
CREATE TABLE state (stamp TEXT NOT NULL, edition TEXT NOT NULL, size INTEGER NOT NULL);
INSERT INTO state VALUES ('', '', {SIZE});
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, leader INTEGER NOT NULL, rank REAL NOT NULL DEFAULT 0, defers INTEGER NOT NULL DEFAULT 0,
    noindex INTEGER NOT NULL, is_partial INTEGER NOT NULL, kind TEXT NOT NULL,
    hostname TEXT NOT NULL, host TEXT NOT NULL, path TEXT NOT NULL, url TEXT NOT NULL, title TEXT NOT NULL,
    version TEXT NOT NULL, length INTEGER NOT NULL, digest BLOB NOT NULL, signature BLOB NOT NULL, facts BLOB NOT NULL
);
CREATE INDEX copies ON pages (leader);
CREATE INDEX partial ON pages (id) WHERE is_partial;
CREATE TABLE passages (id INTEGER PRIMARY KEY, passage BLOB NOT NULL);
CREATE TABLE tokens (id INTEGER PRIMARY KEY, first INTEGER NOT NULL, rows BLOB NOT NULL);  -- of each page
CREATE TABLE spellings (length INTEGER NOT NULL, word TEXT NOT NULL, PRIMARY KEY (length, word)) WITHOUT ROWID;
CREATE TABLE stuffed (id INTEGER NOT NULL, token TEXT NOT NULL, PRIMARY KEY (id, token)) WITHOUT ROWID;
CREATE INDEX stuffed_with ON stuffed (token);
CREATE VIRTUAL TABLE words USING fts5(tokens, content='', columnsize=0, tokenize="ascii tokenchars '_'");
CREATE VIRTUAL TABLE occurrences USING fts5vocab(words, instance);
"""


class State(NamedTuple):
    stamp: str  # the catalogue's, at the last complete update
    edition: str  # changes with every write, so that readers know when to drop their caches
    size: int  # of a passage


def create(db: sqlite3.Connection) -> None:
    db.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {_TABLES} PRAGMA user_version = {VERSION}; COMMIT")


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    with db:
        db.execute("BEGIN")
        yield


@contextmanager
def new_edition(db: sqlite3.Connection) -> Iterator[None]:
    """A transaction that writes."""
    with transaction(db):
        db.execute("UPDATE state SET edition = ?", (secrets.token_hex(8),))
        yield


def state(db: sqlite3.Connection) -> State:
    return State(*_row(db, "SELECT * FROM state"))


def stamp_of(catalogue: Catalogue) -> str:
    """Differs whenever the index may be stale."""
    return f"{corpus.edition(catalogue)} {document_recipe()} {catalogue.plan.get('CONTENT_SELECTOR')}"


def set_state(db: sqlite3.Connection, stamp: str, size: int) -> None:
    db.execute("UPDATE state SET stamp = ?, size = ?", (stamp, size))


def _row(db: sqlite3.Connection, sql: str, *values: object) -> tuple:
    if not (row := db.execute(sql, values).fetchone()):
        raise sqlite3.DatabaseError("a row is missing from it")
    return tuple(row)


def add(db: sqlite3.Connection, record: Record, version: str, entry: Entry) -> None:
    (first,) = _row(db, "SELECT coalesce(max(id), 0) + 1 FROM passages")
    numbered, (_, host, path) = list(enumerate(entry.passages, first)), split(record.url)
    page = {
        "id": record.id, "leader": record.id, "noindex": bool(record.noindex), "kind": KINDS[record.content_type or ""],
        "is_partial": entry.has_problem and record.content_type not in HTML,  # HTML falls back to all of its text
        "hostname": hostname_of(host), "host": host, "path": path, "url": record.url, "title": record.title or "",
        "version": version, "length": entry.length, "digest": entry.digest, "signature": entry.signature,
        "facts": np.array([(number, one.digest, one.lengths, one.kind) for number, one in numbered], FACTS).tobytes(),
    }  # fmt: skip
    db.execute(f"INSERT INTO pages ({', '.join(page)}) VALUES (:{', :'.join(page)})", page)
    db.executemany("INSERT INTO passages VALUES (?, ?)", [(number, one.stored) for number, one in numbered])
    db.executemany("INSERT INTO stuffed VALUES (?, ?)", [(record.id, token) for token in entry.stuffed])
    rows = [tokens for passage in entry.passages for tokens in passage.tokens]
    db.execute("INSERT INTO tokens VALUES (?, ?, ?)", (record.id, first, packed("\n".join(rows))))
    db.executemany("INSERT INTO words (rowid, tokens) VALUES (?, ?)", _with_rowids(rows, first))


def remove(db: sqlite3.Connection, page_id: int) -> None:
    for first, stored in db.execute("SELECT first, rows FROM tokens WHERE id = ?", (page_id,)).fetchall():
        rows = unpacked(stored).split("\n")
        # The table keeps no copy of its text, so a deletion must repeat what was inserted.
        db.executemany("INSERT INTO words (words, rowid, tokens) VALUES ('delete', ?, ?)", _with_rowids(rows, first))
        db.execute("DELETE FROM passages WHERE id >= ? AND id < ?", (first, first + len(rows) // len(Zone)))
        for table in ("pages", "tokens", "stuffed"):
            db.execute(f"DELETE FROM {table} WHERE id = ?", (page_id,))


def _with_rowids(rows: list[str], first: int) -> Iterable[tuple[int, str]]:
    return filter(itemgetter(1), enumerate(rows, first * len(Zone)))


def occurrences(db: sqlite3.Connection, term: Term) -> np.ndarray:
    """A rowid of `words` for each time that the term occurs. A phrase, or a very common word, counts once in a row."""
    rows = _numbers(db, "SELECT group_concat(rowid) FROM words(?)", term.expression)
    if len(term.tokens) > 1 or not 0 < len(rows) <= _COMMON:
        return rows
    sql = "SELECT group_concat(doc) FROM occurrences WHERE term >= ? AND term <= ?"
    return _numbers(db, sql, term.tokens[0], term.tokens[0] + "\U0010ffff" * term.open_ended)


def has(db: sqlite3.Connection, term: Term) -> bool:
    return bool(db.execute("SELECT 1 FROM words(?) LIMIT 1", (term.expression,)).fetchone())


def _numbers(db: sqlite3.Connection, sql: str, *values: object) -> np.ndarray:
    """One result of group_concat is faster to fetch than many rows."""
    return np.fromstring(_row(db, sql, *values)[0] or "", np.int64, sep=",")


def on_site(db: sqlite3.Connection, site: SiteTerm) -> np.ndarray:
    sql = """SELECT group_concat(id) FROM pages WHERE substr(path, 1, length(?2)) = ?2 AND ('.' || ?1) IN (
        substr('.' || host, -1 - length(?1)), substr('.' || hostname, -1 - length(?1)))"""
    return _numbers(db, sql, site.host, site.path)


def of_kinds(db: sqlite3.Connection, kinds: set[str]) -> np.ndarray:
    return _numbers(db, f"SELECT group_concat(id) FROM pages WHERE kind IN ({_LISTED})", json.dumps(list(kinds)))


def stuffed_with(db: sqlite3.Connection, term: Term) -> np.ndarray:
    pages = f"SELECT id FROM stuffed WHERE token IN ({_LISTED}) GROUP BY id HAVING count(*) = ?"
    return _numbers(db, f"SELECT group_concat(id) FROM ({pages})", json.dumps(term.tokens), len(set(term.tokens)))


def standing(db: sqlite3.Connection) -> list[tuple]:
    """Of each page: its id, leader, rank, noindex, a number that is lowest for the best of its copies, and `FACTS`."""
    order = "defers * 1e6 + (instr(url, '?') > 0) * 1e5 + length(url)"
    return db.execute(f"SELECT id, leader, rank, noindex, {order}, facts FROM pages ORDER BY id").fetchall()


def passage(db: sqlite3.Connection, passage_id: int) -> tuple[Passage, list[str]]:
    """With the fragment of each of its blocks."""
    fields, fragments = json.loads(unpacked(*_row(db, "SELECT passage FROM passages WHERE id = ?", passage_id)))
    return Passage(*fields), fragments


def partly_indexed(db: sqlite3.Connection) -> list[str]:
    return [url for (url,) in db.execute("SELECT url FROM pages WHERE is_partial ORDER BY id")]


def versions(db: sqlite3.Connection) -> Iterator[tuple[int, str]]:
    return db.execute("SELECT id, version FROM pages")


def sketches(db: sqlite3.Connection) -> Iterator[Sketch]:
    """The longest pages first."""
    return map(Sketch._make, db.execute("SELECT id, title, digest, signature FROM pages ORDER BY length DESC, id"))


def tokens_of(db: sqlite3.Connection, page_id: int) -> list[str]:
    rows = unpacked(*_row(db, "SELECT rows FROM tokens WHERE id = ?", page_id)).split("\n")
    return main_tokens(rows[start : start + len(Zone)] for start in range(0, len(rows), len(Zone)))


def add_spellings(db: sqlite3.Connection, spelt: Iterable[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO spellings VALUES (?, ?)", sorted((len(word), word) for word in spelt))


def spellings(db: sqlite3.Connection, shortest: int, longest: int) -> list[str]:
    sql = "SELECT group_concat(word, ' ') FROM spellings WHERE length BETWEEN ? AND ?"
    return str(_row(db, sql, shortest, longest)[0] or "").split()


def set_leaders(db: sqlite3.Connection, leaders: dict[int, int]) -> None:
    db.execute("UPDATE pages SET leader = id WHERE leader != id")
    db.executemany("UPDATE pages SET leader = ?2 WHERE id = ?1", leaders.items())


def set_standing(db: sqlite3.Connection, pages: Iterable[tuple[int, float, bool]]) -> None:
    """Takes each id with its rank, and whether the page names another as canonical."""
    db.executemany("UPDATE pages SET rank = ?2, defers = ?3 WHERE id = ?1", pages)


def copies_of(db: sqlite3.Connection, page_id: int) -> list[str]:
    sql = "SELECT url FROM pages WHERE leader = (SELECT leader FROM pages WHERE id = ?1) AND id != ?1 ORDER BY id"
    return [url for (url,) in db.execute(sql, (page_id,))]


def groups(db: sqlite3.Connection) -> list[list[str]]:
    """The URLs of each group of duplicates, the largest group first."""
    sql = """SELECT leader, url FROM pages
        WHERE leader IN (SELECT leader FROM pages WHERE leader != id) ORDER BY leader, id"""
    return sorted(
        ([url for _, url in rows] for _, rows in groupby(db.execute(sql), itemgetter(0))), key=len, reverse=True
    )

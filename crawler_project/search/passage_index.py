"""OUTPUT_DIR/passages.db: the passages of every page, and their words. It is brought up to date page by page."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from crawler_project.search import tables, words
from crawler_project.search.blocks import blocks_of, is_list_of_links, readable_lines
from crawler_project.search.document import packed, unpacked
from crawler_project.search.index import Index
from crawler_project.search.passages import Passage, body_of, divided, passages_of, trail_of
from crawler_project.search.update import stamp_of
from crawler_project.store.meter import Meter
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.texts.reader import Texts
from crawler_project.text.model import MainText

# For the id of each page that is a copy, the id of the one that stands for it.
FindCopies = Callable[[Catalogue, Texts, Meter], Mapping[int, int]]

_VERSION = 2  # raise it when the tables or the passages change
_PAGES_A_COMMIT = 500
_COMMON = 15_000  # passages; for a word in more than this, counting repeats is slow and adds little
_TABLES = """
CREATE TABLE state (stamp TEXT NOT NULL, edition TEXT NOT NULL);
INSERT INTO state VALUES ('', '');
CREATE TABLE pages (id INTEGER PRIMARY KEY, version TEXT NOT NULL, hidden INTEGER NOT NULL, leader INTEGER NOT NULL);
CREATE TABLE passages (  -- narrow, as it is read whole
    id INTEGER PRIMARY KEY, page INTEGER NOT NULL, length INTEGER NOT NULL, digest INTEGER NOT NULL,
    is_links INTEGER NOT NULL
);
CREATE INDEX of_page ON passages (page);
CREATE TABLE texts (id INTEGER PRIMARY KEY, passage BLOB NOT NULL, tokens BLOB NOT NULL);
CREATE VIRTUAL TABLE words USING fts5(tokens, content='', columnsize=0, tokenize="ascii tokenchars '_'");
CREATE VIRTUAL TABLE occurrences USING fts5vocab(words, instance);
"""


class _Entry(NamedTuple):
    length: int  # in tokens
    digest: int  # of its `wording`
    passage: bytes
    tokens: str
    is_links: bool


class PassageIndex(Index):
    _NAME = "passages.db"
    _VERSION = tables.VERSION * 1000 + _VERSION  # the tokens are those of the search

    def __init__(self, folder: Path, size: int, find_copies: FindCopies) -> None:
        super().__init__(folder)
        self._size, self._find_copies = size, find_copies

    def _create(self, db: sqlite3.Connection) -> None:
        db.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {_TABLES} PRAGMA user_version = {self._VERSION}; COMMIT")

    def _stamp_of(self, catalogue: Catalogue) -> str:
        return f"{stamp_of(catalogue)} {self._size}"

    def _update(self, db: sqlite3.Connection, catalogue: Catalogue, progress: Meter) -> None:
        stamp = self._stamp_of(catalogue)  # taken first: what a crawl adds meanwhile leaves the index stale
        with Texts(catalogue) as texts:
            known = {page_id: hash(version) for page_id, version in tables.versions(db)}
            records = corpus.current_texts(catalogue)
            due = [record.id for record in records if known.pop(record.id, None) != hash(self._version(texts, record))]
            if due or known:
                with tables.transaction(db):
                    for page_id in (*known, *due):
                        _remove(db, page_id)
                    tables.set_stamp(db, "")  # marks the duplicate groups as stale, even if this update stops
                    tables.new_edition(db)
                self._add_all(db, texts, due, progress)
            with tables.transaction(db):
                if not tables.stamp(db):
                    copies = self._find_copies(catalogue, texts, progress)
                    db.execute("UPDATE pages SET leader = id")
                    db.executemany("UPDATE pages SET leader = ?2 WHERE id = ?1", copies.items())
                    tables.new_edition(db)
                tables.set_stamp(db, stamp)

    def _version(self, texts: Texts, record: Record) -> str:
        return tables.version_of(record, f"{self._size} {texts.recipe(record)}")

    def _add_all(self, db: sqlite3.Connection, texts: Texts, due: list[int], progress: Meter) -> None:
        records = filter(None, map(texts.catalogue.by_id, due))
        with (
            progress(len(due), "Indexing passages") as advance,
            closing(divided(texts, records, len(due), _entries_of, self._size)) as pages,
        ):
            for _ in range(0, len(due), _PAGES_A_COMMIT):
                with tables.transaction(db):
                    tables.new_edition(db)
                    for record, entries in islice(pages, _PAGES_A_COMMIT):
                        _add(db, record, self._version(texts, record), entries)
                        advance()


def wording(passage: Passage) -> tuple[str, str]:
    """The passage's searchable plain text, as a pair: its title and headings, and its body."""
    lines = (line for block in blocks_of(body_of(passage)) for line in readable_lines(block))
    return "\n".join(trail_of(passage)), "\n".join(lines)


def _entries_of(text: MainText, url: str, title: str, size: int) -> list[_Entry]:
    entries = []
    for passage in passages_of(text, url, title, size):
        above, body = wording(passage)
        tokens = _tokens(above) * 2 + _tokens(body)  # a word of a heading counts twice
        digest = hashlib.blake2b(f"{above}\n{body}".encode(errors="replace"), digest_size=8).digest()
        stored = packed(json.dumps(passage, ensure_ascii=False))
        number, is_links = int.from_bytes(digest, "big", signed=True), is_list_of_links(passage.text)
        entries.append(_Entry(len(tokens), number, stored, " ".join(tokens), is_links))
    return entries


def _tokens(text: str) -> list[str]:
    """With the parts of identifiers, so that a question about connections finds `max_connections`."""
    found = words.words(text)
    return [token for word in found for token in (*words.word_tokens(word), *words.identifier_parts(word))]


def _add(db: sqlite3.Connection, record: Record, version: str, entries: list[_Entry]) -> None:
    db.execute("INSERT INTO pages VALUES (?, ?, ?, ?)", (record.id, version, bool(record.noindex), record.id))
    for length, digest, passage, tokens, is_links in entries:
        facts = (record.id, length, digest, is_links)
        row = db.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?)", facts).lastrowid
        db.execute("INSERT INTO texts VALUES (?, ?, ?)", (row, passage, packed(tokens)))
        db.execute("INSERT INTO words (rowid, tokens) VALUES (?, ?)", (row, tokens))


def _remove(db: sqlite3.Connection, page_id: int) -> None:
    for (row,) in db.execute("SELECT id FROM passages WHERE page = ?", (page_id,)).fetchall():
        # The table keeps no copy of its text, so a deletion must repeat what was inserted.
        db.execute("INSERT INTO words (words, rowid, tokens) VALUES ('delete', ?, ?)", (row, tokens_at(db, row)))
        db.execute("DELETE FROM texts WHERE id = ?", (row,))
    db.execute("DELETE FROM passages WHERE page = ?", (page_id,))
    db.execute("DELETE FROM pages WHERE id = ?", (page_id,))


def passage_at(db: sqlite3.Connection, row: int) -> Passage:
    return Passage(*json.loads(_stored(db, "passage", row)))


def tokens_at(db: sqlite3.Connection, row: int) -> str:
    return _stored(db, "tokens", row)


def _stored(db: sqlite3.Connection, column: str, row: int) -> str:
    if not (found := db.execute(f"SELECT {column} FROM texts WHERE id = ?", (int(row),)).fetchone()):
        raise sqlite3.DatabaseError("a passage is missing from it")
    return unpacked(found[0])


def occurrences(db: sqlite3.Connection, token: str, *, as_start: bool = False) -> np.ndarray:
    """One passage row id per occurrence of the token (or prefix). A very common token counts once per passage."""
    match = f'"{token}"' + "*" * as_start  # no token holds a quotation mark
    holders = _numbers(db.execute("SELECT group_concat(rowid) FROM words(?)", (match,)).fetchone()[0])
    if len(holders) > _COMMON:
        return holders
    sql = "SELECT group_concat(doc) FROM occurrences WHERE term >= ? AND term <= ?"
    return _numbers(db.execute(sql, (token, token + "\U0010ffff" * as_start)).fetchone()[0])


class Listing:
    """What ranking needs of every passage, in arrays that are in the order of `rows`. It holds for one edition."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.edition = tables.edition(db)
        columns = ("passages.id", "page", "length", "digest", "hidden", "leader", "is_links")
        lists = ", ".join(f"group_concat({name})" for name in columns)
        sql = f"SELECT {lists} FROM passages JOIN pages ON page = pages.id"
        table = np.array([_numbers(column) for column in db.execute(sql).fetchone()])
        table = table[:, np.argsort(table[0])]
        self.rows, self.pages, self.lengths, self.digests, hidden, self.leaders, self.is_links = table
        self.noindex = hidden.astype(bool)


def _numbers(listed: str | None) -> np.ndarray:
    """Parses the result of group_concat, which is faster to fetch than many rows."""
    return np.fromstring(listed or "", np.int64, sep=",")

"""Earlier formats. A crawl upgrades one in place. A reader sees it through temporary views that have today's form.

Views need no second copy of the catalogue, so a reader writes nothing, on either database.
"""

import sqlite3
import time
from contextlib import closing
from functools import cache

from crawler_project.errors import CrawlError
from crawler_project.store.backends.database import Database
from crawler_project.store.backends.schema import (
    FORMAT_VERSION,
    SINCE_FORMAT_1,
    SINCE_FORMAT_2,
    SINCE_FORMAT_3,
    SINCE_FORMAT_4,
    TABLES,
)
from crawler_project.store.backends.sqlite import COLUMNS, Sqlite

_NO_TEXT = "CAST(NULL AS TEXT)"
# What format 2's tables would hold, as queries of format 1's.
_FROM_FORMAT_1 = {
    "entries": "SELECT id, url, host, href, run, depth, roles, parent, hops, lastmod, due, rank, attempts, worker,"
    " state, reason, detail, change, location, status, elapsed, content_type,"
    " CASE WHEN state IN ('broken', 'gone', 'failed') AND {is_dated} THEN run END AS broken_since,"
    f" {_NO_TEXT} AS read_as FROM {{urls}}",
    # A row's status is that of its latest answer, which need not be the one that was saved.
    "captures": "SELECT id AS entry, 'served' AS kind, run, 0 AS replaced,"
    " CASE WHEN status BETWEEN 200 AND 203 THEN status ELSE 200 END AS status, content_type, path, size, sha256,"
    f" fetched_at, title, noindex, headers, fields, {_NO_TEXT} AS variant, {_NO_TEXT} AS archived,"
    f" {_NO_TEXT} AS description, {_NO_TEXT} AS anchors, {_NO_TEXT} AS language"
    " FROM {urls} WHERE path IS NOT NULL",
    "sessions": "SELECT id, source AS seed FROM {moves} WHERE source = target",
}
# Format 1 shows when a URL broke only in these cases. For other URLs, an upgrade uses their last run.
_IS_DATED = "(path IS NULL AND run = 1 OR change = 'gone')"
_NO_ROWS = "SELECT 1 AS unused WHERE FALSE"
_OTHER_MOVES = "SELECT id, source, target FROM {moves} WHERE source <> target"


def show_as_current(db: Database) -> None:
    """For this connection, a table or a column that `db` lacks appears, empty or with its default."""
    if db.format == FORMAT_VERSION:
        return
    stored = db.columns()
    sources = {name: f"SELECT * FROM {db.schema}.{name}" for name in stored}
    rebuilt = _FROM_FORMAT_1 | {"moves": _OTHER_MOVES} if db.format == 1 else {}
    for name, rows in rebuilt.items():
        sources[name] = rows.format(urls=f"{db.schema}.urls", moves=f"{db.schema}.moves", is_dated=_IS_DATED)
        stored[name] = list(_columns_of(SINCE_FORMAT_1 + SINCE_FORMAT_2)[name])
    db.add_views([
        _view(name, defaults, sources.get(name, _NO_ROWS), stored.get(name, []))
        for name, defaults in _columns_of(TABLES).items()
        if name in rebuilt or defaults.keys() - stored.get(name, [])
    ])  # fmt: skip


def _view(name: str, defaults: dict[str, str], rows: str, present: list[str]) -> str:
    columns = (column if column in present else f"{default} AS {column}" for column, default in defaults.items())
    return f"CREATE TEMPORARY VIEW {name} AS SELECT {', '.join(columns)} FROM ({rows}) AS stored"


@cache
def _columns_of(schema: str) -> dict[str, dict[str, str]]:
    """The columns of each table and view that these statements make, each with its default as SQL."""
    tables: dict[str, dict[str, str]] = {}
    with closing(sqlite3.connect(":memory:")) as empty:
        empty.executescript(schema.format(**Sqlite.dialect))
        for table, column, kind, default in empty.execute(COLUMNS):
            tables.setdefault(table, {})[column] = f"CAST({default or 'NULL'} AS {kind or 'TEXT'})"
    return tables


def upgrade(db: Database) -> None:
    """One transaction, so a kill leaves either format whole."""
    if db.format < FORMAT_VERSION:
        if db.shared:
            _outwait_workers(db)
        db.transact(lambda: _rewrite(db))


def _outwait_workers(db: Database) -> None:
    """Waits for the older release's leases to expire, since an upgrade would break its workers.

    A renewed lease means that a worker is still alive, and raises CrawlError.
    """
    last = db.value("SELECT max(expires) FROM workers") or 0.0
    while db.now() < last and _format_of(db) < FORMAT_VERSION:
        time.sleep(0.2)
        if (db.value("SELECT max(expires) FROM workers") or 0.0) > last and _format_of(db) < FORMAT_VERSION:
            raise CrawlError(f"Workers of an earlier release are using {db.name}. Stop them, or wait for their end.")


def _format_of(db: Database, lock: str = "") -> int:
    return int(db.value(f"SELECT value FROM meta WHERE name = 'format'{lock}"))


def _rewrite(db: Database) -> None:
    found = _format_of(db, db.locking("FOR UPDATE"))  # another worker may just have done it
    if found < 2:
        db.script("DROP INDEX waiting; DROP INDEX leased; ALTER TABLE urls RENAME TO earlier;" + SINCE_FORMAT_2)
        for name, rows in _FROM_FORMAT_1.items():
            db.query(f"INSERT INTO {name} " + rows.format(urls="earlier", moves="moves", is_dated="TRUE"))
        db.script("DELETE FROM moves WHERE source = target; DROP TABLE earlier {cascade}")
    if found < 3:
        db.script(SINCE_FORMAT_3)
    if found < 4:
        db.script(SINCE_FORMAT_4)
        db.query("UPDATE meta SET value = ? WHERE name = 'format'", str(FORMAT_VERSION))
    db.format = FORMAT_VERSION

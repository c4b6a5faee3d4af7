"""Earlier formats: how a reader sees one as it is, and how a crawl upgrades it."""

import time

from crawler_project.errors import CrawlError
from crawler_project.store.backends.database import Database
from crawler_project.store.backends.schema import FORMAT_VERSION, SINCE_FORMAT_2, SINCE_FORMAT_3, SINCE_FORMAT_4

_NO_TEXT = "CAST(NULL AS TEXT)"
# What format 2's tables would hold, as queries of format 1's. `urls` has all of its columns in both.
_FROM_FORMAT_1 = {
    "entries": "SELECT id, url, host, href, run, depth, roles, parent, hops, lastmod, due, rank, attempts, worker,"
    " state, reason, detail, change, location, status, elapsed, content_type,"
    " CASE WHEN state IN ('broken', 'gone', 'failed') THEN run END AS broken_since,"
    f" {_NO_TEXT} AS read_as FROM {{urls}}",
    # A row's status is that of its latest answer, which need not be the one that was saved.
    "captures": "SELECT id AS entry, 'served' AS kind, run, 0 AS replaced,"
    " CASE WHEN status BETWEEN 200 AND 203 THEN status ELSE 200 END AS status, content_type, path, size, sha256,"
    f" fetched_at, title, noindex, headers, fields, {_NO_TEXT} AS variant, {_NO_TEXT} AS archived,"
    f" {_NO_TEXT} AS description, {_NO_TEXT} AS anchors, {_NO_TEXT} AS language"
    " FROM {urls} WHERE path IS NOT NULL",
    "sessions": "SELECT id, source AS seed FROM moves WHERE source = target",
}
_READ_AS = _FROM_FORMAT_1 | {
    "links": f"SELECT source, target, kind, {_NO_TEXT} AS text, {_NO_TEXT} AS fragments FROM links",
    "moves": "SELECT id, source, target FROM moves WHERE source <> target",
    "absent_pages": "SELECT '' AS host, '' AS location, 0 AS size, '' AS answer, '' AS title WHERE FALSE",
}


def table(db: Database, name: str) -> str:
    """What to write after FROM in order to read a table of today's format, whichever `db` has."""
    return name if db.format > 1 else f"({_READ_AS[name].format(urls='urls')}) AS {name}"


def upgrade(db: Database) -> None:
    """One transaction, so a kill leaves either format whole."""
    if db.format < FORMAT_VERSION:
        if db.shared:
            _outwait_workers(db)
        db.transact(lambda: _rewrite(db))


def _outwait_workers(db: Database) -> None:
    """Those of the earlier release could not go on. A killed one's lease runs out; a living one renews it."""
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
            db.query(f"INSERT INTO {name} {rows.format(urls='earlier')}")
        db.script("DELETE FROM moves WHERE source = target; DROP TABLE earlier")
    if found < 3:
        db.script(SINCE_FORMAT_3)
    if found < 4:
        db.script(SINCE_FORMAT_4)
        db.query("UPDATE meta SET value = ? WHERE name = 'format'", str(FORMAT_VERSION))
    db.format = FORMAT_VERSION

"""The questions that the report and `why` ask of a catalogue. What may be long is streamed."""

from collections.abc import Iterator
from typing import NamedTuple

from crawler_project.store.backends.database import Row
from crawler_project.store.readers.audit import HAS_FAILED, IS_INSIDE_A_LOOP
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.pages import IS_CURRENT, IS_CURRENT_PAGE, Holdings, as_seen, holdings
from crawler_project.store.records import State
from crawler_project.web.reasons import Reason
from crawler_project.web.roles import GUESS, REFRESH, SEED, SITEMAP

# Leaves out the crawler's failed guesses at a sitemap's URL, which are not faults of the site.
_NOT_A_PROBE = f"(roles <> {SITEMAP} OR state = '{State.READ}')"
_SAMPLES_SHOWN = 5

_DIGEST_AS_SEEN = "coalesce(dom_sha256, sha256)"


class RunTotals(NamedTuple):
    number: int
    started_at: float
    finished_at: float | None
    queued: int


class Total(NamedTuple):
    value: str | int
    urls: int
    size: int  # of the saved copies among them


_TOTALLED = {
    "state": "TRUE",
    "status": "status IS NOT NULL",
    "content_type": "path IS NOT NULL",
    "depth": "path IS NOT NULL",
    "host": "(path IS NOT NULL OR status IS NOT NULL)",
    "reason": f"reason IS NOT NULL AND reason <> '{Reason.SETS_COOKIE}' AND NOT {HAS_FAILED}",
}


class ReportQueries:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._db = catalogue, catalogue.db

    def run(self) -> RunTotals:
        sql = "SELECT id, started_at, finished_at, queued FROM runs WHERE id = ?"
        return RunTotals(*self._db.query(sql, self._catalogue.run)[0])

    def moves(self) -> list[Row]:
        """The seeds' redirects, which the scope followed."""
        return self._db.query("SELECT source, target FROM moves ORDER BY id")

    def holdings(self) -> Holdings:
        return holdings(self._db)

    def totals(self, column: str, *, current: bool = False) -> list[Total]:
        """With `current`, without what has gone or moved."""
        order = "1" if column in ("depth", "status") else "2 DESC, 1"
        rows = self._db.query(
            f"SELECT {column}, count(*), coalesce(sum(size), 0) FROM urls"
            f" WHERE {_TOTALLED[column]} AND {_NOT_A_PROBE} AND {IS_CURRENT if current else 'TRUE'}"
            f" GROUP BY 1 ORDER BY {order}"
        )
        return [Total(value, count, int(size)) for value, count, size in rows]

    def robots_rules(self, origin: str) -> list[str]:
        return (self._db.value("SELECT rules FROM robots WHERE origin = ?", origin) or "").split("\n")

    def urls(self) -> Iterator[Record]:
        return self._catalogue.records(_NOT_A_PROBE)

    def columns(self, names: list[str]) -> Iterator[Row]:
        """`urls`, with only these columns. `language` may be among them."""
        names = [as_seen(name) if name == "language" else name for name in names]
        return self._db.stream(f"SELECT {', '.join(names)} FROM urls WHERE {_NOT_A_PROBE} ORDER BY id")

    def with_escaped_query(self) -> Iterator[str]:
        return (url for (url,) in self._db.stream("SELECT url FROM urls WHERE url LIKE ? ESCAPE '!'", "%?%!%%"))

    def refresh_target(self, record: Record) -> str | None:
        """Where a page's meta refresh leads, unless that is the page itself."""
        sql = f"SELECT url FROM links CROSS JOIN urls WHERE source = ? AND id = target AND kind & {REFRESH} > 0"
        return self._db.value(f"{sql} AND target <> source", record.id)

    def count_failed(self) -> int:
        return self._catalogue.count(f"{HAS_FAILED} AND {_NOT_A_PROBE} AND NOT {IS_INSIDE_A_LOOP}")

    def broken_seeds(self) -> Iterator[Record]:
        return self._catalogue.records(f"{HAS_FAILED} AND roles & {SEED} > 0 AND run = ?", self._catalogue.run)

    def chain_starts(self) -> Iterator[Record]:
        """The redirects that were not met through another redirect."""
        return self._catalogue.records(
            f"location IS NOT NULL AND (state = '{State.REDIRECT}' OR reason = '{Reason.REDIRECT_LOOP}')"
            f" AND {_NOT_A_PROBE} AND roles <> {GUESS} AND NOT EXISTS (SELECT 1 FROM urls AS earlier"
            " WHERE earlier.id = urls.parent AND earlier.id <> urls.id AND earlier.location = urls.url)"
        )

    def identical_pages(self) -> Iterator[Row]:
        """(digest, URL) of each page that has a twin; twins follow one another."""
        return self._db.stream(
            f"SELECT digest, url FROM (SELECT {_DIGEST_AS_SEEN} AS digest, url, id, count(*) OVER same AS twins,"
            f" min(id) OVER same AS first FROM urls WHERE {IS_CURRENT_PAGE}"
            f" WINDOW same AS (PARTITION BY {_DIGEST_AS_SEEN})) AS pages WHERE twins > 1 ORDER BY twins DESC, first, id"
        )

    def highest(self, column: str, limit: int) -> list[Record]:
        """By `size` or `elapsed`."""
        sql = f"SELECT id FROM urls WHERE {column} IS NOT NULL AND {_NOT_A_PROBE} ORDER BY {column} DESC, id LIMIT ?"
        return [record for (row_id,) in self._db.query(sql, limit) if (record := self._catalogue.by_id(row_id))]

    def changed(self, change: str) -> Iterator[str]:
        sql = "SELECT url FROM urls WHERE run = ? AND change = ? ORDER BY id"
        return (url for (url,) in self._db.stream(sql, self._catalogue.run, change))

    def page_ids(self) -> Iterator[int]:
        sql = f"SELECT id FROM urls WHERE {IS_CURRENT_PAGE} ORDER BY id"
        return (row_id for (row_id,) in self._db.stream(sql))

    def samples_like(self, record: Record) -> list[str]:
        """Some of the samples which showed that the record's URL pattern is a view."""
        sql = (
            "SELECT url FROM entries WHERE shape = (SELECT shape FROM entries WHERE id = ?) AND score > 0 ORDER BY url"
        )
        return [url for (url,) in self._db.query(f"{sql} LIMIT {_SAMPLES_SHOWN}", record.id)]

    def referrers(self, record: Record) -> list[str]:
        sql = "SELECT url FROM links CROSS JOIN urls WHERE target = ? AND id = source ORDER BY id"
        return [url for (url,) in self._db.query(sql, record.id)]

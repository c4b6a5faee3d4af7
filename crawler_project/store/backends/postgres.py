"""The catalogue in a PostgreSQL schema of its own, shared by a crawl's workers."""

import itertools
import json
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from operator import itemgetter
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from crawler_project.errors import BadSetting, CrawlError
from crawler_project.store.backends.database import Database, Row, T
from crawler_project.web.text import printable

logger = logging.getLogger(__name__)

# A B-tree cannot hold a long URL; a hash index can.
_DIALECT = {
    "id": "BIGINT", "real": "DOUBLE PRECISION", "text": 'TEXT COLLATE "C"',
    "unique_url": "EXCLUDE USING hash (url WITH =)", "clustered": "",
    "entry_ids": "CREATE SEQUENCE entry_ids; SELECT setval('entry_ids', max(id)) FROM entries",
    "cascade": "CASCADE",  # a reader's temporary views must not stand in the way of an upgrade
}  # fmt: skip
_CONNECTION_DEFAULTS = {
    "connect_timeout": 5, "tcp_user_timeout": 10_000, "keepalives_idle": 5, "application_name": "sitecrawl",
}  # fmt: skip
_STALL = "8s"  # how long a worker may be silent within a transaction
# Tables grow faster than their statistics, which would make the planner scan them whole.
_WRITER_SESSION = (
    f"SET idle_in_transaction_session_timeout = '{_STALL}'; SET lock_timeout = '3s';"
    " SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off"
)
# No time-out of the server's ends a session that waits for its client within a COPY, a pipeline or a long result.
# So the other workers end it. Only a session of the same user and program that writes to this crawl can match.
_END_STALLED = f"""
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '{_STALL}'
AND usename = session_user AND application_name = current_setting('application_name') AND datname = current_database()
AND pid IN (
    SELECT pid FROM pg_locks JOIN pg_class ON pg_class.oid = relation
    WHERE relnamespace = to_regnamespace(?) AND mode <> 'AccessShareLock'
)"""
_LOST = (psycopg.OperationalError, psycopg.InterfaceError, psycopg.errors.IdleInTransactionSessionTimeout)
_OF_ANOTHER_SESSION = (
    psycopg.errors.UndefinedTable, psycopg.errors.DuplicatePreparedStatement, psycopg.errors.InvalidSqlStatementName,
    psycopg.errors.InvalidCursorName,
)  # fmt: skip
_POOLING = "Behind PgBouncer, use pool_mode = session."


def _placeholders(sql: str) -> bytes:
    return sql.replace("%", "%%").replace("?", "%s").encode()


class Postgres(Database):
    shared, dialect = True, _DIALECT

    def __init__(self, url: str, *, write: bool) -> None:
        try:
            given = conninfo_to_dict(url)
        except psycopg.Error:
            raise BadSetting("DATABASE_URL: not a valid postgresql:// URL.") from None
        self._parameters: dict[str, Any] = _CONNECTION_DEFAULTS | given | {"client_encoding": "utf8"}
        self._session = _WRITER_SESSION if write else "SET default_transaction_read_only = on"
        self._cursors = itertools.count()
        self.schema = ""  # until `use_crawl`
        self._views: Sequence[str] = ()
        self.name = f"the database {given.get('dbname') or ''} at {given.get('host') or 'localhost'}"
        self.name += f":{given['port']}" if given.get("port") else ""
        if "@" in self.name:  # the tail of a password with a bare @ in it
            raise BadSetting("DATABASE_URL: write the @ in the password as %40.")
        with self._explained():
            self._connect()
        encoding = self._db.info.parameter_status("server_encoding")
        if write and encoding not in ("UTF8", "SQL_ASCII"):
            self.close()
            raise BadSetting(
                f"DATABASE_URL: {self.name} has the encoding {encoding}, which cannot hold every page's title. "
                "Use one made with `createdb -E UTF8 -T template0`."
            )

    def _connect(self) -> None:
        self._db = psycopg.connect(**self._parameters, autocommit=True)
        self._db.execute(self._session.encode())
        self._create_views()

    def _create_views(self) -> None:
        if self._views:
            self._db.execute(f"BEGIN READ WRITE; {'; '.join(self._views)}; COMMIT".encode())

    def add_views(self, statements: Sequence[str]) -> None:
        self._views = statements  # for each new connection too
        with self._explained():
            self._create_views()

    def columns(self) -> dict[str, list[str]]:
        sql = "SELECT table_name, array_agg(column_name::text) FROM information_schema.columns WHERE table_schema = ?"
        return dict(self.query(f"{sql} GROUP BY 1", self.schema))

    def use_crawl(self, crawl_id: str, *, create: bool) -> bool:
        """Selects a crawl's tables; false if they are not there."""
        self.schema = f"crawl_{crawl_id}"
        self._session += f"; SET search_path = {self.schema}"

        def select() -> bool:
            self.query("SELECT pg_advisory_xact_lock(hashtext(?))", crawl_id)
            if self.value("SELECT 1 FROM pg_namespace WHERE nspname = ?", f"crawl_{crawl_id}"):
                self.check_format()
                return True
            if create:
                self.query(f"CREATE SCHEMA crawl_{crawl_id}")
                self.create_tables()
            return create

        with self._explained():
            self._db.execute(self._session.encode())
        return self.transact(select)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            cause = printable(str(error).partition("\n")[0].rpartition("failed:")[2])
            if isinstance(error, _OF_ANOTHER_SESSION):
                cause += f". {_POOLING.removesuffix('.')}"
            if password := self._parameters.get("password"):
                cause = cause.replace(password, "***")
            raise CrawlError(f"Cannot use {self.name}: {cause}.") from error

    def query(self, sql: str, *parameters: Any) -> list[Row]:
        with self._explained():
            cursor = self._db.execute(_placeholders(sql), parameters)
            return cursor.fetchall() if cursor.description else []

    def stream(self, sql: str, *parameters: Any) -> Iterator[Row]:
        with self._explained(), self._db.cursor(f"rows{next(self._cursors)}", withhold=True) as cursor:
            cursor.itersize = 2000
            yield from cursor.execute(_placeholders(sql), parameters)

    def query_in(self, sql: str, values: Sequence[Any]) -> list[Row]:
        # The index of URLs can be searched for one at a time, in a join, but not for a list of them.
        test = "IN (SELECT unnest(?::text[]))" if values and isinstance(values[0], str) else "= ANY(?::bigint[])"
        return self.query(sql.replace("IN (?)", test), list(values)) if values else []

    def run_many(self, sql: str, rows: Iterable[Row]) -> None:
        if rows := list(rows):
            self._db.cursor().executemany(_placeholders(sql), rows)

    def insert(self, table: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
        if rows := list(rows):
            with self._db.cursor().copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN".encode()) as copy:
                for row in rows:
                    copy.write_row(row)

    def new_ids(self, count: int, after: int) -> Sequence[int]:
        return self.value("SELECT array_agg(nextval('entry_ids')) FROM generate_series(1, ?::integer)", count)

    def insert_entries(self, columns: Sequence[str], rows: Sequence[Row]) -> set[int]:
        """Inserting a URL that another worker is adding blocks. All workers insert in URL order, to avoid deadlock."""
        names = ", ".join(columns)
        records = [
            {name: value for name, value in zip(columns, row, strict=True) if value is not None}
            for row in sorted(rows, key=itemgetter(1))
        ]
        added = self.value(
            f"WITH added AS (INSERT INTO entries ({names}) SELECT {names}"
            " FROM json_populate_recordset(NULL::entries, ?::json) ON CONFLICT DO NOTHING RETURNING id)"
            " SELECT array_agg(id) FROM added",
            json.dumps(records, ensure_ascii=False),
        )
        return {row[0] for row in rows}.difference(added or ())

    def end_stalled(self) -> None:
        if self.query(_END_STALLED, self.schema):
            logger.warning("Another worker has stalled in the middle of a commit, which is now undone.")

    def transact(self, work: Callable[[], T]) -> T:
        lost_at, was_blocked = None, False
        while True:
            try:
                return self._attempt(work, was_blocked)
            except CrawlError as error:
                if was_blocked := isinstance(error.__cause__, psycopg.errors.LockNotAvailable):
                    continue
                if not (isinstance(error.__cause__, _LOST) and self._db.closed):
                    raise
                if lost_at is None:
                    lost_at = time.monotonic()
                    if self.patience:
                        logger.warning("Lost %s; waiting up to %g s for it.", self.name, self.patience)
                elif time.monotonic() - lost_at > self.patience:
                    raise
                else:
                    time.sleep(0.5)

    def _attempt(self, work: Callable[[], T], was_blocked: bool) -> T:
        with self._explained():
            if self._db.closed:
                self._connect()
                self.reconnections += 1
            if was_blocked:
                self.end_stalled()
            with self._db.transaction():
                return work()

    def now(self) -> float:
        """Every batch calls this before it writes, so it also checks that `search_path` is still this crawl's."""
        now, path = self.query("SELECT extract(epoch FROM clock_timestamp()), current_setting('search_path')")[0]
        if self.schema and path != self.schema:
            raise CrawlError(f"{self.name} forgets a session's settings. {_POOLING}")
        return float(now)

    def close(self) -> None:
        self._db.close()

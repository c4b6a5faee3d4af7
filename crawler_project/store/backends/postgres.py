"""The catalogue in a PostgreSQL schema of its own, shared by a crawl's workers."""

import itertools
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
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
}  # fmt: skip
_CONNECTION_DEFAULTS = {
    "connect_timeout": 5, "tcp_user_timeout": 10_000, "keepalives_idle": 5, "application_name": "sitecrawl",
}  # fmt: skip
# A stalled worker must not hold the crawl's lock. Tables grow faster than their statistics, which
# would make the planner scan them whole.
_WRITER_SESSION = (
    "SET idle_in_transaction_session_timeout = '8s'; SET enable_seqscan = off; SET enable_bitmapscan = off;"
    " SET jit = off"
)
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
        self._cursors, self._schema = itertools.count(), ""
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

    def use_crawl(self, crawl_id: str, *, create: bool) -> bool:
        """Selects a crawl's tables; false if they are not there."""
        self._schema = f"crawl_{crawl_id}"
        self._session += f"; SET search_path = {self._schema}"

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
        kind = "text" if values and isinstance(values[0], str) else "bigint"
        return self.query(sql.replace("IN (?)", f"= ANY(?::{kind}[])"), list(values)) if values else []

    def run_many(self, sql: str, rows: Iterable[Row]) -> None:
        if rows := list(rows):
            self._db.cursor().executemany(_placeholders(sql), rows)

    def insert(self, table: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
        if rows := list(rows):
            with self._db.cursor().copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN".encode()) as copy:
                for row in rows:
                    copy.write_row(row)

    def transact(self, work: Callable[[], T]) -> T:
        lost_at = None
        while True:
            try:
                return self._attempt(work)
            except CrawlError as error:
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

    def _attempt(self, work: Callable[[], T]) -> T:
        with self._explained():
            if self._db.closed:
                self._connect()
                self.reconnections += 1
            with self._db.transaction():
                return work()

    def now(self) -> float:
        """Every batch asks for this before it writes, so it also makes sure that the tables are this crawl's."""
        now, path = self.query("SELECT extract(epoch FROM clock_timestamp()), current_setting('search_path')")[0]
        if self._schema and path != self._schema:
            raise CrawlError(f"{self.name} forgets a session's settings. {_POOLING}")
        return float(now)

    def close(self) -> None:
        self._db.close()

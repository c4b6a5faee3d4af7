"""What the store needs of a database. SQL is written once, with `?` for parameters."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from crawler_project.errors import CrawlError
from crawler_project.store.backends.schema import FORMAT_VERSION, TABLES

T = TypeVar("T")
Row = tuple[Any, ...]
REMEDY = "It was left untouched. Restore it from a backup, or crawl afresh with another OUTPUT_DIR."


class Database(ABC):
    name: str  # for messages; holds no password
    schema: str  # the SQL schema that holds the stored tables
    shared: bool  # whether other workers may write too
    dialect: Mapping[str, str]  # fills the {placeholders} in schema.py
    format = FORMAT_VERSION
    patience = 0.0  # seconds to wait for a server that has gone away
    reconnections = 0

    @abstractmethod
    def query(self, sql: str, *parameters: Any) -> list[Row]:
        """Runs a statement and gives all of its rows, if it has any."""

    @abstractmethod
    def stream(self, sql: str, *parameters: Any) -> Iterator[Row]:
        """Gives a query's rows without holding them all. Other queries may run meanwhile."""

    @abstractmethod
    def query_in(self, sql: str, values: Sequence[Any]) -> list[Row]:
        """Runs a statement whose only parameter is the list in `IN (?)`."""

    @abstractmethod
    def run_many(self, sql: str, rows: Iterable[Row]) -> None: ...

    @abstractmethod
    def insert(self, table: str, columns: Sequence[str], rows: Iterable[Row]) -> None: ...

    @abstractmethod
    def transact(self, work: Callable[[], T]) -> T:
        """Runs `work` in one transaction, and again if the connection is lost. Raises CrawlError."""

    @abstractmethod
    def now(self) -> float:
        """The one clock that all workers go by."""

    @abstractmethod
    def columns(self) -> dict[str, list[str]]:
        """The column names of each stored table and view."""

    @abstractmethod
    def add_views(self, statements: Sequence[str]) -> None:
        """Creates temporary views, though the connection may only read."""

    @abstractmethod
    def close(self) -> None: ...

    def read(self, work: Callable[[], T]) -> T:
        """`transact`, for a crawl's queries that change nothing."""
        return self.transact(work)

    def new_ids(self, count: int, after: int) -> Sequence[int]:
        """Ids for new entries, in rising order. `after` is the last one given that is not yet in the table."""
        first = max(after, self.value("SELECT max(id) FROM entries") or 0) + 1
        return range(first, first + count)

    def insert_entries(self, columns: Sequence[str], rows: Sequence[Row]) -> set[int]:
        """Each row begins with its id and URL. Gives the ids of those whose URL another worker has added first."""
        self.insert("entries", columns, rows)
        return set()

    def end_stalled(self) -> None:  # noqa: B027
        """Undoes the transactions of workers that have stopped in the middle of one."""

    def allow_long_pause(self) -> None:
        """Keeps this transaction's locks for as long as a request to an object store may take."""
        if self.shared:
            self.query("SET LOCAL idle_in_transaction_session_timeout = '90s'")

    def locking(self, clause: str) -> str:
        """The row-locking clause if the database is shared; otherwise an empty string."""
        return f" {clause}" if self.shared else ""

    def value(self, sql: str, *parameters: Any) -> Any:
        rows = self.query(sql, *parameters)
        return rows[0][0] if rows else None

    def script(self, statements: str) -> None:
        """Runs statements of the schema, within the caller's transaction."""
        for statement in filter(str.strip, statements.format(**self.dialect).split(";")):
            self.query(statement)

    def create_tables(self) -> None:
        self.script(TABLES)
        self.query("INSERT INTO meta VALUES ('format', ?)", str(FORMAT_VERSION))

    def check_format(self) -> None:
        version = str(self.value("SELECT value FROM meta WHERE name = 'format'"))
        if not version.isdigit():
            raise CrawlError(f"{self.name} is damaged: it has no format version. {REMEDY}")
        if int(version) > FORMAT_VERSION:
            raise CrawlError(
                f"{self.name} has format {version}, newer than this release's {FORMAT_VERSION}: "
                "upgrade to open it. It was left untouched."
            )
        self.format = int(version)

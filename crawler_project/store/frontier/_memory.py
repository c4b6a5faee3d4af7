"""What reading one page means for another, kept in the catalogue so that it holds across a resume and among workers."""

from crawler_project.store.backends.database import Database
from crawler_project.store.records import Batch

_MOST_ANCESTORS = 32  # more than the generations after which any query is suspect
_ANCESTORS = (
    "WITH RECURSIVE way (parent, url, step) AS (SELECT parent, url, 1 FROM entries WHERE id = ? UNION ALL"
    " SELECT e.parent, e.url, step + 1 FROM way JOIN entries AS e ON e.id = way.parent"
    f" WHERE step < {_MOST_ANCESTORS} AND length(e.url) < length(way.url)) SELECT url FROM way ORDER BY step"
)


def record(db: Database, batch: Batch) -> None:
    db.run_many(
        "INSERT INTO import_maps VALUES (?, ?, ?) ON CONFLICT (host, name) DO UPDATE SET url = excluded.url",
        batch.imports,
    )
    db.run_many(
        "INSERT INTO query_repeats VALUES (?, ?) ON CONFLICT (path)"
        " DO UPDATE SET links = query_repeats.links + excluded.links",
        [(path[-500:], links) for path, links in batch.query_repeats.items()],
    )


def import_map(db: Database, host: str) -> dict[str, str]:
    return dict(db.read(lambda: db.query("SELECT name, url FROM import_maps WHERE host = ?", host)))


def query_history(db: Database, entry: int, path: str) -> tuple[list[str], int]:
    """An entry's URL and the ever shorter ones that led to it, and how many suspect links its path has had."""

    def read() -> tuple[list[str], int]:
        spent = db.value("SELECT links FROM query_repeats WHERE path = ?", path[-500:])
        return [url for (url,) in db.query(_ANCESTORS, entry)], spent or 0

    return db.read(read)

"""What reading one page means for another, kept in the catalogue so that it holds across a resume and among workers."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from crawler_project.store.backends.database import Database, Row
from crawler_project.store.names import DOM_TYPE
from crawler_project.store.readers.pages import IS_PAGE
from crawler_project.store.records import Batch, State, Task, header
from crawler_project.web.reasons import UNFOLLOWED_LINKS
from crawler_project.web.roles import PUSHED

_NEAR = 100_000  # how far `saved_near` searches on each side of a task, in entry ids
_MOST_ANCESTORS = 32  # more than the generations after which any query is suspect
_IS_WHOLE = f"(reason IS NULL OR reason IN {tuple(map(str, UNFOLLOWED_LINKS))})"
_ANCESTORS = (
    "WITH RECURSIVE way (parent, url, step) AS (SELECT parent, url, 1 FROM entries WHERE id = ? UNION ALL"
    " SELECT e.parent, e.url, step + 1 FROM way JOIN entries AS e ON e.id = way.parent"
    f" WHERE step < {_MOST_ANCESTORS} AND length(e.url) < length(way.url)) SELECT url FROM way ORDER BY step"
)
_PUSHES = (
    "WITH RECURSIVE way (id, steps) AS (SELECT id, 0 FROM entries WHERE id = ? UNION ALL"
    " SELECT e.parent, steps + CASE WHEN e.hops > 0 THEN 0 ELSE 1 END FROM way JOIN entries AS e ON e.id = way.id"
    " JOIN links ON source = e.parent AND target = e.id"
    f" WHERE (kind & {PUSHED} > 0 OR e.hops > 0) AND e.parent < e.id AND steps < ?) SELECT max(steps) FROM way"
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


def pushes_before(db: Database, entry: int, most: int) -> int:
    """How many of the last steps on the way to a page were a script's change of address. Redirects do not count."""
    return int(db.read(lambda: db.value(_PUSHES, entry, most)) or 0)


class SavedPage(NamedTuple):
    url: str
    path: str  # of its DOM, if it was rendered
    content_type: str
    is_rendered: bool
    sha256: str


def saved_near(db: Database, task: Task, count: int, itself: bool) -> list[SavedPage]:
    """The saved pages of the task's host that were found just before and after the task."""
    sql = (
        f"SELECT id, coalesce(href, url), path, dom_path, headers, coalesce(dom_sha256, sha256) FROM urls"
        f" WHERE {IS_PAGE} AND host = ?"
        f" AND state = '{State.SAVED}' AND {_IS_WHOLE} AND id {{}} ? AND id {{}} ? ORDER BY id {{}} LIMIT {count:d}"
    )

    def read() -> list[Row]:
        later = db.query(sql.format(">=" if itself else ">", "<", ""), task.host, task.id, task.id + _NEAR)
        return later + db.query(sql.format("<", ">", "DESC"), task.host, task.id, task.id - _NEAR)

    nearest = sorted(db.read(read), key=lambda row: abs(row[0] - task.id))[:count]
    return [
        SavedPage(url, dom or path, DOM_TYPE if dom else header(headers, "Content-Type"), bool(dom), digest)
        for _, url, path, dom, headers, digest in nearest
    ]


def record_acting_kinds(db: Database, run: int, acted: Sequence[tuple[str, str]]) -> None:
    db.run_many("INSERT INTO acting_kinds VALUES (?, ?, ?) ON CONFLICT DO NOTHING", [(*pair, run) for pair in acted])


def acting_kinds_among(db: Database, kinds: Collection[str]) -> dict[str, str]:
    """Those of `kinds` that are known to trigger an action, each with the URL that proved it."""
    sql = "SELECT link_kind, url FROM acting_kinds WHERE link_kind IN (?)"
    return dict(db.query_in(sql, list(kinds))) if kinds else {}

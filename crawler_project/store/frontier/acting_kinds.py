"""The kinds of link that have answered as actions do. They outlast the run, so that none is tried again."""

from collections.abc import Collection, Sequence

from crawler_project.store.backends.database import Database


def record(db: Database, run: int, acted: Sequence[tuple[str, str]]) -> None:
    db.run_many("INSERT INTO acting_kinds VALUES (?, ?, ?) ON CONFLICT DO NOTHING", [(*pair, run) for pair in acted])


def among(db: Database, kinds: Collection[str]) -> dict[str, str]:
    """Those of `kinds`, each with the URL that showed it."""
    sql = "SELECT link_kind, url FROM acting_kinds WHERE link_kind IN (?)"
    return dict(db.query_in(sql, list(kinds))) if kinds else {}

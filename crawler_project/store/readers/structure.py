"""A site's shape: its files, its links, its languages, and how long its faults have stood."""

from collections.abc import Iterator

from crawler_project.store.backends.database import Row
from crawler_project.store.backends.upgrade import table
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.readers.pages import IS_CURRENT, IS_CURRENT_PAGE, IS_PAGE, as_seen


class Structure:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._db = catalogue, catalogue.db

    def files(self) -> Iterator[Row]:
        """(URL, whether it is a page, size) of each saved file that the site still has."""
        return self._db.stream(f"SELECT url, {IS_PAGE}, size FROM urls WHERE path IS NOT NULL AND {IS_CURRENT}")

    def links(self) -> Iterator[Row]:
        """(source's URL, target's URL, kind, text, fragments, target's state and status) of every link."""
        entries = "entries" if self._db.format > 1 else "urls"
        return self._db.stream(
            "SELECT a.url, b.url, kind, text, fragments, b.state, b.status"
            f" FROM {table(self._db, 'links')} CROSS JOIN {entries} AS a CROSS JOIN {entries} AS b"
            " WHERE a.id = source AND b.id = target ORDER BY source, target"
        )

    def languages(self) -> Iterator[Row]:
        """(URL, language or None, size) of each page."""
        return self._db.stream(
            f"SELECT url, {as_seen(self._db, 'language')}, size FROM urls WHERE {IS_CURRENT_PAGE} ORDER BY id"
        )

    def broken_since(self) -> dict[int, int]:
        """For the id of each URL that does not work, the run that first found it so, where that is known."""
        if self._db.format > 1:
            return dict(self._db.stream("SELECT id, broken_since FROM entries WHERE broken_since IS NOT NULL"))
        sql = "SELECT id, run FROM urls WHERE path IS NULL AND run = 1 OR change = 'gone'"
        return dict(self._db.stream(sql))

    def run_starts(self) -> dict[int, float]:
        return dict(self._db.query("SELECT id, started_at FROM runs"))

"""The rows of an export with no RECORDS: one for each page, with what it states."""

import json
from collections import Counter
from collections.abc import Generator
from contextlib import closing
from tempfile import TemporaryFile

from crawler_project.records.pages import on_pages
from crawler_project.records.reader import Row
from crawler_project.records.structured import read_facts
from crawler_project.store.meter import Meter, no_progress
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.web.text import counted

COLUMNS = ("url", "title", "date", "author", "description", "language")
_MOST_COLUMNS = 500  # from structured data


class PageRecords:
    """As `Records`. All rows have the same columns, so they wait in a temporary file until every page is read."""

    def __init__(self, catalogue: Catalogue, progress: Meter = no_progress) -> None:
        self._catalogue, self._progress = catalogue, progress
        self.count = self._unread = 0
        self._stated: Counter[str] = Counter()

    def rows(self) -> Generator[Row, None, None]:
        catalogue, total = self._catalogue, corpus.page_count(self._catalogue)
        with TemporaryFile("w+", encoding="ascii") as waiting:
            with (
                self._progress(total, "Reading") as advance,
                closing(on_pages(catalogue, corpus.current_pages(catalogue), total, read_facts)) as pages,
            ):
                for page, facts in pages:
                    self.count, self._unread = self.count + 1, self._unread + (facts is None)
                    self._stated.update(name for name in facts or () if name not in COLUMNS)
                    print(json.dumps({"url": page.url, "title": page.title, **(facts or {})}), file=waiting)
                    advance()
            columns = [*COLUMNS, *(name for name, _ in self._stated.most_common(_MOST_COLUMNS))]
            waiting.seek(0)
            for row in map(json.loads, waiting):
                yield {name: row.get(name) for name in columns}

    def tally(self) -> list[str]:
        return ["RECORDS is not set, so each page is a row. For the items of a list, run: sitecrawl suggest URL"]

    def warnings(self) -> list[str]:
        rare = len(self._stated) - _MOST_COLUMNS
        troubles = {
            "There is no saved page to take records from.": not self.count,
            f"{counted(self._unread, 'page')} could not be read, and gave only a URL and a title.": self._unread,
            f"The rarest {counted(rare, 'column')} of structured data did not fit; RECORDS can name any.": rare > 0,
        }
        return [trouble for trouble, found in troubles.items() if found]

"""The rows of RECORDS from the pages that are still on the site, and how often each field matched."""

import json
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from tempfile import TemporaryFile

from crawler_project.config.values import shown
from crawler_project.records.pages import on_pages
from crawler_project.records.recipe import Field, Recipe, Value
from crawler_project.records.spool import Spool, Values
from crawler_project.records.structured import read_facts
from crawler_project.records.work import read_rows
from crawler_project.store.meter import Meter, no_progress
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.selection import url_matches
from crawler_project.web import urls
from crawler_project.web.text import counted, printable

Row = dict[str, Value]

COLUMNS = ("url", "title", "date", "author", "description", "language")
_MOST_COLUMNS = 500  # from structured data


class Records:
    """The counts are complete once `rows` has ended."""

    def __init__(self, catalogue: Catalogue, recipe: Recipe, progress: Meter = no_progress) -> None:
        self._catalogue, self._recipe, self._progress = catalogue, recipe, progress
        self.count = 0
        self._chosen = self._fruitful = self._unread = 0  # pages
        self._merged = self._unlike = self._repeats = self._unfollowed = 0  # rows
        self._matched = dict.fromkeys(recipe.columns[1:], 0)
        self._lazy = tuple(catalogue.plan["LAZY_ATTRIBUTES"])

    def _pages(self) -> Iterator[Record]:
        patterns = self._recipe.pages
        return (
            page for page in corpus.current_pages(self._catalogue) if not patterns or url_matches(patterns, page.url)
        )

    def rows(self) -> Generator[Row, None, None]:
        written = self._recipe.written
        with closing(Spool()) as spool, closing(self._listed()) as listed:
            rows = self._items(listed, spool) if self._recipe.key or self._recipe.detail else listed
            for url, *values in rows:
                self.count += 1
                self._repeats += not self._recipe.key and any(values) and spool.is_repeat(values)
                row = {"url": url, **dict(zip(self._matched, values, strict=True))}
                for name in self._matched:
                    self._matched[name] += row[name] not in (None, [])
                yield {heading: row[name] for name, heading in written.items()}

    def _listed(self) -> Generator[Values, None, None]:
        self._chosen = count = sum(1 for _ in self._pages())
        with (
            self._progress(count, "Reading") as advance,
            closing(on_pages(self._catalogue, self._pages(), count, read_rows, self._recipe, self._lazy)) as pages,
        ):
            for page, rows in pages:
                self._fruitful, self._unread = self._fruitful + bool(rows), self._unread + (rows is None)
                yield from ([page.url, *values] for values in rows or ())
                advance()

    def _items(self, listed: Iterator[Values], spool: Spool) -> Iterator[Values]:
        """One row for each key, with what the item's own page adds."""
        recipe = self._recipe
        places = [recipe.columns.index(name) for name in recipe.key]
        for row in listed:
            spool.add(row, [row[place] for place in places])
        self._merged, self._unlike = spool.merged, spool.unlike
        if not recipe.detail:
            yield from spool.rows()
            return
        self._read_details(spool)
        for row in spool.rows():
            details = spool.details(page.id) if (page := self._page_of(row)) else None
            self._unfollowed += details is None
            yield row + (details or [[] if field.many else None for field in recipe.detail])

    def _page_of(self, row: Values) -> Record | None:
        link = row[self._recipe.columns.index(self._recipe.follow or "")]
        return self._catalogue.copy_of(urls.resolve(str(link), str(row[0])) or "") if link else None

    def _read_details(self, spool: Spool) -> None:
        count, pages = sum(1 for _ in spool.rows()), filter(None, map(self._page_of, spool.rows()))
        with (
            self._progress(count, "Following") as advance,
            closing(
                on_pages(self._catalogue, pages, count, read_rows, Recipe(self._recipe.detail), self._lazy)
            ) as read,
        ):
            for page, rows in read:
                if rows:
                    spool.add_details(page.id, rows[0])
                advance()

    def tally(self) -> list[str]:
        if not self.count:
            return []
        width = len(f"{self.count:,}")
        merged = f"{counted(self._merged, 'more row')} had the key of one of these."
        return [
            *([merged] if self._merged else []),
            f"They come from {self._fruitful:,} of {counted(self._chosen, 'page')}. How often each field matched:",
            *(f"  {count:{width},} of {self.count:,}  {printable(name)}" for name, count in self._matched.items()),
        ]

    def warnings(self) -> list[str]:
        recipe, read = self._recipe, self._chosen - self._unread
        found = [f"{counted(self._unread, 'page')} could not be read, and gave no record."] if self._unread else []
        if self._unlike:
            found.append(
                f"{counted(self._unlike, 'row')} had an earlier row's `key`, and other values, which were left out."
            )
        if self._repeats:
            found.append(
                f"{counted(self._repeats, 'row')} only repeated an earlier one. `key` makes one row of an item."
            )
        if self._unfollowed:
            found.append(
                f"`follow` led to no saved page for {counted(self._unfollowed, 'row')}, so `detail` is empty there."
            )
        if not self._chosen and recipe.pages:
            patterns = ", ".join(shown(pattern.pattern) for pattern in recipe.pages)
            saved = counted(corpus.page_count(self._catalogue), "saved page")
            return [f"`pages` ({patterns}) never matched the URL of any of {saved}."]
        if not self._chosen:
            return ["There is no saved page to take records from."]
        if (each := recipe.each) and read and not self.count:
            return [*found, f"`each` ({shown(each.source)}) never matched in {counted(read, 'page')}.{_hint(each)}"]
        idle = (field for field in (*recipe.fields, *recipe.detail) if self.count and not self._matched[field.name])
        return [*found, *(f"The field {shown(f.name)} ({shown(f.source)}) never matched.{_hint(f)}" for f in idle)]


def _hint(field: Field) -> str:
    """For a selector that was copied from a browser's inspector."""
    return " A browser adds tbody where the page has none; try without it." if "tbody" in field.source else ""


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

"""A part of a crawl: some of its pages, with their assets."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.pages import IS_PAGE
from crawler_project.web import urls
from crawler_project.web.roles import LOADED, PAGE, REDIRECT, SEED

_AT_ONCE = 500  # sources of links


def url_matches(patterns: Sequence[re.Pattern[str]], url: str) -> bool:
    """As it is stored or as people read it, so that `/新闻/` matches `/%E6%96%B0%E9%97%BB/`."""
    spellings = (url, urls.readable(url)) if "%" in url else (url,)
    return any(pattern.search(spelling) for pattern in patterns for spelling in spellings)


class Selection(Catalogue):
    """Lists and counts only its own rows. Look-ups by id or URL still see the whole crawl, whose database it shares."""

    def __init__(
        self,
        whole: Catalogue,
        patterns: Sequence[re.Pattern[str]] | None,
        exclude: Sequence[re.Pattern[str]] = (),
        copies: Mapping[int, int] | None = None,
    ) -> None:
        """With no `patterns`, it has all but the pages that are left out and the assets that only they use.

        `copies` gives, for the id of each page to leave out as a copy, the id of the one that stands for it.
        """
        vars(self).update(vars(whole))
        self._copies = copies or {}
        self.pages, left_out = set[int](), set(self._copies)
        for row_id, url in self.db.stream(f"SELECT id, url FROM urls WHERE roles & {PAGE | SEED} > 0"):
            wanted = (patterns is None or url_matches(patterns, url)) and not url_matches(exclude, url)
            (self.pages if wanted and row_id not in left_out else left_out).add(row_id)
        self.ids = self.pages | self._assets_of(self.pages)
        if patterns is None:
            left_out |= self._assets_of(left_out)
            self.ids.update(row_id for (row_id,) in self.db.stream("SELECT id FROM urls") if row_id not in left_out)

    def _assets_of(self, pages: set[int]) -> set[int]:
        # A style sheet has assets of its own, and an asset may redirect.
        seen, assets = set(), self._targets(pages, LOADED)
        while assets:
            seen |= assets
            assets = self._targets(assets, LOADED | REDIRECT) - seen
        return seen

    def _targets(self, sources: set[int], kinds: int) -> set[int]:
        sql = (
            "SELECT DISTINCT target FROM links CROSS JOIN urls"
            f" WHERE source IN (?) AND kind & {kinds} > 0 AND id = target AND NOT ({IS_PAGE})"
        )
        rest, found = iter(sources), set[int]()
        while some := list(islice(rest, _AT_ONCE)):
            found.update(target for (target,) in self.db.query_in(sql, some))
        return found

    def records(self, where: str = "TRUE", *parameters: Any) -> Iterator[Record]:
        return (record for record in super().records(where, *parameters) if record.id in self.ids)

    def count(self, where: str = "TRUE", *parameters: Any) -> int:
        return sum(
            row_id in self.ids for (row_id,) in self.db.stream(f"SELECT id FROM urls WHERE {where}", *parameters)
        )

    def copy_of(self, url: str) -> Record | None:
        """A link to a copy that was left out leads to the page that stands for it."""
        record = super().copy_of(url)
        return self.by_id(self._copies[record.id]) if record and record.id in self._copies else record

    def has(self, url: str) -> bool:
        record = self.by_url(url)
        return record is not None and record.id in self.ids

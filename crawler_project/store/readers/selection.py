"""A part of a crawl: the pages whose URLs match a pattern, with their assets."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.pages import IS_PAGE
from crawler_project.web import urls
from crawler_project.web.roles import ASSET, PAGE, REDIRECT, SEED

_AT_ONCE = 500  # sources of links


def url_matches(patterns: Sequence[re.Pattern[str]], url: str) -> bool:
    """As it is stored or as people read it, so that `/新闻/` matches `/%E6%96%B0%E9%97%BB/`."""
    spellings = (url, urls.readable(url)) if "%" in url else (url,)
    return any(pattern.search(spelling) for pattern in patterns for spelling in spellings)


class Selection(Catalogue):
    """Lists and counts only its own rows. Look-ups by id or URL still see the whole crawl, whose database it shares."""

    def __init__(self, whole: Catalogue, patterns: Sequence[re.Pattern[str]]) -> None:
        vars(self).update(vars(whole))
        linked = self.db.stream(f"SELECT id, url FROM urls WHERE roles & {PAGE | SEED} > 0")
        self.ids = {row_id for row_id, url in linked if url_matches(patterns, url)}
        # A style sheet has assets of its own, and an asset may redirect.
        seen, assets = set(), self._targets(self.ids, ASSET)
        while assets:
            seen |= assets
            assets = self._targets(assets, ASSET | REDIRECT) - seen
        self.ids |= seen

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

    def has(self, url: str) -> bool:
        record = self.by_url(url)
        return record is not None and record.id in self.ids

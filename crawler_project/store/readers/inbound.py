"""Who links to a URL, and in what words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from crawler_project.store.backends.database import Database, Row
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.records import State
from crawler_project.web.roles import ASSET, PAGE, SEED

_AT_ONCE = 500  # targets


class Link(NamedTuple):
    source: int
    page: str
    url: str  # what it names, which may redirect
    text: str | None


class FragmentLink(NamedTuple):
    target: int
    source: int
    fragments: str  # a line for each


def links_stand(db: Database, row: str) -> str:
    """SQL for whether a row's links count: not if it has gone, or is a style sheet or script that nothing loads now."""
    only_loaded = (
        f"roles & {ASSET} > 0 AND roles & {PAGE | SEED} = 0 AND EXISTS (SELECT 1 FROM links WHERE source = entries.id)"
    )
    unused = {row_id for (row_id,) in db.stream(f"SELECT id FROM entries WHERE {only_loaded}")}
    loaded = (
        f"SELECT DISTINCT CASE WHEN {only_loaded} THEN source ELSE 0 END, target FROM links CROSS JOIN entries"
        f" WHERE target IN (?) AND id = source AND state <> '{State.GONE}'"
    )
    pairs = db.query_in(loaded, list(unused)) if unused else []
    while used := {target for source, target in pairs if source not in unused and target in unused}:
        unused -= used
    return f"({row}.state <> '{State.GONE}' AND {row}.id NOT IN ({', '.join(map(str, [0, *unused]))}))"


class Inbound:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._db = catalogue, catalogue.db

    @cached_property
    def _stands(self) -> str:
        return links_stand(self._db, "urls")

    @cached_property
    def ends(self) -> dict[int, int]:
        return self._catalogue.redirect_ends()

    def end_of(self, target: int) -> int:
        return self.ends.get(target, target)

    @cached_property
    def _redirects_to(self) -> dict[int, list[int]]:
        found = defaultdict(list)
        for source, end in self.ends.items():
            found[end].append(source)
        return found

    def links_to(
        self, ids: Iterable[int], kinds: int = PAGE | ASSET, *, directly: bool = False
    ) -> Iterator[tuple[int, list[Link]]]:
        """Each of `ids` that has links with one of these bits, and those links. They count through redirects."""
        sql = (
            f"SELECT target, source, url, text FROM links CROSS JOIN urls"
            f" WHERE target IN (?) AND id = source AND kind & {kinds} > 0 AND {self._stands}"
        )
        rest = iter(ids)
        while some := list(islice(rest, _AT_ONCE)):
            ends = {way: end for end in some for way in (end, *(() if directly else self._redirects_to.get(end, ())))}
            named = self.urls_of(ends)
            found = defaultdict(list)
            for target, source, page, text in self._db.query_in(sql, list(ends)):
                found[ends[target]].append(Link(source, page, named[target], text))
            yield from ((end, sorted(found[end])) for end in some if end in found)

    def urls_of(self, ids: Iterable[int]) -> dict[int, str]:
        return dict(self._db.query_in("SELECT id, url FROM urls WHERE id IN (?)", list(ids)))

    def standing(self, ids: Iterable[int]) -> dict[int, str]:
        """The URLs of those whose links still count."""
        return dict(self._db.query_in(f"SELECT id, url FROM urls WHERE id IN (?) AND {self._stands}", list(ids)))

    def targets(self, kinds: int) -> list[int]:
        """What the links with one of these bits name."""
        return sorted({row[0] for row in self._db.stream(f"SELECT target FROM links WHERE kind & {kinds} > 0")})

    def leading_away(self, kinds: int) -> dict[int, int]:
        """For each page whose link with one of these bits ends at another URL, that URL's id."""
        rows = self._db.stream(f"SELECT source, target FROM links WHERE kind & {kinds} > 0")
        return {source: end for source, target in rows if (end := self.end_of(target)) != source}

    def with_fragments(self) -> Iterator[Row]:
        """The fields of `FragmentLink`, by target."""
        # `+ 0` bypasses the index: one table scan and a sort are much faster.
        return self._db.stream(
            "SELECT target, source, fragments FROM links WHERE fragments IS NOT NULL ORDER BY target + 0"
        )

    def any_has_fragment(self, sources: list[int]) -> bool:
        sql = "SELECT 1 FROM links WHERE source IN (?) AND fragments IS NOT NULL"
        return bool(self._db.query_in(sql, sources))

    def unlinked(self, ids: Iterable[int], *, but: int) -> Iterator[int]:
        """Those of `ids` to which no other page links, leaving aside the links with a bit of `but`."""
        rows = self._db.stream(
            f"SELECT DISTINCT target + 0 FROM links WHERE kind & {PAGE} > 0 AND kind & {but} = 0"
            f" AND source <> target AND source NOT IN (SELECT id FROM urls WHERE NOT {self._stands})"
        )
        linked = {self.end_of(target) for (target,) in rows}
        return (row_id for row_id in ids if row_id not in linked)

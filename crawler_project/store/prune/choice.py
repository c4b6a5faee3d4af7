"""What a prune removes. It only reads."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import NamedTuple, TypeVar

from crawler_project.extract.extractor import Reading, Source
from crawler_project.extract.registry import extractor_for
from crawler_project.store.meter import Meter
from crawler_project.store.names import DOM_TYPE, version_name
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.records import RENDERED, SERVED, State, header
from crawler_project.store.texts.work import seconds_for
from crawler_project.system.pool import Failed, Job, Pool
from crawler_project.web.links import Links
from crawler_project.web.roles import LOADED, PAGE, SEED, SITEMAP
from crawler_project.web.text import shown_url
from crawler_project.web.urls import Identity

T = TypeVar("T")

logger = logging.getLogger(__name__)

_AT_ONCE = 500  # rows
_IS_ASSET = f"roles & {LOADED} > 0 AND roles & {PAGE | SEED | SITEMAP} = 0"
_HOLDS_NOTHING = (
    f"state IN ('{State.SKIPPED}', '{State.CHECKED}') AND roles & {LOADED | SEED | SITEMAP} = 0"
    " AND NOT EXISTS (SELECT 1 FROM captures WHERE entry = id)"
)


class Stored(NamedTuple):
    """A row of `captures`, with its entry's URL."""

    entry: int
    kind: str
    replaced: int
    url: str
    path: str
    sha256: str


class Choice(NamedTuple):
    assets: set[int]  # entries that go, with all that they hold
    gone: set[int]  # entries that lose their captures and links, and stay as broken links
    captures: list[Stored]  # of both, and the surplus versions of the rest
    version_files: list[str]  # that no kept capture uses
    skipped: set[int]  # entries that hold nothing, and that no kept page links to

    @property
    def current(self) -> list[Stored]:
        return [capture for capture in self.captures if not capture.replaced]

    def counts(self) -> tuple[int, int, int]:
        """How many saved assets, earlier versions and gone pages are to be removed."""
        saved = {capture.entry for capture in self.current}
        versions = {(capture.entry, capture.replaced) for capture in self.captures if capture.replaced}
        return len(saved & self.assets), len(versions), len(saved & self.gone)


def batches(values: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(values)
    while some := list(islice(rest, _AT_ONCE)):
        yield some


class Chooser:
    def __init__(self, catalogue: Catalogue, progress: Meter) -> None:
        self._catalogue, self._db, self._progress = catalogue, catalogue.db, progress
        # A run that is yet to be resumed may still bring back what it replaced.
        self._open_run = self._db.value("SELECT id FROM runs WHERE id = ? AND finished_at IS NULL", catalogue.run)

    def choose(self, versions: int | None, *, gone: bool) -> Choice:
        surplus = set() if versions is None else set(self._surplus(versions))
        assets = self._ids(_IS_ASSET)
        left = self._ids(f"state = '{State.GONE}' AND NOT ({_IS_ASSET})") if gone else set()
        # A gone image that is linked as well as shown stays for the pages that show it.
        shown = left & self._ids(f"roles & {LOADED} > 0") if left else set()
        unnamed = self._unnamed(assets | shown, left, surplus)
        assets, left = assets & unnamed, left - (shown - unnamed)
        captures = surplus.union(*(self._stored("id IN (?)", some) for some in batches(assets | left)))
        unused = list(self._unused_versions(captures))
        return Choice(assets, left, sorted(captures), unused, self._unlinked(assets | left) - assets)

    def _unlinked(self, emptied: set[int]) -> set[int]:
        """The skipped URLs that only `emptied` entries link to, if any. Tokens make new ones in every run."""
        unlinked = self._ids(_HOLDS_NOTHING)
        for some in batches(list(unlinked)):
            for table in ("links", "replaced_links")[: 1 + bool(self._open_run)]:
                links = self._db.query_in(f"SELECT source, target FROM {table} WHERE target IN (?)", some)
                unlinked.difference_update(target for source, target in links if source not in emptied)
        return unlinked

    def _ids(self, where: str) -> set[int]:
        """The ids of matching entries, except those still in the frontier, which an unfinished run needs."""
        return {row[0] for row in self._db.stream(f"SELECT id FROM entries WHERE due IS NULL AND {where}")}

    def _stored(self, where: str, ids: list[int] | None = None) -> Iterator[Stored]:
        sql = (
            f"SELECT {', '.join(Stored._fields)} FROM entries JOIN captures ON entry = id"
            f" WHERE {where} ORDER BY replaced DESC"
        )
        return map(Stored._make, self._db.stream(sql) if ids is None else self._db.query_in(sql, ids))

    def _surplus(self, keep: int) -> Iterator[Stored]:
        later: Counter[tuple[int, str]] = Counter()
        for version in self._stored("replaced > 0"):
            if later[version.entry, version.kind] >= keep and version.replaced != self._open_run:
                yield version
            later[version.entry, version.kind] += 1

    def _unused_versions(self, removed: set[Stored]) -> Iterator[str]:
        """After a killed crawl, a current capture's body may lie only among the versions. In a bucket, all do."""
        bodies = self._catalogue.bodies
        kept = self._stored("TRUE" if self._open_run or bodies.is_remote else "replaced > 0")
        used = {capture.sha256 for capture in kept if capture not in removed}
        return (version_name(name) for names in bodies.by_digest() for name in names if name not in used)

    def _unnamed(self, assets: set[int], removed: set[int], surplus: set[Stored]) -> set[int]:
        """Those of `assets` that cannot be reached from any other entry that is kept."""
        every = (row_id for (row_id,) in self._db.stream("SELECT id FROM entries"))
        reached, unnamed = {row_id for row_id in every if row_id not in assets and row_id not in removed}, set(assets)
        if self._open_run:
            reached |= assets.intersection(row[0] for row in self._db.stream("SELECT target FROM replaced_links"))
        unread: set[int] = set()
        # The catalogue's links come first, since they may leave no reason to read any file.
        with closing(Pool()) as pool:
            while (unnamed := unnamed - reached) and (reached or unread):
                if reached:
                    unread |= reached
                    reached = unnamed.intersection(self._linked_by(reached))
                else:
                    reached, unread = self._named_in_files(pool, unread, surplus, unnamed), set()
        return unnamed

    def _linked_by(self, sources: set[int]) -> Iterator[int]:
        for some in batches(sources):
            yield from (
                row[0] for row in self._db.query_in("SELECT DISTINCT target FROM links WHERE source IN (?)", some)
            )

    def _named_in_files(self, pool: Pool, entries: set[int], surplus: set[Stored], assets: set[int]) -> set[int]:
        """The assets that these entries' older copies refer to. The catalogue has only the latest response's links."""
        outdated = f"(replaced > 0 OR kind <> '{SERVED}' OR state <> '{State.SAVED}') AND id IN (?)"
        files = [file for some in batches(entries) for file in self._stored(outdated, some) if file not in surplus]
        by_url = {
            url: row_id
            for some in batches(assets)
            for url, row_id in self._db.query_in("SELECT url, id FROM entries WHERE id IN (?)", some)
        }
        named: set[int] = set()
        with (
            self._progress(len(files), "Reading versions") as advance,
            closing(pool.run_all(_links_in, map(self._job, files), len(files))) as results,
        ):
            for file, found in results:
                if isinstance(found, Failed):
                    logger.warning(
                        "A copy of %s cannot be read (%s), so all assets stay.", shown_url(file.url), found.cause
                    )
                    return assets
                named.update(by_url[url] for url in found or () if url in by_url)
                advance()
        return named

    def _job(self, file: Stored) -> Job[Stored]:
        catalogue, bodies = self._catalogue, self._catalogue.bodies
        media_type, headers = self._db.query(
            "SELECT content_type, headers FROM captures WHERE entry = ? AND kind = ? AND replaced = ?",
            file.entry, file.kind, file.replaced,
        )[0]  # fmt: skip
        places = (file.path, version_name(file.sha256)) if extractor_for(media_type).has_links else ()
        body = next(filter(None, (bodies.read(place, file.sha256) for place in places)), None)
        if body is None:
            return Job(file, None, 0, 0)
        declared = DOM_TYPE if file.kind == RENDERED else header(headers, "Content-Type")
        source = Source(body, f"{media_type}; {declared}", file.url)
        arguments = (source, media_type, Reading(tuple(catalogue.plan["LAZY_ATTRIBUTES"])), catalogue.identity)
        return Job(file, arguments, len(body), seconds_for(source))


def _links_in(source: Source, media_type: str, reading: Reading, identity: Identity) -> list[str]:
    links = Links(identity)
    links.page = source.url
    extractor_for(media_type, reading).extract(source, links)
    return list(links.kinds)

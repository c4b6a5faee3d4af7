"""Whether a URL has been seen: a cache of recent URLs, then a Bloom filter, then the catalogue."""

from collections.abc import Awaitable, Callable, Mapping

from pybloom_live import BloomFilter
from scrapy import Request
from scrapy.dupefilters import BaseDupeFilter

from crawler_project.config.options import Options
from crawler_project.net.context import KEY
from crawler_project.store.recent import Recent
from crawler_project.store.records import Candidate, Known, Met, State, Task
from crawler_project.web.links import Links
from crawler_project.web.reasons import BY_SOURCE
from crawler_project.web.roles import LISTED, REDIRECT, ROLES, cost

_RECENT = 50_000  # URLs; enough for every menu and sidebar of a large site
_DEPTH_SHIFT = ROLES.bit_length()  # a "mark" is one int: a URL's least depth, shifted above its role bits


def _covers(mark: int | None, depth: int, roles: int) -> bool:
    return mark is not None and mark >> _DEPTH_SHIFT <= depth and not roles & ~mark


def _joined(mark: int | None, depth: int, roles: int) -> int:
    if mark is not None:
        depth, roles = min(depth, mark >> _DEPTH_SHIFT), roles | (mark & ROLES)
    return depth << _DEPTH_SHIFT | roles


class BloomDupeFilter(BaseDupeFilter):
    """Reads BLOOM_CAPACITY and BLOOM_ERROR_RATE.

    The filter holds the URLs that this process has met. Its "no" saves a look-up, and its "yes" is
    checked with the catalogue, so a false positive costs a read and never a page. The catalogue
    ignores what it already has, so an empty filter is safe too: one that is full starts afresh.

    A URL is seen at a depth and in certain roles. Found at a smaller depth or in another role, it counts as new.
    """

    def __init__(
        self, options: Options, look_up: Callable[[list[str]], Awaitable[Mapping[str, Met | Known]]], run: int
    ) -> None:
        self._run, self._look_up = run, look_up
        self._size = options.bloom_capacity, options.bloom_error_rate
        self._bloom = BloomFilter(*self._size)
        self._recent: Recent[int] = Recent(_RECENT)
        self.look_ups = 0

    async def filter_new(self, source: Task, links: Links) -> list[Candidate]:
        """The page's links that have not been seen. A link with a sitemap's `lastmod` always counts as new."""
        kinds, lastmods, recent = links.kinds, links.lastmods, self._recent.get
        steps = {
            kind: (source.depth + cost(kind), (kind | source.roles if kind & REDIRECT else kind) & ROLES)
            for kind in set(kinds.values())
        }
        names = [url for url, kind in kinds.items() if not _covers(recent(url), *steps[kind]) or url in lastmods]
        if doubtful := [url for url in names if self._maybe_met(url) and url not in lastmods]:
            self.look_ups += len(doubtful)
            for url, row in (await self._look_up(doubtful)).items():
                if row.run == self._run and row.state != State.SKIPPED and row.reason not in BY_SOURCE:
                    self._recent.put(url, _joined(recent(url), row.depth, row.roles & ROLES))
            names = [url for url in names if not _covers(recent(url), *steps[kinds[url]]) or url in lastmods]
        return [
            Candidate(
                url, *steps[kinds[url]], source.id, links.spellings.get(url),
                source.hops + 1 if kinds[url] & REDIRECT else 0, lastmods.get(url), listed=bool(kinds[url] & LISTED),
            )
            for url in names
        ]  # fmt: skip

    def _maybe_met(self, url: str) -> bool:
        if len(self._bloom) >= self._bloom.capacity:
            self._bloom = BloomFilter(*self._size)
        return bool(self._bloom.add(url))

    def request_seen(self, request: Request) -> bool:
        """Marks the URL as seen. Called only after the spider middlewares, which may drop the request."""
        return self.seen(request.meta[KEY].candidate)

    def seen(self, candidate: Candidate) -> bool:
        return not self.note(candidate) and candidate.lastmod is None

    def note(self, candidate: Candidate) -> bool:
        """Counts the candidate as seen; returns whether its URL, depth or role was new."""
        old = self._recent.get(candidate.url)
        self._recent.put(candidate.url, mark := _joined(old, candidate.depth, candidate.roles))
        return mark != old

    def forget(self) -> None:
        """After the scope has moved, what was refused may be admitted."""
        self._recent.clear()

"""Seen-ness: a cache of recent URLs, then a Bloom filter, then the catalogue."""

from collections.abc import Awaitable, Callable, Iterator

from pybloom_live import BloomFilter
from scrapy import Request
from scrapy.dupefilters import BaseDupeFilter

from crawler_project.config.options import Options
from crawler_project.net.ticket import KEY
from crawler_project.store.recent import Recent
from crawler_project.store.records import Known, Offer, State, Task
from crawler_project.web.links import Links
from crawler_project.web.roles import LISTED, REDIRECT, ROLES, cost
from crawler_project.web.rules import Rules

_RECENT = 50_000  # URLs; enough for every menu and sidebar of a large site
_DEPTH_SHIFT = ROLES.bit_length()  # a mark holds the least depth above the roles


class BloomDupeFilter(BaseDupeFilter):
    """Reads BLOOM_CAPACITY and BLOOM_ERROR_RATE.

    The filter holds the URLs that this process has met. Its "no" saves a look-up, and its "yes" is
    checked with the catalogue, so a false positive costs a read and never a page. The catalogue
    ignores what it already has, so an empty filter is safe too: one that is full starts afresh.

    A URL counts as seen only at a depth and in a role. A shorter path to it is news.
    """

    run = 0  # the one that this process is part of

    def __init__(
        self, options: Options, rules: Rules, look_up: Callable[[list[str]], Awaitable[dict[str, Known]]], run: int = 0
    ) -> None:
        self.run = run
        self._size = options.bloom_capacity, options.bloom_error_rate
        self._bloom = BloomFilter(*self._size)
        self._recent: Recent[int] = Recent(_RECENT)
        self._rules, self._look_up = rules, look_up
        self.look_ups = 0

    async def sift(self, source: Task, links: Links) -> tuple[list[Offer], list[Offer]]:
        """The links that are news: those that the rules admit, and those that they refuse."""
        admitted, refused = [], []
        for offer in self._not_recent(source, links):
            offer.refusal = self._rules.refuse(offer.url, offer.depth, offer.roles) or links.refusals.get(offer.url)
            if offer.refusal:
                refused.append(offer)
            else:
                admitted.append(offer)
        if doubtful := [offer.url for offer in admitted if self._maybe_met(offer.url)]:
            known = await self._look_up(doubtful)
            self.look_ups += len(doubtful)
            admitted = [offer for offer in admitted if not self._is_known(offer, known.get(offer.url))]
        # Nothing may wait between here and the commit batch, or a later page would link to a missing row.
        for offer in refused:
            if offer.url not in links.refusals:
                self.note(offer)
        return admitted, refused

    def _not_recent(self, source: Task, links: Links) -> Iterator[Offer]:
        recent, lastmods = self._recent.get, links.lastmods
        steps = {kind: (source.depth + cost(kind), kind & ROLES) for kind in set(links.kinds.values())}
        for url, kind in links.kinds.items():
            depth, roles = steps[kind]
            if kind & REDIRECT:
                roles |= source.roles & ROLES
            mark = recent(url)
            if mark is None or mark >> _DEPTH_SHIFT > depth or roles & ~mark or url in lastmods:
                hops = source.hops + 1 if kind & REDIRECT else 0
                href, lastmod = links.spellings.get(url), lastmods.get(url)
                yield Offer(url, depth, roles, source.id, href, hops, lastmod, listed=bool(kind & LISTED))

    def _maybe_met(self, url: str) -> bool:
        if len(self._bloom) >= self._bloom.capacity:
            self._bloom = BloomFilter(*self._size)
        return bool(self._bloom.add(url))

    def _is_known(self, offer: Offer, row: Known | None) -> bool:
        if not row or row.run != self.run or row.state == State.SKIPPED or offer.lastmod is not None:
            return False
        if row.depth > offer.depth or offer.roles & ~row.roles:
            return False
        self.note(offer)
        return True

    def request_seen(self, request: Request) -> bool:
        """Asked when a request has passed the spider middlewares: only then is its URL on its way."""
        return self.seen(request.meta[KEY].offer)

    def seen(self, offer: Offer) -> bool:
        return not self.note(offer) and offer.lastmod is None

    def note(self, offer: Offer) -> bool:
        """Counts the offer as seen; gives whether it was news."""
        depth, roles = offer.depth, offer.roles
        old = self._recent.get(offer.url)
        if old is not None:
            depth, roles = min(depth, old >> _DEPTH_SHIFT), roles | (old & ROLES)
        mark = depth << _DEPTH_SHIFT | roles
        self._recent.put(offer.url, mark)
        return mark != old

    def forget(self) -> None:
        """After the scope has moved, what was refused may be admitted."""
        self._recent.clear()

"""Ends queries that breed: those that only grow, and those whose variants keep giving what we have."""

import re
from urllib.parse import unquote

from crawler_project.content import likeness
from crawler_project.run.reader import Findings
from crawler_project.store.recent import Recent
from crawler_project.store.records import Offer
from crawler_project.web import media
from crawler_project.web.reasons import Reason, Refusal
from crawler_project.web.roles import ASSET

_REMEMBERED = 50_000
_ESCAPED_AGAIN = re.compile(r"amp(?:;|%3B)|%25", re.I)
# Generations of growth after which a query is suspect: if it repeats itself, if not, and if it names a folder.
_REPEATING, _GROWING, _DESCENDING = 3, 6, 30


class Breeding:
    """Reads MAX_QUERY_REPEATS: how many suspect links from a path to itself are followed.

    Only such links are refused, so a listing's real pages are still reached from one another.
    """

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._contents: Recent[str] = Recent(_REMEMBERED)
        self._generations: Recent[int] = Recent(_REMEMBERED)
        self._spent: Recent[int] = Recent(_REMEMBERED)

    def refuse(self, url: str, found: Findings, offers: list[Offer]) -> dict[str, Refusal]:
        """For those of a page's new links that are not to be followed."""
        path, mark, query = url.partition("?")
        if not (mark and self._budget and found.capture.media_type in media.HTML):
            return {}
        family, refusals = path + mark, {}
        others = (link for link, kind in found.links.kinds.items() if kind & ASSET or not link.startswith(family))
        content = family + likeness.of_content((found.dom or found).capture.body.read(), others)
        self._contents.put(content, first := self._contents.get(content) or url)
        for offer in offers:
            if offer.url.startswith(family) and not offer.roles & ASSET:
                grown = self._has_only_grown(url, query, offer.url, offer.url[len(family) :])
                if grown or first != url:
                    self._spent.put(family, spent := (self._spent.get(family) or 0) + 1)
                    if spent > self._budget:
                        refusals[offer.url] = Refusal(Reason.BREEDING, family[-500:])
        return refusals

    def _has_only_grown(self, parent: str, before: str, child: str, after: str) -> bool:
        if len(after) <= len(before):
            return False
        self._generations.put(child, generation := (self._generations.get(parent) or 0) + 1)
        if _repeats(after) > _repeats(before):
            return generation >= _REPEATING
        return generation >= (_DESCENDING if unquote(after).count("/") > unquote(before).count("/") else _GROWING)


def _repeats(query: str) -> int:
    """How often it has been escaped again, or says a thing twice."""
    pairs = query.split("&")
    return len(_ESCAPED_AGAIN.findall(query)) + len(pairs) - len(set(pairs))

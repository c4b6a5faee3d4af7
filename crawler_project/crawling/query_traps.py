"""Spots queries that breed: those that only grow, and those whose variants keep giving what we have."""

import re
from itertools import takewhile
from urllib.parse import unquote

from crawler_project.crawling.findings import Findings
from crawler_project.extract import fingerprints
from crawler_project.store.recent import Recent
from crawler_project.store.records import Offer
from crawler_project.web import media
from crawler_project.web.roles import ASSET

_REMEMBERED = 50_000
_ESCAPED_AGAIN = re.compile(r"amp(?:;|%3B)|%25", re.I)
# Generations of growth after which a query is suspect: if it repeats itself, if not, and if it names a folder.
_REPEATING, _GROWING, _DESCENDING = 3, 6, 30


def may_breed(url: str, found: Findings) -> bool:
    path, mark, _ = url.partition("?")
    is_page = bool(mark) and found.capture.media_type in media.HTML
    return is_page and any(link.startswith(path + mark) for link in found.links.kinds)


class Suspects:
    """Only links from a path to itself are suspect, so a listing's real pages are still reached from one another."""

    def __init__(self) -> None:
        self._contents: Recent[str] = Recent(_REMEMBERED)  # forgetting one costs one more copy

    def among(self, offers: list[Offer], found: Findings, ancestors: list[str]) -> list[str]:
        """`ancestors` are the URL of the page that has the links, and then the ever shorter ones that led to it."""
        url = ancestors[0]
        family = url.partition("?")[0] + "?"
        others = (link for link, kind in found.links.kinds.items() if kind & ASSET or not link.startswith(family))
        content = family + fingerprints.of_content((found.dom or found).capture.body.read(), others)
        self._contents.put(content, first := self._contents.get(content) or url)
        generation = sum(1 for _ in takewhile(lambda earlier: earlier.startswith(family), ancestors))
        variants = (offer.url for offer in offers if offer.url.startswith(family) and not offer.roles & ASSET)
        start = len(family)
        return [link for link in variants if first != url or _has_only_grown(url[start:], link[start:], generation)]


def _has_only_grown(before: str, after: str, generation: int) -> bool:
    if len(after) <= len(before):
        return False
    if _repeats(after) > _repeats(before):
        return generation >= _REPEATING
    return generation >= (_DESCENDING if unquote(after).count("/") > unquote(before).count("/") else _GROWING)


def _repeats(query: str) -> int:
    """How often it has been escaped again, or says a thing twice."""
    pairs = query.split("&")
    return len(_ESCAPED_AGAIN.findall(query)) + len(pairs) - len(set(pairs))

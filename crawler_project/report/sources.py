"""Finds the lines on which a saved file names a URL. Only files with findings are read, and only for a report."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache, partial
from typing import NamedTuple
from urllib.parse import unquote

from crawler_project.extract import occurrences
from crawler_project.extract.attributes import is_usable_base
from crawler_project.extract.occurrences import Occurrence
from crawler_project.extract.tags import start_tags
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.readers.inbound import Link
from crawler_project.web import media, urls
from crawler_project.web.encoding import css_encoding, decode, html_encoding
from crawler_project.web.links import Links
from crawler_project.web.roles import ASSET, PAGE

_PAGES_REREAD, _PAGES_KEPT = 300, 8
_MOST_SEARCHES = 30  # in one file; for more URLs it is quicker to read all of its tags once


class Spot(NamedTuple):
    line: int | None = None  # both count from 1
    column: int | None = None
    text: str = ""


def anchor_name(fragment: str) -> str:
    return fragment.partition(":~:")[0].rstrip().replace("\t", "")


class SourceFile:
    """The file as it was served, which is what its author can mend. With `as_seen`, its DOM if it was rendered."""

    def __init__(self, catalogue: Catalogue, url: str, *, as_seen: bool = False) -> None:
        record = catalogue.by_url(url)
        record = record.as_seen if record and as_seen else record
        body = (record and catalogue.body(record)) or b""
        full_type = record.full_type if record else ""
        self._type = media.declared_type(full_type)
        self._is_markup = self._type in (*media.HTML, "image/svg+xml")
        self._encoding = html_encoding(body, full_type, url) if self._is_markup else css_encoding(body, full_type)
        self._text = decode(body, self._encoding)
        base = urls.resolve(occurrences.base_href(self._text) if self._is_markup else "", url, self._encoding)
        self._base = base if base and is_usable_base(base) else url
        self._lazy, self._identity = catalogue.plan.get("LAZY_ATTRIBUTES", ()), catalogue.identity
        self._searches = 0

    def spots(self, url: str, kinds: int = PAGE | ASSET) -> list[Spot]:
        """Every place that names `url`, in order. If `url` has a fragment, only those with that fragment."""
        found = self._by_words(url) or self._by_url.get(url) or self._guessed.get(url, [])
        found = [one for one in found if one.kind & kinds] or found
        return [self._spot(one.start, occurrences.link_text(self._text, one.tag) if one.tag else "") for one in found]

    def spot_of(self, name: str) -> Spot:
        """Of the page's `title` or `description`."""
        for tag in start_tags(self._text):
            if name == (occurrences.attribute_of(self._text, tag, "name").lower() if tag.name == "meta" else tag.name):
                return self._spot(tag.start)
        return Spot()

    def _by_words(self, url: str) -> list[Occurrence] | None:
        """Fast path: reads only the tags that contain the URL's fragment or its last path segment."""
        address, _, fragment = url.partition("#")
        name = address.partition("?")[0].rstrip("/").rpartition("/")[2]
        self._searches += 1
        if not self._is_markup or self._searches > _MOST_SEARCHES or not (fragment or name not in self._base):
            return None
        word = fragment or name
        escaped = re.sub("%..", lambda match: match[0].lower(), word)
        words = list(dict.fromkeys([word, escaped, unquote(word)]))
        return self._indexed(occurrences.in_html(self._text, self._lazy, words)).get(url)

    def _spot(self, start: int, text: str = "") -> Spot:
        line = bisect_right(self._line_starts, start)
        return Spot(line, start - self._line_starts[line - 1] + 1, text)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(r"\r\n?|\n", self._text))]

    @cached_property
    def _by_url(self) -> dict[str, list[Occurrence]]:
        if self._is_markup:
            return self._indexed(occurrences.in_html(self._text, self._lazy))
        return self._indexed(occurrences.in_css(self._text)) if self._type == "text/css" else {}

    @cached_property
    def _guessed(self) -> dict[str, list[Occurrence]]:
        return self._indexed(occurrences.in_any_text(self._text))

    def _indexed(self, seen: Iterable[Occurrence]) -> dict[str, list[Occurrence]]:
        links, found = Links(self._identity), defaultdict(list)

        @cache
        def name_of(address: str) -> str:
            """As the catalogue has it, or as it is written if it is no URL."""
            url = urls.resolve(address, self._base, self._encoding) or f"invalid:{address.strip()}"
            return (links.put(url, PAGE) or "").removeprefix("invalid:")

        for one in seen:
            address, _, fragment = one.href.partition("#")
            found[name_of(address)].append(one)
            if fragment:
                found[f"{name_of(address)}#{anchor_name(fragment)}"].append(one)
        return found


class Wordings:
    """The catalogue has only the visible text of a page's first link to each URL. The page itself has them all."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._source = lru_cache(_PAGES_KEPT)(partial(SourceFile, catalogue, as_seen=True))
        self._known: dict[tuple[str, str], list[str]] = {}

    def of(self, links: Iterable[Link]) -> list[Link]:
        """One link for each wording."""
        return [link._replace(text=text) for link in links for text in self._texts(link.page, link.url) or [link.text]]

    def _texts(self, page: str, url: str) -> Sequence[str | None]:
        if (page, url) not in self._known and self._source.cache_info().misses < _PAGES_REREAD:
            self._known[page, url] = list(
                dict.fromkeys(spot.text for spot in self._source(page).spots(url) if spot.text)
            )
        return self._known.get((page, url), [])

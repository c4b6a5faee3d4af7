"""Splits URLs into a page and its parameters, groups them by pattern, and describes how one varies another."""

import re
from base64 import urlsafe_b64encode
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from crawler_project.web import urls
from crawler_project.web.patterns import lazy

Pair = tuple[str, str]

FORMAT = "format in the path"  # the key of a suffix or a folder that acts as a parameter; no real key has spaces
_FORMAT = re.compile(r"\.(?:json|xml|csv|txt|rss|atom|md)$|/(?:print|printable|amp|embed)(?=/|$)")
_WORD = lazy(r"[a-z]{0,20}")
_SUFFIX = lazy(r"\.[a-z]{2,6}$")
_SCRIPT = lazy(r"\.(?:php|aspx?|ashx|jspx?|cgi|pl|cfm|do|action)$", re.I)
_PAGER_KEY = lazy(r"\w*page_?(?:no|num|number|index|id)?|paged|pg|pn|start|offset|skip|cursor|_?next", re.I)
_PAGER_LABEL = lazy(r"\W*(?:(?:next|prev|previous|older|newer)(?: \w+)?|[上下]一?[页頁]|[»›])\W*", re.I)
_LONGEST_PATTERN = 400  # characters; it is a key of an index
_REMEMBERED = 2000  # URLs; a base and its samples are split again for each of their siblings
_LONGEST_URL = 2000  # comparing two takes time that grows with the square of their parameters
_MOST_DROPPED = 12  # parameters that `shorter_forms` tries one by one


class Parts(NamedTuple):
    page: str  # the URL without its parameters, and without a last slash
    pairs: tuple[Pair, ...]


def may_be_view(url: str) -> bool:
    """Whether the URL has a parameter, which may only vary another page. A route such as `#/a?b` is a page."""
    return ("?" in url or bool(_FORMAT.search(url, 8))) and "#" not in url and len(url) <= _LONGEST_URL


@lru_cache(_REMEMBERED)
def parts_of(url: str) -> Parts:
    path, _, query = url.partition("?")
    pairs = [(key, value) for key, _, value in (pair.partition("=") for pair in re.split("[&;]", query) if pair)]
    if found := _FORMAT.search(path, len(urls.origin_of(url))):
        path, pairs = path[: found.start()] + path[found.end() :], [(FORMAT, found[0]), *pairs]
    return Parts(path.rstrip("/"), tuple(pairs))


def shorter_forms(url: str) -> list[str]:
    """The URL with one of its parameters left out, and with all of them left out."""
    path, _, query = url.partition("?")
    separator = "&" if "&" in query else ";"
    pairs, page = query.split(separator), parts_of(url).page
    queries = [separator.join(pairs[:place] + pairs[place + 1 :]) for place in range(min(len(pairs), _MOST_DROPPED))]
    forms = [f"{path}?{rest}" for rest in queries if rest] + [path, page, f"{page}/"]
    return [form for form in dict.fromkeys([*forms, f"{page}?{query}"]) if form != url]


def is_word(text: str) -> bool:
    """A plain word says what kind of thing a URL shows. Anything else is taken for a thing's name or number."""
    return bool(_WORD.fullmatch(text))


def kind_of_page(url: str) -> str:
    """The host and path with `*` for each name or number: /shop/green-tea_5/?a=1 gives /shop/*."""
    _, host, path = urls.split(parts_of(url).page)
    return (host + "/".join(map(_masked, path.split("/"))))[:_LONGEST_PATTERN]


def _masked(segment: str) -> str:
    stem = _SUFFIX.sub("", segment)
    return segment if is_word(stem) or _SCRIPT.search(segment) else "*" + segment[len(stem) :]


def pattern_of(url: str) -> str:
    """Its kind of page, and the names of its parameters."""
    keys = sorted({key for key, _ in parts_of(url).pairs})
    return f"{kind_of_page(url)}{'?' * bool(keys)}{'&'.join(keys)}"


def level_of(url: str) -> int:
    """How many parameters it has that are not empty, and at least one."""
    return sum(bool(value) for _, value in parts_of(url).pairs) or 1


class Variation(NamedTuple):
    """How `url` differs from another page, its `base`."""

    url: str
    base: str
    added: list[Pair]
    keys: list[str]  # of the parameters that were added, changed or dropped
    has_own_path: bool = False

    @property
    def level(self) -> int:
        return 1 if self.has_own_path else level_of(self.url)

    @property
    def name(self) -> str:
        """Shared by the URLs that vary one kind of page by the same parameters."""
        keys = [value for key, value in self.added if key == FORMAT] or self.keys
        return f"{kind_of_page(self.url)}?{'&'.join(keys)}"[:_LONGEST_PATTERN]

    @property
    def words(self) -> set[Pair]:
        """The parameters that say what kind of thing the URL shows, as `tab=reviews` does."""
        pairs = self.added if FORMAT in self.keys else parts_of(self.url).pairs
        return {pair for pair in pairs if is_word(pair[1]) or pair[0] == FORMAT}

    @property
    def is_one_step(self) -> bool:
        """Whether it changes one parameter at most. A filter also goes back to the first page."""
        return sum(not _PAGER_KEY.fullmatch(key) for key in self.keys) < 2

    def turns_the_page(self, label: str) -> bool:
        has_pagers_keys = bool(self.keys) and all(map(_PAGER_KEY.fullmatch, self.keys))
        return not self.has_own_path and (has_pagers_keys or bool(_PAGER_LABEL.fullmatch(label)))

    def is_held_by(self, link: str) -> bool:
        """Whether a link holds the page's whole address, as "Share", a way back and a counter's picture do."""
        target, as_base64 = urls.split(self.url)[2], link.replace("+", "-").replace("/", "_")
        encoded = (urlsafe_b64encode(address.encode()).decode().rstrip("=") for address in (self.url, target))
        if any(address in as_base64 for address in encoded):
            return True
        return link in (self.url, self.base) or unquote_plus(target) in unquote_plus(unquote(link)).partition("?")[2]

    def is_kept_by(self, link: str) -> bool:
        """Whether a link to the same path hands on what makes this variation, as its pager and its filters do."""
        ours, theirs = parts_of(self.url), parts_of(link)
        return ours.page == theirs.page and not set(self.added).isdisjoint(theirs.pairs)


def variation_of(url: str, base: str) -> Variation | None:
    """None if they are unrelated. A URL varies a page that has its path, or whose address it holds as a parameter."""
    ours, theirs = parts_of(url), parts_of(base)
    if ours.page != theirs.page:
        addresses = (unquote(base), unquote(urls.split(base)[2]))
        holding = [pair for pair in ours.pairs if unquote(unquote(pair[1])) in addresses]
        return Variation(url, base, holding, [holding[0][0]], has_own_path=True) if holding else None
    added, dropped = _without(ours.pairs, theirs.pairs), _without(theirs.pairs, ours.pairs)
    if formats := [pair for pair in added if pair[0] == FORMAT]:
        return Variation(url, base, formats, [FORMAT], has_own_path=True)
    # A form sends its empty fields too, which changes nothing beside a real choice.
    keys = {key for key, value in added + dropped if value} or {key for key, _ in added + dropped}
    return Variation(url, base, added, sorted(keys))


def _without(pairs: Sequence[Pair], others: Sequence[Pair]) -> list[Pair]:
    """A pair that is there twice is left once."""
    left = list(pairs)
    for pair in others:
        if pair in left:
            left.remove(pair)
    return left


def names_page(view: str, page: str) -> bool:
    """Whether a view's URL holds the name of this page, as /w?title=Tea&action=history holds that of /wiki/Tea."""
    (place, pairs), of_view = parts_of(page), parts_of(view)
    names = [value for _, value in pairs] or [urls.split(place)[2].rpartition("/")[2]]
    held = {unquote(part) for part in (*urls.split(of_view.page)[2].split("/"), *(value for _, value in of_view.pairs))}
    return view != page and (held.issuperset(map(unquote, names)) if any(names) else place == of_view.page)

"""Which pages to try a recipe on, and the patterns of those that it suits."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from rapidfuzz.distance import Prefix

from crawler_project.store.readers.catalogue import Record
from crawler_project.store.readers.selection import url_matches
from crawler_project.web import urls

_LAST_SEGMENT = re.compile(r"[^/]+(?=/?$)")


def _split(url: str) -> tuple[str, str]:
    """The path, and the query with its mark."""
    path, mark, query = url.removeprefix(urls.origin_of(url)).partition("?")
    return path, mark + query


def _form(url: str) -> str:
    path, query = _split(url)
    return re.sub(r"\d+", "0", _LAST_SEGMENT.sub(lambda last: "0" if last[0].isdigit() else "*", path)) + query[:3]


def depth_of(url: str) -> tuple[int, bool]:
    path, query = _split(url)
    return path.rstrip("/").count("/"), bool(query)


def are_siblings(url: str, other: str) -> bool:
    return _form(url) == _form(other)


def sample(pages: Iterable[Record], url: str, size: int) -> list[Record]:
    """Some of each form of URL on the same host, and first those nearest to `url`."""
    met: Counter[str] = Counter()

    def turn(page: Record) -> tuple[int, int]:
        met[form := _form(page.url)] += 1
        return met[form], -Prefix.similarity(url, page.url)

    host = urls.host_of(url)
    return heapq.nsmallest(size, (p for p in pages if p.url != url and urls.host_of(p.url) == host), key=turn)


def _escaped(text: str) -> str:
    return re.sub(r"[][\\.^$*+?{}|()]", r"\\\g<0>", text)


def _any_number(text: str) -> str:
    return re.sub(r"%[0-9A-F]{2}|(\d+)", lambda found: r"\d+" if found[1] else found[0], _escaped(text))


def _patterns(url: str) -> Iterator[str]:
    """From the widest to the narrowest."""
    path, query = _split(urls.readable(url))
    start = "//[^/]+"
    for slash in list(re.finditer("/", path))[1:]:
        if slash.end() < len(path):
            yield start + _any_number(path[: slash.end()])
    if query:
        yield start + _any_number(path + query.partition("=")[0])
    elif (last := _LAST_SEGMENT.search(path)) and last.start() > 1:
        yield f"{start}{_any_number(path[: last.start()])}[^/?]+{path[last.end() :]}$"
    yield f"{start}{_any_number(path + query)}$"
    yield f"{start}{_escaped(path + query)}$"


def patterns_for(alike: dict[str, set[str]], others: list[str]) -> list[str]:
    """URL patterns that cover the items of `alike`, match none of `others`, and are wide enough for untried pages."""
    chosen: list[re.Pattern[str]] = []
    for url in alike:
        # A page with one item may be the end of the list or that item's own page, so no pattern starts from it.
        if not chosen or (len(alike[url]) > 1 and not url_matches(chosen, url)):
            options = [*map(re.compile, _patterns(url)), re.compile(f"^{_escaped(url)}$")]
            fitting = (p for p in options if url_matches([p], url) and not any(url_matches([p], o) for o in others))
            chosen.append(next(fitting, options[-1]))
    items = {p.pattern: {item for url in alike if url_matches([p], url) for item in alike[url]} for p in chosen}
    kept = _without_repeats(items)
    met = {pattern: {url for url in alike if url_matches([re.compile(pattern)], url)} for pattern in kept}
    return [pattern for pattern in kept if not any(met[pattern] < met[other] for other in kept)]


def _without_repeats(items: dict[str, set[str]]) -> list[str]:
    """Keeps the first pattern, and others only if they add items. A blog lists each post by date, tag and author."""
    kept = list(items)[:1]
    known = items.pop(kept[0])
    while items := {pattern: own for pattern, own in items.items() if own - known}:
        kept.append(min(items, key=lambda pattern: len(items[pattern] & known) / len(items[pattern])))
        known |= items[kept[-1]]
    return kept

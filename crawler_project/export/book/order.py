"""The order in which a site's pages are read, and how they nest."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from crawler_project.export.book.clues import Clues

_INDEX_FILE = re.compile(r"(?<=/)(?:index|default)\.\w+$")
_DEEPEST = 5  # levels in the table of contents


class Page(NamedTuple):
    id: int
    url: str
    title: str
    date: str | None
    next: int | None
    is_archive: bool


def reading_order(pages: dict[int, Page], home: int, clues_of: Callable[[int], Clues]) -> list[tuple[Page, int]]:
    """Each chapter with its level, from 0. A blog's posts go by date, and its archives are left out."""
    linked = [pages[row] for row in _as_linked(pages, home, clues_of)]
    if _is_blog(pages):
        kept = (page for page in linked if not page.is_archive)
        return [(page, 0) for page in sorted(kept, key=lambda page: (not page.date, page.date or "", -page.id))]
    return list(_nested(_along_next_links(linked, pages), clues_of))


def _is_blog(pages: dict[int, Page]) -> bool:
    """A manual may date its pages too, but its "next" links pay no heed to the dates."""
    articles = [page for page in pages.values() if not page.is_archive]
    dates = {page.id: page.date for page in articles if page.date}
    steps = [(dates[page.id], dates[page.next]) for page in articles if page.id in dates and page.next in dates]
    later, earlier = sum(a < b for a, b in steps), sum(a > b for a, b in steps)
    is_by_date = min(later, earlier) * 10 <= len(steps) <= 2 * (later + earlier)
    return len(dates) * 2 >= len(articles) and len(set(dates.values())) > 2 and is_by_date


def _as_linked(pages: dict[int, Page], home: int, clues_of: Callable[[int], Clues]) -> Iterator[int]:
    """Each page belongs to the nearest page that links to it, and comes before that page's next."""
    children: defaultdict[int, list[int]] = defaultdict(list)
    met: set[int] = set()
    for top in (home, *pages):
        if top in met:
            continue
        met.add(top)
        waiting = deque([top])
        while waiting:
            parent = waiting.popleft()
            children[parent] = [row for row in clues_of(parent).links if row in pages and row not in met]
            met.update(children[parent])
            waiting.extend(children[parent])
        stack = [top]
        while stack:
            yield (row := stack.pop())
            stack += reversed(children.pop(row))


def _along_next_links(linked: list[Page], pages: dict[int, Page]) -> Iterator[Page]:
    """Pages that "next" links join stay together, from the first of them. The longest such run follows the home."""
    followers = {page.next for page in linked}
    # Of two pages with the same next, the one that follows another is part of the book's run.
    before = {page.next: page for page in sorted(linked[::-1], key=lambda page: page.id in followers)}
    placed: set[int] = set()
    runs: list[list[Page]] = []
    for first in linked:
        passed = {first.id}
        while runs and (earlier := before.get(first.id)) and earlier.id not in placed and earlier.id not in passed:
            passed.add((first := earlier).id)
        runs.append([])
        page: Page | None = first
        while page and page.id not in placed:
            placed.add(page.id)
            runs[-1].append(page)
            page = pages.get(page.next or 0) if before[page.next] is page else None
    is_main = [len(run) * 2 > len(linked) for run in runs]
    for place in sorted(range(len(runs)), key=lambda place: (place > 0, not is_main[place])):
        yield from runs[place]


def _nested(order: Iterator[Page], clues_of: Callable[[int], Clues]) -> Iterator[tuple[Page, int]]:
    yield next(order), 0  # all lies below the home, so it takes no level
    above: list[tuple[Page, Clues]] = []
    for page in order:
        clues = clues_of(page.id)
        while above and not _holds(*above[-1], page, clues):
            above.pop()
        yield page, min(len(above), _DEEPEST - 1)
        above.append((page, clues))


def _holds(parent: Page, of_parent: Clues, page: Page, clues: Clues) -> bool:
    if clues.up:
        return clues.up == parent.id
    folder = _INDEX_FILE.sub("", parent.url).removesuffix("/") + "/"
    return page.url.startswith(folder) or page.id in of_parent.listed

"""The order in which a site's pages are read, and how they nest."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator

from crawler_project.export.book.blog import posts_in_order
from crawler_project.export.book.clues import Clues
from crawler_project.export.book.drafts import Drafts, Page

_INDEX_FILE = re.compile(r"(?<=/)(?:index|default)(?:\.[\w-]+)+$")
_DEEPEST = 5  # levels in the table of contents


def reading_order(drafts: Drafts, home: int) -> list[tuple[Page, int]]:
    """Each chapter with its level, from 0."""
    linked = [drafts.pages[row] for row in _as_linked(drafts.pages, home, drafts.clues)]
    if posts := posts_in_order(drafts, linked):
        return [(page, 0) for page in posts]
    runs = list(_runs(linked, drafts.pages))
    # After the home's own run comes the body of the book, if one run has most of it. Loose pages come last.
    rest = sorted(runs[1:], key=lambda run: (len(run) * 2 <= len(linked), len(run) == 1))
    return list(_nested([page for run in (runs[0], *rest) for page in run], drafts.clues))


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


def _runs(linked: list[Page], pages: dict[int, Page]) -> Iterator[list[Page]]:
    """The pages that "next" links join, each run from its start."""
    followers = {page.next for page in linked}
    # Of two pages with the same next, the one that follows another is part of the book's run.
    before = {page.next: page for page in reversed(linked)}
    before |= {page.next: page for page in reversed(linked) if page.id in followers}
    placed: set[int] = set()
    for member in linked:
        run: list[Page] = []
        page = None if member.id in placed else _start_of_run(member, before)
        while page and page.id not in placed:
            placed.add(page.id)
            run.append(page)
            page = pages.get(page.next or 0) if before[page.next] is page else None
        if run:
            yield run


def _start_of_run(member: Page, before: dict[int | None, Page]) -> Page:
    """A ring starts where it is entered."""
    start = member
    while earlier := before.get(start.id):
        if earlier is member:
            return member
        start = earlier
    return start


def _nested(order: list[Page], clues_of: Callable[[int], Clues]) -> Iterator[tuple[Page, int]]:
    above: list[tuple[Page, Clues]] = []
    is_all_below_first = all(page.url.startswith(_folder_of(order[0])) for page in order[1:])
    for page in order:
        clues = clues_of(page.id)
        while above and not _holds(*above[-1], page, clues):
            above.pop()
        yield page, min(len(above), _DEEPEST - 1)
        if not (page is order[0] and is_all_below_first):  # the home takes no level
            above.append((page, clues))


def _folder_of(page: Page) -> str:
    return _INDEX_FILE.sub("", page.url).removesuffix("/") + "/"


def _holds(parent: Page, of_parent: Clues, page: Page, clues: Clues) -> bool:
    if clues.up:
        return clues.up == parent.id
    return page.url.startswith(_folder_of(parent)) or page.id in of_parent.listed

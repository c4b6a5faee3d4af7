"""Crawler traps that no single URL shows: families of similar URLs, and relative links that nest without end."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from crawler_project.web.reasons import Cause, Reason

_NUMBERED_SEGMENT = re.compile(r"(?<=/)[^/\d]*\d[^/]*")
# A large family loses priority: it is queued one level deeper for each this many members.
_QUERIES_A_LEVEL = 20
_PATHS_A_LEVEL = 200


def family_of(url: str) -> str | None:
    """All queries on one path are a family, and so are paths that differ only in numbered parts."""
    path, mark, _ = url.partition("?")
    if mark:
        return path[-500:] + "?"
    start = url.find("/", 8)
    shape, count = _NUMBERED_SEGMENT.subn("*", url[start:])
    return url[:start] + shape[:500] if count else None


@dataclass(frozen=True)
class Budgets:
    """How many members a family may have; 0 is no limit."""

    queries: int
    paths: int

    def refuse(self, family: str, members: int) -> Cause | None:
        limit, reason = (self.queries, Reason.VARIANTS) if family.endswith("?") else (self.paths, Reason.FAMILY)
        return Cause(reason, family) if 0 < limit <= members else None


def rank_penalty(family: str, members: int) -> int:
    """How many levels later than its depth the family's next member is fetched."""
    return members // (_QUERIES_A_LEVEL if family.endswith("?") else _PATHS_A_LEVEL)


_MOST_COMBINATIONS = 200  # paths that a page's relative links can build, at the nesting already reached
# Dates, map tiles and hashed folders legitimately use the same few names at every level.
_HONEST_NAME = re.compile(r"[^/\d]*+\d[^/]*+/|\w{1,2}/")
_HONEST_FAN = 10  # subfolders that a page must link to before such names are exempt


def nesting_links(page: str, links: Iterable[str]) -> list[str]:
    """The page's links to subfolders, if its own path already ends in a chain of those same folder names.

    A server may give one page for every path. With ten such links, millions of paths can be built before any folder
    name repeats, so the rule on repeats in `rules` is not enough.
    """
    folder = _folder(page)
    steps = {link: step for link in links if link.startswith(folder) and (step := _folder(link)[len(folder) :])}
    names = set(steps.values())
    if len(names) >= _HONEST_FAN:
        names = {name for name in names if not _HONEST_NAME.fullmatch(name)}
    levels = 0
    while len(names) > 1 and (step := next((name for name in names if folder.endswith("/" + name)), "")):
        folder, levels = folder[: -len(step)], levels + 1
        if levels > 1 and len(names) ** levels > _MOST_COMBINATIONS:
            return [link for link, step in steps.items() if step in names]
    return []


def _folder(url: str) -> str:
    path = url.partition("?")[0]
    return path[: path.rfind("/") + 1]

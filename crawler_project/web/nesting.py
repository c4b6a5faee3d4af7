"""Spots a page that a server gives for every path, whose relative links then nest without end.

With ten such links, millions of paths can be built before any folder name repeats, so the rule on
repeats in `rules` is not enough.
"""

import re
from collections.abc import Iterable

_MOST_COMBINATIONS = 200
# Dates, tiles and hashed folders use the same few names at every level, honestly.
_HONEST_NAME = re.compile(r"[^/\d]*+\d[^/]*+/|\w{1,2}/")
_HONEST_FAN = 10


def nesting_links(page: str, links: Iterable[str]) -> list[str]:
    """The links that lead further down, if the page's own path is a string of those very steps."""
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

"""Follows a chain of redirects, for the crawl and for readers alike."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

LONGEST = 30  # hops that a reader follows


def chain(start: T, step: Callable[[T], T | None], longest: int = LONGEST) -> list[T]:
    """`start`, and what `step` leads to until it gives None. A loop ends with the first member that comes twice."""
    members = [start]
    while len(members) <= longest and (target := step(members[-1])) is not None:
        members.append(target)
        if target in members[:-1]:
            break
    return members

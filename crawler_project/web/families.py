"""Families of look-alike URLs: facets, calendars and session ids breed them without end."""

import re
from dataclasses import dataclass

from crawler_project.web.reasons import Reason, Refusal

_NUMBERED_SEGMENT = re.compile(r"(?<=/)[^/\d]*\d[^/]*")
# A family gives way to the rest of the site by one level of depth for each so many members.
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

    def refuse(self, family: str, members: int) -> Refusal | None:
        limit, reason = (self.queries, Reason.VARIANTS) if family.endswith("?") else (self.paths, Reason.FAMILY)
        return Refusal(reason, family) if 0 < limit <= members else None


def rank_penalty(family: str, members: int) -> int:
    """How many levels later than its depth the family's next member is fetched."""
    return members // (_QUERIES_A_LEVEL if family.endswith("?") else _PATHS_A_LEVEL)

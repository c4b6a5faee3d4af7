"""RENDER=auto: learns for each family of pages whether a browser adds anything, and keeps sampling."""

import asyncio
import re
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from crawler_project.store.recent import Recent

_FIRST = 2  # pages of a family that are tried before any is passed over
_FORGOTTEN = 20  # pages in a row with no gain, after which a family that had one is sampled again
_LONGEST_GAP = 32  # pages passed over between samples; the gap starts at 4, and doubles with each that gains nothing


def family_of(url: str, scripts: frozenset[bytes]) -> str:
    """Pages in one top folder that have the same scripts."""
    parts = url.partition("?")[0].split("/")
    digest = zlib.crc32(b" ".join(sorted(scripts)))  # unlike hash(), stable across processes; it is stored
    return "/".join([parts[2], re.sub(r"\d+", "0", parts[3][:200]) if parts[4:] else "", str(digest)])


@dataclass
class Trial:
    wanted: bool
    gained: bool | None = None  # None if the browser failed


@dataclass
class _Family:
    owed: int = _FIRST  # pages still to render before sampling begins
    gains: bool = False
    gap: int = 4
    passed_over: int = 0
    deciding: asyncio.Lock = field(default_factory=asyncio.Lock)


class Families:
    def __init__(self) -> None:
        self._families: Recent[_Family] = Recent(5000)

    @asynccontextmanager
    async def trial(self, name: str) -> AsyncIterator[Trial]:
        """Says whether to render a page. Until rendering is known to help a family, its pages go one at a time."""
        self._families.put(name, family := self._families.get(name) or _Family())
        async with family.deciding:
            if not family.gains:
                trial = Trial(family.owed > 0 or family.passed_over >= family.gap)
                yield trial
                _learn(family, trial)
                return
        trial = Trial(True)
        yield trial
        _learn(family, trial)


def _learn(family: _Family, trial: Trial) -> None:
    if not trial.wanted:
        family.passed_over += 1
    elif trial.gained:
        family.gains, family.owed, family.gap, family.passed_over = True, _FORGOTTEN, 4, 0
    elif family.owed:
        family.owed -= 1
        family.gains &= family.owed > 0
    else:
        family.gap, family.passed_over = min(family.gap * 2, _LONGEST_GAP), 0

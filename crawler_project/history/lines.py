"""The difference between two texts, line by line."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from crawler_project.content.text.template import without_stamps

ADDED, REMOVED, KEPT = "+", "-", " "
_CONTEXT = 1  # unchanged lines on each side of a change
_MOST_PAIRS = 400_000_000
_LONGEST_STAMP = 160  # characters
# How a page tells when, or for whom, it was made. Any other date or code may be what the page is about.
_STAMP = re.compile(
    r"\b(?:generated|rendered|served|cached|last (?:updated|modified|built)|(?:server|current) time"
    r"|(?:request|session|trace|ray|build)[ -]id|token|nonce)\b|生成|更新[时於于]|最后更新|当前时间",
    re.I,
)


class Line(NamedTuple):
    sign: str
    text: str


Hunk = list[Line]


def hunks(old: str, new: str) -> list[Hunk]:
    """The passages that differ, each with the lines around it."""
    lines = list(_aligned(_lines(old), _lines(new)))
    changed = (place for place, line in enumerate(lines) if line.sign != KEPT)
    shown = {place + offset for place in changed for offset in range(-_CONTEXT, _CONTEXT + 1)}
    runs = groupby(enumerate(lines), lambda numbered: numbered[0] in shown)
    return [[line for _, line in run] for is_shown, run in runs if is_shown]


def _aligned(before: list[str], after: list[str]) -> Iterator[Line]:
    """Where a passage was rewritten, all that went comes before all that came."""
    i = j = 0
    for start, new_start, size in [*_common(before, after), (len(before), len(after), 0)]:
        yield from (Line(REMOVED, text) for text in before[i:start])
        yield from (Line(ADDED, text) for text in after[j:new_start])
        i, j = start + size, new_start + size
        yield from (Line(KEPT, text) for text in after[new_start:j])


def _common(before: list[str], after: list[str]) -> list[tuple[int, int, int]]:
    """The start in each, and the length, of the runs of lines that both have."""
    numbers: dict[str, int] = {}
    old, new = ([numbers.setdefault(_compared(line), len(numbers)) for line in lines] for lines in (before, after))
    # Indel gives the shortest difference, but needs a bit of memory for each pair of lines.
    measure = Indel if len(old) * len(new) <= _MOST_PAIRS else Levenshtein
    return [(block.a, block.b, block.size) for block in measure.opcodes(old, new).as_matching_blocks()]


def _lines(text: str) -> list[str]:
    return text.split("\n") if text else []


def _compared(line: str) -> str:
    return without_stamps(line) if len(line) < _LONGEST_STAMP and _STAMP.search(line) else line

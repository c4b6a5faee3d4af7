"""Joins the lines that were broken only to fit a page, so that a phrase can be found across them."""

import re
from collections.abc import Iterator
from unicodedata import east_asian_width

_NARROWEST = 40  # columns; shorter lines were broken on purpose
_FULL = 0.8  # of the usual width
ITEM = re.compile(r"[•●◦▪*–-]\s|\d+[.)、]\s|\d{4}-\d\d-\d\d")
LEADER = re.compile(r"\. ?\. ?\. ?\.")  # of an entry in a table of contents
ENDS = tuple(".!?:。！？：")


def unwrapped(lines: list[str]) -> Iterator[str]:
    lines = [stripped for line in lines if (stripped := line.strip())]
    widths = [_width(line) for line in lines]
    usual = max(_NARROWEST, sorted(widths)[len(widths) * 3 // 4]) if lines else 0
    pieces: list[str] = []
    for line, width, following in zip(lines, widths, [*lines[1:], ""], strict=False):
        pieces.append(line)
        is_full = width >= usual * (0.95 if line.endswith(ENDS) else _FULL) and not LEADER.search(line)
        runs_on = is_full or (width >= _NARROWEST and following[:1].islower() and not line.endswith(ENDS))
        if not following or not runs_on or ITEM.match(following):
            yield "".join(pieces)
            pieces = []
        elif not (is_wide(line[-1]) and is_wide(following[0])):  # Chinese has no space between words
            pieces.append(" ")


def is_wide(character: str) -> bool:
    return east_asian_width(character) in "WF"


def _width(line: str) -> int:
    """A character of three bytes is nearly always a wide one."""
    return (len(line) + len(line.encode(errors="replace"))) // 2

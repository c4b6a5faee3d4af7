"""What gives each line of a main text its meaning, beside its words: its headings, and its number among steps."""

import re
from collections import defaultdict, deque
from typing import NamedTuple

from crawler_project.text.blocks import Block, blocks_of
from crawler_project.text.model import MainText

_STEP, _ITEM = re.compile(r"[ >]*(\d+)\. "), re.compile(r"[ >]*- ")


class Context(NamedTuple):
    place: str = ""  # a line that moves out of it has changed
    is_whole: bool = False  # a heading, a table's row or a list's item, which means the same beside any neighbour


def contexts_of(text: MainText) -> list[Context]:
    """Plain text has lost what kind each line is, so that comes from the Markdown."""
    known, trail = defaultdict[str, deque[Context]](deque), dict[int, str]()
    for block in blocks_of(text.markdown):
        if block.kind == "heading":
            trail = {level: words for level, words in trail.items() if level < block.heading[0]}
        for line, context in zip(block.plain_lines, _within(block, "\t".join(trail.values())), strict=True):
            known[_letters(line)].append(context)
        if block.kind == "heading":
            trail[block.heading[0]] = block.heading[1]
    return [own.popleft() if (own := known.get(_letters(line))) else Context() for line in text.text.split("\n")]


def _letters(line: str) -> str:
    """The two forms set cells apart in different ways."""
    return "".join(filter(str.isalnum, line))


def _within(block: Block, headings: str) -> list[Context]:
    count = len(block.plain_lines)
    if block.kind == "code":
        return [Context(f"{headings}\t{number}") for number in range(count)]
    if step := _STEP.match(block.lines[0]):
        return [Context(f"{headings}\t{step[1]}")] * count
    is_item = count == 1 and bool(_ITEM.match(block.lines[0]))
    return [Context(headings, is_item or block.kind in ("heading", "table"))] * count

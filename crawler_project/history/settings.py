"""What gives each line of a main text its meaning, beside its words: its heading, and its number among steps."""

import re
from collections import defaultdict, deque

from crawler_project.text.blocks import blocks_of
from crawler_project.text.model import MainText

HEADING = "#"  # the setting of one, which names an item wherever that goes
_STEP = re.compile(r"[ >]*(\d+)\. ")


def settings_of(text: MainText) -> list[str]:
    headings, numbers, settings, above = set(text.headings), _numbers(text.markdown), [], ""
    for line in text.text.split("\n") if text.text else ():
        own = numbers.get(line)
        settings.append(HEADING if line in headings else f"{above} {own.popleft() if own else ''}")
        above = line if line in headings else above
    return settings


def _numbers(markdown: str) -> dict[str, deque[str]]:
    """Plain text has no numbers for its steps. The lines of code have an order too."""
    numbers = defaultdict[str, deque[str]](deque)
    for block in blocks_of(markdown):
        if block.kind == "code":
            for number, line in enumerate(block.plain_lines):
                numbers[line].append(str(number))
        elif step := _STEP.match(block.lines[0]):
            numbers[block.plain_lines[0].strip()].append(step[1])
    return numbers

"""Which words differ between lines, wherever the lines are broken."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from crawler_project.history.noise import Ignored, blanked

Span = tuple[int, int]  # of characters in a line
Marks = dict[int, list[Span]]  # by line

_MOST_PAIRS = 400_000_000
_HAN = "\u2e80-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # with kana: they have no spaces, so each is a word
_WORD = re.compile(rf"\d+(?:[.,:]\d+)+|[^\s!-/:-@\[-`{{-~\u2000-\u206f\uff00-\uffef{_HAN}]+|\S")
_HAN_CHARACTER = re.compile(f"[{_HAN}]")


class Word(NamedTuple):
    text: str
    line: int
    start: int


class Gap(NamedTuple):
    """A part of one sequence, and what stands in its place in the other. One may be empty."""

    old: range
    new: range


def words_of(lines: Iterable[tuple[int, str]], ignored: Ignored) -> list[Word]:
    return [Word(m[0], number, m.start()) for number, line in lines for m in _WORD.finditer(blanked(line, ignored))]


def gaps(before: Sequence[Hashable], after: Sequence[Hashable]) -> Iterator[Gap]:
    """What lies between the runs that both sequences have."""
    numbers: dict[Hashable, int] = {}
    old, new = ([numbers.setdefault(item, len(numbers)) for item in items] for items in (before, after))
    # Indel gives the shortest difference, but needs a bit of memory for each pair of items.
    fits = len(old) * len(new) <= _MOST_PAIRS
    edits = Indel.opcodes(old, new) if fits else Levenshtein.opcodes(old, new, score_hint=100)
    i = j = 0
    for block in edits.as_matching_blocks():  # the last is empty, and at the end of both
        if (i, j) != (block.a, block.b):
            yield Gap(range(i, block.a), range(j, block.b))
        i, j = block.a + block.size, block.b + block.size


def word_gaps(old: list[Word], new: list[Word]) -> list[Gap]:
    """Two rewritten Chinese phrases often share a character by chance, so one alone does not part them."""
    found: list[Gap] = []
    for gap in gaps([word.text for word in old], [word.text for word in new]):
        last = found[-1] if found else None
        if last and gap.old.start == last.old.stop + 1 and _HAN_CHARACTER.match(old[last.old.stop].text):
            found[-1] = Gap(range(last.old.start, gap.old.stop), range(last.new.start, gap.new.stop))
        else:
            found.append(gap)
    return found


def marks_of(words: list[Word], runs: Iterable[range]) -> Marks:
    marks: Marks = defaultdict(list)
    for run in runs:
        for place in run:
            text, line, start = words[place]
            if place > run.start and words[place - 1].line == line:
                marks[line][-1] = (marks[line][-1][0], start + len(text))
            else:
                marks[line].append((start, start + len(text)))
    return dict(marks)

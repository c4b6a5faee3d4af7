"""The difference between two texts: the removed and added lines, and the changed words in them."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel, Levenshtein

from crawler_project.history.context import Context
from crawler_project.history.noise import Ignored, blanked, compared, without_clocks

ADDED, REMOVED, KEPT = "+", "-", " "
_CONTEXT = 1  # unchanged lines on each side of a change
_NEAR = 50  # added lines on each side, among which a removed line's new wording is sought
_LIKE = 0.4  # the share of their words that two wordings of a line have in common
_FIRST_WORDS = 300  # words of each line that are compared for `_LIKE`
_VALUE = re.compile(r"\W*\d[\d\W]*(?:[^\W\d]{1,5})?")  # such as a price, which has its meaning from its neighbour
_AROUND = 70  # characters that are shown on each side of a changed word in a long line

Span = tuple[int, int]  # of characters in a line
Marks = dict[int, list[Span]]  # by line

_MOST_PAIRS = 400_000_000  # old items times new items; Indel needs one bit for each pair, so 50 MB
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


class Line(NamedTuple):
    sign: str
    text: str


class Hunk(list[Line]):
    """A passage that differs, with the lines around it."""

    page: int | None = None  # in a PDF
    part: str | None = None  # "links" or "title", if it is not of the text
    marks: Sequence[Sequence[Span]] = ()  # the changed words of each line

    @property
    def place(self) -> str | None:
        return self.part or (f"page {self.page}" if self.page else None)

    def shown(self) -> Iterator[tuple[str, list[tuple[str, bool]]]]:
        """Each line's sign, and its pieces with whether they changed. Long stretches that did not are shortened."""
        for (sign, text), spans in zip(self, self.marks, strict=True):
            cuts = [0, *(cut for span in spans for cut in span), len(text)]
            pieces = [(text[start:end], bool(n % 2)) for n, (start, end) in enumerate(pairwise(cuts))]
            if spans or sign == KEPT:
                pieces[::2] = [
                    (_shortened(piece, head=n > 0 or not spans, tail=n < len(spans) or not spans), False)
                    for n, (piece, _) in enumerate(pieces[::2])
                ]
            yield sign, [piece for piece in pieces if piece[0]]


def _shortened(text: str, *, head: bool, tail: bool) -> str:
    """Keeps the ends that are asked for, in whole words."""
    if len(text) < (head + tail + 1) * _AROUND:
        return text
    start = re.sub(r" \S{0,20}$", "", text[:_AROUND]) + " " if head else ""
    end = " " + re.sub(r"^\S{0,20} ", "", text[-_AROUND:]) if tail else ""
    return f"{start}…{end}"


class Side:
    """One of the two texts. `pages` has the first line and the number of each page, if it is a PDF."""

    def __init__(self, text: str, pages: Sequence[tuple[int, int]] = (), contexts: Sequence[Context] = ()) -> None:
        self.lines, self.pages = text.split("\n") if text else [], pages
        self.contexts = contexts or [Context()] * len(self.lines)
        self.steady = list(self.lines)  # without the view counters that the page's layout shows
        self.keys: list[str] = []  # what is compared of each line
        self.marks: Marks = {}

    def page_of(self, line: int) -> int | None:
        return self.pages[bisect_right(self.pages, line, key=lambda page: page[0]) - 1][1] if self.pages else None


class _Row(NamedTuple):
    sign: str
    side: Side
    line: int
    at: int  # the line of the new text at which it is shown


class Difference:
    def __init__(self, old: Side, new: Side, ignored: Ignored = ()) -> None:
        self._old, self._new, self._ignored = old, new, ignored
        self._removed = dict.fromkeys(range(len(old.lines)), 0)  # each with the line of the new text that follows it
        self._added = dict.fromkeys(range(len(new.lines)), 0)  # each with the first line of its passage
        if old.lines and new.lines:
            self._align()
            self._drop_moved()
        if self._removed and self._added and old.pages and new.pages:
            self._drop_reflowed()
        elif self._removed and self._added:
            self._mark_reworded()

    def hunks(self, context: int = _CONTEXT) -> list[Hunk]:
        """In a rewritten passage, removed lines come before added ones. No hunk spans two pages of a PDF."""
        rows = [_Row(REMOVED, self._old, line, at) for line, at in self._removed.items()]
        rows += [_Row(ADDED if n in self._added else KEPT, self._new, n, n) for n in range(len(self._new.lines))]
        rows.sort(key=lambda row: row.at)
        changed = (place for place, row in enumerate(rows) if row.sign != KEPT)
        shown = {place + offset for place in changed for offset in range(-context, context + 1)}
        runs = groupby(enumerate(rows), lambda pair: (pair[0] in shown, self._new.page_of(pair[1].at)))
        passages = ([row for _, row in run] for (is_shown, _), run in runs if is_shown)
        return [_hunk(rows) for rows in passages if any(row.sign != KEPT for row in rows)]

    def _align(self) -> None:
        old, new, key = self._old, self._new, cache(lambda line: compared(line, self._ignored))
        old.keys, new.keys = list(map(key, old.steady)), list(map(key, new.steady))
        _mark_replaced(old.keys, new.keys, old.contexts)
        self._unlike = _unlike_places(old, new, key)
        found = list(gaps(old.keys, new.keys))
        self._removed = {line: gap.new.start for gap in found for line in gap.old if old.keys[line]}
        self._added = {line: gap.new.start for gap in found for line in gap.new if new.keys[line]}

    def _drop_moved(self) -> None:
        """Ignores lines that only moved. A bare value such as a price must have moved together with a neighbour."""
        neighbours = set(pairwise(self._old.keys))
        keys = self._new.keys
        movable = [
            line
            for line in self._added
            if not _VALUE.fullmatch(keys[line]) or neighbours.intersection(pairwise(keys[max(line - 1, 0) : line + 2]))
        ]
        for old_form, new_form in ((str, str), (without_clocks, str), (str, without_clocks)):
            self._drop_equal(movable, old_form, new_form)

    def _drop_equal(self, added: list[int], old_form: Callable[[str], str], new_form: Callable[[str], str]) -> None:
        removed = defaultdict[tuple[str, str], deque[int]](deque)
        old, new = self._old.keys, self._new.keys
        for line in self._removed:
            removed[old_form(old[line]), self._unlike[0][line]].append(line)
        for line in added:
            if line in self._added and (same := removed.get((new_form(new[line]), self._unlike[1][line]))):
                del self._removed[same.popleft()], self._added[line]

    def _drop_reflowed(self) -> None:
        """Ignores lines of a PDF that were only wrapped differently, by comparing words instead of lines."""
        old, new = (words_of(enumerate(side.lines), self._ignored) for side in (self._old, self._new))
        if not (old and new):
            return
        found = [gap for gap in word_gaps(old, new) if not _is_hyphenation(gap, old, new)]
        removed: dict[int, int] = {}
        added: set[int] = set()
        for gap in found:
            old_lines, new_lines = _lines_at(gap, old, new)
            at = min(new_lines, default=new[gap.new.start].line if gap.new.start < len(new) else len(self._new.lines))
            removed |= {line: at for line in sorted(old_lines) if line in self._removed and line not in removed}
            added |= new_lines
        self._removed, self._added = removed, {line: at for line, at in self._added.items() if line in added}
        self._mark(old, new, found)

    def _mark_reworded(self) -> None:
        """Pairs each removed line with the added one that is most like it, and shows it there."""
        old = {line: words_of([(line, self._old.lines[line])], self._ignored) for line in self._removed}
        new = {line: words_of([(line, self._new.lines[line])], self._ignored) for line in self._added}
        for before, after in self._likely_pairs(old, new):
            if before in old and after in new:
                self._removed[before] = self._added[after]
                words = old.pop(before), new.pop(after)
                self._mark(*words, word_gaps(*words))

    def _likely_pairs(self, old: dict[int, list[Word]], new: dict[int, list[Word]]) -> list[tuple[int, int]]:
        """The most alike first."""
        added, scored = list(new), []
        wordings = [[word.text for word in words[:_FIRST_WORDS]] for words in new.values()]
        passed: defaultdict[int, int] = defaultdict(int)  # the removed lines of each passage so far
        for line, at in self._removed.items():
            start = max(min(bisect_left(added, at) + passed[at], len(added)) - _NEAR, 0)
            passed[at] += 1
            wording, near = [word.text for word in old[line][:_FIRST_WORDS]], wordings[start : start + 2 * _NEAR]
            best = process.extract(wording, near, scorer=Indel.normalized_similarity, score_cutoff=_LIKE)
            # A line that is the same, as a price may be, has moved to another item.
            scored += [
                (-score, line, added[start + place])
                for words, score, place in best
                if words != wording or len(words) > 3
            ]
        return [(before, after) for _, before, after in sorted(scored)]

    def _mark(self, old: list[Word], new: list[Word], found: list[Gap]) -> None:
        self._old.marks |= marks_of(old, (gap.old for gap in found))
        self._new.marks |= marks_of(new, (gap.new for gap in found))


def _unlike_places(old: Side, new: Side, key: Callable[[str], str]) -> list[list[str]]:
    """For each side, the place of each line that the other side does not have as often in that place."""
    sides = [list(zip(side.keys, (key(one.place) for one in side.contexts), strict=True)) for side in (old, new)]
    before, after = map(Counter, sides)
    return [[pair[1] if before[pair] != after[pair] else "" for pair in side] for side in sides]


def _mark_replaced(old: list[str], new: list[str], contexts: Sequence[Context]) -> None:
    """Where two items have swapped a line, such as "In stock" and "Sold out", makes its keys match no other."""
    before, after = _by_slot(old), _by_slot(new)
    pairs = sorted((before[slot], after[slot]) for slot in before.keys() & after.keys())
    pairs = [(i, j) for i, j in pairs if old[i] != new[j] and old[i] and new[j] and not contexts[i].is_whole]
    left, came = {old[i] for i, _ in pairs}, {new[j] for _, j in pairs}
    swapped = [(i, j) for i, j in pairs if old[i] in came and new[j] in left]
    if all(first[1] < second[1] for first, second in pairwise(swapped)):  # or else the items themselves have moved
        for i, j in swapped:
            old[i], new[j] = f"{old[i]}\n-", f"{new[j]}\n+"


def _by_slot(keys: list[str]) -> dict[tuple[str, int, str], int]:
    """Each line by the last one before it that is unique, as an item's name is; how far that is; and the next line."""
    counts, slots, named = Counter(keys), {}, -1
    for line, following in enumerate([*keys[1:], ""]):
        slots[keys[named] if named >= 0 else "", line - named, following] = line
        named = line if counts[keys[line]] == 1 else named
    return slots


def _is_hyphenation(gap: Gap, old: list[Word], new: list[Word]) -> bool:
    before, after = ([words[place].text for place in run] for words, run in ((old, gap.old), (new, gap.new)))
    whole = "".join(before).replace("-", "")
    return "-" in before + after and whole.isalpha() and whole == "".join(after).replace("-", "")


def _lines_at(gap: Gap, old: list[Word], new: list[Word]) -> tuple[set[int], set[int]]:
    """The old and the new lines that a gap touches. A pure insertion or deletion changes the line on both sides."""
    before, after = {old[place].line for place in gap.old}, {new[place].line for place in gap.new}
    if not (before and after):
        for i, j in ((gap.old.start - 1, gap.new.start - 1), (gap.old.stop, gap.new.stop)):
            if 0 <= i < len(old) and 0 <= j < len(new) and (old[i].line in before or new[j].line in after):
                return before | {old[i].line}, after | {new[j].line}
    return before, after


def _hunk(rows: list[_Row]) -> Hunk:
    hunk = Hunk(Line(row.sign, row.side.lines[row.line]) for row in rows)
    hunk.marks = [() if row.sign == KEPT else row.side.marks.get(row.line, ()) for row in rows]
    first = next(row for sign in (ADDED, REMOVED) for row in rows if row.sign == sign)
    hunk.page = first.side.page_of(first.line)
    return hunk


def words_of(lines: Iterable[tuple[int, str]], ignored: Ignored) -> list[Word]:
    return [Word(m[0], number, m.start()) for number, line in lines for m in _WORD.finditer(blanked(line, ignored))]


def gaps(before: Sequence[Hashable], after: Sequence[Hashable]) -> Iterator[Gap]:
    """What lies between the runs that both sequences have."""
    numbers: dict[Hashable, int] = {}
    old, new = ([numbers.setdefault(item, len(numbers)) for item in items] for items in (before, after))
    # Indel gives the shortest difference, but needs one bit of memory for each pair of items.
    fits = len(old) * len(new) <= _MOST_PAIRS
    edits = Indel.opcodes(old, new) if fits else Levenshtein.opcodes(old, new, score_hint=100)
    i = j = 0
    for block in edits.as_matching_blocks():  # the last is empty, and at the end of both
        if (i, j) != (block.a, block.b):
            yield Gap(range(i, block.a), range(j, block.b))
        i, j = block.a + block.size, block.b + block.size


def word_gaps(old: list[Word], new: list[Word]) -> list[Gap]:
    """The gaps between two lists of words. Gaps one Chinese character apart are merged, as it may match by chance."""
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

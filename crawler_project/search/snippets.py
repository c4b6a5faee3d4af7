"""Marks the words of a query in a text, and cuts out the piece that best shows why a page matched."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from crawler_project.search import words
from crawler_project.search.passages import Passage
from crawler_project.search.query import Term
from crawler_project.text.blocks import blocks_of
from crawler_project.web.text import printable

_WIDTH = 220  # characters; half as many in a wide script
_PROSE = 70  # the width of a line that reads as a sentence and not as a heading
_NEAR, _THEN, _MOST_FORMS = 120, 30, 30  # of a place

Span = tuple[int, int]


class Marked(NamedTuple):
    text: str
    marks: list[Span]  # sorted, and not overlapping

    def pieces(self) -> Iterator[tuple[str, bool]]:
        """The whole text in stretches, each with whether it is marked."""
        position = 0
        for start, end in self.marks:
            yield self.text[position:start], False
            yield self.text[start:end], True
            position = end
        yield self.text[position:], False


class Place(NamedTuple):
    """Where a page is to open. It is named by its text, since a heading may have no id."""

    under: list[str]  # the headings and the label above it, which tell apart sections that begin alike
    near: str  # the text that starts there; empty for the top of the page
    then: str  # the text after that, which a copy of it may lack
    forms: list[str]  # the words to mark, as the page writes them

    @classmethod
    def of(cls, under: Iterable[str], lines: list[str], whole: Marked) -> "Place":
        """`lines` start at the place."""
        forms = dict.fromkeys(piece.lower()[:_NEAR] for piece, is_match in whole.pieces() if is_match)
        near = printable("".join(lines[:1]))[:_NEAR]
        then = printable(" ".join(lines[:3]))[len(near) :][:_THEN]
        return cls([heading[:_NEAR] for heading in under], near, then, list(forms)[:_MOST_FORMS])


def width_of(text: str) -> int:
    """About how many columns it takes. A Chinese character has three bytes, and takes two."""
    return (len(text) + len(text.encode(errors="replace"))) // 2


def matches(text: str, terms: Iterable[Term]) -> dict[Term, list[Span]]:
    """The terms that the text has, and where."""
    present = {*words.tokens(text), *" ".join(words.spaced_parts(words.pieces_of(text))).split()}
    likely = [term for term in terms if term.open_ended or term.tokens[-1] in present]  # locating is far slower
    located = list(words.located_tokens(text)) if likely else []
    return {term: spans for term in likely if (spans := list(_spans(text, located, term)))}


def marked(text: str, terms: Iterable[Term]) -> Marked:
    merged: list[Span] = []
    for start, end in sorted(span for spans in matches(text, terms).values() for span in spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return Marked(text, merged)


def _spans(text: str, located: list[tuple[str, int, int]], term: Term) -> Iterator[Span]:
    *leading, last = term.tokens
    for place, (token, start, end) in enumerate(located):
        if token == last or (term.open_ended and token.startswith(last)):
            first = place - len(leading)
            if first >= 0 and [found for found, _, _ in located[first:place]] == leading:
                pair = len(last) == 2 and words.is_unspaced(last) and place + 1 < len(located)
                yield located[first][1], located[place + pair][2]
        elif not leading and last in words.identifier_parts(text[start:end]):
            yield start, end


def snippet_of(passage: Passage, terms: Collection[Term]) -> tuple[Marked, Place, int]:
    """From the first line with the most of the query; prose before headings and lists. Also its block's number."""
    blocks = list(blocks_of(passage.text))
    numbered = [(n, line) for n, block in enumerate(blocks) for line in map(printable, block.plain_lines) if line]
    numbers, lines = [number for number, _ in numbered] or [0], [line for _, line in numbered] or [""]
    found = [matches(line, terms) for line in lines]
    held = [sum(len(term.tokens) for term in some) for some in found]
    best = max(range(len(lines)), key=lambda n: (held[n], bool(held[n]) and width_of(lines[n]) >= _PROSE))
    shown = marked(f"{lines[best]} {' '.join(lines[best + 1 :])[:_WIDTH]}".strip(), terms)
    near = [lines[best][shown.marks[0][0] :], *lines[best + 1 :]] if shown.marks else []
    labels = [line for number, line in numbered[:best] if blocks[number].label and line not in passage.headings]
    with_words = "\n".join(line for line, some in zip(lines, found, strict=True) if some)
    return _shortened(shown), Place.of(passage.headings + labels[-1:], near, marked(with_words, terms)), numbers[best]


def _shortened(passage: Marked) -> Marked:
    text, marks = passage
    wide = sum(map(words.is_unspaced, text[:_WIDTH])) * 3 > len(text[:_WIDTH])
    width = _WIDTH // 2 if wide else _WIDTH
    first_start, first_end = marks[0] if marks else (0, 0)
    start = 0 if first_end < width * 2 // 3 else max(first_start - width // 4, 0)
    if start and not wide:
        start = text.find(" ", start, first_start) + 1 or start
    end = min(start + width, len(text))
    if end < len(text) and not wide and (space := text.rfind(" ", max(first_end, start + width // 2), end)) > 0:
        end = space
    before, after = "…" * (start > 0), "…" * (end < len(text))
    shift = len(before) - start
    kept = [(a + shift, min(b, end) + shift) for a, b in marks if a < end]
    return Marked(before + text[start:end] + after, kept)

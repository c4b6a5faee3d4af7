"""The passage of a page that best shows why it matched."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from crawler_project.search import words
from crawler_project.search.query import Term
from crawler_project.web.text import printable

_WIDTH = 220  # characters; half as many in a wide script
_PLACES = 40  # occurrences of each term that are considered
_PROSE = 12  # tokens in a line that reads as a sentence and not as a heading
_LINES_AFTER = 8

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


def marked(text: str, terms: list[Term]) -> Marked:
    located = list(words.located_tokens(text))
    spans = sorted(span for term in terms for span in _spans(text, located, term))
    merged: list[Span] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return Marked(text, merged)


def snippet(text: str, tokens: str, terms: list[Term]) -> Marked:
    """`text` and `tokens` are a page's, line for line."""
    return snippet_at(text, matching_line(text, tokens, terms) or 0, terms)


def matching_line(text: str, tokens: str, terms: list[Term]) -> int | None:
    """None if only the title matches."""
    first = _best_line(tokens, terms)
    return _line_with_part(text, terms[0]) if first is None and terms else first


def snippet_at(text: str, first: int, terms: list[Term]) -> Marked:
    lines = text.split("\n", first + _LINES_AFTER)
    passage = " ".join([lines[first], " ".join(lines[first + 1 : first + _LINES_AFTER])[:_WIDTH]])
    return _excerpt(marked(printable(passage), terms))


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


def _best_line(tokens: str, terms: list[Term]) -> int | None:
    """The first line with the most of the query; prose before headings and lists of contents."""
    held: defaultdict[int, set[Term]] = defaultdict(set)
    lengths = {}
    for term in terms:
        line = position = 0
        for start in islice(_places(tokens, term), _PLACES):
            line += tokens.count("\n", position, start)
            position = start
            held[line].add(term)
            end = tokens.find("\n", start)
            lengths[line] = tokens.count(" ", tokens.rfind("\n", 0, start) + 1, end if end >= 0 else None) + 1

    def merit(line: int) -> tuple[int, bool, int]:
        return sum(len(term.tokens) for term in held[line]), lengths[line] >= _prose(terms), -line

    return max(held, key=merit, default=None)


def _prose(terms: list[Term]) -> int:
    return _PROSE * (2 if words.is_unspaced(terms[0].tokens[0]) else 1)


def _places(tokens: str, term: Term) -> Iterator[int]:
    # The token's start is checked afterwards: a pattern that begins with a lookbehind is far slower.
    pattern = r" \n?".join(map(re.escape, term.tokens)) + ("" if term.open_ended else r"(?!\S)")
    starts = (match.start() for match in re.finditer(pattern, tokens))
    return (start for start in starts if not tokens[start - 1 : start].strip())


def _line_with_part(text: str, term: Term) -> int | None:
    """For a match within an identifier."""
    lowered = text.lower()
    return lowered.count("\n", 0, start) if (start := lowered.find(term.tokens[0])) >= 0 else None


def _excerpt(passage: Marked) -> Marked:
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

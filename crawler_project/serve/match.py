"""Marks a result's match on the page that it opens. Saved pages run no scripts, so the server does it."""

import html
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import NamedTuple, Self
from urllib.parse import urlencode

from rapidfuzz.fuzz import partial_ratio_alignment

from crawler_project.extract.tags import Edit, Tag, attributes, edited
from crawler_project.search.query import parse
from crawler_project.search.question import terms_of
from crawler_project.search.snippets import Marked, Span, marked
from crawler_project.web.markup import ATTRIBUTE, COMMENT, NAME, TAG_END

_ID = "sitecrawl-match"
_NEAR, _BEFORE = 120, 30  # characters that name the place, and how many of them come before the match
_REACH = 50_000  # characters that are marked on each side of the place
_MARK = '<mark style="all: unset; color: #000; background: #ffe066">{}</mark>'
# The margin keeps the place clear of a fixed header, and shows the heading above it.
_ANCHOR = f'<span id="{_ID}" style="all: unset; scroll-margin: 30vh"></span>'
_TAG = re.compile(rf"{COMMENT}|<(?P<end>/?)(?P<name>{NAME}){ATTRIBUTE}*+{TAG_END}|\Z", re.S)
_PIECE = re.compile(r"\S++(?:\s\S++)*+|\s++")
_WITHIN_A_LINE = frozenset(
    """a abbr b bdi bdo big cite code del dfn em font i ins kbd mark q s samp small span strong sub sup time tt u var
    wbr""".split()  # noqa: SIM905
)
# A mark in these would show as markup, or not at all.
_END_OF_UNMARKED = {
    name: re.compile(rf"</{name}[\s/>]|\Z", re.I)
    for name in "script style title textarea xmp iframe noframes select template svg math".split()  # noqa: SIM905
}


class Match(NamedTuple):
    """A search match to highlight. Its place is given by the nearby text, since a heading may have no id."""

    query: str
    near: str  # the text at the place; empty if only the title matched
    loose: bool  # each word of the query counts by itself

    @classmethod
    def of_snippet(cls, query: str, snippet: Marked, loose: bool) -> Self:
        near = snippet.text[max(snippet.marks[0][0] - _BEFORE, 0) :] if snippet.marks else ""
        return cls(query, near.strip("…"), loose)

    @classmethod
    def named_by(cls, arguments: Mapping[str, str]) -> Self | None:
        query = arguments.get("q")
        return cls(query, arguments.get("near", "")[:_NEAR], "loose" in arguments) if query else None

    def link(self, path: str, page: int | None = None) -> str:
        """`page` is a PDF's."""
        near = " ".join(self.near.split())[:_NEAR]
        arguments = {"q": self.query, "near": near, "loose": int(self.loose), "page": page}
        query_string = urlencode({name: value for name, value in arguments.items() if value})
        return f"{path}?{query_string}" + f"#{_ID}" * bool(near)

    def shown_in(self, source: str) -> str:
        """The HTML with the words marked, an anchor at the place, and the `<details>` around them open."""
        runs = list(_runs(source))
        text = re.sub(r"\s", " ", "".join(run.text for run in runs))
        return edited(source, set(_edits(source, runs, *self._found_in(text))))

    def _found_in(self, text: str) -> tuple[list[Span], int | None]:
        """The spans to highlight, and the offset to scroll to."""
        start = text.find(self.near)
        if start < 0:  # the main text leaves out some of a page, such as the signs beside its headings
            alike = partial_ratio_alignment(self.near, text)
            start = alike.dest_start if alike else 0
        terms = terms_of(self.query) if self.loose else parse(self.query).terms(loose=False)
        first = max(start - _REACH, 0)
        marks = [(first + a, first + b) for a, b in marked(text[first : start + _REACH], terms).marks]
        place = next((a for a, b in marks if b > start and a < start + len(self.near)), start)
        return marks, place if self.near else None


class _Run(NamedTuple):
    """Some text that no tag interrupts."""

    start: int  # in the source
    end: int
    text: str
    details: tuple[Tag, ...]  # those around it


def _runs(source: str) -> Iterator[_Run]:
    """The text as it reads: one space stands for many, and for the edge of a block."""
    details: tuple[Tag, ...] = ()
    position, is_spaced = 0, True
    while position < len(source) and (tag := _TAG.search(source, position)):
        for piece in _PIECE.finditer(source, position, tag.start()):
            if not (piece[0].isspace() and is_spaced):
                text = " " if piece[0].isspace() else html.unescape(piece[0])
                yield _Run(*piece.span(), text, details)
                is_spaced = text[-1:].isspace()
        position, name = tag.end(), (tag["name"] or "").lower()
        if name and name not in _WITHIN_A_LINE and not is_spaced:
            yield _Run(position, position, " ", details)
            is_spaced = True
        if name == "details":
            details = details[:-1] if tag["end"] else (*details, Tag(name, *tag.span(), position))
        elif name in _END_OF_UNMARKED and not (tag["end"] or tag[0].endswith("/>")):
            closing = _END_OF_UNMARKED[name].search(source, position)
            position = closing.start() if closing else position


def _edits(source: str, runs: list[_Run], marks: list[Span], place: int | None) -> Iterator[Edit]:
    ends = [end for _, end in marks]
    for run, start in zip(runs, accumulate((len(run.text) for run in runs), initial=0), strict=False):
        end = start + len(run.text)
        if not run.text.strip():  # between a table's cells, an element would be moved out of the table
            continue
        touching = marks[bisect_right(ends, start) : bisect_right(ends, end) + 1]
        own = [(max(a, start) - start, min(b, end) - start) for a, b in touching if a < end]
        anchor = None
        if place is not None and place < end:
            anchor, place = max(place - start, 0), None
        if own or anchor is not None:
            yield run.start, run.end, _markup(Marked(run.text, own), anchor)
            closed = (tag.start + len("<details") for tag in run.details if "open" not in attributes(source, tag))
            yield from ((after_name, after_name, ' open=""') for after_name in closed)


def _markup(text: Marked, anchor: int | None) -> str:
    parts, position = [], 0
    for piece, is_match in text.pieces():
        if anchor is not None and position <= anchor < position + len(piece):
            parts.append(_ANCHOR)
        parts.append((_MARK if is_match else "{}").format(html.escape(piece, quote=False)))
        position += len(piece)
    return "".join(parts)

"""The part of a passage that answers a question: from its best sentence on, and short enough for a phone."""

from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import NamedTuple

from crawler_project.search.passages import Passage, body_of, dedented, trail_of
from crawler_project.search.query import Term
from crawler_project.search.question import terms_of
from crawler_project.search.ranking import Terms
from crawler_project.search.snippets import Place, marked, matches, width_of
from crawler_project.text.blocks import Block, blocks_of, parts_of, sentences_of, without_containers

# In columns: what is shown, what may come before the best sentence, a rest that is not worth hiding, and a short line.
_ROOM, _LEAD, _REST, _LINE = 350, 100, 150, 35
_CODE = 500  # characters of code that are shown together
_AGAIN = 0.2  # what a word counts if a heading or a label above has it already


class Excerpt(NamedTuple):
    markdown: str
    whole: str  # the passage below its headings; empty if `markdown` is all of that
    place: Place


class _Piece(NamedTuple):
    """A sentence, a table's row, some code, or a label."""

    block: Block  # that it is of
    markdown: str
    text: str

    @property
    def width(self) -> int:
        return max(width_of(self.text), _LINE * (self.text.count("\n") + (self.block.kind != "prose")))

    @property
    def leads_on(self) -> bool:
        return self.block.kind == "prose" and self.text.rstrip().endswith((":", "："))


def excerpt_of(passage: Passage, terms: Terms) -> Excerpt:
    blocks = body_of(passage)
    pieces = [piece for block in blocks for piece in _pieces(block)]
    if not pieces:
        return Excerpt("", "", Place.of(passage.headings[:-1], passage.headings[-1:], marked("", ())))
    best = _best(passage, pieces, terms)
    labels = [number for number in range(best + 1) if pieces[number].block.label][-1:]
    start = _start(pieces, best, labels[0] if labels else 0)
    shown = sorted(
        {*labels, *range(start, _end(pieces, start, best, pieces[labels[0]].block.label if labels else None))}
    )
    near = [piece.text for piece in pieces[best:]]
    under = passage.headings + [pieces[label].text for label in labels if label != best]
    text = marked("\n".join(passage.headings[-1:] + [piece.text for piece in pieces]), terms)
    whole = _joined(blocks) if len(shown) < len(pieces) else ""
    return Excerpt(_joined(list(_blocks(pieces, shown))), whole, Place.of(under, near, text))


def _pieces(block: Block) -> Iterator[_Piece]:
    if block.kind == "table" and block.lines[2:]:
        yield from (_Piece(block, *row) for row in zip(block.lines[2:], block.plain_lines[1:], strict=True))
        return
    if block.kind == "prose" and not block.label:
        parts = sentences_of(block.text)
    else:
        parts = list(parts_of(block, _CODE)) if block.kind == "code" else [block.text]
    for part in parts:
        yield _Piece(block, part, "\n".join(block._replace(lines=part.rstrip().split("\n")).plain_lines))


def _best(passage: Passage, pieces: list[_Piece], terms: Terms) -> int:
    """The first piece that has the most of the question, with the label above it. What the headings say is known."""
    known, labelled, merits = matches("\n".join(trail_of(passage)), terms).keys(), set[Term](), []
    for number, piece in enumerate(pieces):
        own = set(matches(piece.text, terms))
        labelled = own if piece.block.label else labelled
        if number == 0 and passage.headings:
            own |= _as_asked(passage.headings[-1], terms)
        new = (own | labelled) - known
        merits.append(sum(terms[term] * ((term in new) + _AGAIN * (term in own)) for term in own | new))
    return merits.index(max(merits))


def _as_asked(heading: str, terms: Terms) -> set[Term]:
    """Its terms, if it says little else. It is then the question, and the answer starts right below it."""
    found = set(matches(heading, terms))
    return found if len(found) * 2 > sum(weight == 1 for weight in terms_of(heading).values()) else set()


def _start(pieces: list[_Piece], best: int, top: int) -> int:
    if sum(piece.width for piece in pieces[top:best]) <= _LEAD:
        return top
    before = pieces[best - 1]
    return best - 1 if before.leads_on and before.width <= _LEAD else best


def _end(pieces: list[_Piece], start: int, best: int, label: str | None) -> int:
    """After at least one sentence of the answer. A question or a signature ends at the next of its kind."""
    first = next((number for number in range(best, len(pieces)) if not pieces[number].block.label), best)
    widths = [0] * start + list(accumulate(piece.width for piece in pieces[start:]))
    for end in range(first + 1, len(pieces)):
        is_full = widths[end - 1] >= _ROOM and widths[-1] - widths[end - 1] > _REST
        is_next = label not in (None, "term") and label == pieces[end].block.label
        if (is_full or is_next) and not pieces[end - 1].leads_on:
            return end
    return len(pieces)


def _blocks(pieces: list[_Piece], shown: list[int]) -> Iterator[Block]:
    """An ellipsis stands for each part of a paragraph that is left out."""
    for block, group in groupby(shown, lambda number: pieces[number].block):
        numbers = list(group)
        parts = [pieces[number].markdown for number in numbers]
        if block.kind == "table" and block.lines[2:]:
            yield block._replace(lines=block.lines[:2] + parts)
        elif block.kind == "code":
            yield from (code._replace(gap=block.gap) for code in blocks_of("\n".join(parts)))
        else:
            before, after = (
                any(p.block is block for p in side) for side in (pieces[: numbers[0]], pieces[numbers[-1] + 1 :])
            )
            opening = block.lines[0].removesuffix(without_containers(block.lines[0])) + "… " if before else ""
            text = "".join(parts).rstrip()
            yield block._replace(lines=[opening + (text.lstrip(" >") if before else text) + " …" * after])


def _joined(blocks: list[Block]) -> str:
    return dedented("".join(block.gap * bool(number) + block.text for number, block in enumerate(blocks)))

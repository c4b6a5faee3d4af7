"""Each format is turned into HTML, so that documents and pages are written by the same rules."""

from collections.abc import Iterable
from dataclasses import replace
from html import escape
from itertools import pairwise

from crawler_project.text.metadata import fact
from crawler_project.text.model import MainText
from crawler_project.text.render import render
from crawler_project.text.surroundings import drop_unseen
from crawler_project.text.tree import parse

# Below the limits of the HTML parser, which would refuse the whole.
_MAX_TAGS = 500_000
_MAX_CHARACTERS = 12_000_000
CUT_SHORT = "too large; only its start was read"


def from_html(html: str, url: str, **facts: object) -> MainText:
    return from_pieces([html], url, **facts)


def from_pieces(pieces: Iterable[str], url: str, **facts: object) -> MainText:
    """Takes pieces of HTML until the limits are reached."""
    taken, tags, characters, problem = ["<body>"], 0, 0, None
    for piece in pieces:
        taken.append(piece[: _MAX_CHARACTERS - characters])
        tags, characters = tags + piece.count("<"), characters + len(piece)
        if tags > _MAX_TAGS or characters > _MAX_CHARACTERS:
            problem = CUT_SHORT
            break
    root = parse("<".join("".join(taken).split("<", _MAX_TAGS)[:_MAX_TAGS]))
    drop_unseen(root)
    return with_facts(replace(render([root], url), problem=problem), **facts)


def with_facts(text: MainText, **facts: object) -> MainText:
    stated: dict = {name: fact(value) for name, value in facts.items()}
    return replace(text, **stated)


def table(rows: Iterable[Iterable[str]]) -> Iterable[str]:
    """The pieces of a table of data, from the text of its cells. Empty rows and columns are left out."""
    filled: list[dict[int, str]] = []
    room = _MAX_TAGS  # `from_pieces` takes no more
    for row in rows:
        if cells := {column: cell for column, cell in enumerate(row) if cell}:
            filled.append(cells)
            if (room := room - len(cells) - 1) < 0:
                break
    places = {column: place for place, column in enumerate(sorted(set().union(*filled)))}
    yield "<table><thead></thead>"
    for cells in filled:
        gaps = (places[column] - places.get(before, -1) for before, column in pairwise([-1, *cells]))
        texts = (escape(cell).replace("\n", "<br>") for cell in cells.values())
        yield "<tr>" + "".join("<td>" * gap + text for gap, text in zip(gaps, texts, strict=True))
    yield "</table>"

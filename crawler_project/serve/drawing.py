"""Draws a passage or a document as what it is: tables, steps, code and pictures. Its links stay on this server."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

from flask import g
from markdown_it.token import Token
from markupsafe import Markup, escape

from crawler_project.search.passages import Passage, passages_of
from crawler_project.search.query import Term
from crawler_project.search.snippets import marked
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.text.blocks import blocks_of
from crawler_project.text.escaping import unescaped_destination
from crawler_project.text.html import markdown_parser
from crawler_project.text.model import MainText, Origin
from crawler_project.web import urls
from crawler_project.web.language import gettext
from crawler_project.web.text import printable

_PART = 200_000  # characters of a long text that one page shows; a megabyte takes seconds to draw
_KNOWN_BY = 40  # characters of the text at a place


class Drawing:
    def __init__(self, catalogue: Catalogue, terms: Iterable[Term] = ()) -> None:
        self._catalogue, self._terms, self._parser = catalogue, list(terms), markdown_parser()
        rules: Any = self._parser.renderer.rules  # type: ignore[attr-defined]
        rules |= {"text": self._text, "code_inline": self._code, "fence": self._fence, "image": self._picture}
        rules |= {"link_open": self._link, "table_open": _opening_table, "table_close": _closing_table}

    def __call__(self, markdown: str) -> Markup:
        return Markup(self._parser.render(markdown))  # every rule escapes what it writes

    def _text(self, tokens: Sequence[Token], place: int, *rest: object) -> str:
        if not self._terms:
            return str(escape(tokens[place].content))
        pieces = marked(tokens[place].content, self._terms).pieces()
        return "".join(f"<mark>{escape(piece)}</mark>" if is_match else escape(piece) for piece, is_match in pieces)

    def _code(self, tokens: Sequence[Token], place: int, *rest: object) -> str:
        return f"<code>{self._text(tokens, place)}</code>"

    def _fence(self, tokens: Sequence[Token], place: int, *rest: object) -> str:
        return f'<pre tabindex="0">{self._code(tokens, place)}</pre>\n'

    def _link(self, tokens: Sequence[Token], place: int, *rest: object) -> str:
        url = unescaped_destination(str(tokens[place].attrs["href"]))
        return "<a>" if not url.startswith(urls.WEB) else f'<a href="{g.root}/copy?{urlencode({"url": url})}">'

    def _picture(self, tokens: Sequence[Token], place: int, *rest: object) -> str:
        caption = escape("".join(child.content for child in tokens[place].children or ()))
        saved = self._catalogue.copy_of(unescaped_destination(str(tokens[place].attrs["src"])))
        if not saved:
            said = gettext("(Picture: %(caption)s)", caption=caption)
            return f"<small>{said}</small>" if caption else ""
        image = f'<img src="{g.root}/saved/{saved.id}" alt="" loading="lazy">'
        return f'<span class="picture">{image}<small>{caption}</small></span>'


def _opening_table(*arguments: object) -> str:
    return '<div class="wide" tabindex="0"><table>'  # on a phone, it scrolls by itself


def _closing_table(*arguments: object) -> str:
    return "</table></div>"


class Part(NamedTuple):
    """As much of a main text as one page shows."""

    passages: list[Passage]
    number: int
    last: int


def part_of(text: MainText, origin: Origin, number: int | None, page: int | None, near: str) -> Part:
    """The part with that number, or else the one with a result's place."""
    parts = list(_grouped(passages_of(text, origin, _PART // 4))) or [[]]
    if number is None and parts[1:]:
        number = next((number for number, part in enumerate(parts, 1) if _has_place(part, page, near)), 1)
    number = min(max(number or 1, 1), len(parts))
    return Part(parts[number - 1], number, len(parts))


def _grouped(passages: list[Passage]) -> Iterator[list[Passage]]:
    part: list[Passage] = []
    size = 0
    for passage in passages:
        if (size := size + len(passage.text)) > _PART:
            yield part
            part, size = [], len(passage.text)
        part.append(passage)
    if part:
        yield part


def _has_place(part: list[Passage], page: int | None, near: str) -> bool:
    blocks = (block for passage in part if passage.page == page for block in blocks_of(passage.text))
    text = printable(" ".join(line for block in blocks for line in block.plain_lines))
    return bool(text) and near[:_KNOWN_BY] in text

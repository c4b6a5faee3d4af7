"""Turns the Markdown of a main text back into HTML."""

import html
import re
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token

_OWN_TAG = re.compile(r"</?su[bp]>|<br>")  # all the HTML that main text has


def markdown_parser() -> MarkdownIt:
    """Its `render` leaves addresses as they are, and lets no other tag through."""
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"]).disable("html_block")
    parser.add_render_rule("html_inline", _inline_html)
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]
    return parser


def _inline_html(renderer: object, tokens: Sequence[Token], place: int, *rest: object) -> str:
    tag = tokens[place].content
    return tag if _OWN_TAG.fullmatch(tag) else html.escape(tag)

"""Reads a page's main text."""

import re
from collections.abc import Sequence
from dataclasses import replace
from html import unescape
from typing import TYPE_CHECKING

from lxml import etree

from crawler_project.text import escaping, surroundings, targets
from crawler_project.text.choice import main_parts
from crawler_project.text.metadata import fact, stated
from crawler_project.text.model import MainText, Unreadable
from crawler_project.text.render import render
from crawler_project.text.streamed import assembled
from crawler_project.text.tree import BLOCKS, Element
from crawler_project.web.markup import whole

if TYPE_CHECKING:
    from crawler_project.web.selectors import Query

MAX_PLAIN = 8_000_000  # characters of a page that are read plainly
_NOT_TEXT = re.compile(whole("script", "style", "title"), re.S)
_BLOCK_TAG = re.compile(rf"</?(?:{'|'.join(sorted(BLOCKS - {'td', 'th'}))}|br)(?![^\s/>])[^>]*>?", re.I)
_TAG = re.compile(r"<[a-z/!?][^>]*>?", re.I)
_TITLE = re.compile(r"<title[^<>]*>([^<]*)", re.I)
_LONG_NUMBER = re.compile(r"&#\d{10,}")  # `unescape` raises at thousands of digits


def read_page(
    html: str,
    url: str,
    *,
    selector: "Query | None" = None,
    template: frozenset[int] = frozenset(),
    lazy: Sequence[str] = (),
) -> MainText:
    """`selector` decides where it matches any text. `template` comes from `learn_template`."""
    try:
        root = assembled(html)
        page, base = stated(root, html), _base(root, url)
        selected = _selected(root, selector) if selector else []
        surroundings.drop_unseen(root)
        text = render(selected, base, lazy)
        if not text.markdown:
            text = render(main_parts(root, url, page, template), base, lazy)
        if not text.text:  # the surroundings are all that there is
            root = assembled(html)
            surroundings.drop_unseen(root)
            text = text if text.markdown else render([root], base, lazy)
        return replace(text, **page.facts)
    except Unreadable as reason:
        return plain_page(html, str(reason))


def plain_page(html: str, problem: str = "read plainly") -> MainText:
    """All that lies between the tags, in a time that grows only with the page's size."""
    if len(html) > MAX_PLAIN:
        html, problem = html[:MAX_PLAIN], f"{problem}; only its start was read"
    html = _LONG_NUMBER.sub(" ", html)
    bare = _TAG.sub(" ", _BLOCK_TAG.sub("\n", _NOT_TEXT.sub(" ", html).replace("\n", " ")))
    lines = [line for part in unescape(bare).split("\n") if (line := escaping.one_line(part))]
    markdown = "\n\n".join(escaping.escaped_start(escaping.escaped(line)) for line in lines)
    title = _TITLE.search(html)
    return MainText(markdown, "\n".join(lines), title=fact(unescape(title[1])) if title else None, problem=problem)


def _base(root: Element, url: str) -> str:
    href = next((base.get("href") for base in root.iter("base") if base.get("href")), None)
    return targets.absolute(href, url) or url


def _selected(root: Element, selector: "Query") -> list[Element]:
    """The outermost matches. A match of text stands for the element that holds it."""
    from parsel import Selector  # slow to import, and seldom needed

    xpath = re.sub(r"(?:/descendant-or-self::)?/*text\(\)$", "", selector.xpath) or "."
    try:
        matches = [match.root for match in Selector(root=root, type="html").xpath(xpath)]
    except ValueError:
        return []
    found = dict.fromkeys(filter(etree.iselement, matches))
    return [element for element in found if not any(outer in found for outer in element.iterancestors())]

"""Writes the elements that stand within a paragraph, and code. `render` adds the blocks and the walk.

Each kind of element has a method. One that returns nothing has dealt with all that is inside the element. A
generator runs up to its `yield` at the start tag, and from there on at the end tag.
"""

import re
from collections.abc import Iterator, Sequence

from crawler_project.text import escaping, targets
from crawler_project.text.code import code_language, code_lines
from crawler_project.text.model import Unreadable
from crawler_project.text.tree import HEADINGS, Element, holds, raw_text, text_of
from crawler_project.text.writer import Writer

Steps = Iterator[None] | None

MAX_MARKED = 5000  # headings or terms of one page
_MAX_LINKED = 64_000_000  # characters of all URLs in a page; a long base URL is repeated in every relative link
_SUBJECT = re.compile(r"[^(（:：]{0,60}")  # a definition or a signature names its subject first
_PLAIN = ("span", "font", "u")  # they write no mark of their own
_WRAPPERS = 5  # levels of `span` and the like that `_text_after` climbs


class InlineRenderer:
    def __init__(self, base: str, lazy: Sequence[str]) -> None:
        self._base, self._lazy = base, lazy
        self._out = Writer()
        self._terms: list[str] = []
        self._link_room = _MAX_LINKED
        self._names_row = False  # the next code is the first in a row's first cell

    def _inline(self, element: Element) -> Iterator[None]:
        yield

    def _block(self, element: Element) -> Iterator[None]:
        if self._out.pieces:
            self._out.end_paragraph()
        yield
        if self._out.pieces:
            self._out.end_paragraph()

    def _note_term(self, text: str) -> None:
        if len(self._terms) < MAX_MARKED and (match := _SUBJECT.match(escaping.one_line(text[:300]))) and match[0]:
            self._terms.append(match[0])

    def _emphasis(self, element: Element) -> Iterator[None]:
        tag, out = element.tag, self._out
        if tag in ("b", "strong", "em", "dfn") and len(self._terms) < MAX_MARKED:
            self._note_term(raw_text(element) if len(element) else element.text or "")
        mark = "**" if tag in ("b", "strong") else "~~" if tag in ("del", "s", "strike") else "*"
        started = out.start_style(mark)
        yield
        out.end_style(mark, started, element.tail or _text_after(element))

    def _script(self, element: Element) -> Steps:
        """A subscript or a superscript. Plain text must not read 10⁶ as 106 either."""
        text, tag = escaping.one_line(raw_text(element)), element.tag
        if not text or holds(element, "a", "math") or escaping.is_raised_for_looks(text):
            return self._inline(element) if not text.isdigit() else self._footnote_mark(element)
        self._out.markup(f"<{tag}>{escaping.escaped(text, in_link=True)}</{tag}>", escaping.scripted(tag, text))
        return None

    def _footnote_mark(self, element: Element) -> Iterator[None]:
        self._out.markup("\\[", "[")
        yield
        self._out.markup("\\]", "]")

    def _code(self, element: Element) -> Steps:
        only = element[0] if len(element) == 1 and not element.text else None
        if not len(element):
            text = element.text or ""
        elif only is not None and not len(only) and not only.tail:
            text = only.text or ""
        elif holds(element, "pre"):
            return self._block(element)
        elif element.tag == "code" and _spans_lines(element):
            return self._preformatted(element)
        else:
            text = " ".join(element.itertext()) if holds(element, "br") else raw_text(element)
        if self._names_row:
            self._names_row = False
            self._note_term(text)
        url = self._target(only.get("href")) if only is not None and only.tag == "a" else None
        if url:
            self._out.start_link(url)
        self._out.code(text)
        if url:
            self._out.end_link()
        return None

    def _preformatted(self, element: Element) -> Steps:
        self._out.end_paragraph()
        if lines := code_lines(element):
            self._out.code_block(lines, code_language(element))
        return None

    def _target(self, href: str | None) -> str | None:
        return self._counted(targets.absolute(href, self._base))

    def _counted(self, url: str | None) -> str | None:
        self._link_room -= len(url or "")
        if self._link_room < 0:
            raise Unreadable("too many links")
        return url

    def _anchor(self, element: Element) -> Steps:
        if (href := element.get("href")) is None:
            return self._inline(element)
        if "#" in href and targets.is_permalink(element):
            return None
        # A heading that links to itself is a permalink too.
        url = None if self._out.heading_level and href.startswith("#") else self._target(href)
        if url is None:
            return self._inline(element)
        if len(element):
            return self._link(url)
        self._out.link(element.text or "", url)
        return None

    def _link(self, url: str) -> Iterator[None]:
        self._out.start_link(url)
        yield
        self._out.end_link()

    def _image(self, element: Element) -> Steps:
        if url := self._counted(targets.image_url(element, self._base, self._lazy)):
            alt = escaping.escaped(escaping.one_line(element.get("alt", "")), in_link=True)
            self._out.markup(f"![{alt}]({escaping.destination(url)})")
        return None

    def _embedded(self, element: Element) -> Steps:
        """A video or audio player becomes a link. Its fallback content is dropped."""
        source = next((inner.get("src") for inner in element.iter() if inner.get("src")), None)
        if url := self._target(source):
            self._out.markup(f"[{element.tag}]({escaping.destination(url)})")
        return None

    def _button(self, element: Element) -> Steps:
        """Keeps a button's label only if the button expands a section, or is part of a heading or a term."""
        opens = element.get("aria-controls") and not element.get("aria-haspopup") and len(text_of(element)) > 15
        parent = element.getparent()
        return self._inline(element) if opens or (parent is not None and parent.tag in (*HEADINGS, "dt")) else None

    def _line_break(self, element: Element) -> Steps:
        self._out.line_break()
        return None


def _text_after(element: Element) -> str:
    """The text that directly follows the element on its line, looking through wrappers such as `span`."""
    for _ in range(_WRAPPERS):
        if element.tail:
            return element.tail
        if (following := element.getnext()) is not None:
            return next(following.itertext(), "") if following.tag in _PLAIN else ""
        if (element := element.getparent()) is None or element.tag not in _PLAIN:
            break
    return ""


def _spans_lines(code: Element) -> bool:
    return holds(code, "br", "div") and not (code.tail or "").strip()

"""Writes elements as Markdown and as plain text, in one walk and with no recursion."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote

from crawler_project.text import escaping, names, tables, targets
from crawler_project.text.code import is_ornament
from crawler_project.text.inline import MAX_MARKED, InlineRenderer, Steps
from crawler_project.text.maths import formula
from crawler_project.text.model import MainText
from crawler_project.text.tree import BLOCKS, HEADINGS, Element, erase, raw_text, text_of
from crawler_project.text.writer import CellWriter

_FORMULAS = ("math", "mjx-container")
_INTEGER = re.compile(r"\d{1,8}")
_URL_SAFE = "!$&'()*+,/:;=?@%"


@dataclass
class _List:
    number: int | None  # of the next item; None for bullets
    written: bool = False


def render(parts: Iterable[Element], base: str = "", lazy: Sequence[str] = ()) -> MainText:
    """Raises Unreadable if the links or the table cells exceed their limits."""
    renderer = _Renderer(base, lazy)
    for part in parts:
        renderer.walk(part)
    return renderer.result()


class _Renderer(InlineRenderer):
    def __init__(self, base: str, lazy: Sequence[str]) -> None:
        super().__init__(base, lazy)
        self._page = self._out  # `_out` is swapped for a CellWriter inside a table cell
        self._headings: list[str] = []
        self._sections: dict[int, str] = {}
        self._markdown_sections: dict[int, str] = {}
        self._lists: list[_List] = []
        self._grids: list[tables.Grid | None] = [None]  # None where a table is for layout, or within a cell
        self._cell_room = tables.MAX_CELLS

    def result(self) -> MainText:
        lines = self._page.lines
        sections = [(line, fragment) for line, fragment in self._sections.items() if line < len(lines)]
        markdown = "\n".join(self._page.markdown)
        text = MainText(markdown, "\n".join(lines), self._headings[:MAX_MARKED], self._terms, sections)
        return replace(text, markdown_sections=list(self._markdown_sections.items()))

    def walk(self, root: Element) -> None:
        root.tail = None  # the text after `root` is not part of it
        entered: list[tuple[Iterator[Element], Element, Steps]] = []
        siblings: Iterator[Element] = iter((root,))
        while True:
            for element in siblings:
                method, steps = _METHODS.get(element.tag), None
                if (classes := element.get("class")) and (kind := names.special(classes)):
                    method = _SPECIAL[kind]
                if method is None or (steps := method(self, element)):
                    if steps:
                        next(steps)
                    if text := element.text:
                        self._out.text(text)
                    if len(element):
                        entered.append((siblings, element, steps))
                        siblings = iter(element)
                        break
                    if steps:
                        next(steps, None)
                if text := element.tail:
                    self._out.text(text)
            else:
                if not entered:
                    break
                siblings, element, steps = entered.pop()
                if steps:
                    next(steps, None)
                if text := element.tail:
                    self._out.text(text)
        self._out.end_paragraph()

    def _ornament(self, element: Element) -> Steps:
        return None if is_ornament(element) else self._by_tag(element)

    def _by_tag(self, element: Element) -> Steps:
        return _METHODS.get(element.tag, _Renderer._inline)(self, element)

    def _heading(self, element: Element) -> Iterator[None]:
        out = self._out
        out.end_paragraph()
        self._start_section(targets.fragment_of(element))
        start, out.heading_level = len(out.lines), int(element.tag[1])
        yield
        out.end_paragraph()
        out.heading_level = 0
        if written := out.lines[start : start + 3]:
            self._headings.append(" ".join(written))

    def _start_section(self, fragment: str | None) -> None:
        if fragment and self._out is self._page:
            page, fragment = self._page, quote(fragment, safe=_URL_SAFE)
            self._sections[len(page.lines)] = self._markdown_sections[len(page.markdown)] = fragment

    def _label(self, element: Element) -> Iterator[None]:
        """A term, a summary or a caption."""
        out = self._out
        out.end_paragraph()
        self._start_section(element.get("id"))
        start = len(out.lines)
        bold = None if element.tag.endswith("caption") else out.start_style("**")
        yield
        out.end_style("**", bold, "")
        out.end_paragraph()
        self._note_term("".join(out.lines[start : start + 1]))

    def _definition_term(self, element: Element) -> Steps:
        if "sig" not in element.get("class", "").split():
            return self._label(element)
        # Sphinx sets a signature's parameters in italics, whose asterisks would mingle with those of `*args`.
        for link in list(element.iter("a")):
            if targets.is_permalink(link) or text_of(link) == "[source]":
                erase(link)
        signature = text_of(element)
        self._out.end_paragraph()
        self._start_section(element.get("id"))
        self._out.code(signature)
        self._out.end_paragraph()
        self._note_term(signature)
        for stressed in element.iter("em"):
            self._note_term(raw_text(stressed))
        return None

    def _maths(self, element: Element) -> Steps:
        if (found := formula(element)) is None:
            return self._inline(element) if element.tag in _FORMULAS else self._by_tag(element)
        tex, display = escaping.inert_tex(found[0]), found[1]
        if tex:
            if display:
                self._out.end_paragraph()
            sign = "$$" if display else "$"
            self._out.markup(sign + tex + sign, escaping.one_line(found[0]))
            if display:
                self._out.end_paragraph()
        return None

    def _rule(self, element: Element) -> Steps:
        self._out.end_paragraph()
        return None

    def _quotation(self, element: Element) -> Iterator[None]:
        self._out.start_quotation()
        yield
        self._out.end_container()

    def _list(self, element: Element) -> Iterator[None]:
        self._out.end_paragraph()
        start = element.get("start", "")
        number = (int(start) if _INTEGER.fullmatch(start) else 1) if element.tag == "ol" else None
        # A list straight inside a list belongs to the item before it.
        parent = element.getparent()
        stray = bool(self._lists) and self._lists[-1].written and parent.tag in ("ul", "ol")
        if stray:
            self._out.continue_item(len(_marker(self._lists[-1].number)))
        self._lists.append(_List(number))
        yield
        self._lists.pop()
        if stray:
            self._out.end_container()
        self._out.end_paragraph()

    def _item(self, element: Element) -> Iterator[None]:
        owner = self._lists[-1] if self._lists else _List(None)
        if owner.number is not None and _INTEGER.fullmatch(value := element.get("value", "")):
            owner.number = int(value)
        self._out.start_item(_marker(owner.number), follows_item=owner.written)
        yield
        if self._out.end_container():
            owner.written = True
            owner.number = None if owner.number is None else owner.number + 1

    def _table(self, element: Element) -> Iterator[None]:
        out = self._out
        out.end_paragraph()
        grid = None if tables.is_layout(element) else tables.Grid(self._cell_room)
        self._grids.append(grid)
        yield
        self._grids.pop()
        out.end_paragraph()
        if grid and (rows := grid.markdown_rows()):
            self._cell_room = min(self._cell_room, grid.room)
            inner = isinstance(out, CellWriter)  # Markdown has no tables within tables
            out.block(["; ".join(filter(None, row)) for row in rows] if inner else tables.pipe_table(rows), grid.text())

    def _row_group(self, element: Element) -> Steps:
        if grid := self._grids[-1]:
            grid.start_group()
        return self._block(element)

    def _row(self, element: Element) -> Steps:
        if grid := self._grids[-1]:
            grid.start_row()
        return self._block(element)

    def _cell(self, element: Element) -> Iterator[None]:
        self._names_row = element.tag == "td" and element.getprevious() is None
        grid, outer = self._grids[-1], self._out
        outer.end_paragraph()
        if grid:
            self._out = cell = CellWriter()
        self._grids.append(None)
        yield
        self._grids.pop()
        self._out.end_paragraph()
        self._out, self._names_row = outer, False
        if grid:
            grid.add(cell.cell(), tables.span(element, "colspan"), tables.span(element, "rowspan"))


def _marker(number: int | None) -> str:
    return "- " if number is None else f"{number}. "


_Method = Callable[[_Renderer, Element], Steps]
_BY_TAGS: dict[tuple[str, ...], _Method] = {
    tuple(BLOCKS): _Renderer._block,
    HEADINGS: _Renderer._heading,
    ("caption", "figcaption", "summary", "legend"): _Renderer._label,
    ("dt",): _Renderer._definition_term,
    ("b", "strong", "em", "i", "dfn", "del", "s", "strike"): _Renderer._emphasis,
    ("sub", "sup"): _Renderer._script,
    ("code", "kbd", "samp", "tt"): _Renderer._code,
    ("pre", "xmp"): _Renderer._preformatted,
    _FORMULAS: _Renderer._maths,
    ("a",): _Renderer._anchor,
    ("img",): _Renderer._image,
    ("video", "audio"): _Renderer._embedded,
    ("button",): _Renderer._button,
    ("br",): _Renderer._line_break,
    ("hr",): _Renderer._rule,
    ("blockquote",): _Renderer._quotation,
    ("ul", "ol", "menu"): _Renderer._list,
    ("li",): _Renderer._item,
    ("table",): _Renderer._table,
    ("thead", "tbody", "tfoot"): _Renderer._row_group,
    ("tr",): _Renderer._row,
    ("td", "th"): _Renderer._cell,
}
_METHODS = {tag: method for tags, method in _BY_TAGS.items() for tag in tags}
_SPECIAL: dict[str, _Method] = {
    "numbers": _Renderer._ornament,
    "ornament": _Renderer._ornament,
    "maths": _Renderer._maths,
}

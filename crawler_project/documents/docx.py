"""Word documents, as Word shows them with every change accepted."""

import email
import email.policy
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from html import escape
from itertools import groupby

from crawler_project.documents.archive import Archive, attribute, name_of
from crawler_project.documents.drawings import chosen_children, drawn
from crawler_project.documents.equations import equation
from crawler_project.documents.markup import from_pieces
from crawler_project.documents.source import Document
from crawler_project.documents.symbol_fonts import in_font
from crawler_project.documents.word_numbers import Item, Numbering, value_of
from crawler_project.text.model import MainText
from crawler_project.text.tree import Element

_UNSHOWN = frozenset({"del", "moveFrom", "rt", "instrText", "fldData", "annotationRef", "customXmlDelRangeStart"})
_SIGNS = {"tab": " ", "ptab": " ", "br": "<br>", "cr": "<br>", "noBreakHyphen": "-"}
_TAGS = {"b": "b", "i": "i", "strike": "s", "dstrike": "s"}
_SCRIPTS = {"superscript": "sup", "subscript": "sub"}
_HEADING = re.compile(r"heading ?(\d)|title", re.I)
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')
_MOST_BASES, _MOST_NESTED = 20, 3  # styles that one is based on, and documents within documents

_Run = tuple[tuple[str, ...], str]  # the start tags around some HTML, and that


@dataclass
class _Field:
    instruction: str = ""
    is_shown: bool = False  # its instruction has ended, and its result has begun


def read(source: Document) -> MainText:
    archive = Archive(source.body)
    reader = _Reader(archive, source)
    text = from_pieces(reader.pieces(), source.url, **archive.facts("docProps/core.xml"))
    return archive.completed(text, archive.remarks([reader.main]))


class _Reader:
    def __init__(self, archive: Archive, source: Document, depth: int = 0) -> None:
        self._archive, self._source, self._depth = archive, source, depth
        self.main = self._part = next(iter(archive.related("", "officeDocument").values()), "word/document.xml")
        styles = self._related("styles")
        self._styles = {attribute(style, "styleId"): style for style in (() if styles is None else styles)}
        self._numbering, self._inherited = Numbering(self._related("numbering")), cache(self._of_style)
        self._targets = cache(archive.related)
        self._notes: dict[tuple[str, str], int] = {}  # the number of each note that was cited, by its kind and id
        self._fields: list[_Field] = []  # those that are open
        self._style: str | None = None  # of the paragraph
        self._floating: list[str] = []  # text boxes and charts, which follow their paragraph

    def _related(self, kind: str) -> Element | None:
        names = [*self._archive.related(self.main, kind).values(), f"word/{kind}.xml"]
        return next((self._archive.xml(name) for name in names if name in self._archive), None)

    def pieces(self) -> Iterator[str]:
        yield from self._blocks(self._archive.xml(self.main))
        kinds = ((kind, self._related(f"{kind}s")) for kind in ("footnote", "endnote"))
        notes = {(kind, attribute(note, "id")): note for kind, part in kinds if part is not None for note in part}
        for key, number in list(self._notes.items()):
            if key in notes:
                self._part = f"word/{key[0]}s.xml"
                yield from (f"<ol><li value={number}>", *self._blocks(notes[key]), "</ol>")

    def _of_style(self, name: str | None, path: str) -> str | None:
        for _ in range(_MOST_BASES):
            style = self._styles.get(name or "")
            if style is None or (value := value_of(style, path)) is not None:
                return None if style is None else value
            name = value_of(style, "basedOn")
        return None

    def _blocks(self, holder: Element) -> Iterator[str]:
        lists: list[str] = []  # the tags of those that are open
        for element in _rejoined(list(_unwrapped(holder, ("p", "tbl", "altChunk")))):
            name = name_of(element)
            html, item = self._paragraph(element) if name == "p" else ("", None)
            if html or name != "p":
                yield _nested(lists, item) + html
            yield from self._table(element) if name == "tbl" else self._imported(element) if name == "altChunk" else ()
        yield _nested(lists, None)

    def _paragraph(self, paragraph: Element) -> tuple[str, Item | None]:
        """Its HTML, and its place in a list that HTML can number."""
        own = paragraph.find("{*}pPr")
        style = self._style = value_of(own, "pStyle")
        outer, self._floating = self._floating, []
        html = _merged(self._runs(paragraph, ()))
        floating, self._floating = "".join(self._floating), outer
        if not html.strip():
            if not _has_no_mark(paragraph):
                self._item(own, style)  # an empty item takes a number too
            return floating, None
        item, level = self._item(own, style), self._heading_level(own, style)
        if item and not level and (item.number is not None or not item.label):
            return html + floating, item
        tag, label = f"h{level}" if level else "p", f"{escape(item.label)} " if item else ""
        return f"<{tag}>{label}{html}</{tag}>{floating}", None

    def _item(self, own: Element | None, style: str | None) -> Item | None:
        name = value_of(own, "numPr/numId") or self._inherited(style, "pPr/numPr/numId")
        level = value_of(own, "numPr/ilvl") or self._inherited(style, "pPr/numPr/ilvl")
        return self._numbering.next_item(name, int(level) if level else None, style) if name else None

    def _heading_level(self, own: Element | None, style: str | None) -> int:
        """0 for other paragraphs."""
        if named := _HEADING.fullmatch(self._inherited(style, "name") or style or ""):
            return min(max(int(named[1] or 1), 1), 6)
        level = int(value_of(own, "outlineLvl") or self._inherited(style, "pPr/outlineLvl") or 9)
        return min(level + 1, 6) if 0 <= level < 9 else 0

    def _runs(self, holder: Element, tags: tuple[str, ...]) -> Iterator[_Run]:
        for element in chosen_children(holder):
            name = name_of(element)
            if name == "t":
                fonts = holder.find("{*}rPr/{*}rFonts")
                text = in_font(element.text or "", "" if fonts is None else attribute(fonts, "ascii"))
                if all(field.is_shown for field in self._fields[:-1]):  # or it is a part of an outer one's instruction
                    yield tags, escape(text)
            elif name in _UNSHOWN or name.endswith("Pr"):
                if name == "instrText" and self._fields:
                    self._fields[-1].instruction += element.text or ""
            elif name == "r":
                yield from self._run(element, tags)
            elif name == "hyperlink" and (url := self._targets(self._part).get(attribute(element, "id"))):
                anchor = attribute(element, "anchor")
                yield from self._runs(element, (*tags, f'a href="{escape(url + (anchor and f"#{anchor}"))}"'))
            elif name == "fldSimple" and (link := _LINK_FIELD.match(attribute(element, "instr"))):
                yield from self._runs(element, (*tags, f'a href="{escape(link[1])}"'))
            elif (sign := self._sign(element, name)) is not None:
                yield tags, sign
            else:
                yield from self._runs(element, tags)

    def _run(self, run: Element, tags: tuple[str, ...]) -> Iterator[_Run]:
        own = run.find("{*}rPr")
        style = value_of(own, "rStyle")
        hidden = (value_of(own, "vanish"), *(self._inherited(one, "rPr/vanish") for one in (style, self._style)))
        if _is_on(next((value for value in hidden if value is not None), None)):
            self._follow_fields(run)
            return
        if link := next(filter(None, (_LINK_FIELD.match(field.instruction) for field in self._fields)), None):
            tags = (*tags, f'a href="{escape(link[1])}"')
        if own is not None and run.find("{*}t") is not None:
            stated = {name_of(one): attribute(one, "val") for one in own}
            marks = (
                tag for name, tag in _TAGS.items() if _is_on(stated.get(name, self._inherited(style, f"rPr/{name}")))
            )
            tags = (*tags, *marks, *filter(None, [_SCRIPTS.get(stated.get("vertAlign", ""))]))
        yield from self._runs(run, tags)

    def _follow_fields(self, holder: Element) -> None:
        for mark in holder.iter("{*}fldChar"):
            if (kind := attribute(mark, "fldCharType")) == "begin":
                self._fields.append(_Field())
            elif kind == "separate" and self._fields:
                self._fields[-1].is_shown = True
            elif kind == "end" and self._fields:
                self._fields.pop()

    def _sign(self, element: Element, name: str) -> str | None:
        """The HTML of what is no text, but stands in a line. None for what only wraps other things."""
        if name == "oMath":
            return equation(element)
        if name == "sym":
            return escape(in_font(chr(int(attribute(element, "char") or "20", 16)), attribute(element, "font")))
        if name == "symEx":  # an emoji
            return escape(chr(int(attribute(element, "char") or "20", 16)))
        if name == "fldChar":
            self._follow_fields(element)
            return _form_field(element)
        if name in ("footnoteReference", "endnoteReference"):
            key = name.removesuffix("Reference"), attribute(element, "id")
            return f"[{self._notes.setdefault(key, len(self._notes) + 1)}]"
        if name in ("txbxContent", "chart", "relIds", "sp"):
            style, is_box = self._style, name == "txbxContent"
            self._floating.append(
                "".join(self._blocks(element) if is_box else drawn(self._archive, self._part, element))
            )
            self._style = style
            return ""
        self._archive.note_object(element)
        return escape(element.get("string", "")) if name == "textpath" else _SIGNS.get(name)

    def _table(self, table: Element) -> Iterator[str]:
        yield "<table><thead></thead>"
        for row in _unwrapped(table, ("tr",)):
            if value_of(row, "trPr/del") is None:
                yield "<tr>" + "<td>" * min(int(value_of(row, "trPr/gridBefore") or 0), 100)
                for cell in _unwrapped(row, ("tc",)):
                    span = value_of(cell, "tcPr/gridSpan")
                    yield f"<td colspan={int(span)}>" if span else "<td>"
                    yield "".join(self._blocks(cell))
        yield "</table>"

    def _imported(self, chunk: Element) -> Iterator[str]:
        """Another file, which Word shows as part of this one."""
        name = self._targets(self._part).get(attribute(chunk, "id"), "")
        body = self._archive.read(name) if name in self._archive else b""
        if body.startswith(b"PK") and self._depth < _MOST_NESTED:
            inner = Archive(body)
            yield from _Reader(inner, self._source, self._depth + 1).pieces()
            self._archive.unread += inner.unread
        elif name.endswith((".mht", ".mhtml")):
            page = email.message_from_bytes(body, policy=email.policy.default).get_body(("html",))
            yield page.get_content() if page else ""
        elif body and not body.startswith((b"PK", b"{\\rtf")):
            text = self._source._replace(body=body, content_type="").text()
            yield f"<pre>{escape(text)}</pre>" if name.endswith(".txt") else f"<div>{text}</div>"
        else:
            self._archive.unread["imported file"] += 1


def _unwrapped(holder: Element, names: tuple[str, ...]) -> Iterator[Element]:
    """The children with these names, also those within content controls and the like."""
    for child in chosen_children(holder):
        if (name := name_of(child)) in names:
            yield child
        elif name not in _UNSHOWN and not name.endswith("Pr"):
            yield from _unwrapped(child, names)


def _has_no_mark(paragraph: Element) -> bool:
    """Whether the mark that ends it is deleted or hidden."""
    own = paragraph.find("{*}pPr/{*}rPr")
    return own is not None and any(_is_on(value_of(own, name)) for name in ("del", "vanish", "moveFrom"))


def _rejoined(blocks: list[Element]) -> Iterator[Element]:
    """A paragraph with no mark is the start of the next one."""
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if following is not None and following.tag == block.tag and _has_no_mark(block):
            following[:0] = [child for child in block if name_of(child) != "pPr"]
        else:
            yield block


def _is_on(value: str | None) -> bool:
    return value not in (None, "0", "false", "off")


def _form_field(mark: Element) -> str:
    """An old form's tick box or list, whose state is in no run."""
    if (box := mark.find("{*}ffData/{*}checkBox")) is not None:
        ticked = value_of(box, "checked")
        return "☒" if _is_on(value_of(box, "default") if ticked is None else ticked) else "☐"
    entries = [attribute(entry, "val") for entry in mark.iterfind("{*}ffData/{*}ddList/{*}listEntry")]
    chosen = int(value_of(mark, "ffData/ddList/result") or 0)
    return escape("".join(entries[chosen : chosen + 1]))


def _merged(runs: Iterator[_Run]) -> str:
    """Word cuts a sentence into runs at every edit."""
    pieces = []
    for tags, group in groupby((run for run in runs if run[1]), lambda run: run[0]):
        pieces += [*(f"<{tag}>" for tag in tags), *(html for _, html in group)]
        pieces += (f"</{tag.partition(' ')[0]}>" for tag in reversed(tags))
    return "".join(pieces)


def _nested(lists: list[str], item: Item | None) -> str:
    """The tags that lead from the open `lists` to this item, or out of them all."""
    tag = "ul" if item is None or item.number is None else "ol"
    depth, tags = 0 if item is None else min(item.level, len(lists)) + 1, []
    while len(lists) > depth or (lists and len(lists) == depth and lists[-1] != tag):
        tags.append(f"</{lists.pop()}>")
    if len(lists) < depth:
        lists.append(tag)
        tags.append(f"<{tag}>")
    return "".join(tags) + ("" if item is None else "<li>" if item.number is None else f"<li value={item.number}>")

"""Makes a rewritten page work where its scripts are turned off."""

import html
import re
from collections.abc import Iterator

from crawler_project.extract.script import inline
from crawler_project.extract.script_syntax import Use
from crawler_project.extract.tags import Edit, Tag, attributes, edited, start_tags, unescape

_VOID = frozenset({
    "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr",
})  # fmt: skip
_HOLDS_NO_LINK = _VOID | {"html", "body", "table", "tbody", "select", "option", "textarea", "iframe", "script", "style"}
# A link cannot be put around a row, so an empty one is laid over each cell. The cell's own links lie above it.
_COVER = '<a data-sitecrawl-cover="" href="{}" style="all:unset;position:absolute;inset:0;cursor:pointer"></a>'
_COVER_STYLE = (
    "<style>:where(:has(>[data-sitecrawl-cover]),:has(>[data-sitecrawl-cover]) :is(a,input,select,summary))"
    "{position:relative}</style>"
)
_ROW_PARTS = re.compile(r"<(/?)(table|tr)[\s>]", re.I)
_NOSCRIPT_END = re.compile(r"</noscript[\s>]|\Z", re.I)
_NAMESPACES = {
    "html": {"xmlns": "1999/xhtml", "xmlns:xlink": "1999/xlink"},
    "svg": {"xmlns": "2000/svg"},
    "math": {"xmlns": "1998/Math/MathML"},
}
_NOT_XML_TEXT = re.compile(r"[<>]|&(?!(?:amp|lt|gt|quot|#\d+);)")
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def with_click_links(page: bytes) -> bytes:
    """Where a click would run a script that goes to one address, it follows a link there."""
    source = page.decode("latin-1")
    edits = list(_click_links(source)) if re.search(r"(?i)onclick|javascript:", source) else []
    if covered := next((start for start, _, text in edits if "data-sitecrawl-cover" in text), None):
        edits.append((covered, covered, _COVER_STYLE))
    return edited(source, edits).encode("latin-1")


def _click_links(source: str) -> Iterator[Edit]:
    row_target, row_end = "", 0
    for tag in start_tags(source):
        target = _target(source, tag)
        if tag.name == "tr" and target:
            row_target, row_end = target, _end_of_row(source, tag)
        elif tag.name in ("td", "th") and tag.start < row_end:
            yield tag.end, tag.end, _COVER.format(target or row_target)
        elif target and tag.name in ("a", "area"):
            old, place = attributes(source, tag).get("href"), tag.start + 1 + len(tag.name)
            yield (old.start, old.end, f'href="{target}"') if old else (place, place, f' href="{target}"')
        elif target and tag.name in ("img", "input"):
            yield tag.start, tag.end, f'<a href="{target}">{source[tag.start : tag.end]}</a>'
        elif target and tag.name not in _HOLDS_NO_LINK:
            yield tag.end, tag.end, _COVER.format(target)


def _target(source: str, tag: Tag) -> str:
    """The URL that a click navigates to, escaped for an attribute. Empty if there is none, or more than one."""
    if not re.search(r"(?i)onclick|javascript:", source[tag.start : tag.end]):
        return ""
    values = {name: unescape(attribute.raw) for name, attribute in attributes(source, tag).items()}
    scheme, _, code = (href := values.get("href", "").strip()).partition(":")
    is_script = scheme.lower() == "javascript"
    if href not in ("", "#") and not is_script:
        return ""
    found = inline(values.get("onclick", "") + "\n" + code * is_script)
    targets = [reference.value for reference in found if reference.use == Use.NAVIGATION]
    is_plain = len(targets) == 1 and not re.match(r"(?i)(?!https?:)[^/?#]*:", targets[0])
    return html.escape(targets[0]).encode("latin-1", "xmlcharrefreplace").decode("latin-1") if is_plain else ""


def _end_of_row(source: str, row: Tag) -> int:
    depth = 0
    for part in _ROW_PARTS.finditer(source, row.end):
        if not depth and (part[1] or part[2].lower() == "tr"):
            return part.start()
        if part[2].lower() == "table":
            depth += -1 if part[1] else 1
    return len(source)


def without_noscript(dom: bytes) -> bytes:
    """Empties each <noscript>. A rendered page does not show its content, which a stored DOM may hold as text."""
    source, edits, end = dom.decode("latin-1"), [], 0
    for tag in start_tags(source) if "<noscript" in source else ():
        if tag.name == "noscript" and tag.start >= end and (closing := _NOSCRIPT_END.search(source, tag.end)):
            edits.append((tag.end, end := closing.start(), ""))
    return edited(source, edits).encode("latin-1")


def as_xhtml(dom: bytes) -> bytes:
    """Takes HTML as a browser writes it, with every value quoted and every element but the void ones closed."""
    source = _CONTROLS.sub("", dom.decode("latin-1")).replace("&nbsp;", "&#160;")
    return edited(source, (edit for tag in start_tags(source) for edit in _xml_edits(source, tag))).encode("latin-1")


def _xml_edits(source: str, tag: Tag) -> Iterator[Edit]:
    found, after_name = attributes(source, tag), tag.start + 1 + len(tag.name)
    for name, path in _NAMESPACES.get(tag.name, {}).items():
        if name not in found:
            yield after_name, after_name, f' {name}="http://www.w3.org/{path}"'
    for attribute in found.values():
        if "<" in attribute.raw:
            yield attribute.value_start + 1, attribute.end - 1, _as_xml_text(attribute.raw)
    if tag.name in _VOID and source[tag.end - 2] != "/":
        yield tag.end - 1, tag.end - 1, "/"
    yield tag.end, tag.text_end, _as_xml_text(source[tag.end : tag.text_end])


def _as_xml_text(text: str) -> str:
    return _NOT_XML_TEXT.sub(lambda character: html.escape(character[0]), text)

"""OpenDocument texts, sheets and slides, which share one vocabulary that is close to HTML's."""

from collections.abc import Iterator
from contextlib import suppress
from html import escape

from lxml import etree

from crawler_project.documents.archive import Archive, attribute, beside
from crawler_project.documents.markup import from_pieces
from crawler_project.documents.source import Document
from crawler_project.text.model import MainText, Unreadable
from crawler_project.text.tree import Element

_MANIFEST = "META-INF/manifest.xml"
_MATHML = "{http://www.w3.org/1998/Math/MathML}"
_TAGS = {"p": "p", "list": "ul", "list-item": "li", "note-citation": "sup", "page": "div"}
_EMPTY = {"s": " ", "tab": " ", "line-break": "<br>"}
_SKIPPED = {"annotation", "tracked-changes", "binary-data", "forms", "title", "desc", "page-number"}
_MAX_REPEATS = 1000  # a sheet fills its unused million rows by repeating one


def read(source: Document) -> MainText:
    archive = Archive(source.body)
    if _MANIFEST in archive and archive.xml(_MANIFEST).find(".//{*}encryption-data") is not None:
        raise Unreadable("encrypted")
    body = archive.xml("content.xml").find("{*}body")
    _bring_in_formulas(archive, body)
    return from_pieces(_pieces(body), source.url, **archive.facts("meta.xml"))


def _bring_in_formulas(archive: Archive, body: Element) -> None:
    """Copies the formulas into `body`. The archive holds each as a separate MathML document."""
    for embedded in body.findall(".//{*}object"):
        part = beside("", attribute(embedded, "href") + "/content.xml")
        with suppress(KeyError, etree.XMLSyntaxError):
            if (root := archive.xml(part)).tag.endswith("}math"):
                embedded.append(root)


def _pieces(element: Element) -> Iterator[str]:
    """The element as pieces of HTML. The recursion is safe, since the XML parser limits the depth."""
    name = etree.QName(element).localname if isinstance(element.tag, str) else None
    if name is None or name in _SKIPPED:
        return
    if name == "table-row":
        yield from _row(element)
        return
    start, end = (f"<{name}>", f"</{name}>") if element.tag.startswith(_MATHML) else _tags(element, name)
    yield start + escape(element.text or "")
    for child in element:
        yield from _pieces(child)
        yield escape(child.tail or "")
    yield end


def _tags(element: Element, name: str) -> tuple[str, str]:
    if name == "a":
        return f'<a href="{escape(attribute(element, "href"))}">', "</a>"
    if name == "table":
        is_sheet = element.getparent().tag.endswith("}spreadsheet")
        return f"<h2>{escape(attribute(element, 'name'))}</h2>" * is_sheet + "<table><thead></thead>", "</table>"
    tag = _TAGS.get(name)
    if name == "h":
        tag = f"h{min(6, _number(element, 'outline-level'))}"
    elif name == "p" and any(attribute(frame, "class") == "title" for frame in element.iterancestors("{*}frame")):
        tag = "h2"
    return (f"<{tag}>", f"</{tag}>") if tag else (_EMPTY.get(name, ""), "")


def _row(row: Element) -> Iterator[str]:
    """A cell that a merged one covers is in the file too, so the columns need no spans."""
    cells = list(row.iterchildren("{*}table-cell", "{*}covered-table-cell"))
    while cells and not len(cells[-1]):
        cells.pop()
    for _ in range(_number(row, "number-rows-repeated") if cells else 0):
        yield "<tr>"
        for cell in cells:
            for _ in range(_number(cell, "number-columns-repeated")):
                yield "<td>"
                yield from _pieces(cell)
                yield "</td>"


def _number(element: Element, name: str) -> int:
    return max(1, min(_MAX_REPEATS, int(attribute(element, name) or 1)))

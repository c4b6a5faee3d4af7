"""OpenDocument texts, sheets and slides, which share one vocabulary that is close to HTML's."""

from collections.abc import Iterator
from html import escape

from lxml import etree

from crawler_project.documents.archive import Archive, attribute, beside, name_of
from crawler_project.documents.markup import from_pieces
from crawler_project.documents.source import Document
from crawler_project.text.model import MainText, Unreadable
from crawler_project.text.tree import Element

_MANIFEST = "META-INF/manifest.xml"
_MATHML = "{http://www.w3.org/1998/Math/MathML}"
_TAGS = {"p": "p", "list-header": "li", "page": "div"}
_EMPTY = {"s": " ", "tab": " ", "line-break": "<br>"}
_SKIPPED = {"annotation", "tracked-changes", "binary-data", "forms", "title", "desc", "page-number"}
_MAX_REPEATS = 1000  # a sheet fills its unused million rows by repeating one


def read(source: Document) -> MainText:
    archive = Archive(source.body)
    if _MANIFEST in archive and archive.xml(_MANIFEST).find(".//{*}encryption-data") is not None:
        raise Unreadable("encrypted")
    content = archive.xml("content.xml")
    body = content.find("{*}body")
    _empty_hidden(content)
    remarks = [" ".join(map(_words, one.iter("{*}p"))) for one in body.iter("{*}annotation")]
    _bring_in_objects(archive, body)
    _number_lists(archive, content)
    _move_notes(body)
    return archive.completed(from_pieces(_pieces(body), source.url, **archive.facts("meta.xml")), remarks)


def _words(element: Element) -> str:
    return "".join(element.itertext())


def _empty_hidden(content: Element) -> None:
    """A sheet or some text is hidden by its style, and a section by itself."""
    hidden = {attribute(style, "name") for style in content.iter("{*}style") if any(map(_is_hidden, style))}
    for element in list(content.iter("{*}table", "{*}span", "{*}p", "{*}h", "{*}section")):
        if _is_hidden(element) or attribute(element, "style-name") in hidden:
            element.clear(keep_tail=True)
            element.tag = "span"


def _is_hidden(element: Element) -> bool:
    return attribute(element, "display") in ("false", "none")


def _bring_in_objects(archive: Archive, body: Element) -> None:
    """Copies formulas, charts and embedded sheets into `body`. The archive holds each as a document of its own."""
    for embedded in list(body.iter("{*}object", "{*}object-ole")):
        try:
            root = archive.xml(beside("", attribute(embedded, "href") + "/content.xml"))
        except (KeyError, etree.XMLSyntaxError):
            archive.unread["embedded object"] += not len(embedded)
        else:
            embedded.extend([root] if name_of(root) == "math" else root.findall("{*}body"))


def _number_lists(archive: Archive, content: Element) -> None:
    """Gives each item of a numbered list its number, as the attribute `value`."""
    roots = [content, *([archive.xml("styles.xml")] if "styles.xml" in archive else [])]
    styles = {attribute(style, "name"): style for root in roots for style in root.iter("{*}list-style")}
    last: dict[tuple[str, int], int] = {}
    for own in content.iter("{*}list"):
        lists = [own, *own.iterancestors("{*}list")]
        name = next(filter(None, (attribute(one, "style-name") for one in lists)), "")
        rules = (rule for rule in styles.get(name, ()) if attribute(rule, "level") == str(len(lists)))
        if (rule := next(rules, None)) is None or not attribute(rule, "num-format"):
            continue
        goes_on = attribute(own, "continue-numbering") == "true" or attribute(own, "continue-list")
        number = last.get((name, len(lists)), 0) if goes_on else int(attribute(rule, "start-value") or 1) - 1
        for item in own.iterchildren("{*}list-item"):
            number = last[name, len(lists)] = int(attribute(item, "start-value") or number + 1)
            item.set("value", str(number))


def _move_notes(body: Element) -> None:
    """To the end, since a note's paragraphs stand within the sentence that cites it."""
    for note in list(body.iter("{*}note")):
        mark, text = note.find("{*}note-citation"), note.find("{*}note-body")
        if mark is not None and text is not None and len(text):
            mark.text = f"[{mark.text or ''}]"
            text[0].text = f"{mark.text} {text[0].text or ''}"
            body.append(text)


def _pieces(element: Element) -> Iterator[str]:
    """The element as pieces of HTML. The recursion is safe, since the XML parser limits the depth."""
    name = etree.QName(element).localname if isinstance(element.tag, str) else None
    is_chart_s = name == "title" and "chart" in element.tag
    if name is None or (name in _SKIPPED and not is_chart_s):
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
    if name == "list":
        tag = "ol" if any(item.get("value") for item in element) else "ul"
        return f"<{tag}>", f"</{tag}>"
    if name == "list-item":
        return f'<li value="{escape(element.get("value", ""))}">', "</li>"
    if name == "table":
        is_sheet = element.getparent().tag.endswith("}spreadsheet")
        return f"<h2>{escape(attribute(element, 'name'))}</h2>" * is_sheet + "<table><thead></thead>", "</table>"
    tag = _TAGS.get(name, "")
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

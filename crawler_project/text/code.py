"""The lines and the language of a code block, less what a highlighter added."""

import re
from itertools import islice

from lxml import etree

from crawler_project.text import names
from crawler_project.text.escaping import lines_of, without_controls
from crawler_project.text.tree import Element, erase, erase_all, holds, raw_text

_LANGUAGE = re.compile(r"(?:\b(?:language|lang|highlight-source|highlight)-|\bbrush: ?|\bsourceCode )([\w+#]{1,30})")
_NO_LANGUAGE = ("default", "none", "text", "plaintext", "nohighlight", "wrapper", "container", "numberSource")
_CLASSES = etree.XPath("descendant::*/@class", smart_strings=False)
_NUMBERS = re.compile(r"[\d\s.:|]*")
_LINE_NUMBER = re.compile(r"lines?[-_]?n(?:um|o|r)|blob-num|hljs-ln-n|gutter", re.I)
_CODE = re.compile(r"code|line[-_]?(?:content|text)", re.I)
_LINES = ("div", "p", "li", "tr")


def code_lines(block: Element) -> list[str]:
    if len(block) and any(map(names.special, set(_CLASSES(block)))):
        for element in list(filter(is_ornament, block.iterdescendants())):
            erase(element)
    text = _with_line_ends(block) if holds(block, "br", "button", *_LINES) else raw_text(block)
    lines = [line.rstrip() for line in lines_of(text.replace("\xa0", " ").rstrip())]
    return lines[next((number for number, line in enumerate(lines) if line), len(lines)) :]


def tables_to_code(root: Element) -> None:
    """A forge lays out source code as a table, with a row for each line. Such a table becomes a `pre`."""
    for table in list(root.iter("table")):
        rows = [list(row.iterchildren("td", "th")) for row in islice(table.iter("tr"), 3)]
        if rows and all(map(_is_line_of_code, rows)) and not holds(table, "table") and _has_one_text(table):
            lines = [_line_of_code(row) for row in table.iter("tr")]
            erase(table)
            table.tag, table.text = "pre", without_controls("\n".join(lines))


def _is_line_of_code(cells: list[Element]) -> bool:
    if len(cells) < 2 or not _NUMBERS.fullmatch(raw_text(cells[0])) or "\n" in raw_text(cells[-1]).strip():
        return False
    first, last = (
        " ".join(f"{one.get('class')} {one.keys()}" for one in islice(cell.iter(), 3)) for cell in (cells[0], cells[-1])
    )
    return bool(_LINE_NUMBER.search(first) and (_CODE.search(last) or holds(cells[-1], "code", "pre")))


def _has_one_text(table: Element) -> bool:
    """Whether all cells but a row's last have only numbers and signs. Otherwise it is data, or a split diff."""
    cells = (cell for row in table.iter("tr") for cell in list(row.iterchildren("td", "th"))[:-1])
    return all(_NUMBERS.fullmatch(raw_text(cell).strip().strip("+-")) for cell in cells)


def _line_of_code(row: Element) -> str:
    """With the sign that a diff gives it."""
    *before, code = list(row.iterchildren("td", "th")) or [row]
    signs = [*row.xpath(".//@data-type-marker | .//@data-code-marker"), *(raw_text(cell).strip() for cell in before)]
    text = raw_text(code)
    if "\n" in (code.text or "") and not code.text.strip():  # the cell's own markup is indented, around its line
        text = next(
            (inner for inner in map(raw_text, code.iter("code", "pre", "span")) if inner.strip() == text.strip()), text
        )
    return next((sign for sign in signs if sign in ("+", "-", " ")), "") + text.strip("\r\n").rstrip()


def is_ornament(element: Element) -> bool:
    """Whether it is a line number, a copy button or the like. The text is checked too, as layouts also use "gutter"."""
    kind = names.special(element.get("class", ""))
    if kind == "numbers":
        return bool(_NUMBERS.fullmatch(raw_text(element))) and not holds(element, "img")
    return kind == "ornament" and len(raw_text(element)) < 200 and not holds(element, "pre", "code")


def _with_line_ends(block: Element) -> str:
    """For highlighters that make each line an element."""
    erase_all(block, "button")
    pieces = ["\n"]
    for event, element in etree.iterwalk(block, events=("start", "end")):
        if event == "start":
            text = "\n" if element.tag == "br" else element.text
        else:
            text = (element.tail or "") if element is not block else ""
            if element.tag in _LINES and not text.startswith("\n") and not pieces[-1].endswith("\n"):
                text = "\n" + text
        if text:
            pieces.append(text)
    return "".join(pieces)


def code_language(block: Element) -> str:
    # A table of line numbers puts five elements between the code and the wrapper that names its language.
    for element in (*islice(block.iter("code"), 1), block, *islice(block.iterancestors(), 7)):
        declared = element.get("data-language") or element.get("data-lang")
        match = _LANGUAGE.search(f"lang-{declared}" if declared else element.get("class", ""))
        if match and element.tag not in ("html", "body", "main", "article"):  # there, "lang-" is a human language
            return "" if match[1] in _NO_LANGUAGE else match[1].lower()
    return ""

"""Finds the view counters that only a page's layout names. Every visit raises them, so a comparison ignores them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from crawler_project.text.model import MainText
from crawler_project.text.tree import Element, raw_text

_CHINESE_WORDS = ("浏览", "瀏覽", "阅读", "閱讀", "点击", "點擊", "查看", "访问", "人气")
CHINESE_VIEWS = rf"(?:{'|'.join(_CHINESE_WORDS)})(?:次[数數]|[量数數])?"
NUMBER = r"\d++(?:,\d{3})*+(?:(?:\.\d+)?(?: ?[k万]|M))?+\+?"
_LABEL = rf"(?:\w+ ?/ ?)?(?:[Vv]iews|VIEWS|{CHINESE_VIEWS})"  # as over a column; it may be 回复/查看
_HAS_LABEL, _IS_LABEL = re.compile(rf">\s*{_LABEL}\s*<"), re.compile(rf"\s*{_LABEL}\s*")
_CLASS = re.compile(r"(?<![a-z])(?:views|view(?=[-_]?count)|hits)(?:[-_]?(?:count|num))?(?!\S)", re.I)
# Plain text is found many times faster than those patterns, and most pages have none of it.
_IN_A_LABEL, _IN_A_CLASS = ("iews", "IEWS", *_CHINESE_WORDS), re.compile("iew(?:s|[-_]?[Cc]ount)")
_NUMBERS = re.compile(rf"(?:[\s/]*+{NUMBER}){{1,2}}\s*")
_LAST = re.compile(rf"{NUMBER}(?=\s*$)")
_MARK = "\ufdd0"  # no text has this code point
_MARKED = re.compile(f"{_MARK}[^{_MARK}\n]*{_MARK}")
_MOST_LABELS, _FARTHEST = 50, 4  # and the boxes around a heading in which its rows are looked for


def counters_in(root: Element, html: str) -> list[Element]:
    """Elements with only a number, that stand under "Views" or have such a class."""
    named = []
    if "hits" in html or _IN_A_CLASS.search(html):
        named = [
            name.getparent()
            for name in root.xpath("//@class[contains(., 'iew') or contains(., 'hits')]")
            if _CLASS.search(name)
        ]
    has_label = any(map(html.__contains__, _IN_A_LABEL)) and _HAS_LABEL.search(html)
    cells = _cells_under_labels(root) if has_label else ()
    return list(filter(_is_a_number, dict.fromkeys([*named, *cells])))


def _is_a_number(element: Element) -> bool:
    return len(element) < 5 and bool(_NUMBERS.fullmatch(" ".join(element.itertext())))


def _cells_under_labels(root: Element) -> Iterator[Element]:
    labels = (element for element in root.iter() if element.text and _IS_LABEL.fullmatch(element.text))
    for label in islice(labels, _MOST_LABELS):
        while (row := label.getparent()) is not None and len(row) == 1:
            label = row
        if row is not None and len(raw_text(row).split()) < 30 and not any(map(_is_a_number, row)):
            yield from _column(row, row.index(label))


def _column(heading: Element, place: int) -> list[Element]:
    """From the nearest box that has rows like `heading`. A grid of boxes has columns as a table does."""
    tag, width = heading.tag, len(heading)
    for box in islice(heading.iterancestors(), _FARTHEST):
        # A table's heading often spans the first columns, so these count from the right.
        rows = (row for row in box.iter(tag) if len(row) == width or (tag == "tr" and len(row) > width))
        if cells := [row[place - width] for row in rows if row is not heading]:
            return cells
    return []


def mark(counters: list[Element], parts: list[Element]) -> None:
    """Those within `parts`, so that `noted` finds them in the text."""
    for counter in counters:
        holders = [element for element in counter.iter() if _LAST.search(element.text or "")]
        if holders and _MARK not in raw_text(counter) and not set(parts).isdisjoint(counter.iterancestors()):
            holders[-1].text = _LAST.sub(rf"{_MARK}\g<0>{_MARK}", holders[-1].text)


def noted(text: MainText) -> MainText:
    """Takes the marks out of a text, and notes the lines that had them."""
    if _MARK not in text.markdown:
        return text
    lines = [(number, _MARKED.sub("#", line)) for number, line in enumerate(text.text.split("\n")) if _MARK in line]
    markdown, plain = text.markdown.replace(_MARK, ""), text.text.replace(_MARK, "")
    headings, terms = ([one.replace(_MARK, "") for one in some] for some in (text.headings, text.terms))
    return replace(text, markdown=markdown, text=plain, headings=headings, terms=terms, uncounted=lines)

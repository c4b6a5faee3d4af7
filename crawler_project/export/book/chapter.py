"""A page's main text as XHTML. It is made from the Markdown, so it holds only what every reader of books can show."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any
from urllib.parse import unquote

from lxml import etree

from crawler_project.text.escaping import one_line
from crawler_project.text.html import markdown_parser
from crawler_project.text.model import MainText
from crawler_project.text.tree import HEADINGS
from crawler_project.web import markup

_START = 40  # characters by which a block is known
_MARKDOWN = markdown_parser()


def body_of(text: MainText, title: str) -> Any:
    """It opens with a heading. Its links and pictures still have their web addresses."""
    body = markup.parse(f"<body>{_MARKDOWN.render(text.markdown)}").root.find("body")
    if not any(block.tag in HEADINGS[:2] for block in body[:3]):
        body.insert(0, heading := etree.Element("h1"))
        heading.text = title
    return body


def words_in(element: Any) -> str:
    return one_line("".join(element.itertext()))


def mark_sections(body: Any, text: MainText) -> Iterator[tuple[str, str]]:
    """Gives an id to the start of each section. Yields the section's fragment on the site, and that id."""
    blocks = _blocks(body)
    places: defaultdict[str, list[int]] = defaultdict(list)
    for place, block in enumerate(blocks):
        places[words_in(block)[:200]].append(place)
    lines, last = text.text.split("\n"), 0
    for line, fragment in text.sections:
        alike = places.get(one_line(lines[line])[:200], [])
        if (found := bisect_left(alike, last)) < len(alike):
            blocks[alike[found]].set("id", own := f"s{alike[found]}")
            last = alike[found] + 1
            yield unquote(fragment), own


def mark_anchors(body: Any, root: Any) -> Iterator[tuple[str, str]]:
    """As `mark_sections`, for the page's other anchors, such as footnotes. Each is known by the words at its start."""
    blocks = {words_in(block)[:_START]: (place, block) for place, block in list(enumerate(_blocks(body)))[::-1]}
    for anchor in root.xpath("//*[@id] | //a[@name]"):
        holder = next(anchor.iterancestors(*HEADINGS, "p", "li", "dt"), None)
        for part in (anchor, anchor.find(".//p"), holder, anchor.getnext()):
            start = "" if part is None else one_line("".join(islice(part.itertext(), 20)))[:_START]
            if len(start) > 3 and start in blocks:
                place, block = blocks[start]
                block.set("id", own := f"s{place}")
                yield anchor.get("id") or anchor.get("name"), own
                break


def _blocks(body: Any) -> list[Any]:
    return list(body.iter(*HEADINGS, "p", "li"))


def outline(body: Any) -> list[tuple[str, str]]:
    """The id and the words of each heading one level below the first."""
    headings = [block for block in body if block.tag in HEADINGS and words_in(block)][1:]
    level = min((heading.tag for heading in headings), default="")
    for place, heading in enumerate(headings):
        heading.set("id", heading.get("id") or f"h{place}")
    return [(heading.get("id"), words_in(heading)) for heading in headings if heading.tag == level]

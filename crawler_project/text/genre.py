"""Tells an article from the pages that must lose nothing: manuals, threads and listings."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import islice

from crawler_project.text.metadata import Stated
from crawler_project.text.paragraphs import Paragraph
from crawler_project.text.tree import HEADINGS, Element, holds, lineage, link_share, size_of

_MANUAL_MAKERS = re.compile(
    "sphinx|docutils|docbook|mkdocs|docusaurus|vitepress|vuepress|starlight|antora|asciidoc|mdbook|gitbook|javadoc"
    "|rustdoc|doxygen|mediawiki|dokuwiki",
    re.I,
)
_MANUAL_URL = re.compile(r"//(?:docs?|wiki)\.|/(?:docs?|documentation|manual|wiki)/")
_FORUM_MAKERS = re.compile("discourse|discuz|phpbb|vbulletin|xenforo|mybb|flarum|nodebb|phpwind", re.I)
_FORUM_URL = re.compile(
    r"//(?:bbs|forums?|discuss)\.|/(?:bbs|forums?|threads?|questions)[/-]|(?:view|show)(?:topic|thread)"
)
_ARTICLE_BODY = re.compile(r"(?:article|entry|story|post)[-_]*(?:body|content|text)", re.I)
DATE = re.compile(r"\b20\d\d ?[-/.年] ?\d\d? ?[-/.月] ?\d|\b\d\d?[/.]\d\d?[/.]20\d\d|\b\d\d?,? (?:\w+ ){0,3}20\d\d\b")
_REPLY = re.compile(r"(?<![a-z])(?:reply|replies|answers?)(?![a-z])")
_LONGEST_INTRODUCTION = 700  # bytes of text
_FEWEST_ENTRIES = 6
_NEAR = 8  # paragraphs between a dateline and the text


def is_manual(main: Element, page: Stated, url: str) -> bool:
    if _MANUAL_MAKERS.search(page.generator) or _MANUAL_URL.search(url):
        return True
    if page.article or not holds(main, "pre", "dt") or holds(main, "article", "time"):
        return False
    # A shop sets its prices and filters as definitions too.
    return holds(main, "pre", "code") or not holds(main, "input", "select")


def is_collection(page: Stated, url: str) -> bool:
    return page.collection or is_thread(page, url)


def is_thread(page: Stated, url: str) -> bool:
    return bool(_FORUM_MAKERS.search(page.generator) or _FORUM_URL.search(url))


def is_article(page: Stated, core: Element, found: list[Paragraph]) -> bool:
    """Whether the page says so, in its metadata, its markup or a dateline."""
    if page.article:
        return True
    if any(box.tag == "article" or _ARTICLE_BODY.search(box.get("class", "")) for box in lineage(core)):
        return True
    return _has_dateline(core, found)


def _has_dateline(core: Element, found: list[Paragraph]) -> bool:
    inside = set(core.iter())
    start = next((n for n, paragraph in enumerate(found) if paragraph.prose and paragraph.block in inside), 0)
    opening = found[max(0, start - _NEAR) : start + 1]
    return any(line.size - line.linked < 120 and DATE.search(" ".join(line.pieces)) for line in opening)


def has_replies(main: Element, page: Stated, suspects: Collection[Element]) -> bool:
    """Whether the page has replies. Without this check, a thread's dated first post would pass for an article."""
    boxes = () if page.article else main.iter("div", "li", "article", "section", "table")
    replies = (box for box in boxes if _REPLY.search(box.get("class", "")))
    return any(link_share(box) < 1 and size_of(box) and not any(b in suspects for b in lineage(box)) for box in replies)


def is_introduction(core: Element, found: list[Paragraph], doubted: Collection[Element]) -> bool:
    """Whether a few sentences only introduce a longer list of entries, which follows with no label."""
    amount = size_of(core)
    if amount > _LONGEST_INTRODUCTION:
        return False
    inside = set(core.iter())
    last = max(number for number, paragraph in enumerate(found) if paragraph.block in inside)
    rest = [line for line in found[last + 1 :][:200] if not any(box in doubted for box in lineage(line.block))]
    if _has_dateline(core, found) and sum(line.prose for line in rest) < amount:
        return False  # a short piece of news, and the site's other headlines
    rows = Counter(box.getparent() for box in {box for line in rest for box in lineage(line.block)[:4]})
    is_labelled = bool(rest) and rest[0].block.tag in HEADINGS and not rest[0].linked
    return not is_labelled and max(rows.values(), default=0) >= _FEWEST_ENTRIES and sum(p.size for p in rest) > amount


def is_series(root: Element, core: Element, headline: Element | None) -> bool:
    """Whether the core lies in one of several posts or cards, each with a name or a title beside its text."""
    path, above_headline = [core], set(lineage(headline))
    while (unit := path[-1]) is not root and unit not in above_headline:
        others = (other for other in unit.getparent() if other is not unit)
        peers = list(islice(((other, twin) for other in others for twin in counterparts(other, path)[:1]), 10))
        if peers and _is_labelled(unit, core) and all(_is_labelled(*peer) for peer in peers):
            return True
        path.append(unit.getparent())
    return False


def _is_labelled(unit: Element, text: Element) -> bool:
    if unit is text:
        return bool(unit.get("class") or unit.tag == "article") and _opens_with_label(unit)
    return size_of(unit) > size_of(text) > 0


def _opens_with_label(unit: Element) -> bool:
    first = next((child for child in unit if size_of(child)), None)
    if first is None or first.tag in HEADINGS:
        return first is not None and link_share(first) > 0.5
    return first.tag not in ("p", "figure", "blockquote") and size_of(first) < 60


def counterparts(other: Element, path: list[Element]) -> list[Element]:
    """The elements in `other` that match `path[0]`, by following the same tags and classes down from `path[-1]`."""
    alike = [other] if shape(other) == shape(path[-1]) else []
    for step in reversed(path[:-1]):
        if not alike:
            break
        alike = [child for element in alike for child in element if shape(child) == shape(step)]
    return alike


def shape(element: Element) -> tuple[str, list[str]]:
    """The tag and the first class. Later classes often differ between siblings: odd or even, or the post's number."""
    return element.tag, element.get("class", "").split()[:1]

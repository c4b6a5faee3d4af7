"""Narrows a page to its article: the densest run of prose, and whatever continues it."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from crawler_project.text import names, tables
from crawler_project.text.asides import set_aside
from crawler_project.text.genre import counterparts
from crawler_project.text.paragraphs import Paragraph, totals
from crawler_project.text.surroundings import is_note, names_of
from crawler_project.text.targets import absolute
from crawler_project.text.tree import BLOCKS, HEADINGS, Element, holds, lineage, size_of, text_of, within
from crawler_project.web import urls

_SHORTEST_ARTICLE = 200  # bytes of prose
_DOUBT = 0.2  # weight of prose inside an element that looks like a sidebar, menu or byline
_GAIN = 1.25  # an ancestor replaces the best element so far if it scores this many times higher
_TEXT_BLOCKS = ("p", "li", "pre", "dd", "dt", "blockquote", "ul", "ol", "dl")


def densest(root: Element, found: list[Paragraph], doubted: Collection[Element]) -> Element | None:
    """The element whose own paragraphs hold the most prose, if the page has enough for an article."""
    prose: Counter[Element] = Counter()
    for paragraph in found:
        if amount := paragraph.prose:
            prose[_holder(paragraph, root, doubted)] += amount

    def weight(pair: tuple[Element, int]) -> float:
        return pair[1] * _DOUBT ** min(2, sum(element in doubted for element in lineage(pair[0])))

    core, amount = max(prose.most_common(200), key=weight, default=(None, 0))
    return core if amount >= _SHORTEST_ARTICLE else None


def _holder(paragraph: Paragraph, root: Element, doubted: Collection[Element]) -> Element:
    """The container that a paragraph shares with its neighbouring paragraphs."""
    element = paragraph.block
    if element.tag not in _TEXT_BLOCKS and element.find("br") is not None:
        return element
    while element is not root and element not in doubted:
        element = element.getparent()
        if element.tag not in _TEXT_BLOCKS and len(element) > 1:
            break
    return element


def trimmings(elements: Iterable[Element]) -> Iterator[Element]:
    """What stands around and within an article without being its text: bylines, tags, teasers, forms."""
    for element in elements:
        if element.tag in ("aside", "footer", "form", "figcaption"):
            if not is_note(element) and not within(element, "blockquote"):
                yield element
        elif (found := names_of(element)) and names.is_trimming(found) and _stands_alone(element):
            yield element


def _stands_alone(element: Element) -> bool:
    """Neither a part of a sentence, nor of code or a table."""
    if element.tag not in BLOCKS:
        previous = element.getprevious()
        before = element.getparent().text if previous is None else previous.tail
        if (before or "").strip() or (element.tail or "").strip():
            return False
    return element.tag not in ("td", "th", "tr") and not within(element, "pre", "code", *HEADINGS)


def drop_around(suspects: Iterable[Element], trimmings: Iterable[Element], kept: Collection[Element]) -> None:
    for element in suspects:
        if element not in kept and not holds(element, "main"):
            set_aside(element)
    for element in trimmings:
        if element not in kept and not is_reference(element) and not _is_quotation(element):
            set_aside(element)


def _is_quotation(element: Element) -> bool:
    """Whether it is mostly a blockquote. An embedded social post is content, though its class says "social"."""
    quoted = next(element.iter("blockquote"), None)
    return quoted is not None and element.tag != "aside" and size_of(quoted) * 2 > size_of(element)


def is_reference(element: Element) -> bool:
    """Whether it holds code or data, which surroundings never do."""
    if next(element.iter("pre"), None) is not None:
        return True
    return any(holds(table, "th") and not tables.is_layout(table) for table in element.iter("table"))


def extent(root: Element, core: Element, found: list[Paragraph]) -> Element:
    """`core`, or the ancestor that adds more of the same text."""
    worth, sizes = totals(root, found, _worth), totals(root, found, lambda paragraph: paragraph.size)
    best, path = core, [core]
    while path[-1] is not root and not _is_complete(path[-1]):
        inner, parent = path[-1], path[-1].getparent()
        beside = [other for other in parent if other is not inner and sizes[other]]
        if worth[parent] > max(0, worth[best]) * _GAIN or any(_continues(other, path, worth) for other in beside):
            best = parent
        path.append(parent)
    return best


def _is_complete(element: Element) -> bool:
    return element.tag == "article" and holds(element, "h1")


def _worth(paragraph: Paragraph) -> int:
    if paragraph.block.tag in ("pre", "td", "th"):
        return paragraph.size - 2 * paragraph.linked
    return paragraph.prose or -paragraph.linked - min(10, paragraph.size)


def _continues(other: Element, path: list[Element], worth: Counter[Element]) -> bool:
    """Whether `other` continues the article: a sibling with the same structure as `path`, or code, data or a note."""
    if worth[other] > 0 and (is_reference(other) or is_note(other)):
        return True
    if path[-1].tag == "section" and other.tag in ("p", "section") and worth[other] > 0:
        return True
    if other.tag == "p" and worth[other] > _SHORTEST_ARTICLE and other.getnext() is path[0]:
        return True  # the lead paragraph, which stands outside the paywall's wrapper
    named = any(step.get("class") for step in path)
    return any(worth[twin] > (-20 if named else 0) and size_of(twin) for twin in counterparts(other, path))


def drop_pointers(article: Element, found: list[Paragraph], url: str) -> None:
    """Removes the links to the site's other pages that stand between the paragraphs, and their labels."""
    if holds(article, "pre"):  # a guide's links are part of it
        return
    pointers = [_is_pointer(paragraph, url) for paragraph in found]
    # If such links are over half of the text, the article is a list of links, so they stay.
    if sum(paragraph.size for paragraph, is_one in zip(found, pointers, strict=True) if is_one) * 2 > size_of(article):
        return
    for paragraph, is_one, before_one in zip(found, pointers, [*pointers[1:], False], strict=False):
        block = paragraph.block
        is_label = before_one and paragraph.size < 30 and block.tag != "h1" and not text_of(block).endswith((".", "。"))
        if (is_one or is_label) and not holds(block, *BLOCKS) and not within(block, "table", "blockquote"):
            set_aside(block)


def _is_pointer(paragraph: Paragraph, url: str) -> bool:
    block = paragraph.block
    if paragraph.linked < 0.75 * paragraph.size or block.tag in ("pre", "h1") or holds(block, "code"):
        return False
    targets = [absolute(link.get("href"), url) or url for link in block.iter("a")]
    return all(_site(target) == _site(url) and not target.startswith(f"{url}#") for target in targets)


def _site(url: str) -> str:
    return urls.host_of(url).removeprefix("www.")

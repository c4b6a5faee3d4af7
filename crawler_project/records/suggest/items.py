"""Finds the repeated items that a page is there to show, and a selector for them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import mean

from crawler_project.records.suggest import markup, tables
from crawler_project.records.suggest.markup import Element, Elsewhere
from crawler_project.text.tree import HEADINGS, size

_FRAME_TAGS = frozenset({"nav", "header", "footer", "dialog"})
_FRAME = re.compile(r"\b(?:\w*nav|navbar|navigation|footer|contentinfo|cookies?|consent)\b")
_ASIDE = re.compile(
    r"\b(?:navbox|\w*menu|foot|sidebar|breadcrumbs?|pagination|pager|filters?|facets?"
    r"|dropdown|modal|drawer|toc|related|faqs?|accordion|comments?|banner)\b"
)
_NO_ITEMS = frozenset({"td", "th", "dd", "br", "option", "thead", "tbody", "code", "pre", "b", "i", "em", "strong"})
_WEIGHED = 30  # the most items of a group that are scored
_FULL_ITEM = 250  # bytes of text; more does not make a better item
_LONG_ITEM = 1500  # beyond this it is rather a section of the page
_ANCESTORS = 6  # levels above the items that a selector may start from


def lists_in(root: Element, elsewhere: Elsewhere) -> list[list[Element]]:
    """The likeliest first."""
    frames: dict[Element, float] = {}
    whole = max(1, size("".join(root.itertext())))
    scored = [(_score(group, elsewhere) * _prominence(group[0], frames, whole), group) for group in _groups(root)]
    return [group for score, group in sorted(scored, key=lambda pair: -pair[0]) if score]


def _groups(root: Element) -> Iterator[list[Element]]:
    """Elements of one tag and class, under parents that are alike: a grid may have a parent for each of its rows."""
    paths, numbers, groups = {root: 0}, {}, defaultdict(list)  # type: ignore[var-annotated]
    for element in root.iterdescendants():
        parent, classes = element.getparent(), markup.classes_of(element)
        heading = tables.headings(element) if element.tag == "table" else ()
        paths[element] = numbers.setdefault((paths[parent], element.tag, classes[:1], heading), len(numbers) + 1)
        is_in_prose = element.tag == "a" and parent.tag == "p" and len((parent.text or "").strip()) > 1
        if element.tag not in _NO_ITEMS and not is_in_prose:
            for name in ("", *classes):
                groups[paths[parent], element.tag, name].append(element)
    for group in dict.fromkeys(tuple(group) for group in groups.values() if len(group) > 1):
        items = [item for item in group if any(map(str.strip, item.itertext())) and not tables.is_heading(item)]
        # Where each has a parent of its own, they are a field of the items, and not the items.
        if len(items) > (1 if group[0].tag == "li" else len({item.getparent() for item in items})):
            yield items


def _parts(item: Element) -> list[Element]:
    """A term's description lies beside it."""
    beside = item.getnext()
    return [item, beside] if item.tag == "dt" and beside is not None and beside.tag == "dd" else [item]


def _score(group: list[Element], elsewhere: Elsewhere) -> float:
    """Scores a group higher for many items, similar structure, and text that no other item or page repeats."""
    sample = group[:: math.ceil(len(group) / _WEIGHED)]
    texts = [[text for part in _parts(item) for text in markup.texts_in(part)] for item in sample]
    repeats = Counter(text for own in texts for text in set(own))
    fresh = [[text for text in own if repeats[text] <= max(1, len(sample) * 0.6)] for own in texts]
    sizes = [sum(map(size, own)) for own in fresh]
    if not any(sizes):
        return 0
    seen = mean(mean(elsewhere.texts[text] for text in own) for own in fresh if own) / max(2, elsewhere.pages)
    bulk = mean(math.sqrt(min(n, _FULL_ITEM)) * min(1, _LONG_ITEM / max(n, 1)) for n in sizes)
    richness = mean(min(len(own), 3) for own in fresh)
    if seen > 0.7 and richness < 1.5:  # plain links that most pages have are a menu, whatever its markup
        return 0
    return len(group) ** 0.7 * bulk * richness * _similarity(sample) ** 3 * _form(sample) * (1 - 0.95 * seen) ** 2


def _similarity(items: list[Element]) -> float:
    """How alike the items' structures are, from 0.2 to 1, by the tags and classes that they share."""
    shapes = [{(inner.tag, markup.classes_of(inner)[:1]) for inner in item.iterdescendants()} for item in items]
    counts = Counter(part for shape in shapes for part in shape)
    shares = (mean(counts[part] - 1 for part in shape) / max(1, len(items) - 1) if shape else 0.7 for shape in shapes)
    return 0.2 + 0.8 * mean(shares)


def _form(items: list[Element]) -> float:
    """How much they look like cards or rows, and how little like paragraphs."""

    def share(*tags: str) -> float:
        return mean(next(item.iter(*tags), None) is not None for item in items)

    if tables.headings_over(items[0]):
        return 3
    is_prose = items[0].tag in ("p", "span", *HEADINGS)
    # One item leads to one place, or a few. More are a list of their own.
    links = mean(len({link.get("href") for link in item.iter("a")}) for item in items)
    listed = sum(len(text) for item in items for text in item.xpath(".//li//a//text()"))
    is_box = listed > 0.7 * sum(len(markup.text_of(item)) for item in items)
    return (
        (0.1 if is_prose or is_box else 1)
        * (0.4 + share("a"))
        * (1 + share("img", *HEADINGS))
        * min(1, 5 / max(links, 1))
    )


def _prominence(item: Element, known: dict[Element, float], whole: int) -> float:
    """A weight: 0 in navigation, 0.1 in side content, else 1. A page wrapper is exempt, even if named `has-nav`."""
    for element in (lineage := [item, *item.iterancestors()][:-2]):
        if element not in known:
            words = markup.words_of(element)
            is_aside = _ASIDE.search(words) or element.tag == "aside" or "hidden" in element.attrib
            weight = 0 if element.tag in _FRAME_TAGS or _FRAME.search(words) else 0.1 if is_aside else 1
            is_wrapper = weight < 1 and element.tag != "nav" and size("".join(element.itertext())) > whole * 0.6
            known[element] = 1 if is_wrapper else weight
    return min((known[element] for element in lineage), default=1)


def selector_for(items: list[Element], elsewhere: Elsewhere) -> str:
    """The plainest that matches just these, or else the one that comes nearest."""
    root, wanted = items[0].getroottree().getroot(), set(items)
    best, fewest = "", math.inf
    for selector in _selectors(items, elsewhere):
        extra = [match for match in markup.finder(selector)(root) if match not in wanted]
        if len(extra) < fewest:
            best, fewest = selector, len(extra)
        if not extra:
            break
    return best


def _selectors(items: list[Element], elsewhere: Elsewhere) -> Iterator[str]:
    own = _names(items, elsewhere)[:3]
    tag = markup.tag_of(items[0])
    # A child that all have tells items from separators and headings.
    child = next(
        (inner.tag for inner in items[0] if all(item.find(markup.tag_of(inner)) is not None for item in items)), ""
    )
    for ending in ("", f":has(> {child})") if child.isalnum() else ("",):
        yield from (name + ending for name in own if name != tag)
        level, below = items, ""
        for _ in range(_ANCESTORS):
            level = list(dict.fromkeys(element.getparent() for element in level))
            if level[0] is None:
                break
            for outer in _names(level, elsewhere)[:3]:
                if outer not in ("div", "span", "ul", "tbody", "table", "*"):
                    yield f"{outer} > {below}{own[0]}{ending}"
            below = f"{markup.tag_of(level[0])} > {below}"


def _names(elements: list[Element], elsewhere: Elsewhere) -> list[str]:
    """Selectors that match all of them. A name that other pages have too is likelier to hold there."""
    tag = markup.tag_of(elements[0])
    names = {name: f"{tag}.{name}" for name in markup.shared_classes(elements)}
    if len(elements) == 1:
        names |= {
            name: f"#{name}" for name in markup.lasting(elements[0].get("id", "")) if name == elements[0].get("id")
        }
    ranked = sorted(
        names, key=lambda name: (not elsewhere.names[name], markup.is_styling(name), -elsewhere.names[name])
    )
    if elsewhere.pages and any(elsewhere.names[name] for name in ranked):
        ranked = [name for name in ranked if elsewhere.names[name]]
    return [*(names[name] for name in ranked), tag]

"""The fields of an item's own page. Each page proposes selectors, and those are kept that hold on the others."""

import re
from collections import Counter
from collections.abc import Iterator

from cssselect import GenericTranslator

from crawler_project.extract.extractor import Source
from crawler_project.records.recipe import Value
from crawler_project.records.suggest import markup, naming
from crawler_project.records.suggest.markup import Element
from crawler_project.text.surroundings import main_part

Proposal = tuple[str, str]  # a name, and a selector

_STATED = {
    "Product": {"sku": "sku", "price": "offers.price", "stock": "offers.availability", "description": "description"},
    "Article": {"date": "datePublished", "author": "author"},
}
_AROUND = re.compile(
    r"\b(?:\w*nav|navbar|footer|sidebar|breadcrumbs?|related|upsells?|comments?|reviews?|cart|basket)\b"
)
_LABELLED = re.compile(r"([^\W\d][\w ]{0,24}?\s*[:：])\s*\S")
_BOXES = "div | p"  # within a box that holds several lines
_LONGEST_LABEL, _SHORTEST_DESCRIPTION = 40, 40  # characters
_MOST_PROPOSALS, _MOST_FIELDS = 150, 25


def proposals_from(source: Source) -> list[Proposal]:
    """The best first."""
    root = markup.tree_of(source)
    own = list(_own_elements(main_part(root)))
    found = [*_title(own), *_named(root, own), *_labelled(own), *_description(root, own), *_stated(source)]
    return list(dict.fromkeys(found))[:_MOST_PROPOSALS]


def _own_elements(element: Element, depth: int = 0) -> Iterator[Element]:
    """Without the menus, and without lists of other things, such as related products."""
    kinds = Counter((child.tag, markup.classes_of(child)[:1]) for child in element if _is_card(child))
    for child in element if depth < 60 else ():
        is_around = child.tag in ("nav", "footer", "aside", "title", "del", "s", "strike") or _AROUND.search(
            markup.words_of(child)
        )
        is_listed = kinds[child.tag, markup.classes_of(child)[:1]] > 1 and _is_card(child)
        if not (is_around or is_listed) or child.find(".//h1") is not None:
            yield child
            yield from _own_elements(child, depth + 1)


def _is_card(element: Element) -> bool:
    """Whether it leads to another page by a heading or a picture. A box that has the page's own headline does not."""
    leads = (
        ".//a[@href][not(starts-with(@href, '#'))][.//img or .//h2 or .//h3 or parent::h2 or parent::h3 or parent::h4]"
    )
    return element.tag in ("li", "article", "div") and element.find(".//h1") is None and bool(element.xpath(leads))


def _title(own: list[Element]) -> Iterator[Proposal]:
    for heading in [element for element in own if element.tag == "h1" and markup.text_of(element)][-1:]:
        yield from (("title", selector) for selector in _selectors(heading.getroottree().getroot(), heading))


def _named(root: Element, own: list[Element]) -> Iterator[Proposal]:
    met = set()
    for element in own:
        name = "date" if element.tag == "time" else naming.called(markup.words_of(element))
        text = markup.text_of(element) if naming.is_known(name) and name not in met else ""
        is_one_value = name == "description" or len(text) < 2 * _LONGEST_LABEL
        if (
            text
            and is_one_value
            and not (name != "description" and _label_of(element))
            and (name not in ("price", "date") or re.search(r"\d", text))
        ):
            ending = "::attr(datetime)" if element.get("datetime") else ""
            yield from ((name, selector + ending) for selector in _selectors(root, element))
            met.update([name] if name != "description" or len(text) >= _SHORTEST_DESCRIPTION else [])


def _selectors(root: Element, element: Element) -> Iterator[str]:
    """The plainest that finds it first on this page. One that finds more would give that where a page lacks it."""
    marks = [f"[itemprop={name}]" for name in markup.lasting(element.get("itemprop", ""))]
    marks += [f".{name}" for name in markup.classes_of(element) if not markup.is_styling(name)]
    marks += [f"#{name}" for name in markup.lasting(element.get("id", ""))]
    own = [element.tag, *marks] if element.tag in ("h1", "time") else marks or [markup.tag_of(element)]
    own += [element.tag + mark for mark in marks]
    outer = (name for box in element.iterancestors() for name in _marks_of_a_box(box))
    tried = [*own, *(f"{box} {name}" for box in outer for name in own)]
    found = {one: markup.finder(one)(root) for one in tried if not one.isalpha() or element.tag in ("h1", "time")}
    fitting = [selector for selector, matches in found.items() if matches[:1] == [element]]
    yield from sorted(fitting, key=lambda selector: len(found[selector]) > 1)[:1]


def _marks_of_a_box(box: Element) -> list[str]:
    classes = [f".{name}" for name in markup.classes_of(box)[:1] if not markup.is_styling(name)]
    return (
        [f"#{name}" for name in markup.lasting(box.get("id", ""))]
        + classes
        + [box.tag] * (box.tag in ("main", "article"))
    )


def _labelled(own: list[Element]) -> Iterator[Proposal]:
    """As in a table of properties, a list of definitions, or `货号：K300`."""
    for element in own:
        if element.tag == "tr" and len(element) == 2 and element.getparent().tag != "thead":
            label, selector = _space_normalised(element[0]), "//tr[normalize-space(*[1]) = {}]/*[2]"
        elif element.tag == "dt":
            label, selector = _space_normalised(element), "//dt[normalize-space() = {}]/following-sibling::dd[1]"
        elif label := _label_of(element):
            line = f"//{element.tag}[starts-with(normalize-space(), {{0}})][not({_BOXES})]"
            selector = f"normalize-space(substring-after(normalize-space({line}), {{0}}))"
        else:
            continue
        if len(label) <= _LONGEST_LABEL and any(map(str.isalpha, label)):
            yield label, selector.format(GenericTranslator.xpath_literal(label))


def _label_of(element: Element) -> str:
    """That of a line such as `货号：K300`."""
    found = _LABELLED.match(_space_normalised(element)) if element.tag in ("li", "p", "div") else None
    return found[1] if found and not element.xpath(_BOXES) else ""


def _space_normalised(element: Element) -> str:
    return str(element.xpath("normalize-space()"))


def _description(root: Element, own: list[Element]) -> Iterator[Proposal]:
    """The first real paragraph, also where only the box before it has a name."""
    paragraphs = (one for one in own if one.tag == "p" and len(markup.text_of(one)) >= _SHORTEST_DESCRIPTION)
    if (first := next(paragraphs, None)) is not None:
        before = first.getprevious()
        for name in () if before is None else markup.lasting(before.get("id", "")):
            yield "description", f"#{name} + p"
        yield from (("description", selector) for selector in _selectors(root, first))
    yield "description", "meta[name=description]::attr(content)"


def _stated(source: Source) -> Iterator[Proposal]:
    for kind, keys in _STATED.items() if b"ld+json" in source.body else ():
        yield from ((name, f"jsonld:{kind}.{key}") for name, key in keys.items())


def chosen(proposals: list[Proposal], rows: list[list[Value]], known: list[tuple[Value, ...]]) -> list[Proposal]:
    """Those that tell something new. `rows` has the values of each page, and `known` the columns that a list has."""
    kept: dict[str, str] = {}
    for (name, selector), column in zip(proposals, zip(*rows, strict=True), strict=False):
        values = [value for value in column if value]
        may_be_even = len(rows) == 1 or (naming.is_known(naming.called(name.lower())) and name != "description")
        is_telling = len(values) * 2 >= len(rows) and (len(set(map(str, values))) > 1 or may_be_even)
        if is_telling and name not in kept and column not in known:
            kept[name] = selector
            known = [*known, column]
    return list(kept.items())[:_MOST_FIELDS]

"""What a page states about itself and its subject, as one flat row. It runs in the pool's processes."""

import re
from collections.abc import Iterator
from typing import Any

from crawler_project.extract.extractor import Source
from crawler_project.records.cells import Cells
from crawler_project.records.recipe import Value
from crawler_project.text.metadata import stated
from crawler_project.web import markup
from crawler_project.web.encoding import decode, html_encoding
from crawler_project.web.json_ld import Graph, Thing, scripts_in, types_of

# These describe the site, or a part of the page's frame.
_FRAME = re.compile(r"WebSite|BreadcrumbList|ListItem|SiteNavigationElement|WP[A-Z]\w+|ImageObject|\w+Action")
# From the likeliest subject to the least. Any other type comes second.
_RANKS = {
    re.compile(r"Product\w*|Recipe|\w*Event|JobPosting|Book|Movie|Course|\w*Application"): 0,
    re.compile(r"ItemList|VideoObject|FAQPage|Review|AggregateRating"): 2,
    re.compile(r"Organization|Corporation|Person|\w*Store"): 3,
    re.compile(r"\w*Page"): 4,
}
_LEFT_OUT = frozenset({
    "articleBody", "breadcrumb", "comment", "hasPart", "isPartOf", "isRelatedTo", "isSimilarTo", "mainEntityOfPage",
    "potentialAction", "primaryImageOfPage", "review",
})  # fmt: skip
_NAMED = frozenset({"author", "brand", "creator", "image", "logo", "publisher", "seller", "thumbnail"})
_OPEN_GRAPH = {
    "og:image": "image", "product:price:amount": "offers.price", "og:price:amount": "offers.price",
    "product:price:currency": "offers.priceCurrency", "og:price:currency": "offers.priceCurrency",
    "product:availability": "offers.availability", "product:brand": "brand",
}  # fmt: skip
_VALUE_ATTRIBUTES = {"a": "href", "link": "href", "img": "src", "time": "datetime", "data": "value", "meter": "value"}
_VOCABULARY = re.compile(r"^https?://schema\.org/")
_DEEPEST, _MOST_COLUMNS = 3, 200


def read_facts(source: Source) -> dict[str, Value]:
    encoding = html_encoding(source.body, source.content_type, source.url)
    html = decode(source.body, encoding)
    root = markup.parse(html, remove_comments=True, remove_pis=True).root
    cells = Cells(root, source.url, encoding, ())
    items = [_item(element, cells) for element in root.xpath("//*[@itemscope][not(ancestor::*[@itemscope])]")]
    row = _of_subject(Graph([*scripts_in(root).values(), items], source.url), cells)
    for tag in root.iter("meta"):
        if (name := _OPEN_GRAPH.get(tag.get("property", ""))) and tag.get("content"):
            row.setdefault(name, cells.of_json(tag.get("content"), name))
    row.pop("url", None)
    facts = {name: value for name, value in stated(root, html).facts.items() if value}
    # A job has a title of its own, beside that of its page.
    own = {f"{row['type']}.{name}": row[name] for name in facts if name in row and row[name] != facts[name]}
    return row | own | facts


def _item(scope: Any, cells: Cells, depth: int = 0) -> Thing:
    """Microdata in the form of JSON-LD. An item that is no property of the one around it goes in `@graph`."""
    thing: Thing = {"@type": scope.get("itemtype", "").split()}
    waiting = list(reversed(scope))
    while waiting:
        element = waiting.pop()
        names = element.get("itemprop", "").split()
        if "itemscope" not in element.attrib:
            waiting.extend(reversed(element))
            written = element.get("content") or element.get(_VALUE_ATTRIBUTES.get(element.tag, "content"))
            for name in names:
                thing.setdefault(name, []).append(written or cells.of_match(element))
        elif depth <= _DEEPEST:
            item = _item(element, cells, depth + 1)
            for name in names or ["@graph"]:
                thing.setdefault(name, []).append(item)
    return {key: values[0] if len(values) == 1 else values for key, values in thing.items()}


def _rank(thing: Thing) -> int:
    return min(next((n for kind, n in _RANKS.items() if kind.fullmatch(name)), 1) for name in types_of(thing))


def _of_subject(graph: Graph, cells: Cells) -> dict[str, Value]:
    """The columns of the page's main subject. Several differently named objects of one type are a list, and skipped."""
    things = [*graph.outermost, *graph.follow(graph.outermost, ["mainEntity"])]
    typed = {id(t): t for t in things if isinstance(t, dict) and not all(map(_FRAME.fullmatch, types_of(t)))}
    for rank in sorted(set(map(_rank, typed.values()))):
        rivals = [thing for thing in typed.values() if _rank(thing) == rank]
        alike = [thing for thing in rivals if types_of(thing) == types_of(rivals[0])]
        if len({str(thing.get("name", thing.get("headline"))) for thing in alike} - {"None"}) <= 1:
            row: dict[str, Value] = {"type": types_of(alike[0])[0]}
            for thing in alike:
                row |= {name: value for name, value in _flat(graph, [thing], cells) if name not in row}
            return row
    return {}


def _flat(graph: Graph, things: list[Thing], cells: Cells, route: tuple[str, ...] = ()) -> Iterator[tuple[str, Value]]:
    """Columns such as `offers.price`. Several values make a list."""
    keys = dict.fromkeys(key for thing in things for key in thing if key and key[0] != "@" and key not in _LEFT_OUT)
    for key in list(keys)[:_MOST_COLUMNS]:
        values = graph.follow(things, [key])
        inner = [value for value in values if isinstance(value, dict) and "@value" not in value and key not in _NAMED]
        plain = (cells.of_json(value, key) for value in values if not (inner and isinstance(value, dict)))
        if texts := [_VOCABULARY.sub("", text) for text in plain if text and not text.startswith("{")]:
            yield ".".join((*route, key)), texts[0] if len(set(texts)) == 1 else texts
        if inner and len(route) + 1 < _DEEPEST:
            yield from _flat(graph, inner, cells, (*route, key))

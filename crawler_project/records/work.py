"""What runs in the pool's processes: selectors over one page."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from typing import Any

from lxml import etree

from crawler_project.extract.extractor import Source
from crawler_project.records.cells import Cells
from crawler_project.records.recipe import Field, Recipe, Route, Value
from crawler_project.text.masked import unmask
from crawler_project.web.encoding import decode, decode_html, html_encoding
from crawler_project.web.json_ld import Graph, Thing, scripts_in
from crawler_project.web.selectors import NAMESPACES, Query, extract, parse_tree


def read_each(work: Callable[..., Any], sources: list[Source | None], arguments: tuple[Any, ...]) -> list[Any]:
    return [source and work(source, *arguments) for source in sources]


def read_fields(source: Source, queries: Mapping[str, Query]) -> dict[str, list[str]]:
    return extract(queries, decode_html(source.body, source.content_type, source.url), source.url)


def read_rows(source: Source, recipe: Recipe, lazy: tuple[str, ...]) -> list[list[Value]]:
    page = _Page(source, recipe, lazy)
    return [[page.value(field, record) for field in recipe.fields] for record in page.records]


@cache
def _compiled(query: Query) -> etree.XPath:
    """Enables the XPath extensions only if the selector uses them, since they slow down every evaluation."""
    extended = any(f"{prefix}:" in query.xpath for prefix in NAMESPACES)
    return etree.XPath(query.xpath, namespaces=NAMESPACES if extended else None, regexp=extended)


def _matches(query: Query, element: Any) -> list[Any]:
    found = _compiled(query)(element)
    return found if isinstance(found, list) else [found]


def _empty_templates(root: Any) -> None:
    """Empties `template` elements, whose blank cards are not records. Shadow roots are visible, so they stay."""
    for template in list(root.iter("template")):
        if "shadowrootmode" not in template.attrib:
            del template[:]


class _Page:
    """A record is an element, or an object of JSON-LD."""

    def __init__(self, source: Source, recipe: Recipe, lazy: tuple[str, ...]) -> None:
        encoding = html_encoding(source.body, source.content_type, source.url)
        self._root = parse_tree(html := decode(source.body, encoding))
        unmask(self._root, html)
        if not recipe.names("template"):
            _empty_templates(self._root)
        self._url = source.url
        self._cells = Cells(self._root, source.url, encoding, lazy)
        self._shared: dict[str, list[Thing]] = {}
        self.records = self._find(recipe.each.selector) if recipe.each else [self._root]

    def _find(self, each: Query | Route) -> list[Any]:
        if isinstance(each, Query):
            return list(filter(etree.iselement, _matches(each, self._root)))
        found = self._graph.follow(self._graph.of_type(each.type, self._graph.documents), each.keys)
        return [thing for thing in found if isinstance(thing, dict)]

    def value(self, field: Field, record: Any) -> Value:
        texts = (text for text in self._texts(field.selector, record) if text is not None)
        return list(texts) if field.many else next(texts, None)

    def _texts(self, selector: Query | Route, record: Any) -> Iterator[str | None]:
        if isinstance(selector, Query):
            return map(self._cells.of_match, _matches(selector, self._root if isinstance(record, dict) else record))
        things = self._own(selector.type, record) or self._of_the_page(selector.type)
        key = selector.keys[-1] if selector.keys else ""
        return (self._cells.of_json(value, key) for value in self._graph.follow(things, selector.keys))

    @cached_property
    def _scripts(self) -> dict[Any, Any]:
        return scripts_in(self._root)

    @cached_property
    def _graph(self) -> Graph:
        return Graph(list(self._scripts.values()), self._url)

    def _own(self, kind: str, record: Any) -> list[Thing]:
        within = [record] if isinstance(record, dict) else map(self._scripts.get, record.iter("script"))
        return self._graph.of_type(kind, within)

    def _of_the_page(self, kind: str) -> list[Thing]:
        """The object that all records share: the page's only one of a type, unless it belongs to one of them."""
        if kind not in self._shared:
            things = self._graph.of_type(kind, self._graph.documents)
            is_shared = len(things) == 1 and not any(self._own(kind, record) for record in self.records)
            self._shared[kind] = things if is_shared else []
        return self._shared[kind]

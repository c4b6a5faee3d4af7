"""The JSON-LD of a page: its objects by type, and the values along a route such as `Product.offers.sku`."""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from crawler_project.web.text import printable

PREFIX = "jsonld:"
Thing = dict[str, Any]

_WRAPPING = re.compile(r"\A[^{\[]*(?:\[CDATA\[[^{\[]*)?")  # comments and CDATA marks, from the days of XHTML
_LISTS = ("@list", "@set")
_MOST_VALUES = 100_000  # objects that refer to one another multiply at each step of a route
# Numbers stay as they are written: 9.90 is not 9.9.
_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_int=str, parse_constant=str)


class Route(NamedTuple):
    type: str
    keys: tuple[str, ...]

    @property
    def gives_elements(self) -> bool:
        """Only a page can tell."""
        return True


def parse_route(source: str) -> Route:
    kind, *keys = (part.strip() for part in source.strip()[len(PREFIX) :].split("."))
    if not all(re.fullmatch(r"[^\s\[\]/]+", part) for part in (kind, *keys)):
        raise ValueError(printable(f"'{source}' is not a type and its properties, such as jsonld:Product.offers.sku"))
    return Route(kind, tuple(keys))


def parse_script(text: str) -> Any:
    """None if it is not JSON. What follows the value, such as a semicolon, is passed over."""
    try:
        return _DECODER.raw_decode(_WRAPPING.sub("", text))[0]
    except (ValueError, RecursionError):
        return None


def _items(value: Any) -> Iterator[Any]:
    """Any property may hold one value or several."""
    if isinstance(value, list):
        for item in value:
            yield from _items(item)
    elif isinstance(value, dict) and (key := next((key for key in _LISTS if key in value), None)):
        yield from _items(value[key])
    elif value is not None:
        yield value


def _has_type(thing: Thing, wanted: str) -> bool:
    """`Product`, `schema:Product` and `https://schema.org/Product` are one type."""
    names = (name for name in _items(thing.get("@type")) if isinstance(name, str))
    return any(wanted.lower() in (name.lower(), re.split("[/:#]", name.lower())[-1]) for name in names)


def _things_in(values: Iterable[Any]) -> Iterator[Thing]:
    return (item for value in values for item in _items(value) if isinstance(item, dict))


class Graph:
    """All the JSON-LD of a page, in which an object may stand for another by its `@id`."""

    def __init__(self, documents: list[Any]) -> None:
        self.documents = documents
        self._by_id: dict[str, Thing] = {}
        waiting = deque(_things_in(documents))
        while waiting:
            thing = waiting.popleft()
            if isinstance(name := thing.get("@id"), str) and len(thing) > len(self._by_id.get(name, ())):
                self._by_id[name] = thing
            waiting.extend(_things_in(thing.values()))

    def _meant(self, value: Any) -> Any:
        is_reference = isinstance(value, dict) and value.keys() <= {"@id", "@type"}
        return self._by_id.get(str(value.get("@id")), value) if is_reference else value

    def of_type(self, wanted: str, within: Iterable[Any]) -> list[Thing]:
        """The outermost first. A product's related products are a part of it, and not more of its kind."""
        found, waiting = {}, deque(_things_in(within))
        while waiting:
            thing = waiting.popleft()
            if _has_type(thing, wanted):
                meant = self._meant(thing)
                found[id(meant)] = meant
            else:
                waiting.extend(_things_in(thing.values()))
        return list(found.values())

    def follow(self, things: list[Thing], keys: Iterable[str]) -> list[Any]:
        values: list[Any] = things
        for key in keys:
            found = (self._meant(item) for thing in _things_in(values) for item in _items(thing.get(key)))
            values = list(islice(found, _MOST_VALUES))
        return values

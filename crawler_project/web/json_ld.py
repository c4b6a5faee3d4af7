"""The JSON-LD of a page: its objects by type and by `@id`."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

Thing = dict[str, Any]

_WRAPPING = re.compile(r"\A[^{\[]*(?:\[CDATA\[[^{\[]*)?")  # comments and CDATA marks, from the days of XHTML
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_STRING_OR_SLIP = re.compile(rf"""("(?:[^"\\]|\\.)*+"?)|{_COMMENT}|,(?=(?:\s|{_COMMENT})*+[]}},])""", re.S)
_LISTS = ("@list", "@set")
_MOST_VALUES = 100_000  # objects that refer to one another multiply at each step of a route
# Numbers stay as they are written: 9.90 is not 9.9.
_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_int=str, parse_constant=str)


def scripts_in(root: Any) -> dict[Any, Any]:
    """The JSON-LD in each element that has any."""
    scripts = (script for script in root.iter("script") if "ld+json" in script.get("type", "").lower())
    return {script: parse_script(script.text or "") for script in scripts}


def parse_script(text: str) -> Any:
    """None if it is not JSON. Trailing commas, comments and what follows the value are passed over."""
    text = _WRAPPING.sub("", text)
    with suppress(ValueError, RecursionError):
        return _DECODER.raw_decode(text)[0]
    with suppress(ValueError, RecursionError):
        return _DECODER.raw_decode(_STRING_OR_SLIP.sub(r"\1", text))[0]
    return None


def values_of(value: Any) -> Iterator[Any]:
    """Any property may hold one value or several."""
    if isinstance(value, list):
        for item in value:
            yield from values_of(item)
    elif isinstance(value, dict) and (key := next((key for key in _LISTS if key in value), None)):
        yield from values_of(value[key])
    elif value is not None:
        yield value


def types_of(thing: Thing) -> list[str]:
    """`Product`, `schema:Product` and `https://schema.org/Product` are one type."""
    return [re.split("[/:#]", name)[-1] for name in values_of(thing.get("@type")) if isinstance(name, str)]


def _has_type(thing: Thing, wanted: str) -> bool:
    return any(wanted.lower() == str(name).lower() for name in (*types_of(thing), *values_of(thing.get("@type"))))


def _things_in(values: Iterable[Any]) -> Iterator[Thing]:
    return (item for value in values for item in values_of(value) if isinstance(item, dict))


def _is_reference(thing: Thing) -> bool:
    return thing.keys() <= {"@id", "@type"}


def _merged(nodes: list[Thing]) -> Thing:
    """A property has the values of all the nodes, each once."""
    found: defaultdict[str, dict[object, Any]] = defaultdict(dict)
    for node in nodes:
        for key, value in node.items():
            for item in values_of(value):
                found[key].setdefault(str(item.get("@id", item)) if isinstance(item, dict) else item, item)
    return {key: next(iter(items.values())) if len(items) == 1 else [*items.values()] for key, items in found.items()}


class Graph:
    """All the JSON-LD of a page. Nodes with one `@id` are one object, which any of them stands for."""

    def __init__(self, documents: list[Any], url: str = "") -> None:
        self.documents = documents
        self._whole: dict[int, Thing] = {}  # by the `id()` of a node
        named: defaultdict[str, list[Thing]] = defaultdict(list)
        waiting = deque(_things_in(documents))
        while waiting:
            thing = waiting.popleft()
            if isinstance(name := thing.get("@id"), str) and name:
                named[url + name if name.startswith("#") else name].append(thing)
            waiting.extend(_things_in(thing.values()))
        for nodes in named.values():
            if len(nodes) > 1:
                self._join(nodes)

    @property
    def outermost(self) -> list[Thing]:
        """The objects that are no property of another."""
        things = list(map(self._meant, _things_in(self.documents)))
        return [*things, *_things_in(self.follow(things, ["@graph"]))]

    def _join(self, nodes: list[Thing]) -> None:
        # A careless template gives all its products one `@id`. Their names show that they are several.
        if len({str(node["name"]) for node in nodes if "name" in node}) > 1:
            self._whole |= dict.fromkeys(map(id, filter(_is_reference, nodes)), max(nodes, key=len))
        else:
            self._whole |= dict.fromkeys(map(id, nodes), _merged(nodes))

    def _meant(self, value: Any) -> Any:
        """The full object that a node stands for, by its `@id`."""
        return self._whole.get(id(value), value)

    def of_type(self, wanted: str, within: Iterable[Any]) -> list[Thing]:
        """The objects of this type, outermost first. Those inside a match, such as related products, are left out."""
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
            found = (self._meant(item) for thing in _things_in(values) for item in values_of(thing.get(key)))
            values = list(islice(found, _MOST_VALUES))
        return values

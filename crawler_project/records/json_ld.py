"""A route through a page's JSON-LD, such as `Product.offers.sku`."""

import re
from typing import NamedTuple

from crawler_project.web.json_ld import Graph, Thing, parse_script
from crawler_project.web.text import printable

__all__ = ["PREFIX", "Graph", "Route", "Thing", "parse_route", "parse_script"]

PREFIX = "jsonld:"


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

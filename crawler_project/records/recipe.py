"""RECORDS, once it is parsed, with its routes through a page's JSON-LD, such as `Product.offers.sku`."""

import re
from typing import NamedTuple

from crawler_project.web.selectors import Query
from crawler_project.web.text import printable

PREFIX = "jsonld:"

Value = str | list[str] | None


class Route(NamedTuple):
    type: str
    keys: tuple[str, ...]

    @property
    def gives_elements(self) -> bool:
        """Assumed: what a route leads to is known only once it is applied to a page."""
        return True


def parse_route(source: str) -> Route:
    kind, *keys = (part.strip() for part in source.strip()[len(PREFIX) :].split("."))
    if not all(re.fullmatch(r"[^\s\[\]/]+", part) for part in (kind, *keys)):
        raise ValueError(printable(f"'{source}' is not a type and its properties, such as jsonld:Product.offers.sku"))
    return Route(kind, tuple(keys))


class Field(NamedTuple):
    name: str
    source: str  # as the user wrote it
    selector: Query | Route
    many: bool = False


class Recipe(NamedTuple):
    fields: tuple[Field, ...]
    each: Field | None = None  # None: the page is one record
    pages: tuple[re.Pattern[str], ...] = ()
    key: tuple[str, ...] = ()  # rows that agree in these columns are one
    follow: str | None = None  # the field with the URL of an item's own page
    detail: tuple[Field, ...] = ()  # what is read there
    headings: tuple[tuple[str, str], ...] = ()  # the fields to write, each with its heading; if none, all as they are

    @property
    def columns(self) -> list[str]:
        return ["url", *(field.name for field in (*self.fields, *self.detail))]

    @property
    def written(self) -> dict[str, str]:
        """The heading of each column that is written."""
        return {"url": "url"} | dict(self.headings or zip(self.columns, self.columns, strict=True))

    def names(self, element: str) -> bool:
        """Whether any selector mentions this tag name. It is a substring test, so it may match too much."""
        return any(field and element in field.source for field in (self.each, *self.fields))

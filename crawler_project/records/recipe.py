"""RECORDS, once it is parsed."""

import re
from typing import NamedTuple

from crawler_project.records.json_ld import Route
from crawler_project.web.selectors import Query

Value = str | list[str] | None


class Field(NamedTuple):
    name: str
    source: str  # as the user wrote it
    selector: Query | Route
    many: bool = False


class Recipe(NamedTuple):
    fields: tuple[Field, ...]
    each: Field | None = None  # None: the page is one record
    pages: tuple[re.Pattern[str], ...] = ()

    @property
    def columns(self) -> list[str]:
        return ["url", *(field.name for field in self.fields)]

    def names(self, element: str) -> bool:
        """Whether any of its selectors may."""
        return any(field and element in field.source for field in (self.each, *self.fields))

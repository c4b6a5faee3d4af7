"""Parses and checks RECORDS."""

from difflib import get_close_matches
from typing import Any

from crawler_project.config import values
from crawler_project.config.files import recipe_table
from crawler_project.config.sources import KNOWN
from crawler_project.errors import BadSetting
from crawler_project.records.recipe import PREFIX, Field, Recipe, parse_route
from crawler_project.system.console import quote
from crawler_project.web.selectors import compile_selector
from crawler_project.web.text import printable

_KEYS = ("pages", "each", "key", "follow", "fields", "detail", "columns")
_EXAMPLE = '{"each": ".card", "fields": {"name": "h2"}}'
_MOST_FIELDS = 16_383  # a spreadsheet's columns, less `url`


def parse_records(value: Any) -> Recipe:
    """From a mapping, from JSON or from a file. Raises BadSetting."""
    if value is None or value in ("", {}):
        raise BadSetting(
            f"RECORDS is not set. Give it in CONFIG, as the name of a file, or as in: -s RECORDS={quote(_EXAMPLE)}"
        )
    try:
        return _recipe(recipe_table(value))
    except ValueError as error:
        raise BadSetting(f"RECORDS: {error}.") from None


def _recipe(given: dict[str, Any]) -> Recipe:
    for key in given:
        if key not in _KEYS:
            near = get_close_matches(str(key).lower(), _KEYS, n=1, cutoff=0.75)
            hint = f"did you mean {near[0]}" if near else f"it takes {', '.join(_KEYS)}; selectors go in fields"
            raise ValueError(f"{values.shown(key)} is not one of its keys ({hint}{'?' * bool(near)})")
    fields, each = _fields("fields", given.get("fields")), given.get("each")
    detail = _fields("detail", given["detail"]) if given.get("detail") else ()
    if len(fields + detail) > _MOST_FIELDS:
        raise ValueError(f"there may be at most {_MOST_FIELDS:,} fields")
    if twice := {field.name for field in fields} & {field.name for field in detail}:
        raise ValueError(f"{values.shown(min(twice))} is in both fields and detail; give one of them another name")
    try:
        pages = values.patterns(given.get("pages"))
    except ValueError as error:
        raise ValueError(f"pages: {error}") from None
    named, follow = _key(given.get("key"), fields), _follow(given.get("follow"), fields, detail)
    headings = _headings(given.get("columns"), fields + detail)
    return Recipe(fields, None if each in (None, "") else _each(each), pages, named, follow, detail, headings)


def _fields(label: str, table: Any) -> tuple[Field, ...]:
    if not (table and isinstance(table, dict)):
        raise ValueError(f"{label} must be a table of names and selectors, as in {_EXAMPLE}")
    return tuple(map(_column, table, table.values()))


def _key(given: Any, fields: tuple[Field, ...]) -> tuple[str, ...]:
    names = given if isinstance(given, list | tuple) else [] if given in (None, "") else [given]
    return tuple(_named("key", name, ["url", *(field.name for field in fields)]) for name in names)


def _follow(given: Any, fields: tuple[Field, ...], detail: tuple[Field, ...]) -> str | None:
    if given in (None, ""):
        if detail:
            raise ValueError('detail needs follow, the name of the field that has the URL of its page: follow = "link"')
        return None
    return _named("follow", given, [field.name for field in fields if not field.many])


def _headings(given: Any, fields: tuple[Field, ...]) -> tuple[tuple[str, str], ...]:
    if not given:
        return ()
    if not (isinstance(given, dict) and all(isinstance(one, str) and one.strip() for one in given.values())):
        raise ValueError('columns must be a table of fields and their headings, as in {"name": "Product"}')
    if len({"url", *given.values()}) <= len(given):
        raise ValueError("columns: each needs a heading of its own, and the first is already url")
    return tuple((_named("columns", name, [field.name for field in fields]), given[name]) for name in given)


def _named(label: str, name: Any, known: list[str]) -> str:
    if name not in known:
        raise ValueError(f"{label}: {values.shown(name)} is not one of the fields ({printable(', '.join(known[:12]))})")
    return str(name)


def _column(name: Any, source: Any) -> Field:
    if name == "url":
        raise ValueError("the column 'url' holds the page's URL; give the field another name, such as 'link'")
    if name in KNOWN:  # in TOML, every line after a table's heading belongs to it
        raise ValueError(f"the setting {name} stands under [RECORDS.fields]; move it above the first table")
    if not (isinstance(name, str) and name.strip()):
        raise ValueError("every field needs a name")
    many = isinstance(source, list | tuple) and len(source) == 1
    label = f"field {values.shown(name)}"
    field = _field(label, source[0] if many else source, 'a selector, or a list of one for every match: [".tag"]')
    return field._replace(name=name, many=many)


def _each(source: Any) -> Field:
    field = _field("each", source, "one selector")
    if not field.selector.gives_elements:
        raise ValueError(f"each: {values.shown(source)} gives text; it must match the element around a record")
    return field


def _field(label: str, source: Any, expected: str) -> Field:
    if not (isinstance(source, str) and source.strip()):
        raise ValueError(f"{label}: expected {expected}")
    try:
        parse = parse_route if source.strip().lower().startswith(PREFIX) else compile_selector
        return Field(label, source, parse(source))
    except ValueError as error:
        raise ValueError(f"{label}: {error}") from None

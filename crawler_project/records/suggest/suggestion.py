"""From a saved page to a recipe that has been tried on the site's other pages."""

import json
import re
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from crawler_project.errors import CrawlError
from crawler_project.records.pages import on_pages
from crawler_project.records.reader import Row
from crawler_project.records.setting import parse_records
from crawler_project.records.suggest import addresses, markup, work
from crawler_project.records.work import read_rows
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.web.text import shown_url

T = TypeVar("T")

_COMPARED, _TRIED = 12, 150  # other pages: to tell menus from content, and to try the recipe on
_MOST_PATTERNS = 8


class Suggestion(NamedTuple):
    recipe: dict[str, Any]  # a value for RECORDS
    rows: list[Row]  # of the page itself

    @property
    def toml(self) -> str:
        keys = [f"{key} = {_toml(value)}" for key, value in self.recipe.items() if key != "fields"]
        fields = [f"{_toml_key(name)} = {_toml(value)}" for name, value in self.recipe["fields"].items()]
        return "\n".join(["[RECORDS]", *keys, "", "[RECORDS.fields]", *fields, ""])


def suggest(catalogue: Catalogue, page: Record) -> Suggestion:
    """Raises CrawlError if the page has no list."""

    def read(pages: list[Record], job: Callable[..., T], *arguments: Any) -> dict[str, T]:
        return {p.url: found for p, found in on_pages(catalogue, pages, len(pages), job, *arguments) if found}

    lazy = tuple(catalogue.plan["LAZY_ATTRIBUTES"])
    others = addresses.sample(corpus.current_pages(catalogue), page.url, _TRIED)
    outlines = read([other for other in others if other.sha256 != page.sha256][:_COMPARED], markup.outline).values()
    texts, names = (Counter(entry for outline in outlines for entry in outline[part]) for part in (0, 1))
    draft = read([page], work.draft_from, markup.Elsewhere(len(outlines), texts, names), lazy).get(page.url)
    if not draft:
        raise CrawlError(
            f"Found no list or table in {shown_url(page.url)}. If scripts draw it, crawl with --render. "
            "For a row from each page, run: sitecrawl export records pages.xlsx"
        )
    recipe = {**_pages(page.url, read([page, *others], work.try_on, draft)), "each": draft.each, "fields": draft.fields}
    parsed = parse_records(recipe)
    rows = read([page], read_rows, parsed, lazy).get(page.url, [])
    return Suggestion(recipe, [dict(zip(parsed.columns, [page.url, *row], strict=True)) for row in rows])


def _pages(url: str, trials: dict[str, work.Trial]) -> dict[str, Any]:
    alike = {other: same for other, (same, strays) in trials.items() if other == url or len(same) > strays}
    unlike = [other for other, (same, strays) in trials.items() if other != url and strays > len(same)]
    patterns = addresses.patterns_for({url: set(), **alike}, unlike)
    if len(patterns) > _MOST_PATTERNS and not unlike:  # the URLs have nothing in common, and `each` is enough
        return {}
    return {"pages": patterns[0] if len(patterns) == 1 else patterns}


def _toml_key(name: str) -> str:
    return name if re.fullmatch(r"\w+", name, re.A) else _toml(name)


def _toml(value: str | list[str]) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if "\\" in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return "".join(c if c.isprintable() else f"\\U{ord(c):08X}" for c in json.dumps(value, ensure_ascii=False))

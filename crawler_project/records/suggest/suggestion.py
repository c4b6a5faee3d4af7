"""From a saved page to a recipe that has been tried on the site's other pages."""

import json
import re
from collections import Counter
from collections.abc import Callable
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

from crawler_project.errors import CrawlError
from crawler_project.records.pages import on_pages
from crawler_project.records.reader import Records, Row
from crawler_project.records.recipe import Value
from crawler_project.records.setting import parse_records
from crawler_project.records.spool import CUTS
from crawler_project.records.suggest import addresses, details, keys, markup, naming, work
from crawler_project.records.work import read_rows
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.selection import Selection, url_matches
from crawler_project.web.media import HTML
from crawler_project.web.text import shown_url

T = TypeVar("T")

_COMPARED, _TRIED = 12, 150  # other pages: to tell menus from content, and to try the recipe on
_MOST_PATTERNS = 8
_MOSTLY = 0.5  # of a page's own text; with more in one list, it is there to show that list
_TABLES = ("fields", "detail")


class Suggestion(NamedTuple):
    recipe: dict[str, Any]  # a value for RECORDS
    rows: list[Row]  # of the page itself

    @property
    def toml(self) -> str:
        lines = ["[RECORDS]", *(f"{key} = {_toml(value)}" for key, value in self.recipe.items() if key not in _TABLES)]
        for table in filter(self.recipe.get, _TABLES):
            fields = (f"{_toml_key(name)} = {_toml(value)}" for name, value in self.recipe[table].items())
            lines += ["", f"[RECORDS.{table}]", *fields]
        return "\n".join([*lines, ""])


def suggest(catalogue: Catalogue, page: Record) -> Suggestion:
    """Raises CrawlError if the page has no list, and is not one of many like it."""
    site = _Sample(catalogue, page)
    draft = site.draft()
    recipe = site.for_pages_like_it(draft) or (draft and site.for_the_list(draft))
    if not recipe:
        raise CrawlError(
            f"Found no list or table in {shown_url(page.url)}. If scripts draw it, crawl with --render. "
            "For a row from each page, run: sitecrawl export records pages.xlsx"
        )
    own = Selection(catalogue, [re.compile(f"^{re.escape(page.url)}$")])
    return Suggestion(recipe, list(Records(own, parse_records(recipe)).rows()))


class _Sample:
    """A page, and some others to try things on."""

    def __init__(self, catalogue: Catalogue, page: Record) -> None:
        self._catalogue, self._page, self._lazy = catalogue, page, tuple(catalogue.plan["LAZY_ATTRIBUTES"])
        self._others = addresses.sample(corpus.current_pages(catalogue), page.url, _TRIED)

    def _read(self, pages: list[Record], job: Callable[..., T], *arguments: Any) -> dict[str, T]:
        return {p.url: found for p, found in on_pages(self._catalogue, pages, len(pages), job, *arguments) if found}

    def _rows(self, pages: list[Record], recipe: dict[str, Any]) -> dict[str, list[Row]]:
        parsed = parse_records(recipe)
        read = self._read(pages, read_rows, parsed, self._lazy)
        return {url: [dict(zip(parsed.columns[1:], row, strict=True)) for row in rows] for url, rows in read.items()}

    def draft(self) -> work.Draft | None:
        compared = [other for other in self._others if other.sha256 != self._page.sha256][:_COMPARED]
        outlines = self._read(compared, markup.outline).values()
        texts, names = (Counter(entry for outline in outlines for entry in outline[part]) for part in (0, 1))
        elsewhere = markup.Elsewhere(len(outlines), texts, names)
        return self._read([self._page], work.draft_from, elsewhere, self._lazy).get(self._page.url)

    def for_the_list(self, draft: work.Draft) -> dict[str, Any]:
        pages = [self._page, *self._others]
        recipe = {**_pages(self._page.url, self._read(pages, work.try_on, draft)), "each": draft.each}
        patterns = parse_records(recipe | {"fields": draft.fields}).pages
        listing = [page for page in pages if not patterns or url_matches(patterns, page.url)]
        rows = self._rows(listing, recipe | {"fields": draft.fields})
        key = keys.key_for(list(rows.values()), list(draft.fields))
        fields = {
            name: selector for name, selector in draft.fields.items() if name != "id" or key == name or not draft.place
        }
        key = [name for name in key if name in fields] if isinstance(key, list) else key
        detail = self._detail(rows.get(self._page.url, []), set(rows)) if "link" in fields else {}
        if "title" in detail:  # the list cuts it short, and keeps it for an item whose page was not saved
            fields = {"listed_as" if name == "title" else name: selector for name, selector in fields.items()}
        taken = naming.distinct([*fields.items(), *detail.items()])
        more = {
            "key": key,
            "follow": detail and "link",
            "fields": fields,
            "detail": dict(list(taken.items())[len(fields) :]),
        }
        return recipe | {name: value for name, value in more.items() if value}

    def _detail(self, rows: list[Row], lists: set[str]) -> dict[str, str]:
        """What the items' own pages add to these rows."""
        linked = ((self._catalogue.copy_of(str(row["link"] or "")), row) for row in rows)
        items = {
            page.url: (page, row)
            for page, row in linked
            if page and page.content_type in HTML and page.url not in lists
        }
        if len(items) * 2 < len(rows) or not items:
            return {}
        pages, known = zip(*islice(items.values(), _COMPARED), strict=True)
        fields = dict(self._fields_of(list(pages), [tuple(row[name] for row in known) for name in rows[0]]))
        cut = {name for name in ("title", "description") if any(str(row.get(name)).endswith(CUTS) for row in rows)}
        return {name: selector for name, selector in fields.items() if name not in rows[0] or name in cut}

    def _fields_of(self, pages: list[Record], known: list[tuple[Value, ...]]) -> list[details.Proposal]:
        proposals = list(dict.fromkeys(chain.from_iterable(self._read(pages, details.proposals_from).values())))
        if not proposals:
            return []
        read = self._rows(pages, {"fields": {f"f{number}": selector for number, (_, selector) in enumerate(proposals)}})
        return details.chosen(proposals, [list(rows[0].values()) for rows in read.values()], known)

    def for_pages_like_it(self, draft: work.Draft | None) -> dict[str, Any] | None:
        """If the page is about one thing, such as a product, and other pages are about others of the kind."""
        siblings = [other for other in self._others if addresses.are_siblings(other.url, self._page.url)]
        if len(siblings) < 2 or (draft and draft.share > _MOSTLY and draft.place):
            return None
        fields = naming.distinct(self._fields_of([self._page, *siblings[:_COMPARED]], []))
        rows = (
            {url: row for url, (row,) in self._rows([self._page, *self._others], {"fields": fields}).items()}
            if fields
            else {}
        )
        stated = [name for name, value in rows.get(self._page.url, {}).items() if value]
        facts = set(stated) - {"title", "description", "category", "tags"}
        if not facts or (draft and draft.share > _MOSTLY and len(facts) < 2):
            return None
        # The form for a product's review may show the product too, but lies deeper.
        beside = (url for url in rows if addresses.depth_of(url) == addresses.depth_of(self._page.url))
        alike = {url for url in beside if sum(bool(rows[url][name]) for name in stated) > 0.7 * len(stated)}
        patterns = addresses.patterns_for({url: {url, ""} for url in rows if url in alike}, list(rows.keys() - alike))
        recipe = {"pages": patterns[0] if len(patterns) == 1 else patterns, "fields": fields}
        return recipe if len(alike) > 2 else None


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

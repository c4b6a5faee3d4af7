"""The applications whose URLs are known. The knowledge itself is in applications.toml."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from urllib.parse import unquote

from crawler_project.web import urls


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace("&", r"\?"), re.I)


def _matches(pattern: str, url: str) -> bool:
    # `&` and `;` become `?` here, as `&` does in the pattern, so that the order of parameters does not matter.
    return bool(pattern and _compiled(pattern).search(unquote(re.sub("[&;]", "?", urls.split(url)[2]))))


@dataclass(frozen=True)
class Application:
    name: str
    generator: str = ""
    ids: list[str] = field(default_factory=list)
    title: str = ""
    actions: dict[str, str] = field(default_factory=dict)
    views: dict[str, str] = field(default_factory=dict)
    indexes: str = ""
    articles: str = ""
    missing: str = ""
    originals: dict[str, str] = field(default_factory=dict)

    def _first(self, patterns: dict[str, str], url: str) -> str | None:
        return next((f"{self.name}: {what}" for what, pattern in patterns.items() if _matches(pattern, url)), None)

    def action_at(self, url: str) -> str | None:
        return self._first(self.actions, url)

    def view_at(self, url: str) -> str | None:
        return self._first(self.views, url)

    def files_behind(self, links: Iterable[str]) -> list[str]:
        changed = (re.subn(old, new, url, count=1) for url in links for old, new in self.originals.items())
        return [url for url, count in changed if count]

    def is_index(self, url: str) -> bool:
        return _matches(self.indexes, url)

    def is_article(self, url: str) -> bool:
        return _matches(self.articles, url)


@cache
def applications() -> dict[str, Application]:
    known = tomllib.loads(resources.files(__package__).joinpath("applications.toml").read_text(encoding="utf-8"))
    return {name: Application(name, **facts) for name, facts in known.items()}


@cache
def _by_id() -> dict[str, Application]:
    return {name: known for known in applications().values() for name in known.ids}


def application_of(generators: Iterable[str], ids: Iterable[str], title: str) -> Application | None:
    """The application that made a page, judged by its title, generator <meta> or element ids."""
    for known in applications().values():
        if known.title and title.startswith(known.title):
            return known
        if known.generator and any(generator.startswith(known.generator) for generator in generators):
            return known
    return next((_by_id()[name] for name in sorted(_by_id().keys() & ids)), None)

"""The crawls that one MCP server offers. Each is opened anew for every call, so a refresh needs no restart."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from crawler_project.api.site import Site, checked_size, open_crawl
from crawler_project.errors import BadSetting, CrawlError
from crawler_project.export.outcome import still_queued
from crawler_project.search.asking import Answers
from crawler_project.search.index import Index
from crawler_project.web.text import counted, printable, shown_url

T = TypeVar("T")

_SEEDS_NAMED = 3
_TIME_TO_STOP = 5.0  # seconds


class Crawls:
    def __init__(self, folders: Sequence[Path], size: int, **options: Any) -> None:
        """`options` are those of `open_crawl`. A crawl has the name of its folder, or its path if two are alike."""
        places = list(dict.fromkeys(folder.absolute() for folder in folders))
        uses = Counter(place.resolve().name for place in places)
        self._folders = {printable(str(p) if uses[p.resolve().name] > 1 else p.resolve().name): p for p in places}
        self._size, self._options = checked_size(size), options
        self._indexes: dict[str, Index] = {}
        self._work: dict[object, str] = {}
        self._is_closed = False

    def close(self) -> None:
        """Stops long work at its next step. A model that is still running when Python exits would crash the process."""
        self._is_closed, deadline = True, time.monotonic() + _TIME_TO_STOP
        while self._work and time.monotonic() < deadline:
            time.sleep(0.02)

    def described(self) -> str:
        """A line for each. It has no crawled text, since a model trusts the description of a tool."""
        lines = []
        for name in self._folders:
            with self.open(name) as site:
                seeds = site.catalogue.plan["SEEDS"]
            more = f" and {len(seeds) - _SEEDS_NAMED:,} more" if seeds[_SEEDS_NAMED:] else ""
            lines.append(f"- {name}: {', '.join(map(shown_url, seeds[:_SEEDS_NAMED]))}{more}")
        return "\n".join(lines)

    def open(self, name: str) -> Site:
        site = open_crawl(self._folders[name], **self._options)
        site.progress = self._meter
        site.index = self._indexes.setdefault(name, site.index)  # so that what it has loaded is kept
        return site

    def each(self, chosen: str, work: Callable[[Site], T]) -> tuple[dict[str, T], list[str]]:
        """What `work` gives for the chosen crawl, or for all; and notes on those that are incomplete or unusable."""
        if chosen and chosen not in self._folders:
            raise BadSetting(f"There is no such site. Leave `site` out, or give one of: {', '.join(self._folders)}.")
        found, notes = {}, []
        for name in [chosen] if chosen else self._folders:
            try:
                with self.open(name) as site:
                    queued = still_queued(site.catalogue)
                    found[name] = work(site)
            except BadSetting:
                raise
            except (CrawlError, OSError) as error:
                notes.append(f"{name} cannot be read; tell the user: {error}")
                continue
            if queued is not None:
                notes.append(f"The crawl {name} is not finished ({counted(queued, 'URL')} queued), so it lacks pages.")
        if not found:
            raise CrawlError("\n".join(notes))
        return found, notes

    def answers(self, site: Site, question: str, limit: int, noindex: bool) -> Answers:
        return site.answers(question, limit, size=self._size, noindex=noindex, only=None, exclude=None)

    def build_indexes(self) -> None:
        self.each("", lambda site: self.answers(site, "index", 1, noindex=False))

    def work_in_progress(self) -> str:
        return "; ".join(dict.fromkeys(list(self._work.values()))) or "reading the pages"

    @contextmanager
    def _meter(self, total: int, label: str) -> Iterator[Callable[..., None]]:
        key, done = object(), 0

        def advance(steps: int = 1) -> None:
            nonlocal done
            if self._is_closed:
                raise CrawlError("The server is stopping.")
            done += steps
            self._work[key] = f"{label}: {done:,} of {total:,}"

        try:
            advance(0)
            yield advance
        finally:
            self._work.pop(key, None)

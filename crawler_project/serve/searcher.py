"""The index as a server uses it: kept up to date in the background, with a cache of answers."""

import sqlite3
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler_project.errors import BadSetting, CrawlError
from crawler_project.report.why import UNKNOWN, Why
from crawler_project.search.index import Index, Unusable
from crawler_project.search.query import parse
from crawler_project.search.ranking import Standing
from crawler_project.search.results import Results, search
from crawler_project.search.tables import edition
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.recent import Recent
from crawler_project.web import urls

PAGE_SIZE = 10
_CACHED = 500  # answers
_PATIENCE = 3.0  # seconds that a query waits for an update, before the index answers as it stands


class SearchResponse(NamedTuple):
    results: Results
    cached: bool
    updating: bool


@dataclass
class _Memory:
    """Cached data, valid until the index changes."""

    edition: str
    standing: Standing
    answers: Recent[Results] = field(default_factory=lambda: Recent(_CACHED))


class Searcher:
    def __init__(self, index: Index, open_catalogue: Callable[[], Catalogue]) -> None:
        self._index, self._open_catalogue = index, open_catalogue
        self._memory: _Memory | None = None
        self._updating = threading.Lock()

    def answer(self, catalogue: Catalogue, text: str, page: int, noindex: bool = False) -> SearchResponse:
        def work(db: sqlite3.Connection) -> SearchResponse:
            return self._answer(db, text, page, noindex)

        try:
            if not self._index.is_current(catalogue):
                self._catch_up()
            return self._index.read(work)
        except Unusable:
            return self._index.read_fresh(catalogue, work)

    def _answer(self, db: sqlite3.Connection, text: str, page: int, noindex: bool) -> SearchResponse:
        memory, key = self._memory, f"{page} {noindex} {text}"
        if memory is None or memory.edition != edition(db):
            memory = self._memory = _Memory(edition(db), Standing(db))
        known = memory.answers.get(key)
        results = known or search(db, text, PAGE_SIZE, (page - 1) * PAGE_SIZE, memory.standing, noindex=noindex)
        memory.answers.put(key, results)
        return SearchResponse(results, cached=known is not None, updating=self._updating.locked())

    def _catch_up(self) -> None:
        if self._updating.acquire(blocking=False):
            thread = threading.Thread(target=self._update, daemon=True)
            thread.start()
            thread.join(_PATIENCE)

    def _update(self) -> None:
        try:
            # A thread pool raises RuntimeError once the server is stopping.
            with suppress(RuntimeError), self._open_catalogue() as catalogue:
                self._index.read_fresh(catalogue, edition)
        except (CrawlError, OSError) as error:
            print(f"The index was not updated: {error}", file=sys.stderr)
        finally:
            self._updating.release()


def is_url(catalogue: Catalogue, text: str) -> bool:
    """Whether a query names an address. `os.path` and `/etc/hosts` are words, unless the crawl has such a URL."""
    if text.lower().startswith(urls.WEB) and " " not in text:
        return True
    hosts = {urls.host_of(seed).removeprefix("www.") for seed in catalogue.plan["SEEDS"]}
    if " " not in text and "." in text and text.lower().partition("/")[0].removeprefix("www.") in hosts:
        return True
    try:
        return "/" in text and Why(catalogue).answer(text)["state"] != UNKNOWN
    except BadSetting:
        return False


def advice_on(text: str) -> str:
    query = parse(text)
    if not (query.plain or query.quoted):
        if query.excluded:
            return "A -word only leaves pages out. Add a word that the pages must have."
        return "Add a word that the pages must have."
    if query.quoted:
        return "A page must have the quoted words together, in that order. Try them without the quotation marks."
    if query.excluded or query.sites or query.kinds or query.excluded_kinds:
        return "Try it without the parts that leave pages out: -word, site: and type:."
    if query.plain[1:]:
        return "A page must have all of the words. Try fewer, or others."
    return "Try another word, or another spelling."

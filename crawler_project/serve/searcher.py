"""The index as a server uses it: kept up to date in the background, with a cache of answers."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar

from crawler_project.errors import BadSetting, CrawlError
from crawler_project.report.why import UNKNOWN, Why
from crawler_project.search.asking import Answers, ask
from crawler_project.search.index import Index, Unusable
from crawler_project.search.query import parse
from crawler_project.search.question import is_question
from crawler_project.search.ranking import Ranker
from crawler_project.search.results import Results, search
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.recent import Recent
from crawler_project.web import urls
from crawler_project.web.language import gettext, language

T = TypeVar("T")

PAGE_SIZE = 10
_PASSAGES = 5
_CACHED = 500  # answers
_PATIENCE = 3.0  # seconds that a query waits for an update, before the index answers as it stands
_PATIENCE_WITH_A_MODEL = 10.0  # seconds that a question waits for the embeddings; making them then goes on


class SearchResponse(NamedTuple):
    results: Results
    cached: bool
    updating: bool


class Searcher:
    def __init__(self, index: Index, open_catalogue: Callable[[], Catalogue], size: int | None = None) -> None:
        """`size` is that of a passage."""
        self._index, self._open_catalogue, self._size = index, open_catalogue, size
        self._results = Recent[Results](_CACHED)
        self._updating = threading.Lock()
        self._latest: list[Future[None]] = []  # the last update to begin

    def results(self, catalogue: Catalogue, text: str, page: int, noindex: bool) -> SearchResponse:
        def work(ranker: Ranker) -> SearchResponse:
            known = self._results.get(key := f"{ranker.listing.edition} {language()} {page} {noindex} {text}")
            results = known or search(ranker, text, PAGE_SIZE, (page - 1) * PAGE_SIZE, noindex=noindex)
            self._results.put(key, results)
            return SearchResponse(results, cached=known is not None, updating=self._updating.locked())

        try:
            if not self._index.is_current(catalogue, self._size):
                wait(self.update(), _PATIENCE)
            return self._index.read(work)
        except Unusable:
            return self._index.read_fresh(catalogue, work, size=self._size)

    def answers(self, text: str, noindex: bool) -> Answers | None:
        """From the index as `results` left it. None if the embeddings are not ready yet."""
        work = partial(ask, question=text, limit=_PASSAGES, embeddings=self._index.embeddings, noindex=noindex)
        found = _in_background(partial(self._index.read, work))
        return found.result() if wait([found], _PATIENCE_WITH_A_MODEL).done else None

    def update(self) -> list[Future[None]]:
        """Begins one in the background, unless one is under way."""
        if self._updating.acquire(blocking=False):
            self._latest = [_in_background(self._update)]
        return self._latest

    def close(self, patience: float) -> bool:
        """No update begins after this. Gives False, and stays open, if one goes on for longer."""
        return self._updating.acquire(timeout=patience)

    def _update(self) -> None:
        try:
            # A thread pool raises RuntimeError once the server is stopping.
            with suppress(RuntimeError), self._open_catalogue() as catalogue:
                self._index.read_fresh(catalogue, lambda ranker: None, size=self._size)
        except (CrawlError, OSError) as error:
            print(f"The index was not updated: {error}", file=sys.stderr)
        finally:
            self._updating.release()


def _in_background(work: Callable[[], T]) -> Future[T]:
    """On a daemon thread, because an executor's threads would delay the exit on Ctrl-C."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:  # it is raised again in the request that waits
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def wants_passages(text: str, results: Results) -> bool:
    """A question does, and so does a search that found nothing. Passages would not keep to `site:` or `type:`."""
    query = parse(text)
    if query.sites or query.kinds or query.excluded_kinds:
        return False
    return is_question(text) or not (results.total or query.excluded)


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
            return gettext("A -word only leaves pages out. Add a word that the pages must have.")
        return gettext("Add a word that the pages must have.")
    if query.quoted:
        return gettext(
            "A page must have the quoted words together, in that order. Try them without the quotation marks."
        )
    if query.excluded or query.sites or query.kinds or query.excluded_kinds:
        return gettext("Try it without the parts that leave pages out: -word, site: and type:.")
    if query.plain[1:]:
        return gettext("A page must have all of the words. Try fewer, or others.")
    return gettext("Try another word, or another spelling.")

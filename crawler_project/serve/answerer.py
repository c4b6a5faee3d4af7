"""The passages as a server gives them. Their index is built at the first question, and no search waits for it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import NamedTuple

from crawler_project.search.asking import Asker
from crawler_project.search.passage_index import wording
from crawler_project.search.passages import Passage, trail_of
from crawler_project.search.query import parse
from crawler_project.search.question import is_question, terms_of
from crawler_project.search.results import Results
from crawler_project.search.snippets import Marked, marked
from crawler_project.store.readers.catalogue import Catalogue

_SHOWN = 5  # passages
_PATIENCE = 10.0  # seconds that a question waits for the index or embeddings; building then goes on


class Shown(NamedTuple):
    passage: Passage
    trail: str
    text: Marked


class Answerer:
    def __init__(self, asker: Asker, open_catalogue: Callable[[], Catalogue]) -> None:
        self._asker, self._open_catalogue = asker, open_catalogue

    def passages(self, text: str, results: Results, noindex: bool) -> list[Shown] | None:
        """For a question, or a search that found nothing. None if they are not ready yet."""
        query = parse(text)
        if query.sites or query.kinds or query.excluded_kinds:
            return []  # the passages would not keep to that part of the crawl
        if not is_question(text) and (results.total or query.excluded):
            return []
        found: Future[list[Passage]] = Future()
        # A daemon thread, because an executor's threads would delay the exit on Ctrl-C.
        threading.Thread(target=self._ask, args=(text, noindex, found), daemon=True).start()
        if not wait([found], _PATIENCE).done:
            return None
        terms = terms_of(text)
        return [Shown(one, " › ".join(trail_of(one)), marked(wording(one)[1], terms)) for one in found.result()]

    def _ask(self, text: str, noindex: bool, found: Future[list[Passage]]) -> None:
        try:
            with self._open_catalogue() as catalogue:
                found.set_result(self._asker.ask(catalogue, text, _SHOWN, noindex=noindex).passages)
        except Exception as error:  # it is raised again in the request that waits
            found.set_exception(error)

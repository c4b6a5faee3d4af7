"""What a server keeps of one crawl between requests. Each opens the catalogue, and so sees a running crawl's latest."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from crawler_project.report.page import html_report
from crawler_project.search.index import Index
from crawler_project.serve.searcher import Searcher
from crawler_project.serve.standing import Standing, standing_of, state_of
from crawler_project.store.last_ending import read_ending
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.web.language import language

_RATE_WINDOW = 20.0  # seconds over which the rate is taken


class Reader:
    def __init__(self, index: Index, open_catalogue: Callable[[], Catalogue], size: int | None = None) -> None:
        self.open_catalogue, self.searcher = open_catalogue, Searcher(index, open_catalogue, size)
        self._report = ("", "")  # the catalogue's stamp, and the report at that time
        self._standing: tuple[str, Standing] | None = None  # likewise
        self._verdicts: tuple[int, dict[int, dict[str, str]]] = (0, {})
        self._looks: deque[tuple[float, int, int]] = deque(maxlen=100)  # time, run, done

    def report(self, root: str) -> str:
        with self.open_catalogue() as catalogue:
            known = self._report
            if (stamp := f"{language()} {corpus.edition(catalogue)}") != known[0]:
                known = self._report = stamp, html_report(catalogue, root=root)
        return known[1]

    def verdicts(self, latest: int) -> dict[int, dict[str, str]]:
        """A cache of each compared page's group, by run. A new run clears it, since it may change what is main text."""
        if self._verdicts[0] != latest:
            self._verdicts = latest, {}
        return self._verdicts[1]

    def standing(self) -> Standing:
        with self.open_catalogue() as catalogue:
            ending = read_ending(catalogue.folder)
            state, known = state_of(catalogue, ending), self._standing
            stamp = f"{state} {corpus.edition(catalogue)}"
            if not known or known[0] != stamp:
                known = self._standing = stamp, standing_of(catalogue, state)
        return replace(known[1], ending=ending, rate=self._rate(known[1]) if state == "running" else None)

    def _rate(self, standing: Standing) -> float | None:
        """The catalogue has only counts, so it comes from successive looks."""
        assert standing.status
        now, done = time.monotonic(), standing.status.progress.done
        earlier = [(at, n) for at, run, n in self._looks.copy() if run == standing.run and 1 < now - at < _RATE_WINDOW]
        self._looks.append((now, standing.run, done))
        if earlier:
            return (done - earlier[0][1]) / (now - earlier[0][0])
        return done / standing.status.age if standing.status.age else None

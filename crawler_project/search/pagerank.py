"""PageRank and in-link counts over the stored links."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

import numpy as np

from crawler_project.store.backends.database import Row
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.web.roles import ENDORSED

_DAMPING = 0.85
# The random surfer restarts at a seed, so a link farm gains no rank by adding pages: it has only what
# the site's links give it. This share of restarts goes to any page, for the pages that only a sitemap lists.
_ANYWHERE = 0.02
_PRECISION = 1e-7
_MAX_ROUNDS = 120
_PAGES_A_BLOCK = 5000  # sorting needs many times the memory of the links, so they are read in blocks

_Block = tuple[np.ndarray, np.ndarray]  # sources and targets


class LinkAnalysis(Mapping[int, tuple[float, int]]):
    """Row id to rank and in-links. The average page has rank 1; what is not a page has 0.

    In-links count the other pages that point at a URL in any way, through redirects.
    A row that is newer than the analysis has neither.
    """

    def __init__(self, ranks: np.ndarray, inlinks: np.ndarray) -> None:
        self._ranks, self._inlinks = ranks, inlinks

    def __getitem__(self, row_id: int) -> tuple[float, int]:
        if row_id not in self:
            return 0.0, 0
        return float(f"{self._ranks[row_id]:.5g}"), int(self._inlinks[row_id])

    def __contains__(self, row_id: object) -> bool:
        return isinstance(row_id, int) and 0 < row_id <= len(self)

    def __iter__(self) -> Iterator[int]:
        return iter(range(1, len(self._ranks)))

    def __len__(self) -> int:
        return len(self._ranks) - 1


def link_analysis(catalogue: Catalogue) -> LinkAnalysis:
    """Needs no index, and writes nothing."""
    last = corpus.last_id(catalogue)
    size = last + 1
    is_page, is_seed = np.zeros(size, bool), np.zeros(size, bool)
    is_page[_flat(corpus.linking_pages(catalogue, last))] = True
    ends = np.arange(size, dtype=np.int32)
    for source, end in catalogue.redirect_ends().items():
        if max(source, end) <= last:
            ends[source] = end
    is_seed[ends[_flat(corpus.seeds(catalogue, last))]] = True
    inlinks, blocks = np.zeros(size, np.int64), []
    for start in range(0, size, _PAGES_A_BLOCK):
        rows = corpus.links(catalogue, last, range(start, min(start + _PAGES_A_BLOCK, size)))
        sources, targets, kinds = _flat(rows).reshape(-1, 3).T
        targets = ends[targets]
        counted = is_page[sources] & (sources != targets)
        np.add.at(inlinks, _distinct(sources[counted], targets[counted], size)[1], 1)
        endorsed = counted & is_page[targets] & (kinds & ENDORSED != 0)
        blocks.append(_distinct(sources[endorsed], targets[endorsed], size))
    return LinkAnalysis(_pagerank(blocks, is_page, is_seed & is_page), inlinks)


def _flat(rows: Iterable[Row]) -> np.ndarray:
    return np.fromiter(chain.from_iterable(rows), np.int32)


def _distinct(sources: np.ndarray, targets: np.ndarray, size: int) -> _Block:
    """A page that links to another both directly and through a redirect counts once."""
    pairs = np.sort(sources.astype(np.int64) * size + targets)
    sources, targets = np.divmod(pairs[np.diff(pairs, prepend=-1) != 0], size)
    return sources.astype(np.int32), targets.astype(np.int32)


def _pagerank(blocks: list[_Block], is_page: np.ndarray, is_seed: np.ndarray) -> np.ndarray:
    size, pages = len(is_page), is_page.sum()
    if not pages:
        return np.zeros(size)
    start = is_page / pages
    if is_seed.any():
        start = _ANYWHERE * start + (1 - _ANYWHERE) * is_seed / is_seed.sum()
    outlinks = np.zeros(size, np.int64)
    for sources, _ in blocks:
        np.add.at(outlinks, sources, 1)
    ranks, share = start, _DAMPING / np.maximum(outlinks, 1)
    for _ in range(_MAX_ROUNDS):
        given, passed = ranks * share, np.zeros(size)
        for sources, targets in blocks:
            np.add.at(passed, targets, given[sources])
        ranks, before = passed + (1 - passed.sum()) * start, ranks
        if np.abs(ranks - before).sum() < _PRECISION:
            break
    return ranks * pages

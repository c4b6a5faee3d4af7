"""Runs a function over saved pages, on all cores."""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import Any, NamedTuple, TypeVar

from crawler_project.extract.extractor import Source
from crawler_project.records.work import read_each
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.texts.work import seconds_for
from crawler_project.system.pool import Failed, Job, Pool
from crawler_project.web.media import HTML
from crawler_project.web.selectors import MAX_SELECTED
from crawler_project.web.text import shown_url

T = TypeVar("T")

logger = logging.getLogger(__name__)

# Limits of one batch. Pages are batched because sending one to a process costs nearly as much as parsing it.
_MOST_PAGES, _ENOUGH_BYTES = 20, 400_000


class _Page(NamedTuple):
    record: Record
    source: Source | None


def on_pages(
    catalogue: Catalogue, records: Iterable[Record], count: int, work: Callable[..., T], *arguments: Any
) -> Generator[tuple[Record, T | None], None, None]:
    """Each record in order, with `work(source, *arguments)`. None for what is no page, or is logged as unreadable."""

    def run(batches: Iterable[list[_Page]]) -> Iterator[tuple[Record, T | None]]:
        for batch, results in pool.run_all(read_each, (_job(batch, work, arguments) for batch in batches), count):
            if not isinstance(results, Failed):
                yield from zip((page.record for page in batch), results, strict=True)
            elif len(batch) > 1:  # one by one, to find the page that is to blame
                yield from run([page] for page in batch)
            else:
                logger.warning("%s was passed over: %s.", shown_url(batch[0].record.url), results.cause)
                yield batch[0].record, None

    with closing(Pool()) as pool:
        yield from run(_batches(_Page(record, _source(catalogue, record)) for record in records))


def _source(catalogue: Catalogue, record: Record) -> Source | None:
    if not record.path or record.content_type not in HTML:
        return None
    if (record.size or 0) > MAX_SELECTED:
        logger.warning("%s is too large for selectors, and was passed over.", shown_url(record.url))
        return None
    return catalogue.source(record)


def _batches(pages: Iterable[_Page]) -> Iterator[list[_Page]]:
    batch, size = [], 0
    for page in pages:
        batch.append(page)
        size += len(page.source.body) if page.source else 0
        if len(batch) == _MOST_PAGES or size >= _ENOUGH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _job(batch: list[_Page], work: Callable[..., Any], arguments: tuple[Any, ...]) -> Job[list[_Page]]:
    sources = [page.source for page in batch]
    size, seconds = sum(len(s.body) for s in sources if s), max((seconds_for(s) for s in sources if s), default=10)
    return Job(batch, (work, sources, arguments), size, seconds)

"""Runs a function over saved pages, on all cores."""

import logging
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import Any, TypeVar

from crawler_project.pool import Failed, Job, run_all
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.texts.jobs import seconds_for
from crawler_project.web.media import HTML
from crawler_project.web.selectors import MAX_SELECTED
from crawler_project.web.words import shown_url

T = TypeVar("T")

logger = logging.getLogger(__name__)


def on_pages(
    catalogue: Catalogue, records: Iterable[Record], count: int, work: Callable[..., T], *arguments: Any
) -> Generator[tuple[Record, T | None], None, None]:
    """Each record in order, with `work(source, *arguments)`. None for what is no page, or is logged as unreadable."""
    jobs = (_job(catalogue, record, arguments) for record in records)
    with closing(run_all(work, jobs, count)) as results:
        for (record, was_run), result in results:
            if was_run and isinstance(result, Failed):
                logger.warning("%s was passed over: %s.", shown_url(record.url), result.cause)
            yield record, None if isinstance(result, Failed) else result


def _job(catalogue: Catalogue, record: Record, arguments: tuple[Any, ...]) -> Job[tuple[Record, bool]]:
    if record.path and record.content_type in HTML:
        if (record.size or 0) > MAX_SELECTED:
            logger.warning("%s is too large for selectors, and was passed over.", shown_url(record.url))
        elif source := catalogue.source(record):
            return Job((record, True), (source, *arguments), len(source.body), seconds_for(source))
    return Job((record, False), None, 0, 0)

"""Reads pages for the index on all cores."""

from collections.abc import Generator, Iterable
from contextlib import closing
from typing import TypeVar

from crawler_project.content.extractor import Source
from crawler_project.pool import Failed, Job, run_all
from crawler_project.search.document import Document, read_document

Key = TypeVar("Key")

_SECONDS, _BYTES_A_SECOND = 3, 500_000  # what a page is allowed: many times what it needs


def read_all(sources: Iterable[tuple[Key, Source]], count: int) -> Generator[tuple[Key, Document], None, None]:
    """Keeps the order. A page that is too much for the parser is read without it."""
    jobs = (Job((key, s), (s,), len(s.body), _SECONDS + len(s.body) / _BYTES_A_SECOND) for key, s in sources)
    with closing(run_all(read_document, jobs, count)) as results:
        for (key, source), document in results:
            yield key, read_document(source, parse=False) if isinstance(document, Failed) else document

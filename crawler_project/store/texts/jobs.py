"""How long the reading of a body may take."""

from crawler_project.extract.extractor import Source
from crawler_project.web.media import HTML, declared_type

VERSION = 8  # raise it when a body would give another text: the cache and the index are then made again

FAILURE_SECONDS = 86_400  # for which a failure is remembered; a stalled machine may have caused it

# Of CPU time, and many times what they need.
_PAGE_SECONDS, _DOCUMENT_SECONDS, _BYTES_A_SECOND = 10, 60, 200_000
_MOST_SECONDS = 300


def seconds_for(source: Source) -> float:
    least = _PAGE_SECONDS if declared_type(source.content_type) in HTML else _DOCUMENT_SECONDS
    return min(least + len(source.body) / _BYTES_A_SECOND, _MOST_SECONDS)

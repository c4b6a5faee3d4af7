"""Titles and descriptions that are missing or repeated, on the pages that a search engine would list."""

from collections.abc import Container, Iterator
from functools import cached_property
from itertools import groupby
from operator import itemgetter

from crawler_project.report.rows import Finding
from crawler_project.store.readers.audit import Audit
from crawler_project.store.readers.inbound import Inbound
from crawler_project.web.roles import CANONICAL, REFRESH


class PageFindings:
    """Each method takes `title` or `description`."""

    def __init__(self, audit: Audit, inbound: Inbound, soft_404s: Container[int]) -> None:
        self._audit, self._inbound, self._soft_404s = audit, inbound, soft_404s
        self._forwarding = inbound.leading_away(REFRESH)

    @cached_property
    def _canonicals(self) -> dict[int, int]:
        return self._inbound.leading_away(CANONICAL)

    def _counts(self, page: int) -> bool:
        return page not in self._forwarding and page not in self._soft_404s

    def missing(self, name: str) -> Iterator[Finding]:
        return ({"url": url} for page, url in self._audit.pages_without(name) if self._counts(page))

    def repeated(self, name: str) -> Iterator[Finding]:
        """Copies of one page, by their bytes or by their canonical, may well share a text."""
        for text, rows in groupby(self._audit.pages_sharing(name), itemgetter(0)):
            pages = [(page, url, digest) for _, page, url, digest in rows if self._counts(page)]
            originals = {self._canonicals.get(page, page) for page, _, _ in pages}
            if len(originals) > 1 and len({digest for _, _, digest in pages}) > 1:
                yield {"url": pages[0][1], name: text, "pages": [url for _, url, _ in pages]}

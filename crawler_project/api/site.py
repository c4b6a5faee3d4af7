"""A crawl opened for reading. Each use imports only what it needs."""

import json
import logging
import os
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from crawler_project.api.page import Page
from crawler_project.errors import BadSetting
from crawler_project.export import FORMS
from crawler_project.export.outcome import Exported
from crawler_project.meter import Meter, no_progress
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.readers.copies import Copies
from crawler_project.web import media, urls
from crawler_project.web.selectors import MAX_SELECTED, Query, compile_selector
from crawler_project.web.words import shown_url

if TYPE_CHECKING:
    from crawler_project.report.report import Report
    from crawler_project.search.results import Results

logger = logging.getLogger(__name__)


class Result(NamedTuple):
    url: str
    title: str
    snippet: str
    score: float


def open_crawl(output_dir: str | os.PathLike[str] = "download", database_url: str | None = None) -> "Site":
    """Raises CrawlError if the folder holds no crawl. Close it, or use it in a `with`."""
    return Site(Catalogue(Path(output_dir).expanduser(), database_url))


class Site:
    """Use one from one thread at a time. A file that is missing or damaged is logged and left out."""

    def __init__(self, catalogue: Catalogue, progress: Meter = no_progress) -> None:
        self.catalogue, self._progress = catalogue, progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.catalogue.db.close()

    def pages(self) -> Iterator[Page]:
        """Those that are still on the site, in the order in which the crawl met them."""
        records = filter(self.catalogue.is_intact, corpus.current_pages(self.catalogue))
        return (Page(self.catalogue, record) for record in records)

    def get(self, url: str) -> Page | None:
        """The page at a URL, in any of its spellings and through redirects."""
        record = self.catalogue.copy_of(urls.resolve(url) or "")
        found = record and record.content_type in media.HTML and self.catalogue.is_intact(record)
        return Page(self.catalogue, record) if record and found else None

    def select(self, selector: str | Query) -> Iterator[tuple[Page, list[str]]]:
        """Every saved page, with what a CSS or XPath selector matches in it. A bad one raises ValueError."""
        query = compile_selector(selector) if isinstance(selector, str) else selector
        records = Copies(self.catalogue, pages_only=True)
        with self._progress(len(records), "Selecting") as advance:
            for record in records:
                if (record.size or 0) > MAX_SELECTED:
                    logger.warning("%s is too large for selectors, and was passed over.", shown_url(record.url))
                elif self.catalogue.is_intact(record):
                    page = Page(self.catalogue, record)
                    yield page, query.matches(page.selector)
                advance()

    def search(self, words: str, limit: int = 10) -> list[Result]:
        """The best first. Builds or updates the index if need be."""
        results = self.results(words, limit)
        if results.cut:
            logger.warning("%s", results.cut)
        return [Result(hit.url, hit.title.text, hit.snippet.text, hit.score) for hit in results.hits]

    def results(self, words: str, limit: int) -> "Results":
        """`search`, with the total, the marks and the copies."""
        from crawler_project.search.index import Index
        from crawler_project.search.results import search

        if limit < 0:
            raise BadSetting("The limit must be 0 or more.")
        index = Index(self.catalogue.folder)
        return index.read_fresh(self.catalogue, lambda db: search(db, words, limit), self._progress)

    def report(self, *, quick: bool = False) -> dict[str, Any]:
        """What `scrapy report --json` prints."""
        from crawler_project.report.data import json_pieces

        return dict(json.loads("".join(json_pieces(self.audit(quick=quick)))))

    def audit(self, *, quick: bool = False) -> "Report":
        """`report`, with each list read only when it is asked for."""
        from crawler_project.report.report import Report

        return Report(self.catalogue, self._progress, similar=not quick)

    def why(self, url: str) -> dict[str, Any]:
        """What `scrapy why --json` prints."""
        from crawler_project.report.why import Why

        return Why(self.catalogue).answer(url)

    def export(self, form: str, dest: str | os.PathLike[str]) -> Exported:
        """As `scrapy export FORM DEST`."""
        if form not in FORMS:
            raise BadSetting(f"Unknown form {form!r}. Choose from: {', '.join(FORMS)}.")
        if not dest or (dest == "-" and form in ("mirror", "markdown")):
            raise BadSetting(f"Name the place for the export. For example: scrapy export {form} DEST")
        export = getattr(import_module(f"crawler_project.export.{form}"), f"export_{form}")
        return export(self.catalogue, Path(dest).expanduser(), self._progress)

"""A saved page or document, as a program sees it."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from crawler_project.errors import CrawlError
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.text.model import MainText
from crawler_project.web.media import HTML
from crawler_project.web.selectors import compile_selector, parse_page

if TYPE_CHECKING:
    from parsel import Selector, SelectorList


class Page:
    """Its file and its text are read when they are first needed."""

    def __init__(self, catalogue: Catalogue, record: Record, read: Callable[[Record], MainText | None]) -> None:
        self._catalogue, self._record, self._read = catalogue, record, read
        self.url, self.depth, self.state = record.url, record.depth, record.state
        self.content_type = record.content_type or ""
        self.fetched_at = datetime.fromtimestamp(record.fetched_at or 0, UTC)

    def __repr__(self) -> str:
        return f"<Page {self.url}>"

    @cached_property
    def path(self) -> Path:
        """Its file. From a bucket, it is first copied into the cache folder."""
        return self._catalogue.bodies.local_file(self._record.path or "", self._record.sha256)

    @cached_property
    def body(self) -> bytes:
        """As it was served."""
        if (body := self._catalogue.body(self._record)) is None:
            raise self._changed()
        return body

    @property
    def title(self) -> str | None:
        return self._record.title if self.content_type in HTML else corpus.title_of(self._record, self.main)

    @property
    def text(self) -> str:
        """The main text, with a line for each paragraph."""
        return self.main.text

    @property
    def markdown(self) -> str:
        return self.main.markdown

    @property
    def facts(self) -> dict[str, str | None]:
        """Its `language`, `description`, `author` and `date`, where it states them."""
        return self.main.facts

    @property
    def problem(self) -> str | None:
        """Why its text was read plainly, in part, or not at all."""
        return self.main.problem

    @cached_property
    def main(self) -> MainText:
        if (text := self._read(self._record)) is None:
            raise self._changed()
        return text

    @cached_property
    def selector(self) -> "Selector":
        """Over the rendered DOM, if there is one. Nothing matches in a document."""
        if (html := self._catalogue.html(self._record) if self.content_type in HTML else "") is None:
            raise self._changed()
        return parse_page(html, self.url)

    def _changed(self) -> CrawlError:
        address = self._catalogue.bodies.address(self._record.path or "", self._record.sha256)
        return CrawlError(f"{address} has changed since the page was looked up.")

    def css(self, selector: str) -> "SelectorList[Selector]":
        """In the dialect of `scrapy select`. A bad one raises ValueError."""
        return self.selector.xpath(compile_selector(f"css:{selector}").xpath)

    def xpath(self, selector: str) -> "SelectorList[Selector]":
        return self.selector.xpath(selector)

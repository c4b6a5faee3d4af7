"""A saved page, as a program sees it."""

from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from parsel import Selector, SelectorList

from crawler_project.content.extractor import Source
from crawler_project.content.registry import extractor_for
from crawler_project.errors import CrawlError
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.web.encoding import decode_html
from crawler_project.web.selectors import compile_selector, parse_page


class Page:
    """Its file is read when it is first needed."""

    def __init__(self, catalogue: Catalogue, record: Record) -> None:
        self._catalogue, self._record = catalogue, record
        self.url, self.title, self.depth, self.state = record.url, record.title, record.depth, record.state
        self.content_type = record.content_type or ""
        self.path: Path = catalogue.folder / (record.path or "")
        self.fetched_at = datetime.fromtimestamp(record.fetched_at or 0, UTC)

    def __repr__(self) -> str:
        return f"<Page {self.url}>"

    @cached_property
    def body(self) -> bytes:
        """As it was served."""
        if (body := self._catalogue.body(self._record)) is None:
            raise CrawlError(f"{self.path} has changed since the page was looked up.")
        return body

    @property
    def _source(self) -> Source:
        return Source(self.body, self._record.full_type, self.url)

    @cached_property
    def text(self) -> str:
        """The main text, with a line for each paragraph."""
        found = extractor_for(self.content_type).text(self._source)
        return found.text if found else ""

    @cached_property
    def markdown(self) -> str:
        from crawler_project.export.markdown import markdown_of

        return markdown_of(self._source, self._catalogue.plan["LAZY_ATTRIBUTES"])

    @cached_property
    def selector(self) -> Selector:
        return parse_page(decode_html(self.body, self._record.full_type, self.url), self.url)

    def css(self, selector: str) -> SelectorList[Selector]:
        """In the dialect of `scrapy select`. A bad one raises ValueError."""
        return self.selector.xpath(compile_selector(f"css:{selector}").xpath)

    def xpath(self, selector: str) -> SelectorList[Selector]:
        return self.selector.xpath(selector)

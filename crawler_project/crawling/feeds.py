"""Scrapy's feeds: a CSV file that is safe to open in a spreadsheet, and a failure that stops the crawl."""

import csv
import json
import logging
from collections.abc import Iterable
from traceback import walk_tb
from typing import IO, Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.exporters import CsvItemExporter

from crawler_project.crawling.crawl import crawl_of
from crawler_project.errors import CrawlError
from crawler_project.web.text import printable, spreadsheet_text


class FeedWatch(logging.Filter):
    """Fails the crawl if a feed cannot be written. Scrapy would only log a traceback for each item, and succeed."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__()
        self._worker = crawl_of(crawler).worker
        for name in ("scrapy.utils.signal", "scrapy.extensions.feedexport", "asyncio"):
            logging.getLogger(name).addFilter(self)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getdict("FEEDS"):
            raise NotConfigured
        return cls(crawler)

    def filter(self, record: logging.LogRecord) -> bool:
        _, error, trace = record.exc_info or (None, None, None)
        if not any(frame.f_globals.get("__name__") == "scrapy.extensions.feedexport" for frame, _ in walk_tb(trace)):
            return True
        cause = printable(getattr(error, "strerror", None) or repr(error))
        self._worker.fail(CrawlError(f"Cannot write the feed: {cause}. `scrapy export jsonl` gives every item."))
        return False


class _Rows:
    """A CSV writer that quotes a row's text if it has a semicolon or a tab, where some spreadsheets split cells."""

    def __init__(self, stream: IO[str], dialect: Any) -> None:
        self._plain = csv.writer(stream, dialect)
        self._quoted = csv.writer(stream, dialect, quoting=csv.QUOTE_NONNUMERIC)

    def writerow(self, row: Iterable[Any]) -> None:
        cells = list(row)
        splits = any(";" in cell or "\t" in cell for cell in cells if isinstance(cell, str))
        (self._quoted if splits else self._plain).writerow(cells)


class CsvExporter(CsvItemExporter):
    """Crawled text cannot run as a formula, and a BOM tells Excel that the file is UTF-8."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if "quoting" not in options:
            self.csv_writer = _Rows(self.stream, self.csv_writer.dialect)  # type: ignore[assignment]

    def start_exporting(self) -> None:
        appending = self.stream.seekable() and self.stream.tell()
        if (self.encoding or "").lower() in ("utf-8", "utf8") and not appending:
            self.stream.write("\ufeff")

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        if isinstance(value, dict):
            # Escape semicolons, or `spreadsheet_text` might put an apostrophe after one and so change the JSON.
            value = json.dumps(value, ensure_ascii=False).replace(";", "\\u003b")
        value = super().serialize_field(field, name, value)
        return spreadsheet_text(value) if isinstance(value, str) else value

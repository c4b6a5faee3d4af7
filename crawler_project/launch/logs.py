"""Keeps Scrapy's own chatter out of the way, and secrets out of the log."""

import logging
import sys
from typing import Any

from scrapy import logformatter
from scrapy.logformatter import LogFormatterResult
from scrapy.settings import BaseSettings

from crawler_project.config.sources import is_given
from crawler_project.crawling.visit import visit_of
from crawler_project.net.errors import Aborted

_CHATTY = (
    "scrapy.utils.log", "scrapy.addons", "scrapy.middleware", "scrapy.core.engine", "scrapy.statscollectors",
    "scrapy.extensions.memusage", "scrapy_deltafetch.middleware",
)  # fmt: skip


def quieten(settings: BaseSettings) -> None:
    """A LOG_LEVEL that the user gives shows all that Scrapy logs at that level."""
    # Scrapy's list of the settings would show HTTPAUTH_PASS.
    logging.getLogger("scrapy.crawler").addFilter(lambda record: not str(record.msg).startswith("Overridden settings"))
    # When a plug-in cannot start, this extension fails too, with a traceback that hides the cause.
    logging.getLogger("scrapy.utils.signal").addFilter(lambda record: "CoreStats" not in record.getMessage())
    logging.getLogger("filelock").setLevel(logging.INFO)
    if not is_given(settings, "LOG_LEVEL"):
        settings.set("LOG_VERSIONS", [], "spider")
        for name in _CHATTY:
            logging.getLogger(name).addFilter(lambda record: record.levelno >= logging.WARNING)
    if settings.get("LOG_LEVEL") not in ("DEBUG", "NOTSET"):
        # Scrapy filters at the handler, after each record has been made.
        logging.getLogger("crawler_project").setLevel(settings.get("LOG_LEVEL"))


def tell_of_a_failing_log() -> None:
    """Reports an unwritable LOG_FILE once, in one line. `logging` would print a traceback for each record."""
    told: list[bool] = []

    def tell(record: logging.LogRecord) -> None:
        if not told:
            told.append(True)
            print(f"Cannot write LOG_FILE: {sys.exception()}. The crawl goes on without it.", file=sys.stderr)

    for handler in logging.root.handlers:
        if isinstance(handler, logging.FileHandler):
            handler.handleError = tell  # type: ignore[method-assign]


class LogFormatter(logformatter.LogFormatter):
    """We log one line for each settled URL, so Scrapy's own lines are dropped, and its tracebacks go to DEBUG."""

    def crawled(self, *arguments: Any, **named: Any) -> None:  # type: ignore[override]
        return None

    scraped = dropped = crawled  # type: ignore[assignment]

    def item_error(self, item: Any, exception: BaseException, response: Any, spider: Any) -> LogFormatterResult:
        return {"level": logging.DEBUG, "msg": "Where the item of %(source)s failed:", "args": {"source": response}}

    def spider_error(self, failure: Any, request: Any, response: Any, spider: Any) -> LogFormatterResult:
        ours = (visit := visit_of(request)) and visit.recorded
        return super().spider_error(failure, request, response, spider) | {
            "level": logging.DEBUG if ours or failure.check(Aborted) else logging.ERROR
        }

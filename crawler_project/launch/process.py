"""Runs one crawl in this process, from its settings to its exit status."""

import gc
import logging
import signal
import sys
import time
from contextlib import closing, suppress
from importlib.util import find_spec
from typing import Any

from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings

from crawler_project.config.checks import ignored_settings
from crawler_project.config.options import Options
from crawler_project.errors import CrawlError
from crawler_project.launch.advice import other_site
from crawler_project.launch.ending import FAILED, Ending, ending_of
from crawler_project.launch.logs import quieten, tell_of_a_failing_log
from crawler_project.net import authorities
from crawler_project.run.crawl import Crawl
from crawler_project.spiders.site import SiteSpider

logger = logging.getLogger(__name__)


def run(settings: Settings, arguments: dict[str, Any]) -> int:
    """Gives the exit status."""
    return launch(settings, arguments).status


def launch(settings: Settings, arguments: dict[str, Any]) -> Ending:
    """Raises BadSetting before anything is written."""
    options, started = Options.read(settings, arguments), time.monotonic()
    quieten(settings)
    _tune(settings)
    _stop_on_hang_up()
    process = AsyncCrawlerProcess(settings)
    for warning in ignored_settings(settings):
        logger.warning("%s", warning)
    try:
        crawler = process.create_crawler(SiteSpider)
        with closing(Crawl(options, crawler)) as crawl:
            if mixed := other_site(crawl):
                logger.warning("%s", mixed)
            crawler.signals.connect(_collect_seldom, signals.engine_started)
            crawler.signals.connect(tell_of_a_failing_log, signals.spider_opened)
            task = process.crawl(crawler, crawl=crawl, **arguments)
            process.start()
            if task.done() and not task.cancelled() and (error := task.exception()):
                raise CrawlError(f"The crawl could not start: {type(error).__name__}: {error}")
            ending = ending_of(crawl, time.monotonic() - started)
    except CrawlError as error:
        ending = Ending(error.status, [str(error)])
    _tell(ending, settings)
    return ending


def _tune(settings: Settings) -> None:
    authorities.read_in_background()
    if find_spec("uvloop"):
        settings.set("ASYNCIO_EVENT_LOOP", "uvloop.Loop", "project")
    with suppress(ImportError, ValueError, OSError):
        import resource

        # Each host keeps its connections open for a while.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65_536) if hard > 0 else 10_240), hard))


def _stop_on_hang_up() -> None:
    """As on SIGTERM, unless `nohup` has said otherwise. A closing terminal sends two, which would force the stop."""

    def hung_up(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_IGN)
        signal.raise_signal(signal.SIGTERM)

    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, hung_up)


def _collect_seldom() -> None:
    """What start-up made never dies, and a crawl makes few cycles."""
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)
    gc.enable()


def _tell(ending: Ending, settings: Settings) -> None:
    """On a terminal the summary is plain text. Otherwise, and in a LOG_FILE, the log ends with it."""
    logs, to_file = settings.getbool("LOG_ENABLED"), bool(settings.get("LOG_FILE"))
    failed, terminal = ending.status in (FAILED, 2), sys.stderr.isatty()
    printed = (terminal and logs) or (failed and (to_file or not logs))
    if to_file or not printed:
        for line in ending.lines:
            logger.log(logging.ERROR if failed else logging.INFO, "%s", line)
    if printed:
        with suppress(OSError):  # the terminal may have gone
            print("\n".join(ending.lines), file=sys.stderr)

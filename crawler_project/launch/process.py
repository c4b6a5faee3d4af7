"""Runs one crawl in this process, from its settings to its exit status."""

import gc
import logging
import sys
import time
from contextlib import closing, suppress
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings

from crawler_project._system import loop, processes
from crawler_project.config.options import Options
from crawler_project.config.rerun import read_options
from crawler_project.config.unread import UnreadWarnings, idle_settings, unread_settings
from crawler_project.errors import RESUMES, CrawlError, Mendable
from crawler_project.launch.advice import other_site
from crawler_project.launch.ending import FAILED, Ending, ending_of
from crawler_project.launch.logs import quieten, tell_of_a_failing_log
from crawler_project.net import authorities
from crawler_project.run.crawl import Crawl
from crawler_project.spiders.site import SiteSpider
from crawler_project.store.last_settings import LastSettings, write_last
from crawler_project.web.text import printable

logger = logging.getLogger(__name__)


def run(settings: Settings, arguments: dict[str, Any]) -> int:
    """Gives the exit status."""
    return launch(settings, arguments).status


def launch(settings: Settings, arguments: dict[str, Any], *, tell: bool = True) -> Ending:
    """Raises BadSetting before anything is written."""
    options, recalled = read_options(settings, arguments)
    to_store, started = recalled.to_store(settings), time.monotonic()
    quieten(settings)
    _tune(settings)
    processes.stop_on_hang_up()
    process = AsyncCrawlerProcess(settings)
    if recalled.note:
        logger.info("%s", recalled.note)
    for warning in filter(None, [_hidden_egg(), recalled.warning, *idle_settings(settings)]):
        logger.warning("%s", warning)
    try:
        crawler = process.create_crawler(SiteSpider)
        unread = UnreadWarnings(crawler, unread_settings(settings), [name.upper() for name in arguments])
        with closing(Crawl(options, crawler)) as crawl:
            _store(options, to_store.without(unread.warned))
            if mixed := other_site(crawl):
                logger.warning("%s", mixed)
            crawler.signals.connect(_collect_seldom, signals.engine_started)
            crawler.signals.connect(tell_of_a_failing_log, signals.spider_opened)
            task = process.crawl(crawler, crawl=crawl, **arguments)
            process.start()
            if task.done() and not task.cancelled() and (error := task.exception()):
                raise CrawlError(f"The crawl could not start: {type(error).__name__}: {error}")
            unread.finish()
            ending = ending_of(crawl, time.monotonic() - started)
            if ending.status == FAILED and crawl.worker.finished and recalled.earlier:
                _store(options, recalled.earlier)  # a mistyped seed must not cost the settings that worked
    except Mendable as error:
        ending = Ending(error.status, [f"{error} {RESUMES}"])
    except CrawlError as error:
        ending = Ending(error.status, [str(error)])
    if recalled.left_out:  # by now the warning may have scrolled away
        ending.lines.insert(1, printable(f"  This run lacked the last one's: {', '.join(recalled.left_out.values())}"))
    if tell:
        _tell(ending, settings)
    return ending


def _hidden_egg() -> str | None:
    """A warning if scrapyd loaded our settings by another way than the egg's, and so found an installed copy."""
    eggs = [entry for entry in sys.path if entry.endswith(".egg")]
    deployed, running = PathFinder.find_spec("crawler_project", eggs), Path(__file__).parents[1]
    if not deployed or Path(str(deployed.origin)).parent == running:
        return None
    return (
        f"The deployed egg is NOT in use: this job runs the copy in {running}. Start scrapyd without "
        "SCRAPY_SETTINGS_MODULE, and without this project under [settings] in its configuration; then deploy again."
    )


def _store(options: Options, last: LastSettings) -> None:
    try:
        write_last(options.output_dir, last)
    except OSError as error:
        logger.warning("Cannot store the settings in %s: %s.", options.output_dir, error.strerror)


def _tune(settings: Settings) -> None:
    authorities.read_in_background()
    if name := loop.crawl_loop():
        settings.set("ASYNCIO_EVENT_LOOP", name, "project")
    processes.allow_more_files()  # each host keeps its connections open for a while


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

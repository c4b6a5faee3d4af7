"""Runs one crawl in this process, from its settings to its exit status."""

import gc
import logging
import os
import sys
import time
from contextlib import closing, suppress
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import SETTINGS_PRIORITIES, Settings

from crawler_project.config import jobs
from crawler_project.config.notify import services
from crawler_project.config.options import Options
from crawler_project.config.rerun import SeveralJobs, read_options
from crawler_project.config.unread import UnreadWarnings, idle_settings, refuse_unread, unread_settings
from crawler_project.crawling.crawl import Crawl
from crawler_project.errors import NOT_WHOLE, RESUMES, BadSetting, CrawlError, Mendable
from crawler_project.launch.advice import other_site
from crawler_project.launch.ending import FAILED, ending_of
from crawler_project.launch.logs import quieten, tell_of_a_failing_log
from crawler_project.net import authorities
from crawler_project.spiders.site import SiteSpider
from crawler_project.store.last_ending import Ending, forget_ending, write_ending
from crawler_project.store.last_settings import LastSettings, write_last
from crawler_project.subprocess_crawl import run_crawl
from crawler_project.system import loop, processes
from crawler_project.web import urls
from crawler_project.web.text import printable

logger = logging.getLogger(__name__)


def run(settings: Settings, arguments: dict[str, Any]) -> int:
    """Gives the exit status."""
    return launch(settings, arguments).status


def launch(settings: Settings, arguments: dict[str, Any], *, tell: bool = True) -> Ending:
    """Raises BadSetting before anything is written."""
    try:
        options, recalled = read_options(settings, arguments)
    except SeveralJobs as several:
        refuse_unread(settings, [name.upper() for name in arguments])
        return _run_in_turn(several, settings, tell=tell)
    except BadSetting as mistake:
        _notify_of(mistake, settings)
        raise
    refuse_unread(settings, [name.upper() for name in arguments])
    if options.has_session:
        os.umask(0o077)  # feeds and logs lie outside the folder
    to_store, started = recalled.to_store(settings), time.monotonic()
    quieten(settings)
    _tune(settings)
    processes.stop_on_hang_up()
    process = AsyncCrawlerProcess(settings)
    if recalled.note:
        logger.info("%s", recalled.note)
    for warning in filter(None, [_hidden_egg(), recalled.warning, *idle_settings(settings)]):
        logger.warning("%s", warning)
    crawl = None
    try:
        crawler = process.create_crawler(SiteSpider)
        unread = UnreadWarnings(crawler, unread_settings(settings), [name.upper() for name in arguments])
        with closing(Crawl(options, crawler)) as crawl:
            forget_ending(options.output_dir)
            to_store = jobs.joined(to_store, recalled.other_jobs, partial(_has_copy, crawl))
            _store(options, to_store)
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
            if ending.status == FAILED and crawl.worker.finished and recalled.earlier and recalled.earlier.settings:
                _store(options, recalled.earlier)  # a mistyped seed must not cost the settings that worked
    except Mendable as error:
        ending = Ending(error.status, [f"{error} {RESUMES}"])
    except CrawlError as error:
        ending = Ending(error.status, [str(error)])
    if recalled.left_out:  # by now the warning may have scrolled away
        ending.lines.insert(1, printable(f"  This run lacked the last one's: {', '.join(recalled.left_out.values())}"))
    if options.notify:
        ending = _notified(options, ending)
    if crawl:  # or else the folder may be another crawl's
        write_ending(options.output_dir, ending)
    if tell:
        _tell(ending, settings)
    return ending


def _notify_of(error: BadSetting, settings: Settings) -> None:
    """A scheduled run that cannot start would otherwise look like a site that never changes."""
    from crawler_project.notify.sending import Message, send

    with suppress(ValueError):  # NOTIFY itself is wrong
        if (addressees := services(settings.get("NOTIFY"))) and not (
            sys.stderr.isatty() and settings.getbool("LOG_ENABLED")
        ):
            name = Path(str(settings.get("OUTPUT_DIR") or "sitecrawl")).name
            send(addressees, Message(f"{name}: the crawl could not start", str(error), is_failure=True))


def _notified(options: Options, ending: Ending) -> Ending:
    """A message that cannot be sent leaves the status as it is."""
    from crawler_project.notify.message import message_about  # it needs the report, which is slow to import
    from crawler_project.notify.sending import send

    message = message_about(options, ending)
    if not (unsent := send(options.notify, message) if message else ()):
        return ending
    logger.warning("NOTIFY: the message could not be sent to %s.", ", ".join(unsent))
    said = f"  The message could not be sent to {', '.join(unsent)} (NOTIFY)."
    return ending._replace(lines=[ending.lines[0], said, *ending.lines[1:]], unsent=unsent)


def _run_in_turn(several: SeveralJobs, settings: Settings, *, tell: bool) -> Ending:
    """Runs each job in its own process, which prints its own summary. The worst status becomes the overall one."""
    settings.set("OUTPUT_DIR", str(several.folder), "cmdline")
    endings = []
    for job in several.jobs:
        try:
            done = run_crawl(job, tell=tell)
            endings.append(Ending(done.status, done.summary.split("\n")))
        except BadSetting as error:
            if not endings and settings.getpriority(str(error).partition(":")[0]) == SETTINGS_PRIORITIES["cmdline"]:
                raise  # a bad setting on the command line applies to all jobs; a stored one stops only its own job
            endings.append(Ending(FAILED, [str(error)]))
            print(error, file=sys.stderr)
    statuses = {ending.status for ending in endings}
    status = FAILED if statuses - {0, NOT_WHOLE} else max(statuses)
    last = f"Each of the {len(endings)} sets of seeds had its own run. `diff` shows the last, `diff --run N` another."
    if tell and settings.getbool("LOG_ENABLED"):
        print(last, file=sys.stderr)
    return Ending(status, [*(line for ending in endings for line in ending.lines), last])


def _has_copy(crawl: Crawl, seeds: list[str]) -> bool:
    identity = crawl.options.identity()
    names = [identity(seed)[0] + route for seed in seeds for route in {"", urls.route_of(seed)}]
    return any(row.path or row.status in range(200, 400) for row in crawl.worker.frontier.look_up(names).values())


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
        write_last(options.output_dir, last._replace(private=last.private or options.has_session))
    except OSError as error:
        logger.warning("Cannot store the settings in %s: %s.", options.output_dir, error.strerror)


def _tune(settings: Settings) -> None:
    authorities.read_in_background()
    if name := loop.crawl_loop():
        settings.set("ASYNCIO_EVENT_LOOP", name, "project")
    processes.allow_more_files()  # each host keeps its connections open for a while


def _collect_seldom() -> None:
    """Makes garbage collection rare: objects from start-up live for ever, and a crawl makes few reference cycles."""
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

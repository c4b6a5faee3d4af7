"""`scrapy crawl`, with checked settings and an exit status that tells the truth."""

import argparse
import gc
import sys
from contextlib import suppress

from scrapy.commands import crawl
from scrapy.crawler import AsyncCrawlerProcess

from crawler_project.commands.declared import DIR, DeclaredCommand
from crawler_project.errors import BadSetting, CrawlError
from crawler_project.system import console


class Command(DeclaredCommand, crawl.Command):
    # The process opens the log and installs the reactor, which must wait until CONFIG is read.
    requires_crawler_process = False

    usage = "site -s SEEDS=URL [-s NAME=VALUE ...] [options]"
    summary = "Copy a site's pages and images to disk"
    description = (
        "Copies a site's pages and images to OUTPUT_DIR (default: download). The same command again resumes "
        "an unfinished crawl and refreshes a finished one; so does --dir FOLDER alone, with that folder's last "
        "settings. Common settings: SEEDS, SEEDS_FILE, OUTPUT_DIR, MAX_DEPTH, MAX_PAGES, MAX_BYTES, MAX_TIME, "
        "INCLUDE_PREFIXES, EXCLUDE_PREFIXES, ACCEPT_TYPE, DOWNLOAD_DELAY, EXTRACT, CONFIG."
    )
    options = (DIR,)

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        self.add_own_options(parser)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        console.prepare()
        try:
            if args == ["site"]:
                gc.disable()  # imports make no garbage; `run` turns it on again
                from crawler_project.launch.process import run

                self.exitcode = run(self.settings, opts.spargs)
            else:
                self._run_another(args, opts)
        except CrawlError as error:
            self._report(error, under_scrapyd="_job" in opts.spargs)
        except KeyboardInterrupt:  # before Scrapy's own handler is in place
            print("Interrupted. Run the same command to resume.", file=sys.stderr)
            self.exitcode = 130

    def _run_another(self, args: list[str], opts: argparse.Namespace) -> None:
        """A spider that the user has added to the project."""
        from scrapy.spiderloader import get_spider_loader

        assert self.settings is not None
        if len(args) != 1 or args[0] not in get_spider_loader(self.settings).list():
            raise BadSetting("Name the spider and its seeds, as in: scrapy crawl site -s SEEDS=https://example.com/")
        self.crawler_process = AsyncCrawlerProcess(self.settings)
        super().run(args, opts)

    def _report(self, error: CrawlError, *, under_scrapyd: bool) -> None:
        print(error, file=sys.stderr)
        self.exitcode = error.status
        if under_scrapyd and self.settings and (log_file := self.settings.get("LOG_FILE")):
            with suppress(OSError), open(log_file, "a", encoding="utf-8") as log:  # all that its user sees
                print(f"ERROR: {error}", file=log)

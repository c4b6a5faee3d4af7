"""`scrapy shell`, with the crawl's decoding, selectors and rules, and none of its storage."""

import argparse
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from scrapy.commands import shell
from scrapy.settings import SETTINGS_PRIORITIES

from crawler_project.commands.declared import DeclaredCommand, option
from crawler_project.commands.reading import discard_output
from crawler_project.errors import BadSetting, CrawlError
from crawler_project.system.console import is_closed_pipe, prepare
from crawler_project.system.files import temporary_folder

# A crawl's CONFIG may name these, and each would write or overwrite something.
_WRITES_NOTHING: dict[str, Any] = {"JOBDIR": None, "HTTPCACHE_ENABLED": False, "FEED_URI": None}
_EMPTIED = ("FEEDS", "ITEM_PIPELINES")
_TYPED = SETTINGS_PRIORITIES["cmdline"]


class Command(DeclaredCommand, shell.Command):
    usage = "[url|file]"
    summary = "Try selectors and rules on one page, interactively"
    description = (
        "Opens a URL or a saved file in Scrapy's shell, decoded as a crawl decodes it. select(SELECTOR) tries a "
        "selector, extract() shows what EXTRACT gives, and links() shows each link with the verdict on it. "
        "It needs no seeds and writes nothing. For example: scrapy shell URL -c 'select(\"h1::text\")'"
    )
    options = (option("--dir", "FOLDER", "open this crawl's saved copy of the URL; fetch nothing"),)

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        self.add_own_options(parser)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        try:
            if opts.spider == "site":
                raise BadSetting("--spider: the site spider would open the crawl's folder. Leave the option out.")
            self._prepare()
            assert self.settings is not None
            is_saved = opts.dir or (
                self.settings.get("STORAGE_URL") and self.settings.getpriority("STORAGE_URL") == _TYPED
            )
            if not is_saved:
                self._warn_of_unread_folder(args)
            args[:1] = [self._saved_copy(args, opts.dir)] if is_saved else map(_address, args[:1])
        except CrawlError as error:
            print(error, file=sys.stderr)
            sys.exit(error.status)

    def _prepare(self) -> None:
        from crawler_project.config.sources import gather, given_settings, is_given
        from crawler_project.config.unread import unread_by_shell
        from crawler_project.report.shell_helpers import ShellHelpers

        settings = self.settings
        assert settings is not None
        log_file = settings.get("LOG_FILE")  # the command line's, and not CONFIG's
        gather(settings)
        for warning in unread_by_shell(settings):
            print(warning, file=sys.stderr)
        self._shell_helpers = ShellHelpers(settings, self._rendered)
        self._given = given_settings(settings)
        # A crawl keeps a page that has a meta refresh.
        settings.setdict(_WRITES_NOTHING | {"LOG_FILE": log_file, "METAREFRESH_ENABLED": False}, "cmdline")
        for name in _EMPTIED:
            settings[name].clear()
        if not is_given(settings, "LOG_LEVEL"):
            settings.set("LOG_LEVEL", "CRITICAL", "cmdline")  # a failed fetch raises; its log is a long traceback

    def _warn_of_unread_folder(self, args: list[str]) -> None:
        from crawler_project.store.backends.folder import holds_a_crawl

        assert self.settings is not None
        folder, is_typed = self.settings.get("OUTPUT_DIR"), self.settings.getpriority("OUTPUT_DIR") == _TYPED
        if is_typed and holds_a_crawl(Path(folder)) and args and not os.path.isfile(args[0]):
            print("OUTPUT_DIR has no effect on `shell`: --dir FOLDER opens the saved copy.", file=sys.stderr)

    def _saved_copy(self, args: list[str], folder: str | None) -> str:
        from crawler_project import open_crawl
        from crawler_project.config.values import shown

        assert self.settings is not None
        storage_url = self.settings.get("STORAGE_URL")
        with open_crawl(folder, self.settings.get("DATABASE_URL") or None, storage_url=storage_url) as site:
            typed = args[0] if args else site.catalogue.plan["SEEDS"][0]
            url = _address(urljoin(site.catalogue.plan["SEEDS"][0], typed) if typed.startswith("/") else typed)
            record = site.catalogue.copy_of(url) if url.startswith("http") else None
            if not (record and record.path):
                raise CrawlError(f"{storage_url or folder} has no copy of {shown(typed)}; `why` tells the reason.")
            if record.dom_path:  # which is looked for beside the page
                site.catalogue.bodies.local_file(record.dom_path, record.dom_sha256)
            return site.catalogue.bodies.local_file(record.path, record.sha256).resolve().as_uri()

    def _rendered(self, url: str) -> bytes | None:
        """The browser needs a crawl's downloader, so this crawls the one page into a temporary folder."""

        from crawler_project import crawl, open_crawl

        alone = {
            "MAX_DEPTH": 0,
            "SITEMAPS": False,
            "SEEDS_FILE": "",
            "DATABASE_URL": "",
            "STORAGE_URL": "",
            "LOG_ENABLED": False,
        }
        given = {name: dict(value) if isinstance(value, Mapping) else value for name, value in self._given.items()}
        with temporary_folder() as folder:
            done = crawl(url, **given | _WRITES_NOTHING | alone | {"OUTPUT_DIR": folder, "CONFIG": "", "FEEDS": {}})
            if done.status == 1:
                raise CrawlError(done.summary)
            with open_crawl(folder) as site:
                record = site.catalogue.copy_of(url)
                return site.catalogue.body(record.as_seen) if record and record.dom_path else None

    def update_vars(self, vars: dict[str, Any]) -> None:
        self._shell_helpers.update(vars)
        if vars["request"] and vars["response"] is None:
            print("No response: robots.txt (see ROBOTSTXT_OBEY) or a redirect loop stopped it.", file=sys.stderr)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler_project.web.text import printable

        prepare()
        try:
            super().run(args, opts)
        except Exception as error:  # of the first fetch, or of the code after -c
            if isinstance(error, OSError) and is_closed_pipe(error):
                return discard_output()
            kind = "" if isinstance(error, CrawlError) else f"{type(error).__name__}: "
            print(printable(f"{kind}{error}"), file=sys.stderr)
            self.exitcode = 1


def _address(typed: str) -> str:
    from crawler_project.config import addresses, values

    if os.path.isfile(typed):
        return Path(typed).resolve().as_uri()
    if typed.startswith(("file:", "data:")):
        return typed
    try:
        return addresses.seed(typed)
    except ValueError:
        raise BadSetting(f"{values.shown(typed)} is neither a file nor a URL.") from None

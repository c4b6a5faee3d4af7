"""What the commands that read a crawl share. Scrapy imports this on every run, so it imports little."""

import argparse
import io
import logging
import sys
from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING

from scrapy.commands import ScrapyCommand

from crawler_project.commands._folders import add_dir_option, crawl_here
from crawler_project.commands._terminal import discard_output, progress
from crawler_project.errors import BadSetting, CrawlError
from crawler_project.export import FORMS

if TYPE_CHECKING:
    from crawler_project.api import Site
    from crawler_project.store.readers.catalogue import Catalogue

logger = logging.getLogger(__name__)


class ReadingCommand(ScrapyCommand):
    """Reads the settings that say what to read, then calls `read`. A failure is one line and an exit status."""

    __module__ = __package__  # Scrapy lists as a command every such class that one of these modules defines
    requires_crawler_process = False
    folder: Path
    database_url: str | None
    content_selector: str | None = None

    @abstractmethod
    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        """The command's work. `args` holds all that the parser did not know, options included."""

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_dir_option(parser)

    def site(self) -> "Site":
        from crawler_project.api import Site

        return Site(self.catalogue(), progress, self.database_url)

    def catalogue(self) -> "Catalogue":
        from crawler_project.store.readers.corpus import open_catalogue

        return open_catalogue(self.folder, self.database_url, self.content_selector)

    def expect(self, args: list[str], count: int, example: str) -> list[str]:
        """Gives `args` if they are `count` plain arguments."""
        from crawler_project.config.values import shown

        if unknown := [arg for arg in args if arg.startswith("-") and arg != "-"] or args[count:]:
            raise BadSetting(f"Unexpected argument {shown(unknown[0])}. For example: scrapy {example}")
        if len(args) < count:
            raise BadSetting(f"An argument is missing. For example: scrapy {example}")
        return args

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
        try:
            self._locate()
            self._warn_of_unread_settings(args)
            self.read(args, opts)
            sys.stdout.flush()
        except CrawlError as error:
            self._fail(str(error), error.status)
        except KeyboardInterrupt:
            self._fail("Interrupted.", 130)
        except BrokenPipeError:
            discard_output()
        except OSError as error:
            self._fail(f"Cannot use {error.filename or 'the output'}: {error.strerror or error}.", 1)

    def _locate(self) -> None:
        from crawler_project.config import values
        from crawler_project.config.options import DEFAULT_FOLDER
        from crawler_project.config.sources import gather, parsed

        assert self.settings is not None
        gather(self.settings)
        self.folder = parsed(self.settings, "OUTPUT_DIR", values.optional(values.path)) or crawl_here(DEFAULT_FOLDER)
        self.database_url = parsed(self.settings, "DATABASE_URL", values.optional(values.database))
        self.content_selector = parsed(self.settings, "CONTENT_SELECTOR", values.optional(values.selector))

    def _warn_of_unread_settings(self, args: list[str]) -> None:
        from crawler_project.commands._unused_settings import unread_by
        from crawler_project.config import checks, values
        from crawler_project.config.sources import is_given, parsed

        assert self.settings is not None
        if not parsed(self.settings, "LOG_ENABLED", values.flag):
            logging.disable()
        if is_given(self.settings, "LOG_LEVEL"):
            logging.root.setLevel(parsed(self.settings, "LOG_LEVEL", checks.log_level))
        name = type(self).__module__.rpartition(".")[2]
        command = f"export {args[0]}" if name == "export" and args[:1] and args[0] in FORMS else name
        for warning in unread_by(command, self.settings, self.folder):
            logger.warning("%s", warning)

    def _fail(self, message: str, status: int) -> None:
        print(message, file=sys.stderr)
        self.exitcode = status

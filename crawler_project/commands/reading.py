"""What the commands that read a crawl share. Scrapy imports this on every run, so it imports little."""

import argparse
import io
import logging
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, cast

from crawler_project.commands.declared import DeclaredCommand
from crawler_project.commands.folders import crawl_here, folder_named
from crawler_project.errors import BadSetting, CrawlError
from crawler_project.export import FORMS
from crawler_project.system.console import is_closed_pipe, prepare, program

if TYPE_CHECKING:
    from scrapy.settings import Settings

    from crawler_project.api.site import Site
    from crawler_project.store.readers.catalogue import Catalogue

logger = logging.getLogger(__name__)


class ReadingCommand(DeclaredCommand, ABC):
    """Reads the settings that say what to read, then calls `read`. A failure is one line and an exit status.

    It has the interface of a `ScrapyCommand` but does not inherit from it, since importing Scrapy takes longer than
    a search does.
    """

    __module__ = __package__  # Scrapy lists as a command every such class that one of these modules defines
    requires_project = requires_crawler_process = False
    default_settings: ClassVar[dict[str, Any]] = {}
    settings: "Settings | None" = None  # None if it runs without Scrapy, and so with no setting but its folder
    exitcode = 0

    folder: Path
    database_url: str | None = None
    _storage_url: str | None = None
    content_selector: str | None = None
    embedding_model: str | None = None
    _diff_ignore: list[str] | None = None  # if it takes the place of the crawl's

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        from scrapy.commands import ScrapyCommand

        ScrapyCommand.add_options(cast(ScrapyCommand, self), parser)
        self.add_own_options(parser)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        from scrapy.commands import ScrapyCommand

        ScrapyCommand.process_options(cast(ScrapyCommand, self), args, opts)

    def run_without_scrapy(self, name: str, arguments: list[str]) -> int:
        """For `arguments` that hold none of Scrapy's options. Gives the exit status."""
        parser = argparse.ArgumentParser(usage=f"scrapy {name} {self.usage}")
        self.add_own_options(parser)
        opts, args = parser.parse_known_args(arguments)
        self.run(args, opts)
        return self.exitcode

    @abstractmethod
    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        """The command's work. `args` holds all that the parser did not know, options included."""

    def site(self) -> "Site":
        from crawler_project.api.site import Site

        return Site(self.catalogue(), progress, self.database_url, embedding_model=self.embedding_model)

    def catalogue(self) -> "Catalogue":
        from crawler_project.store.readers.corpus import open_catalogue

        catalogue = open_catalogue(self.folder, self.database_url, self.content_selector)
        if self._diff_ignore is not None:
            catalogue.plan["DIFF_IGNORE"] = self._diff_ignore
        return catalogue

    def expect(self, args: list[str], count: int, example: str) -> list[str]:
        """Gives `args` if they are `count` plain arguments."""
        from crawler_project.config.values import shown

        if unknown := [arg for arg in args if arg.startswith("-") and arg != "-"] or args[count:]:
            raise BadSetting(f"Unexpected argument {shown(unknown[0])}. For example: {program()} {example}")
        if len(args) < count:
            raise BadSetting(f"An argument is missing. For example: {program()} {example}")
        return args

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        prepare()
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
        try:
            if self.settings is None:
                self.folder = folder_named(opts.set[-1].partition("=")[2] if opts.set else "") or crawl_here()
            else:
                self._locate()
                self._warn_of_unread_settings(args)
            self.read(args, opts)
            sys.stdout.flush()
        except CrawlError as error:
            self._fail(str(error), error.status)
        except KeyboardInterrupt:
            self._fail("Interrupted.", 130)
        except OSError as error:
            if is_closed_pipe(error):
                discard_output()
            else:
                self._fail(f"Cannot use {error.filename or 'the output'}: {error.strerror or error}.", 1)

    def _locate(self) -> None:
        from crawler_project.config import values
        from crawler_project.config.sources import gather, is_given, parsed
        from crawler_project.store.s3.cache import attach, checked_url

        assert self.settings is not None
        gather(self.settings)
        folder = parsed(self.settings, "OUTPUT_DIR", values.optional(values.path))
        self.database_url = parsed(self.settings, "DATABASE_URL", values.optional(values.database))
        self._storage_url = parsed(self.settings, "STORAGE_URL", values.optional(checked_url))
        if self._storage_url:
            folder = attach(self._storage_url, self.database_url, folder)
        self.folder = folder or crawl_here()
        self.content_selector = parsed(self.settings, "CONTENT_SELECTOR", values.optional(values.selector))
        self.embedding_model = parsed(self.settings, "EMBEDDING_MODEL", values.optional(values.text))
        if is_given(self.settings, "DIFF_IGNORE"):
            self._diff_ignore = [pattern.pattern for pattern in parsed(self.settings, "DIFF_IGNORE", values.patterns)]

    def _chunk_size(self) -> int:
        from crawler_project.config import values
        from crawler_project.search.passages import LEAST_SIZE, SIZE

        if self.settings is None:
            return SIZE
        from crawler_project.config.sources import parsed

        return parsed(self.settings, "CHUNK_SIZE", lambda value: values.count(value, LEAST_SIZE))

    def _warn_of_unread_settings(self, args: list[str]) -> None:
        from crawler_project.config import checks, values
        from crawler_project.config.sources import is_given, parsed
        from crawler_project.config.unread import unread_by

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


def discard_output() -> None:
    """For a closed pipe, as after `| head`: Python would complain when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def progress(total: int, label: str) -> Iterator[Callable[..., None]]:
    """Gives `advance(n=1)`, which moves a bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda n=1: None
        return
    from rich.progress import MofNCompleteColumn, Progress

    from crawler_project.system import screen

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # Output for the same terminal is printed above the bar.
    console = screen.console(stderr=True, soft_wrap=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(label, total=total)
        yield lambda n=1: bar.advance(task, n)

"""`scrapy serve`: the search, the report and the saved pages in a browser."""

import argparse
import re

from crawler_project.commands.reading import ReadingCommand, progress
from crawler_project.errors import BadSetting


class Command(ReadingCommand):
    def syntax(self) -> str:
        return "[--port N] [--dir FOLDER]"

    def short_desc(self) -> str:
        return "Search and browse a crawl in a browser"

    def long_desc(self) -> str:
        return (
            "Serves a search page, the report and the saved pages to this machine only, until Ctrl-C. Saved pages "
            "are sandboxed: their scripts do not run, and they load nothing from outside."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--port", metavar="N", default="8000", help="0 takes any free port (default: 8000)")

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler_project.serve.server import serve

        self.expect(args, 0, "serve --port 8000")
        if not re.fullmatch("[0-9]{1,5}", opts.port) or int(opts.port) > 65535:
            raise BadSetting("--port takes a number from 0 to 65535.")
        serve(self.catalogue, int(opts.port), progress, size=self._chunk_size(), model=self.embedding_model)

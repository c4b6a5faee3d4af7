"""`scrapy serve`: the search, the report and the saved pages in a browser."""

import argparse

from crawler_project.commands.declared import DIR, option, port_number
from crawler_project.commands.reading import ReadingCommand, progress


class Command(ReadingCommand):
    usage = "[--port N] [--dir FOLDER]"
    summary = "Search and browse a crawl in a browser"
    description = (
        "Serves a search page, the report and the saved pages to this machine only, until Ctrl-C. Saved pages "
        "are sandboxed: their scripts do not run, and they load nothing from outside."
    )
    options = (
        DIR,
        option("--port", "N", "0 takes any free port (default: 8000)", default="8000"),
    )

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler_project.serve.server import serve

        self.expect(args, 0, "serve --port 8000")
        serve(self.catalogue, port_number(opts.port), progress, size=self._chunk_size(), model=self.embedding_model)

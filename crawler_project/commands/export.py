"""`scrapy export`: the crawl in another form."""

import argparse
import sys

from crawler_project.export import FORMS
from crawler_project.ui.command import ReadingCommand


class Command(ReadingCommand):
    def syntax(self) -> str:
        return f"{'|'.join(FORMS)} DEST [--text] [--dir FOLDER]"

    def short_desc(self) -> str:
        return "Export a crawl as an offline copy, WARC, WACZ, Markdown or JSON Lines"

    def long_desc(self) -> str:
        return (
            "mirror DIR: a copy that browses with no server; open DIR/index.html. warc FILE.warc.gz: a web archive. "
            "markdown DIR: the main text of each page and document. jsonl FILE: a line for every known URL, with its "
            "state and reason. A FILE may be - for standard output. An export replaces only what an earlier one "
            "made, and never changes the crawl."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--text", action="store_true", help="with jsonl: add each page's and document's Markdown")

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        form, dest = self.expect(args, 2, "export mirror DIR")
        with self.site() as site:
            exported = site.export(form, dest, text=opts.text)
        print(*exported.lines(), sep="\n", file=sys.stderr)

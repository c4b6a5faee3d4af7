"""`scrapy export`: the crawl in another form."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from crawler_project.errors import BadSetting
from crawler_project.reading import ReadingCommand

_FORMS = ("mirror", "warc", "markdown", "jsonl")


class Command(ReadingCommand):
    def syntax(self) -> str:
        return f"{'|'.join(_FORMS)} DEST [-s OUTPUT_DIR=DIR]"

    def short_desc(self) -> str:
        return "Export a crawl as an offline copy, WARC, Markdown or JSON Lines"

    def long_desc(self) -> str:
        return (
            "mirror DIR: a copy that browses with no server; open DIR/index.html. warc FILE.warc.gz: a web archive. "
            "markdown DIR: each page's main content as Markdown. jsonl FILE: a line for every known URL, with its "
            "state and reason. A FILE may be - for standard output. An export replaces only what an earlier one "
            "made, and never changes the crawl."
        )

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        form, dest = self.expect(args, 2, "export mirror DIR")
        if form not in _FORMS:
            raise BadSetting(f"Unknown form {form!r}. Choose from: {', '.join(_FORMS)}.")
        if not dest or (dest == "-" and form in ("mirror", "markdown")):
            raise BadSetting(f"Name the place for the export. For example: scrapy export {form} DEST")
        export = getattr(import_module(f"crawler_project.export.{form}"), f"export_{form}")
        with self.catalogue() as catalogue:
            exported = export(catalogue, Path(dest).expanduser())
        print(*exported.lines(), sep="\n", file=sys.stderr)

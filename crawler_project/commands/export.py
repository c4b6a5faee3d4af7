"""`scrapy export`: the crawl in another form."""

import argparse
import sys

from crawler_project.commands.declared import DIR, PART, PART_USAGE, flag, part_of
from crawler_project.commands.reading import ReadingCommand
from crawler_project.errors import NOT_WHOLE
from crawler_project.export import FORMS


class Command(ReadingCommand):
    usage = f"{'|'.join(FORMS)} DEST {PART_USAGE} [--text] [--images] [--dir FOLDER]"
    summary = "Export a crawl as an offline copy, a book, an archive, text, a spreadsheet or a sitemap"
    description = (
        "mirror DIR: a copy that browses with no server; open DIR/index.html. mirror FILE.zip: the same, zipped. "
        "epub FILE.epub: a manual or a blog as a book. zim FILE.zim: the mirror, for Kiwix. "
        "warc FILE.warc.gz, wacz FILE.wacz: a web archive. "
        "markdown DIR or FILE.zip: the main text of each page and document. "
        "jsonl FILE: a line for every known URL, with its state and reason. "
        "records FILE.csv, .xlsx or .jsonl: a row for each record that the setting RECORDS describes, "
        "or else for each page; `suggest` writes that setting. "
        "sitemap FILE.xml: the pages that may be indexed. "
        "llms DIR: llms.txt and llms-full.txt, for language models. "
        "chunks FILE.jsonl: passages of at most CHUNK_SIZE characters, for a vector store. "
        "Any FILE but a book or a ZIM may be - for standard output. An export replaces only what an earlier one "
        "made, and never changes the crawl."
    )
    options = (
        DIR,
        flag("--text", "with jsonl: add each page's and document's Markdown"),
        flag("--images", "with markdown: keep the saved images beside it"),
        *PART,
    )

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        form, dest = self.expect(args, 2, "export mirror DIR")
        assert self.settings is not None
        # One CONFIG may serve the crawl and all of its exports, so each form takes only its own setting.
        records = self.settings.get("RECORDS") if form == "records" else None
        extract = self.settings.get("EXTRACT") if form == "jsonl" else None
        options = part_of(opts)
        if form == "chunks":
            options["size"] = self._chunk_size()
        with self.site() as site:
            exported = site.export(
                form, dest, text=opts.text, images=opts.images, records=records, extract=extract, **options
            )
        print(*exported.lines(), sep="\n", file=sys.stderr)
        self.exitcode = NOT_WHOLE if exported.missing else 0

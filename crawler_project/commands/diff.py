"""`sitecrawl diff`: what the latest run changed in the main text."""

import argparse
import sys

from crawler_project.commands.declared import DIR, flag, option
from crawler_project.commands.reading import ReadingCommand
from crawler_project.errors import BadSetting


class Command(ReadingCommand):
    usage = "[URL] [--links] [--run N] [--json | --feed FILE] [--dir FOLDER]"
    summary = "Show what the latest run changed in the main text"
    description = (
        "Lists the pages and documents that the latest run found new, changed, gone or moved, with the lines of "
        "main text that were added and removed. Menus, footers, adverts, the order of lines and what DIFF_IGNORE "
        "matches do not count. A URL, or a path on the seed's host, keeps to one page."
    )
    options = (
        DIR,
        flag("--json", "JSON lines of url, change, added and removed"),
        flag("--links", "also compare where the links lead"),
        option("--run", "N", "an earlier run; the first crawl is run 1", type=int),
        option("--feed", "FILE", "write the latest runs' changes as an Atom feed"),
    )

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler_project.store.readers.runs import caveat, runs
        from crawler_project.terminal.changes import print_json, print_text
        from crawler_project.web.text import printable

        url = self.expect(args, 1, "diff https://example.com/page.html")[0] if args else None
        if opts.feed is not None and (opts.json or opts.run is not None):
            raise BadSetting("--feed writes several runs as Atom, so it takes neither --json nor --run.")
        with self.site() as site:
            run = opts.run or site.catalogue.run
            missed = next((caveat(site.catalogue, one) for one in runs(site.catalogue) if one.id == run), None)
            if opts.feed is not None:
                count = site.diff_feed(opts.feed, url, links=opts.links)
                print(
                    f"Wrote {count:,} {'entry' if count == 1 else 'entries'} to {printable(opts.feed)}.",
                    file=sys.stderr,
                )
            elif opts.json:
                print_json(site.diff(url, links=opts.links, run=opts.run))
            else:
                print_text(site.diff(url, links=opts.links, run=opts.run), whole=url is not None, caveat=missed)
                return
            if missed:
                print(missed, file=sys.stderr)

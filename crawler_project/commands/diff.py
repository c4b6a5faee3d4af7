"""`scrapy diff`: what the latest run changed in the main text."""

import argparse

from crawler_project.commands._reading import ReadingCommand


class Command(ReadingCommand):
    def syntax(self) -> str:
        return "[URL] [--json] [-s OUTPUT_DIR=DIR]"

    def short_desc(self) -> str:
        return "Show what the latest run changed in the main text"

    def long_desc(self) -> str:
        return (
            "Lists the pages and documents that the latest run found new, changed, gone or moved, with the lines of "
            "main text that were added and removed. Menus, footers and adverts do not count. A URL, or a path on "
            "the seed's host, keeps to one page."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--json", action="store_true", help="JSON lines of url, change, added and removed")

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler_project.history.terminal import print_json, print_text

        url = self.expect(args, 1, "diff https://example.com/page.html")[0] if args else None
        with self.site() as site:
            if opts.json:
                print_json(site.diff(url))
            else:
                print_text(site.diff(url), whole=url is not None)

"""`scrapy audit`: crawls a site or a build folder, and lists what is to be mended."""

import argparse
import signal
import sys

from crawler_project.commands.reading import ReadingCommand


class Command(ReadingCommand):
    def syntax(self) -> str:
        return "URL_OR_FOLDER [--check-links] [--html FILE] [--sarif FILE] [--base-url URL]"

    def short_desc(self) -> str:
        return "Check the links and anchors of a site or a build folder"

    def long_desc(self) -> str:
        return (
            "Crawls a site, or every page of a build folder, and lists each broken link and missing anchor with its "
            "source line. The exit status is 4 if there is one, 3 if a part of the site was not read, and 1 if the "
            "crawl failed. It takes a crawl's settings, and keeps the crawl only with --dir."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--check-links", action="store_true", help="check the links that leave the site, too")
        parser.add_argument("--html", metavar="FILE", help="write the whole report as one page")
        parser.add_argument("--sarif", metavar="FILE", help="write every finding as SARIF, for a code host or editor")

        parser.add_argument("--base-url", metavar="URL", help="where the folder is to be published")

    def _locate(self) -> None:
        """It makes its own crawl."""

    def _warn_of_unread_settings(self, args: list[str]) -> None:
        """The crawl does."""

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        from rich.console import Console

        from crawler_project import audit
        from crawler_project.config.sources import given_settings
        from crawler_project.export.destination import OutputFile
        from crawler_project.terminal.audit import listing

        assert self.settings is not None
        [target] = self.expect(args, 1, "audit public/")
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the temporary crawl is removed
        settings = given_settings(self.settings)
        done = audit(
            target, check_links=opts.check_links, html=opts.html, sarif=opts.sarif, base_url=opts.base_url, **settings
        )
        self.exitcode = done.status
        console = Console(stderr=opts.html in OutputFile.STDOUT or opts.sarif in OutputFile.STDOUT)
        for line, style in listing(done.findings):
            console.out(line, style=style, highlight=False)
        console.out(done.summary, highlight=False)
        if done.findings and not (opts.html or opts.sarif):
            print("In full: --html FILE or --sarif FILE", file=sys.stderr)

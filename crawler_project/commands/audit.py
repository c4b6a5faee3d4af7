"""`scrapy audit`: crawls a site or a build folder, and lists what is to be mended."""

import argparse
import signal
import sys

from crawler_project.commands.declared import DIR, flag, option
from crawler_project.commands.reading import ReadingCommand
from crawler_project.export import STDOUT


class Command(ReadingCommand):
    usage = "URL_OR_FOLDER [--check-links] [--html FILE] [--sarif FILE] [--base-url URL]"
    summary = "Check the links and anchors of a site or a build folder"
    description = (
        "Crawls a site, or every page of a build folder, and lists each broken link and missing anchor with its "
        "source line. The exit status is 4 if there is one, 3 if the site or a part was not read, and 1 if the "
        "crawl failed. It takes a crawl's settings, and keeps the crawl only with --dir."
    )
    options = (
        DIR,
        flag("--check-links", "check the links that leave the site, too"),
        option("--html", "FILE", "write the whole report as one page"),
        option("--sarif", "FILE", "write every finding as SARIF, for a code host or editor"),
        option("--base-url", "URL", "where the folder is to be published"),
    )

    def _locate(self) -> None:
        """It makes its own crawl."""

    def _warn_of_unread_settings(self, args: list[str]) -> None:
        """The crawl does."""

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler_project import audit
        from crawler_project.config.sources import given_settings
        from crawler_project.system import screen
        from crawler_project.terminal.audit import listing

        assert self.settings is not None
        [target] = self.expect(args, 1, "audit public/")
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the temporary crawl is removed
        settings = given_settings(self.settings)
        done = audit(
            target, check_links=opts.check_links, html=opts.html, sarif=opts.sarif, base_url=opts.base_url, **settings
        )
        self.exitcode = done.status
        console = screen.console(stderr=opts.html in STDOUT or opts.sarif in STDOUT)
        for line, style in listing(done.findings):
            console.out(line, style=style)
        console.out(done.summary)
        if done.findings and not (opts.html or opts.sarif):
            print("In full: --html FILE or --sarif FILE", file=sys.stderr)

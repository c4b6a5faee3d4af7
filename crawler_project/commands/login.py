"""`scrapy login`: a browser in which to sign in by hand, and then a file for COOKIES_FILE."""

import argparse

from crawler_project.commands.declared import option
from crawler_project.commands.reading import ReadingCommand
from crawler_project.system import console


class Command(ReadingCommand):
    usage = "URL [--save FILE]"
    summary = "Sign in by hand in a browser, and keep the session for a crawl"
    description = (
        "Opens URL in a browser. Sign in there, then close the window or press Enter here. The cookies and the "
        "storage go to a file for COOKIES_FILE that only you can read. Ctrl-C saves nothing."
    )
    options = (option("--save", "FILE", "where to keep the session (default: HOST.cookies.json)"),)

    def _locate(self) -> None:
        from crawler_project.config.sources import gather

        assert self.settings is not None
        gather(self.settings)

    def _warn_of_unread_settings(self, args: list[str]) -> None:
        """A CONFIG file of the crawl may well be given here too."""

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler_project.api.login import sign_in_by_hand
        from crawler_project.config import values
        from crawler_project.config.sources import parsed

        assert self.settings is not None
        [url] = self.expect(args, 1, "login https://example.com/")
        sandbox = parsed(self.settings, "RENDER_SANDBOX", values.flag)
        saved = sign_in_by_hand(url, opts.save, self.settings.get("RENDER_BROWSER"), sandbox=sandbox)
        if saved.spared:
            print(f"Nothing showed that you signed in, so {saved.spared} was left as it is.")
        line = ["sitecrawl", saved.site, "-s", f"COOKIES_FILE={saved.path}", *["--render"] * saved.has_storage]
        print(f"Saved the session in {saved.path}. Keep it as secret as a password. To copy the site, run:")
        print(f"  {' '.join(map(console.quote, line))}")

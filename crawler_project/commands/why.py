"""`scrapy why`: what became of one URL."""

import argparse

from crawler_project.commands.declared import DIR, flag
from crawler_project.commands.reading import ReadingCommand


class Command(ReadingCommand):
    usage = "URL [--json] [--dir FOLDER]"
    summary = "Explain why a URL was saved, skipped or never met"
    description = (
        "Tells what became of a URL in a crawl: the rule that decided it, the setting that would admit it, and "
        "the chain of links from a seed. A path such as /docs/a.html stands for that path on the seed's host."
    )
    options = (
        DIR,
        flag("--json", "print the answer as JSON"),
    )

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler_project.report.why_text import why_lines
        from crawler_project.web.text import to_json

        (url,) = self.expect(args, 1, "why https://example.com/page.html")
        with self.site() as site:
            answer = site.why(url)
        print(to_json(answer) if opts.json else "\n".join(why_lines(answer, self.folder)))

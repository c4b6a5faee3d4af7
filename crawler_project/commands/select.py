"""`scrapy select`: a selector over the saved pages."""

import argparse
import sys

from crawler_project.commands.declared import DIR, PART, PART_USAGE, flag, part_of
from crawler_project.commands.reading import ReadingCommand
from crawler_project.errors import BadSetting


class Command(ReadingCommand):
    usage = f"SELECTOR {PART_USAGE} [--json] [--dir FOLDER]"
    summary = "Run a CSS or XPath selector over the saved pages"
    description = (
        "Runs a selector over every saved page, without fetching again, and prints a line for each match: the "
        "page's URL, a tab, and the match. CSS may end in ::text or ::attr(NAME), as in 'h1::text' or "
        "'a[href$=.pdf]::attr(href)'. XPath starts with a slash, as in '//h1/text()'."
    )
    options = (
        DIR,
        flag("--json", "a JSON line of url and matches for each page"),
        *PART,
    )

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler_project.web.selectors import compile_selector
        from crawler_project.web.text import counted

        (source,) = self.expect(args, 1, "select 'h1::text'")
        try:
            query = compile_selector(source)
        except ValueError as error:
            raise BadSetting(f"{error}.") from None
        pages = found = 0
        with self.site() as site:
            for page, matches in site.select(query, **part_of(opts)):
                pages, found = pages + 1, found + bool(matches)
                if matches:
                    print(_lines(page.url, matches, as_json=opts.json))
            missing = len(site.catalogue.damaged)
        if not found:
            print(f"No match in {counted(pages, 'page')}.", file=sys.stderr)
        if missing:
            print(f"Left out: {counted(missing, 'page')} with no good file. Crawl again to repair.", file=sys.stderr)


def _lines(url: str, matches: list[str], *, as_json: bool) -> str:
    from crawler_project.web.text import printable, shown_url, to_json

    if as_json:
        return to_json({"url": url, "matches": matches})
    return "\n".join(f"{shown_url(url)}\t{printable(match)}" for match in matches)

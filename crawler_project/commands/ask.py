"""`sitecrawl ask`: the passages that answer a question best."""

import argparse
import re
import sys

from crawler_project.commands.reading import ReadingCommand
from crawler_project.commands.search import take_words
from crawler_project.errors import BadSetting


class Command(ReadingCommand):
    def syntax(self) -> str:
        return "QUESTION [--limit N] [--json] [--noindex] [--only PATTERN] [--exclude PATTERN] [--dir FOLDER]"

    def short_desc(self) -> str:
        return "Find the passages that answer a question"

    def long_desc(self) -> str:
        return (
            "Prints the passages of the saved pages and documents that answer best, and writes no answer of its own. "
            "A passage need not have every word. With -s EMBEDDING_MODEL=NAME it is found by its meaning too."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        matching = "the pages whose URL matches this regular expression"
        parser.add_argument("--json", action="store_true", help="JSON lines of url, link, title, headings, text, score")
        parser.add_argument("--limit", metavar="N", default="5", help="the most passages to give (default: 5)")
        parser.add_argument("--noindex", action="store_true", help="include the pages that are marked noindex")
        parser.add_argument("--only", metavar="PATTERN", action="append", help=f"only {matching}")
        parser.add_argument("--exclude", metavar="PATTERN", action="append", help=f"leave out {matching}")
        parser.add_argument("--unique", action="store_true", help="changes nothing: copies always count once")
        take_words(parser, flags=("--unique",), valued=("--only", "--exclude"))

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler_project.search.question import LONGEST
        from crawler_project.terminal.search import print_passages

        if not (question := " ".join(args).strip()):
            raise BadSetting('Say what to ask. For example: sitecrawl ask "How do I change a password?"')
        if not re.fullmatch("0*[1-9][0-9]{0,17}", opts.limit):
            raise BadSetting("--limit takes a whole number from 1.")
        size = self._chunk_size()
        with self.site() as site:
            answers = site.answers(
                question, int(opts.limit), size=size, noindex=opts.noindex, only=opts.only, exclude=opts.exclude
            )
        print_passages(answers, as_json=opts.json)
        if len(question) > LONGEST:
            print(f"Only the first {LONGEST:,} characters of the question were used.", file=sys.stderr)

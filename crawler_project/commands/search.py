"""`scrapy search`: ranked results from the saved pages."""

import argparse
import re
from collections.abc import Sequence
from typing import Any

from crawler_project.commands.declared import DIR, NOINDEX, flag, option, whole_number
from crawler_project.commands.reading import ReadingCommand
from crawler_project.errors import BadSetting

# Scrapy's own options
_FLAGS = ("-h", "--help", "--nolog", "--pdb")
_VALUED = ("-s", "--set", "-L", "--loglevel", "--logfile", "--profile", "--pidfile")
_JOINED_SETTING = re.compile(r"-s[A-Z_]+=")


class WordsCommand(ReadingCommand):
    """Takes free words. Left to itself, argparse reads `-sql` as a setting and `-html` as a call for help."""

    __module__ = __package__  # as in `ReadingCommand`

    def add_own_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_own_options(parser)
        parse_options = parser.parse_known_args
        flags = [*_FLAGS, *(one.name for one in self.options if not one.takes_a_value)]
        valued = [*_VALUED, *(one.name for one in self.options if one.takes_a_value)]

        def parse(args: Sequence[str], namespace: Any = None) -> tuple[argparse.Namespace, list[str]]:
            options, words = _options_and_words(args, flags, valued)
            return parse_options(options, namespace)[0], words

        parser.parse_known_args = parse  # type: ignore[method-assign, assignment]


class Command(WordsCommand):
    usage = "WORDS [--json] [--limit N] [--noindex] [--dir FOLDER]"
    summary = "Search the saved pages and documents"
    description = (
        "Finds the saved pages that have all of the words, best first, and builds or updates the index when "
        """needed. '"two words"' is a phrase, -word leaves pages out, site:example.com/docs keeps to a """
        "host or a folder, and type:pdf to a kind of file. Anything else is text."
    )
    options = (
        DIR,
        flag("--json", "JSON lines of url, link, title, snippet and score"),
        option("--limit", "N", "the most results to give (default: 10)", default="10"),
        NOINDEX,
    )

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler_project.terminal.search import print_json, print_text

        if not args:
            raise BadSetting("Say what to search for. For example: scrapy search vacuum full")
        limit = whole_number("--limit", opts.limit, 1)
        with self.site() as site:
            results = site.results(" ".join(args), limit, noindex=opts.noindex)
        (print_json if opts.json else print_text)(results)


def _options_and_words(args: Sequence[str], flags: Sequence[str], valued: Sequence[str]) -> tuple[list[str], list[str]]:
    options: list[str] = []
    words: list[str] = []
    rest = iter(args)
    for arg in rest:
        if arg == "--":
            words += rest
        elif arg in valued:
            options.append(f"{arg}={next(rest, '')}")
        elif arg in flags or arg.partition("=")[0] in valued or _JOINED_SETTING.match(arg):
            options.append(arg)
        else:
            words.append(arg)
    return options, words

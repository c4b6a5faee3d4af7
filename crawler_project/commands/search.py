"""`scrapy search`: ranked results from the saved pages."""

import argparse
import re
from collections.abc import Sequence
from typing import Any

from crawler_project.commands.reading import ReadingCommand
from crawler_project.errors import BadSetting

_FLAGS = ("-h", "--help", "--json", "--noindex", "--nolog", "--pdb")
_VALUED = ("-s", "--set", "--dir", "--limit", "-L", "--loglevel", "--logfile", "--profile", "--pidfile")
_JOINED_SETTING = re.compile(r"-s[A-Z_]+=")


class Command(ReadingCommand):
    def syntax(self) -> str:
        return "WORDS [--json] [--limit N] [--noindex] [-s OUTPUT_DIR=DIR]"

    def short_desc(self) -> str:
        return "Search the saved pages and documents"

    def long_desc(self) -> str:
        return (
            "Finds the saved pages that have all of the words, best first, and builds or updates the index when "
            """needed. '"two words"' is a phrase, -word leaves pages out, site:example.com/docs keeps to a """
            "host or a folder, and type:pdf to a kind of file. Anything else is text."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--json", action="store_true", help="JSON lines of url, link, title, snippet and score")
        parser.add_argument("--limit", metavar="N", default="10", help="the most results to give (default: 10)")
        parser.add_argument("--noindex", action="store_true", help="include the pages that are marked noindex")
        take_words(parser)

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler_project.terminal.search import print_json, print_text

        if not args:
            raise BadSetting("Say what to search for. For example: scrapy search vacuum full")
        if not re.fullmatch("0*[1-9][0-9]{0,17}", opts.limit):
            raise BadSetting("--limit takes a whole number from 1.")
        with self.site() as site:
            results = site.results(" ".join(args), int(opts.limit), noindex=opts.noindex)
        (print_json if opts.json else print_text)(results)


def take_words(parser: argparse.ArgumentParser, flags: Sequence[str] = (), valued: Sequence[str] = ()) -> None:
    """Left to itself, argparse reads `-sql` as a setting and `-html` as a call for help."""
    parse_options = parser.parse_known_args

    def parse(args: Sequence[str], namespace: Any = None) -> tuple[argparse.Namespace, list[str]]:
        options, words = _options_and_words(args, (*_FLAGS, *flags), (*_VALUED, *valued))
        return parse_options(options, namespace)[0], words

    parser.parse_known_args = parse  # type: ignore[method-assign, assignment]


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

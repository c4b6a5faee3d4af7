"""`sitecrawl ask`: the passages that answer a question best."""

import argparse
import sys

from crawler_project.commands.declared import DIR, EXCLUDE, NOINDEX, ONLY, flag, option, whole_number
from crawler_project.commands.search import WordsCommand
from crawler_project.errors import BadSetting


class Command(WordsCommand):
    usage = "QUESTION [--limit N] [--full] [--json] [--noindex] [--only PATTERN] [--exclude PATTERN] [--dir FOLDER]"
    summary = "Find the passages that answer a question"
    description = (
        "Prints the passages of the saved pages and documents that answer best, and writes no answer of its own. "
        "A passage need not have every word. With -s EMBEDDING_MODEL=NAME it is found by its meaning too."
    )
    options = (
        DIR,
        flag("--json", "JSON lines of url, link, title, headings, text, score"),
        option("--limit", "N", "the most passages to give (default: 5)", default="5"),
        flag("--full", "each passage whole, and not only from its best sentence"),
        NOINDEX,
        ONLY,
        EXCLUDE,
        flag("--unique", "changes nothing: copies always count once"),
    )

    def read(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler_project.search.question import LONGEST
        from crawler_project.terminal.passages import print_answers

        if not (question := " ".join(args).strip()):
            raise BadSetting('Say what to ask. For example: sitecrawl ask "How do I change a password?"')
        limit = whole_number("--limit", opts.limit, 1)
        size = self._chunk_size()
        with self.site() as site:
            answers = site.answers(
                question, limit, size=size, noindex=opts.noindex, only=opts.only, exclude=opts.exclude
            )
        print_answers(answers, as_json=opts.json, in_full=opts.full)
        if len(question) > LONGEST:
            print(f"Only the first {LONGEST:,} characters of the question were used.", file=sys.stderr)

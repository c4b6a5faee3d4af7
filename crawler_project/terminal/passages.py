"""Passages on standard output. What is said about them goes to standard error."""

import sys
from textwrap import indent

from crawler_project.search.asking import FOREIGN, Answers
from crawler_project.search.passages import Passage, body_of, trail_of
from crawler_project.web.text import printable, shown_url, to_json


def print_passages(answers: Answers, *, as_json: bool) -> None:
    for number, passage in enumerate(answers.passages, 1):
        if as_json:
            print(to_json(passage._asdict()))
        else:
            _print_passage(number, passage)
    sys.stdout.flush()
    if answers.is_foreign:
        print(FOREIGN, file=sys.stderr)
    if answers.withheld:
        print("A page that is marked noindex matches best. Add --noindex to see such pages.", file=sys.stderr)
    elif not (answers.passages or as_json):
        print("No passage has any of these words.", file=sys.stderr)


def _print_passage(number: int, passage: Passage) -> None:
    from rich.console import Console
    from rich.markdown import Markdown
    from rich.padding import Padding
    from rich.text import Text

    console = Console(highlight=False)
    heading = f"{number:2}. {printable(' › '.join(trail_of(passage))) or shown_url(passage.url)}"
    console.print(Text.assemble((heading, "bold"), f" (page {passage.page})" if passage.page else ""), soft_wrap=True)
    console.print(Text.assemble("    ", (shown_url(passage.link), "cyan")), soft_wrap=True)
    if console.is_terminal:
        console.print(Padding.indent(Markdown(body_of(passage)), 4))
    else:
        print(indent(body_of(passage), "    "))
    print()

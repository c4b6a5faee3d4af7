"""Search results on standard output. What is said about them goes to standard error."""

import sys

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from crawler_project.search.passages import Passage
from crawler_project.search.results import Hit, Results
from crawler_project.system import screen
from crawler_project.web.text import counted, printable, shown_url, to_json

MARK = "bold yellow"
_COPIES_NAMED = 3


def print_json(results: Results) -> None:
    for hit in results.hits:
        of, snippet = hit.passage, hit.snippet
        facts = {"url": of.url, "title": of.title, "snippet": snippet.text, "score": hit.score, "marks": snippet.marks}
        print(to_json(facts | {"copies": hit.copies, "link": of.link, "page": of.page}))
    _warn_if_loose(results)
    _suggest(results)


def print_text(results: Results) -> None:
    for number, hit in enumerate(results.hits, 1):
        _print_hit(number, hit)
    sys.stdout.flush()
    _warn_if_loose(results)
    if results.total > len(results.hits):
        print(f"{len(results.hits)} of {counted(results.total, 'result')}; --limit shows more.", file=sys.stderr)
    elif not results.total:
        print("No page matches.", file=sys.stderr)
    _suggest(results)


def print_heading(console: Console, number: int, title: str, passage: Passage) -> None:
    heading = (f"{number:2}. {title or shown_url(passage.url)}", "bold")
    console.print(Text.assemble(heading, f" (page {passage.page})" if passage.page else ""), soft_wrap=True)
    console.print(Text.assemble("    ", (shown_url(passage.link), "cyan")), soft_wrap=True)


def _print_hit(number: int, hit: Hit) -> None:
    console = screen.console()
    styled = console.color_system is not None
    passage = Text()
    for piece, is_match in hit.snippet.pieces():
        passage.append(f"**{piece}**" if is_match and not styled else piece, MARK if is_match else "")
    print_heading(console, number, printable(hit.passage.title), hit.passage)
    if console.is_terminal:
        console.print(Padding.indent(passage, 4))
    else:
        print(f"    {passage.plain}")
    for copy in hit.copies[:_COPIES_NAMED]:
        console.print(Text(f"    Also at {shown_url(copy)}", "dim"), soft_wrap=True)
    if more := hit.copies[_COPIES_NAMED:]:
        console.print(Text(f"    and at {len(more):,} more, which --json lists", "dim"))
    print()


def _suggest(results: Results) -> None:
    if results.partial:
        print(results.partial, file=sys.stderr)
    if results.demoted:
        print(f"{results.demoted_note}; --noindex ranks such pages like any other.", file=sys.stderr)
    if results.suggestion:
        print(f"Did you mean: {results.suggestion}", file=sys.stderr)


def _warn_if_loose(results: Results) -> None:
    if results.cut:
        print(results.cut, file=sys.stderr)
    if results.loose:
        print("No page has these words together. These pages have them apart.", file=sys.stderr)

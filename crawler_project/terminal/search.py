"""Search results and passages on standard output. What is said about them goes to standard error."""

import sys
from textwrap import indent

from crawler_project.search.asking import FOREIGN, Answers
from crawler_project.search.passages import Passage, body_of, trail_of
from crawler_project.search.results import Hit, Results
from crawler_project.web.text import counted, printable, shown_url, to_json

_COPIES_NAMED = 3


def print_json(results: Results) -> None:
    for hit in results.hits:
        facts = {"url": hit.url, "title": hit.title.text, "snippet": hit.snippet.text, "score": hit.score}
        print(to_json(facts | {"marks": hit.snippet.marks, "copies": hit.copies, "link": hit.link, "page": hit.page}))
    _warn_if_loose(results)
    _suggest(results)


def print_text(results: Results) -> None:
    for number, hit in enumerate(results.hits, 1):
        _print_hit(number, hit)
    sys.stdout.flush()
    _warn_if_loose(results)
    if results.total > len(results.hits):
        print(f"{len(results.hits)} of {counted(results.total, 'result')}; --limit shows more.", file=sys.stderr)
    elif not (results.total or results.withheld):
        print("No page matches.", file=sys.stderr)
    _suggest(results)


def _print_hit(number: int, hit: Hit) -> None:
    from rich.padding import Padding
    from rich.text import Text

    from crawler_project.system import screen

    console = screen.console()
    styled = console.color_system is not None
    passage = Text()
    for piece, is_match in hit.snippet.pieces():
        passage.append(f"**{piece}**" if is_match and not styled else piece, "bold yellow" if is_match else "")
    title = (f"{number:2}. {hit.title.text or shown_url(hit.url)}", "bold")
    console.print(Text.assemble(title, f" (page {hit.page})" if hit.page else ""), soft_wrap=True)
    console.print(Text.assemble("    ", (shown_url(hit.link), "cyan")), soft_wrap=True)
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
    if results.withheld:
        print(f"{results.withheld_note}. Add --noindex to see such pages.", file=sys.stderr)
    if results.suggestion:
        print(f"Did you mean: {results.suggestion}", file=sys.stderr)


def _warn_if_loose(results: Results) -> None:
    if results.cut:
        print(results.cut, file=sys.stderr)
    if results.loose:
        print("No page has these words together. These pages have them apart.", file=sys.stderr)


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
    from rich.markdown import Markdown
    from rich.padding import Padding
    from rich.text import Text

    from crawler_project.system import screen

    console = screen.console()
    heading = f"{number:2}. {printable(' › '.join(trail_of(passage))) or shown_url(passage.url)}"
    console.print(Text.assemble((heading, "bold"), f" (page {passage.page})" if passage.page else ""), soft_wrap=True)
    console.print(Text.assemble("    ", (shown_url(passage.link), "cyan")), soft_wrap=True)
    if console.is_terminal:
        console.print(Padding.indent(Markdown(body_of(passage)), 4))
    else:
        print(indent(body_of(passage), "    "))
    print()

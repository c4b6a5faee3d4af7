"""Changes on standard output. What is said about them goes to standard error."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.text import Text

from crawler_project.history.changes import ADDED, KEPT, REMOVED, Change
from crawler_project.web.text import counted, printable, shown_url, to_json

_KINDS = {"new": "green", "changed": "yellow", "gone": "red", "moved": "cyan"}
_SIGNS = {ADDED: "green", REMOVED: "red", KEPT: "dim"}


def print_json(changes: Iterable[Change]) -> None:
    for change in changes:
        print(to_json(change.to_dict()))


def print_text(changes: Iterable[Change], *, whole: bool) -> None:
    """Of a page that is new or gone, only `whole` prints the lines."""
    console, counts = Console(highlight=False, soft_wrap=True), Counter[str]()
    for change in changes:
        counts[change.change] += 1
        lines = list(_lines(change)) if whole or change.change == "changed" else []
        console.print(Text("\n").join([_heading(change, bool(lines)), *lines]), end="\n\n" if lines else "\n")
    summary = ", ".join(f"{counts[kind]:,} {kind}" for kind in _KINDS if counts[kind])
    print(f"{summary}." if summary else "The latest run changed nothing in the main text.", file=sys.stderr)


def _heading(change: Change, has_lines: bool) -> Text:
    heading = Text.assemble((f"{change.change:8}", f"bold {_KINDS[change.change]}"), (shown_url(change.url), "bold"))
    if change.location:
        heading.append(f" to {shown_url(change.location)}")
    elif not has_lines:
        note = change.problem or counted(len(change.added) + len(change.removed), "line")
        heading.append(f" ({printable(note)})", "dim")
    return heading


def _lines(change: Change) -> Iterator[Text]:
    for number, hunk in enumerate(change.hunks):
        if number:
            yield Text("  ...", "dim")
        for sign, text in hunk:
            indent = " " * (len(text) - len(text.lstrip()))  # of code
            yield Text(f"{sign} {indent}{printable(text)}", _SIGNS[sign])

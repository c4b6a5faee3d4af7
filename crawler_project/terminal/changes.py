"""Changes on standard output. What is said about them goes to standard error."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator

from rich.text import Text

from crawler_project.history.changes import ADDED, REMOVED, Change
from crawler_project.history.line_diff import KEPT
from crawler_project.system import screen
from crawler_project.web.text import counted, printable, shown_url, to_json

_KINDS = {"new": "green", "changed": "yellow", "gone": "red", "moved": "cyan"}
_SIGNS = {ADDED: "green", REMOVED: "red", KEPT: "dim"}
_BRACKETS = {ADDED: "{+%s+}", REMOVED: "[-%s-]"}  # as git and wdiff mark words


def print_json(changes: Iterable[Change]) -> None:
    for change in changes:
        print(to_json(change.to_dict()))


def print_text(changes: Iterable[Change], *, whole: bool, caveat: str | None = None) -> None:
    """Of a page that is new or gone, only `whole` prints the lines. `caveat` tells what the run missed."""
    console, counts = screen.console(soft_wrap=True), Counter[str]()
    in_colour = bool(console.color_system) and not console.no_color
    for change in changes:
        counts[change.change] += 1
        lines = list(_lines(change, in_colour)) if whole or change.change == "changed" else []
        console.print(Text("\n").join([_heading(change, bool(lines)), *lines]), end="\n\n" if lines else "\n")
    summary = ", ".join(f"{counts[kind]:,} {kind}" for kind in _KINDS if counts[kind])
    if summary or not caveat:
        print(f"{summary}." if summary else "The run changed nothing in the main text.", file=sys.stderr)
    if caveat:
        print(caveat if summary else f"No change was found. {caveat}", file=sys.stderr)


def _heading(change: Change, has_lines: bool) -> Text:
    heading = Text.assemble((f"{change.change:8}", f"bold {_KINDS[change.change]}"), (shown_url(change.url), "bold"))
    if change.location:
        heading.append(f" to {shown_url(change.location)}")
    elif not has_lines:
        note = change.problem or counted(len(change.added) + len(change.removed), "line")
        heading.append(f" ({printable(note)})", "dim")
    return heading


def _lines(change: Change, in_colour: bool) -> Iterator[Text]:
    place = None
    for number, hunk in enumerate(change.hunks):
        if hunk.place and hunk.place != place:
            yield Text(f"@ {hunk.place}", "cyan")
        elif number and hunk.part != "links":
            yield Text("  ...", "dim")
        place = hunk.place
        yield from (_line(sign, pieces, in_colour) for sign, pieces in hunk.shown())


def _line(sign: str, pieces: list[tuple[str, bool]], in_colour: bool) -> Text:
    line = Text(f"{sign} ", _SIGNS[sign])
    # Brackets around most of a line would only make it harder to read.
    is_rewritten = 2 * sum(len(piece) for piece, is_changed in pieces if is_changed) > sum(len(p) for p, _ in pieces)
    for piece, is_changed in pieces:
        text = " ".join(map(printable, re.split(r"\s", piece)))  # code keeps its spaces
        if is_changed and not (in_colour or is_rewritten):
            text = _BRACKETS[sign] % text
        line.append(text, "reverse" if is_changed and in_colour else None)
    return line

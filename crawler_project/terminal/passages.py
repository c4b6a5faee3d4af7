"""The answers of `ask` on standard output, as plain text. What is said about them goes to standard error."""

import sys
from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from crawler_project.search.asking import FOREIGN, Answers
from crawler_project.search.excerpt import excerpt_of
from crawler_project.search.passages import Passage, trail_of
from crawler_project.search.ranking import Terms
from crawler_project.search.snippets import marked
from crawler_project.system import screen
from crawler_project.terminal.search import MARK, print_heading
from crawler_project.text.blocks import Block, blocks_of, plain, spelt_out, without_containers
from crawler_project.web.text import printable, to_json

_INDENT, _GAP = "    ", "  "
_WIDEST_TABLE = 120  # columns, in a pipe

_Line = tuple[str, str]  # the marks of its list or quotation, and its text


def print_answers(answers: Answers, *, as_json: bool, in_full: bool) -> None:
    if answers.suggestion:  # first, since the passages may then be about something else
        print(f"Did you mean: {answers.suggestion}", file=sys.stderr, flush=True)
    is_cut = False
    for number, passage in enumerate(answers.passages, 1):
        if as_json:
            print(to_json(passage._asdict()))
        else:
            is_cut |= _print_passage(number, passage, answers.terms, in_full)
    sys.stdout.flush()
    notes = {
        "Some passages are shortened; --full shows them whole.": is_cut,
        FOREIGN: answers.is_foreign,
        "A page marked noindex matches best, but comes last; --noindex ranks it like any other.": answers.is_demoted,
        "No passage has any of these words.": not (answers.passages or as_json),
    }
    for note in filter(notes.get, notes):
        print(note, file=sys.stderr)


def _print_passage(number: int, passage: Passage, terms: Terms, in_full: bool) -> bool:
    """Whether some of it was left out."""
    console, excerpt = screen.console(), excerpt_of(passage, terms)
    print_heading(console, number, printable(" › ".join(trail_of(passage))), passage)
    width = console.width - len(_INDENT) if console.is_terminal else _WIDEST_TABLE
    for place, block in enumerate(blocks_of((in_full and excerpt.whole) or excerpt.markdown)):
        if place and block.gap != "\n":
            print()
        for marks, line in _lines(block, width):
            _print_line(console, marks, line, terms)
    print()
    return bool(excerpt.whole) and not in_full


def _lines(block: Block, width: int) -> Iterator[_Line]:
    marks = block.lines[0].removesuffix(without_containers(block.lines[0]))
    if block.kind == "prose":
        for line in block.lines:
            text = without_containers(line)
            yield line.removesuffix(text), _readable(text)
        return
    if block.kind == "table":
        lines = _table([list(map(_readable, row)) for row in block.rows], width - len(marks))
    else:
        lines = [_GAP * (block.kind == "code") + line.expandtabs() for line in block.plain_lines]
    yield from ((" " * len(marks) if number else marks, line) for number, line in enumerate(lines))


def _readable(markdown: str) -> str:
    return printable(plain(spelt_out(markdown)))


def _table(rows: list[list[str]], room: int) -> list[str]:
    """In columns if they fit. Else each cell has a line, after its column's name."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=False)]
    if sum(widths) + len(_GAP) * (len(widths) - 1) <= room:
        ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
        padded = (
            (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=False)) for row in ruled
        )
        return [_GAP.join(row).rstrip() for row in padded]
    named = (
        [f"{name}: {cell}" if name else cell for name, cell in zip(rows[0], row, strict=False) if cell]
        for row in rows[1:]
    )
    return [line for row in named for line in ("", *row)][1:] or rows[0]


def _print_line(console: Console, marks: str, line: str, terms: Terms) -> None:
    """Only a terminal's lines are wrapped and coloured."""
    if not (console.is_terminal and line):
        print(f"{_INDENT}{marks}{line}".rstrip())
        return
    text = Text.assemble(*((piece, MARK if is_match else "") for piece, is_match in marked(line, terms).pieces()))
    for number, part in enumerate(text.wrap(console, max(console.width - len(_INDENT + marks), 10))):
        part.rstrip()
        console.print(Text.assemble(_INDENT, " " * len(marks) if number else marks, part), soft_wrap=True)

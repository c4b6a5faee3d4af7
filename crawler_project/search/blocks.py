"""Reads the Markdown of a main text as blocks, and cuts a block that is too long.

It knows only what `text/writer.py` writes: a line for each paragraph, fenced code and pipe tables.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

_CONTAINERS = re.compile(r"(?: |>|- |\d{1,9}\. )*+")  # the marks of the lists and quotations that a line is in
_FENCE = re.compile(r"(`{3,}+)[^`]*")
_HEADING = re.compile(r"(#{1,6}) (.+)")
_RULE = re.compile(r"[ >]*+(?:\| --- )++\|")
_BAR = re.compile(r"(?<!\\)\|")
_SPAN = r"(?<!`)(?P<ticks>`{1,9}+)(?P<code>.{1,2000}?)(?P=ticks)"
_IMAGE = r"!\[(?:\\.|[^\[\]\\]){0,2000}+\]\([^\s()]*+\)"
_MARKUP = re.compile(rf"\\(?P<escaped>[!-/:-@\[-`{{-~])|{_SPAN}|{_IMAGE}|\]\([^\s()]*+\)|\*+|~~|(?P<gap><br>)")
_LINK_START = re.compile(r"(?<!\\)\[(?=(?:\\.|!\[[^\[\]]{0,500}+\]|[^\[\]\\]){0,2000}+\]\()")
_UNBROKEN = re.compile(rf"{_SPAN}|!?\[(?:\\.|[^\[\]\\]){{0,500}}+\]\([^\s()]*+\)")
_LINK = re.compile(r"(?<![!\\])\[(?:\\.|[^\[\]\\]){0,500}+\]\([^\s()]*+\)")
# Where prose may be cut, the best first: after a line, a sentence, a clause, a word.
_PROSE_ENDS = (
    re.compile(r"\n|<br>"),
    re.compile(r"""(?<!\be\.g)(?<!\bi\.e)(?<!\b[A-Z])[.!?]["'”’)\]*]* (?![a-z])|[。！？।؟]++[”’」』）》*]*"""),
    re.compile(r"[.!?;:,] |[；：，、]"),
    re.compile(r" "),
)
_LINE_END = re.compile(r"\n")
_CODE_ENDS = (re.compile(r"\n[ >]*\n"), _LINE_END, re.compile(r"(?<=\S) (?=\S)"))

_Kind = Literal["heading", "prose", "code", "table"]


class Block(NamedTuple):
    kind: _Kind
    lines: list[str]
    gap: str  # the separator between the previous block and this one

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def heading(self) -> tuple[int, str]:
        """The level and the plain text of a heading."""
        marks, _, title = without_containers(self.lines[0]).partition(" ")
        return len(marks), " ".join(plain(title).split())


def without_containers(line: str) -> str:
    return line[_indent(line) :]


def _indent(line: str) -> int:
    return match.end() if (match := _CONTAINERS.match(line)) else 0


def plain(markdown: str) -> str:
    """Inline Markdown as a reader sees it, with no marks and no addresses."""

    def shown(mark: re.Match[str]) -> str:
        return mark["escaped"] or mark["code"] or (" " if mark["gap"] else "")

    return _MARKUP.sub(shown, _LINK_START.sub("", markdown) if "](" in markdown else markdown)


def is_list_of_links(markdown: str) -> bool:
    """Whether it is like a table of contents or an index, which names a topic but does not explain it."""
    rest, links = _LINK.subn("", markdown)
    letters, own = (sum(map(str.isalpha, plain(text))) for text in (markdown, rest)) if links > 2 else (0, 0)
    return own < 0.55 * letters


def readable_lines(block: Block) -> Iterator[str]:
    """The text of a block, with a line for each paragraph, row or line of code."""
    if block.kind == "heading":
        yield block.heading[1]
    elif block.kind == "code":
        yield from (line[_indent(block.lines[0]) :] for line in block.lines[1:-1])
    else:
        yield from (plain(without_containers(line)) for line in block.lines if not _RULE.fullmatch(line))


def blocks_of(markdown: str) -> Iterator[Block]:
    lines, start, gap = markdown.split("\n"), 0, "\n"
    while start < len(lines):
        if not lines[start].strip(" >"):
            start, gap = start + 1, f"\n{lines[start]}\n"
            continue
        kind, end = _extent(lines, start)
        yield Block(kind, lines[start:end], gap)
        start, gap = end, "\n"


def _extent(lines: list[str], start: int) -> tuple[_Kind, int]:
    """The kind of the block that starts there, and the line after its last."""
    first, rest = without_containers(lines[start]), range(start + 1, len(lines))
    if fence := _FENCE.fullmatch(first):
        return "code", next((end + 1 for end in rest if lines[end].lstrip(" >") == fence[1]), len(lines))
    if _HEADING.fullmatch(first):
        return "heading", start + 1
    if first.startswith("|") and rest and _RULE.fullmatch(lines[start + 1]):
        return "table", next((end for end in rest if not lines[end].lstrip(" >").startswith("|")), len(lines))
    return "prose", next((end for end in rest if not lines[end - 1].endswith("  ")), len(lines))


def parts_of(block: Block, size: int) -> Iterable[str]:
    """Splits a long block into valid Markdown parts. Each repeats the code fences or the table header, if they fit."""
    if block.kind == "code" and (room := size - len(block.lines[0]) - len(block.lines[-1]) - 2) >= size // 4:
        return _code_parts(block.lines, room)
    if block.kind == "table" and (room := size - len("\n".join(block.lines[:2])) - 1) >= size // 8:
        return _table_parts(block.lines, room) if block.lines[2:] else [block.text]
    return _prose_parts(block.text, size)


def _prose_parts(text: str, size: int) -> Iterator[str]:
    return (part.strip() for part in _cut(text, size, _PROSE_ENDS) if not part.isspace())


def _code_parts(lines: list[str], room: int) -> Iterator[str]:
    opening, *code, closing = lines
    for part in _cut("\n".join(code), room, _CODE_ENDS):
        yield "\n".join([opening, part.rstrip(), closing])
        opening = closing.rstrip("`") + without_containers(opening)  # only the first part begins a list's item


def _table_parts(lines: list[str], room: int) -> Iterator[str]:
    heading, rule, *rows = lines
    short_rows = "\n".join(part for row in rows for part in _row_parts(row, room))
    for part in _cut(short_rows, room, [_LINE_END]):
        yield "\n".join([heading, rule, part.rstrip("\n")])


def _row_parts(row: str, room: int) -> Iterator[str]:
    """A row that is too long becomes several, in which each cell's text keeps its column."""
    if len(row) <= room:
        yield row
        return
    indent, *cells, _ = _BAR.split(row)
    free = room - len(indent) - 3 * len(cells) - 1
    if free < room // 4:
        yield from _prose_parts(row, room)
        return
    filled = [""] * len(cells)
    for column, cell in enumerate(cells):
        taken = sum(map(len, filled))
        for part in _prose_parts(cell.strip(), free - taken if taken < free // 2 else free):
            if filled[column] or sum(map(len, filled)) + len(part) > free:
                yield f"{indent}| {' | '.join(filled)} |"
                filled = [""] * len(cells)
            filled[column] = part
    yield f"{indent}| {' | '.join(filled)} |"


def _cut(text: str, size: int, ends: Iterable[re.Pattern[str]]) -> Iterator[str]:
    """Pieces that join to give the text. Each is at most `size` long without the white space that ends it."""
    start = 0
    while len(text) - start > size:
        end = start + _best_end(text[start : start + 2 * size], size, ends)
        yield text[start:end]
        start = end
    if start < len(text):
        yield text[start:]


def _best_end(text: str, size: int, ends: Iterable[re.Pattern[str]]) -> int:
    """Where to cut: the last fitting match of the first pattern that has one, outside links and code if possible."""
    whole = [match.span() for match in _UNBROKEN.finditer(text)]
    for unbroken in (whole, []):
        for pattern in ends:
            for match in reversed([*pattern.finditer(text, 1, size + 2)]):
                fits = match.end() - (match[0][-1] in " \n") <= size
                if fits and not any(first < match.end() < last for first, last in unbroken):
                    return match.end()
    return size

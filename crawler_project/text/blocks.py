"""Reads the Markdown of a main text as blocks, and cuts a block that is too long.

It knows only what `writer` writes: a line for each paragraph, fenced code and pipe tables.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from crawler_project.text.escaping import scripted
from crawler_project.web.patterns import lazy

_CONTAINERS = re.compile(r"(?: |>|- |\d{1,9}\. )*+")  # the marks of the lists and quotations that a line is in
_FENCE = re.compile(r"(`{3,}+)[^`]*")
_HEADING = re.compile(r"(#{1,6}) (.+)")
_RULE = re.compile(r"[ >]*+(?:\| --- )++\|")
_BAR = re.compile(r"(?<!\\)\|")
_SPAN = r"(?<!`)(?P<ticks>`{1,9}+)(?P<code>.{1,2000}?)(?P=ticks)"
_TARGET = r"\]\([^\s()]*+\)"
_ALT = r"(?:\\.|[^\[\]\\]){0,2000}+"
_IMAGE = rf"!\[{_ALT}{_TARGET}"
_LINK_TEXT = rf"(?:\\.|`[^`]{{1,2000}}+`|{_IMAGE}|[^\[\]\\`!]++|[`!]){{0,500}}+"  # brackets in code are not escaped
_MARKUP = lazy(  # what its groups match is shown
    rf"(?=[\\`!\[\]*~])(?:\\([!-/:-@\[-`{{-~])|{_SPAN}|{_IMAGE}|{_TARGET}|\[(?={_LINK_TEXT}\]\()"
    r"|(?<!\s)\*++|\*++(?!\s)|~~)"
)
_OWN_TAG = lazy(rf"\\.|{_SPAN}|(?P<br><br>)|<(?P<tag>su[bp])>(?P<text>.{{1,500}}?)</(?P=tag)>")
_UNSPOKEN = lazy(rf"\\.|{_SPAN}|!\[(?P<picture>{_ALT}){_TARGET}|~~(?P<struck>.{{1,2000}}?)~~")
_LABELS = {
    "question": re.compile(r"(?!\d+\. ).{1,200}[?？]\**"),
    "term": re.compile(r"[\d. >-]*\*{2,3}+(?:\\.|[^*\\]|\*(?!\*)){1,300}+\*{2,3}"),
    "signature": re.compile(r"[ >-]*`[\w. ]++\([^`]*+`"),
}
_UNBROKEN = lazy(rf"\\.|{_SPAN}|!?\[{_LINK_TEXT}{_TARGET}|\*++[^*\s][^*]{{0,500}}+(?<!\s)\*++")
_LINK = lazy(rf"(?<![!\\])\[{_LINK_TEXT}{_TARGET}")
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
    gap: str = "\n\n"  # the separator between the previous block and this one
    start: int = 0  # the number of its first line

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def heading(self) -> tuple[int, str]:
        """The level and the plain text of a heading."""
        marks, _, title = without_containers(self.lines[0]).partition(" ")
        return len(marks), " ".join(plain(title).split())

    @property
    def label(self) -> str | None:
        """Its kind, if it only names what follows, as a heading, a `<summary>`, a signature or a question does."""
        line = self.lines[0] if self.kind == "prose" and len(self.lines) == 1 else ""
        if not line.endswith(("**", "?", "？", "`")):
            return "heading" if self.kind == "heading" else None
        return next((kind for kind, pattern in _LABELS.items() if pattern.fullmatch(line)), None)

    @property
    def rows(self) -> list[list[str]]:
        """The cells of a table, as Markdown."""
        rows = (_BAR.split(line)[1:-1] for line in (self.lines[0], *self.lines[2:]))
        return [[cell.strip().replace("\\|", "|") for cell in row] for row in rows]

    @property
    def plain_lines(self) -> list[str]:
        """A line for each paragraph, row or line of code."""
        if self.kind == "heading":
            return [self.heading[1]]
        if self.kind == "code":
            return [line[_indent(self.lines[0]) :] for line in self.lines[1:-1]]
        if self.kind == "table":
            return [plain(" · ".join(filter(None, row))) for row in self.rows]
        return [plain(without_containers(line)) for line in self.lines]


def without_containers(line: str) -> str:
    return line[_indent(line) :] if line[:1] in " >-0123456789" else line


def _indent(line: str) -> int:
    return match.end() if (match := _CONTAINERS.match(line)) else 0


def plain(markdown: str) -> str:
    """Inline Markdown as a reader sees it, with no marks and no addresses."""
    pieces = _MARKUP.split(_OWN_TAG.sub(_untagged, markdown) if "<" in markdown else markdown)
    del pieces[2::4]  # the backticks
    return "".join(filter(None, pieces))


def _untagged(found: re.Match[str]) -> str:
    return scripted(found["tag"], found["text"]) if found["tag"] else " " if found["br"] else found[0]


def spelt_out(markdown: str) -> str:
    """Inline Markdown with words for what plain text cannot show: pictures, and what is struck out."""

    def said(found: re.Match[str]) -> str:
        if found["struck"]:
            return f"(struck out: {found['struck']})"
        return f"(Picture: {found['picture']})" if found["picture"] else found[0]

    return _UNSPOKEN.sub(said, markdown)


def is_list_of_links(markdown: str, lines: list[str]) -> bool:
    """`lines` are its plain text."""
    labels = _LINK.findall(markdown) if markdown.count("](") > 2 else []
    return len(labels) > 2 and _letters(plain(" ".join(labels))) > 0.45 * _letters(" ".join(lines))


def _letters(text: str) -> int:
    return len(text) - text.count(" ")


def blocks_of(markdown: str) -> Iterator[Block]:
    lines, start, gap = markdown.split("\n"), 0, "\n"
    while start < len(lines):
        if not lines[start].strip(" >"):
            start, gap = start + 1, f"\n{lines[start]}\n"
            continue
        kind, end = _extent(lines, start)
        yield Block(kind, lines[start:end], gap, start)
        start, gap = end, "\n"


def _extent(lines: list[str], start: int) -> tuple[_Kind, int]:
    """The kind of the block that starts there, and the line after its last."""
    first, rest = without_containers(lines[start]), range(start + 1, len(lines))
    if not (first.startswith(("```", "#", "|")) or first.endswith("  ")):
        return "prose", start + 1
    if fence := _FENCE.fullmatch(first):
        return "code", next((end + 1 for end in rest if lines[end].lstrip(" >") == fence[1]), len(lines))
    if _HEADING.fullmatch(first):
        return "heading", start + 1
    if first.startswith("|") and rest and _RULE.fullmatch(lines[start + 1]):
        return "table", next((end for end in rest if not lines[end].lstrip(" >").startswith("|")), len(lines))
    return "prose", next((end for end in rest if not lines[end - 1].endswith("  ")), len(lines))


def sentences_of(prose: str) -> list[str]:
    """They join to give the Markdown. None ends within a link, code or emphasis."""
    whole = [match.span() for match in _UNBROKEN.finditer(prose)]
    ends = sorted({match.end() for pattern in _PROSE_ENDS[:2] for match in pattern.finditer(prose, _indent(prose))})
    ends = [end for end in ends if not any(first < end < last for first, last in whole)]
    return [prose[start:end] for start, end in pairwise([0, *ends, len(prose)]) if start < end]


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

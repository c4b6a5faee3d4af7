"""Divides a main text into passages. They follow its headings, stay within a size, and do not overlap."""

import hashlib
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import NamedTuple

from crawler_project.text import escaping
from crawler_project.text.blocks import Block, blocks_of, parts_of, plain
from crawler_project.text.model import MainText, Origin

SIZE, LEAST_SIZE = 2000, 50  # characters
_LONGEST_HEADING = 300  # characters that each passage below it carries
_PDF_PAGE = re.compile(r"page=([0-9]{1,6})")
_BOX = re.compile("note|tip|hint|warning|caution|important|注意|提示|警告|小心|重要", re.I)


class Passage(NamedTuple):
    id: str  # the same for as long as all but `score` stays the same
    url: str
    link: str  # `url`, with the fragment of its section
    title: str
    headings: list[str]  # outermost first
    text: str  # Markdown
    page: int | None  # in a PDF
    score: float = 0.0  # how well it answers a question


@dataclass
class Draft:
    """A passage as it is gathered."""

    headings: list[str] = field(default_factory=list)
    fragment: str = ""
    blocks: list[Block] = field(default_factory=list)
    text: str = ""
    has_body: bool = False  # more than headings
    is_aside: bool = False
    fragments: list[str] = field(default_factory=list)  # of each block's section
    uncut: list[str] = field(default_factory=list)  # the plain lines that start in it, and go on in the next

    def room(self, size: int, block: Block) -> int:
        return size - len(self.text) - len(block.gap) if self.text else size

    def add(self, block: Block, fragment: str) -> None:
        self.blocks.append(block)
        self.fragments.append(fragment)
        self.text += block.gap + block.text if self.text else block.text
        self.has_body = block.kind != "heading"


def passages_of(text: MainText, origin: Origin, size: int) -> list[Passage]:
    return [passage for passage, _ in finished(drafts_of(blocks_with_fragments(text), size), origin)]


def finished(drafts: Iterable[Draft], origin: Origin) -> Iterator[tuple[Passage, Draft]]:
    repeats, url, title = Counter[str](), origin.url, " ".join(origin.title.split())
    for draft in drafts:
        link, markdown = link_to(url, draft.fragment), dedented(draft.text).rstrip()
        content = "\0".join([link, title, *draft.headings, markdown])
        repeats[content] += 1
        digest = hashlib.blake2b(f"{repeats[content]} {content}".encode(errors="replace"), digest_size=16)
        yield Passage(digest.hexdigest(), url, link, title, draft.headings, markdown, _page(draft.fragment)), draft


def link_to(url: str, fragment: str) -> str:
    """The URL of a single-page app's route already has a fragment."""
    return f"{url}#{fragment}" if fragment and "#" not in url else url


def trail_of(passage: Passage) -> list[str]:
    """The page's title and its headings. A title often repeats the first, with the site's name."""
    title, headings = passage.title, passage.headings
    if not title or title in headings:
        return headings
    return [title, *headings[bool(headings) and title.startswith(headings[0]) :]]


def body_of(passage: Passage) -> list[Block]:
    """Its blocks, without the headings that `headings` has."""
    blocks = blocks_of(passage.text)
    return [block for block in blocks if block.kind != "heading" or block.heading[1] not in passage.headings]


def _page(fragment: str) -> int | None:
    return int(number[1]) if fragment.startswith("page=") and (number := _PDF_PAGE.fullmatch(fragment)) else None


def blocks_with_fragments(text: MainText) -> Iterator[tuple[Block, str]]:
    """Yields each block with its section's fragment."""
    starts, fragments = zip((-1, ""), *text.markdown_sections, strict=True)
    return ((block, fragments[bisect_right(starts, block.start) - 1]) for block in blocks_of(text.markdown))


def aside_drafts(text: MainText, size: int) -> Iterator[Draft]:
    for aside in text.asides:
        lines = (escaping.escaped_start(escaping.escaped(line)) for line in aside.split("\n"))
        for draft in drafts_of(((Block("prose", [line]), "") for line in lines), size):
            yield replace(draft, is_aside=True)


def drafts_of(blocks: Iterable[tuple[Block, str]], size: int) -> Iterator[Draft]:
    draft, previous = Draft(), ""
    above: list[tuple[int, str]] = []
    for (block, fragment), (following, _) in pairwise(chain(blocks, [(Block("prose", []), "")])):
        if draft.text and _must_end(draft, block, following, size, fragment if fragment != previous else ""):
            yield draft
            draft = Draft()
        if block.kind == "heading" and not _names_a_box(block, fragment, previous):
            level, title = block.heading
            above = [outer for outer in above if outer[0] < level] + [(level, title[:_LONGEST_HEADING])]
        parts, previous = _parts(block, draft.room(size, block)), fragment
        if parts[1:]:
            whole = {line.strip() for part in parts for line in part.lines}
            draft.uncut += (plain(line) for line in block.lines if line.strip() not in whole)
        for number, part in enumerate(parts):
            if number:
                yield draft
                draft = Draft()
            if not draft.has_body:
                draft.headings, draft.fragment = [title for _, title in above if title], fragment
            draft.add(part, fragment)
    if draft.text:
        yield draft


def _parts(block: Block, room: int) -> list[Block]:
    if len(block.text) <= room:
        return [block]
    # A part of code or of a table that has no room for its fences or its heading is mere text.
    return [Block(next(blocks_of(part), block).kind, part.split("\n"), block.gap) for part in parts_of(block, room)]


def _names_a_box(heading: Block, fragment: str, previous: str) -> bool:
    """Whether the heading only labels a box such as "Note". Unlike a section's heading, it has no anchor of its own."""
    return bool(fragment) and fragment == previous and bool(_BOX.fullmatch(heading.heading[1]))


def _must_end(draft: Draft, block: Block, following: Block, size: int, new_fragment: str) -> bool:
    """Whether the block belongs to the next passage."""
    room, length = draft.room(size, block), len(block.text)
    if _page(new_fragment):
        return True
    # Headings and labels stay with what follows them, unless that would cut code which fits.
    if not draft.has_body or (length > room and draft.blocks[-1].label):
        return length > room and (room < size // 2 or (block.kind in ("code", "heading") and length <= size))
    # A term with its own anchor, such as a function in a manual, is a good place to start a passage.
    if block.kind == "heading" or (new_fragment and len(draft.text) > size // 4):
        return True
    if block.label:
        length += len(following.gap) + len(following.text)
    return length > room and (length <= size or room < size * 3 // 4)


def dedented(markdown: str) -> str:
    """Removes the indent of a passage that starts inside a nested list. Markdown would read it as a code block."""
    if not markdown.startswith(" "):
        return markdown
    lines, indent = markdown.split("\n"), len(markdown)
    for number, line in enumerate(lines):
        if line:
            if not (indent := min(indent, len(line) - len(line.lstrip(" ")))):
                break
            lines[number] = line[indent:]
    return "\n".join(lines)

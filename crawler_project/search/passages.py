"""Divides a main text into passages. They follow its headings, stay within a size, and do not overlap."""

import hashlib
import logging
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from crawler_project.search.blocks import Block, blocks_of, parts_of, readable_lines
from crawler_project.system.pool import Failed, Job
from crawler_project.text.model import MainText
from crawler_project.web.text import shown_url

if TYPE_CHECKING:
    from crawler_project.store.readers.catalogue import Record
    from crawler_project.store.texts.reader import Texts

logger = logging.getLogger(__name__)

T = TypeVar("T")

SIZE, LEAST_SIZE = 2000, 50  # characters
_SECONDS = 300  # to divide one text, whose length is bounded
_LONGEST_HEADING = 300  # characters that each passage below it carries
_PDF_PAGE = re.compile(r"page=([0-9]{1,6})")
_NOT_WORD = re.compile(r"[\W_]+")
_ASIDE = re.compile("note|tip|hint|warning|caution|important|注意|提示|警告|小心|重要", re.I)
_SLACK = 3  # lines of plain text that may have no line of Markdown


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
class _Draft:
    headings: list[str] = field(default_factory=list)
    fragment: str = ""
    text: str = ""
    has_body: bool = False  # more than headings

    def room(self, size: int, block: Block) -> int:
        return size - len(self.text) - len(block.gap) if self.text else size


def divided(
    texts: "Texts", records: Iterable["Record"], count: int, work: Callable[[MainText, str, str, int], T], size: int
) -> Generator[tuple["Record", T], None, None]:
    """Runs `passages_of`, or a function that takes the same, on all cores. What cannot be read is logged."""
    from crawler_project.store.readers.corpus import title_of  # the pool's processes need none of the store

    with closing(texts.read_all(records, count)) as read:
        jobs = (
            Job(record, (text, record.url, title_of(record, text) or "", size), len(text.markdown), _SECONDS)
            for record, text in read
            if text
        )
        for record, result in texts.pool.run_all(work, jobs, count):
            if isinstance(result, Failed):
                logger.warning("%s cannot be divided into passages: %s.", shown_url(record.url), result.cause)
            else:
                yield record, result


def passages_of(text: MainText, url: str, title: str, size: int) -> list[Passage]:
    passages, repeats, title = [], Counter[str](), " ".join(title.split())
    for draft in _drafts(blocks_with_fragments(text), size):
        # The URL of a single-page app's route already has a fragment.
        link = f"{url}#{draft.fragment}" if draft.fragment and "#" not in url else url
        markdown = _dedented(draft.text).rstrip()
        content = "\0".join([link, title, *draft.headings, markdown])
        repeats[content] += 1
        digest = hashlib.blake2b(f"{repeats[content]} {content}".encode(errors="replace"), digest_size=16)
        passages.append(Passage(digest.hexdigest(), url, link, title, draft.headings, markdown, _page(draft.fragment)))
    return passages


def trail_of(passage: Passage) -> list[str]:
    """Its headings, after the page's title unless that is one of them."""
    return ([passage.title] if passage.title and passage.title not in passage.headings else []) + passage.headings


def body_of(passage: Passage) -> str:
    """Its text, without the headings that `headings` has."""
    blocks = blocks_of(passage.text)
    kept = (block for block in blocks if block.kind != "heading" or block.heading[1] not in passage.headings)
    return "".join(block.gap + block.text for block in kept).lstrip("\n")


def _page(fragment: str) -> int | None:
    return int(number[1]) if (number := _PDF_PAGE.fullmatch(fragment)) else None


def _drafts(blocks: Iterable[tuple[Block, str]], size: int) -> Iterator[_Draft]:
    draft, previous = _Draft(), ""
    above: list[tuple[int, str]] = []
    for block, fragment in blocks:
        text = block.text
        if draft.text and _must_end(draft, block, size, fragment if fragment != previous else ""):
            yield draft
            draft = _Draft()
        if block.kind == "heading" and not _is_aside(block, fragment, previous):
            level, title = block.heading
            above = [outer for outer in above if outer[0] < level] + [(level, title[:_LONGEST_HEADING])]
        room, previous = draft.room(size, block), fragment
        for number, part in enumerate([text] if len(text) <= room else parts_of(block, room)):
            if number:
                yield draft
                draft = _Draft()
            if not draft.has_body:
                draft.headings, draft.fragment = [title for _, title in above if title], fragment
            draft.text += block.gap + part if draft.text else part
            draft.has_body = block.kind != "heading"
    if draft.text:
        yield draft


def _is_aside(heading: Block, fragment: str, previous: str) -> bool:
    """Whether the heading only labels a box such as "Note". Unlike a section's heading, it has no anchor of its own."""
    return bool(fragment) and fragment == previous and bool(_ASIDE.fullmatch(heading.heading[1]))


def _must_end(draft: _Draft, block: Block, size: int, new_fragment: str) -> bool:
    """Whether the block belongs to the next passage."""
    room, length = draft.room(size, block), len(block.text)
    if _page(new_fragment):
        return True
    if not draft.has_body:  # headings stay with what follows them, unless that would cut code which fits
        return length > room and (room < size // 2 or (block.kind in ("code", "heading") and length <= size))
    # A term with its own anchor, such as a function in a manual, is a good place to start a passage.
    if block.kind == "heading" or (new_fragment and len(draft.text) > size // 4):
        return True
    return length > room and (length <= size or room < size * 3 // 4)


def _dedented(markdown: str) -> str:
    """Removes the indent of a passage that starts inside a nested list. Markdown would read it as a code block."""
    lines, indent = markdown.split("\n"), len(markdown)
    for number, line in enumerate(lines):
        if line:
            if not (indent := min(indent, len(line) - len(line.lstrip(" ")))):
                break
            lines[number] = line[indent:]
    return "\n".join(lines)


def blocks_with_fragments(text: MainText) -> Iterator[tuple[Block, str]]:
    """Yields each block with its section's fragment. Sections index the plain text, so blocks are matched to it."""
    if not text.sections:
        yield from ((block, "") for block in blocks_of(text.markdown))
        return
    places = defaultdict(list)
    for number, line in enumerate(text.text.split("\n")):
        places[_NOT_WORD.sub("", line)].append(number)
    starts, fragments = zip((-1, ""), *sorted(text.sections), strict=True)
    following = missed = 0
    for block in blocks_of(text.markdown):
        paired = []
        for line in filter(str.strip, readable_lines(block)):
            alike = places.get(_NOT_WORD.sub("", line), [])
            index = bisect_left(alike, following)
            if index < len(alike) and alike[index] <= following + missed + _SLACK:
                paired.append(alike[index])
                following, missed = alike[index] + 1, 0
            else:
                missed += 1
        guess = following + missed - 1 if block.kind == "heading" else following - 1
        yield block, fragments[bisect_right(starts, paired[0] if paired else guess) - 1]

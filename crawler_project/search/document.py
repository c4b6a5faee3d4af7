"""What the index keeps of one page or document."""

import hashlib
import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from crawler_project.content.text.model import MainText
from crawler_project.search import words
from crawler_project.search.duplicates import signature
from crawler_project.search.stuffing import stuffed_tokens
from crawler_project.web.compression import zstd

# No query has a token of underscores alone, so no phrase runs across this one.
BARRIER = " _ "
_MAX_TEXT = 2_000_000  # characters that are indexed
_FEW_WORDS = 5  # with fewer, what tells pages apart is not their text
# Short lines keep snippets cheap. They end between words, unless a word is absurdly long.
_LINE = re.compile(r"[^\n]{1,600}$|[^\n]{1,600}[ 。，、；！？]|[^\n]{1,5000}", re.M)
_CHECKED: dict[int, int] = {zstd.CompressionParameter.checksum_flag: 1}
Damaged = zstd.ZstdError


class Document(NamedTuple):
    """The first five are tokens, parted by spaces."""

    title: str
    headings: str
    terms: str
    parts: str  # of identifiers
    body: str  # line for line with `text`; a line ends with a space if its paragraph goes on
    text: str
    stuffed: str
    length: int  # tokens in the body
    digest: bytes  # equal for identical pages
    signature: bytes
    sections: tuple[tuple[int, str], ...] = ()  # the line of `text` where each starts, and its fragment
    spellings: str = ""  # its words as they are written


class _Line(NamedTuple):
    paragraph: int
    text: str
    words: list[str]
    tokens: list[str]


def document_of(page: MainText, title: str, identity: bytes) -> Document:
    """`identity` tells pages apart that have next to no text."""
    lines = list(_lines(page.text[:_MAX_TEXT]))
    tokens, title_tokens = list(chain.from_iterable(line.tokens for line in lines)), words.tokens(title)
    text, paragraphs = "\n".join(line.text for line in lines), [line.paragraph for line in lines]
    distinct = dict.fromkeys(chain(words.words(title), *(line.words for line in lines)))
    content = " ".join(title_tokens + tokens).encode() if len(tokens) >= _FEW_WORDS else identity
    ends = [" " if this == following else "" for this, following in pairwise([*paragraphs, -1])]
    return Document(
        title=" ".join(title_tokens),
        headings=_joined(page.headings),
        terms=_joined(page.terms),
        parts=BARRIER.join(map(" ".join, filter(None, map(words.identifier_parts, distinct)))),
        body="\n".join(" ".join(line.tokens) + end for line, end in zip(lines, ends, strict=True)),
        text=text,
        stuffed=" ".join(stuffed_tokens(title_tokens + tokens, text)),
        length=len(tokens),
        digest=hashlib.blake2b(content, digest_size=16).digest(),
        signature=signature(tokens),
        sections=tuple((bisect_left(paragraphs, start), fragment) for start, fragment in page.sections),
        spellings=" ".join(words.spellings(distinct)),
    )


def _lines(text: str) -> Iterator[_Line]:
    """Those that have words."""
    for number, paragraph in enumerate(text.split("\n")):
        for piece in _LINE.findall(paragraph):
            line = " ".join(piece.split())
            if found := words.words(line):
                yield _Line(number, line, found, list(chain.from_iterable(map(words.word_tokens, found))))


def with_barriers(body: str) -> str:
    """The tokens of `Document.body`, with a barrier between paragraphs."""
    return body.replace(" \n", " ").replace("\n", BARRIER)


def _joined(phrases: list[str]) -> str:
    return " ".join(words.tokens("\n".join(phrases)[:_MAX_TEXT]))


def packed(text: str) -> bytes:
    return zstd.compress(text.encode(errors="replace"), options=_CHECKED)


def unpacked(data: bytes) -> str:
    """Raises Damaged."""
    return zstd.decompress(data).decode()

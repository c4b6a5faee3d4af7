"""What the index keeps of one page or document."""

import hashlib
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from crawler_project.search import words
from crawler_project.search.duplicates import signature
from crawler_project.text.model import MainText
from crawler_project.web.compression import zstd

# Separates paragraphs in the index. No query has a token of only underscores, so no phrase matches across it.
BARRIER = " _ "
_MAX_TEXT = 2_000_000  # characters that are indexed
_FEW_WORDS = 5  # with fewer, what tells pages apart is not their text
# Short lines keep snippets cheap. They end between words, unless a word is absurdly long.
_LINE = re.compile(r"[^\n]{1,600}$|[^\n]{1,600}[ 。，、；！？]|[^\n]{1,5000}", re.M)
_CHECKED: dict[int, int] = {zstd.CompressionParameter.checksum_flag: 1}
Damaged = zstd.ZstdError

_FEWEST_STUFFED = 12  # occurrences
_STUFFED_SHARE, _SPARE = 0.12, 10  # of all the page's words, and the occurrences that a short page may have beyond it
_BURST = 4  # words from one occurrence to the next
_CONTEXT = 3  # words on each side
_DOTTED_NAME = re.compile(r"\b\w++(?:\.\w++)+", re.A)


class Document(NamedTuple):
    """The first five fields hold tokens, separated by spaces."""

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
    is_cut: bool = False  # its text goes on beyond what is indexed
    has_problem: bool = False  # it has text, and a reason why that may not be all


class _Line(NamedTuple):
    paragraph: int
    text: str
    words: list[str]
    tokens: list[str]


def document_of(page: MainText, title: str, identity: bytes) -> Document:
    """For a page with almost no text, the digest is made from `identity` instead."""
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
        is_cut=len(page.text) > _MAX_TEXT,
        has_problem=bool(page.text and page.problem),
    )


def _lines(text: str) -> Iterator[_Line]:
    """Splits the text into short lines, and skips those without words."""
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


def stuffed_tokens(tokens: list[str], text: str) -> list[str]:
    """Detects keyword stuffing: returns the tokens that the page repeats unnaturally often."""
    frequent = {token for token, count in Counter(tokens).items() if count >= _FEWEST_STUFFED}
    places = defaultdict(list)
    for place, token in enumerate(tokens):
        if token in frequent:
            places[token].append(place)
    suspects = [token for token, found in places.items() if _is_stuffed(tokens, found)]
    # A reference lists token.NAME, token.NUMBER and so on with good reason.
    in_names = Counter(words.tokens(" ".join(_DOTTED_NAME.findall(text))) if suspects else ())
    return [token for token in suspects if in_names[token] * 2 < len(places[token])]


def _is_stuffed(tokens: list[str], places: list[int]) -> bool:
    """It fills the page, or mostly comes in bursts, or mostly comes in one sentence said again and again."""
    count = len(places)
    if count > _STUFFED_SHARE * len(tokens) + _SPARE:
        return True
    if sum(after - before <= _BURST for before, after in pairwise(places)) > 0.75 * count:
        return True
    contexts = set()
    for place in places:
        contexts.add(tuple(tokens[max(place - _CONTEXT, 0) : place + _CONTEXT + 1]))
        if len(contexts) > count / 6:
            return False
    return True

"""What the index keeps of one page."""

import hashlib
import re
from itertools import chain
from typing import NamedTuple

from crawler_project.content.extractor import Source
from crawler_project.content.page_text import PageText
from crawler_project.content.registry import extractor_for
from crawler_project.search import words
from crawler_project.search.duplicates import signature
from crawler_project.search.stuffing import stuffed_tokens
from crawler_project.web.compression import zstd
from crawler_project.web.media import HTML, declared_type

MAX_BYTES = 8_000_000  # of a page that are read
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
    body: str  # line for line with `text`
    text: str
    stuffed: str
    length: int  # tokens in the body
    digest: bytes  # equal for identical pages
    signature: bytes


def read_document(source: Source, *, parse: bool = True) -> Document:
    extractor = extractor_for(declared_type(source.content_type) or HTML[0])
    page = extractor.text(source, parse=parse) or PageText("", [], [])
    lines = [" ".join(line.split()) for line in _LINE.findall(page.text[:_MAX_TEXT])]
    written = {number: found for number, line in enumerate(lines) if (found := words.words(line))}
    by_line = [list(chain.from_iterable(map(words.word_tokens, found))) for found in written.values()]
    tokens, title = list(chain.from_iterable(by_line)), words.tokens(source.title)
    text = "\n".join(lines[number] for number in written)
    distinct = dict.fromkeys(chain(words.words(source.title), *written.values()))
    content = " ".join(title + tokens).encode() if len(tokens) >= _FEW_WORDS else source.body
    return Document(
        title=" ".join(title),
        headings=_joined(page.headings),
        terms=_joined(page.terms),
        parts=" ".join(chain.from_iterable(map(words.identifier_parts, distinct))),
        body="\n".join(map(" ".join, by_line)),
        text=text,
        stuffed=" ".join(stuffed_tokens(title + tokens, text)),
        length=len(tokens),
        digest=hashlib.blake2b(content, digest_size=16).digest(),
        signature=signature(tokens),
    )


def _joined(phrases: list[str]) -> str:
    return " ".join(words.tokens("\n".join(phrases)[:_MAX_TEXT]))


def packed(text: str) -> bytes:
    return zstd.compress(text.encode(errors="replace"), options=_CHECKED)


def unpacked(data: bytes) -> str:
    """Raises Damaged."""
    return zstd.decompress(data).decode()

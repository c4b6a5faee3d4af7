"""What the index keeps of one page or document: its passages, and the tokens of each."""

import hashlib
import json
from collections.abc import Iterable
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

from crawler_project.search import words
from crawler_project.search.duplicates import hashes_of, signature
from crawler_project.search.passages import (
    Draft,
    Passage,
    aside_drafts,
    blocks_with_fragments,
    drafts_of,
    finished,
    trail_of,
)
from crawler_project.search.stuffing import stuffed_tokens
from crawler_project.search.words import BARRIER
from crawler_project.text.blocks import is_list_of_links
from crawler_project.text.model import MainText, Origin
from crawler_project.text.template import without_stamps
from crawler_project.web.compression import zstd

_FEW_WORDS = 5  # with fewer, what tells pages apart is not their text
_COMPRESSOR = zstd.ZstdCompressor(options={zstd.CompressionParameter.checksum_flag: 1})
Damaged = zstd.ZstdError


class Zone(IntEnum):
    """The part of a passage that a token stands in."""

    HEADING = 0  # a heading that stands in it
    TEXT = 1
    PARTS = 2  # of its identifiers, such as `max` in `max_connections`
    UNCUT = 3  # a paragraph that goes on in the next passage, whole, so that its phrases are found
    ASIDE = 4  # the text of a comment, a caption or the like
    TRAIL = 5  # the title and the headings above it
    TITLE = 6  # only a page's first passage has this and the next
    TERMS = 7  # what the page defines or stresses


class Kind(IntEnum):
    PROSE = 0
    LINKS = 1  # like a table of contents or an index, which names a topic but does not explain it
    ASIDE = 2
    EMPTY = 3  # holds the title of a page that has no text


class Indexed(NamedTuple):
    """A passage."""

    stored: bytes  # it, and the fragment of each of its blocks
    tokens: list[str]  # by `Zone`, separated by spaces
    lengths: list[int]  # by `Zone`, in tokens
    digest: int  # equal for passages that say the same under the same headings
    kind: Kind


class Entry(NamedTuple):
    passages: list[Indexed]
    length: int  # of the main text, in tokens
    digest: bytes  # equal for identical pages
    signature: bytes
    stuffed: list[str]
    pieces: set[bytes]  # its words as they are written
    has_problem: bool  # it has text, and a reason why that may not be all


def entry_of(text: MainText, origin: Origin, size: int) -> Entry:
    main = drafts_of(blocks_with_fragments(text), size)
    passages, spelt = list[Indexed](), set[bytes]()
    for passage, draft in finished(chain([next(main, Draft())], main, aside_drafts(text, size)), origin):
        zones, kind = _zones(draft, passage)
        if not passages:
            zones |= {Zone.TITLE: [origin.title], Zone.TERMS: text.terms}
        stored = packed(json.dumps([passage, draft.fragments], ensure_ascii=False))
        passages.append(_indexed(stored, zones, kind, spelt))
    tokens, title_tokens = main_tokens(passage.tokens for passage in passages), words.tokens(origin.title)
    hashes = hashes_of(whole := title_tokens + tokens)
    content = (" ".join(whole) if len(tokens) >= _FEW_WORDS else origin.digest).encode()
    return Entry(
        passages,
        length=len(tokens),
        digest=hashlib.blake2b(content, digest_size=16).digest(),
        signature=signature(hashes[len(title_tokens) :]),
        stuffed=stuffed_tokens(whole, hashes, text.text),
        pieces=spelt,
        has_problem=bool(text.text and text.problem),
    )


def main_tokens(passages: Iterable[list[str]]) -> list[str]:
    """Those of a page's main text, in order, from each `Indexed.tokens`."""
    rows = " ".join(f"{tokens[Zone.HEADING]} {tokens[Zone.TEXT]}" for tokens in passages)
    return rows.replace(BARRIER, " ").split()


def _zones(draft: Draft, passage: Passage) -> tuple[dict[Zone, list[str]], Kind]:
    """The passage's lines of plain text, by their zone."""
    lines = [line for block in draft.blocks if block.kind != "heading" for line in block.plain_lines]
    if draft.is_aside:
        return {Zone.ASIDE: lines + draft.uncut}, Kind.ASIDE
    headings = [block.heading[1] for block in draft.blocks if block.kind == "heading"]
    kind = Kind.LINKS if is_list_of_links(draft.text, headings + lines) else Kind.PROSE if draft.text else Kind.EMPTY
    return {
        Zone.HEADING: headings,
        Zone.TEXT: lines,
        Zone.UNCUT: draft.uncut,
        Zone.TRAIL: trail_of(passage),
    }, kind


def _indexed(stored: bytes, zones: dict[Zone, list[str]], kind: Kind, spelt: set[bytes]) -> Indexed:
    """Adds its pieces to `spelt`."""
    texts, tokens = {zone: "\n".join(lines) for zone, lines in zones.items() if lines}, [""] * len(Zone)
    written: list[bytes] = []
    for zone, text in texts.items():
        tokens[zone] = words.spaced_tokens(pieces := words.pieces_of(text))
        written += pieces if zone not in (Zone.TERMS, Zone.UNCUT) else ()
    spelt.update(written)
    home = Zone.ASIDE if kind is Kind.ASIDE else Zone.PARTS
    tokens[home] = f" {BARRIER} ".join(filter(None, [tokens[home], *words.spaced_parts(written)]))
    said = "\n".join(texts[zone] for zone in (Zone.TRAIL, Zone.TEXT, Zone.ASIDE) if zone in texts)
    digest = hashlib.blake2b((without_stamps(said) if kind is Kind.ASIDE else said).encode(errors="replace"))
    return Indexed(
        stored=stored,
        tokens=tokens,
        lengths=[row.count(" ") + bool(row) - row.count(BARRIER) for row in tokens],
        digest=int.from_bytes(digest.digest()[:8], "big", signed=True),
        kind=kind,
    )


def packed(text: str) -> bytes:
    return _COMPRESSOR.compress(text.encode(errors="replace"), zstd.ZstdCompressor.FLUSH_FRAME)


def unpacked(data: bytes) -> str:
    """Raises Damaged."""
    return zstd.decompress(data).decode()

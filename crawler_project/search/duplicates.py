"""Groups identical and near-identical pages.

MinHash over runs of three words proposes pairs, and their texts decide. Similarity alone would join
short pages that share a long template, so pages stay apart if each has a passage or a subject of its own.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from crawler_project.search import words

_SHINGLE = 3
_BANDS, _ROWS = 12, 4  # proposes 99.8% of the pairs that are 80% alike
_HASHES = _BANDS * _ROWS
_MULTIPLIERS = np.array([crc32(b"multiplier %d" % number) | 1 for number in range(_HASHES)], np.uint32)
_SHORTEST, _LONGEST = 20, 400_000  # words; shorter pages must be identical, and no more are compared
# These two bound the work where thousands of pages share one template.
_BUCKET_SIZE, _COMPARED = 16, 3


class Tolerance(NamedTuple):
    similarity: float  # the least share of shingles in common
    replaced: int  # the longest passage, in words, that both pages may have of their own
    added: int  # the longest that one may have


_SAME_TITLE, _OTHER_TITLE = Tolerance(0.8, 12, 80), Tolerance(0.87, 4, 16)


class Sketch(NamedTuple):
    id: int
    title: str
    digest: bytes
    signature: bytes


class _Text(NamedTuple):
    counts: Counter[str]
    shingles: np.ndarray

    @classmethod
    def of(cls, tokens: list[str]) -> "_Text":
        return cls(Counter(tokens), shingles_of(hashes_of(tokens[:_LONGEST]), _SHINGLE))


def signature(hashes: np.ndarray) -> bytes:
    if len(hashes) < _SHORTEST:
        return b""
    shingles = shingles_of(hashes[:_LONGEST], _SHINGLE)
    return np.concatenate(
        [(band[:, None] * shingles).min(axis=1) for band in _MULTIPLIERS.reshape(_ROWS, -1)]
    ).tobytes()


def leaders(pages: Iterable[Sketch], tokens_of: Callable[[int], list[str]]) -> dict[int, int]:
    """Maps each copy to the first page that it is like. Give the longest pages first.

    Each copy is compared directly with that page, its leader, so a chain of small changes never joins unlike pages.
    """
    text_of = lru_cache(maxsize=32)(lambda page: _Text.of(tokens_of(page)))
    by_digest: dict[bytes, int] = {}
    buckets: defaultdict[int, list[Sketch]] = defaultdict(list)
    copies = {}
    for page in pages:
        if page.digest not in by_digest:
            keys = _band_keys(page.signature)
            proposed = Counter(other for key in keys for other in buckets.get(key, ())[-_BUCKET_SIZE:])
            likely = sorted(proposed, key=lambda other: (other.title != page.title, -proposed[other]))[:_COMPARED]
            leader = next((other.id for other in likely if _alike(page, other, text_of)), page.id)
            by_digest[page.digest] = leader
            for key in keys if leader == page.id else ():
                buckets[key].append(page)
        if by_digest[page.digest] != page.id:
            copies[page.id] = by_digest[page.digest]
    return copies


def hashes_of(tokens: list[str]) -> np.ndarray:
    return np.fromiter(map(crc32, map(str.encode, tokens)), np.uint32, len(tokens))


def shingles_of(hashes: np.ndarray, length: int) -> np.ndarray:
    """A hash for each run of so many tokens."""
    count = len(hashes) - length + 1
    mixed = np.zeros(count, np.uint32)
    for offset in range(length):
        mixed = (mixed ^ hashes[offset : offset + count]) * _MULTIPLIERS[offset]
        mixed ^= mixed >> 15
    return mixed


def _band_keys(signature: bytes) -> list[int]:
    return [hash(signature[start : start + 4 * _ROWS]) for start in range(0, len(signature), 4 * _ROWS)]


def _alike(page: Sketch, other: Sketch, text_of: Callable[[int], _Text]) -> bool:
    tolerance = _SAME_TITLE if page.title == other.title else _OTHER_TITLE
    estimate = (np.frombuffer(page.signature, np.uint32) == np.frombuffer(other.signature, np.uint32)).mean()
    if estimate < tolerance.similarity - 0.15:  # far beyond the estimate's error
        return False
    ours, theirs = text_of(page.id), text_of(other.id)
    if _has_own_subject(page.title, ours, theirs) and _has_own_subject(other.title, theirs, ours):
        return False
    return _within(tolerance, ours.shingles, theirs.shingles)


def _has_own_subject(title: str, text: _Text, other: _Text) -> bool:
    """Whether `text` repeats a word of its title that `other` never uses."""
    return any(text.counts[token] > 1 and not other.counts[token] for token in words.tokens(title))


def _within(tolerance: Tolerance, ours: np.ndarray, theirs: np.ndarray) -> bool:
    only_ours, only_theirs = ~np.isin(ours, theirs), ~np.isin(theirs, ours)
    common = len(set(ours[~only_ours].tolist()))
    if common < tolerance.similarity * (common + len({*ours[only_ours].tolist(), *theirs[only_theirs].tolist()})):
        return False
    shorter, longer = sorted(map(_longest_passage, (only_ours, only_theirs)))
    return shorter <= tolerance.replaced and longer <= tolerance.added


def _longest_passage(unshared: np.ndarray) -> int:
    """The length in words of the longest run of shingles that the other page lacks."""
    shared = np.flatnonzero(np.concatenate(([True], ~unshared, [True])))
    return int(np.diff(shared).max()) - _SHINGLE

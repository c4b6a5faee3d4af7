"""Detects keyword stuffing."""

import re
from collections import Counter

import numpy as np

from crawler_project.search import words
from crawler_project.search.duplicates import shingles_of

_FEWEST = 12  # occurrences
_SHARE, _SPARE = 0.12, 10  # of all the page's words, and the occurrences that a short page may have beyond it
_BURST = 4  # words from one occurrence to the next
_CONTEXT = 3  # words on each side
_DOTTED_NAME = re.compile(r"\b\w++(?:\.\w++)+", re.A)


def stuffed_tokens(tokens: list[str], hashes: np.ndarray, text: str) -> list[str]:
    """Those that fill the page, or mostly come in bursts, or mostly come in one sentence said again and again."""
    if len(tokens) < _FEWEST:
        return []
    places = np.sort(hashes.astype(np.uint64) << 32 | np.arange(len(tokens), dtype=np.uint64)).astype(np.uint32)
    is_first = np.diff(hashes[places], prepend=-1) != 0  # `places` runs token by token
    which, margin = np.cumsum(is_first) - 1, np.zeros(_CONTEXT, np.uint32)
    counts, bursts = np.bincount(which), np.bincount(which, (np.diff(places, prepend=0) <= _BURST) & ~is_first)
    contexts = np.sort(which << 32 | shingles_of(np.concatenate([margin, hashes, margin]), 2 * _CONTEXT + 1)[places])
    variety = np.bincount(which, np.diff(contexts, prepend=-1) != 0)
    is_stuffed = (counts > _SHARE * len(tokens) + _SPARE) | (bursts > 0.75 * counts) | (variety <= counts / 6)
    found = np.flatnonzero(is_stuffed & (counts >= _FEWEST))
    suspects = {tokens[place]: count for place, count in zip(places[is_first][found], counts[found], strict=True)}
    # A reference lists token.NAME, token.NUMBER and so on with good reason.
    in_names = Counter(words.tokens(" ".join(_DOTTED_NAME.findall(text))) if suspects else ())
    return [token for token, count in suspects.items() if in_names[token] * 2 < count]

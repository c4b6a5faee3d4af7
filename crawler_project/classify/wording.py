"""The words that a page shows, read without a tree, and how they differ between two answers."""

import re
from collections import Counter
from collections.abc import Iterator
from html import unescape
from typing import NamedTuple

from crawler_project.web.patterns import lazy

WORD = lazy(r"[\u3040-\u9fff]{1,2}|[^\W\u3040-\u9fff]+")  # Chinese has no spaces, and most words have two characters
_HEAD, _TAIL = 300_000, 50_000  # characters of a long page that are read
_MARKUP = lazy(r"<(?:(script|style|textarea|select)\b.*?(?:</\1[^>]*>?|\Z)|!--.*?(?:-->|\Z)|[^>]*+>?)", re.I | re.S)


def shortened(html: str) -> str:
    return html if len(html) <= _HEAD + _TAIL else html[:_HEAD] + html[-_TAIL:]


def phrases_of(html: str) -> Iterator[str]:
    """The pieces of text between its tags."""
    return filter(None, (" ".join(unescape(block).split()) for block in _MARKUP.sub("\0", html).split("\0")))


class Wording(NamedTuple):
    phrases: list[str]
    words: Counter[str]  # less the numbers, which change by themselves

    @classmethod
    def of(cls, html: str) -> "Wording":
        phrases = list(phrases_of(shortened(html)))
        return cls(phrases, Counter(filter(str.isalpha, WORD.findall(" ".join(phrases).lower()))))

    @property
    def length(self) -> int:
        return self.words.total()

    def words_beyond(self, other: "Wording") -> int:
        return (self.words - other.words).total()

    def phrases_beyond(self, other: "Wording") -> list[str]:
        known = set(other.phrases)
        return [phrase for phrase in self.phrases if phrase not in known]

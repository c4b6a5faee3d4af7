"""Text into tokens, in one way for pages, queries and snippets.

A word loses its case, its accents and its English ending. Scripts that put no spaces between words
give a token for each character: that character and the next, or the character alone where a run
ends. So a word of any length is a phrase of such tokens, and no dictionary is needed.
"""

import re
import threading
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import Any

import Stemmer

from crawler_project.web.patterns import lazy

_THAI_TO_KHMER = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3"
_KANA = "\u3041-\u309a\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff\uff66-\uff9f"
_HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_HANGUL = "\u1100-\u11ff\u3131-\u318e\uac00-\ud7a3"  # spaced, but its particles cling to the word
_UNSPACED = _THAI_TO_KHMER + _KANA + _HAN + _HANGUL
# Accents, Hebrew and Arabic vowel points, and the soft hyphen and its like.
_IGNORED = "\u00ad\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u200c\u200d\u2060"
_MARKS = _IGNORED + "\u0900-\u0963\u0971-\u0df3"  # \w leaves out the vowel signs of Indic scripts

_IS_UNSPACED = lazy(f"[{_UNSPACED}]")
_IS_HAN = lazy(f"[{_HAN}]+")
# A line break in a page's source shows as a space, even inside a Chinese word.
_RUN = f"[{_UNSPACED}](?:[{_UNSPACED}]|(?<=[{_HAN}{_KANA}]) (?=[{_HAN}{_KANA}]))*"
_LETTERS = f"[^\\W{_UNSPACED}]"
_WORD = lazy(rf"\b[cCfF](?:\+\+|#)(?!{_LETTERS})|{_LETTERS}+(?:[{_MARKS}]+{_LETTERS}*)*|{_RUN}")
_ASCII_WORD = re.compile(r"\b[cCfF](?:\+\+|#)(?!\w)|\w+", re.A)  # the same, and twice as fast
_DROP_IGNORED = lazy(f"[{_IGNORED}]")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "+": "＋", "#": "＃"})
_NOT_IN_TOKEN = lazy(r"[^\w\x80-\U0010ffff]")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_SPELT = lazy(rf"[^\W\d{_UNSPACED}]{{3,40}}")
_LONGEST = 80  # of a token; what follows is ignored

_REMEMBERED = 25_000  # pieces
_SPACE_IN_A_WORD = lazy(f" (?<=[{_HAN}{_KANA}] )(?=[{_HAN}{_KANA}])")
_SIGNS_TO_SPACES = bytes(c if c > 127 or chr(c).isalnum() or chr(c) in "_+#\n" else 32 for c in range(256))
BARRIER = "¶"  # between paragraphs; no query has this token, so no phrase matches across it

_local = threading.local()  # a stemmer serves one thread


def words(text: str) -> list[str]:
    """As written. A run of an unspaced script counts as one."""
    return word_pattern(text).findall(text)


def word_pattern(text: str) -> re.Pattern[str]:
    """The quickest pattern that finds the words of this text."""
    return _ASCII_WORD if text.isascii() else _WORD


def tokens(text: str) -> list[str]:
    return spaced_tokens(pieces_of(text.replace("\n", "\t"))).split()


def pieces_of(text: str) -> list[bytes]:
    """Cuts at ASCII's spaces and signs, which is many times faster than `words`. A piece may hold several words."""
    joined = text if text.isascii() else _SPACE_IN_A_WORD.sub("", text)
    return joined.encode(errors="replace").translate(_SIGNS_TO_SPACES).replace(b"\n", b" \n ").split(b" ")


def spaced_tokens(pieces: list[bytes]) -> str:
    """With `BARRIER` for each line break."""
    return " ".join(filter(None, map(_TOKENS.__getitem__, pieces)))


def spaced_parts(pieces: Iterable[bytes]) -> list[str]:
    """The tokens within each identifier."""
    return list(filter(None, map(_PARTS.__getitem__, pieces)))


class _Known(dict[bytes, str]):
    """Remembers what the latest pieces gave."""

    def __init__(self, make: Callable[[list[str]], str], line_break: str) -> None:
        self._make, self._line_break = make, line_break

    def __missing__(self, piece: bytes) -> str:
        made = self._line_break if piece == b"\n" else self._make(words(piece.decode()))
        if len(self) >= _REMEMBERED:
            self.clear()
        if len(piece) <= _LONGEST:
            self[piece] = made
        return made


@lru_cache(maxsize=5000)
def word_tokens(word: str) -> tuple[str, ...]:
    if is_unspaced(word):
        run = simplified(unicodedata.normalize("NFKC", word).replace(" ", ""))
        return tuple(run[start : start + 2] for start in range(len(run)))
    plain = folded(word)
    if not plain.strip("_"):
        return ()
    return (plain if "_" in plain else _stem(plain),)


def located_tokens(text: str) -> Iterator[tuple[str, int, int]]:
    """Each token with its start and end in `text`. A token of two characters covers its first."""
    for match in word_pattern(text).finditer(text):
        found = word_tokens(match[0])
        places = [place for place in range(*match.span()) if text[place] != " "] if is_unspaced(match[0]) else []
        if len(places) == len(found):
            yield from ((token, place, place + 1) for token, place in zip(found, places, strict=True))
        else:
            yield from ((token, *match.span()) for token in found)


@lru_cache(maxsize=5000)
def identifier_parts(word: str) -> tuple[str, ...]:
    """The tokens within `pg_dump` or `HashMap`; none for a plain word."""
    pieces = _PART.findall(word[:_LONGEST]) if word.isascii() else word[:_LONGEST].split("_")
    return tuple(chain.from_iterable(map(word_tokens, filter(None, pieces)))) if len(pieces) > 1 or "_" in word else ()


def spellings(written: Iterable[str]) -> set[str]:
    """The words, in lower case, that spelling correction can check or suggest."""
    return set(map(str.lower, filter(_SPELT.fullmatch, written)))


def is_unspaced(word: str) -> bool:
    return not word.isascii() and _IS_UNSPACED.match(word) is not None


def is_han(word: str) -> bool:
    return not word.isascii() and _IS_HAN.fullmatch(word) is not None


def folded(word: str) -> str:
    """Without its case and its accents."""
    word = word[:_LONGEST]
    if word.isascii() and word.replace("_", "a").isalnum():
        return word.lower()
    plain = _DROP_IGNORED.sub("", unicodedata.normalize("NFKD", word).casefold()).translate(_STROKED)
    return _NOT_IN_TOKEN.sub("", plain)


def _stem(word: str) -> str:
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english", 0)
    return _local.stemmer.stemWord(word)


def simplified(text: str) -> str:
    """Folds traditional Chinese characters into simplified ones, one for one, so that each finds the other."""
    return "".join(map(_simplified, text))


@cache
def _simplified(character: str) -> str:
    """Converts one character without context, so that a query and a page always fold it in the same way."""
    met = [character]
    # 么 is the simplified 麼. Taiwan also writes it for 幺, but in any other text that would be another word.
    while met[-1] != "么" and len(following := _converter().convert(met[-1])) == 1 and following not in met:
        met.append(following)  # what one character folds into may itself be a variant
    return met[-1]


@cache
def _converter() -> Any:
    from opencc import OpenCC

    return OpenCC("tw2s")  # the standard traditional forms, and Taiwan's variants of them


_TOKENS = _Known(lambda found: " ".join(chain.from_iterable(map(word_tokens, found))), BARRIER)
_PARTS = _Known(lambda found: f" {BARRIER} ".join(map(" ".join, filter(None, map(identifier_parts, found)))), "")

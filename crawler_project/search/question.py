"""What a user asked, as the tokens that tell passages apart. Every text is a valid question."""

import re
from itertools import chain

from crawler_project.search import words
from crawler_project.search.query import Term

LONGEST = 2000  # characters
_MOST_TERMS = 100
# Stop words. A manual seldom says "how" or "my", so BM25 would weigh them as rare, important words.
_FILLERS = frozenset(
    """a about am an and any anyone are as at be been being but by can could d did do does doing for from had has have
    he her his how i if in into is it its ll m me might must my of on or our please re s shall she should so some t
    than that the their them then there these they this those to us ve was we were what when where which who whom
    whose why will with would you your""".split()  # noqa: SIM905
)
_CHINESE_FILLERS = re.compile("为什么|是什么|什么|怎么样|怎么办|怎么|怎样|如何|哪些|哪个|哪里|多少|请问|[吗呢]")
_ASKS = re.compile(
    r"[?？؟]\s*$|^\s*(?:how|what|why|when|where|which|who|can|could|should|does|do|is|are)\s+\S+\s+\S", re.I
)


def is_question(text: str) -> bool:
    return bool(_ASKS.search(text) or _CHINESE_FILLERS.search(words.simplified(text) if not text.isascii() else ""))


def terms_of(question: str) -> list[Term]:
    """In the order in which they were written, each once."""
    written = words.words(question)
    telling = [piece for word in written if not _is_filler(word, question) for piece in _without_fillers(word)]
    terms = chain.from_iterable(map(_terms, telling or written))
    return list(dict.fromkeys(terms))[:_MOST_TERMS]


def _is_filler(word: str, question: str) -> bool:
    """Whether it is a stop word. One in capitals, such as SQL's WHERE, is taken for a keyword."""
    is_keyword = len(word) > 1 and word.isupper() and not question.isupper()
    return word.lower() in _FILLERS and not is_keyword


def _without_fillers(word: str) -> list[str]:
    if not words.is_unspaced(word):
        return [word]
    return [piece for piece in _CHINESE_FILLERS.split(words.simplified(word.replace(" ", ""))) if piece]


def _terms(word: str) -> list[Term]:
    if words.is_unspaced(word):
        run = Term.of(word)
        return [Term((token,), run.open_ended) for token in run.tokens]
    return [Term((token,)) for token in (*words.word_tokens(word), *words.identifier_parts(word))]

"""What a user asked, as the tokens that tell passages apart. Every text is a valid question."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from crawler_project.search import words
from crawler_project.search.query import Term

LONGEST = 2000  # characters
_MOST_TERMS = 100
_LESSER = 0.4  # the weight of a single Chinese character, by which 退货 finds 退换货, and of a pair with a particle
# These are seldom part of a word, so a pair with one is rare only by chance. 目的 and 了解 keep some weight.
PARTICLES = "的了我你您把都就才也还吧呀啊"
# Stop words. A manual seldom says "how" or "my", so BM25 would weigh them as rare, important words.
FILLERS = frozenset(
    """a about am an and any anyone are as at be been being but by can could d did do does doing for from had has have
    he her his how i if in into is it its ll m me might must my of on or our please re s shall she should so some t
    than that the their them then there these they this those to us ve was we were what when where which who whom
    whose why will with would you your""".split()  # noqa: SIM905
)
# Words that make a Chinese question, and the forms "A not A", such as 能不能, 可不可以 and 有没有.
CHINESE_ASKING = """为什么 为何 为啥 是什么 什么时候 什么样 什么 啥 怎么回事 怎么样 怎么办 怎么 怎样 咋 如何
    哪些 哪个 哪里 哪儿 哪几个 哪 谁 多少 多久 多长时间 是否 能否 可否 请问""".split()  # noqa: SIM905
_A_NOT_A = r"可不可以|应不应该|需不需要|([能会是要行有])[不没]\1|(\w\w?)不(?=\2)"  # of 贵不贵, one 贵 stays
_ENDING = r"[吗呢](?![^\W\d])"  # elsewhere it may start a word, as in 吗啡
_ASKS = re.compile(
    r"[?？؟]\s*$|^\s*(?:how|what|why|when|where|which|who|can|could|should|does|do|is|are)\s+\S+\s+\S", re.I
)


@cache
def _chinese_fillers() -> re.Pattern[str]:
    """For text that is `simplified`, as the list is here."""
    return re.compile(
        "|".join([*sorted(map(words.simplified, CHINESE_ASKING), key=len, reverse=True), _A_NOT_A, _ENDING])
    )


def is_question(text: str) -> bool:
    return bool(_ASKS.search(text) or (not text.isascii() and _chinese_fillers().search(words.simplified(text))))


def terms_of(question: str) -> dict[Term, float]:
    """In the order in which they were written, each with its weight."""
    written = words.words(question)
    telling = [piece for word in written if not is_filler(word, question) for piece in _without_fillers(word)]
    found = (term for word in telling or written for term in _terms(word))
    terms = {term: 1.0 if set(term.tokens[0]).isdisjoint(PARTICLES) else _LESSER for term in found}
    characters = (one for word in telling if words.is_han(word) for one in word if one not in PARTICLES)
    terms |= {term: _LESSER for one in characters if (term := Term((one,), True)) not in terms}
    return dict(islice(terms.items(), _MOST_TERMS))


def is_filler(word: str, question: str = "") -> bool:
    """Whether it is a stop word. One in capitals, such as SQL's WHERE, is taken for a keyword."""
    is_keyword = len(word) > 1 and word.isupper() and not question.isupper()
    return words.folded(word) in FILLERS and not is_keyword


def _without_fillers(word: str) -> list[str]:
    if not words.is_unspaced(word):
        return [word]
    return _chinese_fillers().sub(" ", words.simplified(word.replace(" ", ""))).split()


def _terms(word: str) -> Iterator[Term]:
    if words.is_unspaced(word):
        run = Term.of(word)
        return (Term((token,), run.open_ended) for token in run.tokens)
    return (Term((token,)) for token in (*words.word_tokens(word), *words.identifier_parts(word)))

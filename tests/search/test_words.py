"""Tokens, and the lists of words that are compared with them."""

from itertools import chain

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_project.search import question, words
from crawler_project.search.question import is_question, terms_of

PIECES = [*" \n\t.+#_-’。，¶\xa0\u0301\ud800", "c", "C", "Tea", "é", "软", "體", "タ", "검", "ﬁ", "₂", "9", "HashMap"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_the_index_and_the_marks_have_the_same_tokens(text):
    tokens = list(chain.from_iterable(map(words.word_tokens, words.words(text))))
    assert words.tokens(text) == tokens == [token for token, _, _ in words.located_tokens(text)]


def keywords(text):
    return [term.tokens[0] for term, weight in terms_of(text).items() if weight == 1]


def test_every_listed_word_is_recognised_once_it_is_normalised():
    for word in question.CHINESE_ASKING:
        assert is_question(f"{word}退货"), word
        assert keywords(f"{word}退货") == keywords(f"退货{word}") == ["退货"], word
    assert words.simplified(question.PARTICLES) == question.PARTICLES
    for word in question.FILLERS:
        assert keywords(f"{word} {word.title()} kiln") == ["kiln"], word


@pytest.mark.parametrize(("asked", "wanted"), [
    ("為什麼要退貨", "要退 退货"), ("怎麽退货", "退货"), ("能不能退货", "退货"), ("有没有发票", "发票"),
    ("贵不贵", "贵"), ("吗啡是什么", "吗啡"), ("退货吗？", "退货"),
    ("支持不支持退货", "支持 持退 退货"), ("支不支持退货", "支持 持退 退货"),
    ("我的订单在哪里", "订单 单在"), ("ｈｏｗ to fire", "fire"),
])  # fmt: skip
def test_the_words_that_only_ask_are_no_keywords(asked, wanted):
    assert keywords(asked) == wanted.split()


def test_a_simplified_character_is_not_folded_into_another_word():
    assert words.simplified("什麼 什么 幺妹") == "什么 什么 幺妹"

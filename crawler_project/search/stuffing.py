"""Finds the words that a page repeats as no writer would."""

import re
from collections import Counter, defaultdict
from itertools import pairwise

from crawler_project.search import words

_FEWEST = 12  # occurrences
_SHARE, _SPARE = 0.12, 10  # of all the page's words, and the occurrences that a short page may have beyond it
_CLOSE = 4  # words from one occurrence to the next
_CONTEXT = 3  # words on each side
_DOTTED_NAME = re.compile(r"\b\w++(?:\.\w++)+", re.A)


def stuffed_tokens(tokens: list[str], text: str) -> list[str]:
    frequent = {token for token, count in Counter(tokens).items() if count >= _FEWEST}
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
    if count > _SHARE * len(tokens) + _SPARE:
        return True
    if sum(after - before <= _CLOSE for before, after in pairwise(places)) > 0.75 * count:
        return True
    contexts = {tuple(tokens[max(place - _CONTEXT, 0) : place + _CONTEXT + 1]) for place in places}
    return len(contexts) <= count / 6

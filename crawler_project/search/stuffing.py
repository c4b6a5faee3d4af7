"""Finds the words that a page repeats as no writer would."""

from collections import Counter, defaultdict
from itertools import pairwise

_FEWEST = 12  # occurrences
_SHARE = 0.15  # of all the page's words
_CLOSE = 4  # words from one occurrence to the next
_CONTEXT = 3  # words on each side


def stuffed_tokens(tokens: list[str]) -> list[str]:
    frequent = {token for token, count in Counter(tokens).items() if count >= _FEWEST}
    places = defaultdict(list)
    for place, token in enumerate(tokens):
        if token in frequent:
            places[token].append(place)
    return [token for token, found in places.items() if _is_stuffed(tokens, found)]


def _is_stuffed(tokens: list[str], places: list[int]) -> bool:
    """It fills the page, or mostly comes in bursts, or mostly comes in one sentence said again and again."""
    count = len(places)
    if count > _SHARE * len(tokens):
        return True
    if sum(after - before <= _CLOSE for before, after in pairwise(places)) > 0.75 * count:
        return True
    contexts = {tuple(tokens[max(place - _CONTEXT, 0) : place + _CONTEXT + 1]) for place in places}
    return len(contexts) <= count / 6

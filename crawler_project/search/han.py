"""Folds traditional Chinese characters into simplified ones, one for one, so that each finds the other."""

from functools import cache
from typing import Any


def simplified(text: str) -> str:
    return "".join(map(_simplified, text))


@cache
def _simplified(character: str) -> str:
    """With no regard to its neighbours, or a query would fold otherwise than the passage that it comes from."""
    met = [character]
    while len(following := _converter().convert(met[-1])) == 1 and following not in met:
        met.append(following)  # what one character folds into may itself be a variant
    return met[-1]


@cache
def _converter() -> Any:
    from opencc import OpenCC

    return OpenCC("tw2s")  # the standard traditional forms, and Taiwan's variants of them

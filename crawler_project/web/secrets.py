"""Secrets in a URL's query: how they are recognised, and the placeholders ("stand-ins") that replace them."""

import re
from hashlib import sha256

from crawler_project.web.patterns import lazy

TOKEN_NAME = r"token|secret|api[-_]?key|jwt|sess(?:ion)?[-_]?id"
PLACE_IN_A_LIST = r"page|next|prev|cursor|continu|sync"  # as in `nextPageToken`, which is no secret
_PASSWORD_KEY = lazy(r"pass(?:word|wd|code)?|pwd", re.I)
_TOKEN_KEY = lazy(rf"(?!.*(?:{PLACE_IN_A_LIST}))[\w-]*(?:{TOKEN_NAME}|signature)|auth(?:[-_]?key)?|sig", re.I)
_PARAMETER = lazy(r"(?<=[?&])([^=&#?]+)=([^&#]+)")
_LONG_PART = lazy(rb"(?=[A-Za-z]{0,99}\d)[A-Za-z\d]{16}|[A-Za-z]{24}|[A-Z]{16}|(?<![\w])[\da-f]{8}-[\da-f]{4}-")
_SAME_CLASS, _MOST_CLASSES = lazy(rb"[A-Z]?[a-z]+|[A-Z]+|\d+"), 3
_SHORTEST_IN_URL = 8  # characters; a shorter value is a word, as in a manual's `?token=if`


def secret_parameters(url: str) -> dict[str, str]:
    """Each `name=value` of its query that is a secret, and the pair that stands for it wherever the URL is stored.

    Two tokens may name two pages, so a token's stand-in has the start of its digest. A password's has none, since
    the password could be guessed from it.
    """
    found = {}
    for match in _PARAMETER.finditer(url.partition("#")[0]) if "?" in url else ():
        key, value = match.groups()
        is_long_key = key.lower() == "key" and len(value) >= 2 * _SHORTEST_IN_URL and looks_random(value.encode())
        if _PASSWORD_KEY.fullmatch(key):
            found[match[0]] = f"{key}=hidden"
        elif is_long_key or (_TOKEN_KEY.fullmatch(key) and len(value) >= _SHORTEST_IN_URL):
            found[match[0]] = f"{key}=hidden-{sha256(value.encode()).hexdigest()[:8]}"
    return {pair: stand_in for pair, stand_in in found.items() if not is_stand_in(pair.partition("=")[2])}


def is_stand_in(value: str) -> bool:
    return bool(re.fullmatch(r"hidden(-[0-9a-f]{8})?", value))


def stand_ins_in(url: str) -> list[str]:
    return [pair[0] for pair in _PARAMETER.finditer(url) if is_stand_in(pair[2])] if "=hidden" in url else []


def with_parameters(url: str, replacements: dict[str, str]) -> str:
    return _PARAMETER.sub(lambda pair: replacements.get(pair[0], pair[0]), url) if replacements else url


def concealed(url: str) -> str:
    return with_parameters(url, secret_parameters(url))


def without_secret_parameters(url: str) -> str:
    if not (secrets := secret_parameters(url)):
        return url
    (place, _, query), fragment = url.partition("#")[0].partition("?"), "".join(url.partition("#")[1:])
    kept = "&".join(pair for pair in query.split("&") if pair not in secrets)
    return place + f"?{kept}" * bool(kept) + fragment


def looks_random(value: bytes) -> bool:
    """Unlike `keynote-2024-a`, a token has a long unbroken part, or often changes between digits and cases."""
    return bool(_LONG_PART.search(value)) or len(_SAME_CLASS.findall(value)) > _MOST_CLASSES + value.count(b"-")

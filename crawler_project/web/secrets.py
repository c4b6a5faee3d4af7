"""Tokens in URLs, headers and text: how they are told, and what stands in their place."""

import re
from collections.abc import Iterable
from hashlib import sha256
from urllib.parse import unquote

from crawler_project.web._patterns import lazy

_TOKEN_NAME = r"token|secret|api[-_]?key|jwt|sess(?:ion)?[-_]?id"
_PLACE_IN_A_LIST = r"page|next|prev|cursor|continu|sync"  # as in `nextPageToken`, which is no secret
_PASSWORD_KEY = lazy(r"pass(?:word|wd|code)?|pwd", re.I)
_TOKEN_KEY = lazy(rf"(?!.*(?:{_PLACE_IN_A_LIST}))[\w-]*(?:{_TOKEN_NAME}|signature)|auth(?:[-_]?key)?|sig", re.I)
_PARAMETER = lazy(r"(?<=[?&])([^=&#?]+)=([^&#]+)")
_SHORTEST_IN_URL = 8  # characters; a shorter value is a word, as in a manual's `?token=if`


def secret_parameters(url: str) -> dict[str, str]:
    """Each `name=value` of its query that is a secret, and the pair that stands for it wherever the URL is stored.

    Two tokens may name two pages, so the stand-in has the start of a digest. A password could be guessed from that.
    """
    found = {}
    for match in _PARAMETER.finditer(url.partition("#")[0]) if "?" in url else ():
        key, value = match.groups()
        is_long_key = key.lower() == "key" and len(value) >= 2 * _SHORTEST_IN_URL and _looks_random(value.encode())
        if _PASSWORD_KEY.fullmatch(key):
            found[match[0]] = f"{key}=hidden"
        elif is_long_key or (_TOKEN_KEY.fullmatch(key) and len(value) >= _SHORTEST_IN_URL):
            found[match[0]] = f"{key}=hidden-{sha256(value.encode()).hexdigest()[:8]}"
    return {pair: stand_in for pair, stand_in in found.items() if not re.search(r"=hidden(-\w{8})?$", pair)}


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


_HEADER = lazy(rb"(?<=\n)([^:\r\n]+):([^\n]*)\n")
# A script may send a token under any name, so a request keeps only the headers that are known to hold none.
_PLAIN_IN_REQUEST = lazy(
    rb"host|accept.*|user-agent|referer|origin|content-.*|range|if-.*|connection|cache-control|pragma|sec-.*"
    rb"|upgrade-insecure-requests|access-control-request-.*|x-requested-with"
)
_SECRET_HEADER = lazy(rb"cookie|authoriz|authentication-info|[cx]srf|" + _TOKEN_NAME.encode())
_SESSION_COOKIE = lazy(rb"sess|sid|auth|token|jwt|login|remember|[cx]srf", re.I)
_VALUE = rb"([\w.~+/%=-]{12,4096}+)"
# In JSON and scripts; in a <meta> or an <input>; in a query or a form.
_NAMED_TOKEN = lazy(
    rb"(?i:" + _TOKEN_NAME.encode() + rb""")(?:(?:\\?["']|&quot;)?\s{0,9}[:=]\s{0,9}(?:\\?["']|&quot;)"""
    rb"""|["']?\s{1,9}(?:content|value)=["']?|=)(?:Bearer )?""" + _VALUE
)
_BEFORE_NAME = lazy(rb"(?i)(?:" + _PLACE_IN_A_LIST.encode() + rb")[a-z_-]{0,10}$")
_JWT = lazy(rb"eyJ[\w-]{8,4096}+\.[\w-]{8,8192}+\.([\w-]{16,4096}+)")
_RUN = lazy(rb"[\w-]{12,}+")  # a part of a token, between its dots and other marks
_MOST_KNOWN = 100_000


def _looks_random(value: bytes) -> bool:
    return bool(re.search(rb"\d", value) and re.search(rb"[A-Za-z]", value)) or (len(value) >= 20 and value.isalnum())


class Redactor:
    """Takes a session's secrets out of HTTP messages. A token that it has met once, it knows wherever it stands.

    A token becomes as many x's. A replayed script then sends those, and so finds the request as it was recorded.
    """

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._known: set[bytes] = set()
        self.learn(secrets)

    def learn(self, secrets: Iterable[str]) -> None:
        for secret in secrets:
            self._learn(secret.encode(errors="surrogateescape"))

    def _learn(self, secret: bytes) -> None:
        if len(self._known) < _MOST_KNOWN:
            self._known.update(
                _RUN.findall(secret + b" " + unquote(secret.decode("latin-1"), "latin-1").encode("latin-1"))
            )

    def head(self, head: bytes) -> bytes:
        is_request = not head.startswith(b"HTTP/")

        def kept(line: re.Match[bytes]) -> bytes:
            name, value = line[1].strip().lower(), line[2]
            if name in (b"cookie", b"set-cookie"):
                self._learn_cookies(value, only_first=name != b"cookie")
            elif _SECRET_HEADER.search(name) and _looks_random(value):
                self._learn(value)
            is_plain = _PLAIN_IN_REQUEST.fullmatch(name) if is_request else not _SECRET_HEADER.search(name)
            return line[0] if is_plain else b""

        return self.text(_HEADER.sub(kept, head))

    def _learn_cookies(self, header: bytes, *, only_first: bool) -> None:
        """Other cookies may hold what a page shows too, such as the id of the last product that was seen."""
        for pair in header.split(b";")[: 1 if only_first else None]:
            name, _, value = pair.partition(b"=")
            if (_SESSION_COOKIE.search(name) or b"httponly" in header.lower()) and _looks_random(value):
                self._learn(value)

    def text(self, text: bytes) -> bytes:
        for named in _NAMED_TOKEN.finditer(text):
            if _looks_random(named[1]) and not _BEFORE_NAME.search(text[max(named.start() - 20, 0) : named.start()]):
                self._learn(named[1])
        for signed in _JWT.finditer(text):
            self._learn(signed[1])  # without its signature, it opens nothing
        return _RUN.sub(lambda run: b"x" * len(run[0]) if run[0] in self._known else run[0], text)

    def url(self, url: str) -> str:
        return self.text(url.encode()).decode()

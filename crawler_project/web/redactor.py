"""Takes a session's secrets out of HTTP messages."""

import re
from collections.abc import Iterable
from hashlib import shake_256
from urllib.parse import unquote_to_bytes

from crawler_project.web.patterns import lazy
from crawler_project.web.secrets import PLACE_IN_A_LIST, TOKEN_NAME, looks_random

_HEADER = lazy(rb"(?<=\n)([^:\r\n]+):([^\n]*)\n")
# A script may send a token under any name, so a request keeps only the headers that are known to hold none.
_PLAIN_IN_REQUEST = lazy(
    rb"host|accept.*|user-agent|referer|origin|content-.*|range|if-.*|connection|cache-control|pragma|sec-.*"
    rb"|upgrade-insecure-requests|access-control-request-.*|x-requested-with"
)
_SECRET_HEADER = lazy(rb"cookie|authoriz|authentication-info|[cx]srf|" + TOKEN_NAME.encode())
_SESSION_COOKIE = lazy(rb"sess|sid|auth|token|jwt|login|remember|[cx]srf", re.I)
_NAME = rb"(?i:%b|[cx]srf|nonce|sess(?:ion)?[-_]?key|(?<![a-z])sid|formhash|authorization)" % TOKEN_NAME.encode()
_VALUE, _QUOTE = rb"(?:Bearer )?([\w.~+/%=-]{8,4096}+)", rb"""(?:\\?["']|&quot;)"""
# In JSON and scripts, or in a query or a form.
_NAMED_TOKEN = lazy(rb"(?:%b(?:%b?\s{0,9}[:=]\s{0,9}%b|%b,\s?%b|=)|[?&;]key=)%b" % (_NAME, *[_QUOTE] * 4, _VALUE))
_FIELD = lazy(rb"<(?:input|meta)\s[^<>]{0,5000}+", re.I)
_FIELDS_NAME = lazy(rb"""\s(?:name|id)=["']?[\w-]{0,50}?%b""" % _NAME)
_FIELDS_VALUE = lazy(rb"""\s(?:value|content)=["']?%b""" % _VALUE)
_BEFORE_NAME = lazy(rb"(?i)(?:%b)[a-z_-]{0,10}$" % PLACE_IN_A_LIST.encode())
_JWT = lazy(rb"eyJ[\w-]{8,4096}+\.[\w-]{8,8192}+\.([\w-]{16,4096}+)")
_RUN = lazy(rb"[\w-]{8,}+")  # a part of a token, between its dots and other marks
_LONG_RUN = 12  # characters; a shorter part is hidden only if it looks random, since it may be a word
_MASK = b"xxxx"
_MOST_KNOWN = 100_000


class Redactor:
    """Once it has seen a token, it replaces that token wherever it occurs.

    Each token has its own placeholder. A replayed script sends the placeholder, and so matches the recorded request.
    """

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._known: set[bytes] = set()
        self.learn(secrets)

    def learn(self, secrets: Iterable[str]) -> None:
        for secret in secrets:
            self._learn(secret.encode(errors="surrogateescape"))

    def _learn(self, secret: bytes) -> None:
        runs = _RUN.findall(b"%b %b" % (secret, unquote_to_bytes(secret))) if len(self._known) < _MOST_KNOWN else []
        self._known.update(run for run in runs if (len(run) >= _LONG_RUN or looks_random(run)) and run[:4] != _MASK)

    def head(self, head: bytes) -> bytes:
        is_request = not head.startswith(b"HTTP/")

        def kept(line: re.Match[bytes]) -> bytes:
            name, value = line[1].strip().lower(), line[2]
            if name in (b"cookie", b"set-cookie"):
                self._learn_cookies(value, only_first=name != b"cookie")
            elif _SECRET_HEADER.search(name) and looks_random(value):
                self._learn(value)
            is_plain = _PLAIN_IN_REQUEST.fullmatch(name) if is_request else not _SECRET_HEADER.search(name)
            return line[0] if is_plain else b""

        return self.text(_HEADER.sub(kept, head))

    def _learn_cookies(self, header: bytes, *, only_first: bool) -> None:
        """Learns only session cookies. Others may hold text that pages show too, such as a product's id."""
        for pair in header.split(b";")[: 1 if only_first else None]:
            name, _, value = pair.partition(b"=")
            if (_SESSION_COOKIE.search(name) or b"httponly" in header.lower()) and looks_random(value):
                self._learn(value)

    def text(self, text: bytes) -> bytes:
        for named in _NAMED_TOKEN.finditer(text):
            if looks_random(named[1]) and not _BEFORE_NAME.search(text[max(named.start() - 20, 0) : named.start()]):
                self._learn(named[1])
        for field in filter(_FIELDS_NAME.search, _FIELD.findall(text)):
            for value in filter(looks_random, _FIELDS_VALUE.findall(field)):
                self._learn(value)
        for signed in _JWT.finditer(text):
            self._learn(signed[1])  # the signature; a JWT is useless without it
        return _RUN.sub(lambda run: _stand_in(run[0]) if run[0] in self._known else run[0], text)

    def url(self, url: str) -> str:
        return self.text(url.encode()).decode()


def _stand_in(token: bytes) -> bytes:
    """Of the same length, so that no Content-Length changes. Too few digits are kept to confirm a guess."""
    return (_MASK + shake_256(token).hexdigest(2 if len(token) < _LONG_RUN else 3).encode()).ljust(len(token), b"x")

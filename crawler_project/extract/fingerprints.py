"""Fingerprints by which two pages are the same to a reader. Each takes a time that grows only with the size."""

import re
from collections.abc import Iterable
from hashlib import blake2b
from html import escape
from urllib.parse import quote, unquote

from crawler_project.policy.account import is_sign_in_url
from crawler_project.web import urls
from crawler_project.web.markup import whole
from crawler_project.web.patterns import lazy

UNTIL_LANDED = "to "  # marks a redirect's provisional fingerprint, until its target has been fetched
_READ = 2_000_000  # bytes of a page
_UNSEEN = whole("script", "style", "noscript").encode()
_MARKUP = lazy(_UNSEEN + rb"|<[^>]*+>?", re.I | re.S)
_MARKUP_AND_LINKS = lazy(_UNSEEN + rb"|<a\s[^>]*+>?[^<]*+|<[^>]*+>?", re.I | re.S)
_NUMBERED_WORD = lazy(rb"(?<![\w-])(?=[\w-]*\d)[\w-]++")  # a time, a count or a request's id
_WAY_BACK = lazy(r"next|return|redir|continue|service|back|goto|from|dest|refer|target|state|url|uri", re.I)


def words_of(body: bytes) -> list[bytes]:
    """What lies between a page's tags, in the page's own encoding."""
    return _MARKUP.sub(b" ", body[:_READ]).split()


def _digest(*parts: bytes) -> str:
    return blake2b(b"\0".join(parts), digest_size=12).hexdigest()


def of_notice(body: bytes, url: str, title: str | None, *, numbers: bool) -> str:
    """A fingerprint of a page's title and text, without its own path. Words with digits count only with `numbers`."""
    text, title = _MARKUP.sub(b" ", body[:_READ]), title or ""
    target = urls.split(url)[2]
    for path in (target, target.partition("?")[0]):
        for spelling in (path, unquote(path), escape(path), quote(path, safe="")):
            text, title = text.replace(spelling.encode(), b""), title.replace(spelling, "")
    text = text.replace(b"/", b"")  # as on the home page, whose path that is
    return _digest(title.replace("/", "").encode(), *(text if numbers else _NUMBERED_WORD.sub(b"", text)).split())


def of_redirect(source: str, target: str) -> str:
    """A fingerprint of the target. A login page's query is ignored, since it only holds the return address."""
    place, _, query = target.partition("?")
    path = unquote(source.partition("?")[0].split("/", 3)[3])
    pairs = (pair.partition("=") for pair in query.split("&"))
    way_back = any(_WAY_BACK.search(name) and f"/{path}" in unquote(unquote(value)) for name, _, value in pairs)
    if not query or way_back or is_sign_in_url(place):
        return _digest(place.encode())
    return UNTIL_LANDED + _digest(target.encode())


def of_content(body: bytes, other_links: Iterable[str]) -> str:
    """A fingerprint of the text outside links, plus `other_links`. With no such text, of every byte."""
    words = _MARKUP_AND_LINKS.sub(b" ", body).split() if len(body) <= _READ else None
    return _digest(*words, *map(str.encode, other_links)) if words else _digest(body)

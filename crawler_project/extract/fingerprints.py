"""Fingerprints by which two pages are the same to a reader. Each takes a time that grows only with the size."""

import re
from collections.abc import Iterable, Iterator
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
_NO_TEXT = lazy(
    whole("script", "style", "textarea", "select") + r"|<a\s[^>]*+>?(?:<(?:span|bdi|b)\b[^>]*+>)*+[^<]*+|<[^>]*+>?",
    re.I | re.S,
)
_WORD = lazy(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")  # Chinese has no spaces
_STAMP = lazy(r"\b(?:\d\d?:\d\d:\d\d|\d\.\d{3,}|[0-9a-f]{16,})\b")  # of the moment at which a page was made
_NUMBERED_WORD = lazy(rb"(?<![\w-])(?=[\w-]*\d)[\w-]++")  # a time, a count or a request's id
_WAY_BACK = lazy(r"next|return|redir|continue|service|back|goto|from|dest|refer|target|state|url|uri", re.I)


def words_of(body: bytes) -> list[bytes]:
    """What lies between a page's tags, in the page's own encoding."""
    return _MARKUP.sub(b" ", body[:_READ]).split()


def runs_of(html: str, *, numbers: bool) -> Iterator[tuple[str, ...]]:
    """Every three words in a row, outside links and the fields of forms."""
    # Most blocks are the white space between two tags.
    for block in filter(str.strip, _STAMP.sub(" ", _NO_TEXT.sub("\0", html)).split("\0")):
        words = _WORD.findall(block)
        words = words if numbers else [word for word in words if not word.isdigit()]
        if len(words) > 2:
            yield from zip(words, words[1:], words[2:], strict=False)
        elif words:
            yield tuple(words)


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

"""Reading Scrapy's headers."""

from collections.abc import Iterable
from functools import cache, lru_cache
from hashlib import pbkdf2_hmac, sha256

from scrapy.http import Headers


@cache
def _key(name: str) -> bytes:
    return name.title().encode()


def header_text(headers: Headers, name: str) -> str:
    """The last value, each byte one Latin-1 character, so that none can fail; empty if it is absent."""
    values = dict.get(headers, _key(name))  # Headers.get costs ten times as much, and this runs often
    return values[-1].decode("latin-1") if values else ""


def declared_length(headers: Headers) -> int:
    """-1 if there is none."""
    declared = header_text(headers, "Content-Length")
    return int(declared) if declared.isdecimal() and len(declared) < 19 else -1


def as_pairs(headers: Headers) -> list[tuple[str, str]]:
    return [(name.decode("latin-1"), v.decode("latin-1")) for name, values in dict.items(headers) for v in values]


def as_headers(pairs: Iterable[tuple[str, str]]) -> Headers:
    headers = Headers()
    for name, value in pairs:
        headers.appendlist(name.encode("latin-1"), value.encode("latin-1"))
    return headers


def variant_of(vary: Iterable[str], sent: Headers) -> str | None:
    """A digest of the request's headers that a response's `Vary` names. Bodies are stored unpacked."""
    if not vary:
        return None
    names = sorted({name.strip().title() for value in vary for name in value.split(",")} - {"", "Accept-Encoding"})
    values = [b",".join(sent.getlist(name.encode("latin-1", "replace"))) for name in names]
    parts = (
        _slow_digest(value) if name == "Authorization" else value for name, value in zip(names, values, strict=True)
    )
    return sha256(b"\n".join(parts)).hexdigest()[:16] if names else None


@lru_cache(maxsize=64)
def _slow_digest(secret: bytes) -> bytes:
    """A quick one would let a reader of the catalogue try out passwords."""
    return pbkdf2_hmac("sha256", secret, b"sitecrawl variant", 200_000)

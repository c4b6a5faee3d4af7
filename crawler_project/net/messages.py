"""Helpers to read Scrapy's headers, and to build its responses from a `Reply`."""

from collections.abc import Iterable
from functools import cache, lru_cache
from hashlib import pbkdf2_hmac, sha256

from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from scrapy.settings import BaseSettings

from crawler_project.config.table import DEFAULTS
from crawler_project.net.context import Reply
from crawler_project.web.media import declared_type

_PLUG_INS = ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "EXTENSIONS", "HTTPCACHE_ENABLED")


@cache
def _key(name: str) -> bytes:
    return name.title().encode()


def header_text(headers: Headers, name: str) -> str:
    """The header's last value, or "" if it is absent. Decoded as Latin-1, which cannot fail."""
    values = dict.get(headers, _key(name))  # Headers.get costs ten times as much, and this runs often
    return values[-1].decode("latin-1") if values else ""


def has_header(headers: Headers, name: bytes) -> bool:
    """`name` is in title case, as Headers keeps it. `in` would work that out again."""
    return dict.__contains__(headers, name)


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
    """A fast hash would let anyone who can read the catalogue guess the password by brute force."""
    return pbkdf2_hmac("sha256", secret, b"sitecrawl variant", 200_000)


def plug_ins_see_responses(settings: BaseSettings) -> bool:
    return any(map(settings.get, _PLUG_INS))


def as_response(url: str, reply: Reply, with_bytes: bool, flags: list[str] | None = None) -> Response:
    """A body on disk stays there, unless it is asked for `with_bytes` and is not huge."""
    stays_on_disk = reply.body.file and not (with_bytes and reply.body.size <= DEFAULTS["DOWNLOAD_MAXSIZE"])
    body = b"" if stays_on_disk else reply.body.read()
    kind = _response_class(declared_type(header_text(reply.headers, "Content-Type")))
    response = kind(url, status=reply.status, body=body, flags=flags)
    response.headers = reply.headers
    return response


@lru_cache(maxsize=256)
def _response_class(media: str) -> type[Response]:
    return responsetypes.from_mimetype(media) if media else Response

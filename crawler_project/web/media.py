"""Media types: reading Content-Type, sniffing what it leaves open, and matching ACCEPT_TYPE."""

import fnmatch
import re
from collections.abc import Iterable

HTML = ("text/html", "application/xhtml+xml")
CSS = "text/css"
SVG = "image/svg+xml"
SCRIPT = "text/javascript"
WEB_MANIFEST = "application/manifest+json"
UNKNOWN = "application/octet-stream"
SNIFF_BYTES = 1445  # the MIME Sniffing Standard's "resource header"

_OFFICE, _OPEN = "application/vnd.openxmlformats-officedocument", "application/vnd.oasis.opendocument"
# By group of ACCEPT_TYPE, the types that a file name's extension stands for.
NAMED = {
    "documents": {
        "pdf": "application/pdf", "docx": f"{_OFFICE}.wordprocessingml.document",
        "xlsx": f"{_OFFICE}.spreadsheetml.sheet", "pptx": f"{_OFFICE}.presentationml.presentation",
        "doc": "application/msword", "xls": "application/vnd.ms-excel",
        "ppt": "application/vnd.ms-powerpoint", "odt": f"{_OPEN}.text", "ods": f"{_OPEN}.spreadsheet",
        "odp": f"{_OPEN}.presentation", "rtf": "application/rtf", "epub": "application/epub+zip", "txt": "text/plain",
        "md": "text/markdown", "csv": "text/csv",
    },
    "media": {
        "mp4": "video/mp4", "webm": "video/webm", "mkv": "video/x-matroska", "mov": "video/quicktime",
        "avi": "video/x-msvideo", "flv": "video/x-flv", "mp3": "audio/mpeg", "m4a": "audio/mp4", "ogg": "audio/ogg",
        "wav": "audio/wav", "flac": "audio/flac", "vtt": "text/vtt",
    },
    "archives": {
        "zip": "application/zip", "gz": "application/gzip", "tgz": "application/gzip", "tar": "application/x-tar",
        "bz2": "application/x-bzip2", "xz": "application/x-xz", "zst": "application/zstd",
        "7z": "application/x-7z-compressed", "rar": "application/vnd.rar", "iso": "application/x-iso9660-image",
    },
}  # fmt: skip
DOCUMENTS = tuple(NAMED["documents"].values())
GROUPS = {
    "default": ("text/html", "image/*", "text/css", "text/javascript", "font/*"),
    "documents": DOCUMENTS,
    "media": ("video/*", "audio/*", "text/vtt", "application/ogg"),
    "archives": tuple(dict.fromkeys(NAMED["archives"].values())),
}

_GENERIC = ("", UNKNOWN, "binary/octet-stream", "application/unknown", "unknown/unknown", "*/*")
_TYPE = re.compile(r"[\w!#$&^.+*-]{1,100}/[\w!#$&^.+*-]{1,100}", re.A)
_ALIASES = {
    "application/javascript": SCRIPT, "application/x-javascript": SCRIPT, "application/ecmascript": SCRIPT,
    "text/ecmascript": SCRIPT, "text/x-javascript": SCRIPT, "image/jpg": "image/jpeg", "image/pjpeg": "image/jpeg",
    "image/vnd.microsoft.icon": "image/x-icon", "image/x-png": "image/png", "image/x-ms-bmp": "image/bmp",
    "application/font-woff": "font/woff", "application/x-font-woff": "font/woff",
    "application/font-woff2": "font/woff2", "application/x-font-woff2": "font/woff2",
    "application/x-font-ttf": "font/ttf", "application/x-font-truetype": "font/ttf",
    "application/font-sfnt": "font/ttf", "application/x-font-otf": "font/otf",
    "application/x-font-opentype": "font/otf", "application/vnd.ms-fontobject": "font/eot",
    "text/xml": "application/xml",
}  # fmt: skip
_SIGNATURES = [(re.compile(pattern, re.S), media) for pattern, media in (
    (rb"\x89PNG\r\n\x1a\n", "image/png"), (rb"\xff\xd8\xff", "image/jpeg"), (rb"GIF8[79]a", "image/gif"),
    (rb"RIFF....WEBPVP", "image/webp"), (rb"....ftypavi[fs]", "image/avif"), (rb"BM....\0\0\0\0", "image/bmp"),
    (rb"\0\0[\x01\x02]\0[^\0]\0", "image/x-icon"), (rb"wOFF", "font/woff"), (rb"wOF2", "font/woff2"),
    (rb"OTTO\0", "font/otf"), (rb"\0\x01\0\0\0", "font/ttf"), (rb"ttcf\0", "font/collection"),
    (rb".{8}[\0-\x02]\0[\x01\x02]\0.{22}LP", "font/eot"), (rb"%PDF-", "application/pdf"),
    (rb"PK\x03\x04", "application/zip"), (rb"\x1f\x8b\x08", "application/gzip"),
)]  # fmt: skip
_PROLOGUE = rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?"
_SVG_START = re.compile(_PROLOGUE + rb"(?:(?><!--.*?-->)\s*|<!doctype svg[^>]*>\s*)*<svg[\s>]", re.I | re.S)
_HTML_START = re.compile(
    _PROLOGUE + rb"<(?:!--|(?:!doctype html|html|head|script|iframe|h1|div|font|table|a|style|title|b|body|br|p"
    rb"|meta|link|frameset|img|ul)[\s>])",
    re.I,
)
_TEXT_ASSETS = {"css": CSS, "js": SCRIPT, "mjs": SCRIPT}


def declared_type(content_type: str) -> str:
    """The bare media type under its usual name; empty if the value names none."""
    named = content_type.partition(";")[0].rpartition(",")[2].strip().lower()
    match = _TYPE.match(named)
    return _ALIASES.get(match[0], match[0]) if match else ""


def needs_sniffing(declared: str, *, asset: bool) -> bool:
    """Browsers show an image whatever it is labelled, and servers label unknown files as text."""
    return declared in _GENERIC or (asset and declared in ("text/plain", "text/html"))


def media_type(declared: str, body: bytes, url: str, *, asset: bool) -> str:
    """What the body is, given at least its first SNIFF_BYTES."""
    if not needs_sniffing(declared, asset=asset):
        return declared
    head = body[:SNIFF_BYTES]
    for signature, media in _SIGNATURES:
        if signature.match(head):
            return media
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        head = head.decode("utf-16", "ignore").encode()
    if _SVG_START.match(head):
        return SVG
    if _HTML_START.match(head):
        return "text/plain" if declared == "text/plain" else HTML[0]
    extension = url.partition("?")[0].rpartition(".")[2].lower()
    if extension in _TEXT_ASSETS:
        return _TEXT_ASSETS[extension]
    if declared in _GENERIC and extension in ("html", "htm") and b"\0" not in head:
        return HTML[0]
    return UNKNOWN if declared in _GENERIC else declared


class TypeRule:
    """Which media types are kept. Patterns may hold `*`."""

    def __init__(self, patterns: Iterable[str]) -> None:
        names = [_ALIASES.get(pattern, pattern) for pattern in map(str.lower, patterns)]
        if HTML[0] in names:
            names.append(HTML[1])
        self._pattern = re.compile("|".join(map(fnmatch.translate, names)))

    def keeps(self, media: str) -> bool:
        return self._pattern.match(media) is not None

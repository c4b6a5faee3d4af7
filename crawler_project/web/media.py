"""Media types: reading Content-Type, sniffing what it leaves open, and matching ACCEPT_TYPE."""

import fnmatch
import re
from collections.abc import Iterable
from functools import lru_cache

HTML = ("text/html", "application/xhtml+xml")
CSS = "text/css"
SVG = "image/svg+xml"
SCRIPT = "text/javascript"
JSON = "application/json"
WEB_MANIFEST = "application/manifest+json"
UNKNOWN = "application/octet-stream"
PICTURE_ENDING = "png|jpe?g|gif|webp|avif|svg|PNG|JPE?G|GIF"  # a pattern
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
DOCUMENTS = tuple(NAMED["documents"].values())  # also those that cannot be read, such as DOC, so they are reported
DOCUMENT_TYPES = (*DOCUMENTS, "text/x-markdown")  # with a name that earlier catalogues hold
GROUPS = {
    "default": ("text/html", "image/*", "text/css", "text/javascript", "font/*"),
    "documents": DOCUMENTS,
    "media": ("video/*", "audio/*", "text/vtt", "application/ogg"),
    "archives": tuple(dict.fromkeys(NAMED["archives"].values())),
}

BY_EXTENSION = {extension: kind for group in NAMED.values() for extension, kind in group.items()}
GZIP, TAR, ZIP = "application/gzip", "application/x-tar", "application/zip"
SOME_OFFICE = _OFFICE  # a Word, Excel or PowerPoint file whose first bytes do not tell which
OFFICE_PARTS = {"word/": BY_EXTENSION["docx"], "xl/": BY_EXTENSION["xlsx"], "ppt/": BY_EXTENSION["pptx"]}

_GENERIC = (
    "", UNKNOWN, "binary/octet-stream", "application/unknown", "unknown/unknown", "*/*", "application/force-download",
    "application/x-download", "application/download", "application/x-msdownload", "application/binary",
    "application/octetstream", "application/save-as",
)  # fmt: skip
_DOUBTED = ("text/html", "text/plain", ZIP, TAR)  # what servers give to any download, or to any container
_OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_OWN_TYPE = re.compile(rb"PK\x03\x04.{26}mimetype(application/[\w.+-]{1,80}?)PK\x03\x04", re.S)  # OpenDocument, EPUB
_OFFICE_PART = re.compile(rb"PK\x03\x04.{26}(word/|xl/|ppt/)", re.S)
_ANY_OFFICE_PART = re.compile(rb"PK\x03\x04.{26}(?:\[Content_Types\]|_rels/|docProps/)", re.S)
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
    "text/xml": "application/xml", "application/x-gzip": GZIP, "application/x-compressed-tar": GZIP,
    "application/x-gtar-compressed": GZIP, "application/x-gtar": TAR, "application/x-zip-compressed": ZIP,
    "application/x-rar-compressed": "application/vnd.rar", "application/x-pdf": "application/pdf",
    "text/rtf": "application/rtf", "text/x-markdown": "text/markdown", "application/csv": "text/csv",
}  # fmt: skip
_SIGNATURES = [(re.compile(pattern, re.S), media) for pattern, media in (
    (rb"\x89PNG\r\n\x1a\n", "image/png"), (rb"\xff\xd8\xff", "image/jpeg"), (rb"GIF8[79]a", "image/gif"),
    (rb"RIFF....WEBPVP", "image/webp"), (rb"....ftypavi[fs]", "image/avif"), (rb"BM....\0\0\0\0", "image/bmp"),
    (rb"\0\0[\x01\x02]\0[^\0]\0", "image/x-icon"), (rb"wOFF", "font/woff"), (rb"wOF2", "font/woff2"),
    (rb"OTTO\0", "font/otf"), (rb"\0\x01\0\0\0", "font/ttf"), (rb"ttcf\0", "font/collection"),
    (rb".{8}[\0-\x02]\0[\x01\x02]\0.{22}LP", "font/eot"), (rb"%PDF-", "application/pdf"),
    (rb"PK\x03\x04", "application/zip"), (rb"\x1f\x8b\x08", "application/gzip"),
    (rb"Rar!\x1a\x07", "application/vnd.rar"), (rb"7z\xbc\xaf\x27\x1c", "application/x-7z-compressed"),
    (rb"\xfd7zXZ\0", "application/x-xz"), (rb"BZh[1-9]1AY&SY", "application/x-bzip2"),
    (rb"\{\\rtf1", "application/rtf"),
    (rb"....ftyp(?:isom|mp4[12])", "video/mp4"), (rb"ID3[\x02-\x04]\0", "audio/mpeg"),
)]  # fmt: skip
_PROLOGUE = rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?"
_SVG_START = re.compile(_PROLOGUE + rb"(?:(?><!--.*?-->)\s*|<!doctype svg[^>]*>\s*)*<svg[\s>]", re.I | re.S)
_HTML_START = re.compile(
    _PROLOGUE + rb"<(?:!--|(?:!doctype html|html|head|script|iframe|h1|div|font|table|a|style|title|b|body|br|p"
    rb"|meta|link|frameset|img|ul)[\s>])",
    re.I,
)
_TEXT_ASSETS = {"css": CSS, "js": SCRIPT, "mjs": SCRIPT}


@lru_cache(maxsize=256)
def declared_type(content_type: str) -> str:
    """The bare media type under its usual name; empty if the value names none."""
    named = content_type.partition(";")[0].rpartition(",")[2].strip().lower()
    match = _TYPE.match(named)
    return _ALIASES.get(match[0], match[0]) if match else ""


def needs_sniffing(declared: str, *, asset: bool) -> bool:
    """Browsers show an image whatever it is labelled, and servers label unknown files as text."""
    return declared in _GENERIC or (asset and declared in ("text/plain", "text/html"))


def is_certain(declared: str, *, asset: bool) -> bool:
    """Whether the first bytes can tell nothing more."""
    return not (needs_sniffing(declared, asset=asset) or declared in _DOUBTED)


def _download(declared: str, head: bytes, url: str, name: str) -> str | None:
    """What a document or an archive is, by its first bytes and the name that it was given."""
    given = BY_EXTENSION.get(name.rpartition(".")[2].lower())
    named = given or BY_EXTENSION.get(url.partition("?")[0].rpartition(".")[2].lower())
    if head.startswith(_OLD_OFFICE):
        return named if named in DOCUMENTS else BY_EXTENSION["doc"]
    if head.startswith(b"PK\x03\x04"):
        if own := _OWN_TYPE.match(head):
            return own[1].decode()
        if part := _ANY_OFFICE_PART.search(head) and _OFFICE_PART.search(head):
            return OFFICE_PARTS[part[1].decode()]
        return named if named in DOCUMENTS else SOME_OFFICE if _ANY_OFFICE_PART.match(head) else ZIP
    signed = next((media for signature, media in _SIGNATURES if signature.match(head.lstrip(b"\r\n"))), None)
    if signed or _HTML_START.match(head):
        return signed if signed in BY_EXTENSION.values() else None
    return named if declared in _GENERIC else given if declared.startswith("text/") else None


def media_type(declared: str, body: bytes, url: str, *, asset: bool, name: str = "") -> str:
    """What the body is, given at least its first SNIFF_BYTES. `name` is that of its Content-Disposition."""
    if is_certain(declared, asset=asset):
        return declared
    head = body[:SNIFF_BYTES]
    if not (head.startswith(b"<") and declared == HTML[0]) and (kind := _download(declared, head, url, name)):
        return kind
    if not needs_sniffing(declared, asset=asset):
        return declared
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


def is_published_gzip(declared: str, name: str) -> bool:
    """Whether `Content-Encoding: gzip` may only describe a file that is gzip itself."""
    return declared == GZIP or (name.lower().endswith((".gz", ".tgz")) and declared in (*_GENERIC, TAR))


class TypeRule:
    """Which media types are kept. Patterns may hold `*`."""

    def __init__(self, patterns: Iterable[str]) -> None:
        names = [_ALIASES.get(pattern, pattern) for pattern in map(str.lower, patterns)]
        if HTML[0] in names:
            names.append(HTML[1])
        self._pattern = re.compile("|".join(map(fnmatch.translate, names)))

    def keeps(self, media: str) -> bool:
        if media == SOME_OFFICE:
            return any(map(self.keeps, OFFICE_PARTS.values()))
        return self._pattern.match(media) is not None

"""Character encodings, found and named as browsers do (the WHATWG Encoding Standard)."""

import re
from functools import lru_cache

from frostwork import encoding as whatwg

_CHARSET = re.compile(r"""charset\s*+=\s*+["']?\s*+([^\s"';,]+)""", re.I)
_UTF_LABEL = re.compile(rb"""(?:charset|encoding)\s*=[\s"']*(?:utf|unicode|x-unicode|ucs-2)""", re.I)
_CSS_CHARSET = re.compile(rb'@charset "([^"]{1,40})";')
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w-]{1,40})""")
_LOCAL = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "cp1252")
# Pages in these encodings send their queries in UTF-8.
_SENT_AS_UTF8 = ("utf-8", "utf-16le", "utf-16be", "replacement")


def charset_of(content_type: str) -> str | None:
    """The encoding that a Content-Type value names, if browsers know it."""
    match = _CHARSET.search(content_type)
    return whatwg.resolve_label(match[1]) if match else None


def html_encoding(body: bytes, content_type: str = "", url: str | None = None) -> str:
    """By BOM, then header, then `<meta>`, then detection."""
    if body[-5:].lower() == b"<meta":  # frostwork panics at a page that is cut off just there
        body += b">"
    given = charset_of(content_type)
    found = whatwg.detect_encoding(body, given, url=url)
    # Plain ASCII gives detection nothing to go on, but `&#233;` in a query still needs an encoding.
    undeclared = found == "UTF-8" and not given and body.isascii() and not _UTF_LABEL.search(body)
    return "windows-1252" if undeclared else found


def decode(body: bytes, encoding: str) -> str:
    return whatwg.decode(body, encoding).removeprefix("\ufeff")


def decode_html(body: bytes, content_type: str = "", url: str | None = None) -> str:
    return decode(body, html_encoding(body, content_type, url))


def local_encoding(text: bytes) -> str | None:
    """Python's name for the encoding of a file or a name that declares none; None if it is not text.

    On a line or two, a detector that may choose any encoding takes Chinese for Russian or Korean.
    """
    import chardet  # most crawls have no need of it

    return chardet.detect(text, include_encodings=_LOCAL, max_bytes=len(text) + 1)["encoding"]


def css_encoding(body: bytes, content_type: str = "") -> str:
    """By BOM, then header, then `@charset`, then detection."""
    return _declared_or_detected(body, charset_of(content_type), _CSS_CHARSET)


def xml_encoding(body: bytes) -> str:
    """By BOM, then the declaration, then detection."""
    return _declared_or_detected(body, None, _XML_ENCODING)


def _declared_or_detected(body: bytes, given: str | None, declaration: re.Pattern[bytes]) -> str:
    if bom := whatwg.bom_encoding(body):
        return bom[0]
    if given:
        return given
    if (match := declaration.match(body)) and (name := whatwg.resolve_label(match[1].decode("latin-1"))):
        # A declaration that reads as ASCII cannot be in UTF-16.
        return "UTF-8" if name.lower().startswith("utf-16") else name
    try:
        body.decode()
    except UnicodeDecodeError:
        return whatwg.autodetect_encoding(body)
    return "UTF-8"


def encode_query(query: str, encoding: str) -> str:
    """`query` with its non-ASCII characters escaped in the encoding of the page that holds it."""
    if encoding.lower() in _SENT_AS_UTF8:
        return query
    # The standard's GBK decodes as GB18030 but encodes only its two-byte part.
    codec = "gbk" if encoding.lower() == "gbk" else whatwg.codec_name(encoding) or "utf-8"
    return re.sub(r"[^\x00-\x7f]", lambda match: _escaped(match[0], codec), query)


@lru_cache(maxsize=4096)
def _escaped(char: str, codec: str) -> str:
    if char == "€" and codec == "gbk":
        return "%80"
    try:
        data = char.encode(codec)
    except UnicodeEncodeError:
        return f"%26%23{ord(char)}%3B"
    return "".join(chr(b) if 0x20 < b < 0x7F and b not in b"\"#<>'" else f"%{b:02X}" for b in data)


def codec_of(encoding: str) -> str:
    """Browsers read GBK as GB18030, which has every character."""
    return "gb18030" if encoding == "GBK" else whatwg.codec_name(encoding) or "utf-8"

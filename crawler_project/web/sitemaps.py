"""Sitemaps as sites really serve them: XML, indexes, feeds, plain text; gzipped or malformed."""

import html
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from crawler_project.web.compression import gunzip
from crawler_project.web.encoding import decode, xml_encoding

# An XML parser stops, or drops text, at the bare ampersands, stray prologues and unclosed tags of
# real sitemaps. Scanning for tags loses nothing to them, and expands no entities.
_TOKEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<(/?)(?:([\w-]{1,40}):)?(url|sitemap|item|entry|loc|lastmod|link)\b([^<>]*)>"
    r"\s*(?:<!\[CDATA\[(.*?)(?:\]\]>|\Z)|([^<]*))",
    re.I | re.S,
)
_ROOT = re.compile(r"<(?:[\w-]{1,40}:)?(urlset|sitemapindex|rss|feed|url|sitemap)[\s>]", re.I)
_HREF = re.compile(r"""\bhref\s*=\s*["']([^"']*)""")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_EXTENSIONS = ("image", "video", "news", "xhtml", "atom")


class Entry(NamedTuple):
    location: str
    is_sitemap: bool = False
    lastmod: float | None = None


def sitemap_entries(body: bytes, max_size: int) -> Iterator[Entry]:
    """Raises `compression.TooLarge` if a gzipped sitemap unpacks to more than `max_size`."""
    if body.startswith(b"\x1f\x8b"):
        body = gunzip(body, max_size)
    text = decode(body, xml_encoding(body))
    if root := _ROOT.search(text):
        return _xml_entries(text[root.start() :], root[1].lower())
    if text.lstrip().startswith("<"):
        return iter(())  # a site's "not found" page
    lines = map(str.strip, text.splitlines())
    return (Entry(line) for line in lines if line.lower().startswith(("http://", "https://")))


def _xml_entries(text: str, root: str) -> Iterator[Entry]:
    address_tag = "link" if root in ("rss", "feed") else "loc"
    location, lastmod, is_sitemap = "", None, root == "sitemapindex"
    for match in _TOKEN.finditer(text):
        closing, prefix, tag, attributes, cdata, content = match.groups("")
        tag = tag.lower()
        if not tag or prefix.lower() in _EXTENSIONS:
            continue
        boundary = tag in ("url", "sitemap", "item", "entry")
        if location and (boundary or (tag == address_tag and not closing)):
            yield Entry(location, is_sitemap, lastmod)
            location, lastmod = "", None
        if closing:
            continue
        if boundary:
            lastmod, is_sitemap = None, tag == "sitemap" or root == "sitemapindex"
        elif tag == "lastmod":
            lastmod = _timestamp((cdata or content).strip())
        elif tag == address_tag:
            href = _HREF.search(attributes)
            location = (cdata or _unescape(href[1] if href else content)).strip()
    if location:
        yield Entry(location, is_sitemap, lastmod)


def _unescape(text: str) -> str:
    """XML's entities only: HTML's would turn `&copy=1` into `©=1`."""
    return _ENTITY.sub(lambda match: html.unescape(match[0]), text)


def _timestamp(text: str) -> float | None:
    padding = {4: "-01-01", 7: "-01"}.get(len(text), "")
    try:
        moment = datetime.fromisoformat(text.replace("/", "-") + padding)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None

"""Sitemaps as sites really serve them: XML, indexes, feeds, plain text; gzipped or malformed."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from crawler_project.web.compression import gunzip
from crawler_project.web.encoding import decode, xml_encoding
from crawler_project.web.headers import moment_of

_CHUNK = 1 << 16
_DAY = 86_400
_LONGEST_DATE = 100  # characters; one date may be parsed again for any number of URLs
# What a recovering parser would drop or stop at: a bare ampersand, and a prologue that is not at the very start.
_SLOPPY = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z))|<\?xml\s[^>]*+>?|<!DOCTYPE[^>\[]*+(?:\[[^\]]*+\]?[^>]*+)?>?"
    r"|&(?!(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});)|[\x00-\x08\x0b\x0c\x0e-\x1f]",
    re.S | re.I,
)
# The parser spells out its namespace in every element's name.
_LONG_NAMESPACE = re.compile(r"""(xmlns[^\s=]{0,100}+\s*+=\s*+)(?:("[^"<]{200})[^"<]++|('[^'<]{200})[^'<]++)""")
_WRAPPING = "<wrap>" * 32  # so that neither a PHP warning nor a stray end tag ends the document
_ROOTS = ("urlset", "sitemapindex", "rss", "feed", "rdf")
_ADDRESSES = {
    "urlset": "loc",
    "sitemapindex": "loc",
    "url": "loc",
    "sitemap": "loc",
    "item": "link",
    "entry": "link",
    "channel": "link",
    "feed": "link",
}
_DATES = ("lastmod", "updated", "pubdate", "published", "date")  # the first that an entry has counts


class Entry(NamedTuple):
    location: str
    is_sitemap: bool = False
    lastmod: float | None = None


def sitemap_entries(body: bytes, max_size: int) -> Iterator[Entry]:
    """Raises `compression.TooLarge` if a gzipped sitemap unpacks to more than `max_size`."""
    if body.startswith(b"\x1f\x8b"):
        body = gunzip(body, max_size)
    text = decode(body, xml_encoding(body))
    if "<" in text and not text.lstrip().lower().startswith(("http://", "https://", "#")):
        return _xml_entries(text)
    lines = map(str.strip, text.splitlines())
    return (Entry(line) for line in lines if line.lower().startswith(("http://", "https://")))


def latest_meant(lastmod: float) -> float:
    """The latest moment that `lastmod` may mean: a date with no time covers the whole day, in any time zone."""
    return lastmod + 1.5 * _DAY if lastmod % _DAY == 0 else lastmod


def _xml_entries(text: str) -> Iterator[Entry]:
    reader = _Reader()
    from lxml import etree  # a process that reads only pages is smaller without it

    parser = etree.XMLParser(target=reader, recover=True, resolve_entities=False, no_network=True, huge_tree=True)
    text = _LONG_NAMESPACE.sub(r"\1\2\3", text)
    # The parser drops a prefix that was never declared, and an extension's <image:loc> would pass for a page.
    prefixes = list(set(re.findall(r"<(?!xml)([A-Za-z]\w{0,20}):", text, re.A)))[:100]
    declarations = "".join(f' xmlns:{prefix}="{prefix}"' for prefix in prefixes)
    text = f"<wrap{declarations}>{_WRAPPING}" + _SLOPPY.sub(
        lambda match: match[1] or ("&amp;" if match[0] == "&" else ""), text
    )
    for start in range(0, len(text), _CHUNK):
        parser.feed(text[start : start + _CHUNK].encode(errors="replace"))
        yield from reader.take()
    parser.close()
    yield from reader.take()


def _split(tag: str) -> tuple[str, str]:
    space, _, name = tag.rpartition("}")
    return space, name.lower()


class _Reader:
    """Takes the parser's events. An entry also ends where the next begins, since end tags go missing."""

    def __init__(self) -> None:
        self._found: list[Entry] = []
        self._space = self._kind = self._root = self._field = ""
        self._values: dict[str, str] = {}
        self._pieces: list[str] = []  # of the field's text
        self._foreign = 0  # depth within an extension's element, such as <image:image>

    def take(self) -> list[Entry]:
        found, self._found = self._found, []
        return found

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        space, name = _split(tag)
        if self._field:
            self._end_field()
        if not self._root and (name in _ROOTS or name in ("url", "sitemap")):
            self._root, self._space = name, space
        ours = space == self._space or (self._root == "rdf" and name in ("item", "channel"))
        if name in _ADDRESSES and self._root and ours:
            self.close()
            self._kind, self._space, self._foreign = name, space, 0
        elif self._foreign or not (ours or name in _DATES) or name in ("source", "image"):
            self._foreign += bool(self._kind)
        elif name == _ADDRESSES.get(self._kind) and attributes.get("rel", "alternate") == "alternate":
            if self._values.get("address"):
                self._emit()
            self._values["address"] = attributes.get("href", "").strip()
            self._field = "" if "href" in attributes else "address"
        elif name in _DATES:
            self._field, self._values[name] = name, ""

    def data(self, text: str) -> None:
        if self._field:
            self._pieces.append(text)

    def end(self, tag: str) -> None:
        if self._field:
            self._end_field()
        self._foreign = max(self._foreign - 1, 0)

    def _end_field(self) -> None:
        self._values[self._field] = "".join(self._pieces).strip()
        self._field, self._pieces = "", []

    def close(self) -> None:
        if self._field:
            self._end_field()
        self._emit()
        self._values = {}

    def _emit(self) -> None:
        if location := self._values.pop("address", ""):
            date = next((self._values[name][:_LONGEST_DATE] for name in _DATES if name in self._values), "")
            self._found.append(
                Entry(location, self._kind == "sitemap" or self._root == "sitemapindex", _timestamp(date))
            )


def _timestamp(text: str) -> float | None:
    padding = {4: "-01-01", 7: "-01"}.get(len(text), "")
    try:
        moment = datetime.fromisoformat(text.replace("/", "-") + padding)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return moment_of(text)

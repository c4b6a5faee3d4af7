"""Where in its source a page or a style sheet names each URL, and in what words. Slower than `html_links`."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from crawler_project.extract.attributes import ATTRIBUTES, holds_url, is_srcset, refresh_targets, srcset_spans
from crawler_project.extract.css_tokens import plain_url_spans
from crawler_project.extract.tags import Tag, attributes, start_tags, unescape
from crawler_project.web.markup import ATTRIBUTE, NAME, TAG_END, whole
from crawler_project.web.patterns import lazy as lazy_pattern
from crawler_project.web.roles import ASSET, CANONICAL, NO_ALT, PAGE
from crawler_project.web.text import printable

MAX_LINK_TEXT = 100
# What a <meta> names for others to show when the page is shared.
PREVIEWS = (
    *(f"og:{medium}{form}" for medium in ("image", "video", "audio") for form in ("", ":url", ":secure_url")),
    "twitter:image", "twitter:image:src", "twitter:player:stream", "msapplication-tileimage", "image", "thumbnailurl",
)  # fmt: skip
PREVIEW_KEYS = ("property", "name", "itemprop")
# Tags that visibly separate the words on either side.
APART = (
    "address|article|aside|blockquote|br|button|dd|div|dl|dt|figcaption|figure|footer|h1|h2|h3|h4|h5|h6|header|hr|img"
    "|li|ol|p|pre|section|svg|table|td|th|tr|ul"
)
_APART = frozenset(APART.split("|"))
_PIECE = lazy_pattern(rf"{whole('script', 'style', 'template')}|<(/?)({NAME}){ATTRIBUTE}*+{TAG_END}|(<?[^<]*+)", re.S)
_OPAQUE = lazy_pattern(whole("script", "style", "textarea", "title", "xmp"), re.S)  # a `<` in these begins no tag
_START_TAG = lazy_pattern(rf"<({NAME}){ATTRIBUTE}*+{TAG_END}")
_PIECES_READ = 200  # of one link
_LONGEST_LINK = 50_000  # characters of markup; a drawing may come before its words
_LABELS = frozenset({"alt", "role", "aria-hidden", "aria-label", "aria-labelledby"})
_QUOTED = lazy_pattern(r"""(?<=["'`>(])\s*+([^"'`<>()\s]++)""")


class Occurrence(NamedTuple):
    start: int
    href: str
    kind: int = ASSET
    tag: Tag | None = None  # of a link, for `link_text`


def in_html(source: str, lazy: Sequence[str] = (), words: Sequence[str] = ()) -> Iterator[Occurrence]:
    """With `words`, it looks only at the tags that hold one of them, which is many times faster."""
    may_name = re.compile("|".join(map(re.escape, [*ATTRIBUTES, *lazy, "style", "content"])), re.I).search
    for tag in _tags_with(source, words) if words else start_tags(source):
        if tag.name == "style":
            yield from in_css(source[tag.end : tag.text_end], tag.end)
        elif tag.name != "base" and may_name(source, tag.start, tag.end):
            yield from _in_tag(source, tag, lazy)


def _tags_with(source: str, words: Sequence[str]) -> Iterator[Tag]:
    done = 0  # all before it has been looked at
    opaque, span = (match.span() for match in _OPAQUE.finditer(source)), (0, 0)
    for word in re.finditer("|".join(map(re.escape, words)), source):
        if word.start() < done:
            continue
        while span[1] <= word.start():
            span = next(opaque, (len(source), len(source)))
        is_inside = span[0] <= word.start()
        start = span[0] if is_inside else _tag_before(source, done, word.start())
        match = _START_TAG.match(source, start) if start >= 0 else None
        done = span[1] if is_inside else max(word.end(), match.end() if match else 0)
        if match and (is_inside or match.end() > word.start()):
            yield Tag(match[1].lower(), start, match.end(), done)


def _tag_before(source: str, start: int, end: int) -> int:
    """Where the tag that may hold `end` begins. A value may have a `<` in it, but seldom a `>` as well."""
    last = source.rfind("<", start, end)
    return source.find("<", max(source.rfind(">", start, max(last, 0)), start), end)


def _in_tag(source: str, tag: Tag, lazy: Sequence[str]) -> Iterator[Occurrence]:
    found = attributes(source, tag)
    values = {name: unescape(attribute.raw) for name, attribute in found.items()}
    for name, value in values.items():
        start = found[name].value_start + len(found[name].quote)
        if name == "style":
            yield from in_css(value, start)
        elif name == "content" and values.get("http-equiv", "").lower() == "refresh":
            yield from (Occurrence(start, href, PAGE) for href in refresh_targets([value]))
        elif name == "content" and any(values.get(key, "").lower() in PREVIEWS for key in PREVIEW_KEYS):
            yield Occurrence(start, value)
        elif not (holds_url(tag.name, name) or name in lazy):
            continue
        elif is_srcset(name):
            yield from (Occurrence(start + a, value[a:b]) for a, b in srcset_spans(value))
        elif tag.name in ("a", "area"):
            yield Occurrence(start, value, PAGE, tag)
        elif "canonical" in values.get("rel", "").lower().split():
            yield Occurrence(start, value, PAGE | CANONICAL)
        else:
            is_unlabelled = (tag.name, name) == ("img", "src") and _LABELS.isdisjoint(values)
            yield Occurrence(start, value, ASSET | NO_ALT * is_unlabelled)


def in_css(css: str, offset: int = 0) -> Iterator[Occurrence]:
    return (Occurrence(offset + a, css[a:b]) for a, b in plain_url_spans(css))


def in_any_text(source: str) -> Iterator[Occurrence]:
    """Whatever may be an address in a script, a sitemap or a manifest."""
    return (Occurrence(match.start(1), unescape(match[1]), -1) for match in _QUOTED.finditer(source))


def base_href(source: str) -> str:
    tags = start_tags(source) if re.search("<base", source, re.I) else ()
    return next(filter(None, (attribute_of(source, tag, "href") for tag in tags if tag.name == "base")), "")


def attribute_of(source: str, tag: Tag, name: str) -> str:
    found = attributes(source, tag).get(name)
    return unescape(found.raw) if found else ""


def link_text(source: str, link: Tag) -> str:
    """What a reader sees of the link that this tag opens; if that is nothing, its label or its icon's."""
    text, icons = "", []
    pieces = _PIECE.finditer(source, link.end, link.end + _LONGEST_LINK * (link.name == "a"))
    for piece in islice(pieces, _PIECES_READ):
        name = (piece[2] or "").lower()
        if name == "a" or len(text.strip()) > MAX_LINK_TEXT * 4:
            break
        if name and not piece[1]:
            icons.append(tag := Tag(name, piece.start(), piece.end(), piece.end()))
            text += f" {attribute_of(source, tag, 'alt')}" if name == "img" else ""
        text += " " if name in _APART else html.unescape(piece[3] or "")
    labels = (attribute_of(source, tag, name) for name in ("aria-label", "alt", "title") for tag in (link, *icons))
    return printable(text.strip() or next(filter(None, labels), ""))[:MAX_LINK_TEXT]

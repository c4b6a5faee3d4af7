"""Where links and images lead, and the fragments that lead to sections."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from urllib.parse import quote

from crawler_project.text.tree import Element, holds, raw_text
from crawler_project.web import urls

_LINKABLE = (*urls.WEB, "mailto:", "tel:", "ftp://")
# Lazy-loading attributes also hold flags and templates.
_LOOKS_LIKE_URL = re.compile(r"(?=[^<>{}]*+\Z).*?(?:[/?]|\.[A-Za-z])")
_LONGEST_URL = 4000
_PERMALINK_SIGNS = frozenset({"", "#", "¶", "§", "🔗", "↩", "↩︎", "↩️", "⚓", "\u200b"})


def absolute(href: str | None, base: str) -> str | None:
    """None for what should not be a link, such as a script."""
    if href is None or len(href) > _LONGEST_URL:
        return None
    page, mark, fragment = href.strip().partition("#")
    url = _resolved(page, base)
    return url + mark + (fragment if fragment.isprintable() else quote(fragment)) if url else None


@lru_cache(maxsize=1024)
def _resolved(href: str, base: str) -> str | None:
    """Cached, because a page links to the same few URLs many times with different fragments."""
    url = urls.resolve(href, base or None)
    return url if url and url.startswith(_LINKABLE) and len(url) <= _LONGEST_URL else None


def image_url(image: Element, base: str, lazy: Sequence[str]) -> str | None:
    """A lazy loader's attribute wins, since `src` then holds a placeholder."""
    if image.get("width") in ("0", "1"):  # a tracking pixel or a spacer
        return None
    for name in (*lazy, "src", "srcset"):
        value = image.get(name, "").strip()[:_LONGEST_URL]
        if value and name.endswith("set"):
            value = value.split()[0].rstrip(",")
        if value and (name == "src" or _LOOKS_LIKE_URL.match(value)) and (url := absolute(value, base)):
            return url
    return None


def is_permalink(link: Element) -> bool:
    """A sign that leads to its own heading, or from a footnote back to the text."""
    if "#" not in link.get("href", ""):
        return False
    text = link.text or ""
    if len(link) and not text.strip():
        text = raw_text(link)
    return text.strip() in _PERMALINK_SIGNS and not holds(link, "img")


def fragment_of(heading: Element) -> str | None:
    """Its own id, an anchor in it or just before it, or the id of the section that it opens."""
    for element in (heading, *islice(heading.iterdescendants("a", "span"), 5)):
        if name := _anchor(element):
            return name
    element = heading
    for _ in range(5):  # DocBook wraps a title in four elements
        for earlier in islice(element.itersiblings(preceding=True), 5):
            if len(earlier) or (earlier.text or "").strip():
                return None
            if earlier.tag == "a" and (name := _anchor(earlier)):
                return name
        if (element := element.getparent()) is None or element.tag in ("body", "main"):
            return None
        if name := element.get("id"):
            return name
    return None


def _anchor(element: Element) -> str | None:
    return element.get("id") or (element.get("name") if element.tag == "a" else None)

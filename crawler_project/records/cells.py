"""The text that a match gives: of an element, an attribute, or a value of JSON-LD."""

import json
import re
from functools import cached_property
from typing import Any

from lxml import etree

from crawler_project.extract.attributes import holds_url, is_srcset, looks_like_url, srcset_spans
from crawler_project.extract.tags import edited, unescape
from crawler_project.web import urls

_UNSEEN = frozenset({"script", "style", "template"})
# A reader sees a gap at either end of these, though the source may have none.
_APART = frozenset({
    "address", "article", "aside", "blockquote", "br", "caption", "dd", "details", "div", "dl", "dt", "figcaption",
    "figure", "footer", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main", "nav", "ol", "option", "p",
    "pre", "section", "summary", "table", "td", "th", "title", "tr", "ul",
})  # fmt: skip
_DATA_URL = re.compile(r"data-(?:.*-)?(?:src|href|url|link|image|img)")
_URL_PROPERTY = re.compile(r"(?:url|image|logo|og:video|og:audio|@id)$", re.I)  # of a <meta>, or in JSON-LD


def _collapsed(text: str) -> str:
    return " ".join(text.split())


def _text_of(element: Any) -> str:
    if not len(element):
        return _collapsed(element.text or "")
    pieces = []
    for event, node in etree.iterwalk(element, events=("start", "end", "comment", "pi")):
        if node.tag in _APART:
            pieces.append(" ")
        if event == "start":
            pieces.append(node.text or "" if node is element or node.tag not in _UNSEEN else "")
        elif node is not element:
            pieces.append(node.tail or "")
    return _collapsed("".join(pieces))


class Cells:
    """Turns one page's matches into cell text. Each method returns None for what does not count as a match."""

    def __init__(self, root: Any, url: str, encoding: str, lazy: tuple[str, ...]) -> None:
        self._root, self._url, self._encoding, self._lazy = root, url, encoding, lazy

    @cached_property
    def _base(self) -> str:
        href = next((base.get("href") for base in self._root.iter("base") if "href" in base.attrib), "")
        base = urls.resolve(href, self._url, self._encoding) or ""
        return base if base.startswith(urls.WEB) else self._url

    def _absolute(self, href: str) -> str:
        return href and (urls.resolve(href, self._base, self._encoding) or href)

    def of_match(self, match: Any) -> str | None:
        """Takes whatever XPath gives."""
        if etree.iselement(match):
            return _text_of(match)
        if isinstance(match, bool):
            return json.dumps(match)
        if isinstance(match, float):
            return f"{match:.15g}" if match == match else None  # NaN is what `number()` makes of no match
        if getattr(match, "is_attribute", False):
            return self._of_attribute(match.getparent(), match.attrname, _collapsed(match))
        return _collapsed(str(match)) or None  # or `::text` would give the indentation before a child

    def _of_attribute(self, element: Any, name: str, value: str) -> str:
        known = holds_url(element.tag, name)
        if (known or name in self._lazy) and is_srcset(name):
            return edited(value, [(a, b, self._absolute(value[a:b])) for a, b in srcset_spans(value)])
        if name == "content":
            likely = _URL_PROPERTY.search(element.get("property") or element.get("itemprop") or element.get("name", ""))
        else:
            likely = _DATA_URL.fullmatch(name)
        return self._absolute(value) if known or ((likely or name in self._lazy) and looks_like_url(value)) else value

    def of_json(self, value: Any, key: str) -> str | None:
        """An object is reduced to its value, name or URL, since sites give `brand` either as text or as an object."""
        is_url = bool(_URL_PROPERTY.search(key))
        if isinstance(value, dict):
            names = ("url", "contentUrl", "@id") if is_url else ("@value", "name") if key else ()
            value = next((value[name] for name in names if isinstance(value.get(name), str)), value)
        if not isinstance(value, str):
            return json.dumps(value, ensure_ascii=False)
        text = _collapsed(unescape(value))  # many sites escape it as if it were HTML
        return self._absolute(text) if is_url and looks_like_url(text) else text

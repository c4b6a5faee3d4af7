"""Where HTML and SVG hold URLs. Finding links and rewriting them both go by this table."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crawler_project.web.roles import ASSET, PAGE
from crawler_project.web.urls import WEB


class Place(NamedTuple):
    attribute: str
    elements: tuple[str, ...]  # as selectors; on these the crawl follows it
    kind: int = 0


_SVG = ("image", "use", "feImage", "script")
PLACES = (
    Place("href", ("a", "area"), PAGE),
    Place("xlink:href", ("a",), PAGE),
    Place("src", ("frame", "iframe"), PAGE),
    Place("src", ("img", "image", "script", "source", "video", "audio", "track", 'input[type="image" i]'), ASSET),
    Place("poster", ("video",), ASSET),
    Place("background", ("body", "table", "tr", "td", "th"), ASSET),
    Place("href", _SVG, ASSET),
    Place("xlink:href", _SVG, ASSET),
    Place("srcset", ("img", "source"), ASSET),
    Place("imagesrcset", ("link",), ASSET),
    Place("src", ("embed",), ASSET | PAGE),
    Place("data", ("object",), ASSET | PAGE),
    *(Place(attribute, ()) for attribute in ("action", "formaction", "cite", "longdesc")),
)
ATTRIBUTES = frozenset(place.attribute for place in PLACES)
MAX_INNER_DOCUMENTS = 3  # srcdoc within srcdoc
_LONGEST_BASE = 8192  # every link of the page would repeat it

_SRCSET_URL = re.compile(r"[\s,]*(\S+)", re.A)
_SRCSET_DESCRIPTORS = re.compile(r"(?:[^,(]+|\([^)]*\)?)*+")
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.I | re.S)
# Lazy-loading attributes also hold flags, ids, colours and templates.
_LOOKS_LIKE_URL = re.compile(r"[/?]|\.[A-Za-z]\w{1,4}\s*$")
_MARKUP_OR_TEMPLATE = re.compile(r"[<>{}]")


def holds_url(element: str, attribute: str) -> bool:
    """The same attributes hold URLs on custom elements too. Only `data` is limited to <object>."""
    return attribute in ATTRIBUTES and (attribute != "data" or element == "object")


def is_usable_base(url: str) -> bool:
    """Nothing resolves against a base such as `mailto:`; browsers then use the page's URL."""
    return url.startswith(WEB) and len(url) <= _LONGEST_BASE


def is_srcset(attribute: str) -> bool:
    return attribute.endswith("set")


def srcset_spans(srcset: str) -> Iterator[tuple[int, int]]:
    """Where the URLs of a srcset lie. A comma parts candidates only at a URL's end or after it."""
    position = 0
    while match := _SRCSET_URL.match(srcset, position):
        url = match[1].rstrip(",")
        if url:
            yield match.start(1), match.start(1) + len(url)
        position = match.end()
        if url == match[1] and (descriptors := _SRCSET_DESCRIPTORS.match(srcset, position)):
            position = descriptors.end()


def refresh_span(value: str) -> tuple[int, int] | None:
    """Where the URL lies in a meta refresh or a Refresh header."""
    match = _REFRESH.match(value)
    return match.span(match.lastindex or 0) if match else None


def refresh_targets(values: Iterable[str]) -> list[str]:
    return [value[span[0] : span[1]] for value in values if (span := refresh_span(value))]


def looks_like_url(value: str) -> bool:
    return len(value) < 4096 and bool(_LOOKS_LIKE_URL.search(value)) and not _MARKUP_OR_TEMPLATE.search(value)


def naming_a_file(hrefs: Iterable[str]) -> list[str]:
    """An empty `src`, or one that is only a fragment, loads nothing."""
    return [href for href in hrefs if href.lstrip()[:1] not in ("", "#")]

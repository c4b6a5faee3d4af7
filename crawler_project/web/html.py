"""Every place where HTML and SVG name a page or an asset, read in one pass."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import frostwork

from crawler_project.web import urls
from crawler_project.web.css import css_urls
from crawler_project.web.encoding import html_encoding
from crawler_project.web.links import Links
from crawler_project.web.roles import ASSET, ENDORSED, PAGE, REFRESH
from crawler_project.web.text import printable

ASSET_RELS = frozenset({
    "stylesheet", "icon", "apple-touch-icon", "apple-touch-icon-precomposed", "apple-touch-startup-image",
    "mask-icon", "preload", "modulepreload", "image_src", "manifest",
})  # fmt: skip
# These name a server, an API or a vocabulary, not something to read.
_IDLE_RELS = frozenset({"dns-prefetch", "preconnect", "pingback", "profile", "edituri", "webmention"})
_NOFOLLOW_RELS = ("nofollow", "ugc", "sponsored")
_SRCSET_URL = re.compile(r"[\s,]*(\S+)", re.A)
_SRCSET_DESCRIPTORS = re.compile(r"(?:[^,(]+|\([^)]*\)?)*+")
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.I | re.S)
# Lazy-loading attributes also hold flags, ids, colours and templates.
_LOOKS_LIKE_URL = re.compile(r"[/?]|\.[A-Za-z]\w{1,4}\s*$")
_MARKUP_OR_TEMPLATE = re.compile(r"[<>{}]")
_MAX_INNER_DOCUMENTS = 3  # srcdoc within srcdoc
_MAX_TITLE = 500


def _union(attribute: str, *elements: str) -> str:
    # frostwork matches one `:is()` much faster than a list of selectors.
    return f":is({', '.join(elements)})::attr({attribute})"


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


@contextmanager
def _panics_as_errors() -> Iterator[None]:
    """A panic in Rust is no Exception, so Scrapy would not catch it, and the page would never be settled."""
    try:
        yield
    except BaseException as error:
        if type(error).__name__ == "PanicException":
            raise ValueError(f"the HTML parser failed: {error}") from None
        raise


@dataclass(slots=True)
class PageFacts:
    title: str | None
    noindex: bool


class HtmlReader:
    """Finds the links of HTML and SVG documents. `lazy` names the lazy-loading attributes."""

    def __init__(self, lazy: Sequence[str] = ()) -> None:
        lazy_sets = [name for name in lazy if name.endswith("set")]
        lazy_urls = [name for name in lazy if name not in lazy_sets]
        svg = ("image", "use", "feImage", "script")
        fields = {
            "anchors": ", ".join([_union("href", "a", "area"), _union("src", "frame", "iframe")]),
            "svg_anchors": r"a::attr(xlink\:href)",
            "unendorsed": _union("href", *(f'a[rel~="{rel}" i]' for rel in _NOFOLLOW_RELS)),
            "sources": _union("src", "img", "image", "script", "source", "video", "audio", "track")
            + ', input[type="image" i]::attr(src), video::attr(poster), '
            + _union("background", "body", "table", "tr", "td", "th"),
            "svg": _union("href", *svg) + ", " + _union(r"xlink\:href", *svg),
            "embedded": "embed::attr(src), object::attr(data)",
            "srcsets": _union("srcset", "img", "source") + ", link::attr(imagesrcset)",
            "style_attributes": "[style]::attr(style)",
            "styles": "style::text",
            "inner": "iframe::attr(srcdoc)",
            "noframes": "noframes::text",
            "refresh": 'meta[http-equiv="refresh" i]::attr(content)',
            "titles": "title::text",
            "robots": 'meta[name="robots" i]::attr(content)',
        }
        self._lazy_urls = [f"lazy {name}" for name in lazy_urls]
        self._srcsets = ["srcsets", *(f"lazy {name}" for name in lazy_sets)]
        fields |= {f"lazy {name}": f"[{name}]::attr({name})" for name in lazy}
        page = frostwork.Page()
        for name, selector in fields.items():
            page = page.field_all(name, selector)
        self._page = page.many("links", "link[href]", {"rel": "::attr(rel)", "href": "::attr(href)"})

    def read(self, body: bytes, url: str, content_type: str, links: Links, *, nofollow: bool = False) -> PageFacts:
        """Adds the document's links to `links`."""
        encoding = html_encoding(body, content_type, url)
        found = self._scan(body, url, encoding, links, nofollow, _MAX_INNER_DOCUMENTS)
        titles = found.get_all("titles")
        title = printable(titles[0][: _MAX_TITLE * 4])[:_MAX_TITLE] if titles else None
        return PageFacts(title, bool(robots_words(found.get_all("robots")) & {"noindex", "none"}))

    def _scan(
        self, markup: bytes | str, url: str, encoding: str, links: Links, nofollow: bool, levels: int
    ) -> frostwork.Item:
        label = encoding if isinstance(markup, bytes) else None
        with _panics_as_errors():
            found, navigation = self._page.extract_with_navigation(
                markup, url, label, meta_refresh=False, scripting=False
            )
        # Nothing resolves against a base such as `mailto:`; browsers then use the page's URL.
        base = navigation.base_url if (navigation.base_url or "").startswith(urls.WEB) else url
        assert base
        nofollow = nofollow or bool(robots_words(found.get_all("robots")) & {"nofollow", "none"})
        for hrefs, kind in self._references(found, nofollow):
            if hrefs:
                links.add(hrefs, kind, base, encoding)
        if levels:
            for inner in found.get_all("inner") + found.get_all("noframes"):
                self._scan(inner, base, encoding, links, nofollow, levels - 1)
        return found

    def _references(self, found: frostwork.Item, nofollow: bool) -> Iterator[tuple[list[str], int]]:
        # Assets first: if the page has more links than the limit, it still shows whole.
        assets = found.get_all("sources") + found.get_all("svg")
        for name in self._lazy_urls:
            assets += filter(looks_like_url, found.get_all(name))
        for name in self._srcsets:
            assets += [srcset[a:b] for srcset in found.get_all(name) for a, b in srcset_spans(srcset)]
        for css in dict.fromkeys(found.get_all("styles") + found.get_all("style_attributes")):
            assets += css_urls(css)
        related = []
        for link in found.value("links"):
            rels = set((link["rel"] or "").lower().split())
            if rels & ASSET_RELS:
                assets.append(link["href"])
            elif not rels & _IDLE_RELS:
                related.append(link["href"])
        yield _naming_a_file(assets), ASSET
        yield _naming_a_file(found.get_all("embedded")), ASSET | PAGE
        yield refresh_targets(found.get_all("refresh")), PAGE | REFRESH | ENDORSED
        anchors = found.get_all("anchors") + found.get_all("svg_anchors")
        if unendorsed := found.get_all("unendorsed"):
            left_out = set(unendorsed)
            anchors = [href for href in anchors if href not in left_out]
        yield anchors, PAGE if nofollow else PAGE | ENDORSED
        yield unendorsed + related, PAGE


def _naming_a_file(hrefs: list[str]) -> list[str]:
    """An empty `src`, or one that is only a fragment, loads nothing."""
    return [href for href in hrefs if href.lstrip()[:1] not in ("", "#")]


def read_css(css: str, url: str, links: Links) -> None:
    links.add(_naming_a_file(css_urls(css)), ASSET, url)


def robots_words(values: Iterable[str]) -> set[str]:
    """The directives of robots `<meta>` tags or X-Robots-Tag headers."""
    return {word for value in values for word in re.split(r"[\s,]+", value.lower())}

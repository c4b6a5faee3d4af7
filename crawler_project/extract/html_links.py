"""The links, anchors and title of an HTML or SVG document, read in one pass."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import islice, pairwise
from urllib.parse import unquote

import frostwork

from crawler_project.extract import attributes
from crawler_project.extract.attributes import PLACES, is_srcset, looks_like_url, naming_a_file, srcset_spans
from crawler_project.extract.controls import may_have_controls, read_controls
from crawler_project.extract.css_tokens import css_urls
from crawler_project.extract.extractor import PageFacts
from crawler_project.extract.menus import read_menus
from crawler_project.extract.occurrences import APART, PREVIEW_KEYS, PREVIEWS, attribute_of, link_text
from crawler_project.extract.pictures import large_pictures, pictures_in_data
from crawler_project.extract.script import guess_files, read_inline
from crawler_project.extract.script_files import module_file
from crawler_project.extract.tags import Tag
from crawler_project.policy.applications import application_of
from crawler_project.policy.views import SHORT_LINK
from crawler_project.web import media, urls
from crawler_project.web.encoding import decode, html_encoding
from crawler_project.web.links import Links
from crawler_project.web.robots import robots_words
from crawler_project.web.roles import ASSET, CANONICAL, ENDORSED, GUESS, MANIFEST, MISSING, NO_ALT, PAGE, REFRESH
from crawler_project.web.text import language_tag, printable

ASSET_RELS = frozenset({
    "stylesheet", "icon", "apple-touch-icon", "apple-touch-icon-precomposed", "apple-touch-startup-image",
    "mask-icon", "preload", "modulepreload", "image_src", "manifest",
})  # fmt: skip
# These name a server, an API or a vocabulary, not something to read.
_IDLE_RELS = frozenset({"dns-prefetch", "preconnect", "pingback", "profile", "edituri", "webmention"})
_FOR_PROGRAMS = re.compile(r"[/+](?:xml|json|oembed)$")
_NOFOLLOW_RELS = ("nofollow", "ugc", "sponsored")
_MAX_TITLE, _MAX_LINK_TEXT = 500, 100
_LINK_IN_PARTS = re.compile(rf"(<a\s[^<>]*+>)(?:[^<]*+<(?!/?(?:a|{APART}|style)\b)){{0,20}}+[^<]*+<(?!/?a\b)", re.I)
_ONLY_INLINE = re.compile(rb"(?:[^<]*+</?(?:span|code|em|strong|b|i)\b){1,40}+[^<]*+</a>")
_MOST_IN_PARTS = 2000  # such links of one page


def _union(attribute: str, elements: Iterable[str]) -> str:
    # frostwork matches one `:is()` much faster than a list of selectors.
    return ":is({})::attr({})".format(", ".join(elements), attribute.replace(":", r"\:"))


def _holding(attribute: str) -> str:
    """Only on a picture do Discuz's attributes name one."""
    return f"{'img' * (attribute in ('file', 'zoomfile'))}[{attribute}]::attr({attribute})"


def _places(kind: int, *, srcset: bool = False) -> str:
    chosen = (place for place in PLACES if place.kind == kind and is_srcset(place.attribute) == srcset)
    return ", ".join(_union(place.attribute, place.elements) for place in chosen)


_FIELDS = {
    "pages": _places(PAGE),
    "assets": _places(ASSET),
    "embedded": _places(ASSET | PAGE),
    "srcsets": _places(ASSET, srcset=True),
    "unendorsed": _union("href", (f'a[rel~="{rel}" i]' for rel in _NOFOLLOW_RELS)),
    # Each address, then its text. A group of fields would take quadratic time and memory on nested links.
    "labelled": "a::attr(href), a[href] ::text, a[href] img::attr(alt)",
    "anchors": "[id]::attr(id), a::attr(name)",
    "styles": "style::text, [style]::attr(style)",
    "inner": "iframe::attr(srcdoc), noframes::text",
    "refresh": 'meta[http-equiv="refresh" i]::attr(content)',
    "scripts": 'script:not([type])::text, script:is([type="module" i], [type$="script" i], [type=""])::text',
    "handlers": "[onclick]::attr(onclick)",
    "data": 'script[type="application/json" i]::text',
    "main_modules": "script::attr(data-main)",
    "import_maps": 'script[type="importmap" i]::text',
    "descriptions": 'meta[name="description" i]::attr(content)',
    "unlabelled": "img:not([alt]):not([role]):not([aria-hidden]):not([aria-label]):not([aria-labelledby])::attr(src)",
    "generators": 'meta[name="generator" i]::attr(content)',
    "titles": "title::text",
    "languages": r"html::attr(lang), html::attr(xml\:lang)",
}
_HOVERS = ("onmouseover", "onmouseout", "onmouseenter", "onmouseleave")
_PREVIEWS = {"previews": _union("content", (f'meta[{key}="{name}" i]' for key in PREVIEW_KEYS for name in PREVIEWS))}
# These take a third of the parser's time, so they are left out if the page's own title plainly comes first.
_OTHER_TITLES = {"other_titles": "svg title::text, math title::text, template title::text"}
_TITLE_OR_WHAT_MAY_HIDE_IT = re.compile(
    rb"<(?:(?<!><)(/title)|/title|svg|math|template|script|style|textarea|!--)", re.I
)


@contextmanager
def _panics_as_errors() -> Iterator[None]:
    """A panic in Rust is no Exception, so Scrapy would not catch it, and the page would never be settled."""
    try:
        yield
    except BaseException as error:
        if type(error).__name__ == "PanicException":
            raise ValueError(f"the HTML parser failed: {error}") from None
        raise


class HtmlReader:
    """`lazy` names the lazy-loading attributes, and `agent` is the crawler's name in a robots `<meta>`."""

    def __init__(
        self, lazy: Sequence[str] = (), agent: str = "", signed_in: bool = False, previews: bool = False
    ) -> None:
        self._lazy, self._agent, self._signed_in, self._previews = lazy, agent, signed_in, previews
        self._hints = _hints([*lazy, "onmouseover", "onmouseenter"])
        self._schemas: dict[tuple[bool, bool], frostwork.Page] = {}

    def _schema(self, rare: bool, other_titles: bool) -> frostwork.Page:
        if (rare, other_titles) not in self._schemas:
            robots = _union("content", (f'meta[name="{name}" i]' for name in ("robots", self._agent) if name))
            fields = _FIELDS | {"robots": robots} | (_OTHER_TITLES if other_titles else {})
            fields |= {f"[{name}]": _holding(name) for name in self._lazy if rare}
            fields |= {"hovers": ", ".join(map(_holding, _HOVERS))} if rare else {}
            fields |= _PREVIEWS if self._previews else {}
            page = frostwork.Page()
            for name, selector in fields.items():
                page = page.field_all(name, selector)
            link = {"rel": "::attr(rel)", "href": "::attr(href)", "type": "::attr(type)"}
            self._schemas[rare, other_titles] = page.many("links", "link[href]", link)
        return self._schemas[rare, other_titles]

    def read(self, body: bytes, url: str, content_type: str, links: Links, *, nofollow: bool = False) -> PageFacts:
        """Adds the document's links to `links`."""
        encoding = html_encoding(body, content_type, url)
        # The rare attributes take a quarter of the parser's time, and most pages have none.
        has_rare = encoding.startswith("UTF-16") or self._has_rare_attributes(body.lower())
        first = _TITLE_OR_WHAT_MAY_HIDE_IT.search(body)
        schema = self._schema(has_rare, other_titles=not (first and first[1]))
        found, base = self._scan(schema, body, url, encoding, links, nofollow, attributes.MAX_INNER_DOCUMENTS)
        guess_files(found.get_all("hovers"), found.get_all("data"), base, links)
        if guesses := [*pictures_in_data(body, encoding), *map(module_file, found.get_all("main_modules"))]:
            links.add(guesses, GUESS, base, encoding)
        titles = found.get_all("titles")
        if not content_type.startswith("image/svg"):
            titles = list(Counter(titles) - Counter(found.get_all("other_titles")))
        title = printable(titles[0][: _MAX_TITLE * 4])[:_MAX_TITLE] if titles else None
        description = printable("".join(found.get_all("descriptions")[:1])[: _MAX_TITLE * 4])[:_MAX_TITLE]
        noindex = bool(self._directives(found) & {"noindex", "none"})
        language = language_tag("".join(found.get_all("languages")[:1]))
        _note_twins(found, base, encoding, links)
        if known := application_of(found.get_all("generators"), found.get_all("anchors"), title or ""):
            links.application = known.name
            links.add(
                _addresses(body, encoding, known.missing) if known.missing else (), PAGE | MISSING, base, encoding
            )
        if self._signed_in or may_have_controls(body, links):
            read_controls(decode(body, encoding), base, encoding, links, signed_in=self._signed_in)
        note = read_menus(body, base, encoding, links)
        return PageFacts(title, noindex, found.get_all("anchors"), note, description, language)

    def _has_rare_attributes(self, lowered: bytes) -> bool:
        return any(start in lowered and pattern.search(lowered) for start, pattern in self._hints)

    def _directives(self, found: frostwork.Item) -> set[str]:
        return robots_words(found.get_all("robots"), self._agent)

    def _scan(
        self, schema: frostwork.Page, markup: bytes | str, url: str, encoding: str, links: Links, nofollow: bool,
        levels: int,
    ) -> tuple[frostwork.Item, str]:  # fmt: skip
        label = encoding if isinstance(markup, bytes) else None
        with _panics_as_errors():
            found, navigation = schema.extract_with_navigation(markup, url, label, meta_refresh=False, scripting=False)
        base = navigation.base_url if attributes.is_usable_base(navigation.base_url or "") else url
        assert base
        nofollow = nofollow or bool(self._directives(found) & {"nofollow", "none"})
        text_of = _link_texts(found, markup, encoding)
        for hrefs, kind in self._references(found, nofollow):
            if hrefs:
                links.add(hrefs, kind, base, encoding, text_of if kind & PAGE else None)
        with _panics_as_errors():
            if large := large_pictures(found.get_all("pages"), markup, label):
                links.add(large, ASSET, base, encoding)
        in_links = list(map(unquote, links.scripts))
        read_inline(
            found.get_all("scripts") + found.get_all("handlers") + in_links,
            found.get_all("import_maps"),
            base,
            links,
        )
        for inner in found.get_all("inner") if levels else ():
            self._scan(schema, inner, base, encoding, links, nofollow, levels - 1)
        return found, base

    def _references(self, found: frostwork.Item, nofollow: bool) -> Iterator[tuple[list[str], int]]:
        # Assets first: if the page has more links than the limit, it still shows whole.
        assets, srcsets = found.get_all("assets"), found.get_all("srcsets")
        related: list[str] = []
        manifests: list[str] = []
        canonicals: list[str] = []
        for name in self._lazy:
            if is_srcset(name):
                srcsets += found.get_all(f"[{name}]")
            else:
                assets += filter(looks_like_url, found.get_all(f"[{name}]"))
        assets += [srcset[a:b] for srcset in srcsets for a, b in srcset_spans(srcset)]
        assets += found.get_all("previews") if self._previews else ()
        for css in dict.fromkeys(found.get_all("styles")):
            assets += css_urls(css)
        for link in found.value("links"):
            rels = set((link["rel"] or "").lower().split())
            if rels & ASSET_RELS:
                (manifests if "manifest" in rels else assets).append(link["href"])
            elif rels and not rels & _IDLE_RELS:  # with no `rel`, as in `<link rev=made>`, it is no link
                (canonicals if "canonical" in rels else related).append(link["href"])
        yield naming_a_file(assets), ASSET
        yield naming_a_file(found.get_all("unlabelled")), ASSET | NO_ALT
        yield naming_a_file(manifests), ASSET | MANIFEST
        yield naming_a_file(found.get_all("embedded")), ASSET | PAGE
        yield attributes.refresh_targets(found.get_all("refresh")), PAGE | REFRESH | ENDORSED
        pages = found.get_all("pages")
        if unendorsed := found.get_all("unendorsed"):
            left_out = set(unendorsed)
            pages = [href for href in pages if href not in left_out]
        yield pages, PAGE if nofollow else PAGE | ENDORSED
        yield unendorsed + related, PAGE
        yield canonicals, PAGE | CANONICAL


def _note_twins(found: frostwork.Item, base: str, encoding: str, links: Links) -> None:
    for link in found.value("links"):
        rels, kind = (link["rel"] or "").lower().split(), media.declared_type(link["type"] or "")
        is_twin = kind not in media.HTML and _FOR_PROGRAMS.search(kind) and not ASSET_RELS.intersection(rels)
        if (is_twin or "shortlink" in rels) and (url := urls.resolve(link["href"], base, encoding)):
            links.twins[links.name_of(url)] = kind if is_twin else SHORT_LINK


def _addresses(body: bytes, encoding: str, selector: str) -> list[str]:
    with _panics_as_errors():
        return _selecting(f"{selector}::attr(href)").extract(body, encoding).get_all("found")


@cache
def _selecting(selector: str) -> frostwork.Page:
    return frostwork.Page().field_all("found", selector)


def _hints(names: Sequence[str]) -> list[tuple[bytes, re.Pattern[bytes]]]:
    """Quick tests for these attribute names, grouped by their start, which as plain text is found far faster."""
    groups: dict[str, list[str]] = {}
    for name in map(str.lower, names):
        start = name[: name.find("-") + 1] or name[: len("onmouse")]
        groups.setdefault(start, []).append(re.escape(name.removeprefix(start)) + ("" if "-" in name else " ?="))
    return [
        (start.encode(), re.compile(f"{re.escape(start)}(?:{'|'.join(rests)})".encode()))
        for start, rests in groups.items()
    ]


def _link_texts(found: frostwork.Item, markup: bytes | str, encoding: str = "UTF-8") -> Callable[[str], str]:
    """A function from an href to the text of the first link that has that href and any text."""
    run = found.get_all("labelled")
    starts = _link_starts(run, found.get_all("pages"))
    ends = [*starts[1:], len(run)]
    first = dict(zip(map(run.__getitem__, reversed(starts)), range(len(starts) - 1, -1, -1), strict=True))
    in_parts = _LinksInParts(markup, encoding)

    @cache
    def with_text() -> dict[str, list[str]]:
        links = ((run[a], run[a + 1 : b]) for a, b in zip(reversed(starts), reversed(ends), strict=False))
        return {href: pieces for href, pieces in links if "".join(pieces).strip()}

    def text_of(href: str) -> str:
        if (number := first.get(href)) is None:
            return ""
        pieces = run[starts[number] + 1 : ends[number]]
        if not (text := "".join(pieces).strip()):
            text = "".join(pieces := with_text().get(href, [])).strip()
        if len(pieces) > 1 and any(a[-1:].strip() and b[:1].strip() for a, b in pairwise(filter(None, pieces))):
            text = in_parts.text_of(href) or text  # only the tags between them tell whether they are one word
        return printable(text[: _MAX_LINK_TEXT * 4])[:_MAX_LINK_TEXT]

    return text_of


def _link_starts(run: list[str], hrefs: list[str]) -> list[int]:
    """Where in `run` the addresses are. A link's text may be an address too, most often its own."""
    addresses = set(hrefs)
    starts = [place for place, piece in enumerate(run) if piece in addresses]
    if len(starts) == len(hrefs):
        return starts
    as_text, kept = Counter(run[place] for place in starts) - Counter(hrefs), list[int]()
    for place in starts:
        if as_text.get(run[place]) and kept[-1:] == [place - 1]:
            as_text[run[place]] -= 1
        else:
            kept.append(place)
    return kept


class _LinksInParts:
    """The texts of the links that hold blocks, line breaks or images. Ask in the page's order."""

    def __init__(self, markup: bytes | str, encoding: str) -> None:
        self._markup, self._encoding, self._position = markup, encoding, 0
        self._texts: dict[str, str] | None = None

    def text_of(self, href: str) -> str | None:
        if self._texts is None and not self._is_plainly_whole(href):
            self._texts = self._read()
        return self._texts.get(href) if self._texts else None

    def _is_plainly_whole(self, href: str) -> bool:
        """Whether the link holds only inline tags. Most do, and then the page need not be read again."""
        if isinstance(self._markup, str):
            return False
        self._position = self._markup.find(f'href="{href}"'.encode(errors="replace"), self._position)
        return self._position >= 0 and bool(_ONLY_INLINE.match(self._markup, self._position))

    def _read(self) -> dict[str, str]:
        source = self._markup if isinstance(self._markup, str) else decode(self._markup, self._encoding)
        texts: dict[str, str] = {}
        for match in islice(_LINK_IN_PARTS.finditer(source), _MOST_IN_PARTS):
            tag = Tag("a", match.start(), match.end(1), match.end(1))
            if not texts.get(href := attribute_of(source, tag, "href")):
                texts[href] = link_text(source, tag)
        return texts

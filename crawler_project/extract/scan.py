"""Reads one body of a crawl for its links and facts. It needs nothing of the crawl, so any process can do it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from crawler_project.extract.attributes import refresh_targets
from crawler_project.extract.extractor import Extractor, PageFacts, Reading, Source
from crawler_project.extract.fingerprints import words_of
from crawler_project.extract.registry import extractor_for
from crawler_project.policy.traps import nesting_links
from crawler_project.web import media, urls
from crawler_project.web.compression import Corrupt, TooLarge
from crawler_project.web.encoding import decode_html
from crawler_project.web.links import Links
from crawler_project.web.markup import without_end_tags
from crawler_project.web.patterns import lazy
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.roles import ENDORSED, LISTED, LOADED, PAGE, REFRESH, SITEMAP
from crawler_project.web.sitemaps import sitemap_entries

if TYPE_CHECKING:
    from crawler_project.web.selectors import Query


_MOST_MATCHED = 100_000_000  # characters, which the reactor has to store; nested matches repeat each other
_MENU, _LARGEST_SHELL = 12, 1_000_000  # links and bytes; a page with more is never taken for an empty shell

_SCRIPT = re.compile(rb"<script\b([^>]*+)", re.I)
_SOURCE = re.compile(rb"src\s*=", re.I)
_HANDLER = re.compile(rb"""\son(?:load|click)\s*=|=\s*["']?javascript:""", re.I)
_BUILDS = re.compile(
    rb"fetch\(|XMLHttpRequest|\.ajax\(|innerHTML|textContent|document\.write|createElement|\.append|import"
)
_TITLE = re.compile(rb"<title\b(?:.{0,2000}?</title)?", re.I | re.S)  # the first, closed or not
_EMPTY_MOUNT = re.compile(
    rb"""<(?:div|main)\s[^>]{0,200}?\bid=["']?(?:app|root|__next|__nuxt|___gatsby|swagger-ui)(?![\w-])[^>]{0,200}>\s*</"""
    rb"|<app-root", re.I
)  # fmt: skip
_LOADING = b"|".join(re.escape(word.encode(code)) for word in ("加载", "載入", "稍候") for code in ("utf-8", "gbk"))
_PLACEHOLDER = lazy(  # an empty element that a script can find, or a word on waiting
    rb"<(?!script|meta|link)(?:\w+\s[^<>]{0,200}?(?:id|class)=|\w+-|main|section)[^<>]{0,200}>\s*+(?:</|<script|\Z)"
    rb"|\bloading|please wait|\sid=.?(?:app|root)\b|" + _LOADING, re.I
)  # fmt: skip
_MEDIA = re.compile(rb"<(?:img|video|audio|iframe|frame|embed|object|form|a)\s", re.I)
_FEW_LETTERS, _A_MENU = 40, 400


class Order(NamedTuple):
    body: bytes | str  # or the name of its file
    url: str  # as it was asked for
    name: str  # the URL's identity
    media_type: str
    content_type: str  # this and `refresh` are header values
    refresh: str
    nofollow: bool
    as_page: bool
    as_sitemap: bool
    is_limited: bool  # MAX_LINKS_PER_PAGE applies
    flat: bool = False  # drop the end tags first, because the nesting was too much for the parser

    @property
    def is_markup(self) -> bool:
        return not self.as_sitemap and self.media_type in (*media.HTML, media.SVG)


class Scanner(NamedTuple):
    """The settings that a scan goes by."""

    reading: Reading
    identity: urls.Identity
    max_links: int
    max_url_length: int
    renders: bool
    spots_nesting: bool

    def new_links(self, *, is_limited: bool = True) -> Links:
        return Links(self.identity, self.max_links if is_limited else 0, self.max_url_length, routes=self.renders)

    def scan(self, order: Order, links: Links) -> PageFacts:
        """Adds to `links`."""
        body = order.body if isinstance(order.body, bytes) else Path(order.body).read_bytes()
        extractor = (
            SitemapExtractor(self.reading) if order.as_sitemap else extractor_for(order.media_type, self.reading)
        )
        if order.is_markup and order.refresh:
            targets = refresh_targets([urls.from_header(order.refresh.encode("latin-1"))])
            links.add(targets, PAGE | REFRESH | ENDORSED, order.url)
        body = without_end_tags(body) if order.flat else body
        source = Source(body, f"{order.media_type}; {order.content_type}", order.url)
        facts = extractor.extract(source, links, nofollow=order.nofollow)
        if order.is_markup and self.spots_nesting:
            links.refusals |= dict.fromkeys(nesting_links(order.name, links.kinds), Cause(Reason.RELATIVE))
        # The anchors of a shown image, or of markup that a script fetched, cannot be clicked there.
        if order.is_markup and not order.as_page:
            links.kinds = {url: kind & LOADED for url, kind in links.kinds.items() if kind & LOADED}
        if not (self.renders or facts.problem) and order.media_type in media.HTML and _is_shell(body, links):
            facts.problem = Cause(Reason.SHELL)
        if not (self.renders or facts.problem) and links.has_written_links:
            facts.problem = Cause(Reason.WRITTEN_LINKS)
        return facts

    def scan_copy(self, order: Order, so_far: dict[str, Any]) -> tuple[dict[str, Any], PageFacts] | Exception:
        """`scan` for another process, which takes and gives the contents of the links."""
        links = self.new_links(is_limited=order.is_limited)
        links.adopt(so_far)
        try:
            facts = self.scan(order, links)
        except MemoryError:
            raise
        except Exception as error:
            return ValueError(f"{type(error).__name__}: {error}")
        return links.contents(), facts

    def fields(self, source: Source, queries: Mapping[str, "Query"]) -> dict[str, list[str]]:
        from crawler_project.web.selectors import extract  # slow to import, and most crawls have no EXTRACT

        found = extract(queries, decode_html(source.body, source.content_type, source.url), source.url)
        if sum(len(match) for matches in found.values() for match in matches) > _MOST_MATCHED:
            raise MemoryError
        return found


def _is_shell(body: bytes, links: Links) -> bool:
    if len(links.texts) > _MENU:
        return False
    only_leads_on = not links.texts and any(kind & PAGE for kind in links.kinds.values()) and len(body) < 1000
    return not only_leads_on and looks_like_shell(body)


def _script_tags(body: bytes) -> list[bytes]:
    """The attributes of each `<script>` that runs. JSON is only data."""
    return [tag for tag in _SCRIPT.findall(body) if b"json" not in tag[:204].lower()]


def has_scripts(body: bytes) -> bool:
    return bool(_script_tags(body) or _HANDLER.search(body))


def looks_like_shell(body: bytes) -> bool:
    """It has scripts that may build it, and next to nothing for a reader without them."""
    if len(body) > _LARGEST_SHELL or not (tags := _script_tags(body)):
        return False
    inline = (script.partition(b"</script")[0] for script in body.split(b"<script")[1:])
    if not (any(map(_SOURCE.search, tags)) or any(map(_BUILDS.search, inline))):
        return False
    letters = sum(map(len, words_of(_TITLE.sub(b"<", body, 1))))
    awaits_content = not letters or _PLACEHOLDER.search(body)  # unlike a page that only says "Thank you"
    is_blank = letters < _FEW_LETTERS and awaits_content and not _MEDIA.search(body)
    return bool(is_blank) or (letters < _A_MENU and bool(_EMPTY_MOUNT.search(body)))


class SitemapExtractor(Extractor):
    has_links = True

    def extract(self, source: Source, links: Links, *, nofollow: bool = False) -> PageFacts:
        limit = self.reading.max_sitemap_size
        try:
            if 0 < limit < len(source.body):
                raise TooLarge(f"more than {limit:,} bytes")
            for entry in sitemap_entries(source.body, limit):
                url = urls.resolve(entry.location, source.url) or f"invalid:{entry.location}"
                name = links.put(url, SITEMAP if entry.is_sitemap else PAGE | LISTED)
                if name and entry.lastmod is not None:
                    links.lastmods[name] = entry.lastmod
        except TooLarge as error:
            return PageFacts(problem=Cause(Reason.SITEMAP_SIZE, str(error)))
        except Corrupt as error:
            return PageFacts(problem=Cause(Reason.NO_SITEMAP, str(error)))
        return PageFacts()

"""The pages that belong in a sitemap: those that may be indexed, each under its one canonical URL."""

import re
from collections.abc import Generator
from contextlib import closing

from crawler_project.content.registry import extractor_for
from crawler_project.export.lastmod import Dates
from crawler_project.store._meter import Meter
from crawler_project.store.readers import indexable
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.inbound import Inbound
from crawler_project.store.records import header_pairs
from crawler_project.web import urls
from crawler_project.web.links import Links
from crawler_project.web.roles import CANONICAL, REFRESH

_CANONICAL_HEADER = re.compile(r"""<([^<>]*)>[^,<]*;\s*rel\s*=\s*["']?canonical\b""", re.I)
_INDEX_FILE = re.compile(r"(?<=/)(?:index|default)\.\w+$", re.I)


def dated_pages(catalogue: Catalogue, progress: Meter) -> Generator[tuple[str, float | None], None, None]:
    """Each page's URL, and when it last changed if that is known."""
    elsewhere = Inbound(catalogue).leading_away(CANONICAL | REFRESH)
    with closing(Dates(catalogue)) as dates, progress(indexable.count(catalogue), "Listing") as advance:
        for page in indexable.pages(catalogue):
            past = indexable.past_of(catalogue, page)
            named = _canonicals_in_headers(page) + (_canonicals_in_body(catalogue, page) if past.from_format_1 else [])
            is_copy = page.id in elsewhere or any(_is_another(catalogue, url, page) for url in named)
            if not (is_copy or _repeats_its_folder(catalogue, page, elsewhere)):
                yield page.url, dates.of(page, past)
            advance()


def _canonicals_in_headers(page: Record) -> list[str]:
    links = (value for name, value in header_pairs(page.headers) if name.lower() == "link")
    hrefs = (urls.from_header(href.encode("latin-1")) for link in links for href in _CANONICAL_HEADER.findall(link))
    return [url for href in hrefs if (url := urls.resolve(href, page.url))]


def _canonicals_in_body(catalogue: Catalogue, page: Record) -> list[str]:
    links = Links(catalogue.identity)
    if source := catalogue.source(page):
        extractor_for(page.content_type).extract(source, links)
    return [url for url, kind in links.kinds.items() if kind & CANONICAL]


def _is_another(catalogue: Catalogue, url: str, page: Record) -> bool:
    end = catalogue.destination(url)
    return end is None or end.id != page.id


def _repeats_its_folder(catalogue: Catalogue, page: Record, elsewhere: dict[int, int]) -> bool:
    """`/docs/index.html`, where `/docs/` is the same page."""
    folder = catalogue.by_url(_INDEX_FILE.sub("", page.url)) if _INDEX_FILE.search(page.url) else None
    return bool(folder and (folder.state, folder.sha256) == (page.state, page.sha256) and folder.id not in elsewhere)

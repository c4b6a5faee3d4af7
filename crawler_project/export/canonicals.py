"""The canonical URLs that the catalogue's links do not show."""

import re

from crawler_project.extract.registry import extractor_for
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.indexable import Past
from crawler_project.store.records import header_pairs
from crawler_project.web import urls
from crawler_project.web.links import Links
from crawler_project.web.roles import CANONICAL

_HEADER = re.compile(r"""<([^<>]*)>[^,<]*;\s*rel\s*=\s*["']?canonical\b""", re.I)


def unrecorded_canonicals(catalogue: Catalogue, page: Record, past: Past) -> list[str]:
    """Those in its headers, and those in its body if it was saved in format 1."""
    return _in_headers(page) + (_in_body(catalogue, page) if past.from_format_1 else [])


def _in_headers(page: Record) -> list[str]:
    links = (value for name, value in header_pairs(page.headers) if name.lower() == "link")
    hrefs = (urls.from_header(href.encode("latin-1")) for link in links for href in _HEADER.findall(link))
    return [url for href in hrefs if (url := urls.resolve(href, page.url))]


def _in_body(catalogue: Catalogue, page: Record) -> list[str]:
    links, extractor = Links(catalogue.identity), extractor_for(page.content_type)
    if extractor.has_links and (source := catalogue.source(page)):
        extractor.extract(source, links)
    return [url for url, kind in links.kinds.items() if kind & CANONICAL]

"""Saved copies as they are served: every link leads to this server, and nothing in them runs."""

from flask import Response

from crawler_project.content.extractor import Reading, Source
from crawler_project.content.registry import extractor_for
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.web import media
from crawler_project.web.encoding import charset_of

# With no scripts, sharing our origin gives a page nothing but its own fonts and SVG symbols.
_SANDBOX = (
    "sandbox allow-same-origin allow-popups allow-popups-to-escape-sandbox allow-downloads; default-src 'none'; "
    "img-src 'self' data:; media-src 'self' data:; font-src 'self' data:; style-src 'self' 'unsafe-inline' data:; "
    "frame-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"
)


def saved_href(catalogue: Catalogue, url: str) -> str:
    """Local even for what was not saved, since a browser connects to some hosts that a page only names."""
    best = catalogue.copy_of(url) or catalogue.destination(url)
    return f"/saved/{best.id if best else 0}"


def saved_response(catalogue: Catalogue, record: Record, body: bytes) -> Response:
    def locate(url: str) -> str:
        return saved_href(catalogue, url)

    kind = record.content_type or media.UNKNOWN
    extractor = extractor_for(kind, Reading(tuple(catalogue.plan["LAZY_ATTRIBUTES"])))
    if extractor.rewrites(record.full_type):
        body = extractor.rewrite(Source(body, record.full_type, record.url), locate)
    elif charset := charset_of(record.full_type):
        kind += f"; charset={charset}"
    return Response(body, content_type=kind, headers={"Content-Security-Policy": _SANDBOX})

"""Saved copies as they are served: every link leads to this server, and nothing in them runs."""

from flask import Response

from crawler_project.export.rewrite import rewrite_css, rewrite_html
from crawler_project.store.catalogue import Catalogue, Record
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
    known = [record for record in (catalogue.destination(url), catalogue.by_url(url)) if record]
    best = max(known, key=lambda record: bool(record.path), default=None)
    return f"/saved/{best.id if best else 0}"


def saved_response(catalogue: Catalogue, record: Record, body: bytes) -> Response:
    def locate(url: str) -> str:
        return saved_href(catalogue, url)

    kind = record.content_type or media.UNKNOWN
    declared = f"{kind}; {record.header('Content-Type')}"  # the type that the crawl found, and the header's charset
    if kind in (*media.HTML, media.SVG):
        body = rewrite_html(body, record.url, declared, locate, catalogue.plan["LAZY_ATTRIBUTES"])
    elif kind == media.CSS:
        body = rewrite_css(body, record.url, declared, locate)
    elif charset := charset_of(declared):
        kind += f"; charset={charset}"
    return Response(body, content_type=kind, headers={"Content-Security-Policy": _SANDBOX})

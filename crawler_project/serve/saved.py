"""Saved copies as they are served: every link leads to this server, and none of their scripts runs."""

import re
from base64 import b64encode
from hashlib import sha256
from typing import BinaryIO
from urllib.parse import quote, unquote

from flask import Response, g, request
from werkzeug.wsgi import wrap_file

from crawler_project.extract.extractor import Extractor, Reading, Source
from crawler_project.extract.registry import extractor_for
from crawler_project.extract.scriptless import with_click_links, without_noscript
from crawler_project.extract.tags import with_opening
from crawler_project.serve.match import MATCH_SCRIPT
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.web import media, urls
from crawler_project.web.encoding import charset_of, html_encoding


def hash_source(script: str) -> str:
    """What lets this script run under a security policy."""
    return f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"


# With no scripts of its own, sharing our origin gives a page nothing but its own fonts and SVG symbols.
_SANDBOX = (
    "sandbox allow-same-origin allow-popups allow-popups-to-escape-sandbox allow-downloads; default-src 'none'; "
    "img-src 'self' data:; media-src 'self' data:; font-src 'self' data:; style-src 'self' 'unsafe-inline' data:; "
    "frame-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"
)
_POLICY = {"Content-Security-Policy": _SANDBOX}
# One script of ours shows what the page's own would have, and a result's place. No other has its hash.
_REVEAL = f"(() => {{\n{MATCH_SCRIPT}\nrevealWhenLoaded(); showMatchWhenLoaded() }})()"
_REVEAL = re.sub(r"[^\x00-\x7f]", lambda character: f"\\u{ord(character[0]):04x}", _REVEAL)  # to suit any encoding
_PAGE_POLICY = {
    "Content-Security-Policy": _SANDBOX.replace(";", " allow-scripts;", 1) + f"; script-src {hash_source(_REVEAL)}"
}
_LONGEST_NAME = 200  # characters


def saved_href(catalogue: Catalogue, url: str) -> str:
    """Always a local path, even for an unsaved URL: a browser may preconnect to hosts that a page only links to."""
    return f"{g.root}/saved/{saved_id(catalogue, url)}"


def saved_id(catalogue: Catalogue, url: str) -> int:
    return best.id if (best := catalogue.shown_for(url) or catalogue.destination(url)) else 0


def file_href(record: Record, title: str | None = None) -> str:
    """It ends in the title, or else in the file's name."""
    name = (title or _file_name(record)).replace("/", " ")[:_LONGEST_NAME].strip(". ") or "file"
    return f"{g.root}/saved/{record.id}/{quote(name, safe='')}"


def _file_name(record: Record) -> str:
    return unquote(urls.readable(record.url).partition("?")[0].rstrip("/").rpartition("/")[2])


def copy_response(catalogue: Catalogue, record: Record, banner: str = "") -> Response | None:
    """None if its file is missing or damaged. What is not rewritten may be of any size, and is streamed."""
    seen = record.as_seen
    if _extractor(catalogue, seen).rewrites(seen.full_type):
        body = catalogue.body(seen)
        return None if body is None else saved_response(catalogue, seen, body, banner)
    file = catalogue.open(seen)
    return None if file is None else _streamed(seen, file)


def saved_response(catalogue: Catalogue, record: Record, body: bytes, banner: str = "") -> Response:
    """`banner` is HTML of ours, to add to a page."""
    extractor = _extractor(catalogue, record)
    if not extractor.rewrites(record.full_type):
        return Response(body, content_type=_served_type(record), headers=_POLICY)
    body = extractor.rewrite(Source(body, record.full_type, record.url), lambda url: saved_href(catalogue, url))
    if record.content_type in media.HTML:
        body = with_click_links(without_noscript(body) if record.dom_path else body)
    if record.content_type == media.HTML[0]:
        return _page(body, html_encoding(body), banner)
    return Response(body, content_type=record.content_type, headers=_POLICY)


def _page(body: bytes, encoding: str, banner: str) -> Response:
    # A sandbox that allows a script also allows a refresh. Spelt so, the word reads the same but names no attribute.
    body = with_opening(re.sub(rb"(?i)(http)-(equiv)", rb"\1&#45;\2", body), f"<script>{_REVEAL}</script>")
    body += banner.encode("ascii", "xmlcharrefreplace")  # at its end, where it does not upset the doctype
    return Response(body, content_type=f"text/html; charset={encoding}", headers=_PAGE_POLICY)


def _streamed(record: Record, file: BinaryIO) -> Response:
    body = wrap_file(request.environ, file)
    named = {"Content-Disposition": f"inline; filename*=UTF-8''{quote(_file_name(record), safe='')}"}
    return Response(body, content_type=_served_type(record), headers=_POLICY | named, direct_passthrough=True)


def _extractor(catalogue: Catalogue, record: Record) -> Extractor:
    return extractor_for(record.content_type, Reading(tuple(catalogue.plan["LAZY_ATTRIBUTES"])))


def _served_type(record: Record) -> str:
    kind, charset = record.content_type or media.UNKNOWN, charset_of(record.full_type)
    return f"{kind}; charset={charset}" if charset else kind

"""What all of our own pages share: their frame, their scripts and their security policy."""

from functools import cache
from typing import Any

from flask import Response, g, request
from jinja2 import Template

from crawler_project.export.templates import read_static, template
from crawler_project.serve.match import MATCH_SCRIPT
from crawler_project.serve.saved import hash_source

_OWN = "default-src 'none'; style-src 'unsafe-inline'; img-src 'self' data:; form-action 'self'; base-uri 'none'"
REPORT_POLICY = f"{_OWN}; script-src 'unsafe-inline'; frame-ancestors 'none'"
_SCRIPTS = {
    # The Back button may restore a page from the browser's cache with edited forms, so reset them.
    "on_show": "if (event.persisted) for (const form of document.forms) form.reset()",
    "live": read_static(__package__, "live.js"),
    "match": f"{MATCH_SCRIPT}\nshowMatchWhenLoaded()",
}
_POLICY = f"{_OWN}; script-src 'unsafe-hashes' {' '.join(map(hash_source, _SCRIPTS.values()))}; connect-src 'self'"
_HEADERS = {
    "Content-Security-Policy": f"{_POLICY}; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-cache",
    "Vary": "Accept-Language",
}
_STYLE = "".join(read_static(__package__, name) for name in ("page.css", "library/library.css"))
_MAY_BE_FRAMED = ("unsaved", "notice")  # they stand in for a saved page's frame, and have no button that acts


def with_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def page(view: str, status: int = 200, **values: Any) -> Response:
    """`view` names a template. With `poll`, the page renews its `data-live` parts from that address."""
    values = {"text": "", "kept": {}, "heading": None, "original": None, "poll": None} | values
    values["is_framed"] = request.headers.get("Sec-Fetch-Dest") in ("iframe", "frame", "embed", "object")
    headers = {"Content-Security-Policy": f"{_POLICY}; frame-ancestors 'self'"} if view in _MAY_BE_FRAMED else {}
    return Response(drawn("page.html", view=view, style=_STYLE, scripts=_SCRIPTS, **values), status, headers)


def drawn(name: str, **values: Any) -> str:
    """`root` is where the crawl's addresses begin. The rest is set only in `sitecrawl app`."""
    around = {name: g.get(name) for name in ("root", "home", "copy", "form_key")}
    return _template(name).render(around | values)


@cache
def _template(name: str) -> Template:
    return template(__package__, name)


def notice(status: int, heading: str, message: str) -> Response:
    return page("notice", status, heading=heading, message=message)


def redirect(address: str, status: int = 302) -> Response:
    return Response(status=status, headers={"Location": address})

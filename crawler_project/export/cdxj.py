"""The CDXJ index, by which replay tools find a request's answer.

wabac.js and pywb each make their own key of a request, so where the two differ, an answer has a line under both.
cdxj-indexer writes only pywb's, and needs `surt`, which is AGPL.
"""

import hashlib
import json
import re
import string
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator
from gzip import compress
from typing import Any
from urllib.parse import quote, unquote, unquote_plus, unquote_to_bytes, urlencode

from crawler_project.export.exchanges import Exchange
from crawler_project.web import urls
from crawler_project.web.media import declared_type

_LINES_A_BLOCK = 1000  # a replay reads one block at a time
_LONGEST_QUERY = 4096  # characters of a request's body that count in its key
_FORM = "application/x-www-form-urlencoded"
_FORM_PART = re.compile(r'; name="([^"]+)"\r\n\r\n(.*?)\r\n--', re.S)
_UNRESERVED_ESCAPES = re.compile(r"(?:%(?!2[346BCF]|3[ABDF]|40)[0-9A-F]{2})+", re.I)  # what `decodeURI` decodes
_UNESCAPED = string.punctuation.replace("#", "").replace("%", "")
_PATH_SESSION = re.compile(r"(?<=/)\((?:(?:[a-z]\([0-9a-z]{24}\))+|[0-9a-z]{24})\)/(?=.+\.aspx)")
_QUERY_SESSION = re.compile(
    r"(?:(?:jsessionid|phpsessid|sid)=[0-9a-z]{32}|aspsessionid[a-z]{8}=[a-z]{24}|cfid=[^&]+&cftoken=[^&]+)(?:&|$)"
)


def index_lines(exchange: Exchange, url: str, filename: str) -> Iterator[str]:
    """`url` is the exchange's own, or another spelling of it."""
    facts = {
        "url": url, "mime": exchange.mime, "status": str(exchange.status), "digest": exchange.digest.partition(":")[2],
        "length": str(exchange.length), "offset": str(exchange.offset), "filename": filename,
    }  # fmt: skip
    for_wabac = for_pywb = url
    if exchange.method != "GET":
        kind, body = declared_type(exchange.request_type), exchange.request_body
        facts |= {"method": exchange.method, "requestBody": _as_query(kind, body, for_pywb=False)}
        as_get = f"{url}{'&' if '?' in url else '?'}__wb_method={exchange.method}"
        query = _UNRESERVED_ESCAPES.sub(lambda escapes: unquote(escapes[0]), facts["requestBody"])
        for_wabac = f"{as_get}&{query[:_LONGEST_QUERY]}"
        query = _as_query(kind, body, for_pywb=True) if body else ""
        for_pywb = as_get + (query and "&") + (unquote_plus(query) if kind == _FORM else query)[:_LONGEST_QUERY]
    # Keep the milliseconds. Without them, wabac.js takes a revisit's body from the wrong response.
    moment = re.sub(r"\D", "", exchange.date)[:17]
    return (f"{key} {moment} {json.dumps(facts)}\n" for key in {_wabac_key(for_wabac), _pywb_key(for_pywb)})


def compressed(lines: Iterable[str], filename: str) -> tuple[bytes, bytes]:
    """The index in gzipped blocks, and the list of where each block starts."""
    lines, blocks = sorted(lines), bytearray()
    starts = [f"!meta 0 {json.dumps({'format': 'cdxj-gzip-1.0', 'filename': filename})}\n"]
    for first in range(0, len(lines), _LINES_A_BLOCK):
        block = compress("".join(lines[first : first + _LINES_A_BLOCK]).encode(), mtime=0)
        place = {"offset": len(blocks), "length": len(block), "digest": f"sha256:{hashlib.sha256(block).hexdigest()}"}
        starts.append(f"{lines[first].partition(' {')[0]} {json.dumps(place)}\n")
        blocks += block
    return bytes(blocks), "".join(starts).encode()


def _wabac_key(url: str) -> str:
    """As `getSurt` in warcio.js."""
    _, host, target = urls.split((urls.resolve(url.lower()) or url).partition("#")[0])
    path, _, query = target.partition("?")
    return _surt(host, path, sorted(query.split("&")))


def _pywb_key(url: str) -> str:
    """As the `surt` package, which also drops needless escapes, slashes and session ids."""
    _, host, target = urls.split(url.partition("#")[0])
    path, query = (_escaped_once(part).lower() for part in target.partition("?")[::2])
    path = _PATH_SESSION.sub("", re.sub("//+", "/", path)).removesuffix("/") or "/"
    pairs = sorted(_QUERY_SESSION.sub("", query).split("&"), key=lambda pair: pair.split("=", 1))
    return _surt(re.sub(r"[][]|\.(?=:|$)", "", host), path, pairs)


def _surt(host: str, path: str, pairs: list[str]) -> str:
    name, colon, port = re.sub(r"^www\d*\.", "", host).partition(":")
    query = "&".join(pairs)
    return f"{','.join(reversed(name.split('.')))}{colon}{port}){path}{query and '?'}{query}"


def _escaped_once(text: str) -> str:
    raw = text.encode()
    while (plainer := unquote_to_bytes(raw)) != raw:
        raw = plainer
    return quote(raw, safe=_UNESCAPED)


def _as_query(kind: str, body: bytes, *, for_pywb: bool) -> str:
    """Both tools look a POST up as a GET that has the body in its query.

    wabac.js drops empty JSON strings, and plain text that is not JSON.
    """
    text = body.decode(errors="replace")
    if kind == _FORM:
        return text
    if kind == "multipart/form-data":
        return urlencode(_FORM_PART.findall(text))
    if kind in ("application/json", "text/plain"):
        try:
            leaves = _leaves(json.loads(text, parse_int=str, parse_float=str))
            return urlencode(list(_numbered(leaf for leaf in leaves if leaf[1] or for_pywb)), errors="replace")
        except (ValueError, RecursionError):
            if kind == "application/json" or not for_pywb:
                return ""
    return f"__wb_post_data={b64encode(body).decode()}"


def _leaves(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for inner_name, inner in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield from _leaves(inner, inner_name)
    else:
        yield name, value if isinstance(value, str) else json.dumps(value)


def _numbered(pairs: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    seen = Counter[str]()
    for name, value in pairs:
        seen[name] += 1
        yield (f"{name}.{seen[name]}_" if seen[name] > 1 else name), value

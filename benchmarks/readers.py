"""The worst CPU seconds for 10 MB of each reader of crawled content. It fails if a time grows faster than the size.

python -m benchmarks.readers [READER ...]

In a shape, each «part» is repeated to fill the size, and № counts the repeats.
"""

import gzip
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from crawler_project.export.offline.sprites import read_sprite, with_icons
from crawler_project.extract import fingerprints
from crawler_project.extract.extractor import Reading, Source
from crawler_project.extract.registry import extractor_for
from crawler_project.extract.scan import Order, Scanner, looks_like_shell
from crawler_project.search import query
from crawler_project.web import media, urls
from crawler_project.web.compression import Corrupt, decompress, zstd
from crawler_project.web.cookies import parse_cookie
from crawler_project.web.encoding import charset_of
from crawler_project.web.headers import given_name
from crawler_project.web.json_ld import Graph, parse_script
from crawler_project.web.markup import parse, without_end_tags
from crawler_project.web.robots import Robots, retry_after, robots_words

_SMALL, _LARGE = 40_000, 400_000  # bytes
_MOST_GROWTH = 30  # linear is 10, and quadratic 100
_TOO_SHORT_TO_TELL = 0.02  # seconds
_URL = "http://site.test/a/page"
_READING = Reading(("data-src", "data-srcset"), "bot")
_IDENTITY = urls.Identity(["utm_*"], ["sid"])
_SCANNER = Scanner(_READING, _IDENTITY, 100_000, 8192, renders=False, spots_nesting=True)


class Reader(NamedTuple):
    read: Callable[[bytes], object]
    shapes: list[str]


def _scan(kind: str, *, as_sitemap: bool = False) -> Callable[[bytes], object]:
    def scan(body: bytes) -> object:
        links = _SCANNER.new_links(is_limited=not as_sitemap)
        links.page = _URL
        return _SCANNER.scan(Order(body, _URL, _URL, kind, "", "", False, True, as_sitemap, not as_sitemap), links)

    return scan


def _rewrite(kind: str) -> Callable[[bytes], object]:
    return lambda body: extractor_for(kind, _READING).rewrite(Source(body, kind, _URL), lambda url: "local")


def _headers(value: bytes) -> object:
    text = value.decode("latin-1")
    return charset_of(text), given_name(text), robots_words([text]), retry_after(text), media.declared_type(text)


def _similarity(body: bytes) -> object:
    return fingerprints.of_notice(body, _URL, None, numbers=False), fingerprints.of_content(body, ())


def _sprite(body: bytes) -> object:
    sprite = read_sprite(body)
    return with_icons(b'<use href="s.svg">', "page.html", lambda name: sprite, is_xml=False)


def _json_ld(body: bytes) -> object:
    graph = Graph([parse_script(body.decode("latin-1"))])
    return graph.follow(graph.of_type("T", graph.documents), ("k", "k"))


def _unpack(body: bytes) -> object:
    with suppress(Corrupt):
        return decompress(body, "gzip" if body.startswith(b"\x1f") else "zstd", 0)
    return None


_SRCSETS = ['<img srcset="«№,»">', '<img srcset="«№ 1x,»">', '<img srcset="a «(»">', '<img srcset="«, »">']
_REFRESHES = [f'<meta http-equiv=refresh content="{value}">' for value in ("«1»x", "1« »", "1;url« »", "« »")]
_PAGES = [
    "«<a href=№>»", "«<a href=#№>x»", "«<p id=№>»", "«<b>»", "«<!--a>»\xe9", "<a «a№ »>", "«<noframes>№</noframes>»",
    "«<iframe srcdoc=№></iframe>»", "«<p style=url(№)>»", "«<link rel=icon href=№>»", "«<p onclick=import'№'>»",
    '<meta name=robots content="«max-»">', '<meta charset="« »">', "<base href=/«%41»/>«<a href=№>»", "«\xe9\x81»",
    "<base href=/«a/»>«<a href=№/>»", "<a href=«1a»/>«<a href=№/>»", "<a href=?«\xe9»>", "«<a href=javascript:№>»",
]  # fmt: skip
_SHEETS = ["«url(№)»", "url(a)«(»", "url(a)«;»", "url(a)«1»", "«url( »", "«\\»", "«@import'№';»", "«}{»", "«/*»url("]
_SCRIPTS = [
    "«import'./№';»", "import'«/»'", "import'a«/»'", "«import(»'a'", "«(»import('a')", "«import/**/»", "import« »",
    "«location='№';»", "«{»«import('a');»", "import'a';«a b »", "import'a';«`${»", "«pushState(»", "import'a';«/*»",
    "importScripts(«'a',»)", "«from'»",
]  # fmt: skip
_SITEMAPS = [
    "<urlset>«<url><loc>/№</loc></url>»", "<urlset>«<loc>№»", "<urlset><loc>«&»", "<urlset>«<a>»«</b>»", "«<a№:»",
    "<urlset «a№='' »>", "«<!DOCTYPE[»", "«http://a/№\n»", "<urlset><loc>a</loc><lastmod>«1 »", "«<»",
    "<urlset xmlns='«a»'>«<a/>»", "<urlset><lastmod>«1 »</lastmod>«<loc>№</loc>»",
]  # fmt: skip
_SPRITES = [
    "<svg>«<g id='a№'/>»</svg>", "<svg><g fill='«url(#a»'/></svg>", "<svg><style>«g{a:b}»</style><g/></svg>",
    "<svg>«<x/>»</svg>", "<svg><style>«g,»g{«a:b;»}</style><g/></svg>",
]  # fmt: skip
_MEMBERS = [f"«{member.decode('latin-1')}»" for member in (gzip.compress(b"a", mtime=0), zstd.compress(b"a"))]

READERS = {
    "html": Reader(_scan("text/html"), _PAGES),
    "srcset": Reader(_scan("text/html"), _SRCSETS),
    "refresh": Reader(_scan("text/html"), _REFRESHES),
    "import-map": Reader(_scan("text/html"), ['<script type=importmap>{"imports":{«"№":"/№",»"":""}}</script>']),
    "css": Reader(_scan(media.CSS), _SHEETS),
    "script": Reader(_scan(media.SCRIPT), _SCRIPTS),
    "sitemap": Reader(_scan("application/xml", as_sitemap=True), _SITEMAPS),
    "robots": Reader(
        lambda body: Robots(body, "bot").allows(_URL),
        ["user-agent:*\n«allow:/*№\n»", "user-agent:*\nallow:/«%$*»", "«\n»", "user-agent« »", "«sitemap:№\n»"],
    ),
    "rewrite-html": Reader(_rewrite("text/html"), _PAGES + _SRCSETS + _REFRESHES),
    "rewrite-css": Reader(_rewrite(media.CSS), _SHEETS),
    "url": Reader(
        lambda href: _IDENTITY(urls.resolve(href.decode("latin-1"), _URL, "GBK") or ""),
        ["?«&»", "?«sid=1&»", "«%41»", "«../»", "?«\xe9»", "«;jsessionid=»", "//«@»", "?«://»@", "//«\xe9.»"],
    ),
    "headers": Reader(_headers, ["charset=« »", "«max-»", "«,»", "filename«;»", "«1 »", "«a»"]),
    "cookie": Reader(lambda value: parse_cookie(value, _URL), ["a=b«;»", "a=b;domain=«a.»", "a=b;expires=«1 »"]),
    "unpacking": Reader(_unpack, _MEMBERS),
    "shell": Reader(
        looks_like_shell, ["«<script »", "<script src=a>«<title»", "<script src=a>«<div id=app »", "«<script>»"]
    ),
    "likeness": Reader(_similarity, ["«<»", "«<>»", "«a »", "«a-»", "«<a »", "«<script»", "«<!--»"]),
    "tree": Reader(
        lambda body: len(parse(body.decode("latin-1")).root),
        ["<a «a№ »>", "<a «<a№ »>", "«</body>a»", "«</body> »a", "«<title/a=»", "«<!--»", "«<b>»«</i>»", "«<»"],
    ),
    "flat": Reader(without_end_tags, ["«</a>»", "«</a»", "«<title»", "«<!--»", "«<xmp></xmp>»"]),
    "json-ld": Reader(
        _json_ld, ["«[»", "[«{},»1]", "«a»", '{"@type":"T","@id":"a","k":[«{"@id":"a"},»1]}', '{"@type":"«/»"}']
    ),
    "sprite": Reader(_sprite, _SPRITES),
    "search": Reader(lambda text: query.parse(text.decode("latin-1")), ['«"»', "«a.»", "«-a »", "«site:»"]),
}  # fmt: skip


def filled(shape: str, size: int) -> bytes:
    share = size // shape.count("«")

    def repeated(part: re.Match[str]) -> str:
        times = share // len(part[1].replace("№", "00000"))
        return "".join(part[1].replace("№", f"{n:05x}") for n in range(times)) if "№" in part[1] else part[1] * times

    return re.sub("«(.*?)»", repeated, shape, flags=re.S).replace("№", "0").encode("latin-1")


def _seconds(reader: Reader, shape: str, size: int) -> float:
    body = filled(shape, size)
    started = time.process_time()
    reader.read(body)
    return time.process_time() - started


def _grows_too_fast(reader: Reader, shape: str, large: float) -> bool:
    def exceeds(seconds: float) -> bool:
        return seconds > _TOO_SHORT_TO_TELL and seconds > _MOST_GROWTH * _seconds(reader, shape, _SMALL)

    return exceeds(large) and exceeds(_seconds(reader, shape, _LARGE + _SMALL // 10))  # once may be chance


def main(names: list[str]) -> int:
    faults = []
    for name in names or READERS:
        reader = READERS[name]
        _seconds(reader, reader.shapes[0], 100)  # for what is imported at first use
        times = {shape: _seconds(reader, shape, _LARGE) for shape in reader.shapes}
        worst = max(times, key=times.__getitem__)
        print(f"{name:13} {times[worst] * 1e7 / _LARGE:6.1f} s  {worst!r}", flush=True)
        faults += [(name, shape) for shape, large in times.items() if _grows_too_fast(reader, shape, large)]
    for name, shape in faults:
        print(f"Grows faster than its size: {name} {shape!r}")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

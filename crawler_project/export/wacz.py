"""WACZ 1.1.1: an archive, its index and a list of its pages, in the one file that ReplayWeb.page opens."""

import hashlib
import json
import tempfile
import time
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from crawler_project.export import cdxj
from crawler_project.export.destination import OutputFile
from crawler_project.export.exchanges import Exchange, read_exchanges, to_replay
from crawler_project.export.outcome import Exported
from crawler_project.export.warc import write_warc
from crawler_project.store.meter import Meter, no_progress
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.warc_files import warc_date
from crawler_project.version import __version__
from crawler_project.web import urls
from crawler_project.web.roles import SEED
from crawler_project.web.text import to_json

_WARC, _INDEX = "sitecrawl.warc.gz", "index.cdx.gz"
_PIECE = 1 << 20


def export_wacz(catalogue: Catalogue, dest: Path, progress: Meter = no_progress) -> Exported:
    output = OutputFile(dest / "site.wacz" if dest.is_dir() else dest, catalogue.folder, _is_ours)
    beside = output.path.parent if output.path.parent.is_dir() and not output.is_stdout else None
    with tempfile.TemporaryFile(dir=beside) as warc, output.open() as file, zipfile.ZipFile(file, "w") as package:
        write_warc(catalogue, warc, _WARC, progress)
        size, exchanges = warc.tell(), read_exchanges(warc)
        replayed = set(to_replay(exchanges, catalogue))
        spans = _close_up(exchanges, replayed, size)
        index, blocks = cdxj.compressed(_index_lines(replayed, catalogue), _INDEX)
        resources = [
            _add(package, f"archive/{_WARC}", _read(warc, spans), sum(map(len, spans))),
            _add(package, f"indexes/{_INDEX}", [index], len(index)),
            _add(package, "indexes/index.idx", [blocks], len(blocks)),
            _add(package, "pages/pages.jsonl", (to_json(page).encode() + b"\n" for page in _pages(catalogue))),
        ]
        about = {
            "profile": "data-package", "wacz_version": "1.1.1", "title": catalogue.plan["SEEDS"][0],
            "created": warc_date(time.time()), "software": f"sitecrawl {__version__}", "resources": resources,
        }  # fmt: skip
        digest = _add(package, "datapackage.json", [json.dumps(about, indent=1).encode()])
        package.writestr("datapackage-digest.json", json.dumps({"path": digest["path"], "hash": digest["hash"]}))
    return Exported(len(replayed), "response", output.path, len(catalogue.damaged))


def _is_ours(head: bytes) -> bool:
    return head.startswith(b"PK") and f"archive/{_WARC}".encode() in head[:100]


def _add(package: zipfile.ZipFile, path: str, pieces: Iterable[bytes], known_size: int = 0) -> dict[str, Any]:
    """Adds a member without compression, so that a replay tool can seek in it. Returns its datapackage entry."""
    digest, size = hashlib.sha256(), 0
    # wabac.js misreads a member that has ZIP64 in its own header, and not in the zip's directory too.
    is_large = known_size > zipfile.ZIP64_LIMIT
    with package.open(zipfile.ZipInfo(path, time.gmtime()[:6]), "w", force_zip64=is_large) as member:
        for piece in pieces:
            digest.update(piece)
            size += member.write(piece)
    return {"name": path.rpartition("/")[2], "path": path, "hash": f"sha256:{digest.hexdigest()}", "bytes": size}


def _close_up(exchanges: list[Exchange], replayed: set[Exchange], size: int) -> list[range]:
    """Gives the parts of the archive that stay, and moves each offset to where it will be.

    Leaving a response out of the index is not enough, since pywb may build its own index from the archive.
    """
    spans, start, removed = [], 0, 0
    for exchange in exchanges:
        if exchange in replayed:
            exchange.offset -= removed
        else:
            spans.append(range(start, exchange.offset))
            start, removed = exchange.end, removed + exchange.end - exchange.offset
    return [*spans, range(start, size)]


def _read(file: BinaryIO, spans: list[range]) -> Iterator[bytes]:
    for span in spans:
        file.seek(span.start)
        yield from (file.read(min(_PIECE, span.stop - place)) for place in span[::_PIECE])


def _index_lines(exchanges: Iterable[Exchange], catalogue: Catalogue) -> Iterator[str]:
    """wabac.js treats `%7e` and `~` as different, so a URL is indexed both as linked and in its normalised form."""
    rows = catalogue.db.stream("SELECT url, href FROM urls WHERE href IS NOT NULL")
    linked = {url: href for url, href in rows if urls.normal_escapes(href) == url}
    for exchange in exchanges:
        name = urls.normal_escapes(exchange.url) if exchange.status == 200 else None
        for url in {exchange.url, name, linked.get(name)}:
            if url:
                yield from cdxj.index_lines(exchange, url, _WARC)


def _pages(catalogue: Catalogue) -> Iterator[dict[str, Any]]:
    yield {"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}
    for page in corpus.current_pages(catalogue):
        facts = {
            "id": str(page.id),
            "url": page.archived.split()[-1] + urls.route_of(page.url) if page.archived else page.url,
            "ts": warc_date(page.fetched_at or 0),
            "title": page.title or page.url,
        }
        yield facts | ({"seed": True} if page.roles & SEED else {})

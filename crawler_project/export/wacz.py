"""WACZ 1.1.1: the WARC export, its index and a list of its pages, in the one file that ReplayWeb.page opens."""

import gzip
import hashlib
import json
import re
import tempfile
import time
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from crawler_project.export.destination import OutputFile
from crawler_project.export.outcome import Exported
from crawler_project.export.warc import parsed_head, write_warc
from crawler_project.store._meter import Meter, no_progress
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.warc_files import warc_date, whole_records
from crawler_project.version import __version__
from crawler_project.web import urls
from crawler_project.web.media import declared_type
from crawler_project.web.roles import SEED
from crawler_project.web.text import to_json

_WARC = "sitecrawl.warc.gz"
_LINES_A_BLOCK = 1000  # of the index; a replay reads one block at a time


def export_wacz(catalogue: Catalogue, dest: Path, progress: Meter = no_progress) -> Exported:
    output = OutputFile(dest / "site.wacz" if dest.is_dir() else dest, catalogue.folder, _is_ours)
    beside = output.path.parent if output.path.parent.is_dir() and not output.is_stdout else None
    with tempfile.TemporaryFile(dir=beside) as warc, output.open() as file, zipfile.ZipFile(file, "w") as package:
        responses = write_warc(catalogue, warc, _WARC, progress)
        warc.seek(0)
        blocks = _blocks(sorted(_index_lines(warc)))
        warc.seek(0)
        resources = [
            _add(package, f"archive/{_WARC}", iter(lambda: warc.read(1 << 20), b"")),
            _add(package, "indexes/index.cdx.gz", (block for _, block in blocks)),
            _add(package, "indexes/index.idx", _block_index(blocks)),
            _add(package, "pages/pages.jsonl", (to_json(page).encode() + b"\n" for page in _pages(catalogue))),
        ]
        about = {
            "profile": "data-package", "wacz_version": "1.1.1", "title": catalogue.plan["SEEDS"][0],
            "created": warc_date(time.time()), "software": f"sitecrawl {__version__}", "resources": resources,
        }  # fmt: skip
        digest = _add(package, "datapackage.json", [json.dumps(about, indent=1).encode()])
        package.writestr("datapackage-digest.json", json.dumps({"path": digest["path"], "hash": digest["hash"]}))
    return Exported(responses, "response", output.path, len(catalogue.damaged))


def _is_ours(head: bytes) -> bool:
    return head.startswith(b"PK") and f"archive/{_WARC}".encode() in head[:100]


def _add(package: zipfile.ZipFile, path: str, pieces: Iterable[bytes]) -> dict[str, Any]:
    """Unpacked, so that a replay can read any part."""
    digest, size = hashlib.sha256(), 0
    with package.open(zipfile.ZipInfo(path, time.gmtime()[:6]), "w", force_zip64=True) as member:
        for piece in pieces:
            digest.update(piece)
            size += member.write(piece)
    return {"name": path.rpartition("/")[2], "path": path, "hash": f"sha256:{digest.hexdigest()}", "bytes": size}


def _sort_key(url: str) -> str:
    """The SURT form, by which replay tools look a URL up."""
    _, host, target = urls.split(url.lower())
    name, (path, _, query) = urls.hostname_of(host), target.partition("?")
    port = host.rpartition("]")[2].partition(":")[2]
    reversed_name = ",".join(reversed(re.sub(r"^www\d*\.", "", name).split(".")))
    rest = (path.rstrip("/") or "/") + ("?" + "&".join(sorted(query.split("&"))) if query else "")
    return f"{reversed_name}{port and ':'}{port}){rest}"


def _index_lines(warc: BinaryIO) -> Iterator[str]:
    for offset, length, head in whole_records(warc):
        record = parsed_head(head)
        fields, http = record.rec_headers, record.http_headers
        # A replay takes the nearest capture, and could do nothing with a 304, no head or half a body.
        if (
            record.rec_type in ("response", "revisit")
            and http
            and http.get_statuscode() != "304"
            and not fields["WARC-Truncated"]
        ):
            url = fields["WARC-Target-URI"]
            facts = {
                "url": url, "status": http.get_statuscode(), "digest": fields["WARC-Payload-Digest"].partition(":")[2],
                "mime": "warc/revisit" if record.rec_type == "revisit" else declared_type(http["Content-Type"] or ""),
                "length": str(length), "offset": str(offset), "filename": _WARC,
            }  # fmt: skip
            yield f"{_sort_key(url)} {re.sub('[^0-9]', '', fields['WARC-Date'])[:14]} {json.dumps(facts)}\n"


def _blocks(lines: list[str]) -> list[tuple[str, bytes]]:
    """The key of each block's first line, and the block."""
    parts = (lines[start : start + _LINES_A_BLOCK] for start in range(0, len(lines), _LINES_A_BLOCK))
    return [(part[0].partition(" {")[0], gzip.compress("".join(part).encode(), mtime=0)) for part in parts]


def _block_index(blocks: list[tuple[str, bytes]]) -> Iterator[bytes]:
    yield b'!meta 0 {"format": "cdxj-gzip-1.0", "filename": "index.cdx.gz"}\n'
    offset = 0
    for key, block in blocks:
        place = {"offset": offset, "length": len(block), "digest": f"sha256:{hashlib.sha256(block).hexdigest()}"}
        yield f"{key} {json.dumps(place)}\n".encode()
        offset += len(block)


def _pages(catalogue: Catalogue) -> Iterator[dict[str, Any]]:
    yield {"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}
    for page in corpus.current_pages(catalogue):
        facts = {
            "id": str(page.id),
            "url": page.url,
            "ts": warc_date(page.fetched_at or 0),
            "title": page.title or page.url,
        }
        yield facts | ({"seed": True} if page.roles & SEED else {})

"""WARC 1.1, rebuilt from the saved bodies and the catalogue."""

import logging
import zlib
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from crawler_project.export.destination import OutputFile
from crawler_project.export.outcome import Exported
from crawler_project.meter import Meter, no_progress
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.findings import Findings
from crawler_project.store.records import State, header_pairs
from crawler_project.version import __version__
from crawler_project.web import urls
from crawler_project.web.words import shown_url

logger = logging.getLogger(__name__)

_DESCRIPTION = (
    "These records are rebuilt from a crawl's stored bodies and headers; they are not the bytes that crossed the "
    "network. Bodies are decoded, cookies and transfer headers are left out, and redirects have only their Location."
)
# These may describe the body as it was packed for the transfer.
_OF_THE_TRANSFER = ("content-md5", "digest", "content-digest", "repr-digest", "content-range", "trailer")
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


def export_warc(catalogue: Catalogue, dest: Path, progress: Meter = no_progress) -> Exported:
    output = OutputFile(dest / "site.warc.gz" if dest.is_dir() else dest, catalogue.folder, _is_ours)
    started_at, missing = Findings(catalogue).run().started_at, 0
    with output.open() as file, progress(catalogue.count(), "Archiving") as advance:
        archive = _Archive(file, output.path.name, catalogue)
        for record in catalogue.records():
            if record.path and "#" not in record.url:  # a route was never an answer of its own
                if (body := catalogue.body(record)) is None:
                    missing += 1
                else:
                    archive.add_copy(record, body)
            # The catalogue holds only the start of a URL that is too long, and marks it with a character past ASCII.
            if record.state == State.REDIRECT and not (record.location or "").isascii():
                logger.warning("The redirect of %s was left out: its target is too long.", shown_url(record.url))
            elif record.state == State.REDIRECT and (record.location or "").startswith(urls.WEB):
                archive.add_redirect(record, started_at)
            advance()
    return Exported(archive.responses, "response", output.path, missing)


def _is_ours(head: bytes) -> bool:
    with suppress(zlib.error):
        head = zlib.decompressobj(wbits=31).decompress(head, 10_000)
    return head.startswith(b"WARC/") and b"software: sitecrawl/" in head


class _Archive:
    def __init__(self, file: BinaryIO, name: str, catalogue: Catalogue) -> None:
        self._writer = WARCWriter(file, gzip=not name.endswith(".warc"), warc_version="1.1")
        self.responses = 0
        info = self._writer.create_warcinfo_record(name, {
            "software": f"sitecrawl/{__version__}",
            "format": "WARC File Format 1.1",
            "description": _DESCRIPTION,
            "robots": "obey" if catalogue.plan["ROBOTSTXT_OBEY"] else "ignore",
        })  # fmt: skip
        self._info_id = info.rec_headers["WARC-Record-ID"]
        self._writer.write_record(info)

    def add_copy(self, record: Record, body: bytes) -> None:
        # `status` is that of the latest answer, which need not be the one that was saved.
        status = record.status if record.status and 200 <= record.status < 204 else 200
        headers = [pair for pair in header_pairs(record.headers) if pair[0].lower() not in _OF_THE_TRANSFER]
        self._add(record.url, record.fetched_at or 0, status, headers, body)

    def add_redirect(self, record: Record, run_started_at: float) -> None:
        """With these, a replay tool follows the links as the crawl did."""
        self._add(record.url, run_started_at, record.status or 302, [("Location", record.location or "")], b"")

    def _add(self, url: str, time: float, status: int, headers: list[tuple[str, str]], body: bytes) -> None:
        headers = [*headers, ("Content-Length", str(len(body)))]
        date = datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        record = self._writer.create_warc_record(
            url,
            "response",
            payload=BytesIO(body),
            length=len(body),
            http_headers=_RawHeaders(f"{status} {_PHRASES.get(status, '')}", headers, protocol="HTTP/1.1"),
            warc_headers_dict={"WARC-Date": date, "WARC-Warcinfo-ID": self._info_id},
        )
        self._writer.write_record(record)
        self.responses += 1


class _RawHeaders(StatusAndHeaders):
    """Stored headers hold one character for each byte; warcio would escape those above 127 as if they were text."""

    def to_ascii_bytes(self, filter_func: object = None) -> bytes:
        return bytes(self.to_bytes(filter_func, "latin-1"))

"""WARC 1.1: the records that the crawl made, and for the rest, records rebuilt from the catalogue."""

import io
import logging
import zlib
from collections.abc import Callable, Iterable
from hashlib import sha256
from http import HTTPStatus
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from warcio.archiveiterator import ArchiveIterator
from warcio.bufferedreaders import ChunkedDataReader
from warcio.recordloader import ArcWarcRecord

from crawler_project.export.destination import OutputFile, unpacked_head
from crawler_project.export.outcome import Exported
from crawler_project.store import warc_files
from crawler_project.store.last_settings import is_private
from crawler_project.store.meter import Meter, no_progress
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.findings import ReportQueries
from crawler_project.store.readers.selection import Selection
from crawler_project.store.records import State, header_pairs
from crawler_project.store.warc_files import REDACTED, WarcRecord, may_hold_tokens, redacted, warc_date, warc_digest
from crawler_project.web import urls
from crawler_project.web.redactor import Redactor
from crawler_project.web.text import shown_url

logger = logging.getLogger(__name__)

_DESCRIPTION = (
    "Records with no request record are rebuilt from a crawl's stored bodies and headers, and are not the bytes that "
    "crossed the network: bodies are decoded, cookies and transfer headers are left out, and redirects have only "
    "their Location."
)
# These may describe the body as it was packed for the transfer.
_OF_THE_TRANSFER = ("content-md5", "digest", "content-digest", "repr-digest", "content-range", "trailer")
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_PIECE = 1 << 20

_DIGEST = "WARC-Payload-Digest"


def export_warc(catalogue: Catalogue, dest: Path, progress: Meter = no_progress) -> Exported:
    output = OutputFile(dest / "site.warc.gz" if dest.is_dir() else dest, catalogue.folder, _is_ours)
    with output.open() as file:
        responses = write_warc(catalogue, file, output.path.name, progress)
    return Exported(responses, "response", output.path, len(catalogue.damaged))


def write_warc(catalogue: Catalogue, file: BinaryIO, name: str, progress: Meter) -> int:
    """Gives the number of responses."""
    archive = _Archive(file, plain=name.endswith(".warc"), private=is_private(catalogue.folder))
    archive.write(
        warc_files.info_record(
            name, {"description": _DESCRIPTION, "robots": "obey" if catalogue.plan["ROBOTSTXT_OBEY"] else "ignore"}
        )
    )
    recorded, started_at = catalogue.bodies.archives(), ReportQueries(catalogue).run().started_at
    with progress(len(recorded) + catalogue.count(), "Archiving") as advance:
        for recording in recorded:
            with catalogue.bodies.archive(recording) as path:
                archive.copy(path, catalogue.has if isinstance(catalogue, Selection) else None)
            advance()
        names = set(recorded)
        for record in catalogue.records():
            # A single-page app's route (a URL with `#`) never had an HTTP response of its own.
            if record.path and "#" not in record.url and (record.archived or "").partition(" ")[0] not in names:
                _add_copy(archive, catalogue, record)
            if record.state == State.REDIRECT and hash(record.url) not in archive.redirects:
                _add_redirect(archive, record, started_at)
            advance()
    return archive.responses


def parsed_head(head: bytes) -> ArcWarcRecord:
    """A record's WARC and HTTP headers, from its first bytes."""
    return next(iter(ArchiveIterator(io.BytesIO(head))))


def _is_ours(head: bytes) -> bool:
    head = unpacked_head(head)
    return head.startswith(b"WARC/") and b"software: sitecrawl/" in head


class _Archive:
    def __init__(self, file: BinaryIO, *, plain: bool, private: bool) -> None:
        self._file, self._plain = file, plain
        self.redactor = Redactor() if private else None
        self._older: OlderRecording | None = None
        self.responses = 0
        self.redirects: set[int] = set()  # hashes of the URLs whose redirects were recorded

    def write(self, record: WarcRecord) -> None:
        self._put(warc_files.packed(record))
        self.responses += record.fields["WARC-Type"] == "response"

    def copy(self, path: Path, wanted: Callable[[str], bool] | None) -> None:
        with path.open("rb") as scanned, path.open("rb") as source:
            older: OlderRecording | None = None
            for offset, length, head in warc_files.whole_records(scanned):
                record = parsed_head(head)
                if not offset and self.redactor and not is_redacted(head):
                    older = self._older = self._older or OlderRecording(self.redactor)
                if wanted and (url := record.rec_headers["WARC-Target-URI"]) and not wanted(url):
                    continue
                source.seek(offset)
                if older:
                    self._put(warc_files.packed(older.cleared(source)))
                else:
                    self._put(source.read(min(_PIECE, left)) for left in range(length, 0, -_PIECE))
                if record.rec_type == "response":
                    self.responses += 1
                    if record.http_headers and record.http_headers.get_statuscode().startswith("3"):
                        self.redirects.add(hash(urls.normal_escapes(record.rec_headers["WARC-Target-URI"])))

    def _put(self, member: Iterable[bytes]) -> None:
        self._file.writelines(map(zlib.decompressobj(wbits=31).decompress, member) if self._plain else member)


def _add_copy(archive: _Archive, catalogue: Catalogue, record: Record) -> None:
    # `status` is that of the latest answer, which need not be the one that was saved.
    status = record.status if record.status and 200 <= record.status < 204 else 200
    headers = [pair for pair in header_pairs(record.headers) if pair[0].lower() not in _OF_THE_TRANSFER]
    if file := catalogue.open(record):
        with file:
            head, digest, size = _head(status, headers, record.size or 0), record.sha256 or "", record.size or 0
            pieces: Iterable[bytes] = iter(lambda: file.read(_PIECE), b"")
            if archive.redactor and may_hold_tokens(head, size):
                head, cleared = redacted(archive.redactor, head, payload := file.read())
                digest, size, pieces = (
                    (cleared.sha256, cleared.size, cleared.pieces()) if cleared else (digest, size, [payload])
                )
            archive.write(_response(archive.redactor, record.url, record.fetched_at or 0, head, digest, size, pieces))


def _add_redirect(archive: _Archive, record: Record, run_started_at: float) -> None:
    """With these, a replay tool follows the links as the crawl did."""
    location = record.location or ""
    if not location.isascii():  # the catalogue holds only the start of a URL that is too long, and an ellipsis
        logger.warning("The redirect of %s was left out: its target is too long.", shown_url(record.url))
    elif location.startswith(urls.WEB):
        head = _head(record.status or 302, [("Location", location)], 0)
        archive.write(_response(archive.redactor, record.url, run_started_at, head, sha256().hexdigest(), 0, ()))


def _head(status: int, headers: list[tuple[str, str]], size: int) -> bytes:
    fields = (f"{name}: {value}" for name, value in [*headers, ("Content-Length", size)])
    return "\r\n".join([f"HTTP/1.1 {status} {_PHRASES.get(status, '')}", *fields, "", ""]).encode("latin-1")


def _response(
    redactor: Redactor | None, url: str, moment: float, head: bytes, digest: str, size: int, body: Iterable[bytes]
) -> WarcRecord:
    if redactor:
        url, head = redactor.url(url), redactor.head(head)
    fields = {
        "WARC-Type": "response", "WARC-Target-URI": url, "WARC-Date": warc_date(moment),
        "WARC-Payload-Digest": warc_digest(digest), "Content-Type": "application/http; msgtype=response",
    }  # fmt: skip
    return WarcRecord(fields, len(head) + size, chain([head], body))


def is_redacted(warcinfo: bytes) -> bool:
    return all(f"{name}: {value}".encode() in warcinfo for name, value in REDACTED.items())


class OlderRecording:
    """Removes secrets from the records of a WARC file that was recorded without redaction."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._digests: dict[str, str] = {}  # of the bodies that have changed, for the revisits that name them

    def cleared(self, source: BinaryIO) -> WarcRecord:
        """Reads the record at the current position of `source`, and returns it redacted."""
        record = next(iter(ArchiveIterator(source, no_record_parse=True)))
        fields = {name: value for name, value in record.rec_headers.headers if name != "Content-Length"}
        fields |= {name: self._redactor.url(value) for name, value in fields.items() if name.endswith("Target-URI")}
        stream, head = record.raw_stream, b""
        while (line := stream.readline()).strip():
            head += line
        head += line
        size = record.length - len(head)
        if _DIGEST in fields:
            fields[_DIGEST] = self._digests.get(fields[_DIGEST], fields[_DIGEST])
        if record.rec_type == "response" and may_hold_tokens(head, size):
            return self._with_text(fields, head, stream.read())
        if record.rec_type == "metadata":  # a 304's head, behind a label
            label, mark, rest = head.partition(b"HTTP/")
            head = label + self._redactor.head(mark + rest)
        elif record.rec_type != "warcinfo":
            head = self._redactor.head(head)
        pieces = iter(lambda: stream.read(_PIECE), b"")
        body = map(self._redactor.text, pieces) if record.rec_type == "request" else pieces
        return WarcRecord(fields, len(head) + size, chain([head], body))

    def _with_text(self, fields: dict[str, str], head: bytes, block: bytes) -> WarcRecord:
        is_chunked = b"\ntransfer-encoding: chunked" in head.lower()
        payload = ChunkedDataReader(io.BytesIO(block)).read() if is_chunked else block
        head, body = redacted(self._redactor, head, payload)
        if body:
            block, digest = body.read(), warc_digest(body.sha256)
            self._digests[fields.get(_DIGEST, "")] = digest
            fields = fields | {_DIGEST: digest, "Sitecrawl-Note": "tokens removed"}
        return WarcRecord(fields, len(head) + len(block), [head, block])

"""Clears what was recorded with its secrets in it: by release 1.0, or before the crawl first signed in."""

import io
from itertools import chain
from typing import BinaryIO

from warcio.archiveiterator import ArchiveIterator
from warcio.bufferedreaders import ChunkedDataReader

from crawler_project.store.redaction import REDACTED, may_hold_tokens, redacted
from crawler_project.store.warc_files import WarcRecord, warc_digest
from crawler_project.web.redactor import Redactor

_PIECE = 1 << 20
_DIGEST = "WARC-Payload-Digest"


def is_redacted(warcinfo: bytes) -> bool:
    return all(f"{name}: {value}".encode() in warcinfo for name, value in REDACTED.items())


class OlderRecording:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._digests: dict[str, str] = {}  # of the bodies that have changed, for the revisits that name them

    def cleared(self, source: BinaryIO) -> WarcRecord:
        """The record at which `source` stands."""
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

"""OUTPUT_DIR/warc: files of gzipped WARC records. Each process appends to its own, whole records at a time."""

import asyncio
import os
import re
import secrets
import threading
import time
import uuid
from base64 import b32encode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO, NamedTuple

from filelock import FileLock, Timeout
from isal import isal_zlib

from crawler_project.store.bodies import Bodies
from crawler_project.store.body import Body
from crawler_project.system.files import remove_lock
from crawler_project.version import __version__
from crawler_project.web.compression import Corrupt, TooLarge, decompress
from crawler_project.web.redactor import Redactor
from crawler_project.web.text import printable

ROTATION = 1_000_000_000  # bytes
_OWN_FILE = 16_000_000  # bytes; larger records are slow to write, so they get their own file, renamed into place
_GZIP = 31  # zlib's `wbits` for the gzip format

REDACTED = {"secrets": "removed"}  # in the `warcinfo` of a file whose secrets are already redacted
LARGEST = 32_000_000  # bytes; larger bodies are not searched for tokens

_IS_TEXT = re.compile(rb"\ncontent-type:[^\n;]*(?:text/|json|xml|javascript|urlencoded)", re.I)
_CODING = re.compile(rb"\ncontent-encoding:([^\r\n]*)", re.I)
_OF_THE_OLD_BODY = re.compile(
    rb"(?<=\n)(?:content-(?:encoding|length|md5|digest)|transfer-encoding|(?:repr-)?digest):[^\n]*\n", re.I
)


class WarcRecord(NamedTuple):
    fields: Mapping[str, str]
    size: int  # of the block
    block: Iterable[bytes]


def new_id() -> str:
    return f"<urn:uuid:{uuid.uuid4()}>"


def warc_date(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def warc_digest(sha256: str) -> str:
    return "sha256:" + b32encode(bytes.fromhex(sha256)).decode()


def info_record(name: str, about: Mapping[str, str]) -> WarcRecord:
    facts = {"software": f"sitecrawl/{__version__}", "format": "WARC File Format 1.1", **about}
    block = "".join(f"{key}: {value}\r\n" for key, value in facts.items()).encode()
    fields = {"WARC-Type": "warcinfo", "WARC-Date": warc_date(time.time()), "WARC-Filename": printable(name)}
    return WarcRecord(fields | {"Content-Type": "application/warc-fields"}, len(block), [block])


def packed(record: WarcRecord) -> Iterator[bytes]:
    """warcio's writer reads each body twice and packs it at the slowest level, which would double a crawl's time."""
    fields = {"WARC-Record-ID": new_id(), **record.fields, "Content-Length": record.size}
    head = "".join(["WARC/1.1\r\n", *(f"{name}: {value}\r\n" for name, value in fields.items()), "\r\n"])
    packer = isal_zlib.compressobj(1, wbits=_GZIP)
    yield from map(packer.compress, chain([head.encode()], record.block, [b"\r\n\r\n"]))
    yield packer.flush()


def whole_records(file: BinaryIO) -> Iterator[tuple[int, int, bytes]]:
    """The offset, length and first bytes of each record, up to one that is torn or still being written."""
    offset, data = 0, b""
    while data := data or file.read(1 << 16):
        unpacker, length, head = isal_zlib.decompressobj(_GZIP), 0, b""
        while not unpacker.eof:
            if not (data := data or file.read(1 << 16)):
                return
            try:
                head = (head + unpacker.decompress(data))[: 1 << 16]
            except isal_zlib.error:  # type: ignore[misc]
                return
            length, data = length + len(data) - len(unpacker.unused_data), unpacker.unused_data
        yield offset, length, head
        offset += length


class WarcFiles:
    """Any thread may call `append`."""

    def __init__(self, folder: Path, bodies: Bodies, about: Mapping[str, str]) -> None:
        self._folder, self._bodies = folder / "warc", bodies
        self._about = about
        self._worker, self._numbers = secrets.token_hex(3), count()
        self._writing = threading.Lock()
        self._file: BinaryIO | None = None
        self._mend()

    def _mend(self) -> None:
        """Truncates the half-written records that killed processes left. A file in use is locked, and is skipped."""
        for mark in self._folder.glob(".*.open"):
            with suppress(Timeout, FileNotFoundError), FileLock(mark, timeout=0) as lock:
                with open(self._folder / mark.stem[1:], "r+b") as file:
                    file.truncate(sum(length for _, length, _ in whole_records(file)))
                remove_lock(lock)

    def has(self, name: str) -> bool:
        return (self._folder / name).is_file()

    def append(self, records: list[WarcRecord]) -> str:
        """Gives the name of the file that has them."""
        if sum(record.size for record in records) > _OWN_FILE:
            return self._new_file(chain.from_iterable(map(packed, records)))
        return self._add(b"".join(chain.from_iterable(map(packed, records))))

    def _add(self, data: bytes) -> str:
        with self._writing:
            if not self._file or self._file.tell() + len(data) > ROTATION:
                self.close()
                self._name = self._new_file(())
                self._mark = FileLock(self._folder / f".{self._name}.open", thread_local=False)
                self._mark.acquire()
                self._file = open(self._folder / self._name, "ab", buffering=0)  # noqa: SIM115
            end = self._file.tell()
            try:
                while data:
                    data = data[self._file.write(data) :]
            except OSError:
                self._file.truncate(end)
                raise
            return self._name

    def _new_file(self, content: Iterable[bytes]) -> str:
        name, draft = self._new_draft(content)
        self._bodies.add_archive(name, draft)
        return name

    def _new_draft(self, content: Iterable[bytes]) -> tuple[str, str]:
        # With milliseconds, since an export takes the files in this order, and two runs may start in one second.
        stamp = datetime.now(UTC).strftime("%Y%m%d%H%M%S%f")[:17]
        name = f"{stamp}-{self._worker}-{next(self._numbers):05}.warc.gz"
        info = info_record(name, self._about)
        with open(draft := self._bodies.draft(), "wb") as file:
            file.writelines(chain(packed(info), content))
        return name, draft

    async def flush(self) -> None:
        """Returns once all that was appended is stored. Here, it already is."""

    def close(self) -> None:
        if file := self._file:
            self._file = None
            with file:
                os.fsync(file.fileno())
            remove_lock(self._mark)


class _SentWarcFiles(WarcFiles):
    """An object cannot be appended to. So records gather in a draft, which is stored before each commit."""

    _draft: tuple[str, str] | None = None  # the name that it is to have, and its own

    def has(self, name: str) -> bool:
        """The catalogue names only what was stored."""
        return True

    def _add(self, data: bytes) -> str:
        with self._writing:
            name, draft = self._draft = self._draft or self._new_draft(())
            end = os.path.getsize(draft)
            try:
                with open(draft, "ab") as file:
                    file.write(data)
            except OSError:
                os.truncate(draft, end)
                raise
            return name

    async def flush(self) -> None:
        if self._draft:
            await asyncio.to_thread(self._send)  # not behind large uploads, since the lease waits for this

    def _send(self) -> None:
        with self._writing:
            draft, self._draft = self._draft, None
        if draft:
            self._bodies.add_archive(*draft)


def open_warc_files(folder: Path, bodies: Bodies, about: Mapping[str, str]) -> WarcFiles:
    return (_SentWarcFiles if bodies.is_remote else WarcFiles)(folder, bodies, about)


def may_hold_tokens(head: bytes, size: int) -> bool:
    return 0 < size <= LARGEST and (bool(_IS_TEXT.search(head)) or b"\ncontent-type:" not in head.lower())


def redacted(redactor: Redactor, head: bytes, payload: bytes) -> tuple[bytes, Body | None]:
    """The head, and a new body if the old one held a secret. `payload` is still compressed, but has no chunks."""
    head = redactor.head(head)
    try:
        plain = decompress(payload, b",".join(_CODING.findall(head)).decode("latin-1"), LARGEST)
        if (text := redactor.text(plain)) == plain:
            return head, None
    except TooLarge:
        return head, None
    except Corrupt:  # a body that cannot be decompressed cannot be redacted, so it is dropped
        text = b""
    fields = _OF_THE_OLD_BODY.sub(b"", head).rstrip(b"\r\n")
    return b"%b\r\nContent-Length: %d\r\n\r\n" % (fields, len(text)), Body.of(text)

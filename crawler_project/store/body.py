"""A response's bytes, wherever they are."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO, Self, TypeVar

from crawler_project.web.media import SNIFF_BYTES

IN_MEMORY = 1 << 20  # bytes


class Body:
    """In memory while small, and in a file once large. It is hashed as it is written.

    `draft` names that file; without it the body stays in memory. `discard` removes a file that was not placed.
    """

    __slots__ = ("_digest", "_draft", "_hash", "_output", "_pieces", "file", "head", "placed", "size")

    def __init__(self, draft: Callable[[], str] | None = None) -> None:
        self._draft, self._hash = draft, hashlib.sha256()
        self._digest = ""  # of what has been written, once it was asked for
        self._pieces: list[bytes] = []
        self._output: BinaryIO | None = None
        self.file: str | None = None
        self.head = b""  # enough to tell its type
        self.size = 0
        self.placed = False  # it is a saved file

    @classmethod
    def of(cls, data: bytes) -> Self:
        body = cls()
        body.write(data)
        return body

    @classmethod
    def in_place(cls, name: str) -> Self:
        """A saved file, which is read for its digest."""
        with open(name, "rb") as file:
            body = cls.of(file.read()) if os.fstat(file.fileno()).st_size <= IN_MEMORY else cls.begun_in(name)
        body.placed = True
        return body

    @classmethod
    def begun_in(cls, name: str) -> Self:
        """A body that starts with a file's contents, and appends to that file."""
        body = cls(lambda: name)
        with open(name, "rb") as file:
            body.file, body.head = name, file.read(SNIFF_BYTES)
            file.seek(0)
            body._hash, body.size = hashlib.file_digest(file, "sha256"), file.tell()
        return body

    @property
    def sha256(self) -> str:
        self._digest = self._digest or self._hash.hexdigest()
        return self._digest

    def write(self, data: bytes) -> None:
        if self.size < SNIFF_BYTES:
            self.head += data[: SNIFF_BYTES - self.size]
        self.size += len(data)
        self._hash.update(data)
        self._digest = ""
        self._pieces.append(data)
        if self._draft and (self.file or self.size > IN_MEMORY):
            self.spill(self._draft)

    def spill(self, draft: Callable[[], str]) -> None:
        """Moves what is in memory to the file."""
        if not self._output:
            self.file = self.file or draft()
            self._output = open(self.file, "ab")  # noqa: SIM115
        pieces, self._pieces = self._pieces, []
        self._output.writelines(pieces)

    def close(self) -> None:
        if output := self._output:
            self._output = None
            output.close()

    def read(self) -> bytes:
        if self.file:
            self.close()
            with open(self.file, "rb") as file:
                return file.read()
        if len(self._pieces) != 1:
            self._pieces = [b"".join(self._pieces)]
        return self._pieces[0]

    def pieces(self) -> Iterator[bytes]:
        if not self.file:
            yield self.read()
            return
        self.close()
        with open(self.file, "rb") as file:
            yield from iter(lambda: file.read(IN_MEMORY), b"")

    def ends_with(self, data: bytes) -> bool:
        with open(self.file or "", "rb") as file:
            file.seek(self.size - len(data))
            return file.read(len(data)) == data

    def moved_to(self, file: str) -> None:
        """Its file has been renamed into place, and is no longer this object's to remove."""
        self.file, self.placed = file, True

    def discard(self) -> None:
        with suppress(OSError):
            self.close()
        if self.file and not self.placed:
            with suppress(OSError):
                os.unlink(self.file)
        self._pieces, self.file = [], None


T = TypeVar("T")

_WORTH_A_THREAD = 200_000  # bytes; fewer are read and hashed sooner than a thread wakes


async def off_reactor(size: int, work: Callable[..., T], *arguments: Any) -> T:
    """Runs `work` in a thread if the body is large, and directly if it is small."""
    if size < _WORTH_A_THREAD:
        return work(*arguments)
    import asyncio  # the commands that only read a crawl start sooner without it

    return await asyncio.to_thread(work, *arguments)

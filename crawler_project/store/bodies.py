"""The saved files. One is in place whole or not at all."""

import hashlib
import itertools
import os
import secrets
from contextlib import suppress
from pathlib import Path

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)


class Bodies:
    """Paths are relative to `folder`, as the catalogue records them."""

    def __init__(self, folder: Path) -> None:
        self._root = f"{folder.resolve()}/"
        self._drafts = self._root + "tmp"
        self._prefix = f"{self._drafts}/{secrets.token_hex(4)}-"
        self._numbers = itertools.count()

    def _full(self, path: str) -> str:
        """Names are UTF-8 on disk, whatever the locale."""
        return self._root + (path if path.isascii() else os.fsdecode(path.encode()))

    def write(self, path: str, body: bytes, *, durable: bool = False) -> None:
        """`durable` waits for the disk, so that a power cut cannot take the old copy and the new."""
        draft, final = f"{self._prefix}{next(self._numbers)}.part", self._full(path)
        try:
            try:
                self._fill(draft, body, durable)
            except FileNotFoundError:
                os.makedirs(self._drafts, exist_ok=True)
                self._fill(draft, body, durable)
            try:
                os.replace(draft, final)
            except FileNotFoundError:
                os.makedirs(os.path.dirname(final), exist_ok=True)
                os.replace(draft, final)
        except OSError:
            with suppress(OSError):
                os.unlink(draft)
            raise

    @staticmethod
    def _fill(name: str, body: bytes, durable: bool) -> None:
        file = os.open(name, _NEW_FILE, 0o666)
        try:
            rest = memoryview(body)
            while rest:
                rest = rest[os.write(file, rest) :]
            if durable:
                os.fsync(file)
        finally:
            os.close(file)

    def read(self, path: str, sha256: str | None = None) -> bytes | None:
        """None if the file is missing, or does not match `sha256`."""
        try:
            with open(self._full(path), "rb") as file:
                body = file.read()
        except OSError:
            return None
        return body if sha256 in (None, hashlib.sha256(body).hexdigest()) else None

    def has(self, path: str, size: int) -> bool:
        try:
            return os.stat(self._full(path)).st_size == size
        except OSError:
            return False

    def remove(self, path: str) -> None:
        with suppress(OSError):
            os.unlink(self._full(path))

    def clear_drafts(self) -> None:
        """Removes what killed processes left. Call it only when no other worker is writing."""
        with suppress(OSError):
            for name in os.listdir(self._drafts):
                if name.endswith(".part"):
                    os.unlink(f"{self._drafts}/{name}")
            os.rmdir(self._drafts)

"""Saved files in OUTPUT_DIR. Each is written under tmp/ and then renamed, so none is ever half written."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from crawler_project.errors import cannot_write
from crawler_project.store.bodies import Bodies
from crawler_project.store.body import Body, off_reactor
from crawler_project.store.names import version_name
from crawler_project.system.files import open_shared, reachable, replace

T = TypeVar("T")

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)


class FolderBodies(Bodies):
    is_remote = False

    @property
    def is_away(self) -> bool:
        return False

    def wait_up_to(self, seconds: float) -> None:
        """A folder is never away."""

    async def off_reactor(self, size: int, work: Callable[..., T], *arguments: Any) -> T:
        return await off_reactor(size, work, *arguments)

    def put(self, path: str, body: Body, *, durable: bool = False) -> None:
        """`durable` syncs the file to disk, so that a power cut cannot lose both the old copy and the new."""
        if not body.file or body.placed:
            self.write(path, body.read(), durable=durable)
            return
        body.close()
        if durable:
            with open(body.file, "ab") as file:
                os.fsync(file.fileno())
        self._place(body.file, path)
        body.moved_to(self._full(path))

    def replace(self, path: str, body: Body, old_path: str | None, old_sha256: str | None) -> None:
        if (path, body.sha256) == (old_path, old_sha256) and (body.placed or self.load(path, old_sha256)):
            return
        if old_path and old_sha256:
            self.keep_version(old_path, old_sha256)
        self.put(path, body, durable=old_path is not None)

    def copy(self, source: str, path: str) -> None:
        """Makes a hard link where the file system allows it. That is safe, since no file is changed in place."""
        draft = self.draft()
        try:
            os.link(self._full(source), draft)
        except OSError:
            shutil.copyfile(self._full(source), draft)
            with open(draft, "ab") as file:
                os.fsync(file.fileno())
        self._place(draft, path)
        with suppress(FileNotFoundError):
            os.unlink(draft)  # renaming does nothing if both names are already of one file

    def keep_version(self, path: str, sha256: str) -> None:
        """Copies the file to versions/ if it still matches `sha256`: a killed process may have replaced it already."""
        if not self.load(version_name(sha256), sha256) and self.load(path, sha256):
            self.copy(path, version_name(sha256))

    def write(self, path: str, body: bytes, *, durable: bool = False) -> None:
        draft = self._next_draft()
        try:
            self._fill(draft, body, durable)
            self._place(draft, path)
        except OSError:
            with suppress(OSError):
                os.unlink(draft)
            raise

    def _place(self, draft: str, path: str) -> None:
        final = self._full(path)
        try:
            replace(draft, final)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(final), exist_ok=True)
            replace(draft, final)

    def _fill(self, name: str, body: bytes, durable: bool) -> None:
        try:
            file = os.open(name, _NEW_FILE, 0o666)
        except FileNotFoundError:
            os.makedirs(self._drafts, exist_ok=True)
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
        try:
            with open_shared(self._full(path)) as file:
                body = file.read()
        except OSError:
            return None
        return body if sha256 is None or sha256 == hashlib.sha256(body).hexdigest() else None

    def open(self, path: str, sha256: str | None) -> BinaryIO | None:
        with suppress(OSError):
            file = open_shared(self._full(path))
            if hashlib.file_digest(file, "sha256").hexdigest() == sha256:
                file.seek(0)
                return file
            file.close()
        return None

    def load(self, path: str, sha256: str | None) -> Body | None:
        try:
            body = Body.in_place(self._full(path))
        except OSError:
            return None
        return body if body.sha256 == sha256 else None

    def has(self, path: str, size: int) -> bool:
        try:
            return os.stat(self._full(path)).st_size == size
        except OSError:
            return False

    def remove(self, path: str) -> None:
        with suppress(OSError):
            os.unlink(self._full(path))

    def is_intact(self, path: str, sha256: str | None) -> bool:
        return self.load(path, sha256) is not None

    def has_survived(self, path: str, sha256: str | None) -> bool:
        return self.is_intact(path, sha256)

    def address(self, path: str, sha256: str | None) -> str:
        return str(self._folder / path)

    def local_file(self, path: str, sha256: str | None) -> Path:
        return reachable(self._folder / path)

    def by_digest(self) -> Iterator[list[str]]:
        return (names for _, _, names in os.walk(self._root + "versions") if names)

    def release(self, digests: Iterable[str]) -> None:
        """Nothing to do: unused versions are found through `by_digest`."""

    def size_of(self, paths: Iterable[str]) -> int:
        size = 0
        for path in paths:
            with suppress(OSError):
                size += os.stat(self._full(path)).st_size
        return size

    def delete(self, paths: Iterable[str]) -> None:
        for path in paths:
            file = Path(self._full(path))
            try:
                file.unlink(missing_ok=True)
            except OSError as error:
                raise cannot_write(file.parent, error) from None
            with suppress(OSError):
                for parent in file.parents[: path.count("/") - 1]:
                    parent.rmdir()

    def holds_any(self) -> bool:
        return os.path.exists(self._root + "files")

    def fetch_note(self, name: str) -> None:
        """All workers have the same folder."""

    def share_note(self, name: str) -> None:
        """All workers have the same folder."""

    def archives(self) -> list[str]:
        return sorted(path.name for path in Path(self._root, "warc").glob("*.warc.gz"))

    @contextmanager
    def archive(self, name: str) -> Iterator[Path]:
        yield Path(self._root, "warc", name)

    def add_archive(self, name: str, draft: str) -> None:
        self._place(draft, f"warc/{name}")

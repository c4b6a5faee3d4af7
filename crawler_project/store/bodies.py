"""The saved files. One is in place whole or not at all."""

import hashlib
import itertools
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from crawler_project.errors import cannot_write
from crawler_project.store.body import Body, off_reactor
from crawler_project.store.names import version_name
from crawler_project.store.partials import Partial
from crawler_project.system.files import open_shared, reachable, replace

T = TypeVar("T")

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)


def write_note(path: Path, content: bytes) -> None:
    """A small file at the top of the folder: whole or not at all, even if several processes write at once."""
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}")
    try:
        draft.write_bytes(content)
        replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


class Bodies:
    """Paths are relative to `folder`, as the catalogue records them.

    All that a crawl stores outside its catalogue goes through here, so that `s3/` can put it in a bucket.
    """

    is_remote = False  # if it is, no call that reads or stores a body may be made on the reactor

    def __init__(self, folder: Path) -> None:
        self._folder, self._root = folder, f"{folder.resolve()}/"
        self._drafts = self._root + "tmp"
        self._prefix = f"{self._drafts}/{secrets.token_hex(4)}-"
        self._numbers = itertools.count()
        self.may_have_partials = True  # if not, no request need look for one

    @property
    def is_away(self) -> bool:
        """Whether calls are waiting for the store to come back."""
        return False

    def wait_up_to(self, seconds: float) -> None:
        """Sets how long they do."""

    async def off_reactor(self, size: int, work: Callable[..., T], *arguments: Any) -> T:
        """For work that reads or stores a body of this size."""
        return await off_reactor(size, work, *arguments)

    def _full(self, path: str) -> str:
        """Names are UTF-8 on disk, whatever the locale."""
        return reachable(self._root + (path if path.isascii() else os.fsdecode(path.encode())))

    def draft(self) -> str:
        """A new name under tmp/."""
        if not os.path.isdir(self._drafts):
            os.makedirs(self._drafts, exist_ok=True)
        return self._next_draft()

    def _next_draft(self) -> str:
        return f"{self._prefix}{next(self._numbers)}.part"

    def look_for_partials(self) -> None:
        """For a process that has the folder to itself."""
        self.may_have_partials = any(Path(self._drafts).glob("*.partial.json"))

    def partial(self, url: str) -> Partial:
        self.may_have_partials = True
        return Partial(self._drafts, url)

    def put(self, path: str, body: Body, *, durable: bool = False) -> None:
        """`durable` waits for the disk, so that a power cut cannot take the old copy and the new."""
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
        """`put`, unless it is there already. An earlier body is safe before the new one takes its place."""
        if (path, body.sha256) == (old_path, old_sha256) and (body.placed or self.load(path, old_sha256)):
            return
        if old_path and old_sha256:
            self.keep_version(old_path, old_sha256)
        self.put(path, body, durable=old_path is not None)

    def copy(self, source: str, path: str) -> None:
        """A second name where the file system allows it, which is safe since no file is changed in place."""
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
        """Makes a body safe before another replaces it. After a kill, the file may already be the other."""
        if not self.load(version_name(sha256), sha256) and self.load(path, sha256):
            self.copy(path, version_name(sha256))

    def versions(self) -> Iterator[list[str]]:
        """The digests of the earlier bodies on disk, some at a time."""
        return (names for _, _, names in os.walk(self._root + "versions") if names)

    def write(self, path: str, body: bytes, *, durable: bool = False) -> None:
        """`put`, for plain bytes."""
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
        """None if the file is missing, or does not match `sha256`."""
        try:
            with open_shared(self._full(path)) as file:
                body = file.read()
        except OSError:
            return None
        return body if sha256 is None or sha256 == hashlib.sha256(body).hexdigest() else None

    def read_current(self, path: str, sha256: str | None) -> bytes | None:
        """`read`. A running or killed crawl may have replaced the file, and not yet have recorded that."""
        body = self.read(path, sha256)
        return self.read(version_name(sha256 or ""), sha256) if body is None else body

    def open(self, path: str, sha256: str | None) -> BinaryIO | None:
        """`read`, for a file of any size. The caller closes it."""
        with suppress(OSError):
            file = open_shared(self._full(path))
            if hashlib.file_digest(file, "sha256").hexdigest() == sha256:
                file.seek(0)
                return file
            file.close()
        return None

    def load(self, path: str, sha256: str | None) -> Body | None:
        """The file as a body that is in place, if it matches `sha256`."""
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
        """Whether a kill or a power cut has left the file as the catalogue records it."""
        return self.is_intact(path, sha256)

    def address(self, path: str, sha256: str | None) -> str:
        """Where a user finds the body."""
        return str(self._folder / path)

    def local_file(self, path: str, sha256: str | None) -> Path:
        """For a program that must have the body as a file."""
        return reachable(self._folder / path)

    def by_digest(self) -> Iterator[list[str]]:
        """The digests of all bodies that are stored under their digest, some at a time."""
        return self.versions()

    def release(self, digests: Iterable[str]) -> None:
        """No capture has these bodies any more. In a folder, `versions` shows what is left over."""

    def size_of(self, paths: Iterable[str]) -> int:
        """The bytes that `_delete` would free."""
        size = 0
        for path in paths:
            with suppress(OSError):
                size += os.stat(self._full(path)).st_size
        return size

    def delete(self, paths: Iterable[str]) -> None:
        """With the folders that they leave empty, below the top ones. Raises CrawlError."""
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
        """Brings a small file at the top of the folder up to date with what other machines have shared."""

    def share_note(self, name: str) -> None:
        """Lets other machines see a small file at the top of the folder."""

    def archives(self) -> list[str]:
        """The names of the WARC files, the oldest first."""
        return sorted(path.name for path in Path(self._root, "warc").glob("*.warc.gz"))

    @contextmanager
    def archive(self, name: str) -> Iterator[Path]:
        yield Path(self._root, "warc", name)

    def add_archive(self, name: str, draft: str) -> None:
        self._place(draft, f"warc/{name}")

    def clear_partials(self, before: float) -> None:
        """Removes the cut downloads that nothing has added to since then."""
        for note in Path(self._drafts).glob("*.partial.json"):
            files = list(note.parent.glob(f"{note.stem}*"))
            with suppress(OSError):
                for file in files if max(file.stat().st_mtime for file in files) < before else ():
                    file.unlink()

    def clear_drafts(self) -> None:
        """Removes what killed processes left. Call it only when no other worker is writing."""
        with suppress(OSError):
            for name in os.listdir(self._drafts):
                if name.endswith(".part"):
                    os.unlink(f"{self._drafts}/{name}")
            os.rmdir(self._drafts)

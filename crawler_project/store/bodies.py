"""Where a crawl keeps its files: the interface that a folder and a bucket share."""

import itertools
import os
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from crawler_project.store.body import Body
from crawler_project.store.names import version_name
from crawler_project.store.partials import Partial
from crawler_project.system.files import reachable, replace

T = TypeVar("T")


def write_note(path: Path, content: bytes) -> None:
    """Writes a small file at the top of the folder atomically, even if several processes write at once."""
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}")
    try:
        draft.write_bytes(content)
        replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


class Bodies(ABC):
    """All that a crawl stores outside its catalogue. Paths are as the catalogue records them.

    Both a folder and a bucket keep drafts (temporary files) and partial downloads on this machine, under `folder`/tmp.
    """

    is_remote: bool  # if it is, no call that reads or stores a body may be made on the reactor

    def __init__(self, folder: Path) -> None:
        self._folder, self._root = folder, f"{folder.resolve()}/"
        self._drafts = self._root + "tmp"
        self._prefix = f"{self._drafts}/{secrets.token_hex(4)}-"
        self._numbers = itertools.count()
        self.may_have_partials = True  # if not, no request need look for one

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
        """Checks once for partial downloads. Call it only if no other process uses the folder."""
        self.may_have_partials = any(Path(self._drafts).glob("*.partial.json"))

    def partial(self, url: str) -> Partial:
        self.may_have_partials = True
        return Partial(self._drafts, url)

    def clear_partials(self, before: float) -> None:
        """Removes the partial downloads that were last written earlier than `before`."""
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

    def read_current(self, path: str, sha256: str | None) -> bytes | None:
        """Like `read`, but also looks in versions/: a crawl may have replaced the file and not yet committed that."""
        body = self.read(path, sha256)
        return self.read(version_name(sha256 or ""), sha256) if body is None else body

    @property
    @abstractmethod
    def is_away(self) -> bool:
        """Whether calls are waiting for the store to come back."""

    @abstractmethod
    def wait_up_to(self, seconds: float) -> None:
        """Sets how long a call waits for a store that is unreachable."""

    @abstractmethod
    async def off_reactor(self, size: int, work: Callable[..., T], *arguments: Any) -> T:
        """Runs `work`, which reads or stores a body of this size, in a thread if it could stall the reactor."""

    @abstractmethod
    def put(self, path: str, body: Body, *, durable: bool = False) -> None:
        """`durable` syncs the file to disk, so that a power cut cannot lose both the old copy and the new."""

    @abstractmethod
    def replace(self, path: str, body: Body, old_path: str | None, old_sha256: str | None) -> None:
        """Like `put`, but skips an unchanged body, and first keeps the earlier body as a version."""

    @abstractmethod
    def copy(self, source: str, path: str) -> None:
        """Gives a body a second path."""

    @abstractmethod
    def keep_version(self, path: str, sha256: str) -> None:
        """Keeps a body as a version, before another replaces it."""

    @abstractmethod
    def remove(self, path: str) -> None:
        """Frees a path. The body may stay, if another path has it."""

    @abstractmethod
    def read(self, path: str, sha256: str | None = None) -> bytes | None:
        """None if the file is missing, or does not match `sha256`."""

    @abstractmethod
    def open(self, path: str, sha256: str | None) -> BinaryIO | None:
        """`read`, for a file of any size. The caller closes it."""

    @abstractmethod
    def load(self, path: str, sha256: str | None) -> Body | None:
        """The file as a body that is in place, if it matches `sha256`."""

    @abstractmethod
    def has(self, path: str, size: int) -> bool:
        """Whether the file is there, judged quickly by its size alone."""

    @abstractmethod
    def is_intact(self, path: str, sha256: str | None) -> bool:
        """Whether the body is there."""

    @abstractmethod
    def has_survived(self, path: str, sha256: str | None) -> bool:
        """Whether a kill or a power cut has left the file as the catalogue records it."""

    @abstractmethod
    def address(self, path: str, sha256: str | None) -> str:
        """Where a user finds the body."""

    @abstractmethod
    def local_file(self, path: str, sha256: str | None) -> Path:
        """For a program that must have the body as a file."""

    @abstractmethod
    def by_digest(self) -> Iterator[list[str]]:
        """The digests of all bodies that are stored under their digest, some at a time."""

    @abstractmethod
    def release(self, digests: Iterable[str]) -> None:
        """Tells the store that no capture uses these bodies any more, so that it may delete them."""

    @abstractmethod
    def size_of(self, paths: Iterable[str]) -> int:
        """The bytes that `delete` would free."""

    @abstractmethod
    def delete(self, paths: Iterable[str]) -> None:
        """Deletes files, and the folders that this leaves empty, except top-level ones. Raises CrawlError."""

    @abstractmethod
    def holds_any(self) -> bool:
        """Whether a crawl has saved anything here."""

    @abstractmethod
    def fetch_note(self, name: str) -> None:
        """Brings a small file at the top of the folder up to date with what other machines have shared."""

    @abstractmethod
    def share_note(self, name: str) -> None:
        """Lets other machines see a small file at the top of the folder."""

    @abstractmethod
    def archives(self) -> list[str]:
        """The names of the WARC files, the oldest first."""

    @abstractmethod
    def archive(self, name: str) -> AbstractContextManager[Path]:
        """A WARC file on this machine, while the block runs."""

    @abstractmethod
    def add_archive(self, name: str, draft: str) -> None:
        """Stores a finished draft as the WARC file `name`."""

"""Saved files as objects. A body is `bodies/AB/DIGEST`, whatever its path and however many URLs or versions have it.

No object is ever replaced by other bytes, so nothing needs to be kept aside or put back.
"""

import asyncio
import hashlib
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from crawler_project.errors import CrawlError
from crawler_project.store.bodies import Bodies, write_note
from crawler_project.store.body import IN_MEMORY, Body
from crawler_project.store.folder_bodies import FolderBodies
from crawler_project.store.s3.bucket import Bucket

T = TypeVar("T")

_THREADS = 32  # requests to the store at once
_DIGEST = re.compile("[0-9a-f]{64}")


def _key(sha256: str) -> str:
    return f"bodies/{sha256[:2]}/{sha256}"


def _keys_of_versions(paths: Iterable[str]) -> list[str]:
    """Only a version's path says which object is meant. Any other path is a mere name in the catalogue."""
    return [_key(path.rpartition("/")[2]) for path in paths if path.startswith("versions/")]


class _Fetched(Body):
    """A large saved body, in a draft that goes when the body is discarded."""

    __slots__ = ()

    def discard(self) -> None:
        self.placed = False
        super().discard()


class BucketBodies(Bodies):
    """`folder` holds only drafts and caches. A call that needs the store raises CrawlError if that stays away."""

    is_remote = True

    def __init__(self, folder: Path, bucket: Bucket) -> None:
        super().__init__(folder)
        self._bucket, self._cache = bucket, FolderBodies(folder)
        self._threads = ThreadPoolExecutor(_THREADS, "storage")  # our own, so that a slow store cannot block DNS
        self._may_release = True

    @property
    def is_away(self) -> bool:
        return self._bucket.is_away

    def wait_up_to(self, seconds: float) -> None:
        self._bucket.patience = seconds

    async def off_reactor(self, size: int, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)

    def put(self, path: str, body: Body, *, durable: bool = False) -> None:
        body.close()
        self._bucket.put(_key(body.sha256), Path(body.file) if body.file else body.read())

    def replace(self, path: str, body: Body, old_path: str | None, old_sha256: str | None) -> None:
        if not (body.placed and body.sha256 == old_sha256):
            self.put(path, body)

    def copy(self, source: str, path: str) -> None:
        """Every path of a body leads to its one object."""

    def keep_version(self, path: str, sha256: str) -> None:
        """Nothing to do: an object is never overwritten."""

    def remove(self, path: str) -> None:
        """Other URLs may have the same body. `release` and `delete` remove objects."""

    def has(self, path: str, size: int) -> bool:
        """The catalogue names only what was stored. `load` finds out if an object has been lost since."""
        return True

    def has_survived(self, path: str, sha256: str | None) -> bool:
        return True

    def is_intact(self, path: str, sha256: str | None) -> bool:
        """The digest is checked when the body is read; to do it here too would download everything twice."""
        return bool(sha256) and self._bucket.size(_key(sha256 or "")) is not None

    def read(self, path: str, sha256: str | None = None) -> bytes | None:
        body = self._bucket.get(_key(sha256)) if sha256 else None
        return body if body is not None and hashlib.sha256(body).hexdigest() == sha256 else None

    def open(self, path: str, sha256: str | None) -> BinaryIO | None:
        with ExitStack() as cleanup:
            file = cleanup.enter_context(tempfile.TemporaryFile(dir=self._root))
            if not (sha256 and self._bucket.download(_key(sha256), file)):
                return None
            file.seek(0)
            if hashlib.file_digest(file, "sha256").hexdigest() != sha256:
                return None
            file.seek(0)
            cleanup.pop_all()
            return file

    def load(self, path: str, sha256: str | None) -> Body | None:
        draft = Path(self.draft())
        with ExitStack() as cleanup:
            cleanup.callback(draft.unlink, missing_ok=True)
            with draft.open("wb") as file:
                if not (sha256 and self._bucket.download(_key(sha256), file)):
                    return None
            body = _Fetched.in_place(str(draft))
            if body.sha256 == sha256 and body.size > IN_MEMORY:
                cleanup.pop_all()
            return body if body.sha256 == sha256 else None

    def address(self, path: str, sha256: str | None) -> str:
        return f"{self._bucket.url}/{_key(sha256 or '')}"

    def local_file(self, path: str, sha256: str | None) -> Path:
        name = Path(self._full(path)).resolve()
        if not name.is_relative_to(self._root):
            raise CrawlError("The catalogue is damaged: it names a file outside the crawl.")
        if not self._cache.load(path, sha256) and (body := self.load(path, sha256)):
            body.placed = False  # so that its draft is moved, and not read
            if body.file:
                self._cache.put(path, body)
            else:
                self._cache.write(path, body.read())
        return name

    def by_digest(self) -> Iterator[list[str]]:
        return (list(filter(_DIGEST.fullmatch, names)) for names in self._bucket.names("bodies"))

    def release(self, digests: Iterable[str]) -> None:
        """The caller holds the workers' lock, so one failure ends the attempts. `prune` removes what is left."""
        if self._may_release:
            self._may_release = False
            with suppress(CrawlError):
                self._bucket.delete(list(map(_key, digests)))
                self._may_release = True

    def size_of(self, paths: Iterable[str]) -> int:
        return sum(filter(None, self._threads.map(self._bucket.size, _keys_of_versions(paths))))

    def delete(self, paths: Iterable[str]) -> None:
        self._bucket.delete(_keys_of_versions(paths))

    def holds_any(self) -> bool:
        return any(self._bucket.names("bodies"))

    def fetch_note(self, name: str) -> None:
        if (note := self._bucket.get(name)) is None:
            Path(self._full(name)).unlink(missing_ok=True)
        else:
            write_note(Path(self._full(name)), note)

    def share_note(self, name: str) -> None:
        self._bucket.put(name, Path(self._full(name)).read_bytes())

    def archives(self) -> list[str]:
        return sorted(name for names in self._bucket.names("warc") for name in names if name.endswith(".warc.gz"))

    @contextmanager
    def archive(self, name: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self._root) as folder:
            with (path := Path(folder, "archive")).open("wb") as file:
                if not self._bucket.download(f"warc/{name}", file):
                    raise CrawlError(f"{self._bucket.url}/warc/{name} was removed while it was being read.")
            yield path

    def add_archive(self, name: str, draft: str) -> None:
        self._bucket.put(f"warc/{name}", Path(draft))
        Path(draft).unlink()

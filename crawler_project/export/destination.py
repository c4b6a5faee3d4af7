"""Where exports go. Nothing is overwritten or removed unless an earlier export made it.

Exports of a signed-in crawl are readable only by their owner.
"""

import os
import secrets
import shutil
import sys
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from io import BytesIO
from mimetypes import guess_type
from pathlib import Path
from typing import BinaryIO

from crawler_project.errors import BadSetting
from crawler_project.export import STDOUT
from crawler_project.store.backends.folder import MANIFEST
from crawler_project.store.last_settings import is_private
from crawler_project.store.names import CRAWLS_OWN
from crawler_project.system.files import hold, make_private, reachable, real_path, remove_unless_held, replace

_HEAD = 4096  # bytes by which an earlier export is known
_PIECE = 1 << 20

_PACKED_ALREADY = ("image/jpeg", "image/png", "image/gif", "image/webp", "font/woff", "video/", "application/zip")


def check_outside(path: Path, crawl: Path) -> None:
    place, folder = real_path(path), crawl.resolve()
    if folder in place.parents and CRAWLS_OWN.fullmatch(place.relative_to(folder).parts[0].lower()):
        raise BadSetting(f"{path} belongs to the crawl itself. Name a place outside {crawl}.")


def check_folder(folder: Path, crawl: Path) -> None:
    check_outside(folder, crawl)
    if folder.exists() and not folder.is_dir():
        raise BadSetting(f"{folder} is a file. Name a folder.")


def _not_ours(path: Path) -> BadSetting:
    return BadSetting(f"{path} exists, and is not from an earlier export of this kind. Move it, or name another place.")


def unpacked_head(head: bytes) -> bytes:
    """The first bytes of a file, whether or not it is gzipped."""
    with suppress(zlib.error):
        return zlib.decompressobj(wbits=31).decompress(head, 10_000)
    return head


def manifest_of(kind: str, names: set[str]) -> bytes:
    return "\n".join([kind, *sorted(names), ""]).encode()


def _holds(path: Path, source: BinaryIO) -> bool:
    """Whether the file has the same bytes as `source`. A file that was edited or truncated is thus written again."""
    try:
        if path.stat().st_size != source.seek(0, os.SEEK_END):
            return False
        source.seek(0)
        with path.open("rb") as file:
            return all(piece == file.read(_PIECE) for piece in iter(lambda: source.read(_PIECE), b""))
    except OSError:
        return False
    finally:
        source.seek(0)


def _remove_abandoned_drafts(folder: Path) -> None:
    """Removes the temporary files of exports that were killed. A running export holds a lock on its own."""
    for draft in folder.glob(f"{MANIFEST}.*.part"):
        remove_unless_held(draft)
    for workshop in folder.glob(f"{MANIFEST}.*.part.d"):
        if not workshop.with_suffix("").exists():
            shutil.rmtree(workshop, ignore_errors=True)


@contextmanager
def workshop_of(draft: BinaryIO) -> Iterator[Path]:
    """A private folder beside what `OutputFile.open` gave, for a library that must have files of its own."""
    folder = Path(f"{draft.name}.d")
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _new_draft(draft: Path, held: ExitStack, *, private: bool) -> BinaryIO:
    """Creates and locks a temporary file. The lock lives in `held`, so it lasts after closing, until the rename."""
    while True:
        file = open(draft, "xb", opener=partial(os.open, mode=0o600 if private else 0o666))  # noqa: SIM115
        hold(file, held)
        with suppress(FileNotFoundError):
            if private:
                make_private(draft)  # Windows ignores the mode
        if draft.exists():  # otherwise another export removed it before it was locked, so try again
            return file
        file.close()


@contextmanager
def _replacing(path: Path, drafts: Path | None = None, *, private: bool) -> Iterator[BinaryIO]:
    """The file appears whole or not at all. Its draft lies in `drafts`, or else beside it."""
    reachable(path).parent.mkdir(parents=True, exist_ok=True)
    draft = reachable((drafts or path.parent) / f"{MANIFEST}.{secrets.token_hex(4)}.part")
    try:
        with ExitStack() as held:
            with _new_draft(draft, held, private=private) as file:
                yield file
            replace(draft, reachable(path))
    except OSError as error:
        error.filename = path
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


class OutputFile:
    """One file, or `-` for standard output. `is_ours` knows an earlier export by its first bytes."""

    def __init__(self, path: Path, crawl: Path, is_ours: Callable[[bytes], bool]) -> None:
        self.path, self._crawl, self.is_stdout = path, crawl, str(path) in STDOUT
        if self.is_stdout:
            return
        check_outside(path, crawl)
        if path.is_dir():
            raise BadSetting(f"{path} is a folder. Name a file.")
        if path.is_file():
            with path.open("rb") as file:
                if (head := file.read(_HEAD)) and not is_ours(head):
                    raise _not_ours(path)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        if self.is_stdout:
            yield sys.stdout.buffer
            return
        _remove_abandoned_drafts(self.path.parent)
        is_device = self.path.exists() and not self.path.is_file()
        with self.path.open("wb") if is_device else _replacing(self.path, private=is_private(self._crawl)) as file:
            yield file


class OutputFolder:
    """A folder of files. Its manifest lists those that we made, so that a later export may replace them."""

    def __init__(self, path: Path, crawl: Path, kind: str) -> None:
        check_folder(path, crawl)
        if path.resolve() == crawl.resolve():
            raise BadSetting(f"{path} is the crawl's own folder. Name another, such as {path / kind}.")
        self.path, self._crawl, self._kind = path, crawl, kind
        self._earlier, self._is_private = self._read_manifest(), is_private(crawl)
        self.unchanged = self.removed = 0  # files

    def _read_manifest(self) -> set[str]:
        manifest = self.path / MANIFEST
        if not manifest.exists():
            return set()
        kind, *names = manifest.read_text("utf-8", "replace").split("\n")
        if kind != self._kind:
            raise BadSetting(f"{self.path} holds another kind of export. Name another folder.")
        return {name for name in names if name and not Path(name).anchor and ".." not in Path(name).parts}

    @contextmanager
    def filling(self, names: set[str]) -> Iterator[None]:
        """Checks every name before any is written. At the end, what only an earlier export had is removed."""
        check = cache(lambda folder: check_outside(folder / "file", self._crawl))
        for name in names | self._earlier:
            check((self.path / name).parent)
            if name not in self._earlier and os.path.lexists(reachable(self.path / name)):
                raise _not_ours(self.path / name)
        _remove_abandoned_drafts(self.path)
        # Do not change the permissions of a folder that already held the user's own files.
        if self._is_private and (self._earlier or not any(self.path.glob("*"))):
            self.path.mkdir(parents=True, exist_ok=True)
            make_private(self.path)
        self._write_manifest(names | self._earlier)
        yield
        for name in self._earlier - names:
            self._remove(name)
        self._write_manifest(names)

    def write(self, name: str, content: bytes) -> None:
        self.copy(name, BytesIO(content))

    def copy(self, name: str, source: BinaryIO) -> bool:
        """Leaves alone a file that is already as it should be. Gives whether it had to be written."""
        is_new = self._update(name, source)
        self.unchanged += not is_new
        return is_new

    def _update(self, name: str, source: BinaryIO) -> bool:
        if _holds(reachable(self.path / name), source):
            if self._is_private:
                make_private(reachable(self.path / name))
            return False
        with _replacing(self.path / name, self.path, private=self._is_private) as file:
            shutil.copyfileobj(source, file)
        return True

    def _write_manifest(self, names: set[str]) -> None:
        self._update(MANIFEST, BytesIO(manifest_of(self._kind, names)))

    def _remove(self, name: str) -> None:
        with suppress(OSError):
            reachable(self.path / name).unlink()
            self.removed += 1
            for folder in Path(name).parents[:-1]:
                reachable(self.path / folder).rmdir()  # fails once one is not empty


class OutputZip:
    """A zip file that is filled as an `OutputFolder` is. Unpacked, it is one that a later export can update."""

    unchanged = removed = 0

    def __init__(self, path: Path, crawl: Path, kind: str) -> None:
        self._output, self._kind = OutputFile(path, crawl, _is_our_zip), kind
        self._mode = 0o100600 if is_private(crawl) else 0o100644

    @contextmanager
    def filling(self, names: set[str]) -> Iterator[None]:
        with self._output.open() as file, zipfile.ZipFile(file, "w") as self._zip:
            self.write(MANIFEST, manifest_of(self._kind, names))
            yield

    def write(self, name: str, content: bytes) -> None:
        self.copy(name, BytesIO(content))

    def copy(self, name: str, source: BinaryIO) -> bool:
        member = zipfile.ZipInfo(name, time.localtime()[:6])
        member.file_size = source.seek(0, os.SEEK_END)  # from which zipfile knows whether it needs zip64
        member.external_attr = self._mode << 16
        if not (guess_type(name)[0] or "").startswith(_PACKED_ALREADY):
            member.compress_type = zipfile.ZIP_DEFLATED
        source.seek(0)
        with self._zip.open(member, "w") as target:
            shutil.copyfileobj(source, target)
        return True


def folder_or_zip(dest: Path, crawl: Path, kind: str) -> OutputFolder | OutputZip:
    is_zip = dest.suffix.lower() == ".zip" and not dest.is_dir()
    return OutputZip(dest, crawl, kind) if is_zip else OutputFolder(dest, crawl, kind)


def _is_our_zip(head: bytes) -> bool:
    return head.startswith(b"PK") and MANIFEST.encode() in head[:100]

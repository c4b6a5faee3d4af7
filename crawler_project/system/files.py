"""Long paths, files that another program has open, locks and permissions."""

import errno
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeVar
from urllib.parse import quote

if TYPE_CHECKING:
    from filelock import BaseFileLock

Name = TypeVar("Name", str, Path)

if sys.platform != "win32":
    import fcntl

    replace = os.replace

    def reachable(path: Name, *, with_contents: bool = False) -> Name:
        """The path in a form that works at any length. `with_contents` allows for long paths below it too."""
        return path

    def real_path(path: Path) -> Path:
        return Path(os.path.realpath(path))

    def sqlite_uri(path: Path) -> str:
        return path.as_uri()

    def open_shared(path: str) -> BufferedReader:
        """For reading, in such a way that the file can be replaced meanwhile."""
        return open(path, "rb")

    def hold(file: BinaryIO, held: ExitStack) -> None:
        """Keeps `remove_unless_held` away from the file."""
        with suppress(OSError):  # some file systems have no locks
            fcntl.flock(held.enter_context(open(os.dup(file.fileno()), "wb")), fcntl.LOCK_EX)  # noqa: SIM115

    def remove_unless_held(path: Path) -> None:
        with suppress(OSError), path.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.unlink()

    def make_private(path: str | Path) -> None:
        """Restricts a file or folder to its owner. A FAT disk has no permissions, so a failure there is ignored."""
        status = os.stat(path)
        try:
            if status.st_mode & 0o077:
                os.chmod(path, status.st_mode & 0o7700)
        except PermissionError:
            if status.st_uid != os.geteuid():
                raise

else:
    import _winapi
    import ctypes
    import msvcrt

    _LONGEST = 240  # UTF-16 units; Windows allows a folder 248 and a file 260, unless the path is in extended form
    _EXTENDED = "\\\\?\\"
    _PATIENCE = 3.0  # seconds; a virus scanner or an indexer opens each new file for a moment
    _SHARE_ALL = 7  # reading, writing and deleting
    _PRIVATE = "D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;FA;;;S-1-3-4)"  # the system, administrators and the owner
    _DACL = 4

    def reachable(path: Name, *, with_contents: bool = False) -> Name:
        full = os.path.abspath(path)
        if not with_contents and len(full.encode("utf-16-le", "surrogatepass")) // 2 < _LONGEST:
            return path
        if not full.startswith(_EXTENDED):
            full = _EXTENDED + ("UNC" + full[1:] if full.startswith("\\\\") else full)
        return type(path)(full)

    def real_path(path: Path) -> Path:
        """Links are followed as far as the path is short. The result has the usual form, so that it can be compared."""
        short = next((part for part in (path, *path.parents) if reachable(part) is part), path)
        return Path(os.path.realpath(short), path.relative_to(short))

    def sqlite_uri(path: Path) -> str:
        """SQLite refuses the usual URI of a file on a network drive, which names a host."""
        return "file:" + quote(str(reachable(path)))

    def open_shared(path: str) -> BufferedReader:
        create = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW  # _winapi's cannot take a Chinese name
        create.restype = ctypes.c_ssize_t
        handle = create(path, ctypes.c_uint(_winapi.GENERIC_READ), _SHARE_ALL, None, _winapi.OPEN_EXISTING, 0, None)
        if handle == -1:
            raise ctypes.WinError(ctypes.get_last_error())
        return open(msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT), "rb")

    def replace(draft: str | Path, final: str | Path) -> None:
        """Raises EBUSY if another program keeps either file open."""
        deadline = time.monotonic() + _PATIENCE
        while True:
            try:
                return os.replace(draft, final)
            except PermissionError as error:
                if os.path.isdir(final):
                    raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), final) from None
                if _swap(draft, final):
                    return None
                if time.monotonic() > deadline:
                    is_held = error.winerror == 32 or os.path.exists(final)  # a sharing violation
                    raise (OSError(errno.EBUSY, "Another program has it open", final) if is_held else error) from None
            time.sleep(0.05)

    def _swap(draft: str | Path, final: str | Path) -> bool:
        """A file that was opened as by `open_shared` cannot be replaced, but it can be moved out of the way."""
        aside = f"{draft}.old.part"
        try:
            os.rename(draft, draft)  # fails if it is the draft that is held
            os.rename(final, aside)
        except OSError:
            return False
        try:
            os.rename(draft, final)
        except OSError:
            os.rename(aside, final)
            return False
        with suppress(OSError):
            os.unlink(aside)
        return True

    def hold(file: BinaryIO, held: ExitStack) -> None:
        """It is enough that the file is open."""

    def remove_unless_held(path: Path) -> None:
        with suppress(OSError):
            path.unlink()

    def make_private(path: str | Path) -> None:
        """Otherwise the file has the permissions of its folder. A FAT disk has none, so a refusal is no error."""
        security, rules = ctypes.windll.advapi32, ctypes.c_void_p()
        if security.ConvertStringSecurityDescriptorToSecurityDescriptorW(_PRIVATE, 1, ctypes.byref(rules), None):
            security.SetFileSecurityW(str(path), _DACL, rules)
            ctypes.windll.kernel32.LocalFree(rules)


def take_lock(path: Path, wait: float = 0.0) -> "BaseFileLock | None":
    """None if another holds it for `wait` seconds; -1 waits for ever. The system drops a lock when its process dies."""
    from filelock import FileLock, Timeout  # slow to import, and most readers need no lock

    try:
        return FileLock(path, thread_local=False).acquire(timeout=wait).lock
    except Timeout:
        return None


def remove_lock(lock: "BaseFileLock") -> None:
    """Deletes the lock's file and then releases it, so no one takes it in between. Windows needs the reverse order."""
    if sys.platform == "win32":
        lock.release()
    with suppress(OSError):
        os.unlink(lock.lock_file)
    lock.release()


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """It is removed in the end, however long the paths in it are."""
    parent = Path(tempfile.gettempdir())
    with tempfile.TemporaryDirectory(prefix="sitecrawl-", dir=reachable(parent, with_contents=True)) as folder:
        yield parent / os.path.basename(folder)

"""Interrupted downloads, kept under tmp/ for resuming. A JSON note beside each describes its response."""

import json
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crawler_project.store.body import Body
from crawler_project.system.files import replace, take_lock

if TYPE_CHECKING:
    from filelock import BaseFileLock


class Partial:
    """Its lock keeps a stalled worker and its successor from writing to one file."""

    def __init__(self, drafts: str, url: str) -> None:
        self._name = f"{drafts}/{sha256(url.encode()).hexdigest()[:32]}.partial"
        self._lock: BaseFileLock | None = None

    def exists(self) -> bool:
        return os.path.exists(f"{self._name}.json")

    def hold(self) -> bool:
        self._lock = self._lock or take_lock(Path(f"{self._name}.lock"))
        return self._lock is not None

    def load(self) -> tuple[dict[str, Any], Body] | None:
        """Reads the whole file, for its digest."""
        with suppress(OSError, ValueError):
            if self.hold():
                return json.loads(Path(f"{self._name}.json").read_bytes()), Body.begun_in(self._name)
        return None

    def begin(self, note: dict[str, Any]) -> str | None:
        """Starts a new download and returns its empty file's name; None if another process holds the lock."""
        if not self.hold():
            return None
        with suppress(FileNotFoundError):
            os.unlink(self._name)  # before the note changes, so that no note stands beside another answer's bytes
        Path(f"{self._name}.json").write_text(json.dumps(note), "utf-8")
        Path(self._name).touch()
        return self._name

    def release(self) -> None:
        if self._lock:
            self._lock.release()

    def finish(self, body: Body | None, draft: str) -> None:
        """The URL's next download starts afresh. A whole `body` moves to a name of its own."""
        if self._lock:
            if body and body.file == self._name:
                body.close()
                replace(self._name, draft)
                body.file = draft
            for suffix in (".json", "", ".lock"):
                with suppress(OSError):
                    os.unlink(self._name + suffix)

    @property
    def is_held(self) -> bool:
        return self._lock is not None

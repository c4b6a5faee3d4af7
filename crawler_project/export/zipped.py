"""A zip file that is filled as an export's folder is."""

import os
import shutil
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from mimetypes import guess_type
from pathlib import Path
from typing import BinaryIO

from crawler_project.export.destination import OutputFile, OutputFolder, manifest_of
from crawler_project.store.exported import MANIFEST

_PACKED_ALREADY = ("image/jpeg", "image/png", "image/gif", "image/webp", "font/woff", "video/", "application/zip")


class OutputZip:
    """It appears whole or not at all. Unpacked, it is a folder that a later export can bring up to date."""

    unchanged = removed = 0

    def __init__(self, path: Path, crawl: Path, kind: str) -> None:
        self._output, self._kind = OutputFile(path, crawl, _is_ours), kind

    @contextmanager
    def filling(self, names: set[str]) -> Iterator[None]:
        with self._output.open() as file, zipfile.ZipFile(file, "w") as self._zip:
            self.write(MANIFEST, manifest_of(self._kind, names))
            yield

    def write(self, name: str, content: bytes) -> None:
        self.copy(name, BytesIO(content))

    def copy(self, name: str, source: BinaryIO) -> None:
        member = zipfile.ZipInfo(name, time.localtime()[:6])
        member.file_size = source.seek(0, os.SEEK_END)  # from which zipfile knows whether it needs zip64
        member.external_attr = 0o100644 << 16
        if not (guess_type(name)[0] or "").startswith(_PACKED_ALREADY):
            member.compress_type = zipfile.ZIP_DEFLATED
        source.seek(0)
        with self._zip.open(member, "w") as target:
            shutil.copyfileobj(source, target)


def folder_or_zip(dest: Path, crawl: Path, kind: str) -> OutputFolder | OutputZip:
    is_zip = dest.suffix.lower() == ".zip" and not dest.is_dir()
    return OutputZip(dest, crawl, kind) if is_zip else OutputFolder(dest, crawl, kind)


def _is_ours(head: bytes) -> bool:
    return head.startswith(b"PK") and MANIFEST.encode() in head[:100]

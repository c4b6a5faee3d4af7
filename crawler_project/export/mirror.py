"""A copy that browses from file://, laid out as the crawl's `files` folder is."""

import heapq
import posixpath
from functools import lru_cache, partial
from io import BytesIO
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from crawler_project.content.extractor import Reading, Source
from crawler_project.content.registry import extractor_for
from crawler_project.content.rewrite import without_scripts
from crawler_project.export.destination import OutputFolder
from crawler_project.export.outcome import Exported
from crawler_project.export.templates import template
from crawler_project.meter import Meter, no_progress
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.copies import Copies
from crawler_project.web.json_text import iso_time

START_PAGE = "index.html"
_PAGES_LISTED = 2000
_LOOK_UPS_KEPT = 50_000


def export_mirror(catalogue: Catalogue, dest: Path, progress: Meter = no_progress) -> Exported:
    folder, copies = OutputFolder(dest, catalogue.folder, "mirror"), Copies(catalogue)
    total, mirror = len(copies), _Mirror(catalogue)
    written = 0
    with folder.filling(mirror.names | {START_PAGE}), progress(total, "Copying") as advance:
        for record in copies:
            if _name(record) in mirror.names and (file := catalogue.open(record.as_seen)):
                with file:
                    folder.copy(_name(record), mirror.converted(record, file))
                written += 1
            advance()
        folder.write(START_PAGE, mirror.start_page().encode())
    return Exported(written, "file", dest / START_PAGE, max(total - written, 0))


def _name(record: Record) -> str:
    return (record.path or "").removeprefix("files/")


def _href(name: str) -> str:
    return quote(name, safe="/@")


class _Mirror:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        # Fixed at the start, so that no link points at what a running crawl saves meanwhile.
        self.names = {_name(r) for r in Copies(catalogue) if catalogue.is_intact(r.as_seen)}
        self._reading = Reading(tuple(catalogue.plan["LAZY_ATTRIBUTES"]))
        self._name_of = lru_cache(_LOOK_UPS_KEPT)(lambda url: (copy := self._copy_of(url)) and _name(copy))

    def _copy_of(self, url: str) -> Record | None:
        record = self._catalogue.copy_of(url)
        return record if record and _name(record) in self.names else None

    def _locate(self, folder: str, url: str) -> str | None:
        name = self._name_of(url)
        return _href(posixpath.relpath(f"/{name}", f"/{folder}")) if name else None

    def converted(self, record: Record, file: BinaryIO) -> BinaryIO:
        extractor = extractor_for(record.content_type, self._reading)
        if not extractor.rewrites(record.full_type):
            return file
        locate = partial(self._locate, posixpath.dirname(_name(record)))
        body = extractor.rewrite(Source(file.read(), record.as_seen.full_type, record.url), locate)
        return BytesIO(without_scripts(body) if record.dom_path else body)

    def start_page(self) -> str:
        seeds = {copy.id: copy for seed in self._catalogue.plan["SEEDS"] if (copy := self._copy_of(seed))}
        pages = Copies(self._catalogue, pages_only=True)
        others = (page for page in pages if page.id not in seeds and _name(page) in self.names)
        listed = heapq.nsmallest(_PAGES_LISTED, others, key=lambda page: (page.depth, page.id))
        return template(__package__, "start.html").render(
            seeds=list(seeds.values()),
            pages=listed,
            total=len(pages),
            cut_short=len(listed) == _PAGES_LISTED,
            date=(iso_time(max((page.fetched_at or 0 for page in [*seeds.values(), *listed]), default=None)) or "")[
                :10
            ],
            href=lambda record: _href(_name(record)),
        )

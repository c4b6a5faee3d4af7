"""A copy that browses from file://, laid out as the crawl's `files` folder is."""

import heapq
import posixpath
from functools import lru_cache, partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import BinaryIO
from urllib.parse import quote

from crawler_project.export.destination import OutputZip, folder_or_zip
from crawler_project.export.outcome import Exported, still_queued
from crawler_project.export.sprites import MAX_SPRITE, Sprite, read_sprite, with_icons
from crawler_project.export.templates import template
from crawler_project.extract.extractor import Reading, Source
from crawler_project.extract.registry import extractor_for
from crawler_project.extract.rewrite import without_scripts
from crawler_project.extract.scriptless import as_xhtml, with_click_links, without_noscript
from crawler_project.store.meter import Meter, no_progress
from crawler_project.store.names import download_name
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.copies import Copies
from crawler_project.web.headers import given_name
from crawler_project.web.media import HTML
from crawler_project.web.text import iso_time

START_PAGE = "index.html"
_PAGES_LISTED = 2000
_LOOK_UPS_KEPT = 50_000
_SPRITES_KEPT = 64
_SVG = "image/svg+xml"


def export_mirror(catalogue: Catalogue, dest: Path, progress: Meter = no_progress) -> Exported:
    """`dest` is a folder, or a zip file."""
    folder = folder_or_zip(dest, catalogue.folder, "mirror")
    copies = Copies(catalogue)
    total, mirror = len(copies), _Mirror(catalogue)
    written = 0
    with folder.filling({*mirror.names.values(), START_PAGE}), progress(total, "Copying") as advance:
        for record in copies:
            if record.path in mirror.names and (file := catalogue.open(record.as_seen)):
                with file:
                    folder.copy(mirror.names[record.path], mirror.converted(record, file))
                written += 1
            advance()
        unchanged = folder.unchanged  # the start page is not counted
        folder.write(START_PAGE, mirror.start_page().encode())
    place = dest if isinstance(folder, OutputZip) else dest / START_PAGE
    return Exported(written, "file", place, max(total - written, 0), unchanged, folder.removed)


def _names(catalogue: Catalogue) -> dict[str | None, str]:
    """Maps each file's path in the crawl to its name in the mirror. A download keeps its Content-Disposition name."""
    names: dict[str | None, str] = {}
    given = {}
    for record in Copies(catalogue):
        if record.path and catalogue.is_intact(record.as_seen):
            names[record.path] = record.path.removeprefix("files/")
            if not extractor_for(record.content_type).has_links and (
                name := given_name(record.header("Content-Disposition"))
            ):
                given[record.path] = name
    taken = (
        {str(place).casefold() for name in names.values() for place in (name, *PurePosixPath(name).parents)}
        if given
        else set()
    )
    for path, name in given.items():
        plain = download_name(names[path], name, distinct=False)
        if plain != names[path]:
            names[path] = download_name(names[path], name, distinct=plain.casefold() in taken)
            taken.add(names[path].casefold())
    return names


def _href(name: str) -> str:
    return quote(name, safe="/@")


class _Mirror:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        # Fixed at the start, so that no link points at what a running crawl saves meanwhile.
        self._queued = still_queued(catalogue)
        self.names = _names(catalogue)
        self._reading = Reading(tuple(catalogue.plan["LAZY_ATTRIBUTES"]))
        self._name_of = lru_cache(_LOOK_UPS_KEPT)(lambda url: (copy := self._copy_of(url)) and self.names[copy.path])
        drawings = catalogue.records("content_type = ? AND size <= ?", _SVG, MAX_SPRITE)
        self._drawings = {self.names[record.path]: record.id for record in drawings if record.path in self.names}
        self._sprite_at = lru_cache(_SPRITES_KEPT)(self._read_sprite)

    def _copy_of(self, url: str) -> Record | None:
        record = self._catalogue.shown_for(url)
        return record if record and record.path in self.names else None

    def _locate(self, folder: str, url: str) -> str | None:
        name = self._name_of(url)
        return _href(posixpath.relpath(f"/{name}", f"/{folder}")) if name else None

    def converted(self, record: Record, file: BinaryIO) -> BinaryIO:
        if not extractor_for(record.content_type, self._reading).rewrites(record.full_type):
            return file
        body, kind = self._rewritten(record, file.read()), record.as_seen.content_type or ""
        if kind in (*HTML, _SVG):
            body = with_icons(body, self.names[record.path], self._sprite_at, is_xml=kind.endswith("+xml"))
        if record.dom_path:
            body = without_scripts(with_click_links(without_noscript(body)))
            if self.names[record.path].endswith(".xhtml"):  # a browser takes a file's type from its name
                body = as_xhtml(body)
        return BytesIO(body)

    def _rewritten(self, record: Record, body: bytes) -> bytes:
        locate = partial(self._locate, posixpath.dirname(self.names[record.path]))
        source = Source(body, record.as_seen.full_type, record.url)
        return extractor_for(record.content_type, self._reading).rewrite(source, locate)

    def _read_sprite(self, name: str) -> Sprite | None:
        record = self._catalogue.by_id(self._drawings[name]) if name in self._drawings else None
        body = record and self._catalogue.body(record)
        return read_sprite(self._rewritten(record, body)) if record and body else None

    def start_page(self) -> str:
        seeds = {copy.id: copy for seed in self._catalogue.plan["SEEDS"] if (copy := self._copy_of(seed))}
        pages = Copies(self._catalogue, pages_only=True)
        others = (page for page in pages if page.id not in seeds and page.path in self.names)
        listed = heapq.nsmallest(_PAGES_LISTED, others, key=lambda page: (page.depth, page.id))
        last_fetched = max((page.fetched_at or 0 for page in [*seeds.values(), *listed]), default=None)
        return template(__package__, "start.html").render(
            seeds=list(seeds.values()),
            pages=listed,
            total=len(pages),
            queued=self._queued,
            cut_short=len(listed) == _PAGES_LISTED,
            date=(iso_time(last_fetched) or "")[:10],
            href=lambda record: _href(self.names[record.path]),
        )

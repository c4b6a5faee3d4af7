"""A crawl's files as they stand offline, with their links leading to one another."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from io import BytesIO
from typing import BinaryIO
from urllib.parse import unquote

from crawler_project.export.offline.names import href_of, names_of
from crawler_project.export.offline.pages import guarded_drawing, guarded_page
from crawler_project.export.offline.runtime import GUARD, Address, data_name, data_script
from crawler_project.export.offline.scripts import guarded_script
from crawler_project.export.offline.sprites import MAX_SPRITE, Sprite, read_sprite, with_icons
from crawler_project.extract.extractor import Reading, Source
from crawler_project.extract.registry import extractor_for
from crawler_project.extract.scriptless import as_xhtml, with_click_links, without_noscript
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.copies import Copies
from crawler_project.store.records import State
from crawler_project.web import markup, media, roles
from crawler_project.web.encoding import charset_of, css_encoding, html_encoding
from crawler_project.web.reasons import Reason

_LOOK_UPS_KEPT = 50_000
_SPRITES_KEPT = 64
_LARGEST_DATA = 50_000_000  # bytes
_IS_CODE = f"content_type IN ('{media.SCRIPT}', '{media.CSS}')"
_LEADS_TO_A_COPY = f"path IS NULL AND (state = '{State.REDIRECT}' OR reason = '{Reason.VIEW}')"


def is_data(record: Record) -> bool:
    """Whether a script may read it, which from file:// takes a second copy."""
    is_read = record.content_type in (media.SCRIPT, media.JSON) or record.roles & roles.DATA
    return bool(is_read) and (record.size or 0) <= _LARGEST_DATA


class OfflineSite:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.names = names_of(catalogue)  # fixed now, so that no link points at what a running crawl saves meanwhile
        self._reading = Reading(tuple(catalogue.plan["LAZY_ATTRIBUTES"]))
        self._name_of = lru_cache(_LOOK_UPS_KEPT)(lambda url: (copy := self.copy_of(url)) and self.names[copy.path])
        self._scripts = {self.names[script.path]: script.url for script in self.records(media.SCRIPT)}
        drawings = (record for record in self.records(media.SVG) if (record.size or 0) <= MAX_SPRITE)
        self._drawings = {self.names[record.path]: record.id for record in drawings}
        self._sprite_at = lru_cache(_SPRITES_KEPT)(self._read_sprite)

    def records(self, content_type: str | None = None) -> Iterator[Record]:
        found = self.catalogue.records("content_type = ?", content_type) if content_type else Copies(self.catalogue)
        return (record for record in found if record.path in self.names)

    def copy_of(self, url: str) -> Record | None:
        record = self.catalogue.shown_for(url)
        return record if record and record.path in self.names else None

    def href(self, record: Record) -> str:
        """From the mirror's root."""
        return href_of(self.names[record.path])

    def addresses(self) -> Iterator[Address]:
        """Scripts and style sheets come first, since a script may not be able to wait for them."""
        for where in (f"path IS NOT NULL AND {_IS_CODE}", f"path IS NOT NULL AND NOT {_IS_CODE}", _LEADS_TO_A_COPY):
            for record in self.catalogue.records(where):
                is_plain = record.path in self.names and record.state != State.REDIRECT
                if copy := record if is_plain else self.copy_of(record.url):
                    yield Address(record.url, self.href(copy), copy.id * is_data(copy))
                if record.path in self.names:
                    yield Address(self.href(record), self.href(record), record.id * is_data(record))

    def files_of(self, record: Record) -> Iterator[tuple[str, BinaryIO]]:
        """Names and contents: the file, and then its data if it `is_data`. Nothing if it is missing or damaged."""
        if record.dom_path and not self._needs_dom(record):
            record = replace(record, dom_path=None)
        if not (file := self.catalogue.open(record.as_seen)):
            return
        with file:
            content = self._converted(record, file)
            yield self.names[record.path], content
            if is_data(record):
                content.seek(0)
                body = content.read() if record.content_type == media.SCRIPT else self.catalogue.body(record)
                kind = record.header("Content-Type") or record.content_type or ""
                yield data_name(record.id), BytesIO(data_script(body or b"", kind))

    def _needs_dom(self, page: Record) -> bool:
        """A page to which its scripts added nothing keeps them, as a search page needs to."""
        served, dom = self.catalogue.html(replace(page, dom_path=None)), self.catalogue.html(page)
        return not (served and dom) or "#" in page.url or not _shown_by(dom) <= _shown_by(served)

    def _converted(self, record: Record, file: BinaryIO) -> BinaryIO:
        if not extractor_for(record.content_type, self._reading).rewrites(record.full_type):
            return file
        body, name = self._rewritten(record, file.read()), self.names[record.path]
        if record.content_type == media.SCRIPT:
            body = guarded_script(body, record.url)
        elif record.content_type == media.SVG:
            body = guarded_drawing(with_icons(body, name, self._sprite_at, is_xml=True))
        elif record.content_type in media.HTML:
            body = self._page(record, body, name)
        return BytesIO(body)

    def _page(self, record: Record, body: bytes, name: str) -> bytes:
        is_xml, folder = record.as_seen.content_type != media.HTML[0], posixpath.dirname(name)
        body = with_icons(body, name, self._sprite_at, is_xml=is_xml)
        if record.dom_path:
            body = with_click_links(without_noscript(body))
        body = guarded_page(
            body, record.url, _way(folder, GUARD), partial(self._url_of_script, folder), is_xml=is_xml,
            is_rendered=bool(record.dom_path),
        )  # fmt: skip
        # A browser takes a file's type from its name.
        return as_xhtml(body) if record.dom_path and name.endswith(".xhtml") else body

    def _url_of_script(self, folder: str, href: str) -> str | None:
        return self._scripts.get(posixpath.normpath(posixpath.join(folder, unquote(href))))

    def _rewritten(self, record: Record, body: bytes) -> bytes:
        folder = posixpath.dirname(self.names[record.path])
        is_script = record.content_type == media.SCRIPT
        source = Source(body, self._type_of_script(record, body) if is_script else record.as_seen.full_type, record.url)
        return extractor_for(record.content_type, self._reading).rewrite(source, partial(self._locate, folder))

    def _type_of_script(self, script: Record, body: bytes) -> str:
        """One that names no encoding has that of its page. A few words in it are too little to detect one by."""
        page = None if charset_of(script.full_type) or body.isascii() else self.catalogue.by_id(script.parent or 0)
        served = page and page.content_type in media.HTML and self.catalogue.body(page)
        if page and served and css_encoding(body) != "UTF-8":
            return f"{media.SCRIPT}; charset={html_encoding(served, page.full_type, page.url)}"
        return script.full_type

    def _locate(self, folder: str, url: str) -> str | None:
        name = self._name_of(url)
        return _way(folder, name) if name else None

    def _read_sprite(self, name: str) -> Sprite | None:
        record = self.catalogue.by_id(self._drawings[name]) if name in self._drawings else None
        body = record and self.catalogue.body(record)
        return read_sprite(self._rewritten(record, body)) if record and body else None


def _way(folder: str, name: str) -> str:
    return href_of(posixpath.relpath(f"/{name}", f"/{folder}"))


def _shown_by(page: str) -> Counter[str]:
    """Its words, links, pictures and styles."""
    root = markup.parse(page).root
    words = " ".join(root.xpath("//text()[not(parent::script or ancestor::noscript)]")).split()
    return Counter([*words, *root.xpath("//a/@href | //@srcset | //@srcdoc | //@d | //canvas/@style | //img/@src")])

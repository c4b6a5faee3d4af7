"""A manual or a blog as an EPUB 3 book."""

import re
import uuid
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from lxml import etree

from crawler_project.errors import CrawlError
from crawler_project.export.book.drafts import Drafts, Page
from crawler_project.export.book.embedded import with_images
from crawler_project.export.book.order import reading_order
from crawler_project.export.destination import OutputFile
from crawler_project.export.languages import commonest, language_of
from crawler_project.export.outcome import Exported
from crawler_project.export.pictures import picture_of
from crawler_project.export.templates import read_static, template
from crawler_project.store.meter import Meter, no_progress
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.texts.reader import Texts
from crawler_project.text.escaping import unescaped_destination
from crawler_project.web import urls
from crawler_project.web.text import counted

_TEMPLATES = f"{__package__}.book"
_FOLDER = "sitecrawl"  # within the book, where it also tells an earlier export
_CONTAINER = (
    '<?xml version="1.0"?><container version="1.0" xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>'
    f'<rootfile full-path="{_FOLDER}/book.opf" media-type="application/oebps-package+xml"/></rootfiles></container>'
)
_LARGEST_PICTURE = 30_000_000  # bytes
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")


def export_epub(catalogue: Catalogue, dest: Path, progress: Meter = no_progress) -> Exported:
    output = OutputFile(dest, catalogue.folder, lambda head: f"{_FOLDER}/book.css".encode() in head)
    with closing(Drafts(catalogue)) as drafts:
        language = _draft(catalogue, drafts, progress)
        if not drafts.pages:
            raise CrawlError("The crawl has no page with any text. `sitecrawl report` tells why.")
        home = _home(catalogue, drafts)
        order = reading_order(drafts, home.id)
        with output.open() as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            book = _Book(archive, catalogue, drafts, order, language)
            with progress(len(order), "Binding") as advance:
                for page, _ in order:
                    book.add_chapter(page)
                    advance()
            book.finish(home)
    return Exported(len(order), "page", dest, len(catalogue.damaged), notes=tuple(book.notes()))


def _draft(catalogue: Catalogue, drafts: Drafts, progress: Meter) -> str:
    """Gives the book's language."""
    count, languages = corpus.page_count(catalogue), Counter[str]()
    with (
        progress(count, "Converting") as advance,
        Texts(catalogue) as texts,
        Texts(catalogue) as edited_texts,  # the first is busy
        closing(texts.read_all(corpus.current_pages(catalogue), count)) as read,
    ):
        for record, text in read:
            page = catalogue.html(record) or ""
            edited, embedded = with_images(page, catalogue.plan["LAZY_ATTRIBUTES"])
            text = (edited != page and edited_texts.read_edited(record, edited)) or text
            if text and text.markdown:
                drafts.add(record, page, text, embedded)
                languages[language_of(text)] += 1
            advance()
    return commonest(languages)


def _home(catalogue: Catalogue, drafts: Drafts) -> Page:
    """The first seed. If that is no chapter, as after `--only`, the page that is nearest the top."""
    seeds = (drafts.pages.get(drafts.page_at(seed) or 0) for seed in catalogue.plan["SEEDS"])
    return next(filter(None, seeds), None) or min(drafts.pages.values(), key=_height)


def _height(page: Page) -> tuple[int, int]:
    return re.sub(r"/(?:index\.\w+)?$", "", page.url).count("/"), page.id


def _escaped(part: str) -> str:
    return quote(_STRAY_PERCENT.sub("%25", part), "%/:?@!$&'()*+,;=")


class _Entry(NamedTuple):
    href: str
    title: str
    level: int


class _Book:
    def __init__(
        self,
        archive: zipfile.ZipFile,
        catalogue: Catalogue,
        drafts: Drafts,
        order: list[tuple[Page, int]],
        language: str,
    ) -> None:
        self._archive, self._catalogue, self._drafts = archive, catalogue, drafts
        self._order, self._language = order, language
        self._chapters = dict.fromkeys(page.id for page, _ in order)
        self._pictures: dict[str, tuple[str, str] | None] = {}  # the name and the media type of each
        self._lacking: set[str] = set()
        self._chapter = template(_TEMPLATES, "chapter.html")
        archive.writestr("mimetype", "application/epub+zip", zipfile.ZIP_STORED)
        archive.writestr(f"{_FOLDER}/book.css", read_static(_TEMPLATES, "book.css"))
        archive.writestr("META-INF/container.xml", _CONTAINER)

    def add_chapter(self, page: Page) -> None:
        body = self._drafts.body(page.id)
        for link in body.iter("a"):
            if not self._enlarge(link):
                self._relink(link, page.id)
        for image in list(body.iter("img")):
            self._show(image)
        markup = etree.tostring(body, encoding="unicode")
        self._write(f"{page.id}.xhtml", self._chapter.generate(title=page.title, language=self._language, body=markup))

    def _enlarge(self, link: Any) -> bool:
        """A book cannot link to a picture, so the large one takes its thumbnail's place. Gives whether it did."""
        large = self._file_at(link.get("href", "")) if len(link) == 1 and link[0].tag == "img" else None
        if not (large and (large.content_type or "").startswith("image/") and self._picture(large.url)):
            return False
        link[0].set("src", link.attrib.pop("href"))
        return True

    def _relink(self, link: Any, own: int) -> None:
        url = link.attrib.pop("href", "")
        address, _, fragment = url.partition("#")
        if (page := self._drafts.page_at(url) or self._drafts.page_at(unescaped_destination(url))) in self._chapters:
            section = self._drafts.section(page, unquote(fragment.rpartition("#")[2]))
            if section or page != own:
                link.set("href", f"{page}.xhtml" + (f"#{section}" if section else ""))
        elif address.partition(":")[2].strip("/"):
            origin = urls.origin_of(address) if address.startswith(urls.WEB) else ""
            rest = [_escaped(address.removeprefix(origin)), *([_escaped(fragment)] if fragment else [])]
            link.set("href", unescaped_destination(origin) + "#".join(rest))

    def _show(self, image: Any) -> None:
        url = image.get("src", "")
        if name := self._picture(url):
            image.set("src", name)
        else:
            self._lacking.add(url)
            image.tag, image.text = "span", f"[{alt}]" if (alt := image.get("alt")) else ""
            image.attrib.clear()

    def _file_at(self, url: str) -> Record | None:
        return self._catalogue.copy_of(url) or self._catalogue.copy_of(unescaped_destination(url))

    def _picture(self, url: str) -> str | None:
        """Its name in the book, to which it is added when it is first met."""
        if embedded := self._drafts.embedded(url):
            return self._added(url.rpartition("/")[2], embedded.media_type, lambda: embedded.body)
        record = self._file_at(url)
        if not record or (record.size or 0) > _LARGEST_PICTURE:
            return None
        return self._added(str(record.id), record.content_type or "", lambda: self._catalogue.body(record))

    def _added(self, key: str, media_type: str, read: Callable[[], bytes | None]) -> str | None:
        if key not in self._pictures:
            self._pictures[key] = None
            if picture := picture_of(read() or b"", media_type):
                name = f"pictures/{key}.{picture.extension}"
                self._archive.writestr(f"{_FOLDER}/{name}", picture.body, compresslevel=1)
                self._pictures[key] = name, picture.media_type
        known = self._pictures[key]
        return known[0] if known else None

    def finish(self, home: Page) -> None:
        record = self._catalogue.by_id(home.id)
        assert record
        facts = {
            "title": record.title or home.title, "language": self._language, "host": record.host, "url": home.url,
            "identifier": uuid.uuid5(uuid.NAMESPACE_URL, f"{home.url} {len(self._order)}").urn,
            "modified": f"{datetime.fromtimestamp(record.fetched_at or 0, UTC):%Y-%m-%dT%H:%M:%SZ}",
        }  # fmt: skip
        self._write("contents.xhtml", template(_TEMPLATES, "contents.html").generate(facts, entries=self._entries()))
        parts = {"chapters": self._chapters, "pictures": filter(None, self._pictures.values())}
        self._write("book.opf", template(_TEMPLATES, "package.html").generate(facts | parts))

    def _entries(self) -> Iterator[_Entry]:
        """A chapter with no chapters below it lists its own sections."""
        levels_after = [level for _, level in self._order[1:]] + [0]
        uses = Counter(page.title for page, _ in self._order)
        for (page, level), level_after in zip(self._order, levels_after, strict=True):
            yield _Entry(f"{page.id}.xhtml", (uses[page.title] > 1 and page.heading) or page.title, level)
            for section, words in self._drafts.outline(page.id) if level_after <= level else ():
                yield _Entry(f"{page.id}.xhtml#{section}", words, level + 1)

    def _write(self, name: str, pieces: Iterable[str]) -> None:
        with self._archive.open(f"{_FOLDER}/{name}", "w") as member:
            for piece in pieces:
                member.write(piece.encode())

    def notes(self) -> Iterator[str]:
        yield f"With them: {counted(sum(map(bool, self._pictures.values())), 'picture')}."
        if archives := len(self._drafts.pages) - len(self._order):
            yield f"Not in the book: {counted(archives, 'page')} listing the blog's posts, as its contents do."
        if self._lacking:
            yield f"Not in the book: {counted(len(self._lacking), 'picture')} that the crawl lacks or cannot convert."

"""The mirror as one ZIM file, for Kiwix, with a full-text index."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from PIL import Image

from crawler_project.errors import BadSetting, CrawlError
from crawler_project.export.destination import OutputFile, workshop_of
from crawler_project.export.languages import commonest, language_of
from crawler_project.export.offline.additions import SEARCH_PAGE, START_PAGE, additions, homes_of
from crawler_project.export.offline.site import OfflineSite
from crawler_project.export.outcome import Exported
from crawler_project.export.pictures import opened
from crawler_project.store.meter import Meter, no_progress
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.copies import Copies
from crawler_project.store.texts.reader import Texts
from crawler_project.text.model import MainText
from crawler_project.version import __version__
from crawler_project.web import media
from crawler_project.web.encoding import decode, html_encoding

try:
    import langcodes
    from libzim import writer
except ImportError:
    raise BadSetting("""A ZIM file needs the extra `zim`. In the project's folder: pip install ".[zim]\"""") from None

_OUR_TYPE = "text/x-sitecrawl"  # a ZIM file opens with its list of types, so this tells an earlier export
_LARGEST_HELD = 2_000_000  # bytes; a larger file waits on disk for its turn to be packed
_WORKERS = 2  # each takes about 100 MB to compress
_SAMPLE = 50  # pages that decide the language
_ICON = 48  # pixels


def export_zim(catalogue: Catalogue, dest: Path, progress: Meter = no_progress) -> Exported:
    output = OutputFile(dest, catalogue.folder, lambda head: head.startswith(b"ZIM") and _OUR_TYPE.encode() in head)
    total, site = len(Copies(catalogue)), OfflineSite(catalogue)
    if not (homes := homes_of(site)):
        raise CrawlError("The crawl has no page to open. `sitecrawl report` tells why.")
    with additions(site, progress) as added, output.open() as file, workshop_of(file) as workshop:
        language = _language(catalogue)
        creator = writer.Creator(workshop / "site.zim").config_verbose(False).config_nbworkers(_WORKERS)
        creator.config_indexing(True, language)
        creator.set_mainpath(START_PAGE if homes[1:] else site.names[homes[0].path])
        try:
            with _quietly_finished(creator):
                _describe(creator, site, homes[0], language)
                written = _add_site(creator, site, workshop, progress)
                for name, path in added.items():
                    title = "Search" if name == SEARCH_PAGE else ""
                    creator.add_item(_Item(name, _type_of(name), writer.FileProvider(path), title))
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[-1]
            raise CrawlError(f"{dest} cannot be written; the disk may be full. libzim says: {cause}") from None
        with creator.filename.open("rb") as finished:
            shutil.copyfileobj(finished, file)
    return Exported(written, "file", dest, max(total - written, 0))


@contextmanager
def _quietly_finished(creator: writer.Creator) -> Iterator[None]:
    """libzim prints its last steps on standard output, whatever it is told."""
    with ExitStack() as afterwards, creator:
        try:
            yield
        finally:
            afterwards.callback(os.close, kept := os.dup(1))
            afterwards.callback(os.dup2, kept, 1)
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), 1)


def _add_site(creator: writer.Creator, site: OfflineSite, workshop: Path, progress: Meter) -> int:
    written = 0
    with (
        progress(len(site.names), "Packing") as advance,
        Texts(site.catalogue) as texts,
        closing(texts.read_all(site.records(), len(site.names))) as read,
    ):
        for record, text in read:
            for name, content in site.files_of(record):
                is_own = name == site.names[record.path]
                creator.add_item(_item(record, text, name, content, workshop) if is_own else _data(name, content))
                written += is_own
            advance()
    return written


def _item(record: Record, text: MainText | None, name: str, content: BinaryIO, workshop: Path) -> "_Item":
    kind = record.content_type or media.UNKNOWN
    if kind == media.HTML[0]:
        provider = writer.StringProvider(_in_utf8(content.read()))
    elif (record.size or 0) <= _LARGEST_HELD:
        provider = writer.StringProvider(content.read())
    else:
        with (path := workshop / str(record.id)).open("wb") as waiting:
            shutil.copyfileobj(content, waiting)
        provider = writer.FileProvider(path)
    title = (corpus.title_of(record, text) or name) if text else ""
    return _Item(name, kind, provider, title, text.text if text else "")


def _data(name: str, content: BinaryIO) -> "_Item":
    return _Item(name, media.SCRIPT, writer.StringProvider(content.read()))


def _type_of(name: str) -> str:
    return media.HTML[0] if name.endswith(".html") else media.SCRIPT


def _in_utf8(page: bytes) -> str:
    """Kiwix serves every page as UTF-8."""
    encoding = html_encoding(page)
    return decode(page, encoding).replace(f'<meta charset="{encoding}">', '<meta charset="UTF-8">', 1)


class _Item(writer.Item):
    """One with a title is an article, which Kiwix lists and finds."""

    def __init__(self, path: str, kind: str, content: writer.ContentProvider, title: str = "", text: str = "") -> None:
        super().__init__()
        self._path, self._kind, self._content, self._title = path, kind, content, title
        self.get_indexdata = lambda: _Words(title, text)

    def get_path(self) -> str:
        return self._path

    def get_title(self) -> str:
        return self._title

    def get_mimetype(self) -> str:
        return self._kind

    def get_contentprovider(self) -> writer.ContentProvider:
        return self._content

    def get_hints(self) -> dict[writer.Hint, int]:
        return {writer.Hint.FRONT_ARTICLE: bool(self._title)}


class _Words(writer.IndexData):
    """The main text, so that no search finds a menu."""

    def __init__(self, title: str, text: str) -> None:
        self._title, self._text = title, text

    def has_indexdata(self) -> bool:
        return bool(self._title)

    def get_title(self) -> str:
        return self._title

    def get_content(self) -> str:
        return self._text

    def get_keywords(self) -> str:
        return ""

    def get_wordcount(self) -> int:
        return len(self._text.split())


def _language(catalogue: Catalogue) -> str:
    """As a code of three letters."""
    with Texts(catalogue) as texts:
        sample = map(texts.read, islice(corpus.current_pages(catalogue), _SAMPLE))
        tag = commonest(Counter(language_of(text) for text in sample if text))
    with suppress(LookupError, ValueError):
        return langcodes.Language.get(tag).to_alpha3()
    return "eng"


def _describe(creator: writer.Creator, site: OfflineSite, home: Record, language: str) -> None:
    """The lengths are those that openZIM asks for."""
    facts = {
        "Name": f"{home.host}_{language}", "Title": (home.title or home.host)[:30], "Language": language,
        "Description": f"Offline copy of {home.host}"[:80], "Creator": home.host, "Publisher": "sitecrawl",
        "Date": f"{datetime.fromtimestamp(home.fetched_at or 0, UTC):%Y-%m-%d}", "Source": home.url,
    }  # fmt: skip
    for name, value in facts.items():
        creator.add_metadata(name, value)
    creator.add_metadata("Scraper", f"sitecrawl {__version__}", _OUR_TYPE)
    next(_icons(site)).save(icon := BytesIO(), "PNG")
    creator.add_illustration(_ICON, icon.getvalue())


def _icons(site: OfflineSite) -> Iterator[Image.Image]:
    for record in site.catalogue.records(
        "path IS NOT NULL AND (url LIKE ? OR url LIKE ?)", "%favicon%", "%touch-icon%"
    ):
        with suppress(OSError, ValueError):
            if image := opened(site.catalogue.body(record) or b""):
                yield image.convert("RGBA").resize((_ICON, _ICON))
    yield Image.new("RGB", (_ICON, _ICON), "#1d2430")

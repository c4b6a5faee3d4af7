"""A Markdown file for each page and document: what is known of it, then its main text."""

import posixpath
import re
from collections.abc import Generator, Iterable
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from crawler_project.export.destination import folder_or_zip
from crawler_project.export.outcome import Exported
from crawler_project.export.paged import joined, later_pages
from crawler_project.store.meter import Meter, no_progress
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.texts.reader import Texts
from crawler_project.text.escaping import unescaped_destination
from crawler_project.text.model import MainText
from crawler_project.web.media import HTML
from crawler_project.web.text import counted, iso_time, to_json

# Text has its brackets and backticks escaped, so only code can hold something else that looks like a link.
_TARGET = re.compile(
    r"\\.|(`++).*?(?<!`)\1(?!`)|(?P<image>!\[(?:\\.|[^\]\\])*+)?\]\((?P<url>https?://[^\s()]+)\)", re.S
)
_LOOK_UPS_KEPT = 50_000


class Images:
    """The images to export, named as in the crawl's `files` folder. `taken` holds the Markdown files' names."""

    def __init__(self, catalogue: Catalogue, taken: Iterable[str]) -> None:
        self._catalogue, self._taken = catalogue, {name.casefold() for name in taken}
        self._name_of = lru_cache(_LOOK_UPS_KEPT)(self._look_up)
        self._unsaved: set[str] = set()
        self.rows: dict[str, int] = {}  # by name

    def noted(self, read: tuple[Record, MainText | None]) -> tuple[Record, MainText | None]:
        self.collect(read[1].markdown if read[1] else "")
        return read

    def collect(self, markdown: str) -> None:
        """Notes the images that a text shows, and those that it links to, as a thumbnail does to its original."""
        for match in _TARGET.finditer(markdown):
            if found := match["url"] and self._name_of(match["url"]):
                self.rows[found[0]] = found[1]
            elif match["image"]:
                self._unsaved.add(match["url"])

    def linked(self, markdown: str, name: str) -> str:
        """The text of the file `name`, with its links to the collected images made relative."""

        def local(match: re.Match[str]) -> str:
            found = match["url"] and self._name_of(match["url"])
            if not found or found[0] not in self.rows:
                return match[0]
            path = quote(posixpath.relpath(f"/{found[0]}", f"/{posixpath.dirname(name)}"), safe="/@")
            return f"{match['image'] or ''}]({path}{''.join(match['url'].partition('#')[1:])})"

        return _TARGET.sub(local, markdown)

    def notes(self) -> tuple[str, ...]:
        notes = [f"With them: {counted(len(self.rows), 'image')}."]
        if self._unsaved:
            notes.append(f"Still linked to the web: {counted(len(self._unsaved), 'image')} that the crawl lacks.")
        return tuple(notes)

    def _look_up(self, target: str) -> tuple[str, int] | None:
        url = target.partition("#")[0]
        record = self._catalogue.copy_of(url) or self._catalogue.copy_of(unescaped_destination(url))
        if not (record and _is_image(record) and self._catalogue.is_intact(record)):
            return None
        name = (record.path or "").removeprefix("files/")
        return f"{name}.{record.id}" if name.casefold() in self._taken else name, record.id


def _is_image(record: Record) -> bool:
    return (record.content_type or "").startswith("image/")


def export_markdown(catalogue: Catalogue, dest: Path, progress: Meter = no_progress, images: bool = False) -> Exported:
    """`images` keeps the saved images beside the text, and links to them."""
    folder, names = folder_or_zip(dest, catalogue.folder, "markdown"), _names(catalogue)
    pictures, noun = Images(catalogue, names.values()), "page"
    with Texts(catalogue) as texts:
        # Every name is checked before any file is written.
        first_look = _read(texts, names, progress, "Reading")
        paged = later_pages(catalogue, map(pictures.noted, first_look) if images else first_look)
        joined_in = {row for rows in paged.values() for row in rows}
        names = {row: name for row, name in names.items() if row not in joined_in}
        kept = {*names.values(), *pictures.rows}
        with folder.filling(kept), closing(_read(texts, names, progress, "Converting")) as read:
            for record, text in read:
                name = names[record.id]
                if text and (text.markdown or not text.problem):
                    later = list(filter(None, map(catalogue.by_id, paged.get(record.id, ()))))
                    body = joined(text, filter(None, map(texts.read, later)))
                    body = pictures.linked(body, name) if images else body
                    folder.write(name, f"{_front_matter(record, text, later)}\n{body}\n".encode())
                    noun = noun if record.content_type in HTML else "file"
                else:
                    kept.remove(name)  # so that what an earlier export wrote of it goes too
            unchanged = folder.unchanged  # the images are counted apart
            for name, row in pictures.rows.items():
                if (image := catalogue.by_id(row)) and (file := catalogue.open(image)):
                    with file:
                        folder.copy(name, file)
    number, notes = len(kept) - len(pictures.rows), pictures.notes() if images else ()
    if paged:
        notes += (f"Joined to the first page of their thread or article: {counted(len(joined_in), 'page')}.",)
    return Exported(number, noun, dest, len(catalogue.damaged), unchanged, folder.removed, notes=notes)


def _read(
    texts: Texts, names: dict[int, str], progress: Meter, task: str
) -> Generator[tuple[Record, MainText | None], None, None]:
    records = (record for record in corpus.saved_texts(texts.catalogue) if record.id in names)
    with progress(len(names), task) as advance, closing(texts.read_all(records, len(names))) as read:
        for found in read:
            yield found
            advance()


def _names(catalogue: Catalogue) -> dict[int, str]:
    """File names by row id. If a page and a document collide (`a.pdf.html`, `a.pdf`), the page keeps the name."""
    pages: dict[int, str] = {}
    documents: dict[int, str] = {}
    for record in corpus.saved_texts(catalogue):
        (pages if record.content_type in HTML else documents)[record.id] = _stem(record)
    taken = {stem.casefold() for stem in pages.values()}
    documents = {row: f"{stem}.{row}" if stem.casefold() in taken else stem for row, stem in documents.items()}
    return {row: f"{stem}.md" for row, stem in (pages | documents).items()}


def _stem(record: Record) -> str:
    """`a.html` gives `a`. Other endings stay, so that `a.htm` gets a name of its own."""
    name = (record.path or "").removeprefix("files/")
    stem = name.removesuffix(".html")
    return name if stem.endswith((".html", ".htm", ".xhtml")) else stem


def _front_matter(record: Record, text: MainText, later: list[Record]) -> str:
    title = corpus.title_of(record, text) or ""
    facts: dict[str, object] = {"url": record.url, "title": title, "fetched_at": iso_time(record.fetched_at)}
    facts |= {name: value for name, value in text.facts.items() if value}
    facts |= {"later_pages": [page.url for page in later]} if later else {}
    front = "".join(f"{name}: {to_json(value)}\n" for name, value in facts.items()).replace("<", "\\u003c")
    return f"---\n{front}---\n"

"""`llms.txt`, a site's table of contents for language models as llmstxt.org defines it, and `llms-full.txt`."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby, takewhile
from pathlib import Path
from typing import NamedTuple

from crawler_project.errors import CrawlError
from crawler_project.export.destination import folder_or_zip
from crawler_project.export.outcome import Exported
from crawler_project.store.meter import Meter, no_progress
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.texts.reader import Texts
from crawler_project.text.escaping import destination, escaped, escaped_start, one_line
from crawler_project.text.model import MainText
from crawler_project.web import urls
from crawler_project.web.text import counted

_INDEX, _FULL = "llms.txt", "llms-full.txt"
_OPTIONAL = "Optional"  # the format's name for the section that a reader may skip
_LONGEST = 200  # characters in a title or a note
_INDEX_FILE = re.compile(r"(?<=/)(?:index|default)\.\w+$")
_PROSE = re.compile(r"(?:\w.{20,}?[.!](?=\s[^a-z]|$)|\w.{5,}?[。！])")  # a sentence; a question is often a title


class _Entry(NamedTuple):
    url: str
    title: str
    description: str
    opening: str
    noindex: bool


def export_llms(catalogue: Catalogue, dest: Path, progress: Meter = no_progress) -> Exported:
    folder = folder_or_zip(dest, catalogue.folder, "llms")
    count = sum(1 for _ in corpus.current_texts(catalogue))
    if not count:
        raise CrawlError("The crawl has no page to list. `sitecrawl report` tells why.")
    entries: list[_Entry] = []
    with (
        folder.filling({_INDEX, _FULL}),
        tempfile.TemporaryFile() as full,
        progress(count, "Converting") as advance,
        Texts(catalogue) as texts,
        closing(texts.read_all(corpus.current_texts(catalogue), count)) as read,
    ):
        for record, text in read:
            if text:
                entries.append(_entry(record, text))
                full.write(_in_full(entries[-1], text).encode())
            advance()
        if not entries:
            raise CrawlError("The files of all pages are missing or damaged. Crawl again to repair them.")
        folder.write(_INDEX, "\n".join(_index(entries)).encode())
        folder.copy(_FULL, full)
    return Exported(len(entries), "page", dest, len(catalogue.damaged))


def _entry(record: Record, text: MainText) -> _Entry:
    names = (corpus.title_of(record, text), *text.headings[:1], urls.readable(record.url))
    title = next(filter(None, (_short(name or "") for name in names)))
    sentences = (_PROSE.match(line[: 2 * _LONGEST]) for line in text.text.split("\n") if line not in text.headings)
    opening = next((sentence[0] for sentence in sentences if sentence), "")
    return _Entry(record.url, title, _short(text.description or ""), _short(opening), bool(record.noindex))


def _short(text: str) -> str:
    line = one_line(text)
    return line if len(line) <= _LONGEST else line[: _LONGEST - 1] + "…"


def _as_text(line: str) -> str:
    """The parser of llmstxt.org ends a title at any `]`, even an escaped one. A last `#` would close a heading."""
    pieces = re.split(r"([\[\]]|(?<= )#(?=#*$))", line)
    return "".join(f"&#{ord(piece)};" if place % 2 else escaped(piece) for place, piece in enumerate(pieces))


def _in_full(entry: _Entry, text: MainText) -> str:
    heading = f"# {_as_text(entry.title)}\n"
    return f"{heading}\nSource: {destination(entry.url)}\n\n{text.markdown.removeprefix(heading).lstrip(chr(10))}\n\n"


def _index(entries: list[_Entry]) -> Iterator[str]:
    home, uses = entries[0], Counter(entry.description for entry in entries)
    summary = home.description or home.opening or f"The pages of {urls.readable(home.url)}"
    yield f"# {_as_text(home.title)}\n\n> {escaped_start(_as_text(summary))}\n"
    yield f"This file lists {counted(len(entries), 'page')}. {_FULL}, beside it, has their text.\n"
    for name, members in _sections(entries):
        yield f"## {_as_text(name)}\n"
        for entry in members:
            # Many sites give every page the description of the site, which tells nothing of the page.
            note = entry.description if entry.description and uses[entry.description] == 1 else entry.opening
            yield f"- [{_as_text(entry.title)}]({destination(entry.url)})" + (f": {_as_text(note)}" if note else "")
        yield ""


def _sections(entries: list[_Entry]) -> Iterator[tuple[str, list[_Entry]]]:
    """One for each top folder that has several pages, in the order of the crawl. No two have the same name."""
    main = [entry for entry in entries if not entry.noindex] or entries
    root = _common_folder([entry.url for entry in main])
    sizes = Counter(_top_folder(entry.url, root) for entry in main)
    order = {top: place for place, top in enumerate(["", *(top for top in sizes if top and sizes[top] > 1)])}
    titles = {_INDEX_FILE.sub("", entry.url): entry.title for entry in main}

    def section(entry: _Entry) -> str:
        return top if (top := _top_folder(entry.url, root)) in order else ""

    for top, members in groupby(sorted(main, key=lambda entry: order[section(entry)]), section):
        name, title = urls.readable(top), titles.get(root + top)
        yield "Pages" if not top else f"{title} ({name})" if title else name, list(members)
    if len(main) < len(entries):
        yield _OPTIONAL, [entry for entry in entries if entry.noindex]


def _folder(url: str) -> str:
    return re.split("[?#]", url)[0].rpartition("/")[0] + "/"


def _common_folder(addresses: list[str]) -> str:
    """Empty if they are on several hosts."""
    levels = zip(*(_folder(url).split("/")[:-1] for url in addresses), strict=False)
    common = [names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)]
    return "/".join(common) + "/" if common[2:] else ""


def _top_folder(url: str, root: str) -> str:
    """Its first folder below `root`, if any. With no root, its origin."""
    name, slash, _ = _folder(url).removeprefix(root).partition("/") if root else (urls.origin_of(url), "/", "")
    return name + slash

"""A Markdown file for each page and document: what is known of it, then its main text."""

from contextlib import closing
from pathlib import Path

from crawler_project.content.text.model import MainText
from crawler_project.export.destination import folder_or_zip
from crawler_project.export.outcome import Exported
from crawler_project.store._meter import Meter, no_progress
from crawler_project.store._texts.reader import Texts
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.web.media import HTML
from crawler_project.web.text import iso_time, to_json


def export_markdown(catalogue: Catalogue, dest: Path, progress: Meter = no_progress) -> Exported:
    folder, names = folder_or_zip(dest, catalogue.folder, "markdown"), _names(catalogue)
    kept, noun = set(names.values()), "page"
    records = (record for record in corpus.saved_texts(catalogue) if record.id in names)
    with (
        folder.filling(kept),
        progress(len(names), "Converting") as advance,
        Texts(catalogue) as texts,
        closing(texts.read_all(records, len(names))) as read,
    ):
        for record, text in read:
            if text and (text.markdown or not text.problem):
                folder.write(names[record.id], _file(record, text).encode())
                noun = noun if record.content_type in HTML else "file"
            else:
                kept.remove(names[record.id])  # so that what an earlier export wrote of it goes too
            advance()
    return Exported(len(kept), noun, dest, len(catalogue.damaged), folder.unchanged, folder.removed)


def _names(catalogue: Catalogue) -> dict[int, str]:
    """By row. `a.pdf` and `a.pdf.html` want one name, and the page gets it."""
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


def _file(record: Record, text: MainText) -> str:
    title = corpus.title_of(record, text) or ""
    facts = {"url": record.url, "title": title, "fetched_at": iso_time(record.fetched_at)}
    facts |= {name: value for name, value in text.facts.items() if value}
    front = "".join(f"{name}: {to_json(value)}\n" for name, value in facts.items()).replace("<", "\\u003c")
    return f"---\n{front}---\n\n{text.markdown}\n"

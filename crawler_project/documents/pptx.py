"""PowerPoint presentations: each slide's title, text, tables and notes."""

import posixpath
from collections.abc import Iterator
from functools import partial
from html import escape

from crawler_project.documents.archive import Archive, beside
from crawler_project.documents.equations import equation
from crawler_project.documents.markup import table
from crawler_project.documents.source import Document, from_parts
from crawler_project.text.model import MainText
from crawler_project.text.tree import Element

_PRESENTATION = "ppt/presentation.xml"
_MARGINS = ("sldNum", "dt", "ftr", "hdr")  # placeholders that every slide repeats


def read(source: Document) -> MainText:
    archive = Archive(source.body)
    parts = _related(archive, _PRESENTATION, "/slide")
    listed = archive.xml(_PRESENTATION).iterfind("{*}sldIdLst/{*}sldId")
    keys = (key for entry in listed for name, key in entry.items() if name.endswith("}id"))
    slides = list(dict.fromkeys(parts.get(key, key) for key in keys))
    return from_parts(slides, partial(_slide, archive), "slides", source.url, **archive.facts("docProps/core.xml"))


def _slide(archive: Archive, slide: str) -> Iterator[str]:
    for part in (slide, *list(_related(archive, slide, "/notesSlide").values())[:1]):
        for shape in archive.xml(part).iter("{*}sp", "{*}tbl"):
            yield from _shape(shape)


def _related(archive: Archive, part: str, kind: str) -> dict[str, str]:
    folder, name = posixpath.split(part)
    listing = f"{folder}/_rels/{name}.rels"
    entries = archive.xml(listing) if listing in archive else []
    return {entry.get("Id"): beside(part, entry.get("Target")) for entry in entries if entry.get("Type").endswith(kind)}


def _shape(shape: Element) -> Iterator[str]:
    if shape.tag.endswith("}tbl"):
        rows = shape.iterfind("{*}tr")
        yield from table(("\n".join(_paragraphs(cell)) for cell in row.iterfind("{*}tc")) for row in rows)
        return
    placeholder = shape.find(".//{*}ph")
    kind = None if placeholder is None else placeholder.get("type")
    if kind in ("title", "ctrTitle"):
        yield f"<h2>{escape(' '.join(_paragraphs(shape)))}</h2>"
    elif kind not in _MARGINS:
        yield from (f"<p>{''.join(_html(paragraph))}</p>" for paragraph in shape.iter("{*}p"))


def _paragraphs(shape: Element) -> Iterator[str]:
    for paragraph in shape.iter("{*}p"):
        yield "".join("\n" if run.tag.endswith("}br") else run.text or "" for run in paragraph.iter("{*}t", "{*}br"))


def _html(paragraph: Element) -> Iterator[str]:
    for run in paragraph.iter("{*}t", "{*}br", "{*}oMath"):
        if run.tag.endswith("}oMath"):
            yield equation(run)
        elif next(run.iterancestors("{*}oMath"), None) is None:
            yield "<br>" if run.tag.endswith("}br") else escape(run.text or "")

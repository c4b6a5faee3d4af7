"""PowerPoint presentations: each slide's title, text, tables, charts and notes."""

from collections.abc import Iterator
from functools import partial

from crawler_project.documents.archive import Archive
from crawler_project.documents.drawings import drawn
from crawler_project.documents.source import Document, from_parts
from crawler_project.text.model import MainText

_PRESENTATION = "ppt/presentation.xml"


def read(source: Document) -> MainText:
    archive = Archive(source.body)
    parts = archive.related(_PRESENTATION, "slide")
    listed = archive.xml(_PRESENTATION).iterfind("{*}sldIdLst/{*}sldId")
    keys = (key for entry in listed for name, key in entry.items() if name.endswith("}id"))
    slides = list(dict.fromkeys(parts.get(key, key) for key in keys))
    text = from_parts(slides, partial(_slide, archive), "slides", source.url, **archive.facts("docProps/core.xml"))
    return archive.completed(text, archive.remarks(slides))


def _slide(archive: Archive, slide: str) -> Iterator[str]:
    for part in (slide, *list(archive.related(slide, "notesSlide").values())[:1]):
        yield from drawn(archive, part, archive.xml(part))

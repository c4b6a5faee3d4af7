"""PDF files: the text of each page, with the entries of the outline as headings."""

import re
from collections import defaultdict
from contextlib import closing
from itertools import groupby, islice
from typing import Any

import pypdfium2
from pypdfium2 import raw

from crawler_project.content.documents.lines import unwrapped
from crawler_project.content.documents.markup import CUT_SHORT, with_facts
from crawler_project.content.documents.source import Source
from crawler_project.content.text.escaping import lines_of, one_line
from crawler_project.content.text.model import MainText, Unreadable
from crawler_project.content.text.writer import Writer

MAX_PAGES = 10_000
_MAX_CHARACTERS = 12_000_000
_MAX_OUTLINE = 5000
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")
_NUMBERING = re.compile(r"^[\d.\s]+|\s")


def read(source: Source) -> MainText:
    try:
        document = pypdfium2.PdfDocument(source.body)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise Unreadable("encrypted" if locked else "damaged") from None
    with closing(document):
        text, about = _pages(document), document.get_metadata_dict()
        if not text.text:
            raise Unreadable("only scanned: it has pictures and no text" if _has_pictures(document) else "no text")
    date = _DATE.match(about["CreationDate"])
    day = date and "-".join(date.groups())
    return with_facts(text, title=about["Title"], author=about["Author"], description=about["Subject"], date=day)


def _pages(document: Any) -> MainText:
    out, outline, room = Writer(), _outline(document), _MAX_CHARACTERS
    headings: list[str] = []
    sections, problem = [], None
    for number in range(len(document)):
        if room < 0 or number >= MAX_PAGES:
            problem = CUT_SHORT
            break
        with closing(document[number]) as page, closing(page.get_textpage()) as characters:
            # PDFium has joined the halves of a hyphenated word with a control character, which `lines_of` removes.
            text = characters.get_text_range()
        start, room = len(out.lines), room - len(text)
        headings += _write_page(out, lines_of(text), outline[number])
        if len(out.lines) > start:
            sections.append((start, f"page={number + 1}"))
    return MainText("\n".join(out.markdown), "\n".join(out.lines), headings, sections=sections, problem=problem)


def _write_page(out: Writer, lines: list[str], levels: dict[str, int]) -> list[str]:
    """Gives the headings that it met."""
    headings = []
    for level, group in groupby(lines, lambda line: levels.pop(_key(line), 0) if levels else 0):
        for paragraph in group if level else unwrapped(list(group)):
            out.heading_level = level
            out.text(paragraph)
            out.end_paragraph()
            if level:
                headings.append(one_line(paragraph))
    return headings


def _outline(document: Any) -> dict[int, dict[str, int]]:
    """For each page, the level of each heading."""
    found: dict[int, dict[str, int]] = defaultdict(dict)
    for entry in islice(document.get_toc(), _MAX_OUTLINE):
        if (target := entry.get_dest()) and (key := _key(entry.get_title())):
            found[target.get_index()][key] = min(6, entry.level + 1)
    return found


def _key(line: str) -> str:
    return _NUMBERING.sub("", line).casefold()


def _has_pictures(document: Any) -> bool:
    pages = islice(document, 10)
    return any(True for page in pages for _ in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]))

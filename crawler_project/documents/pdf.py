"""PDF files: the paragraphs and tables of each page, with the entries of the outline as headings."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import Any

import pypdfium2
from pypdfium2 import raw

from crawler_project.documents.layout.drawn import drawn_on
from crawler_project.documents.layout.margins import LaidOutPage, drop_margins
from crawler_project.documents.layout.mending import has_entries, widen_unseen
from crawler_project.documents.layout.paragraphs import Line, lines_of_page
from crawler_project.documents.layout.ruled import with_ruled_tables
from crawler_project.documents.layout.spans import Table, joined
from crawler_project.documents.lines import unwrapped
from crawler_project.documents.markup import CUT_SHORT, with_facts
from crawler_project.documents.source import Document, with_losses
from crawler_project.text.escaping import escaped, lines_of, one_line, without_controls
from crawler_project.text.model import MainText, Unreadable
from crawler_project.text.tables import pipe_table
from crawler_project.text.writer import Writer

MAX_PAGES = 10_000
_MAX_CHARACTERS = 12_000_000
# Finding the layout takes four times as long as reading the text, so beyond these the time limit would be at risk.
_LAID_OUT_PAGES, _LAID_OUT_CHARACTERS = 2000, 4_000_000
_MAX_OUTLINE = 5000
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")
_NUMBERING = re.compile(r"^[\d.\s]+|\s")


def read(source: Document) -> MainText:
    try:
        document = pypdfium2.PdfDocument(source.body)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise Unreadable("encrypted" if locked else "damaged") from None
    with closing(document):
        form = document.get_formtype()
        if form == raw.FORMTYPE_ACRO_FORM:
            document.init_forms()  # it draws the values that the file has not drawn
        text, about = _pages(document), document.get_metadata_dict()
        if not text.text:
            raise Unreadable("only scanned: it has pictures and no text" if _has_pictures(document) else "no text")
    if form == raw.FORMTYPE_XFA_FULL:
        text = replace(text, problem="; ".join(filter(None, [text.problem, "its XFA form was not read"])))
    date = _DATE.match(about["CreationDate"])
    day = date and "-".join(date.groups())
    return with_facts(text, title=about["Title"], author=about["Author"], description=about["Subject"], date=day)


def _pages(document: Any) -> MainText:
    out, outline, found = Writer(), _outline(document), list(_read_pages(document))
    pages = [page or LaidOutPage([], []) for page in found]
    drop_margins(pages)
    headings: list[str] = []
    sections, markdown_sections = [], []
    for number, page in enumerate(pages):
        start, markdown_start = len(out.lines), len(out.markdown)
        headings += _write_page(out, page, outline[number])
        if len(out.lines) > start:
            sections.append((start, f"page={number + 1}"))
            markdown_sections.append((markdown_start, f"page={number + 1}"))
    problem = CUT_SHORT if len(pages) < len(document) else None
    markdown, plain = "\n".join(out.markdown), "\n".join(out.lines)
    text = MainText(markdown, plain, headings, sections=sections, markdown_sections=markdown_sections, problem=problem)
    return with_losses(text, found.count(None), len(document), "pages")


def _read_pages(document: Any) -> Iterator[LaidOutPage | None]:
    """As far as the limits allow. None for a page that is damaged."""
    characters = 0
    for number in range(min(len(document), MAX_PAGES)):
        try:
            with closing(_readable_page(document, number)) as page, closing(page.get_textpage()) as text:
                characters += text.count_chars()
                in_time = number < _LAID_OUT_PAGES and characters < _LAID_OUT_CHARACTERS
                yield _laid_out(page, text) if in_time else _as_drawn(text)
        except pypdfium2.PdfiumError:
            yield None
        if characters > _MAX_CHARACTERS:
            return


def _readable_page(document: Any, number: int) -> Any:
    """With what was filled in or typed on it as part of its text."""
    page = document[number]
    if has_entries(page) and raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS:
        page.close()
        page = document[number]
    widen_unseen(page)
    return page


def _laid_out(page: Any, text: Any) -> LaidOutPage:
    drawn = drawn_on(page, text)
    return LaidOutPage(with_ruled_tables(drawn), [drawn.askew], drawn.height)


def _as_drawn(text: Any) -> LaidOutPage:
    # PDFium has joined the halves of a hyphenated word with a control character, which `lines_of` removes.
    return LaidOutPage([], list(unwrapped(lines_of(text.get_text_range()))))


def _write_page(out: Writer, page: LaidOutPage, levels: dict[str, int]) -> list[str]:
    """Writes one page and gives its headings. Paragraphs end with the page, so each line has one page number."""
    headings: list[str] = []
    paragraph: list[str] = []
    for line in (*lines_of_page(page.spans), *(Line(text, continues=False) for text in (*page.rest, ""))):
        level = levels.pop(_key(line.text), 0) if levels else 0
        if isinstance(line, Table) or level or not line.continues:
            _write_paragraph(out, joined(paragraph), 0)
            paragraph = []
        if isinstance(line, Table) and line.is_code:
            out.code_block([without_controls(text) for (text,) in line.cells], "")
        elif isinstance(line, Table):
            _write_table(out, line.cells)
        elif level:
            _write_paragraph(out, line.text, level)
            headings.append(one_line(line.text))
        else:
            paragraph.append(line.text)
    return headings


def _write_paragraph(out: Writer, text: str, level: int) -> None:
    out.heading_level = level
    out.text(one_line(text))
    out.end_paragraph()


def _write_table(out: Writer, cells: list[list[str]]) -> None:
    rows = [list(map(one_line, row)) for row in cells]
    plain = [line for row in rows if (line := "\t".join(row).rstrip("\t"))]
    out.block(pipe_table([list(map(escaped, row)) for row in rows]), plain)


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

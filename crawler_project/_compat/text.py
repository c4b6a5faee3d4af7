"""Released calls for a page's text, made over the present reader."""

from collections.abc import Generator, Iterable
from contextlib import closing
from typing import NamedTuple, TypeVar

from crawler_project._compat.pool import run_all
from crawler_project.content._pool import Failed, Job
from crawler_project.content.extractor import Source
from crawler_project.content.registry import extractor_for
from crawler_project.content.text import choice, metadata, surroundings, tree
from crawler_project.content.text.model import MainText, Unreadable
from crawler_project.content.text.page import MAX_PLAIN, plain_page, read_page
from crawler_project.search.document import Document, document_of
from crawler_project.store._texts.jobs import seconds_for
from crawler_project.web._html import MAX_DEPTH, TOO_DEEP
from crawler_project.web.media import HTML

Key = TypeVar("Key")
Element = tree.Element
MAX_NESTING = MAX_DEPTH
MAX_BYTES = MAX_PLAIN


class PageText(NamedTuple):
    text: str
    headings: list[str]
    terms: list[str]


def page_text(html: str) -> PageText:
    found = read_page(html, "")
    return PageText(found.text, found.headings, found.terms)


def bare_text(html: str) -> PageText:
    return PageText(" ".join(plain_page(html).text.split()), [], [])


def too_deep(html: str) -> bool:
    try:
        tree.parse(html)
    except Unreadable as reason:
        return str(reason) == TOO_DEEP
    return False


def main_element(html: str) -> Element | None:
    """An element of lxml's. None for a page that is past a limit."""
    try:
        root = tree.parse(html)
    except Unreadable:
        return None
    page = metadata.stated(root, html)
    surroundings.drop_unseen(root)
    return choice.main_parts(root, "", page, frozenset())[-1]


def read_document(source: Source, *, parse: bool = True) -> Document:
    extractor = extractor_for(HTML[0])
    text: MainText = extractor.text(source) if parse else extractor.rough_text(source, "read plainly")
    return document_of(text, source.title, source.body)


def read_all(sources: Iterable[tuple[Key, Source]], count: int) -> Generator[tuple[Key, Document], None, None]:
    jobs = (Job((key, source), (source,), len(source.body), seconds_for(source)) for key, source in sources)
    with closing(run_all(read_document, jobs, count)) as results:
        for (key, source), document in results:
            yield key, read_document(source, parse=False) if isinstance(document, Failed) else document

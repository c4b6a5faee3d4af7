"""Finds the pages that together are one thread or article."""

from collections.abc import Iterable, Iterator
from itertools import count

from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.text.blocks import blocks_of
from crawler_project.text.model import MainText
from crawler_project.text.pager import NEXT, number_in, subject_of


def later_pages(catalogue: Catalogue, texts: Iterable[tuple[Record, MainText | None]]) -> dict[int, list[int]]:
    """For the id of each first page, those of the pages that go on from it, in order."""
    subjects: dict[int, int] = {}
    numbers: dict[int, int | None] = {}  # that the titles state
    pagers: dict[int, list[tuple[int, int]]] = {}
    for record, text in texts:
        if text and text.title:
            subjects[record.id] = hash(tuple(map(subject_of, [text.title, *text.headings[:1]])))
            if linked := [(number, page.id) for number, url in text.pager if (page := catalogue.copy_of(url))]:
                pagers[record.id], numbers[record.id] = linked, number_in(text.title)
    own = {
        page: {number: other for number, other in linked if other != page and subjects.get(other) == subjects[page]}
        for page, linked in pagers.items()
    }
    later, taken = {other for pager in own.values() for other in pager.values()}, set[int]()
    firsts = (page for page in own if numbers[page] == 1 or not (numbers[page] or page in later))
    found = ((first, list(_following(first, own, taken))) for first in firsts)
    return {first: pages for first, pages in found if pages}


def _following(page: int, pagers: dict[int, dict[int, int]], taken: set[int]) -> Iterator[int]:
    """Adds them to `taken`, since the first page may have several addresses."""
    known: dict[int, int] = {}
    taken.add(page)
    for number in count(2):
        known |= {NEXT: 0} | pagers.get(page, {})
        if not (page := known.get(number) or known[NEXT]) or page in taken:
            return
        taken.add(page)
        yield page


def joined(first: MainText, others: Iterable[MainText]) -> str:
    """Their Markdown. Each page repeats the headline, which is kept once."""
    parts = [first.markdown]
    for text in others:
        start = next(blocks_of(text.markdown), None)
        is_headline = start and start.kind == "heading" and start.heading[1] in text.headings[:1]
        parts.append(text.markdown.partition("\n")[2].lstrip("\n") if is_headline else text.markdown)
    return "\n\n".join(filter(None, parts))

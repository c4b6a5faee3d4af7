"""What the page of results shows: the pages that match, and for a question the passages that answer it."""

import math
import time
from functools import partial
from typing import Any, NamedTuple

from crawler_project.report.spelling import Spelling
from crawler_project.search.asking import Answers
from crawler_project.search.excerpt import Excerpt, excerpt_of
from crawler_project.search.passages import Passage, trail_of
from crawler_project.search.question import is_question
from crawler_project.search.results import Hit
from crawler_project.serve.drawing import Drawing
from crawler_project.serve.match import match_href
from crawler_project.serve.saved import saved_href
from crawler_project.serve.searcher import PAGE_SIZE, Searcher, advice_on, wants_passages
from crawler_project.store.readers.catalogue import Catalogue

_PAGE_LINKS = 4  # on each side of the current page


class _Found(NamedTuple):
    hit: Hit
    address: str  # of its match, on this server
    row_id: int
    versions: int


class _Answer(NamedTuple):
    passage: Passage
    trail: str
    excerpt: Excerpt
    address: str


def results_of(searcher: Searcher, catalogue: Catalogue, text: str, page: int, noindex: bool) -> dict[str, Any]:
    start, answer = time.perf_counter(), searcher.results(catalogue, text, page, noindex)
    last = math.ceil(answer.results.total / PAGE_SIZE)
    if page > last > 0:
        page, answer = last, searcher.results(catalogue, text, last, noindex)
    milliseconds, results = (time.perf_counter() - start) * 1000, answer.results
    is_asked = page == 1 and wants_passages(text, results)
    answers = searcher.answers(text, noindex) if is_asked else None
    kept: dict[str, object] = {"noindex": 1} if noindex else {}
    query = {"q": text, **kept}
    return {
        "text": text, "answer": answer, "milliseconds": milliseconds, "page": page, "last": last,
        "numbers": range(max(page - _PAGE_LINKS, 1), min(page + _PAGE_LINKS, last) + 1),
        "advice": advice_on(text), "kept": kept, "is_question": is_question(text),
        "shown": Spelling(catalogue).shown, "href": partial(saved_href, catalogue),
        "found": [_found(catalogue, query, hit) for hit in results.hits],
        "suggestion": results.suggestion or (answers and answers.suggestion),
        "is_preparing": is_asked and not answers, "is_demoted": answers and answers.is_demoted,
        "passages": _answers(catalogue, query, answers) if answers else [],
        "draw": answers and Drawing(catalogue, answers.terms),
    }  # fmt: skip


def _found(catalogue: Catalogue, query: dict[str, object], hit: Hit) -> _Found:
    address, record = match_href(catalogue, query, hit.passage, hit.place), catalogue.by_url(hit.passage.url)
    return _Found(hit, address, record.id, len(catalogue.versions(record))) if record else _Found(hit, address, 0, 0)


def _answers(catalogue: Catalogue, query: dict[str, object], answers: Answers) -> list[_Answer]:
    excerpts = ((passage, excerpt_of(passage, answers.terms)) for passage in answers.passages)
    return [
        _Answer(passage, " › ".join(trail_of(passage)), excerpt, match_href(catalogue, query, passage, excerpt.place))
        for passage, excerpt in excerpts
    ]

"""Removes controls, forms and boxes of related links from shop, listing and forum pages."""

import re
from collections import Counter
from collections.abc import Iterator, Set
from functools import partial
from itertools import islice

from crawler_project.text import article, genre, names
from crawler_project.text.asides import set_aside
from crawler_project.text.metadata import Stated
from crawler_project.text.paragraphs import Paragraph, paragraphs, remaining, totals
from crawler_project.text.repeats import LABEL, PRICE, drop_copies, drop_labels, lines_of
from crawler_project.text.surroundings import is_note, names_of
from crawler_project.text.tree import HEADINGS, Element, holds, lineage, raw_text, within

FEWEST_LINES = 15  # a shorter page has little to gain, and much to lose
_FEW_BOXES = 5
_TEXT_A_CONTROL = 100  # bytes of text per input; a box with less is taken for a form
_LONG_LABEL, _LONG_TEXT = 300, 700
_SOME_LINKS = 0.15  # least share of link text in a box of teasers; low, since teasers have summaries too
_ELSEWHERE = re.compile(
    r"^(?:related|similar|suggested|recommended|you (?:may|might)|more (?:from|like|to)|read next)\b"
    r"|also (?:like|bought|viewed)|^相关|^相似|^猜你|推荐\W*$|^推荐(?:阅读|文章)|都在看",
    re.I,
)
_APPENDAGE = re.compile(rf"{_ELSEWHERE.pattern}|^about the authors?$|^(?:subscribe|sign up).*newsletter", re.I)
_REVIEWS = re.compile(r"review|rating|评", re.I)


def drop_clutter(main: Element, headline: Element | None, page: Stated) -> None:
    found = paragraphs(main)
    if len(found) < FEWEST_LINES:
        return
    kept = set(lineage(headline))
    # Reviews are to a product what comments are to an article, unless the page is about them.
    is_reviewed = not page.article and not _REVIEWS.search(page.facts["title"] or "")
    for find in (partial(_side_boxes, is_reviewed=is_reviewed), partial(_edges, headline=headline)):
        for box in list(find(_Boxes(main, found, kept))):
            if box not in kept and not article.is_reference(box):
                set_aside(box)
        found = remaining(main, found)
    drop_copies(main, found)
    drop_labels(remaining(main, found))


class _Boxes:
    """The elements that hold text, with how much of each kind."""

    def __init__(self, main: Element, found: list[Paragraph], kept: Set[Element]) -> None:
        self.main, self.lines, self.kept = main, lines_of(main, found), kept
        self.size = totals(main, found, lambda line: line.size)
        self.prose = totals(main, found, lambda line: line.prose)
        self.linked = totals(main, found, lambda line: line.linked)

    def leads_away(self, box: Element, share: float = 0.25) -> bool:
        return self.linked[box] > share * self.size[box]


def _side_boxes(boxes: _Boxes, *, is_reviewed: bool) -> Iterator[Element]:
    """Forms, and what is marked, named or headed as something beside the page's own matter."""
    controls = Counter(
        box
        for control in boxes.main.iter("input", "select", "textarea")
        if control.get("type") != "hidden" and control.get("disabled") is None
        for box in islice(control.iterancestors(), 12)
    )
    named = _named(boxes)
    # A class word that covers most of the page names its content, like "newsletter" in a list of newsletters.
    sizes: Counter[str] = Counter()
    for box, words in named.items():
        sizes.update(dict.fromkeys(words, boxes.size[box]))
    matter = {word for word, size in sizes.items() if size * 2 > boxes.size[boxes.main]}
    if "review" in matter and sum("review" in words for words in named.values()) > _FEW_BOXES:
        is_reviewed = False  # the page is a list of reviews
    for box in boxes.lines:
        if box.tag in ("td", "th", "tr", "tbody"):
            continue
        words = named.get(box, frozenset())
        are_reviews = is_reviewed and "review" in words and boxes.prose[boxes.main] - boxes.prose[box] > _LONG_LABEL
        is_minor = boxes.size[box] * 2 <= boxes.size[boxes.main]
        if are_reviews or (is_minor and _is_beside(box, boxes, words - matter, controls[box])):
            yield box


def _named(boxes: _Boxes) -> dict[Element, frozenset[str]]:
    """For each box, the words of its class and id that mark side content, less those inherited from an ancestor."""
    named, above = {}, {boxes.main: frozenset[str]()}
    for box in boxes.lines:
        words, inherited = names.asides(names_of(box)), above[box.getparent()]
        if words - inherited:
            named[box] = words - inherited
        above[box] = inherited if box in boxes.kept else inherited | words
    return {box: words for box, words in named.items() if box not in boxes.kept}


def _is_beside(box: Element, boxes: _Boxes, words: frozenset[str], controls: int) -> bool:
    size, prose, label = boxes.size[box], boxes.prose[box], boxes.lines[box][0]
    if words & names.OVERLAYS or (words & names.CONTROLS and prose * 2 < size) or _is_marked(box):
        return True
    if size < _TEXT_A_CONTROL * controls and prose < _LONG_LABEL and not _is_entry(box):
        return True
    is_headed = label.size < LABEL and not label.linked and _ELSEWHERE.search(label.text)
    return bool(words & names.POINTERS or is_headed) and boxes.leads_away(box, _SOME_LINKS)


def _is_marked(box: Element) -> bool:
    is_marked = box.tag in ("aside", "footer") or box.get("role") == "complementary"
    return is_marked and not is_note(box) and not within(box, "blockquote", "article", "li")


def _is_entry(box: Element) -> bool:
    """Whether the box is a listing's card and not a form: it has a linked title, a linked picture or a price."""
    if any(holds(link, "img") for link in box.iter("a")):
        return True
    return any(holds(heading, "a") for heading in box.iter(*HEADINGS)) or bool(PRICE.search(raw_text(box)))


def _edges(boxes: _Boxes, *, headline: Element | None) -> Iterator[Element]:
    """What stands before the headline, and the links around the box that holds nearly all of a long text."""
    main, size, prose = boxes.main, boxes.size, boxes.prose
    if headline in boxes.lines:
        path = lineage(headline)
        before = [other for box in path[: path.index(main)] for other in box.itersiblings(preceding=True)]
        if sum(prose[box] for box in before) <= 0.3 * prose[main] and sum(size[box] for box in before) * 2 < size[main]:
            yield from (box for box in before if not (prose[box] and holds(box, "h1", "h2")))
    if prose[main] > _LONG_TEXT:
        for box in boxes.lines:
            if prose[box] >= 0.9 * prose[main] and size[box] > 0.4 * size[main] and box.tag not in ("p", "td", "li"):
                others = (other for other in box.getparent() if genre.shape(other) != genre.shape(box))
                yield from (other for other in others if boxes.leads_away(other) and not _has_entries(other))


def _has_entries(box: Element) -> bool:
    titles = [heading for heading in box.iter(*HEADINGS) if holds(heading, "a") or within(heading, "a")]
    return len(titles) > 2 or bool(PRICE.search(raw_text(box)))


def drop_appendages(body: Element, found: list[Paragraph], kept: Set[Element]) -> None:
    """Removes the boxes in an article that open with a label such as "Related stories" or "About the author"."""
    labels = {line.block for line in found if line.size < LABEL and not line.linked and _APPENDAGE.search(line.text)}
    if not labels:
        return
    boxes = _Boxes(body, found, kept)
    for box, (label, *rest) in boxes.lines.items():
        is_apart = label.block in labels and rest and box not in kept and not article.is_reference(box)
        if is_apart and (boxes.leads_away(box, _SOME_LINKS) or not _ELSEWHERE.search(label.text)):
            set_aside(box)

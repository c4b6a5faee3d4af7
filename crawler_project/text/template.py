"""Learns a site's template, the paragraphs that most of its pages repeat, and removes it from a page."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from hashlib import blake2b
from itertools import islice, takewhile

from lxml import etree

from crawler_project.text import surroundings
from crawler_project.text.asides import set_aside
from crawler_project.text.model import Unreadable
from crawler_project.text.paragraphs import Paragraph, paragraphs, totals
from crawler_project.text.tables import is_layout
from crawler_project.text.tree import BLOCKS, HEADINGS, Element, assembled, holds, lineage, size_of

FEWEST_PAGES = 5  # that must have a paragraph, however small the site
_SHARE = 0.6  # of the pages, that must have a paragraph
_SMALL = 300  # a box of this size may go even from a page that has less text of its own
_BOXES = ("div", "section", "header", "footer", "aside", "form", "center", "address", "table", "tr", "td", "ul", "p")
# Clocks, dates, durations and tokens differ on each page while the line stays the same. Prices are not among them.
_VARYING = re.compile(
    r"(?<!\d)\d+:\d\d(?::\d\d)?(?:\.\d+)?(?: ?[AP]M)?|\d{1,4}[-/.年]\d\d?[-/.月]\d{1,4}"
    r"|\b\d+(?:\.\d+)? ?(?:ms|seconds?|queries|秒)"
    r"|\b(?=[\w-]{0,40}\d)[A-Za-z\d_-]{12,}|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?:[a-z]{0,3}day)?\b"
    r"|\b(?:\d\d? )?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.? +(?:\d\d?,? )?\d{2,4}"
)
_MAY_VARY = re.compile(r"\d|Mon|Tue|Wed|Thu|Fri|Sat|Sun")  # a fast pre-check: every match of _VARYING has one


def fingerprints(html: str) -> set[int]:
    """One for each paragraph. They are the same in every process, and fit a signed 64-bit column."""
    try:
        root = assembled(html)
    except Unreadable:
        return set()
    surroundings.drop_unseen(root)
    # Skip what is always removed. A site that marks up all its boilerplate then has no template, and is read faster.
    main = surroundings.main_part(root)
    surroundings.drop_certain(main, ())
    return set(map(_fingerprint, paragraphs(main)))


def learn_template(pages: Iterable[Set[int]]) -> frozenset[int]:
    """The fingerprints that most of a site's pages share. Copies of one page count once."""
    distinct = {frozenset(page) for page in pages if page}
    needed = max(FEWEST_PAGES, _SHARE * len(distinct))
    counts = Counter(fingerprint for page in distinct for fingerprint in page)
    return frozenset(fingerprint for fingerprint, count in counts.items() if count >= needed)


def without_stamps(text: str) -> str:
    return _VARYING.sub("", text) if _MAY_VARY.search(text) else text


def _fingerprint(paragraph: Paragraph) -> int:
    text = paragraph.text
    if len(text) < _SMALL:
        text = without_stamps(text)
    key = f"{paragraph.block.tag} {text}".encode()
    return int.from_bytes(blake2b(key, digest_size=8).digest(), signed=True)


def drop_template(root: Element, template: Set[int]) -> None:
    """Repetition alone removes nothing: the box must also stand apart from the page's own text."""
    if not template or _is_framed_by_its_own(root, template):
        return
    found = paragraphs(root)
    own = [paragraph for paragraph in found if _fingerprint(paragraph) not in template]
    if not own or len(own) == len(found):
        return
    own_size = totals(root, own, lambda paragraph: paragraph.size)
    unlinked = totals(root, found, lambda paragraph: paragraph.size - paragraph.linked)
    home = _home(root, own, own_size)
    edges = {box for side in (home, reversed(home)) for box in takewhile(lambda child: not own_size[child], side)}
    for box in list(_repeated_boxes(root, own_size, unlinked)):
        # Where the repeated part outweighs the rest, the pages are versions of one text.
        is_minor = unlinked[box] <= max(_SMALL, own_size[root] // 2)
        if is_minor and not holds(box, "pre", "h1", "th") and not _belongs_to_text(box, home, edges):
            set_aside(box)


def _is_framed_by_its_own(root: Element, template: Set[int]) -> bool:
    """Whether `root` starts with the headline and ends with text that is not in the template, so all is content.

    Most pages that mark their main part pass this test, which saves fingerprinting all their paragraphs.
    """
    parts = [child for child in root if size_of(child)]
    if len(parts) < 2 or next(parts[0].iter("h1"), None) is None or size_of(parts[0]) > _SMALL:
        return False
    leaves = (block for block in parts[-1].iter(*BLOCKS) if not holds(block, *BLOCKS))
    lines = (line for block in islice(leaves, 20) for line in paragraphs(block))
    return any(_fingerprint(line) not in template for line in lines)


def _home(root: Element, own: list[Paragraph], own_size: Counter[Element]) -> Element:
    """The smallest box that holds most of the page's own text, and its headline."""
    start = next((paragraph for paragraph in own if paragraph.block.tag == "h1"), None) or max(
        own, key=lambda p: p.size
    )
    holders = (element for element in lineage(start.block)[1:] if own_size[element] >= 0.8 * own_size[root])
    return next(holders, root)


def _repeated_boxes(root: Element, own_size: Counter[Element], unlinked: Counter[Element]) -> Iterator[Element]:
    """The outermost boxes whose text all belongs to the template."""
    walker = etree.iterwalk(root, events=("start",))
    for _, element in walker:
        if not own_size[element]:
            walker.skip_subtree()
            if element in unlinked and element.tag in _BOXES:
                yield element
        elif element.tag in ("li", "dl", "blockquote") or (element.tag == "table" and not is_layout(element)):
            walker.skip_subtree()  # the parts of one list or table stay together


def _belongs_to_text(box: Element, home: Element, edges: Set[Element]) -> bool:
    if home not in box.iterancestors():
        return False
    previous = box.getprevious()
    if holds(box, *HEADINGS) or (previous is not None and previous.tag in HEADINGS[1:]):
        return True  # "Parameters", "See also"
    return box not in edges or (box.tag in ("p", "ul", "table") and home.tag != "body")

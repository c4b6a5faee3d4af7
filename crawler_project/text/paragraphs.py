"""A page as its runs of text, each with the block that holds it."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from lxml import etree

from crawler_project.text.tree import BLOCKS, HEADINGS, Element, size

_SHORTEST_PROSE = 50  # bytes of text outside links
_TEXTS = etree.XPath("descendant::text()[normalize-space()]")


@dataclass(slots=True)
class Paragraph:
    block: Element
    pieces: list[str] = field(default_factory=list)
    size: int = 0
    linked: int = 0  # the part of `size` that is in links

    def add(self, text: str, linked: bool) -> None:
        amount = size(text)
        self.pieces.append(text)
        self.size += amount
        if linked:
            self.linked += amount

    @property
    def text(self) -> str:
        return " ".join(" ".join(self.pieces).split())

    @property
    def prose(self) -> int:
        """The size of its own words, if it is long enough to be a sentence and is not a link."""
        own = self.size - self.linked
        return own if own >= _SHORTEST_PROSE and own * 2 > self.linked and self.block.tag not in HEADINGS else 0


def paragraphs(root: Element) -> list[Paragraph]:
    """One for each block that has text outside its inner blocks, in the order in which their text starts."""
    by_block: dict[Element, Paragraph] = {}
    places = {root: (root, False)}  # each element's block, and whether it is in a link

    def place(element: Element) -> tuple[Element, bool]:
        path = []
        while element not in places:
            path.append(element)
            element = element.getparent()
        block, linked = places[element]
        for inner in reversed(path):
            if (tag := inner.tag) in BLOCKS:
                block = inner
            elif tag == "a" and inner.get("href") is not None:
                linked = True
            places[inner] = block, linked
        return block, linked

    for text in _TEXTS(root):
        block, linked = place(text.getparent().getparent() if text.is_tail else text.getparent())
        if (paragraph := by_block.get(block)) is None:
            paragraph = by_block[block] = Paragraph(block)
        paragraph.add(text, linked)
    return list(by_block.values())


def remaining(root: Element, found: list[Paragraph]) -> list[Paragraph]:
    """Those within `root` that have not been erased since they were found."""
    present = set(root.iter(*BLOCKS))
    return [line for line in found if line.block in present and (len(line.block) or line.block.text)]


def holders(root: Element, found: Iterable[Paragraph]) -> dict[Element, Element]:
    """Maps each element below `root` that holds any of the paragraphs to its parent. Parents come before children."""
    parents: dict[Element, Element] = {}
    for paragraph in found:
        element, new = paragraph.block, []
        while element is not root and element not in parents:
            parent = element.getparent()
            new.append((element, parent))
            element = parent
        parents.update(reversed(new))
    return parents


def totals(root: Element, found: list[Paragraph], value: Callable[[Paragraph], int]) -> Counter[Element]:
    """For each element, the sum of `value` over the paragraphs within it."""
    parents = holders(root, found)
    sums = dict.fromkeys([root, *parents], 0)
    for paragraph in found:
        sums[paragraph.block] += value(paragraph)
    for element, parent in reversed(parents.items()):
        sums[parent] += sums[element]
    return Counter(sums)

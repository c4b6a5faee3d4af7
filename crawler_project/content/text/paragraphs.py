"""A page as its runs of text, each with the block that holds it."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from lxml import etree

from crawler_project.content.text.tree import BLOCKS, HEADINGS, Element, size

_SHORTEST_PROSE = 50


@dataclass(slots=True)
class Paragraph:
    block: Element
    pieces: list[str] = field(default_factory=list)
    size: int = 0
    linked: int = 0  # the part of `size` that is in links

    @property
    def prose(self) -> int:
        """The size of its own words, if it is long enough to be a sentence and is not a link."""
        own = self.size - self.linked
        return own if own >= _SHORTEST_PROSE and own * 2 > self.linked and self.block.tag not in HEADINGS else 0


def paragraphs(root: Element) -> list[Paragraph]:
    """One for each block that has text outside its inner blocks, in the order in which their text starts."""
    found, stack, links = [], [Paragraph(root)], 0
    for event, element in etree.iterwalk(root, events=("start", "end")):
        tag = element.tag
        if event == "start":
            if tag in BLOCKS:
                stack.append(Paragraph(element))
            elif tag == "a" and element.get("href") is not None:
                links += 1
            text = element.text
        else:
            if tag in BLOCKS:
                stack.pop()
            elif tag == "a" and element.get("href") is not None:
                links -= 1
            text = element.tail if element is not root else None
        if text and not text.isspace():
            paragraph, amount = stack[-1], size(text)
            if not paragraph.pieces:
                found.append(paragraph)
            paragraph.pieces.append(text)
            paragraph.size += amount
            paragraph.linked += amount if links else 0
    return found


def remaining(root: Element, found: list[Paragraph]) -> list[Paragraph]:
    """Those that have not been erased since they were found."""
    present = set(root.iter(*BLOCKS))
    return [line for line in found if line.block in present and (len(line.block) or line.block.text)]


def totals(root: Element, found: Iterable[Paragraph], value: Callable[[Paragraph], int]) -> Counter[Element]:
    """For each element, the sum of `value` over the paragraphs within it."""
    sums: Counter[Element] = Counter()
    for paragraph in found:
        sums[paragraph.block] += value(paragraph)
    for element in reversed(list(root.iterdescendants())):
        if element in sums:
            sums[element.getparent()] += sums[element]
    return sums

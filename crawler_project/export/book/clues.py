"""What a page tells of its place in a book."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from crawler_project.export.book.chapter import words_in
from crawler_project.text import targets
from crawler_project.text.tree import HEADINGS
from crawler_project.web import markup

_NEXT_WORDS = re.compile(r"\W*(?:next(?: (?:page|chapter|section|topic))?[^\w()]*$|下一[页頁章节節篇])", re.I)
_NEXT_NAME = re.compile(r"(?<![a-z])next(?![a-z])", re.I)


class Clues(NamedTuple):
    """Other pages are named by the ids of their rows."""

    next: int | None
    up: int | None
    links: list[int]  # in the order in which a reader would follow them
    listed: list[int]  # those that its main text lists, as a table of contents does
    is_archive: bool  # it only lists or excerpts others


def clues_in(page: str, url: str, body: Any, page_at: Callable[[str], int | None]) -> Clues:
    """`body` is its main text. `page_at` gives the chapter at a URL."""
    root = markup.parse(page).root
    base = targets.absolute(next(iter(root.xpath("//base/@href")), None), url) or url
    own = page_at(url)

    def pages(links: Iterable[Any]) -> list[int]:
        found = (page_at(targets.absolute(link.get("href"), base) or "") for link in links)
        return [row for row in dict.fromkeys(found) if row and row != own]

    links = root.xpath("//a[@href] | //link[@href]")
    onward = pages(link for link in links if _is_marked(link, "next", "n")) or pages(filter(_says_next, links))
    upward = pages(link for link in links if _is_marked(link, "up", "u"))
    every, in_text = pages(root.iter("a")), pages(body.iter("a"))
    listed = pages(link for link in body.iter("a") if _fills(link, "li", "p", "td", *HEADINGS))
    headings = list(body.iter(*HEADINGS))[:3]
    excerpted = pages(link for heading in headings for link in heading.iter("a") if _fills(link, *HEADINGS))
    is_mostly_links = sum(len(words_in(link)) for link in body.iter("a")) * 2 > len(words_in(body))
    # A menu has the order of a site whose pages do not list one another.
    first = listed if len(listed) * 2 >= len(every) else []
    return Clues(
        next(iter(onward), None), next(iter(upward), None), list(dict.fromkeys([*first, *every])),
        listed if listed[1:] else [], bool(excerpted or (in_text and is_mostly_links)),
    )  # fmt: skip


def _is_marked(link: Any, relation: str, key: str) -> bool:
    return relation in link.get("rel", "").lower().split() or link.get("accesskey", "").lower() == key


def _says_next(link: Any) -> bool:
    names = f"{link.get('class', '')} {link.getparent().get('class', '')}"
    return bool(_NEXT_WORDS.match(words_in(link) or link.get("title", ""))) or bool(
        _NEXT_NAME.search(names) and "prev" not in names.lower()
    )


def _fills(link: Any, *blocks: str) -> bool:
    """Whether it opens such a block, or follows only a number there."""
    block = next(link.iterancestors(*blocks), None)
    if block is None or not (words := words_in(link)):
        return False
    before = words_in(block).partition(words)[0]
    return not any(map(str.isalpha, before)) and (block.tag != "p" or words_in(block) == before + words)

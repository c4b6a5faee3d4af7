"""What a page tells of its place in a book."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from crawler_project.export.book.chapter import words_in
from crawler_project.text import targets
from crawler_project.text.tree import HEADINGS

_NEXT_WORDS = re.compile(r"\W*(?:next(?: (?:page|chapter|section|topic))?[^\w()]*$|下一[页頁章节節篇])", re.I)
_NEXT_NAME = re.compile(r"(?<![a-z])next(?![a-z])", re.I)


class Clues(NamedTuple):
    """Other pages are named by the ids of their rows."""

    next: int | None
    up: int | None
    links: list[int]  # in the order in which a reader would follow them
    listed: list[int]  # those that its main text lists, as a table of contents does
    excerpted: list[int]  # those that its headings lead to, as in a blog's archive


def clues_in(root: Any, url: str, body: Any, page_at: Callable[[str], int | None]) -> Clues:
    """`root` is the whole page, and `body` its main text. `page_at` gives the chapter at a URL."""
    base = targets.absolute(next(iter(root.xpath("//base/@href")), None), url) or url
    own = page_at(url)

    def pages(links: Iterable[Any]) -> list[int]:
        found = (page_at(targets.absolute(link.get("href"), base) or "") for link in links)
        return [row for row in dict.fromkeys(found) if row and row != own]

    links = root.xpath("//a[@href] | //link[@href]")
    onward = pages(link for link in links if _is_marked(link, "next", "n")) or pages(filter(_says_next, links))
    upward = pages(link for link in links if _is_marked(link, "up", "u"))
    every = pages(root.iter("a"))
    listed = pages(link for link in body.iter("a") if _opens(link, "li", "p", "td", *HEADINGS))
    headlines = root.xpath("//*[self::h1 or self::h2 or self::h3][not(ancestor::nav or ancestor::aside)]//a")
    # A menu has the order of a site whose pages do not list one another.
    first = listed if len(listed) * 2 >= len(every) else []
    return Clues(
        next=next(iter(onward), None),
        up=next(iter(upward), None),
        links=list(dict.fromkeys([*first, *every])),
        listed=listed if listed[1:] else [],
        excerpted=pages(link for link in headlines if _opens(link, *HEADINGS)),
    )


def _is_marked(link: Any, relation: str, key: str) -> bool:
    return relation in link.get("rel", "").lower().split() or link.get("accesskey", "").lower() == key


def _says_next(link: Any) -> bool:
    names = f"{link.get('class', '')} {link.getparent().get('class', '')}"
    return bool(_NEXT_WORDS.match(words_in(link) or link.get("title", ""))) or bool(
        _NEXT_NAME.search(names) and "prev" not in names.lower()
    )


def _opens(link: Any, *blocks: str) -> bool:
    """Whether it opens such a block, or follows only a number there."""
    block = next(link.iterancestors(*blocks), None)
    if block is None or not (words := words_in(link)):
        return False
    before = words_in(block).partition(words)[0]
    return not any(map(str.isalpha, before)) and (block.tag != "p" or words_in(block) == before + words)

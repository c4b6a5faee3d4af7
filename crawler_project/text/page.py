"""Extracts a page's main text. Menus and footers are always removed; in an article, so are bylines and teasers."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import unescape
from typing import TYPE_CHECKING

from lxml import etree

from crawler_project.text import article, counters, escaping, genre, surroundings, targets, thread
from crawler_project.text.asides import asides_of, set_aside
from crawler_project.text.clutter import drop_appendages, drop_clutter
from crawler_project.text.metadata import Stated, fact, stated
from crawler_project.text.model import MainText, Unreadable
from crawler_project.text.names import Kind
from crawler_project.text.pager import pager_of
from crawler_project.text.paragraphs import Paragraph, holders, paragraphs, remaining
from crawler_project.text.render import render
from crawler_project.text.repeats import drop_copies
from crawler_project.text.template import drop_template
from crawler_project.text.tree import BLOCKS, Element, assembled, holds, lineage, size_of
from crawler_project.text.wikis import drop_furniture
from crawler_project.web.markup import whole

if TYPE_CHECKING:
    from crawler_project.web.selectors import Query


MAX_PLAIN = 8_000_000  # characters of a page that are read plainly
_NOT_TEXT = re.compile(whole("script", "style", "title"), re.S)
_BLOCK_TAG = re.compile(rf"</?(?:{'|'.join(sorted(BLOCKS - {'td', 'th'}))}|br)(?![^\s/>])[^>]*>?", re.I)
_TAG = re.compile(r"<[a-z/!?][^>]*>?", re.I)
_TITLE = re.compile(r"<title[^<>]*>([^<]*)", re.I)
_LONG_NUMBER = re.compile(r"&#\d{10,}")  # `unescape` raises at thousands of digits


def read_page(
    html: str,
    url: str,
    *,
    selector: "Query | None" = None,
    template: frozenset[int] = frozenset(),
    lazy: Sequence[str] = (),
) -> MainText:
    """If `selector` matches any text, that is the main text. `template` comes from `learn_template`."""
    try:
        root = assembled(html)
        page, base = stated(root, html), _base(root, url)
        pager, is_one_text = pager_of(root, base), page.article or genre.is_thread(page, url)
        selected = _selected(root, selector) if selector else []
        surroundings.drop_unseen(root)
        views = counters.counters_in(root, html)
        counters.mark(views, selected)
        text = counters.noted(render(selected, base, lazy))
        if not text.markdown:
            parts, is_one_text = main_parts(root, url, page, template)
            counters.mark(views, parts)
            text = counters.noted(render(parts, base, lazy))
            text = replace(text, asides=asides_of(root, parts, set(text.text.split("\n"))))
        if not text.text:  # the surroundings are all that there is
            root = assembled(html)
            surroundings.drop_unseen(root)
            text = text if text.markdown else render([root], base, lazy)
        return replace(text, pager=pager if is_one_text else [], **page.facts)
    except Unreadable as reason:
        return plain_page(html, str(reason))


def plain_page(html: str, problem: str = "read plainly") -> MainText:
    """The fallback: strips the tags without parsing the page, in linear time."""
    if len(html) > MAX_PLAIN:
        html, problem = html[:MAX_PLAIN], f"{problem}; only its start was read"
    html = _LONG_NUMBER.sub(" ", html)
    bare = _TAG.sub(" ", _BLOCK_TAG.sub("\n", _NOT_TEXT.sub(" ", html).replace("\n", " ")))
    lines = [line for part in unescape(bare).split("\n") if (line := escaping.one_line(part))]
    markdown = "\n\n".join(escaping.escaped_start(escaping.escaped(line)) for line in lines)
    title = _TITLE.search(html)
    return MainText(markdown, "\n".join(lines), title=fact(unescape(title[1])) if title else None, problem=problem)


def _base(root: Element, url: str) -> str:
    href = next((base.get("href") for base in root.iter("base") if base.get("href")), None)
    return targets.absolute(href, url) or url


def _selected(root: Element, selector: "Query") -> list[Element]:
    """The outermost matches. A match of text stands for the element that holds it."""
    from parsel import Selector  # slow to import, and seldom needed

    xpath = re.sub(r"(?:/descendant-or-self::)?/*text\(\)$", "", selector.xpath) or "."
    try:
        matches = [match.root for match in Selector(root=root, type="html").xpath(xpath)]
    except ValueError:
        return []
    found = dict.fromkeys(filter(etree.iselement, matches))
    return [element for element in found if not any(outer in found for outer in element.iterancestors())]


def main_parts(root: Element, url: str, page: Stated, template: frozenset[int]) -> tuple[list[Element], bool]:
    """The elements to read, in order, and whether they are a thread or an article. Empties what is not wanted."""
    drop_furniture(root, page.generator)
    choice = _Choice(surroundings.main_part(root), url, page, template)
    if genre.is_thread(page, url):
        return choice.as_thread(), True
    if genre.is_manual(choice.main, page, url):
        return choice.as_whole(), False
    if not page.collection and (parts := choice.as_article()):
        return parts, True
    return choice.as_listing(), page.article or choice.is_thread


class _Choice:
    """Selects the main text, with one `as_*` method for each kind of page. These erase elements in place."""

    def __init__(self, main: Element, url: str, page: Stated, template: frozenset[int]) -> None:
        self.main, self._url, self._page, self._template = main, url, page, template
        self.is_thread = False
        self._headline = surroundings.headline(main, page.facts["title"])
        self._kept = set(lineage(self._headline))  # never erased, even with a class such as "sidebar"
        self._suspects = surroundings.drop_certain(main, self._kept)

    def as_whole(self) -> list[Element]:
        whole = size_of(self.main) if Kind.WIDGET in self._suspects.values() else 0
        for element, kind in self._suspects.items():
            if element in self._kept or kind is Kind.COMMENTS or holds(element, "main"):
                continue
            if kind is not Kind.WIDGET or not (holds(element, "pre") or size_of(element) * 2 > whole):
                set_aside(element)
        drop_template(self.main, self._template)
        return [self.main]

    def as_listing(self) -> list[Element]:
        comments = {box for box, kind in self._suspects.items() if kind is Kind.COMMENTS}
        outermost = (box for box in comments if comments.isdisjoint(box.iterancestors()))
        if comments and sum(map(size_of, outermost)) * 2 > size_of(self.main):
            return self.as_thread()
        self.as_whole()
        drop_clutter(self.main, self._headline, self._page)
        return [self.main]

    def as_thread(self) -> list[Element]:
        self.is_thread = True
        self.as_whole()
        drop_clutter(self.main, self._headline, self._page)
        thread.drop_furniture(self.main)
        return [self.main]

    def as_article(self) -> list[Element]:
        """Returns an empty list, and erases nothing, if the page is not an article."""
        found = paragraphs(self.main)
        boxes = holders(self.main, found)
        trimmings = _lesser(article.trimmings(boxes), found)
        doubted = {*self._suspects, *trimmings} - self._kept
        core = article.densest(self.main, found, doubted)
        if core is None or self._is_aside(core):
            return []
        self._kept.update(lineage(core))
        if not self._is_article(core, found, doubted):
            return []
        half = size_of(core) / 2
        self._kept.update(box for box in trimmings if core in box.iterancestors() and size_of(box) > half)
        article.drop_around(self._suspects, trimmings, self._kept)
        body = article.extent(self.main, core, remaining(self.main, found))
        whole = size_of(body)
        rest = article.trimmings(element for element in body.iterdescendants() if element not in boxes)
        article.drop_around((), [element for element in rest if size_of(element) * 2 < whole], self._kept)
        drop_template(body, self._template)
        drop_appendages(body, remaining(body, found), self._kept)
        drop_copies(body, remaining(body, found))
        article.drop_pointers(body, remaining(body, found), self._url)
        return [body] if self._headline is None or body in lineage(self._headline) else [self._headline, body]

    def _is_aside(self, core: Element) -> bool:
        """On a page with little text of its own, the most prose may be a comment or a cookie notice."""
        kinds = {self._suspects[box] for box in lineage(core) if box in self._suspects and box not in self._kept}
        return Kind.COMMENTS in kinds or (bool(kinds) and size_of(core) < surroundings.LONGEST_NOTICE)

    def _is_article(self, core: Element, found: list[Paragraph], doubted: set[Element]) -> bool:
        return genre.is_article(self._page, core, found) and not (
            genre.is_series(self.main, core, self._headline)
            or genre.has_replies(self.main, self._page, self._suspects)
            or genre.is_introduction(core, found, doubted)
        )


def _lesser(trimmings: Iterable[Element], found: list[Paragraph]) -> list[Element]:
    """Filters out any element that holds most of the page's prose, even if its class is "paywall" or "read-more"."""
    prose = Counter[Element]()
    for paragraph in found:
        prose[paragraph.block.getparent()] += paragraph.prose
    half = prose.total() / 2
    spared = {box for holder, amount in prose.items() if amount > half for box in lineage(holder)}
    return [box for box in trimmings if box not in spared]

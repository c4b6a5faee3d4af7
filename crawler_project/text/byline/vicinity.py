"""Where a byline may stand: the lines around the headline, and the boxes that belong to the page itself."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice

from lxml import etree

from crawler_project.text.byline.date_forms import dates_in
from crawler_project.text.tree import Element, holds, raw_text, size, size_of, text_of

_AFTER, _BEFORE = 40, 12  # pieces of text around the headline, in which a byline needs no markup
NEAR = 14  # pieces of text from the headline, within which a byline needs no label either
SHORT = 160  # characters; a longer text is a paragraph, not a byline
MOST = 40  # the most headings or `time` elements that are examined
CHANGED = re.compile(r"updat|modif|edited|revis|review|更新|修改|aktualisiert|mis à jour", re.I)
PUBLISHED = re.compile(
    r"publi|posted|written|created|asked|\bdate\b|veröffentlicht|发[布表稿]|發[布佈表]|时间|時間|日期", re.I
)
AUTHOR_MARK = re.compile(r"author(?!i[sztz])|byline|writer|user-?name|poster-?name|creator|\bposted-?by", re.I)
MEMBER = re.compile(r"/(?:u|users?|members?)/[^/?]|member(?:list)?\.php\?|/~\w+$|space-uid-")
_FRAME_TAGS = frozenset({"nav", "script", "style", "noscript", "template", "select", "figure", "pre", "code"})
_ELSEWHERE = re.compile(
    r"comment(?!ary)|related|recommend|popular|trending|recent|testimonial|(?<!p)review|reply|replies|navbar|menu"
    r"|(?:^|\s|site-?|page-?)footer|teaser|carousel|slider|(?:prev|next)[-_]?post|cookie|caption|sponsor|advert|biblio",
    re.I,
)
_SIDE = re.compile("aside|sidebar", re.I)
_LARGEST_TEASER = 1500  # bytes of text
_SMALL_BOX = 400  # bytes of text; such a sidebar may be the byline
_STARTING_WITH = etree.XPath("(body//*[not(self::a)][starts-with(normalize-space(text()), $start)])[1]")
_CLASS = re.compile(r"""class=(?:"[^"]*|'[^']*|[^\s>]*)""")


class Vicinity:
    def __init__(self, root: Element, html: str, title: str, language: str) -> None:
        self.root, self.html, self._title, self.language = root, html, title.casefold(), language
        self._foreign: dict[Element, bool] = {}

    @cached_property
    def _headline(self) -> Element | None:
        """The longest heading that the title repeats, or else the first `h1`, or else any heading that is no link."""
        texts = {h: text for h in islice(self.root.iter("h1", "h2", "h3"), MOST) if (text := text_of(h).casefold())}
        if repeated := [h for h, text in texts.items() if text in self._title and size(text) * 3 > size(self._title)]:
            return max(repeated, key=lambda heading: (heading.tag == "h1", len(texts[heading])))
        found = [heading for heading in texts if heading.tag == "h1"]
        if not found and len(start := self._title[:8]) == 8 and not start.isascii():  # Chinese sites often use a `div`
            found = _STARTING_WITH(self.root, start=start)
        return next(chain(found, (heading for heading in texts if not holds(heading, "a"))), None)

    @cached_property
    def around(self) -> set[Element]:
        return set() if self._headline is None else {self._headline, *self._headline.iterancestors()}

    def is_own(self, element: Element) -> bool:
        """Whether the element belongs to the page's own post, and not to a comment, a teaser or a menu."""
        for outer in (element, *element.iterancestors()):
            if outer in self.around or outer.tag == "body":
                return True
            if outer not in self._foreign:
                self._foreign[outer] = self._is_foreign(outer)
            if self._foreign[outer]:
                return False
        return False

    def _is_foreign(self, box: Element) -> bool:
        if box.tag in _FRAME_TAGS or (box.tag == "footer" and next(box.iterancestors("article", "main"), None) is None):
            return True
        marks = marks_of(box)
        if _ELSEWHERE.search(marks) or (_SIDE.search(box.tag + marks) and size_of(box) > _SMALL_BOX):
            return size_of(box) * 2 < self._size  # a larger box is a wrapper of the whole page
        return _is_listed_post(box, self._title) or _is_teaser(box, self._title)

    @cached_property
    def _size(self) -> int:
        return size_of(self.root) - sum(map(size_of, self.root.iter("script", "style")))

    @cached_property
    def lines(self) -> list[tuple[int, str, Element]]:
        """The short texts after the headline and then those before it, each with its distance and its element."""
        if self._headline is None:
            return []
        after = islice(_texts_from(self._headline, backwards=False), _AFTER)
        before = list(islice(_texts_from(self._headline, backwards=True), _BEFORE))[::-1]
        found = [
            *((n, *piece) for n, piece in enumerate(after)),
            *((NEAR - 5 + len(before) - n, *piece) for n, piece in enumerate(before)),
        ]
        return [line for line in found if len(line[1]) <= SHORT and line[2] is not self.root]

    @cached_property
    def classes(self) -> str:
        """All class attributes in the source: a cheap check before a costly search of the tree."""
        return " ".join(set(_CLASS.findall(self.html)))

    def in_order(self, found: list[Element]) -> list[Element]:
        """Moves the elements that lie well above the headline to the end, since they belong to the site's header."""
        line = 0 if self._headline is None else self._headline.sourceline or 0
        return sorted(found[:200], key=lambda element: (element.sourceline or 0) < line - 30)


def marks_of(element: Element) -> str:
    return f"{element.get('class', '')} {element.get('id', '')} {element.get('itemprop', '')} {element.get('rel', '')}"


def label_of(element: Element) -> str:
    before = element.getprevious()
    text = element.getparent().text if before is None else (before.tail or "").strip() or raw_text(before)
    return (text or "").strip()[-25:]


def _is_listed_post(box: Element, title: str) -> bool:
    """A blog's archive may show whole posts. The heading of each links to its own page."""
    heading = next(box.iter("h1", "h2", "h3"), None) if box.tag == "article" else None
    link = None if heading is None else heading.find("a")
    if link is None or "#" in (address := link.get("href", "#")):
        return False
    return text_of(link).casefold() not in title and not (MEMBER.search(address) or AUTHOR_MARK.search(address))


def _is_teaser(box: Element, title: str) -> bool:
    """A small box that leads to another page by that page's title: in a heading, or as one of a row of like boxes."""
    links = [link for link in islice(box.iter("a"), 12) if "#" not in link.get("href", "#")]
    if not links or (whole := size_of(box)) > _LARGEST_TEASER:
        return False
    is_repeated = _kind(box) in (_kind(box.getnext()), _kind(box.getprevious()))
    is_repeated = is_repeated and (bool(box.get("class")) or box.tag in ("li", "article", "tr"))
    for link in links:
        text, address = text_of(link), link.get("href")
        if text.casefold() in title or AUTHOR_MARK.search(marks_of(link) + address) or MEMBER.search(address):
            continue
        is_heading = link.getparent().tag in ("h2", "h3") or holds(link, "h2", "h3")
        if is_heading and (is_repeated or size(text) > 25):
            return True
        if is_repeated and size(text) > max(20, whole / 4) and not holds(link, "time") and not dates_in(text):
            return True
    return False


def _kind(box: Element | None) -> list[str]:
    return [] if box is None else [box.tag, *(name.rstrip("0123456789") for name in box.get("class", "").split()[:1])]


def texts_in(element: Element) -> Iterator[tuple[str, Element]]:
    """Each piece of text with the element that holds it."""
    walk = etree.iterwalk(element, events=("start", "end"))
    for event, node in walk:
        if event == "start" and node.tag in ("script", "style", "svg", "nav", "select", "noscript"):
            walk.skip_subtree()
        elif (text := node.text if event == "start" else node is not element and node.tail) and not text.isspace():
            yield " ".join(text[:1000].split()), node if event == "start" else node.getparent()


def _texts_from(start: Element, *, backwards: bool) -> Iterator[tuple[str, Element]]:
    """Outwards from an element. Backwards it stays within the boxes that are close around it."""
    for element in islice((start, *start.iterancestors()), 6 if backwards else None):
        if element.tag in ("body", "html"):
            return
        if not backwards and (tail := (element.tail or "").strip()):
            yield " ".join(tail[:1000].split()), element.getparent()
        for sibling in element.itersiblings(preceding=backwards):
            if not isinstance(sibling.tag, str):
                continue
            tail = " ".join((sibling.tail or "")[:1000].split())
            pieces = chain(texts_in(sibling), [(tail, element.getparent())] if tail else [])
            if not backwards:
                yield from pieces
            elif len(few := list(islice(pieces, _BEFORE + 1))) <= _BEFORE:
                yield from reversed(few)
            else:
                return  # a menu, or the site's heading

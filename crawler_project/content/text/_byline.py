"""The date and the author that a reader sees: those of the page itself, not of a comment or a teaser on it."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice

from lxml import etree

from crawler_project.content.text._dates import dates_in, stated_date
from crawler_project.content.text.tree import Element, holds, raw_text, size, size_of, text_of

_Day = tuple[str, str, Element]  # with the words that say what day it is

_AFTER, _BEFORE = 60, 12  # pieces of text around the headline, in which a byline needs no markup
_NEAR = 14  # and in which it needs no label either
_SHORT = 160  # characters of a line that is no paragraph
_MOST = 40  # marked elements that are looked at
_FRAME_TAGS = frozenset({"nav", "script", "style", "noscript", "template", "select", "figure", "pre", "code"})
_ELSEWHERE = re.compile(
    r"comment(?!ary)|related|recommend|popular|trending|recent|testimonial|(?<!p)review|reply|replies|navbar|menu"
    r"|(?:^|\s|site-?|page-?)footer|teaser|carousel|slider|(?:prev|next)[-_]?post|cookie|caption|sponsor|advert|biblio",
    re.I,
)
_SIDE = re.compile("aside|sidebar", re.I)
_LARGEST_TEASER = 1500  # bytes of text
_SMALL_BOX = 400  # bytes of text; such a sidebar may be the byline
_CHANGED = re.compile(r"updat|modif|edited|revis|review|更新|修改|aktualisiert|mis à jour", re.I)
_OTHER_DAY = re.compile(
    r"join|regist|since|expir|until|deadline|\bends\b|deliver|(?<![a-z])event|注册|登录|截止|今天|有效", re.I
)
_PUBLISHED = re.compile(
    r"publi|posted|written|created|asked|\bdate\b|veröffentlicht|发[布表稿]|發[布佈表]|时间|時間|日期", re.I
)
_DATE_MARK = re.compile(r"(?<!up)(?<!vali)(?<!candi)date|publish|posted|time(?!line|r)|byline|author|meta\b", re.I)
_AUTHOR_MARK = re.compile(r"author(?!i[sztz])|byline|writer|user-?name|poster-?name|creator|\bposted-?by", re.I)
_NO_NAME_MARK = re.compile(r"avatar|bio\b|desc|label|role|job|position|date|time|social|image|photo|prefix|count", re.I)
_BY = r"(?:(?:written|posted|published|words|text|story|article|recipe|created|started|submitted) )?by\b:?"
_LEAD = re.compile(
    rf"(?:^|[|·•–—,] ?|(?<=\d) )(?:{_BY}|authors?(?: ?:|$)|(?:von|par|por) (?=(?-i:[A-Z]))|autor(?:in)?:) ?", re.I
)
_CHINESE_LEAD = re.compile(
    r"(?:作\s?者|撰[稿文]人?|发布[人者]|楼主|(?<!\w)文)\s?[:：/／|｜丨]\s?|(?:记者|記者)[:：\s]\s?"
)
_CHINESE_END = re.compile(
    r"\s?(?:来\s?源|來源|责任编辑|责编|编辑|摄影|[发發][布佈表]|更新|时间|日期|点击|浏览|阅读|字号|报道|\d{4}\D|[|｜【)）\]])|\s\S+[:：]"
)
_END = re.compile(
    r" ?(?:[|·•/(]|\s[-–—]\s)|,? (?:on|in|at|for|updated|last updated|published|posted|reviewed|edited|am)\b"
    r"|,? (?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d|,? \d+\b",
    re.I,
)
_NOBODY = re.compile(
    r"(?:about |meet )?(?:the |our )?(?:authors?|by|written by|unknown|anonymous|null|none|undefined|n/a|user|guest)\W*"
    r"|(?:view|see|read|more|all|follow|log ?in|sign|share|about|contact|connect|get|posts?|articles)\b.*"
    r"|.* (?:by|from)|home|e-?mail|via|name,.*|comments?|category|authored|佚名|未知|不详|作者|\S*[:：]",
    re.I,
)
_NO_PERSON = re.compile(
    r"\w@\w|[!?*！？]|摄$|\d{4}\W|:|[a-z]{3}\.$|^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Feb|Dec|\w+uary|March|August|(?:Sept|Nov|Dec)ember|October)$"
)
_MEMBER = re.compile(r"/(?:u|users?|members?)/[^/?]|member(?:list)?\.php\?|/~\w+$|space-uid-")
_PARTICLES = frozenset({"and", "de", "van", "von", "der", "den", "la", "da", "di", "del", "of", "the", "und", "with"})
_POST_DATE = re.compile(
    r"(?:post|entry|article|blog|pub|publish|published|news)[-_]{0,2}(?:[dD]ate|[tT]ime)s?\b|(?:^|=.?)date(?: class=|$)"
)
_DATE_LABELS = (
    "Posted on",
    "Published on",
    "Published:",
    "Posted:",
    "发布时间",
    "发布日期",
    "发表于",
    "發布日期",
    "發佈時間",
)
# A date in a sentence is that of what the sentence tells.
_SENTENCE = re.compile(r"(?:\b(?!min|read|by\b|at\b)[a-z]+ ){3}|.{70}|[。！？]|[a-z]{3} .*\d\.$|[\u4e00-\u9fff]{10}")
_CLASS = re.compile(r"""class=(?:"[^"]*|'[^']*|[^\s>]*)""")
_AUTHOR_LINK = re.compile(r"""<a [^<>]*?(?:rel=["']?author|/authors?/)""")
_DATE_BOXES = etree.XPath("descendant::*/@class[contains(., 'ate') or contains(., 'ime')]/..")
_AUTHOR_BOXES = etree.XPath(
    "descendant::*/@class[contains(., 'uthor') or contains(., 'yline')"
    " or contains(., 'username') or contains(., 'creator')]/.."
    " | descendant::a[contains(@rel, 'author') or contains(@href, '/author/') or contains(@href, '/authors/')]"
)


def name_in(text: object) -> str | None:
    """A name without the words around it, as in `By Ann Lee | April 5`. None for a URL or a placeholder."""
    if not isinstance(text, str) or "://" in text:
        return None
    text = " ".join(text[:1000].split())
    lead = _LEAD.match(text) or _CHINESE_LEAD.match(text)
    name = text[lead.end() :] if lead else text
    return name if any(map(str.isalpha, name)) and not _NOBODY.fullmatch(name) and name[0] not in "/{" else None


def _shown_name(text: str) -> str | None:
    """Stricter, since what a page shows need not be a name at all."""
    name = name_in(text) or ""
    name = name.partition(",")[0] if len(name) > 60 else name
    name = name_in(_CHINESE_END.split(_END.split(name, 1)[0], 1)[0].strip(" ,;:-–—，。")) or ""
    words = name.split()
    is_sentence = len(words) > 1 and sum(word[0].islower() and word not in _PARTICLES for word in words) > (
        len(words) == 2
    )
    return (
        name
        if name and size(name) <= 60 and len(words) <= 9 and not is_sentence and not _NO_PERSON.search(name)
        else None
    )


def _marks(element: Element) -> str:
    return f"{element.get('class', '')} {element.get('id', '')} {element.get('itemprop', '')} {element.get('rel', '')}"


class Byline:
    def __init__(self, root: Element, html: str, title: str, language: str) -> None:
        self._root, self._html, self._title, self._language = root, html, title.casefold(), language
        self._foreign: dict[Element, bool] = {}

    @cached_property
    def _headline(self) -> Element | None:
        """The longest heading that the title repeats, or else the first `h1`."""
        headings = [(text_of(h).casefold(), h) for h in islice(self._root.iter("h1", "h2", "h3"), _MOST)]
        repeated = [
            pair for pair in headings if pair[0] and pair[0] in self._title and size(pair[0]) * 3 > size(self._title)
        ]
        if repeated:
            return max(repeated, key=lambda pair: (pair[1].tag == "h1", len(pair[0])))[1]
        first = next((heading for text, heading in headings if text and heading.tag == "h1"), None)
        if first is None and len(start := self._title[:8]) == 8 and not start.isascii():
            first = next(
                iter(self._root.xpath("(body//*[not(self::a)][starts-with(normalize-space(text()), $s)])[1]", s=start)),
                None,
            )
        return next((heading for text, heading in headings if text), None) if first is None else first

    @cached_property
    def _around(self) -> set[Element]:
        return set() if self._headline is None else {self._headline, *self._headline.iterancestors()}

    def _is_own(self, element: Element) -> bool:
        for outer in (element, *element.iterancestors()):
            if outer in self._around or outer.tag == "body":
                return True
            if outer not in self._foreign:
                self._foreign[outer] = self._is_foreign(outer)
            if self._foreign[outer]:
                return False
        return False

    def _is_foreign(self, box: Element) -> bool:
        if box.tag in _FRAME_TAGS or (box.tag == "footer" and next(box.iterancestors("article", "main"), None) is None):
            return True
        marks = _marks(box)
        if _ELSEWHERE.search(marks) or (_SIDE.search(box.tag + marks) and size_of(box) > _SMALL_BOX):
            return size_of(box) * 2 < self._size  # or else it wraps the page
        return _is_teaser(box, self._title)

    @cached_property
    def _size(self) -> int:
        return size_of(self._root) - sum(len(code.text or "") for code in self._root.iter("script", "style"))

    @cached_property
    def _lines(self) -> list[tuple[int, str, Element]]:
        """The short texts after the headline and then those before it, each with its distance and its element."""
        if self._headline is None:
            return []
        after = islice(_texts_from(self._headline, backwards=False), _AFTER)
        before = list(islice(_texts_from(self._headline, backwards=True), _BEFORE))[::-1]
        found = [
            *((n, *piece) for n, piece in enumerate(after)),
            *((_NEAR - 5 + len(before) - n, *piece) for n, piece in enumerate(before)),
        ]
        return [line for line in found if len(line[1]) <= _SHORT]

    @cached_property
    def _classes(self) -> str:
        """They tell whether a search of the tree, which costs much more, can find anything."""
        return " ".join(set(_CLASS.findall(self._html)))

    def _in_order(self, found: list[Element]) -> list[Element]:
        """From the headline on, since the frame of the page comes before it."""
        line = 0 if self._headline is None else self._headline.sourceline or 0
        return sorted(found[:200], key=lambda element: (element.sourceline or 0) < line - 30)

    def date(self) -> str | None:
        """The day of publication, or else that of the last change."""
        return self._first(chain(self._published_times(), self._days_by_the_headline(), self._days_further_off()))

    def date_by_the_headline(self) -> str | None:
        return self._first(self._days_by_the_headline())

    def _first(self, days: Iterator[_Day]) -> str | None:
        changed = None
        for day, context, element in days:
            if not _OTHER_DAY.search(context) and self._is_own(element):
                if not _CHANGED.search(context) or re.search(r"\bpublished\b.*\bupdated\b", _marks(element)):
                    return day
                changed = changed or day
        return changed

    def _published_times(self) -> Iterator[_Day]:
        for time in islice(self._root.iter("time"), _MOST):
            if ("pubdate" in time.attrib or "publish" in _marks(time)) and (day := self._of_time(time)):
                yield day, _marks(time), time

    def _days_by_the_headline(self) -> Iterator[_Day]:
        previous = ""
        for distance, text, element in self._lines:
            exact = self._of_time(element) if element.tag == "time" else None
            last = 0
            for start, day in [(0, exact)] if exact else dates_in(text, self._language):
                label = text[last:start] if start > 3 else previous[-25:] + text[:start]
                marks = f"{_marks(element)} {_marks(element.getparent())}"
                is_bare = distance < _NEAR and not _SENTENCE.search(text) and element.tag not in ("h2", "h3")
                if exact or is_bare or _PUBLISHED.search(label[-20:]) or _DATE_MARK.search(marks):
                    yield day, f"{label[-30:]} {_marks(element)}", element
                last = start
            previous = text

    def _days_further_off(self) -> Iterator[_Day]:
        for time in islice(self._root.iter("time"), _MOST):
            if not _is_in_a_sentence(time) and (day := self._of_time(time)):
                yield day, f"{_label_of(time)} {_marks(time)} {_marks(time.getparent())}", time
        for element in self._in_order(_DATE_BOXES(self._root)) if _POST_DATE.search(self._classes) else ():
            if _POST_DATE.search(element.get("class")) and len(text := text_of(element)) <= _SHORT:
                for start, day in dates_in(text, self._language)[:1]:
                    yield day, f"{text[:start]} {_marks(element)}", element
        for label in filter(self._html.__contains__, _DATE_LABELS):
            for piece in self._root.xpath("body//text()[contains(., $label)]", label=label)[:5]:
                element = piece.getparent()
                if element.getparent() is not None and len(piece.strip()) <= _SHORT and element.tag != "script":
                    after = text_of(element.getparent()).partition(label)[2][:40]
                    yield from ((day, "", element) for start, day in dates_in(after, self._language) if start < 12)

    def _of_time(self, time: Element) -> str | None:
        days = (
            stated_date(value, self._language) for value in (time.get("datetime"), time.get("title"), text_of(time))
        )
        return next((day for day in days if day and len(day) >= 8), None)

    def author(self) -> str | None:
        return next((name for name, element in self._names() if name and self._is_own(element)), None)

    def _names(self) -> Iterator[tuple[str | None, Element]]:
        for (distance, text, element), (_, following, _) in zip(
            self._lines, [*self._lines[1:], (0, "", None)], strict=False
        ):
            lead = _CHINESE_LEAD.search(text) or (distance < _NEAR * 2 and _lead_in(text, element))
            if lead and element.tag not in ("h2", "h3", "th", "option", "button"):
                yield _shown_name(text[lead.end() :] or following), element
        is_any = _AUTHOR_MARK.search(self._classes) or ("author" in self._html and _AUTHOR_LINK.search(self._html))
        for element in self._in_order(_AUTHOR_BOXES(self._root)) if is_any else ():
            marks = _marks(element)
            is_marked = (_AUTHOR_MARK.search(marks) or element.tag == "a") and not _NO_NAME_MARK.search(marks)
            if is_marked and element not in self._around and not _CHANGED.search(_label_of(element)):
                yield _name_within(element), element
        for distance, text, element in self._lines:
            if distance < _NEAR and _MEMBER.search(element.get("href") or element.getparent().get("href", "")):
                yield _shown_name(text), element


def _is_in_a_sentence(time: Element) -> bool:
    parent = time.getparent()
    return parent.tag in ("p", "td", "li") and size_of(parent) > size_of(time) + 60


def _lead_in(text: str, element: Element) -> re.Match[str] | None:
    """Not at the start of a sentence, such as `By default, the kiln is cold.`"""
    lead = _LEAD.search(text)
    rest = text[lead.end() :] if lead else ""
    is_sentence = rest[:1].islower() and not rest.replace("_", "").isalnum()
    return lead if lead and not is_sentence and (element.tag != "p" or size_of(element) <= _SHORT) else None


def _name_within(element: Element) -> str | None:
    """The first text that is a name, in a box that may also hold a portrait, a date or a biography."""
    for text, inner in islice(_texts_in(element), 4):
        if not _NO_NAME_MARK.search(_marks(inner)) and len(text) > 1 and (name := _shown_name(text)):
            return None if _PUBLISHED.match(name) or _CHANGED.search(name) else name
    return None


def _label_of(element: Element) -> str:
    before = element.getprevious()
    text = element.getparent().text if before is None else (before.tail or "").strip() or raw_text(before)
    return (text or "").strip()[-25:]


def _is_teaser(box: Element, title: str) -> bool:
    """A small box that leads to another page by that page's title: in a heading, or as one of a row of like boxes."""
    links = [link for link in islice(box.iter("a"), 12) if "#" not in link.get("href", "#")]
    if not links or (whole := size_of(box)) > _LARGEST_TEASER:
        return False
    is_repeated = _kind(box) in (_kind(box.getnext()), _kind(box.getprevious()))
    is_repeated = is_repeated and (bool(box.get("class")) or box.tag in ("li", "article", "tr"))
    for link in links:
        text, address = text_of(link), link.get("href")
        if text.casefold() in title or _AUTHOR_MARK.search(_marks(link) + address) or _MEMBER.search(address):
            continue
        is_heading = link.getparent().tag in ("h2", "h3") or holds(link, "h2", "h3")
        if is_heading and (is_repeated or size(text) > 25):
            return True
        if is_repeated and size(text) > max(20, whole / 4) and not holds(link, "time") and not dates_in(text):
            return True
    return False


def _kind(box: Element | None) -> list[str]:
    return [] if box is None else [box.tag, *box.get("class", "").split()[:1]]


def _texts_in(element: Element) -> Iterator[tuple[str, Element]]:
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
            pieces = chain(_texts_in(sibling), [(tail, element.getparent())] if tail else [])
            if not backwards:
                yield from pieces
            elif len(few := list(islice(pieces, _BEFORE + 1))) <= _BEFORE:
                yield from reversed(few)
            else:
                return  # a menu, or the site's heading

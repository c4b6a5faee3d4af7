"""The author that a page names."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from lxml import etree

from crawler_project.text.byline.vicinity import (
    AUTHOR_MARK,
    CHANGED,
    MEMBER,
    NEAR,
    PUBLISHED,
    SHORT,
    Vicinity,
    label_of,
    marks_of,
    texts_in,
)
from crawler_project.text.tree import HEADINGS, Element, size, size_of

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
    r"\w@\w|[!?*！？:]|摄$|\d{4}\W|[a-z]{3}\.$"
    r"|^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Feb|Dec|January|February|March|August|(?:Sept|Nov|Dec)ember|October)$"
)
_WAY = re.compile(r"by \w+(?: \w+){0,2}:?", re.I)
_BESIDE = 4  # pieces of text from the headline
_PARTICLES = frozenset({"and", "de", "van", "von", "der", "den", "la", "da", "di", "del", "of", "the", "und", "with"})
_AUTHOR_LINK = re.compile(r"""<a [^<>]*?(?:rel=["']?author|/authors?/)""")
_AUTHOR_BOXES = etree.XPath(
    "descendant::*/@class[contains(., 'uthor') or contains(., 'yline')"
    " or contains(., 'username') or contains(., 'creator')]/.."
    " | descendant::a[contains(@rel, 'author') or contains(@href, '/author/') or contains(@href, '/authors/')]"
)


def name_in(text: object) -> str | None:
    """The name in `text`, without a label such as `By`. None for a URL or a placeholder."""
    if not isinstance(text, str) or "://" in text:
        return None
    text = " ".join(text[:1000].split())
    lead = _LEAD.match(text) or _CHINESE_LEAD.match(text)
    name = text[lead.end() :] if lead else text
    return name if any(map(str.isalpha, name)) and not _NOBODY.fullmatch(name) and name[0] not in "/{" else None


def shown_author(page: Vicinity, *, is_post: bool) -> str | None:
    """A page that has no date, and does not call itself an article, must name its author right by the headline."""
    beside = {one for distance, _, line in page.lines if distance < _BESIDE for one in (line, *line.iterancestors())}
    names = (pair for pair in _names(page) if is_post or pair[1] in beside)
    return next((name for name, element in names if name and page.is_own(element)), None)


def _names(page: Vicinity) -> Iterator[tuple[str | None, Element]]:
    for (distance, text, element), (_, following, _) in pairwise([*page.lines, (0, "", page.root)]):
        lead = _CHINESE_LEAD.search(text) or (distance < NEAR * 2 and _lead_in(text, element))
        if lead and element.tag not in ("h2", "h3", "th", "option", "button") and not _is_a_way(text, element):
            yield _shown_name(text[lead.end() :] or following), element
    is_any = AUTHOR_MARK.search(page.classes) or ("author" in page.html and _AUTHOR_LINK.search(page.html))
    for element in page.in_order(_AUTHOR_BOXES(page.root)) if is_any else ():
        marks = marks_of(element)
        is_marked = (AUTHOR_MARK.search(marks) or element.tag == "a") and not _NO_NAME_MARK.search(marks)
        if is_marked and element not in page.around and not CHANGED.search(label_of(element)):
            yield _name_within(element), element
    for distance, text, element in page.lines:
        if distance < NEAR and MEMBER.search(element.get("href") or element.getparent().get("href", "")):
            yield _shown_name(text), element


def _is_a_way(text: str, element: Element) -> bool:
    """Whether it is like "By Train" or "By Price": one of several alike, or one word as a heading or a control."""
    if not _WAY.fullmatch(text):
        return False
    is_control = element.tag == "label" or any(sign in element.get("href", "") for sign in "#?")
    if is_control or (element.tag in (*HEADINGS, "dt", "summary") and len(text.split()) == 2):
        return not MEMBER.search(element.get("href", "")) and "author" not in element.get("href", "")
    box = next(islice(element.iterancestors(), 1, None), element)
    alike = (other for other in islice(box.iter(element.tag), 200) if other.get("class") == element.get("class"))
    return len({line for other in alike if _WAY.fullmatch(line := " ".join((other.text or "").split()))}) > 1


def _shown_name(text: str) -> str | None:
    """A stricter `name_in` for visible text, which may not be a name at all."""
    name = name_in(text) or ""
    name = name.partition(",")[0] if len(name) > 60 else name
    name = name_in(_CHINESE_END.split(_END.split(name, maxsplit=1)[0], maxsplit=1)[0].strip(" ,;:-–—，。")) or ""
    words = name.split()
    small = sum(word[0].islower() and word not in _PARTICLES for word in words)
    is_sentence = len(words) > 9 or small > (len(words) <= 2)
    return None if not name or size(name) > 60 or is_sentence or _NO_PERSON.search(name) else name


def _lead_in(text: str, element: Element) -> re.Match[str] | None:
    """Finds a label such as `By`, unless it starts a sentence: `By default, the kiln is cold.`"""
    lead = _LEAD.search(text)
    rest = text[lead.end() :] if lead else ""
    is_sentence = rest[:1].islower() and not rest.replace("_", "").isalnum()
    return lead if lead and not is_sentence and (element.tag != "p" or size_of(element) <= SHORT) else None


def _name_within(element: Element) -> str | None:
    """The first text that is a name, in a box that may also hold a portrait, a date or a biography."""
    for text, inner in islice(texts_in(element), 4):
        if not _NO_NAME_MARK.search(marks_of(inner)) and len(text) > 1 and (name := _shown_name(text)):
            return None if PUBLISHED.match(name) or CHANGED.search(name) else name
    return None

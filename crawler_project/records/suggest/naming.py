"""Names a field by its label, its markup or the form of its values."""

import re
from collections.abc import Iterable
from itertools import count, islice
from typing import TypeVar

from crawler_project.records.suggest import markup
from crawler_project.records.suggest.markup import Element
from crawler_project.text.tree import HEADINGS

T = TypeVar("T")

_AMOUNT = r"\d[\d.,\s]*"
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥￥₹₩₽]|USD|EUR|GBP|RMB|CNY|CHF|kr\.?|zł|Rs\.?|万?元)"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DAY = (
    rf"\d{{4}}\s?[-/.年]\s?\d\d?\s?[-/.月]\s?\d\d?日?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d-\d\d|\d\d?月\d\d?日"
    rf"|{_MONTH} \d\d?(?:\w\w)?,? \d{{4}}|\d\d?(?:\w\w)? {_MONTH},? \d{{4}}|\d+ ?\w+ ago|\d+\w{{1,2}}前"
)
_TIME = r"(?:T|,? (?:at )?)(?:\d\d?(?::\d\d\S*| ?(?=[ap]))(?: ?[AaPp]\.?[Mm]\.?)?|noon|midnight)"
_FORMS = {
    "price": re.compile(rf"(?:[Ff]rom )?(?:{_CURRENCY}\s?{_AMOUNT}{_CURRENCY}?|{_AMOUNT}{_CURRENCY})起?"),
    "date": re.compile(rf"(?:[Oo]n |[Pp]osted (?:on )?|发表于 ?)?[\[(（【]?(?:{_DAY})(?:{_TIME})?[\])）】]?"),
}
_CALLED = {
    name: re.compile(rf"\b(?:{words})\b")
    for name, words in {
        "price": "price|prices|cost", "date": "date|time|published|posted|pubdate", "author": "author|byline|writer",
        "rating": "rating|stars?|score", "category": "category|categories|cat", "tags": "tags?",
        "brand": "brand|vendor", "stock": "stock|availability", "sku": "sku", "location": "location|address|city",
        "description": "description|desc|summary|excerpt|intro|abstract|teaser", "title": "title|tit|name|headline",
    }.items()
}  # fmt: skip
_VAGUE = frozenset({"item", "inner", "wrap", "wrapper", "container", "box", "content", "link", "value", "txt", "span"})
_LABEL = re.compile(r"([^\W\d][\w ]{0,24}?)\s*[:：]")
_LAST_WORD = re.compile(r"(?:^|[-_])([a-z]{3,})$")
_NO_FIELD = re.compile(r"screen reader|sr only|visually ?hidden|\b(?:btn|button)\b")
_BODY = re.compile(r"\b(?:(?:post|message|comment|entry) ?(?:content|body|text)|message|cooked)$")
_LIST = re.compile(r"\b(?:tags?|categories|cat links)\b")
_LONG = 60  # characters


def form_of(values: list[str]) -> str:
    """`price` or `date` if most of the values are one."""
    fits = {name: sum(bool(form.fullmatch(value[:80])) for value in values) for name, form in _FORMS.items()}
    return next((name for name, number in fits.items() if number > len(values) * 0.7), "")


def has_a_date(values: list[str]) -> bool:
    """Whether most of them have one among other words, as in "By Ann on 5 April 2031"."""
    return sum(bool(re.search(_DAY, value[:200])) for value in values) > len(values) * 0.7


def is_body(element: Element, values: list[str]) -> bool:
    """Whether it is what a post says, and so cannot be its title."""
    if element.tag in (*HEADINGS, "a"):
        return False
    is_named = any(_BODY.search(markup.words_of(near)) for near in (element, element.getparent()))
    is_prose = sum(value.endswith((".", "。")) and not value.endswith("..") for value in values) * 2 > len(values)
    return sum(map(len, values)) > (1 if is_prose else 2) * _LONG * len(values) or (
        is_named and element.find(".//a") is None
    )


def is_list(element: Element) -> bool:
    return any(_LIST.search(markup.words_of(near)) for near in (element, element.getparent()))


def name_for(element: Element, depth: int, values: list[str]) -> str:
    """A name for the field, or "" if none is found. `depth` is how far the element lies below its item."""
    lineage = [element, *islice(element.iterancestors(), max(0, min(depth - 1, 2)))] if depth else []
    if form := form_of(values):
        is_struck = any(near.tag in ("del", "s") or "old" in markup.words_of(near).split() for near in lineage)
        return "old_price" if form == "price" and is_struck else form
    if element.tag in HEADINGS:
        return "title"
    if label := _label(element, values):
        return "author" if label.lower() == "by" else label
    if sum(map(len, values)) <= _LONG * len(values) and has_a_date(values) and element.tag != "a":
        return "date"
    for near in lineage:
        name = "title" if near.tag in HEADINGS else called(markup.words_of(near))
        if name and (name not in ("price", "date") or re.search(r"\d", values[0])):
            return name
    if sum(map(len, values)) > _LONG * len(values):
        return "description"
    # Of several classes, or of one that a tool made up, none says what the element is.
    classes = (own[0] for near in lineage if len(own := near.get("class", "").split()) == 1)
    words = (found[1] for name in classes if not markup.is_styling(name) and (found := _LAST_WORD.search(name)))
    return next((word for word in words if word not in _VAGUE), "")


def is_known(name: str) -> bool:
    return name in _CALLED and name != "title"


def called(words: str) -> str:
    return next((name for name, pattern in _CALLED.items() if pattern.search(words)), "")


def _label(element: Element, values: list[str]) -> str:
    """As in `作者：陈`, whether the label is a part of the value or stands before it."""
    labels = {found and found[1] for found in map(_LABEL.match, values)}
    if len(labels) == 1 and (label := labels.pop()):
        return label
    before = element.getprevious()
    lead = element.getparent().text if before is None else (before.tail or "").strip() or markup.text_of(before)
    found = _LABEL.fullmatch((lead or "").strip() + (":" if element.tag == "dd" else ""))
    return found[1] if found else ""


def is_wanted(element: Element, name: str, values: list[str], share: float) -> bool:
    """Rejects text that is the same in all items, as a label is. Known fields such as the date stay: they may vary."""
    if (
        element.tag == "form"
        or not any(map(str.isalnum, "".join(values)))
        or (_NO_FIELD.search(markup.words_of(element)) and not is_known(name))
    ):
        return False
    if len(set(values)) > 1:
        return True
    return not values[0].endswith((":", "：")) and (is_known(name) or (share < 0.9 and element.tag != "a"))


def distinct(fields: Iterable[tuple[str, T]]) -> dict[str, T]:
    """Makes the names unique, and lower case so that none is taken for a setting. `url` is reserved."""
    named: dict[str, T] = {}
    for given, selector in fields:
        name = "_".join(re.findall(r"\w+", given.lower()))[:40] or "text"
        names = (name if number == 1 else f"{name}_{number}" for number in count(1))
        named[next(free for free in names if free not in named and free != "url")] = selector
    return named

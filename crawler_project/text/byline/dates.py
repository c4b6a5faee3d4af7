"""The day on which a page says that it was published."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from lxml import etree

from crawler_project.text.byline.date_forms import dates_in, stated_date
from crawler_project.text.byline.vicinity import CHANGED, MOST, NEAR, PUBLISHED, SHORT, Vicinity, label_of, marks_of
from crawler_project.text.tree import Element, size_of, text_of

_Day = tuple[str, str, Element]  # the date, its label and class names, and its element

_OTHER_DAY = re.compile(
    r"join|regist|since|expir|until|deadline|\bends\b|deliver|(?<![a-z])event|注册|登录|截止|今天|有效", re.I
)
_DATE_MARK = re.compile(r"(?<!up)(?<!vali)(?<!candi)date|publish|posted|time(?!line|r)|byline|author|meta\b", re.I)
_POST_DATE = re.compile(
    r"(?:post|entry|article|blog|pub|publish|published|news)[-_]{0,2}(?:[dD]ate|[tT]ime)s?\b|(?:^|=.?)date(?: class=|$)"
)
_DATE_LABELS = ("Posted on", "Published on", "Published:", "Posted:", "发布时间", "发布日期", "发表于", "發布日期",
                "發佈時間")  # fmt: skip
# A date inside a sentence belongs to the event described, not to the page.
_SENTENCE = re.compile(r"(?:\b(?!min|read|by\b|at\b)[a-z]+ ){3}|.{70}|[。！？]|[a-z]{3} .*\d\.$|[\u4e00-\u9fff]{10}")
_DATE_BOXES = etree.XPath("descendant::*/@class[contains(., 'ate') or contains(., 'ime')]/..")


def shown_date(page: Vicinity) -> str | None:
    """The day of publication, or else that of the last change."""
    return _first(page, chain(_published_times(page), _days_by_the_headline(page), _days_further_off(page)))


def date_by_the_headline(page: Vicinity) -> str | None:
    return _first(page, _days_by_the_headline(page))


def _first(page: Vicinity, days: Iterator[_Day]) -> str | None:
    changed = None
    for day, context, element in days:
        if not _OTHER_DAY.search(context) and page.is_own(element):
            if not CHANGED.search(context) or re.search(r"\bpublished\b.*\bupdated\b", marks_of(element)):
                return day
            changed = changed or day
    return changed


def _published_times(page: Vicinity) -> Iterator[_Day]:
    for time in islice(page.root.iter("time"), MOST):
        if ("pubdate" in time.attrib or "publish" in marks_of(time)) and (day := _of_time(page, time)):
            yield day, marks_of(time), time


def _days_by_the_headline(page: Vicinity) -> Iterator[_Day]:
    previous = ""
    for distance, text, element in page.lines:
        exact = _of_time(page, element) if element.tag == "time" else None
        last = 0
        for start, day in [(0, exact)] if exact else dates_in(text, page.language):
            label = text[last:start] if start > 3 else previous[-25:] + text[:start]
            marks = f"{marks_of(element)} {marks_of(element.getparent())}"
            is_bare = distance < NEAR and not _SENTENCE.search(text) and element.tag not in ("h2", "h3")
            if exact or is_bare or PUBLISHED.search(label[-20:]) or _DATE_MARK.search(marks):
                yield day, f"{label[-30:]} {marks_of(element)}", element
            last = start
        previous = text


def _days_further_off(page: Vicinity) -> Iterator[_Day]:
    for time in islice(page.root.iter("time"), MOST):
        if not _is_in_a_sentence(time) and (day := _of_time(page, time)):
            yield day, f"{label_of(time)} {marks_of(time)} {marks_of(time.getparent())}", time
    for element in page.in_order(_DATE_BOXES(page.root)) if _POST_DATE.search(page.classes) else ():
        if _POST_DATE.search(element.get("class")) and len(text := text_of(element)) <= SHORT:
            for start, day in dates_in(text, page.language)[:1]:
                yield day, f"{text[:start]} {marks_of(element)}", element
    for label in filter(page.html.__contains__, _DATE_LABELS):
        for piece in page.root.xpath("body//text()[contains(., $label)]", label=label)[:5]:
            element = piece.getparent()
            if element.getparent() is not None and len(piece.strip()) <= SHORT and element.tag != "script":
                after = text_of(element.getparent()).partition(label)[2][:40]
                yield from ((day, "", element) for start, day in dates_in(after, page.language) if start < 12)


def _of_time(page: Vicinity, time: Element) -> str | None:
    days = (stated_date(value, page.language) for value in (time.get("datetime"), time.get("title"), text_of(time)))
    return next((day for day in days if day and len(day) >= 8), None)


def _is_in_a_sentence(time: Element) -> bool:
    parent = time.getparent()
    return parent.tag in ("p", "td", "li") and size_of(parent) > size_of(time) + 60

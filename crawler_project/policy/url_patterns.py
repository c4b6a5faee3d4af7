"""Families of URLs that may be views, and when their samples have shown that they are.

A view's URL is made from that of its page, in the same way on every page. So a link's URL pattern (`shape`, after
the stored column) is its URL with `*` for the parts taken from the linking page's URL, and `#` for other numbers: on
/wiki/Tea, the link /wiki/Tea?a=log&n=50 has the pattern /wiki/*?a=log&n=#. If the link has a word such as "history"
or "print", that follows after a space. The URLs of one pattern are a family, and a sample is one that was fetched.
"""

import re
from collections.abc import Collection
from urllib.parse import unquote

from crawler_project.web import urls
from crawler_project.web.patterns import lazy

FILTERS = "filters"  # replaces the view word, for variations of a query whose page had nothing new
_VIEW_WORD = lazy(
    r"(?<![a-z])(edit|hist(?:ory)?|diffs?|compare|rev(?:isions?|s)?|blame|annotate|print(?:able|er|view)?|reply(?:to)?|quote"
    r"|sort(?:by)?|order_?by|raw|source|export|share|permalink|backlinks?|login|sign ?(?:in|up)|register|feed"
    r"|rss|atom|(?:recent|related) ?changes(?:linked)?|what ?links ?here)(?![a-z])"
    r"|([编編][辑輯]|[历歷]史|差[异異]|打印|列印|回[复覆]|引用|排序|源代?码|导出|分享|登[录錄入]|最近更改)"
)
_PAGER = lazy(r"(?:[?&/]pa?ge?d?_?(?:no|num|number|index)?|[?&](?:p|pn|start|offset|skip|cursor))[=/_-]?#", re.I)
_PAGER_LABEL = lazy(
    r"\W*(?:(?:next|prev|previous|older|newer)(?: page| posts| entries)?|(?:page |第)?\d{1,4}页?"
    r"|[上下]一[页頁]|[»›])\W*"
)
_PAGE_NUMBER = lazy(r"[?&/](?:pa?ge?d?\w*|pn|start|offset)[=/_-]\d+", re.I)
_NUMBER = lazy(r"(?<![a-z])(?=[a-f]*\d)[0-9a-f]{6,}(?![a-z])|\d+(?:[-.:]\d+)*", re.I)
_SUFFIX = lazy(r"\.[a-z]{2,5}$")
_SCRIPT = lazy(r"\.(?:php|aspx?|jsp|cgi|pl|do|action)$")
_HAS_DIGIT = re.compile(r"\d").search
_SUBJECT = lazy(r"\b((?:title|id|name|page|file|path|f)=)[^&#][^&]*")
_PAIR = lazy("[^&;]+")
_LONGEST, _LONGEST_LABEL = 600, 24  # characters

# A sample with nothing new scores 1 to 3 points, by how much it looks like a view. Other samples get one of these:
FRUITFUL = 0  # it has text of its own
UNCOUNTED = -1  # it brought nothing, but is no new evidence
LED_ON = -2  # it only led to something new
_ENOUGH, _EARNED = 10, {FRUITFUL: 25, LED_ON: 6}  # points that stop a family; points that a useful sample takes off
# Useful samples that prove a family: the first number if they are half of all, the second in any case.
_PROVEN, _SURELY_PROVEN = 8, 25
MOST_SAMPLES = 100  # a family that these have not stopped gets the benefit of the doubt


def is_stopped(scores: Collection[int]) -> bool:
    return _points(scores) >= _ENOUGH and not is_proven(scores)


def is_proven(scores: Collection[int]) -> bool:
    """Whether the family counts as real pages, and so needs no more sampling."""
    is_undecided = len(scores) >= MOST_SAMPLES and _points(scores) < _ENOUGH
    return is_undecided or sum(score in _EARNED for score in scores) >= min(
        max(_PROVEN, len(scores) / 2), _SURELY_PROVEN
    )


def _points(scores: Collection[int]) -> int:
    return sum(score if score > 0 else -_EARNED.get(score, 0) for score in scores)


def word_of(shape: str) -> str:
    return shape.partition(" ")[2]


def is_derived(shape: str) -> bool:
    return "*" in shape


class UrlPatterns:
    """Gives the URL patterns of the links on one page.

    `own` is the page's own pattern, if it has one. `is_barren` means that the page was a sample with nothing new.
    """

    def __init__(self, page: str, own: str | None, *, is_barren: bool) -> None:
        self._host, self._own, self._is_barren = urls.host_of(page), own, is_barren
        path, _, query = _PAGE_NUMBER.sub("", urls.split(page)[2]).partition("?")
        steps = [step for step in path.split("/") if step]
        self._path, self._pairs = path, set(_PAIR.findall(query))
        values = [unquote(pair.partition("=")[2]) for pair in self._pairs]
        # The first folder and a script's name identify a section of the site, so they are never masked.
        steps = [unquote(step) for step in steps[len(steps) > 1 :] if not _SCRIPT.search(step)]
        self._taken = {*steps, *values, *(_SUFFIX.sub("", step) for step in steps[-1:])} - {""}
        self._names = {*values, *(_SUFFIX.sub("", step) for step in steps[-1:])} - {"", "index"}

    def of(self, url: str, label: str) -> str | None:
        """None for a link that is not like a view, such as one to the next page of a list."""
        _, host, target = urls.split(url)
        if host != self._host or len(target) > _LONGEST:
            return None
        if not (_HAS_DIGIT(target) or "?" in target or any(name in target for name in self._names)):
            return None
        if self._own and self._is_like_the_page(target):
            return self._own
        shape = self._masked(target)
        label = label.lower() if len(label) <= _LONGEST_LABEL else ""
        # If the URL takes nothing from the page, a view word in its path or in a numbered label only names an item, as
        # in /quote/7 and "Quote 7".
        wording = shape if is_derived(shape) else shape.partition("?")[2]
        named = _VIEW_WORD.search(f"{wording.lower()} {'' if _HAS_DIGIT(label) else label}")
        if self._is_barren and self._varies_the_query(target):
            # Tabs and filters combine in more ways than could each be sampled.
            return f"{host}{shape.partition('?')[0]}?* {FILTERS}"
        if not named and (_PAGER.search(shape) or (_PAGER_LABEL.fullmatch(label) and not self._is_barren)):
            return None
        word = named[0].replace(" ", "") if named else ""
        if named and named.end() <= len(wording):
            shape = _of_any_subject(shape)
        is_family = "*" in shape or "#" in shape
        return f"{host}{shape} {word}".rstrip() if is_family else None

    def _masked(self, target: str) -> str:
        """`target` with `*` and `#` put in. Each part of the page's URL gives one `*`: on page 1, a second 1 is `#`."""
        path, mark, query = target.partition("?")
        steps, pairs = list(map(unquote, path.split("/"))), _PAIR.findall(query)
        left = self._taken - {unquote(pair.partition("=")[2]) for pair in pairs if pair in self._pairs}

        def masked(text: str) -> str:
            stem = text if text in left else _SUFFIX.sub("", text)
            if stem not in left:
                return _NUMBER.sub("#", text)
            left.remove(stem)
            return "*" + text[len(stem) :]

        def masked_pair(pair: str) -> str:
            key, equals, value = pair.rpartition("=")
            has_page = len(self._path) > 1 and unquote(self._path) in unquote(unquote(value))  # as a return address has
            return key + equals + ("*" if pair in self._pairs or has_page else masked(unquote(value)))

        # A sibling page shares this page's folders too, so mask only a URL with a query or with this page's name.
        has_name = mark or any(self._names & {step, _SUFFIX.sub("", step)} for step in steps)
        path = "/".join(masked(step) if has_name else _NUMBER.sub("#", step) for step in steps)
        return (path + mark + "&".join(map(masked_pair, pairs))).replace(" ", "+").replace("\0", "")

    def _varies_the_query(self, target: str) -> bool:
        path, _, query = target.partition("?")
        pairs = {pair for pair in _PAIR.findall(query) if not _PAGE_NUMBER.match("?" + pair)}
        is_close = self._pairs < pairs or len(self._pairs & pairs) >= 2
        return path == self._path and is_close and not pairs <= self._pairs

    def _is_like_the_page(self, target: str) -> bool:
        """Whether `target` has this page's path and fits its pattern, as the next page of a history does."""
        path, _, query = target.partition("?")
        pairs, masks = (
            _PAIR.findall(unquote(query)),
            _PAIR.findall((self._own or "").partition(" ")[0].partition("?")[2]),
        )
        return path == self._path and len(pairs) == len(masks) and all(map(_fits, pairs, masks))


def _of_any_subject(shape: str) -> str:
    """Masks what a named view shows, so that /diff/a.c?id=* and /diff/lib/b.c?id=* become one family."""
    path, mark, query = shape.partition("?")
    if mark and (named := _VIEW_WORD.search(path.lower())) and (end := path.find("/", named.end(), -1)) > 0:
        path = path[:end] + "/*"
    # The word must be a value. As a key, in `?page=about&source=menu`, it may say nothing of what is shown.
    if any(_VIEW_WORD.fullmatch(pair.partition("=")[2]) for pair in _PAIR.findall(_SUBJECT.sub("", query))):
        query = _SUBJECT.sub(r"\1*", query)
    return path + mark + query


def _fits(pair: str, mask: str) -> bool:
    key, _, value = pair.rpartition("=")
    mask_key, _, mask_value = mask.rpartition("=")
    return key == mask_key and (is_derived(mask_value) or mask_value in (value, _NUMBER.sub("#", value)))

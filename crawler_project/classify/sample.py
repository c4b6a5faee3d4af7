"""Compares a sample of a URL pattern with the pages that the crawl has: does it show anything of its own?"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote_plus

from crawler_project.classify.noise import NUMBER
from crawler_project.extract.content import ATTRIBUTE, DATA, Content, Line
from crawler_project.policy.sampling import Score
from crawler_project.policy.url_patterns import FORMAT, Variation
from crawler_project.web.patterns import lazy

_WORD = lazy(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")  # Chinese has no spaces, so each character is a word
_COUNT = lazy(r"\s*[(（\[]\s*\d[\d,]*\s*[)）\]]")  # as in "Red (12)"
_NONE = lazy(r"\s*[(（\[]0[)）\]]$")  # a choice with no items is often no link
_LAST_NUMBER = lazy(r"(?<=\D) \d[\d,]*(?=\W*$)")  # as in "Red 12"
# What a filter or a sort may add to a list: a title, a heading, "1 to 20 of 45", and a line such as "Nothing found".
_FEW_LINES, _FEW_WORDS = 5, 30
_WORDS_OF_A_HEADING = 4  # new words, other than numbers, as in "sorted by … descending"
_WORDS_OF_AN_ITEM = 4  # with fewer and no link, as in a timetable, which rows there are is the content
_MOST_TEASERS = 40
_MOST_OF_IT = 0.8  # of a page's text, for a page that names it as canonical


class Sample(NamedTuple):
    variation: Variation
    content: Content
    base: Content
    adds_links: bool  # to a page, a picture or a frame that its base lacks
    names_base: bool  # as its canonical URL
    base_score: int | None
    is_lone_choice: bool  # only a drop-down leads to it, and its base is no variant

    @property
    def base_is_stub(self) -> bool:
        """Then being like it proves nothing."""
        return self.base_score == Score.STUB


def as_a_copy(sample: Sample, peers: Iterable[tuple[str, Content]]) -> Score | None:
    """None if it is neither its base again nor disowned. `peers` are the other samples of its pattern, by URL."""
    if sample.adds_links:
        return None
    ours, theirs = _texts(sample.content), _texts(sample.base)
    if _in_order(sample.content.lines) == _in_order(sample.base.lines):
        return Score.STUB if sample.base_is_stub else Score.COPY
    adds_password_field = sample.content.asks_for_password and not sample.base.asks_for_password
    is_sign_in_form = adds_password_field and sample.variation.has_own_path
    # On a site where every page says so, that is no word on this one.
    is_disowned = sample.content.is_disowned and (not sample.base.is_disowned or sample.base_score == Score.DISOWNED)
    names_base = sample.names_base and _length(ours & theirs) >= _MOST_OF_IT * _length(_main_part(sample.base))
    added = _without_echo(ours - theirs, sample.variation.url)
    # Shops name a product as canonical on all of its tabs. What such a tab adds may be "No reviews yet".
    says_it_is_a_copy = names_base and (not added or FORMAT in sample.variation.keys)
    if not (is_sign_in_form or is_disowned or says_it_is_a_copy):
        return None
    # What every sample adds is the template of the view.
    shared = [added <= _without_echo(_texts(content), url) for url, content in peers]
    return Score.DISOWNED if not added or (shared and all(shared)) else None


def _main_part(content: Content) -> set[str]:
    """The texts in the place that holds the most, which a copy for printing keeps."""
    places = (_in_order(lines) for place, lines in _by_place(content.lines).items() if place not in (DATA, ATTRIBUTE))
    return set(max(places, key=_length, default=[]))


def as_a_list(sample: Sample, known: Iterable[Content], page_at: Callable[[str], Content | None]) -> Score:
    """OWN, STUB or LIST. `known` are pages that may show the same items, and `page_at` gives a link's saved page."""
    new, new_words = _not_in(sample, chain([sample.base], known), page_at)
    shown = [line for line in new if line.place != DATA and not line.is_control]
    if len(shown) > _FEW_LINES or len(new_words) > _FEW_WORDS:
        return Score.OWN
    if sum(not NUMBER.search(word) for word in new_words) > _WORDS_OF_A_HEADING:
        return Score.STUB
    if shown and sample.is_lone_choice:  # such as a town's own phone number, which no other URL would bring
        return Score.STUB
    is_list = _rearranges(sample, shown) or (not sample.base_is_stub and _only_rewords(sample, new))
    return Score.LIST if is_list else Score.STUB


def _not_in(
    sample: Sample, pages: Iterable[Content], page_at: Callable[[str], Content | None]
) -> tuple[list[Line], set[str]]:
    """The sample's lines and words that the crawl has nowhere else. Pages are read only while such lines are left."""
    lines = {_uncounted(line): line for line in sample.content.lines if line.place != ATTRIBUTE}
    words = set(_words(unquote_plus(sample.variation.url)))

    def subtract(page: Content) -> set[str]:
        for line in page.lines:
            lines.pop(line.text, None)
            lines.pop(_uncounted(line), None)
        words.update(found := {word for line in page.lines for word in _words(line.text)})
        return found

    for page in pages:
        subtract(page)
        if not lines:
            break
    # A teaser, as in "You may also like", only quotes the page that it links to.
    for text, line in [pair for pair in lines.items() if pair[1].link][:_MOST_TEASERS]:
        if (target := page_at(line.link or "")) and subtract(target).issuperset(_words(text)):
            lines.pop(text, None)
    return list(lines.values()), {word for text in lines for word in _words(text)} - words


def _rearranges(sample: Sample, new: Collection[Line]) -> bool:
    """Whether a list of its base is there too, with other known items or in another order, as after `sort=price`."""
    ours, with_new_members = _items_by_place(sample.content), {line.place for line in new}
    for place, theirs in _items_by_place(sample.base).items():
        mine = ours.get(place, [])
        # A lone paragraph is no list, but one card that links to its item is.
        is_list = len(mine) > 1 or (len(mine) == 1 and all(line.link for line in theirs))
        if is_list and len(theirs) > 2 and place not in with_new_members and _in_order(mine) != _in_order(theirs):
            return True
    return False


def _only_rewords(sample: Sample, new: Collection[Line]) -> bool:
    """Whether it is its base's list under other headings and controls, such as "120 rows sorted by id" for "120 rows".

    Another number is content, as a price is.
    """
    kept = set(map(_uncounted, sample.content.lines))
    shown = (line for line in sample.base.lines if not line.is_control and line.place != ATTRIBUTE)
    lost = [line for line in shown if _uncounted(line) not in kept]
    beginnings = {(line.place, *_words(line.text)[:1]) for line in new}
    is_reworded = all((line.place, *_words(line.text)[:1]) in beginnings for line in lost)
    known = set(NUMBER.findall(" ".join([sample.variation.url, *(line.text for line in lost)])))
    numbers = (number for line in new if not line.is_control for number in NUMBER.findall(line.text))
    has_items = any(len(items) > 1 for items in _items_by_place(sample.content).values())
    return is_reworded and known.issuperset(numbers) and has_items


def _items_by_place(content: Content) -> dict[str, list[Line]]:
    shown = (line for line in content.lines if not line.is_control and line.place not in (DATA, ATTRIBUTE))
    return _by_place(line for line in shown if line.link or len(_words(line.text)) >= _WORDS_OF_AN_ITEM)


def _by_place(lines: Iterable[Line]) -> dict[str, list[Line]]:
    found = defaultdict(list)
    for line in lines:
        found[line.place].append(line)
    return found


def _in_order(lines: Iterable[Line]) -> list[str]:
    return [line.text for line in lines]


def _uncounted(line: Line) -> str:
    """A filter tells how many items each of its choices has, and every other filter changes that."""
    return _LAST_NUMBER.sub("", _COUNT.sub("", line.text)) if line.is_control else _NONE.sub("", line.text)


def _texts(content: Content) -> set[str]:
    return {line.text for line in content.lines}


def _length(texts: Iterable[str]) -> int:
    return sum(map(len, texts))


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _without_echo(texts: Iterable[str], url: str) -> set[tuple[str, ...]]:
    """Their words, but for those that only repeat the page's path and query."""
    echo = set(_words(unquote_plus(re.sub(r"^\w+://[^/]*", "", url))))
    return {tuple(word for word in _words(text) if word not in echo) for text in texts} - {()}

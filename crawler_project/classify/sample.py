"""Compares a sample of a URL pattern with the pages that the crawl has: does it show anything of its own?"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote_plus

from crawler_project.extract.content import DATA, Content, Line
from crawler_project.policy.sampling import Score
from crawler_project.policy.url_patterns import Variation
from crawler_project.web.patterns import lazy

_WORD = lazy(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")  # Chinese has no spaces, so each character is a word
_NUMBER = lazy(r"[A-Za-z_-]*+\d[0-9A-Za-z_-]*+")  # or a token
_COUNT = lazy(r"\s*[(（\[]\s*\d[\d,]*\s*[)）\]]")  # as in "Red (12)"
_LAST_NUMBER = lazy(r"(?<=\D) \d[\d,]*(?=\W*$)")  # as in "Red 12"
# What a filter or a sort may add to a list: a title, a heading, "1 to 20 of 45", and a line such as "Nothing found".
_FEW_LINES, _FEW_WORDS = 5, 30
_WORDS_OF_A_HEADING = 4  # new words, other than numbers, as in "sorted by … descending"
_MOST_OF_IT = 0.8  # of a page's text, for a page that names it as canonical


class Sample(NamedTuple):
    variation: Variation
    content: Content
    base: Content
    adds_links: bool  # to a page, a picture or a frame that its base lacks
    names_base: bool  # as its canonical URL
    base_is_stub: bool  # then being like it proves nothing


def noise_between(first: Content, second: Content) -> set[str]:
    """The lines that differ in two answers for one URL, with their numbers masked."""
    changed, same = set(first.lines) ^ set(second.lines), set(first.lines) & set(second.lines)
    return set(map(_masked, changed)).difference(map(_masked, same))


def without_noise(content: Content, noise: Collection[str]) -> Content:
    return content._replace(lines=[line for line in content.lines if _masked(line) not in noise]) if noise else content


def may_have_noise(sample: Sample) -> bool:
    """Whether a line differs from its base's only in numbers, as a clock does, and a price too."""
    ours, theirs = set(sample.content.lines), set(sample.base.lines)
    return not set(map(_masked, ours - theirs)).isdisjoint(map(_masked, theirs - ours))


def _masked(line: Line) -> str:
    return f"{line.place} {_NUMBER.sub('#', line.text)}"[-500:]


def as_a_copy(sample: Sample, peers: Iterable[tuple[str, Content]]) -> Score | None:
    """None if it is neither its base again nor disowned. `peers` are the other samples of its pattern, by URL."""
    if sample.adds_links:
        return None
    ours, theirs = _texts(sample.content), _texts(sample.base)
    if [line.text for line in sample.content.lines] == [line.text for line in sample.base.lines]:
        return Score.STUB if sample.base_is_stub else Score.COPY
    is_sign_in_form = sample.content.asks_for_password and not sample.variation.level
    is_disowned = sample.content.is_disowned and not sample.base.is_disowned
    says_it_is_a_copy = sample.names_base and _length(ours & theirs) >= _MOST_OF_IT * _length(_main_part(sample.base))
    if not (is_sign_in_form or is_disowned or says_it_is_a_copy):
        return None
    # What every sample adds is the template of the view.
    added = _without_echo(ours - theirs, sample.variation.url)
    shared = [added <= _without_echo(_texts(content), url) for url, content in peers]
    return Score.DISOWNED if not added or (shared and all(shared)) else None


def _main_part(content: Content) -> set[str]:
    """The texts in the place that holds the most, which a copy for printing keeps."""
    places = (texts for place, texts in _by_place(content.lines).items() if place != DATA)
    return set(max(places, key=_length, default=[]))


def as_a_list(sample: Sample, known: Iterator[Content]) -> Score:
    """OWN, STUB or LIST. `known` are the pages that may show the same items. They are read only as far as needed."""
    new, new_words = _not_in(sample, chain([sample.base], known))
    shown = [line for line in new if line.place != DATA and not line.is_control]
    if len(shown) > _FEW_LINES or len(new_words) > _FEW_WORDS:
        return Score.OWN
    if sum(not _NUMBER.search(word) for word in new_words) > _WORDS_OF_A_HEADING:
        return Score.STUB
    is_list = _rearranges(sample, shown) or (not sample.base_is_stub and _only_rewords(sample, new))
    return Score.LIST if is_list else Score.STUB


def _not_in(sample: Sample, pages: Iterable[Content]) -> tuple[list[Line], set[str]]:
    """The sample's lines and words that none of the pages has."""
    lines = {_uncounted(line): line for line in sample.content.lines}
    words = set(_words(unquote_plus(sample.variation.url)))
    for page in pages:
        for line in page.lines:
            lines.pop(line.text, None)
            lines.pop(_uncounted(line), None)
            words.update(_words(line.text))
        if not lines:
            break
    return list(lines.values()), {word for text in lines for word in _words(text)} - words


def _rearranges(sample: Sample, new: Collection[Line]) -> bool:
    """Whether a list of its base is there too, with other known members or in another order."""
    ours = _by_place(line for line in sample.content.lines if not line.is_control)
    theirs, with_new_members = _by_place(sample.base.lines), {DATA, *(line.place for line in new)}
    lists = (place for place, texts in ours.items() if len(texts) > 1 and len(theirs[place]) > 2)
    return any(ours[place] != theirs[place] for place in lists if place not in with_new_members)


def _only_rewords(sample: Sample, new: Collection[Line]) -> bool:
    """Whether it is its base with other headings and controls. Another number is content, as a price is."""
    kept = set(map(_uncounted, sample.content.lines))
    lost = [line for line in sample.base.lines if not line.is_control and _uncounted(line) not in kept]
    reworded = {(line.place, *_words(line.text)[:1]) for line in new}
    known = set(_NUMBER.findall(" ".join([sample.variation.url, *(line.text for line in lost)])))
    numbers = (number for line in new if not line.is_control for number in _NUMBER.findall(line.text))
    return known.issuperset(numbers) and all((line.place, *_words(line.text)[:1]) in reworded for line in lost)


def _by_place(lines: Iterable[Line]) -> defaultdict[str, list[str]]:
    found = defaultdict(list)
    for line in lines:
        found[line.place].append(line.text)
    return found


def _uncounted(line: Line) -> str:
    """A filter tells how many items each of its choices has, and every other filter changes that."""
    text = _COUNT.sub("", line.text) if line.place != DATA else line.text
    return _LAST_NUMBER.sub("", text) if line.is_control else text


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

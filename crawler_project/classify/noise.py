"""Tells what changes on a page with every request, such as a clock or a token, from two answers for one URL."""

import zlib
from collections import defaultdict
from collections.abc import Collection
from itertools import count

from crawler_project.extract.content import Content, Line
from crawler_project.web.patterns import lazy

NUMBER = lazy(r"(?<![A-Za-z_-])[A-Za-z_-]*+\d(?:[0-9A-Za-z_-]|[.:](?=\d))*+")  # or a time, or a token


def noise_between(first: Content, second: Content) -> set[str]:
    """Names each number that changed, by its line's form and its place in the line.

    The line's other numbers stay content. So does one that is steady in another line of that form, as in a table.
    """
    before, after, noise = _numbers_by_form(first), _numbers_by_form(second), set()
    for form, lines in before.items():
        if len(after[form]) == len(lines):
            columns = zip(zip(*lines, strict=False), zip(*after[form], strict=False), strict=False)
            noise |= {f"{form}:{place}" for place, (old, new) in enumerate(columns) if all(map(str.__ne__, old, new))}
    return noise


def without_noise(content: Content, noise: Collection[str]) -> Content:
    return content._replace(lines=[_steady(line, noise) for line in content.lines]) if noise else content


def differ_in_numbers(one: Content, other: Content) -> bool:
    """Whether a line of one is a line of the other with other numbers, which may be noise."""
    ours, theirs = set(one.lines), set(other.lines)
    return not set(map(_form_of, ours - theirs)).isdisjoint(map(_form_of, theirs - ours))


def _form_of(line: Line) -> int:
    return zlib.crc32(f"{line.place} {NUMBER.sub('#', line.text)}".encode(errors="replace"))


def _numbers_by_form(content: Content) -> defaultdict[int, list[list[str]]]:
    found = defaultdict(list)
    for line in content.lines:
        found[_form_of(line)].append(NUMBER.findall(line.text))
    return found


def _steady(line: Line, noise: Collection[str]) -> Line:
    if not NUMBER.search(line.text):
        return line
    form, places = _form_of(line), count()
    return line._replace(
        text=NUMBER.sub(lambda found: "#" if f"{form}:{next(places)}" in noise else found[0], line.text)
    )

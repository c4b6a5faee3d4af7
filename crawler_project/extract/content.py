"""What a page shows and holds, line by line, in a form in which two pages can be compared."""

from typing import Any, NamedTuple

from crawler_project.policy.url_patterns import variation_of
from crawler_project.web import markup, urls
from crawler_project.web.robots import robots_words

DATA = "data"  # the place of what no reader sees as text: scripts, and long attributes such as a drawing's
ATTRIBUTE = "attribute"  # the place of short values that a script or a field shows, such as a video's id

# Cells are among these, so that a table's row is one line: a number alone says nothing of what it counts.
_INLINE = frozenset({
    "a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "del", "dfn", "em", "font", "i", "img", "input", "ins",
    "kbd", "label", "mark", "nobr", "q", "s", "samp", "small", "span", "strong", "sub", "sup", "td", "th", "time",
    "tt", "u", "var", "wbr",
})  # fmt: skip
_NO_CONTENT = ("href", "action", "srcset", "sizes", "class", "integrity")
_LONG_ATTRIBUTE = 100  # characters; a form's token is shorter


class Line(NamedTuple):
    place: str  # the names of the elements around it, which the items of one list share
    text: str
    is_control: bool = False  # it has a form field, or a link that changes one parameter, as a filter does
    link: str | None = None  # the first that leads to another page


class Content(NamedTuple):
    lines: list[Line]
    is_disowned: bool  # the site asks robots neither to index it nor to follow its links
    asks_for_password: bool


def content_of(html: str, url: str) -> Content | None:
    """None if a part of the page cannot be read."""
    root, problem = markup.parse(html, remove_comments=True, remove_pis=True)
    if problem:
        return None
    robots = [meta.get("content", "") for meta in root.iter("meta") if meta.get("name", "").lower() == "robots"]
    directives = robots_words(robots, "")
    has_password = any(field.get("type", "").lower() == "password" for field in root.iter("input"))
    return Content(_Lines(url).read(root), "none" in directives or {"noindex", "nofollow"} <= directives, has_password)


class _Lines:
    def __init__(self, url: str) -> None:
        self._url, path = url, url.partition("?")[0]
        self._own_queries = f"{path}?", f"{urls.split(path)[2]}?"  # as in a form's return address
        self._lines: list[Line] = []
        self._places, self._pieces = [""], list[str]()
        self._is_control = False  # this and `_link` are of the line so far
        self._link: str | None = None

    def read(self, root: Any) -> list[Line]:
        from lxml import etree

        for event, element in etree.iterwalk(root, ("start", "end")):
            (self._start if event == "start" else self._end)(element)
        return self._lines

    def _start(self, element: Any) -> None:
        if element.tag not in _INLINE:
            self._end_line()
            self._places.append(DATA if element.tag == "script" else f"{self._places[-1][-200:]}/{element.tag}")
        self._read_attributes(element)
        self._is_control |= element.tag in ("input", "label", "option")
        if element.tag == "a":
            self._read_link(element.get("href", ""))
        if element.tag != "style":
            self._pieces.append(element.text or "")

    def _end(self, element: Any) -> None:
        if element.tag not in _INLINE:
            self._end_line()
            self._places.pop()
        self._pieces.append(element.tail or "")

    def _end_line(self) -> None:
        if text := " ".join(" ".join(self._pieces).split()):
            place = self._places[-1]
            self._lines.append(Line(place, text, self._is_control and not place.endswith("/tr"), self._link))
        self._pieces, self._is_control, self._link = [], False, None

    def _read_attributes(self, element: Any) -> None:
        is_drawn = "-" in element.tag or "/svg" in self._places[-1]  # a custom element draws itself
        shows_value = element.tag in ("input", "progress", "meter") and element.get("type", "").lower() != "hidden"
        for name, value in element.items():
            if name in _NO_CONTENT or f"{value}?".startswith(self._own_queries):
                continue
            if len(value) > _LONG_ATTRIBUTE and name != "style":
                self._lines.append(Line(DATA, value))
            elif is_drawn or name.startswith(("data-", "on", "style")) or (name == "value" and shows_value):
                self._lines.append(Line(ATTRIBUTE, f"{name}={value}"))

    def _read_link(self, href: str) -> None:
        target = urls.resolve(href.partition("#")[0], self._url) or ""
        if target.startswith(urls.WEB):
            variation = variation_of(target, self._url)
            if variation and variation.is_one_step:
                self._is_control = True
            else:
                self._link = self._link or target

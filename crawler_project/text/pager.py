"""Reads the pager of a thread or an article that comes in several pages."""

import re
from itertools import islice

from crawler_project.text import targets
from crawler_project.text.tree import Element, raw_text

NEXT = 0  # in the place of a number
_LABEL = re.compile(r"\W*(?:(?:page |第 ?)?(\d{1,4})(?: ?[页頁])?|(next(?: page)?|下一?[页頁]))\W*", re.I)
_PAGE_NUMBER = re.compile(
    r"\b(?:page|seite) ?(\d+)(?: (?:of|von) \d+)?|第 ?(\d+) ?[页頁]"
    r"|(?:[(（\[](\d\d?)(?:/\d+)?[)）\]]|_(\d\d?))(?= ?(?:$|[-–—|_·]))",
    re.I,
)
_MOST_LINKS, _LONGEST_LABEL = 5000, 40


def pager_of(root: Element, base: str) -> list[tuple[int, str]]:
    """The links that may lead to later pages, each with its page's number. The titles must yet confirm them."""
    found = []
    for link in islice(root.iter("a"), _MOST_LINKS):
        text = raw_text(link) if len(link) else link.text or ""
        label = _LABEL.fullmatch(text) if len(text) < _LONGEST_LABEL else None
        if (label and label[1] != "1") or (link.get("rel") == "next" and len(text.split()) < 2):  # not "Next post"
            url = None if link.get("href", "#").startswith("#") else targets.absolute(link.get("href"), base)
            found += [(int(label[1]) if label and label[1] else NEXT, url.partition("#")[0])] if url else []
    return list(dict.fromkeys(found))


def subject_of(title: str) -> str:
    """A title or a headline without its page number."""
    return re.sub(r"(?:[^\w+#]|_)+", " ", _PAGE_NUMBER.sub("", title)).strip().casefold()


def number_in(title: str) -> int | None:
    return int(found[found.lastindex or 0]) if (found := _PAGE_NUMBER.search(title)) else None

"""Tells a title that reads like a command, such as a post called "Delete account", from a command. For visitors."""

import re
from itertools import islice

from crawler_project.policy.address import Address
from crawler_project.policy.verbs import BASKET, OBJECT, Verb, verb_of
from crawler_project.web.links import Links
from crawler_project.web.patterns import lazy

_SHOWS = lazy(r"(?<![a-z])(?:view|show|read|display)|(?:topic|thread|article|story|wiki|content)\w*(?:\.\w+)?$")
_NEVER_A_TITLE = lazy(rf"{BASKET}|vote|投票|subscribe|(?:log|sign)\W?o(?:ut|ff)", re.I)
_AN_OBJECT = lazy(OBJECT)
_ID_OR_NAME = lazy(r"(?<==)[^&;]*|(?<=/)[^/?]*\d[^/?]*")
_NEIGHBOURS = 2  # other items of the list
_LOOKED_AT = 1000  # links of the page


def is_a_title(address: Address, label: str) -> bool:
    """Whether the URL shows the verb to be a page's subject."""
    if _NEVER_A_TITLE.search(f"{address.word} {label}"):
        return False
    if address.verb:
        return _is_a_slug(address)
    words = re.findall(r"\w+", label.lower())
    repeats_label = bool(words) and any(all(word in value.lower() for word in words) for _, value in address.pairs)
    return repeats_label or bool(_SHOWS.search(address.path))


def _is_a_slug(address: Address) -> bool:
    """In /t/delete-account/5 it is. In /accounts/5/delete-account the verb's object is what the path names."""
    words = address.word.lower().split("-")
    others = " ".join(step.lower() for step in address.steps if step != address.word)
    objects = [word.removesuffix("s") for word in words if _AN_OBJECT.fullmatch(word)]
    return len(words) > 1 and not any(word in others for word in objects) and (bool(objects) or "the" in words)


def stands_among_titles(url: str, page: Links) -> bool:
    """Whether the page lists other items whose URLs have the same form, each with a title of its own.

    A command has the same words in every row, and stands beside another link for the same item.
    """
    address, label = Address(url), page.label(url)
    if not label or address.command()[0] or _NEVER_A_TITLE.search(f"{address.word} {label}"):
        return False
    form = _form_of(url, address.word)
    others = [other for other in islice(page.kinds, _LOOKED_AT) if other != url and form.fullmatch(other)]
    labels, ids = {page.label(other) for other in others}, {_numbers_in(other) for other in others}
    if label in labels or _numbers_in(url) in ids or len(ids) < len(others):
        return False
    return sum(bool(text) and verb_of(text) == Verb.NONE for text in labels) >= _NEIGHBOURS


def _form_of(url: str, verb: str) -> re.Pattern[str]:
    """Matches the URL with other ids, and with any name in the verb's place."""
    origin, slash, target = url[8:].partition("/")
    masked = _ID_OR_NAME.sub("\0", (slash + target).replace(f"/{verb}", "/\0") if verb else slash + target)
    return re.compile("[^/?&;]*+".join(map(re.escape, (url[:8] + origin + masked).split("\0"))))


def _numbers_in(url: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\d+", url))

"""Tells a title that reads like a command, such as a post called "Delete account", from a command. For visitors."""

import re
from itertools import islice

from crawler_project.policy.address import ID, Address
from crawler_project.policy.verbs import BASKET, Verb, verb_of
from crawler_project.web.links import Links
from crawler_project.web.patterns import lazy

_NEVER_A_TITLE = lazy(rf"{BASKET}|vote|投票|subscribe|mark\b|(?:log|sign)\W?o(?:ut|ff)", re.I)
_HAS_TITLES = lazy(r"t|topics?|threads?|discussions?|questions|blog|news|stor(?:y|ies)")  # then a slug, then an id
_SHOWS = lazy(r"(?<![a-z])(?:view|show|read|display|(?:topic|thread|article|story|wiki|content)s?(?:\.\w+)?$)")
_NAMES_A_PAGE = lazy(r"[tfp]|(?:page|topic|thread|article|post|news|[tfac])?_?id")
_ID_OR_NAME = lazy(r"(?<==)[^&;]*|(?<=/)[^/?]*\d[^/?]*")
_NEIGHBOURS = 2  # other items of the list
_LOOKED_AT = 1000  # links of the page


def is_a_title(url: str, page: Links) -> bool:
    """For a link whose words look like a command. A command has the same words in each row, or only an icon."""
    address, label = Address(url), page.texts.get(url, "")
    if not label or address.command()[0] or _NEVER_A_TITLE.search(f"{address.word} {label}"):
        return False
    if _is_a_code(address, label):
        return True
    form = _form_of(url, address.word)
    others = [other for other in islice(page.kinds, _LOOKED_AT) if other != url and form.fullmatch(other)]
    if any(page.label(other) == label for other in others):
        return False
    by_its_url = _is_a_slug(address, label) if address.verb else _only_names_a_page(address)
    return by_its_url or _stands_among_titles(url, others, page)


def _is_a_code(address: Address, label: str) -> bool:
    """As DEL is Delhi's in `?from=DEL&day=3`. With an id beside it, it may be a command."""
    is_code = f"={address.word}" in address.query and address.word.isupper() and len(address.word) <= 3
    has_id = any(key.endswith("id") for key, _ in address.pairs)
    return is_code and not has_id and (label == address.word or (len(label) > 1 and not verb_of(label)))


def _is_a_slug(address: Address, label: str) -> bool:
    """As in /t/delete-account/5, or /title/5/the-purge, where the verb is a noun."""
    if address.word.lower().split("-") != re.findall(r"\w+", label.lower()) or "-" not in address.word:
        return False
    steps = address.steps
    is_a_topic = len(steps) > 2 and _HAS_TITLES.fullmatch(steps[-3]) and ID.fullmatch(steps[-1])
    return bool(is_a_topic) or label.lower().startswith("the ")


def _only_names_a_page(address: Address) -> bool:
    """As /viewtopic.php?t=5 does, and /doku.php?id=backup:restore, which has no number to act on."""
    has_only_ids = all(_NAMES_A_PAGE.fullmatch(key) for key, _ in address.pairs)
    return has_only_ids and (bool(_SHOWS.search(address.path)) or all(":" in value for _, value in address.pairs))


def _stands_among_titles(url: str, others: list[str], page: Links) -> bool:
    """Whether the `others` of its form are other items, each with one link and a title of its own."""
    ids = {_numbers_in(other) for other in others}
    if _numbers_in(url) in ids or len(ids) < len(others):
        return False
    return sum(bool(text) and verb_of(text) == Verb.NONE for text in set(map(page.label, others))) >= _NEIGHBOURS


def _form_of(url: str, verb: str) -> re.Pattern[str]:
    """Matches the URL with other ids, and with any name in the verb's place."""
    origin, slash, target = url[8:].partition("/")
    masked = _ID_OR_NAME.sub("\0", (slash + target).replace(f"/{verb}", "/\0") if verb else slash + target)
    return re.compile("[^/?&;]*+".join(map(re.escape, (url[:8] + origin + masked).split("\0"))))


def _numbers_in(url: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\d+", url))

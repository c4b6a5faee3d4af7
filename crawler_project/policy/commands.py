"""Links that act by a verb that we do not know. They show it by their looks, or else by their answer."""

import re
from collections.abc import Collection

from crawler_project.policy.address import ID, Address
from crawler_project.policy.verbs import OBJECT, is_imperative, is_title, label_reads, name_reads
from crawler_project.web import urls
from crawler_project.web._patterns import lazy
from crawler_project.web.links import Control, Look

# `mod=` and `m=` more often choose a part of the site, so they count only on a link that has no words.
_ACTION_KEY = lazy(r"_?(?:do|ac|act|action|op|operation|cmd|command|task|method|func|dopost)")
_SHOWS_AN_OBJECT = lazy(rf"{OBJECT}|read|news|category|profile|recent|help", re.I)
_NAMES_NEEDED = 3  # two labels may be the two states of one switch
_LONGEST_KIND = 300


def why_command(address: Address, control: Control) -> str | None:
    """For a signed-in crawl, which leaves such a link whatever it says, unless it says that it only shows something."""
    if control.is_page or label_reads(control.label) or _is_document(address) or _url_reads(address):
        return None
    if control.look == Look.BUTTON:
        return f"it looks like a button (“{control.label}”)" if control.label else "it looks like a button"
    if is_title(control.label):
        return None
    for key, value in address.commands:
        if _ACTION_KEY.fullmatch(key) and value and not (name_reads(value) or _SHOWS_AN_OBJECT.fullmatch(value)):
            return f"its URL gives the command “{key}={value}”"
    has_command = bool(address.step_after_object or address.commands)
    if control.look == Look.NOFOLLOW and address.has_object:
        return f"it looks like a command (“{control.label}”, with nofollow)"
    if control.look in (Look.ICON, Look.SCRIPT) and has_command:
        return "it looks like a command, and has no words"
    return f"the link says “{control.label}”" if has_command and is_imperative(control.label) else None


def _is_document(address: Address) -> bool:
    if address.is_file:
        return True
    is_for_reading = address.is_static or address.is_in_manual or address.is_article or not address.steps
    return is_for_reading and not (address.pairs or address.step_after_object or address.verb)


def _url_reads(address: Address) -> bool:
    """As /orders/5/view and `?action=show` do."""
    names = [value for key, value in address.commands if _ACTION_KEY.fullmatch(key)] or [address.step_after_object]
    return all(map(name_reads, names))


def pattern_of(url: str) -> str:
    """The URL without its ids and values, but with its commands."""
    address = Address(url)
    steps = "/".join("#" if ID.fullmatch(step) else step for step in address.steps)
    query = sorted({f"{key}={value}" if (key, value) in address.commands else key for key, value in address.pairs})
    return f"{urls.host_of(url)}/{steps}{'?' * bool(query)}{'&'.join(query)}"


def are_names(labels: Collection[str]) -> bool:
    """Whether the labels of links with one pattern name what they lead to. A command says the same on each row."""
    beginnings = {re.sub(r"\d+", "", label).lower().partition(" ")[0][:4] for label in labels}
    return len(beginnings) >= max(_NAMES_NEEDED, len(labels) / 2)


def kind_of(url: str, label: str) -> str | None:
    """What the links that would do the same thing have in common. None for a link that plainly leads to a page."""
    address = Address(url)
    if label_reads(label) or _is_document(address) or _url_reads(address):
        return None
    if address.step_after_object or address.commands:
        return pattern_of(url)[:_LONGEST_KIND]
    if is_title(label):
        return None
    # Any step may name the object, so the label stands for the verb. A number in it is a count, or part of a name.
    own_numbers = re.findall(r"\d+", urls.split(url)[2])
    words = re.sub(r"\d+", lambda number: number[0] if number[0] in own_numbers else "", label).strip()
    first, query = address.steps[:1], pattern_of(url).partition("?")[1:]
    path = "/".join(first + ["*"] * len(address.steps[1:]))
    return f"{urls.host_of(url)}/{path}{''.join(query)} “{words}”"[:_LONGEST_KIND]


def leads_back(url: str, target: str, referrer: str | None) -> bool:
    """Whether an answer sends its reader where an action does: to the page with the link, or up from either."""
    if urls.host_of(target) != urls.host_of(url):
        return False
    if target.partition("#")[0] == referrer:
        return True
    own, place = _folder(url), _folder(target)
    is_above = own.startswith(place) or _folder(referrer or "").startswith(place)
    # A redirect that only tidies the query stays on its own path.
    return is_above and own != place


def _folder(url: str) -> str:
    return re.split("[?#]", url)[0].rstrip("/") + "/"

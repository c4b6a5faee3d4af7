"""Recognises action links whose verb is not in `verbs`: by their appearance, or else by the response to them."""

import re
from collections.abc import Mapping

from crawler_project.policy.address import ID, Address
from crawler_project.policy.verbs import OBJECT, Verb, is_imperative, is_title, label_reads, name_changes, name_reads
from crawler_project.web import urls
from crawler_project.web.links import Control, Look
from crawler_project.web.patterns import lazy

# `mod=` and `m=` more often choose a part of the site, so they count only on a link that has no words.
_ACTION_KEY = lazy(r"_?(?:do|ac|act|action|op|operation|cmd|command|task|method|func|dopost)")
_SHOWS_AN_OBJECT = lazy(rf"{OBJECT}|book|read|news|category|profile|recent|help", re.I)
_NAMES_NEEDED = 3  # different labels; two may only be the states of one toggle
_LONGEST_KIND = 300


def why_command(address: Address, control: Control, *, in_app: bool) -> str | None:
    """Why a link looks like a command, or None. Only for signed-in crawls.

    The verb need not be known. A link whose label or URL says that it only shows something is exempt.
    """
    if control.is_page or _label_reads(address, control.label) or _url_reads(address):
        return None
    # An application may end all of its URLs in .html.
    may_be_static = not (in_app or address.has_object or is_imperative(control.label))
    if _is_document(address) or (address.is_static and may_be_static):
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
    has_no_words = control.look in (Look.ICON, Look.SCRIPT) or control.label.isdigit()  # such as a count of likes
    if has_no_words and has_command and not _is_collection(address, control):
        return "it looks like a command, and has no words"
    return f"the link says “{control.label}”" if has_command and is_imperative(control.label) else None


def _label_reads(address: Address, label: str) -> bool:
    """Whether the label says that the link only shows something.

    A number counts as a page number, unless the URL may hold a command and does not contain that number.
    """
    if not label.isdigit():
        return label_reads(label)
    has_it = re.search(rf"(?<!\d){label}(?!\d)", f"{address.step_after_object} {address.query}")
    return bool(has_it or not (address.step_after_object or address.commands))


def _is_collection(address: Address, control: Control) -> bool:
    """Whether it is a plain link to a list, such as "3" for /posts/5/comments."""
    return not control.look and (address.step_after_object.endswith("s") or not address.step_after_object)


def _is_document(address: Address) -> bool:
    is_for_reading = address.is_in_manual or not address.steps
    return address.is_file or (is_for_reading and not (address.pairs or address.step_after_object or address.verb))


def _url_reads(address: Address) -> bool:
    """Whether the URL's command only shows something, as in /orders/5/view and `?action=show`."""
    names = [value for key, value in address.commands if _ACTION_KEY.fullmatch(key)] or [address.step_after_object]
    return all(map(name_reads, names))


def why_load_commands(address: Address, *, has_token: bool) -> str | None:
    """The command in a URL that a signed-in page loads by itself, or None.

    Most such GETs only fetch data, so only an unmistakable command counts.
    """
    last = next((step for step in reversed(address.steps) if not ID.fullmatch(step)), "")
    is_a_name = address.is_static or f"={last}" in address.query  # as that of the picture /icon?name=delete
    if address.verb >= Verb.PLAIN and address.word.endswith(last) and not is_a_name:
        return address.word
    # `new` alone may list what is new, but `setDefault?id=2` has a verb and an object.
    changes = name_changes(last) and ("settings" in address.steps or (address.has_object and not last.islower()))
    if changes or (is_imperative(address.step_after_object) and not _SHOWS_AN_OBJECT.fullmatch(last)):
        return last
    given = (
        f"{key}={value}" for key, value in address.commands if _ACTION_KEY.fullmatch(key) and not name_reads(value)
    )
    return next(given, None) if has_token else None


def pattern_of(url: str) -> str:
    """The URL without its ids and values, but with its commands."""
    address = Address(url)
    steps = "/".join("#" if ID.fullmatch(step) else step for step in address.steps)
    query = sorted({f"{key}={value}" if (key, value) in address.commands else key for key, value in address.pairs})
    return f"{urls.host_of(url)}/{steps}{'?' * bool(query)}{'&'.join(query)}"


def are_names(links: Mapping[str, str]) -> bool:
    """Whether the labels of these links, which share one URL pattern, are names of items and not commands.

    A command has the same label in every row of a list, and the buttons of a toolbar all have the same object id.
    """
    labels, objects = (
        links.values(),
        [numbers for url in links if (numbers := tuple(re.findall(r"\d+", urls.split(url)[2])))],
    )
    if len(set(objects)) < len(objects):
        return False
    beginnings = {re.sub(r"\d+", "", label).lower().partition(" ")[0][:4] for label in labels}
    return len(beginnings) >= max(_NAMES_NEEDED, len(labels) / 2)


def kind_of(url: str, label: str) -> str | None:
    """A key shared by the links that would do the same thing. None for a link that plainly leads to a page."""
    address = Address(url)
    if _is_document(address) or _url_reads(address):
        return None
    # Plurals are not grouped. /projects/1/issues may redirect back as an action does, only because that project has no
    # issues page, while all others have one. The same goes for the boards of a forum.
    word = address.step_after_object
    if (word and not word.endswith("s")) or any(_ACTION_KEY.fullmatch(key) for key, _ in address.commands):
        return pattern_of(url)[:_LONGEST_KIND]
    if word or label_reads(label) or label.isdigit():
        return None
    if is_title(label):
        return None
    # Any step may name the object, so the label stands for the verb. A number in it is a count, or part of a name.
    own_numbers = re.findall(r"\d+", urls.split(url)[2])
    words = re.sub(r"\d+", lambda number: number[0] if number[0] in own_numbers else "", label).strip()
    first, query = address.steps[:1], pattern_of(url).partition("?")[1:]
    path = "/".join(first + ["*"] * len(address.steps[1:]))
    return f"{urls.host_of(url)}/{path}{''.join(query)} “{words}”"[:_LONGEST_KIND]


def leads_back(url: str, target: str, referrer: str | None) -> bool:
    """Whether a redirect looks like the end of an action: to the referrer, or to a parent of it or of `url`."""
    if urls.host_of(target) != urls.host_of(url):
        return False
    if target.partition("#")[0] == referrer:
        return True
    own, place, start = _folder(url), _folder(target), _folder(referrer or "")
    if own != place:
        return own.startswith(place) or start.startswith(place)
    # A redirect to the same path may only tidy the query. An action drops its own parameters, and may add "saved=1".
    before, after = _pairs(referrer or ""), _pairs(target)
    return place == start and before <= after and (_pairs(url) - before).isdisjoint(after)


def _pairs(url: str) -> set[str]:
    return set(filter(None, url.partition("#")[0].partition("?")[2].split("&")))


def _folder(url: str) -> str:
    return re.split("[?#]", url)[0].rstrip("/") + "/"

"""RENDER_CLICK: whether a control that the page offers may be pressed. It is judged as a signed-in user's link is."""

import re
from typing import TypedDict

from crawler_project.web import urls
from crawler_project.web._actions import ActionRule, Verb, _verb_begun, verb_of

_RULE = ActionRule(followed=False, signed_in=True)
# Links seldom say these, so the rule for links does not know them.
_BUTTONS_VERB = re.compile(
    r"\W*(?:(?:submit|send|save|buy|pay|purchase|apply|book|donate|place order|order now|post|upload|sign up)\b"
    r"|(?:立即|马上|确认|去)?(?:提交|发送|發送|保存|[购購][买買]|支付(?!方式)|付款(?!方式)|下[单單]|发[布表]"
    r"|[报報]名|[注註][册冊]|上[传傳]))",
    re.I,
)
_OPERATION = re.compile(r"(?:post|delete)\W{0,3}/", re.I)  # a heading in the manual of an API
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_JOINS = re.compile(r"\b(?:and|then)\b|[&+,，、并並]", re.I)
_LONGEST_COMMAND = 20  # characters; a longer label is a heading, as the questions of an FAQ are


class Control(TypedDict):
    """What _press.js tells of an element."""

    labels: list[str]
    names: list[str]  # the programmer's: its id, classes and handler
    urls: list[str]
    folds: bool  # it says that it opens a section
    asks: bool  # for a confirmation, or by a method that changes something


def acts(control: Control) -> bool:
    labels = [label for label in control["labels"] if not (control["folds"] and _OPERATION.match(label))]
    phrases = [part.strip() for label in labels for part in (label, *_JOINS.split(label))]
    words = [word for name in control["names"] for word in _WORDS.findall(name)]
    return (
        control["asks"]
        or any(map(_is_command, phrases))
        or any(verb_of(word) >= Verb.PLAIN for word in words)
        or any(_RULE.refuse(url) for url in control["urls"] if url.startswith(urls.WEB))
    )


def _is_command(label: str) -> bool:
    begins_as_one = _BUTTONS_VERB.match(label) and len(label) <= _LONGEST_COMMAND
    return bool(verb_of(label) or _verb_begun(label) or begins_as_one)

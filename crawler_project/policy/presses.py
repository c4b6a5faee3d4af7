"""RENDER_CLICK: whether a control that the page offers may be pressed. It is judged as a signed-in user's link is."""

import re
from typing import TypedDict

from crawler_project.policy.account import Account
from crawler_project.policy.actions import ActionRule
from crawler_project.policy.verbs import WORDS, Verb, is_imperative, verb_begun, verb_of
from crawler_project.web import urls
from crawler_project.web.links import Control
from crawler_project.web.scope import Scope

_RULE = ActionRule(followed=False, account=Account((), Scope(())))
_OPERATION = re.compile(r"(?:post|delete)\W{0,3}/", re.I)  # a heading in the manual of an API
_JOINS = re.compile(r"\b(?:and|then)\b|[&+,，、并並]", re.I)
_LONGEST_COMMAND = 20  # characters; a longer label is a heading, as the questions of an FAQ are


class Button(TypedDict):
    """What _press.js tells of an element."""

    labels: list[str]
    names: list[str]  # the programmer's: its id, classes and handler
    urls: list[str]
    folds: bool  # it says that it opens a section
    asks: bool  # for a confirmation, or by a method that changes something


def acts(control: Button) -> bool:
    labels = [label for label in control["labels"] if not (control["folds"] and _OPERATION.match(label))]
    phrases = [part.strip() for label in labels for part in (label, *_JOINS.split(label))]
    words = [word for name in control["names"] for word in WORDS.findall(name)]
    return (
        control["asks"]
        or any(map(_is_command, phrases))
        or any(verb_of(word) >= Verb.PLAIN for word in words)
        or any(_RULE.refuse(url, Control()) for url in control["urls"] if url.startswith(urls.WEB))
    )


def _is_command(label: str) -> bool:
    begins_as_one = is_imperative(label) and len(label) <= _LONGEST_COMMAND
    return bool(verb_of(label) or verb_begun(label) or begins_as_one)

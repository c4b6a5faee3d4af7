"""The one policy on requests that would change something on the site: links, what pages load, and scripts' calls.

A verb proves little by itself: manuals have pages on DELETE, and people write of deleting their accounts. So for a
visitor, the URL, the link's words and the presence of an object to act on must agree. With the user's session
(`strict`), one sign is enough, and a doubtful request is not sent.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from crawler_project.policy import calls, commands
from crawler_project.policy.account import Account
from crawler_project.policy.address import FILE, Address
from crawler_project.policy.verbs import (
    BASKET,
    LONGEST_LABEL,
    NOT_LETTERS,
    OBJECT,
    PERSONAL,
    WORDS,
    Verb,
    is_imperative,
    verb_begun,
    verb_of,
)
from crawler_project.web import urls
from crawler_project.web.links import Control, Look
from crawler_project.web.patterns import lazy
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.scope import Scope
from crawler_project.web.secrets import is_stand_in

_TOKEN = lazy(
    r"[cx]srf|nonce|forgery|verificationtoken|authenticity"
    r"|^(?:sectok|sesskey|formhash|_*form_?(?:key|token)|my_post_key|_token|(?:atl_|_xf|security|logout_?)(?:token|hash)|logoutkey)$"
)
_JOOMLAS_TOKEN = lazy(r"(?:^|&)[0-9a-f]{32}=1(?:&|$)")
_SIGNED = lazy(r"(?:^|[&_-])(?:sig|sign|signature|expires?|w|width|size)=")
_FETCHES = lazy(
    r"(?<![a-z])(?:download|attach|file|media|image|img|thumb|photo|pic|avatar|preview|next|more|cursor)|下载|下一|页"
)
_READS = lazy(r"(?<![a-z])(?:article|news|blog|story|view|show|read|thread|topic|post|question|t/)")
_NAMED_OBJECT = lazy(rf"(?:{BASKET})|/(?:{OBJECT})/[^/]+/[^/]|/unsubscribe/.")  # as in /posts/tea/delete
_HELP = lazy(r"/(?:help|man|manual)(?:\.\w+)?/?$")
_CODE = lazy(r"[A-Z_ ]+$|.*(?:\(\)|\w\.\w|::|\w_\w)")
_OPERATION = re.compile(r"(?:post|delete)\W{0,3}/", re.I)  # a heading in the manual of an API
_JOINS = re.compile(r"\b(?:and|then)\b|[&+,，、并並]", re.I)
_FORMAT_OF_A_CALL = lazy(r"(?<=/)([a-z_-]+)\.(?:js|json)(?=\?|$)")  # a built file has a hash or a version
_LONGEST_COMMAND = 20  # characters; a longer label is a heading, as the questions of an FAQ are


@dataclass(frozen=True)
class ActionRule:
    """`followed` is FOLLOW_ACTIONS. `account` is set only in a signed-in crawl."""

    followed: bool | Sequence[re.Pattern[str]] = True
    account: Account | None = None

    @property
    def signed_in(self) -> bool:
        return self.account is not None

    def lets_through(self, url: str) -> bool:
        return urls.is_chosen(url, self.followed)

    def refuse(self, url: str, control: Control, *, ours: bool = True, in_app: bool = False) -> Cause | None:
        """Why a link to a page must not be followed, or None.

        `ours` is false for a host that does not get the session. `in_app` means that the linking page offers to sign
        out.
        """
        account = self.account if ours else None
        # Fast path: most links of an anonymous crawl are plain .html files.
        is_plain_file = url.endswith(".html") and "?" not in url and not (control.sign or control.look)
        if self.lets_through(url) or (is_plain_file and not account):
            return None
        address, strict = Address(url), bool(account)
        why = control.sign or _by_query(address, control.label, strict) or _by_verbs(address, control, strict)
        if account and not why:
            why = account.why_own(url, address, control.label, in_app=in_app) or commands.why_command(
                address, control, in_app=in_app
            )
        return Cause(Reason.ACTS, why[:100]) if why else None

    def kind_to_probe(self, url: str, label: str) -> str | None:
        """For a link that passed `refuse` but may still act: the key of its group of similar links, else None.

        Only the response to such a link can show whether it acts.
        """
        return commands.kind_of(url, label) if self.account and not self.lets_through(url) else None

    def allows_post(self, call: calls.Post, *, with_session: bool) -> bool:
        """Whether a script's POST may be sent. It must not look like a write; with the session, it must be a read."""
        if self.lets_through(call.url):
            return True
        return not calls.writes(call) and (not with_session or calls.reads(call))

    def refuse_load(self, url: str) -> Cause | None:
        """For what a page loads by itself. Images and calls may carry tokens, and an icon may be named `delete`."""
        if self.lets_through(url) or FILE.search(url.partition("?")[0].lower()):
            return None
        address = Address(url)
        verb, word = address.command()
        if verb < Verb.PLAIN or "=" not in word:
            is_sure = address.verb == Verb.SIGN_OUT or address.follows_object
            verb, word = address.verb if is_sure and not address.is_static else Verb.NONE, address.word
        if verb < Verb.PLAIN:
            names_token = any(_TOKEN.search(key) for key, _ in address.pairs)
            word = commands.why_load_commands(address, has_token=names_token) or "" if self.account else ""
        return Cause(Reason.ACTS, f"its URL says “{word[:80]}”") if word else None

    def refuse_guess(self, url: str) -> Cause | None:
        """For a file that a script only names. `/cart/clear.js` and `/inbox/mark_read.json` are calls that act."""
        call = _FORMAT_OF_A_CALL.sub(r"\1", url)
        if call == url or self.lets_through(url):
            return self.refuse_load(url)
        return self.refuse(call, Control(look=Look.SCRIPT))


def has_token(url: str) -> bool:
    return bool(_token_of(Address(url), "", strict=False))


def _by_query(address: Address, label: str, strict: bool) -> str | None:
    if not address.pairs:
        return None
    verb, word = address.command()
    if _HELP.search(address.path) and not (strict and verb == Verb.SIGN_OUT):  # as in /help?cmd=delete
        return None
    if verb >= Verb.PLAIN or (verb and strict):
        return f"its URL says “{word}”"
    if verb == Verb.AMBIGUOUS and verb_of(label):
        return f"the link says “{label}”"
    token = None if address.is_file else _token_of(address, label, strict)
    return token and f"it has the anti-forgery token “{token}”"


def _token_of(address: Address, label: str, strict: bool) -> str | None:
    query = address.query.lower()
    # A plain `token` or `nonce` may also sign a download, or mark a place in a list.
    only_fetches = (
        _SIGNED.search(query) or _FETCHES.search(f"{address.path}?{query} {label.lower()}") or label.isdigit()
    )
    for key, value in address.pairs:
        is_doubtful = key == "nonce" or (key == "token" and strict)
        if len(value) >= 4 and not is_stand_in(value) and (not only_fetches if is_doubtful else _TOKEN.search(key)):
            return key
    return (found := _JOOMLAS_TOKEN.search(query)) and found[0].strip("&")


def _by_verbs(address: Address, control: Control, strict: bool) -> str | None:
    label, said = control.label, verb_of(control.label)
    if strict and not said and not _is_title_of(address, label):
        said = verb_begun(label)
    if not (said or address.verb) or _is_about_a_verb(address, label, said, strict):
        return None
    by_label, by_url = _when_signed_in(address, said, label) if strict else _when_anonymous(address, said)
    if by_label:
        return f"the link says “{label}”"
    is_icon = len(NOT_LETTERS.sub("", label)) <= label.isascii()
    by_icon = is_icon and address.has_object and address.verb >= (Verb.EDIT if strict else Verb.PLAIN)
    by_script = control.look == Look.SCRIPT and address.verb >= Verb.PLAIN
    return f"its URL says “{address.word}”" if by_url or by_icon or by_script else None


def _is_title_of(address: Address, label: str) -> bool:
    """Whether a label that begins like a command may be the title of what the URL shows."""
    if address.verb >= Verb.PLAIN or not (verb := verb_begun(label)):
        return False
    is_slug = "-".join(label.lower().split()[-2:]) in address.path
    is_read = address.is_static or bool(_READS.search(f"{address.path}?{address.query}"))
    return is_slug or is_read or (verb == Verb.PLAIN and not address.has_object)


def _is_about_a_verb(address: Address, label: str, said: Verb, strict: bool) -> bool:
    """Whether the verb is only the subject of a manual page, an article or a file, and so no command."""
    if address.is_file:
        return not (strict and said >= Verb.PLAIN and (address.verb >= Verb.PLAIN or address.pairs))
    if address.is_on_a_verb and not (address.verb or address.has_number):
        return True
    is_code = bool(_CODE.match(label))
    if address.pairs:
        return bool(_HELP.search(address.path)) or (is_code and not strict and not address.verb)
    in_manual, is_article = address.is_in_manual, address.is_article
    if not strict:
        return address.is_static or in_manual or is_article or (is_code and not address.has_object)
    if Verb.SIGN_OUT in (said, address.verb):
        is_named = address.is_static or (is_code and not label.isupper()) or not address.verb
        return (in_manual or is_article) and is_named
    if address.follows_object or address.precedes_object:
        return in_manual and (address.is_static or is_code) and (is_code or said < Verb.PLAIN or label.islower())
    if is_article or (is_code and (address.is_static or not address.has_object)):
        return True
    is_plain_file = address.is_static and not address.has_object
    return (in_manual or is_plain_file) and not (said and PERSONAL.search(f"{label} {address.word}"))


def _when_signed_in(address: Address, said: Verb, label: str) -> tuple[bool, bool]:
    """Whether the label marks the link as an action, and whether the URL does. `said` is the label's verb."""
    is_sentence = len(label.split()) > LONGEST_LABEL and ("-" in address.word or not PERSONAL.search(label))
    is_title = is_sentence and not address.has_object and address.verb != Verb.SIGN_OUT
    return (
        said >= Verb.PLAIN or bool(said and address.verb) or (said > Verb.FAINT and bool(address.pairs)),
        (address.verb >= Verb.PLAIN and not is_title) or address.follows_object,
    )


def _when_anonymous(address: Address, said: Verb) -> tuple[bool, bool]:
    """As `_when_signed_in`, but with more evidence needed."""
    agreed = min(said, address.verb)
    is_sure = agreed >= Verb.PLAIN and bool(_NAMED_OBJECT.search(address.path))
    has_object = address.follows_object or address.precedes_object or address.has_number
    has_object = has_object or bool(address.pairs and "unsubscribe" in address.path)
    return (
        (agreed >= Verb.AMBIGUOUS and address.has_object) or is_sure or agreed == Verb.SIGN_OUT
        or (said >= Verb.PLAIN and bool(address.pairs)),
        address.verb >= Verb.PLAIN and has_object,
    )  # fmt: skip


_RULE = ActionRule(followed=False, account=Account((), Scope(())))


class Button(TypedDict):
    """What press.js reports about an element that it could click."""

    labels: list[str]
    names: list[str]  # its id, classes and handler
    urls: list[str]
    folds: bool  # it says that it opens a section
    asks: bool  # it asks for a confirmation, or has an HTTP method that changes something


def acts(control: Button) -> bool:
    """Whether clicking this element may change something on the site."""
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

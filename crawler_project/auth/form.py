"""Finds a page's sign-in form, fills it in as a person would, and encodes it as a browser does."""

import re
import secrets
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlencode

from crawler_project.auth.form_parser import Element, Forms
from crawler_project.classify.login_wall import FURNITURE, SIGN_IN_LABEL
from crawler_project.web import urls
from crawler_project.web.encoding import charset_of, codec_of
from crawler_project.web.patterns import lazy

_NAME_FIELD = lazy(r"user|login|name|mail|account|phone|^u |^log ", re.I)
_SURE_NAME = lazy("user|login|account", re.I)
_NOT_FOR_SIGNING_IN = lazy(r"regist|sign.?up|join|reset|注册", re.I)
_SUBMIT_HANDLER = lazy(r"""\.(?:addEventListener|on)\(\s*["']submit|\.onsubmit\s*=|\.submit\(\s*function""")
_TYPED_IN = ("text", "email", "tel", "number")
_SUBMITS = ("submit", "image")
_URLENCODED, _MULTIPART, _PLAIN = "application/x-www-form-urlencoded", "multipart/form-data", "text/plain"
_NO_BUTTON = Element("button", {}, None)

Entry = tuple[str, str | None]  # a name and its value; None is a file field with no file


class Submission(NamedTuple):
    method: str
    url: str
    content_type: str
    body: bytes
    is_plain: bool  # no script is likely to change what it sends, and its fields are clear
    is_ambiguous: bool  # the password might go into a decoy field, a trap for bots


class _SignIn(NamedTuple):
    form: Element
    name: Element
    passwords: list[Element]  # the least hidden
    button: Element
    hiddenness: int
    has_other_name: bool  # another box might be the one for the name
    may_be_a_decoy: bool  # the chosen password field may be a trap for bots

    @property
    def unlikeliness(self) -> tuple[bool, bool, bool, int]:
        """A sort key: the form most likely to be the sign-in form has the lowest."""
        form, button = self.form, self.button
        about = f"{form.get('action').partition('?')[0]} {form.get('id')} {button.get('value')} {button.text}"
        around = [element for element in form.lineage()[1:] if element.tag not in ("html", "body")]
        names = [name for e in around for name in (e.tag, *f"{e.get('id')} {e.get('class')}".split())]
        is_aside = any(map(FURNITURE.match, names))
        return len(self.passwords) > 1, bool(_NOT_FOR_SIGNING_IN.search(about)), is_aside, self.hiddenness


def submission(html: str, url: str, encoding: str, user: str, password: str) -> Submission | None:
    """What a browser would send of the page's sign-in form. None if it has no form with a name and a password."""
    page = Forms(html)
    found = min(filter(None, (_sign_in_at(page, f) for f in page.forms)), key=lambda f: f.unlikeliness, default=None)
    if not found:
        return None
    form, button = found.form, found.button
    # The button that is pressed overrules its form.
    action, method, enctype = (button.attributes.get(f"form{n}", form.get(n)) for n in ("action", "method", "enctype"))
    target = (urls.resolve(action, urls.resolve(page.base, url) or url, encoding) if action else url) or url
    charset = _charset_for(form, encoding)
    entries = list(_entries(form, button, {found.name: user, found.passwords[0]: password}, charset))
    is_ambiguous = found.may_be_a_decoy
    if method.upper() != "POST":
        query = _encoded(entries, _URLENCODED, charset)[1].decode()
        return Submission("GET", f"{re.split('[?#]', target)[0]}?{query}", _URLENCODED, b"", False, is_ambiguous)
    has_handler = any("onclick" in c.attributes for c in form.controls if c.type in (*_SUBMITS, "button"))
    is_scripted = has_handler or form.get("onsubmit") or _SUBMIT_HANDLER.search(html)
    is_plain = not (is_scripted or is_ambiguous or found.has_other_name) and target.startswith(urls.WEB)
    return Submission("POST", target, *_encoded(entries, enctype.lower(), charset), is_plain, is_ambiguous)


def _sign_in_at(page: Forms, form: Element) -> _SignIn | None:
    usable = [control for control in form.controls if not control.is_disabled]
    fields = [control for control in usable if control.tag == "input" and control.get("name")]
    passwords = _least_hidden(page, [field for field in fields if field.type == "password"])
    passwords = [field for field in passwords if field.get("autocomplete") == "current-password"] or passwords
    before = fields[: fields.index(passwords[0])] if passwords else []
    if not (boxes := _least_hidden(page, [field for field in before if field.type in _TYPED_IN])):
        return None
    named = [box for box in boxes if _NAME_FIELD.search(f"{box.get('name')} {box.type} {box.get('autocomplete')}")]
    buttons = [control for control in usable if control.type in _SUBMITS]
    # Prefer a button labelled as signing in. Otherwise take the first, which is the one that Enter presses.
    saying = [button for button in buttons if SIGN_IN_LABEL.fullmatch(button.text or button.get("value"))]
    button = next(iter(saying + buttons), _NO_BUTTON)
    name = max(
        reversed(named or boxes),
        key=lambda box: bool(_SURE_NAME.search(f"{box.get('name')} {box.get('autocomplete')}")),
    )
    hiddenness = page.hiddenness(passwords[0])
    may_be_a_decoy = len(passwords) > 1 or hiddenness > page.hiddenness(name)
    return _SignIn(form, name, passwords, button, hiddenness, len(named) > 1, may_be_a_decoy)


def _least_hidden(page: Forms, fields: list[Element]) -> list[Element]:
    least = min(map(page.hiddenness, fields), default=0)
    return [field for field in fields if page.hiddenness(field) == least]


def _charset_for(form: Element, page_encoding: str) -> str:
    labels = form.get("accept-charset").replace(",", " ").split()
    charset = next(filter(None, (charset_of(f"charset={label}") for label in labels)), page_encoding)
    return "UTF-8" if charset.startswith("UTF-16") else charset


def _entries(form: Element, button: Element, typed: dict[Element, str], charset: str) -> Iterator[Entry]:
    """HTML's "constructing the entry list"."""
    for control in form.controls:
        name, kind = control.get("name"), control.type
        is_unpressed = (kind in (*_SUBMITS, "button", "reset") or control.tag == "button") and control is not button
        if control.is_disabled or is_unpressed or any(element.tag == "datalist" for element in control.lineage()):
            continue
        if kind == "image":
            yield from ((f"{name}.{axis}".lstrip("."), "0") for axis in "xy")
        elif name:
            yield from ((name, value) for value in _values(control, typed, charset))
            if control.get("dirname") and kind in (*_TYPED_IN, "password", "search", "url", "textarea"):
                yield control.get("dirname"), "ltr"


def _values(control: Element, typed: dict[Element, str], charset: str) -> list[str | None]:
    kind = control.type
    if control in typed:
        return [typed[control]]
    if kind in ("checkbox", "radio"):
        return [control.attributes.get("value", "on")] if "checked" in control.attributes else []
    if kind == "select":
        return [option.attributes.get("value", " ".join(option.text.split())) for option in _selected(control)]
    if kind == "textarea":
        return [re.sub(r"\A\r?\n", "", control.text)]
    if kind == "hidden" and control.get("name").lower() == "_charset_":
        return [charset]
    return [None if kind == "file" else control.get("value")]


def _selected(select: Element) -> list[Element]:
    chosen = [option for option in select.options if "selected" in option.attributes]
    if "multiple" not in select.attributes:
        chosen = chosen[-1:] or [option for option in select.options if not option.is_disabled][:1]
    return [option for option in chosen if not option.is_disabled]


def _encoded(entries: list[Entry], enctype: str, charset: str) -> tuple[str, bytes]:
    """The Content-Type and the body."""
    codec = codec_of(charset)
    entries = [(name, value and re.sub(r"\r\n?|\n", "\r\n", value)) for name, value in entries]
    if enctype == _MULTIPART:
        mark = secrets.token_hex(16)
        text = "".join(f"--{mark}\r\n{_part(*entry)}\r\n" for entry in entries) + f"--{mark}--\r\n"
        return f"{_MULTIPART}; boundary={mark}", text.encode(codec, "xmlcharrefreplace")
    pairs = [(name, value or "") for name, value in entries]
    if enctype == _PLAIN:
        return _PLAIN, "".join(f"{name}={value}\r\n" for name, value in pairs).encode(codec, "xmlcharrefreplace")
    return _URLENCODED, urlencode(pairs, safe="*", encoding=codec, errors="xmlcharrefreplace").encode()


def _part(name: str, value: str | None) -> str:
    head = 'Content-Disposition: form-data; name="{}"'.format(name.replace('"', "%22"))
    if value is None:
        return f'{head}; filename=""\r\nContent-Type: application/octet-stream\r\n\r\n'
    return f"{head}\r\n\r\n{value}"

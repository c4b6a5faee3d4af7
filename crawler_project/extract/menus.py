"""Ways to pages that are no links: a jump menu, a GET form with one drop-down, and a pager that only a script turns."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote_plus

from crawler_project.extract.script import inline
from crawler_project.policy.verbs import is_imperative, verb_of
from crawler_project.web import markup, urls
from crawler_project.web.encoding import decode
from crawler_project.web.links import Control, Links, Look
from crawler_project.web.patterns import lazy
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.roles import CHOSEN, PAGE
from crawler_project.web.text import printable

# Quick tests, since a tree costs more than all the rest of a scan.
_SELECT = lazy(rb"<(?:select|SELECT)[\s>]")
_MAY_LEAD_AWAY = lazy(
    rb"""<option\s[^<>]{0,200}?value\s*=\s*["']?[\w:-]*+[/?.]"""
    rb"|<form(?![^>]{0,500}post)(?:[^<]*+<(?!/?form|select)){0,300}+[^<]*+<select",
    re.I,
)
_MAY_TURN = lazy(rb"javascript:|onclick")

_ADDRESS = lazy(r"(?:https?:/|\.\.?)?/(?!/?$)\S*|\?\w+=\S*|[^\s?]+\.(?:s?html?|php|aspx?|jsp|do|pdf)(?:\?\S*)?", re.I)
_BUTTONS = ("submit", "image", "button", "reset")
_SAYS_NOTHING = lazy(r"\W*(?:submit|apply|提交)", re.I)  # of what the form does
_MOST_OPTIONS = 1000  # of one form
# "Next" alone also turns a slide show, so it counts only on a link that posts or is named as a pager.
_NEXT_PAGE = lazy(r"\W*(?:next page|下一?[页頁]|[后後][页頁])\W*", re.I)
_NEXT = lazy(r"\W*(?:next|2)\W*|[>›»]", re.I)
_OF_A_PAGER = lazy(r"pag(?:e|ing|inat)|postback", re.I)
_PAGER_WORDS = [b"ext", b"EXT", b"PostBack", *(page.encode(code) for page in "页頁" for code in ("utf-8", "gbk"))]


def read_menus(body: bytes, base: str, encoding: str, links: Links) -> Cause | None:
    """Adds the pages that drop-downs lead to. Gives a note if the page's list has later pages that no URL names."""
    has_menu = _SELECT.search(body) and _MAY_LEAD_AWAY.search(body)
    has_pager = (links.scripts or b"onclick" in body) and _may_have_pager(body)
    if not (has_menu or has_pager):
        return None
    root = markup.parse(decode(body, encoding)).root
    for href, label, button in (
        choice for select in root.iter("select") for choice in _choices(select, base, encoding)
    ):
        url = urls.resolve(href, base, encoding)
        if (
            url
            and links.name_of(url) not in links.kinds
            and (name := links.put(url, PAGE if button is None else PAGE | CHOSEN))
        ):
            links.texts[name] = label
            if button is not None:  # what the form does is written on its button, not on its choices
                links.controls[name] = _control(button)
    pager = next(filter(None, map(_unnamed_next_page, root.iter("a"))), None)
    return Cause(Reason.FIRST_PAGE, f"“{pager}” was not pressed") if pager else None


def _may_have_pager(body: bytes) -> bool:
    ends = (body[found.end() : found.end() + 300].partition(b"</a")[0] for found in _MAY_TURN.finditer(body))
    return any(word in end for end in ends for word in _PAGER_WORDS)


def _choices(select: Any, base: str, encoding: str) -> Iterator[tuple[str, str, str | None]]:
    """Where each option leads, its text, and for a form the label of its button."""
    options = [(option.get("value", _text(option)), _text(option)) for option in select.iter("option")]
    if addresses := [(value.strip(), label, None) for value, label in options if _ADDRESS.fullmatch(value.strip())]:
        yield from addresses
    elif (form := next(select.iterancestors("form"), None)) is not None and _only_chooses(form, select):
        action = (urls.resolve(form.get("action") or "", base, encoding) or base).partition("#")[0].partition("?")[0]
        buttons = [field for field in form.iter("input", "button") if _type_of(field) == "submit"][:1]
        sent = [field for field in form.iter("input", "select", "button") if field.get("name")]
        sent = [field for field in sent if field is select or field in buttons or _type_of(field) == "hidden"]
        button = "".join(_text(field) or field.get("value", "") for field in buttons)
        for value, label in (option for option in options[:_MOST_OPTIONS] if option[0]):
            pairs = ((field.get("name"), value if field is select else field.get("value", "")) for field in sent)
            yield f"{action}?{'&'.join('='.join(map(_escaped, pair)) for pair in pairs)}", label, button


def _only_chooses(form: Any, select: Any) -> bool:
    fields = [
        field for field in form.iter("input", "select", "textarea") if _type_of(field) not in ("hidden", *_BUTTONS)
    ]
    is_single = select.get("name") and select.get("multiple") is None and select.get("disabled") is None
    return form.get("method", "get").lower() == "get" and fields == [select] and bool(is_single)


def _control(button: str) -> Control:
    """With the user's session, a form counts as a button, and is sent only if its words say that it shows a page."""
    is_command = verb_of(button) or (is_imperative(button) and not _SAYS_NOTHING.match(button))
    return Control(button, f"its form says “{button}”" if is_command else "", Look.BUTTON)


def _type_of(field: Any) -> str:
    return str(field.get("type", "submit" if field.tag == "button" else "text")).lower()


def _escaped(text: str) -> str:
    """Other than ASCII is left to `urls.resolve`, which encodes it as the page is encoded."""
    return "".join(quote_plus(character, safe="*") if character.isascii() else character for character in text)


def _text(element: Any) -> str:
    return printable("".join(element.itertext())[:400])[:100]


def _unnamed_next_page(link: Any) -> str | None:
    href = link.get("href", "").strip()
    code = link.get("onclick", "") + "\n" + href.partition("javascript:")[2]
    only_runs_code = "(" in code.replace("void(", "") and (not href or href.startswith(("javascript:", "#")))
    if not only_runs_code or inline(code):  # an address in the code has been followed
        return None
    label, marks = _text(link), f"{code} {link.get('class')} {link.getparent().get('class')}"
    return label if _NEXT_PAGE.fullmatch(label) or (_NEXT.fullmatch(label) and _OF_A_PAGER.search(marks)) else None

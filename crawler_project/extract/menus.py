"""Ways to pages that are no links: a jump menu, a GET form with one drop-down, and a pager that only a script turns."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any
from urllib.parse import quote_plus

from crawler_project.extract.script import inline
from crawler_project.policy.address import Address
from crawler_project.policy.verbs import BASKET, Verb, label_reads, verb_begun, verb_of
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
_MAY_TURN = lazy(rb"javascript:"), lazy(rb"onclick")  # each alone is found much faster

_ADDRESS = lazy(r"(?:https?:/|\.\.?)?/(?!/?$)\S*|\?\w+=\S*|[^\s?]+\.(?:s?html?|php|aspx?|jsp|do|pdf)(?:\?\S*)?", re.I)
_BUTTONS = ("submit", "image", "button")
_SHOWS = lazy(r"\W*(?:open|filter|sort|查[询詢]|搜索|[筛篩][选選])\W*", re.I)
_SAYS_NOTHING = lazy(r"\W*(?:go|jump|submit|apply|ok|提交|[确確]定|跳[转轉]|[转轉]到|前往)\W*", re.I)  # of what it does
_PICKS_A_PART = lazy(r"pa?ge?_?(?:no|num)?|year|month|date|issue|(?:sort|order)_?(?:by)?", re.I)  # a drop-down's name
_TAKES_A_CHOICE = lazy(rf"(?<![a-z])(?:poll|vote|rate|{BASKET})(?![a-z])")  # in the path of a form's action
_MAY_ACT = lazy(r"confirm|postback", re.I)
_MOST_OPTIONS = 1000  # of one form
# "Next" alone also turns a slide show, so it counts only on a link that is named as a pager.
_NEXT_PAGE = lazy(r"\W*(?:next page|下一?[页頁]|[后後][页頁])\W*", re.I)
_NEXT = lazy(r"\W*(?:next|2)\W*|[>›»]", re.I)
_OF_A_PAGER = lazy(r"pager|paging|paginat|page\$|(?:go|to|turn|change|next)_?page", re.I)
_PAGER_WORDS = [b"ext", b"EXT", b"PostBack", *(page.encode(code) for page in "页頁" for code in ("utf-8", "gbk"))]


def read_menus(body: bytes, base: str, encoding: str, links: Links) -> Cause | None:
    """Adds the pages that drop-downs lead to. Gives a note if the page's list has later pages that no URL names."""
    has_menu = _SELECT.search(body) and _MAY_LEAD_AWAY.search(body)
    has_pager = (links.scripts or b"onclick" in body) and _may_have_pager(body)
    if not (has_menu or has_pager):
        return None
    root = markup.parse(decode(body, encoding)).root
    for select in root.iter("select"):
        for href, label, control in _choices(select, base, encoding):
            url = urls.resolve(href, base, encoding)
            is_new = url and links.name_of(url) not in links.kinds  # a plain link to it says more
            if url and is_new and (name := links.put(url, PAGE | CHOSEN if control else PAGE)):
                links.texts[name] = label
                links.controls.update({name: control} if control else {})
    has_plain_pager = "2" in links.texts.values()
    pager = None if has_plain_pager else next(filter(None, map(_unnamed_next_page, root.iter("a"))), None)
    return Cause(Reason.FIRST_PAGE, f"“{pager}” was not pressed") if pager else None


def _may_have_pager(body: bytes) -> bool:
    starts = (found.end() for sign in _MAY_TURN for found in sign.finditer(body))
    ends = (body[start : start + 300].partition(b"</a")[0] for start in starts)
    return any(word in end for end in ends for word in _PAGER_WORDS)


def _choices(select: Any, base: str, encoding: str) -> Iterator[tuple[str, str, Control | None]]:
    """Where each option leads, its text, and what its form shows of its purpose."""
    options = [(option.get("value", _text(option)), _text(option)) for option in select.iter("option")]
    form, handler = next(select.iterancestors("form"), None), select.get("onchange", "")
    if _MAY_ACT.search(handler + (form.get("onsubmit", "") if form is not None else "")):
        return
    if addresses := [(value.strip(), label, None) for value, label in options if _ADDRESS.fullmatch(value.strip())]:
        # If a form sends it, an address is only a value. In a jump menu, a script goes there.
        is_sent = form is not None and (not handler or "submit" in handler)
        is_posted = is_sent and (_posts(form) or any(_is_unclear(_label(button)) for button in _buttons(form)))
        yield from () if is_posted else addresses
    elif form is not None and _only_chooses(form, select):
        action = (urls.resolve(form.get("action") or "", base, encoding) or base).partition("#")[0].partition("?")[0]
        buttons = _buttons(form)
        named = [field for field in form.iter("input", "select", "button") if field.get("name")]
        sent = [field for field in named if field is select or field in buttons[:1] or _type_of(field) == "hidden"]
        control = _control(list(map(_label, buttons)), action, select, sent)
        for value, label in (option for option in options[:_MOST_OPTIONS] if option[0]):
            pairs = ((field.get("name"), value if field is select else field.get("value", "")) for field in sent)
            yield f"{action}?{'&'.join('='.join(map(_escaped, pair)) for pair in pairs)}", label, control


def _posts(form: Any) -> bool:
    methods = [form.get("method", "get"), *(field.get("formmethod", "get") for field in form.iter("input", "button"))]
    return any(method.lower() != "get" for method in methods)


def _only_chooses(form: Any, select: Any) -> bool:
    fields = [
        field
        for field in form.iter("input", "select", "textarea")
        if _type_of(field) not in ("hidden", "reset", *_BUTTONS)
    ]
    is_single = select.get("name") and select.get("multiple") is None and select.get("disabled") is None
    return not _posts(form) and fields == [select] and bool(is_single)


def _control(labels: list[str], action: str, select: Any, sent: list[Any]) -> Control:
    """A form is sent if its buttons say that it shows a page. If they say nothing, it must name no object to change.

    With the user's session it also counts as a button, so its words must be those of reading.
    """
    label, address = max(labels, key=len, default=""), Address(action)
    choices = map(_text, select.iter("option"))
    commands = (text for text in choices if max(verb_of(text), verb_begun(text)) >= Verb.PLAIN)
    if (words := next(chain(filter(_is_unclear, labels), commands), None)) is not None:
        return Control(label, f"its form says “{words}”" if words else "its form has only an icon", Look.BUTTON)
    hidden = [field for field in sent if _type_of(field) == "hidden"]
    has_id = any(field.get("value", "").isdigit() or field.get("name").lower().endswith("id") for field in hidden)
    has_object = has_id or address.verb or address.step_after_object or _TAKES_A_CHOICE.search(address.path)
    only_shows = (labels and all(map(_shows, labels))) or _PICKS_A_PART.fullmatch(select.get("name"))
    return Control(label, "its form may change what it names" if has_object and not only_shows else "", Look.BUTTON)


def _shows(label: str) -> bool:
    return label_reads(label) or bool(_SHOWS.fullmatch(label))


def _is_unclear(label: str) -> bool:
    return not (_shows(label) or _SAYS_NOTHING.fullmatch(label))


def _buttons(form: Any) -> list[Any]:
    return [field for field in form.iter("input", "button") if _type_of(field) in _BUTTONS]


def _label(button: Any) -> str:
    names = (button.get(name, "") for name in ("value", "alt", "title", "aria-label"))
    default = "Submit" if button.tag == "input" and _type_of(button) == "submit" else ""
    return _text(button) or printable(next(filter(None, names), default))[:100]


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
    turns = _NEXT_PAGE.fullmatch(label) or (_NEXT.fullmatch(label) and _OF_A_PAGER.search(marks))
    return label if turns and "disabled" not in marks and link.get("disabled") is None else None

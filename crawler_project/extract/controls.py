"""Reads the signs that a link may be an action: its look, title, icon, HTTP method or confirmation prompt."""

import re
from collections.abc import Iterator

from crawler_project.extract import tags
from crawler_project.policy.commands import are_names, pattern_of
from crawler_project.policy.verbs import Verb, label_reads, verb_of
from crawler_project.web import urls
from crawler_project.web.links import Control, Links, Look
from crawler_project.web.patterns import lazy
from crawler_project.web.roles import PAGE
from crawler_project.web.text import printable

_HINT = lazy(rb"-(?:method\s*+=|(?<=hx-)(?:post|put|patch|delete)[\s=>]|confirm[\s=>-])", re.I)
_CONFIRMS = lazy(rb"onfirm\w{0,20}+\s?\(")
# A quoted value is only looked ahead at, so that a quote that a script leaves open hides no later handler.
_ONCLICK = lazy(rb"""onclick\s*+=\s*+(?:(?=("[^"]*+|'[^']*+))|([^\s>]*+))""", re.I)
_METHOD = lazy(r"data-(?:\w+-)?method")
_SENDS = lazy(r"(?:data-)?hx-(?:post|put|patch|delete)")
_ASKS = lazy(r"confirm\w{0,20}+\s?\(", re.I)
SIGN_OUT_LINK = lazy(
    r"""\b(?:href|action)\s*=\s*["']?[^"'\s>]{0,200}?[/=:](?:user)?(?:log|sign)[-_]?(?:out|off)\b""", re.I
)
_LABELS = ("title", "aria-label", "alt", "data-title", "data-original-title")
_ICON_SUFFIX = lazy(r"(?:-(?:alt|o|can|fill|solid|icon)|\.\w{3,4})$")
_END = lazy(r"</?a[\s>]|\Z", re.I)
_TAG = lazy(r"<[^>]*+>?")
_BUTTON_CLASS = lazy(r"(?i:(?<![a-z])(?:btn|button)|btn)(?![a-z])|Button(?![a-z])")
_PARTS_OF_A_BUTTON = 3  # elements: itself, an icon and its words
_LONGEST_BASE = 8192  # each link is resolved against it
_LONGEST_LINK = 2000  # characters within an <a> that are read


def may_have_controls(body: bytes, links: Links) -> bool:
    """A quick test, since `read_controls` costs more than all the rest of a scan and static pages need none."""
    if _HINT.search(body):
        return True
    if _CONFIRMS.search(body) and any(_CONFIRMS.search(quoted or bare) for quoted, bare in _ONCLICK.findall(body)):
        return True
    return any("?" in url and kind & PAGE and url not in links.texts for url, kind in links.kinds.items())


def read_controls(html: str, base: str, encoding: str, links: Links, *, signed_in: bool) -> None:
    """Notes in `links` those that may act. Their looks count only when `signed_in`."""
    base = base[:_LONGEST_BASE]
    by_url: dict[str, list[Control]] = {}
    for href, control in _controls(html, with_looks=signed_in):
        if (url := urls.resolve(href, base, encoding)) and (name := links.name_of(url)) in links.kinds:
            by_url.setdefault(name, []).append(control)
    named = _named_by_their_labels(by_url) if signed_in else set()
    for name, controls in by_url.items():
        # With a method, the same URL often shows an item and deletes it. A plain link proves that it may be read.
        plain = [control for control in controls if not control.sign] or controls
        surest = max(plain, key=lambda control: (verb_of(control.label), not control.look))
        if surest.sign or surest.look or verb_of(surest.label) or len(plain) < len(controls) or name in named:
            links.controls[name] = surest._replace(is_page=name in named)
    links.offers_sign_out |= signed_in and bool(SIGN_OUT_LINK.search(html))
    links.offers_sign_out |= any(verb_of(control.label) == Verb.SIGN_OUT for control in links.controls.values())


def _named_by_their_labels(by_url: dict[str, list[Control]]) -> set[str]:
    """The links that are named items of a list. They are pages, even if they look like buttons or commands."""
    by_pattern: dict[str, dict[str, str]] = {}
    for url, (first, *_) in by_url.items():
        if first.look or "?" in url:
            by_pattern.setdefault(pattern_of(url), {})[url] = first.label
    return {url for labels in by_pattern.values() if are_names(labels) for url in labels}


def _controls(html: str, *, with_looks: bool) -> Iterator[tuple[str, Control]]:
    for tag in tags.start_tags(html):
        if tag.name in ("a", "area") and "href" in (given := _values(html, tag)):
            inner = html[tag.end : tag.end + _LONGEST_LINK] if tag.name == "a" else ""
            inner = inner[: end.start()] if (end := _END.search(inner)) else inner
            look = _look(inner, given) if with_looks and tag.name == "a" else None
            yield given["href"], Control(printable(_label(inner, given))[:100], _sign(given), look)


def _look(inner: str, given: dict[str, str]) -> Look | None:
    parts = list(tags.start_tags(inner))
    # A button may be the link's only child. One that stands in a card, among other things, says nothing of the link.
    fills_it = parts and not inner[: parts[0].start].strip() and len(parts) <= _PARTS_OF_A_BUTTON
    own = [given, _values(inner, parts[0])] if fills_it else [given]
    if any(map(_is_button, own)) or (fills_it and parts[0].name in ("button", "input")):
        return Look.BUTTON
    if "nofollow" in given.get("rel", "").lower().split():
        return Look.NOFOLLOW
    is_empty = not any(map(str.isalnum, _text_of(inner))) and not any(part.name == "img" for part in parts)
    return Look.ICON if is_empty else None


def _is_button(given: dict[str, str]) -> bool:
    return given.get("role", "").lower() == "button" or bool(_BUTTON_CLASS.search(given.get("class", "")))


def _text_of(inner: str) -> str:
    return " ".join(tags.unescape(_TAG.sub(" ", inner)).split())


def _values(html: str, tag: tags.Tag) -> dict[str, str]:
    return {name: tags.unescape(value.raw) for name, value in tags.attributes(html, tag).items()}


def _label(inner: str, given: dict[str, str]) -> str:
    """Its text, or whichever of its other names is more like a command. Those of its icon count if it has no text."""
    text = _text_of(inner)
    if sum(map(str.isalpha, text)) > 1 or verb_of(text):
        return max(text, given.get("title", ""), given.get("aria-label", ""), key=verb_of) if len(text) < 12 else text
    elements = [given, *(_values(inner, tag) for tag in tags.start_tags(inner))]
    names = [element[name] for element in elements for name in _LABELS if element.get(name)]
    marks = [mark for element in elements for name in ("class", "id", "src") for mark in element.get(name, "").split()]
    parts = [part for mark in marks for part in _icon_names(mark.rpartition("/")[2])]
    icons = [part for part in parts if verb_of(part) or (not text and part.isalpha() and label_reads(part))]
    return max(names or icons or [text], key=verb_of)


def _icon_names(mark: str) -> tuple[str, str]:
    """What `fa-trash-alt` or `delete.png` may stand for."""
    name = _ICON_SUFFIX.sub("", mark)
    return name, name.partition("-")[2]


def _sign(given: dict[str, str]) -> str:
    for name, value in given.items():
        if (_METHOD.fullmatch(name) and value.lower() in ("post", "put", "patch", "delete")) or _SENDS.fullmatch(name):
            return f"the link has {name}" + (f"={value.lower()}" if "method" in name else "")
        if name.endswith("confirm") or "-confirm-" in name or (name == "onclick" and _ASKS.search(value)):
            return "the link asks for a confirmation"
    return ""

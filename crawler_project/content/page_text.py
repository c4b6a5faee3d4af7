"""A page's main text.

resiliparse parses and renders it. Its own choice of main content is made for news, and drops the
lists and tables of manuals, so we take away only what a page marks as its surroundings.
"""

import re
from collections import Counter
from html import unescape
from typing import Any, NamedTuple

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

Element = Any  # one of resiliparse's nodes

MAX_NESTING = 1000  # the parser's time grows with the square of the depth
_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/<>]*)")
# These have no end tag, or may leave it out, and so say nothing of depth.
_FLAT = re.compile(
    "area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr|a|p|li|dt|dd|tr|td|th|option|path|use"
)
_MARKUP = re.compile(r"<(script|style)\b.*?(?:</\1[^>]*>?|\Z)|<!--.*?(?:-->|\Z)|<[a-z/!?][^>]*>?", re.I | re.S)

_UNSEEN = "script, style, template, svg, [hidden]:not([hidden=until-found], [role=tabpanel]), a.headerlink, rt, rp"
_NAVIGATION = "nav, [role=navigation], [role=banner], [role=contentinfo], [role=search]"
_MARGINS = "header, footer, aside, [role=complementary]"
_HINTS = ("nav", "menu", "sidebar", "breadcrumb", "footer", "header", "cookie", "toc")
_HINTED = ", ".join(f"[{name}*={hint} i]" for hint in _HINTS for name in ("class", "id"))
_PLACE = r"(?:^|\s)(?:(?:site|page|main|top|sub|global|left|right|bottom)[-_]?)?"
_SURROUNDINGS = re.compile(
    _PLACE + r"(?:nav(?:bar|igation|header|footer)?|sidebar|breadcrumbs?|footer|cookie[-_](?:banner|notice|consent))"
    r"(?:\s|$)",
    re.I,
)
# These count only if they are mostly links: a restaurant has a menu too.
_MENU = re.compile(_PLACE + r"(?:menu|header|toc|toctree-wrapper)(?:\s|$)", re.I)
_BOXES = ("div", "ul", "ol", "table", "td", "p")

_HEADINGS = "h1, h2, h3, h4, h5, h6"
_TERMS = "dt, dfn, caption, figcaption, summary, b, strong, em, td:first-child code:first-of-type"
_SUBJECT = re.compile(r"[^(（:：]{0,60}")  # a definition or a signature names its subject first
_MAX_MARKED = 5000  # headings or terms of one page


class PageText(NamedTuple):
    text: str  # a line for each paragraph
    headings: list[str]
    terms: list[str]  # what the page defines or stresses


def too_deep(html: str) -> bool:
    """Whether elements nest past MAX_NESTING. Ask before giving a page to a parser that builds a tree."""
    if html.count("<") <= MAX_NESTING:
        return False
    depth = 0
    unclosed: Counter[str] = Counter()
    flat: dict[str, bool] = {}
    for closing, name in map(re.Match.groups, _TAG.finditer(html.lower())):
        if name not in flat:
            flat[name] = bool(_FLAT.fullmatch(name))
        if flat[name] or (closing and not unclosed[name]):
            continue
        step = -1 if closing else 1
        unclosed[name] += step
        depth += step
        if depth > MAX_NESTING:
            return True
    return False


def main_element(html: str) -> Element | None:
    """The page less its surroundings, or all of it if nothing else is left. None if too deep, or a frameset."""
    if too_deep(html):
        return None
    body = _visible_body(html)
    if body is None:
        return None
    root = _main_part(body)
    for element in _surroundings(root, whole_page=root.tag == "body"):
        if not element.query_selector("h1, main"):
            _remove(element)
    return root if root.text.strip() else _visible_body(html)


def page_text(html: str) -> PageText:
    root = main_element(html)
    if root is None:
        return bare_text(html)
    markup, headings = root.html, _texts(root, _HEADINGS)
    terms = [match[0] for match in map(_SUBJECT.match, _texts(root, _TERMS)) if match]
    del root  # a tree takes fifteen times its page's size, and rendering builds another
    return PageText(extract_plain_text(markup, list_bullets=False, noscript=True), headings, terms)


def bare_text(html: str) -> PageText:
    """All that lies between the tags, in a time that grows only with the page's size."""
    return PageText(" ".join(unescape(_MARKUP.sub(" ", html)).split()), [], [])


def _visible_body(html: str) -> Element | None:
    body = HTMLTree.parse(html).body
    if body is None or body.tag != "body":  # a frameset has none
        return None
    for element in _all(body, _UNSEEN):
        _remove(element)
    return body


def _main_part(body: Element) -> Element:
    for selector in ("main, [role=main]", "article"):
        found = _all(body, selector)
        # An article without the page's heading may be a teaser beside the real text.
        if len(found) == 1 and found[0].text.strip() and (selector != "article" or found[0].query_selector("h1")):
            return found[0]
    return body


def _surroundings(root: Element, *, whole_page: bool) -> list[Element]:
    found = _all(root, _NAVIGATION)
    if whole_page:
        found += [element for element in _all(root, _MARGINS) if not _in_article(element)]
    return found + [element for element in _all(root, _HINTED) if _named_as_surroundings(element)]


def _in_article(element: Element) -> bool:
    while (element := element.parent_element) is not None:
        if element.tag in ("article", "section"):
            return True
    return False


def _named_as_surroundings(element: Element) -> bool:
    if element.tag not in _BOXES:
        return False
    names = f"{element.getattr('class') or ''} {element.getattr('id') or ''}"
    if {"content", "main", "post"} & set(names.split()):  # named for its neighbour too: class="content sidebar"
        return False
    return bool(_SURROUNDINGS.search(names) or (_MENU.search(names) and _mostly_links(element)))


def _mostly_links(element: Element) -> bool:
    linked = "".join(link.text for link in _all(element, "a[href]"))
    return len("".join(linked.split())) * 2 > len("".join(element.text.split()))


def _all(root: Element, selector: str) -> list[Element]:
    return list(root.query_selector_all(selector).values())  # iterating over the result itself takes quadratic time


def _remove(element: Element) -> None:
    if (parent := element.parent) is not None:
        parent.remove_child(element)


def _texts(root: Element, selector: str) -> list[str]:
    return [" ".join(element.text.split()) for element in _all(root, selector)[:_MAX_MARKED]]

"""Finds what a page hides, and what it marks or names as its surroundings."""

import re
from collections.abc import Collection
from html import unescape

from lxml import etree

from crawler_project.text.asides import set_aside
from crawler_project.text.code import tables_to_code
from crawler_project.text.escaping import one_line
from crawler_project.text.maths import keep_tex_scripts
from crawler_project.text.names import Kind, kind_of
from crawler_project.text.tree import (
    HEADINGS,
    Element,
    erase,
    erase_all,
    holds,
    lineage,
    link_share,
    size_of,
    text_of,
    within,
)

_NOT_TEXT = ("script", "style", "template", "svg", "title", "rt", "rp", "select", "datalist", "textarea", "iframe",
             "canvas", "noembed")  # fmt: skip
# These select attributes, not elements: a parent step or a union takes quadratic time in libxml2.
_HIDDEN = etree.XPath("descendant::*/@hidden[. != 'until-found']")
_STYLED = etree.XPath("descendant::*/@style[contains(., 'none') or contains(., 'hidden')]")
_MAIN = etree.XPath("descendant::*/@role[. = 'main']")
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_OPENS_ON_CLICK = re.compile(r"tab|collaps|accordion|spoiler|answer|toggle|expand|math", re.I)
_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "alertdialog", "menu", "menubar", "toolbar"}
_UNMARKED = ("div", "section", "ul", "ol", "table", "td", "p", "form", "ins")  # only attributes tell what they are
_BOXES = (*_UNMARKED, "nav", "header", "footer", "aside", "dialog")
_NOTES = re.compile(r"footnote|endnote|doc-|note\b|admonition|callout")
_SECTION = re.compile(r"(?<!\S)(?:section|(?:ref)?sect\d|chapter|appendix|preface|part|partintro|book|reference)(?!\S)")
_TAG = re.compile("<[^<>]*>")
_SHORT_NOTICE = 300  # bytes of text
LONGEST_NOTICE = 1500  # bytes of text


def drop_unseen(root: Element) -> None:
    keep_tex_scripts(root)
    for template in root.iter("template"):
        if template.get("shadowrootmode"):  # a browser shows it with no script
            template.tag = "div"
    erase_all(root, *_NOT_TEXT)
    tables_to_code(root)
    for element in root.iter("noframes"):  # the parser leaves its markup as text
        element.text = one_line(unescape(_TAG.sub(" ", element.text or "")))
    unseen = list(filter(_is_hidden, (attribute.getparent() for attribute in (*_HIDDEN(root), *_STYLED(root)))))
    # A long `noscript` holds the page's content for clients without scripts, so it stays.
    unseen += [element for element in root.iter("noscript") if size_of(element) < _SHORT_NOTICE]
    large = {element for element in unseen if size_of(element) > _SHORT_NOTICE and holds(element, "h1", "main", "p")}
    whole = size_of(root) if large else 0
    for element in unseen:
        # A hidden element with most of the text is the page itself, which a script would reveal. It stays.
        if element not in large or size_of(element) * 2 <= whole:
            erase(element)


def _is_hidden(element: Element) -> bool:
    if element.get("hidden") is None and not _HIDING.search(element.get("style", "")):
        return False
    names = f"{element.get('role')} {element.get('class')} {element.get('id')}"
    return not (_OPENS_ON_CLICK.search(names) or holds(element, "pre") or element.tag in ("body", "tr", "dd"))


def main_part(root: Element) -> Element:
    """The element that the page marks as its main one, or else `root`."""
    by_role = (attribute.getparent() for attribute in _MAIN(root))
    marked = list(filter(_has_text, dict.fromkeys([*root.iter("main"), *by_role])))
    if marked and all(marked[0] in other.iterancestors() for other in marked[1:]):
        return root if _is_misplaced(marked[0]) else marked[0]
    return root


def _is_misplaced(main: Element) -> bool:
    """Whether the template closed `main` too early, so that most of the page's paragraphs come after it."""
    if (size := size_of(main)) > LONGEST_NOTICE:
        return False
    following = (box for outer in lineage(main) for box in outer.itersiblings("div", "section", "article"))
    own = (box for box in following if not kind_of(names_of(box)))
    prose = sum(
        size_of(line) for box in own for line in box.iter("p") if not within(line, "footer", "aside", "nav", "p")
    )
    return prose > max(LONGEST_NOTICE, 4 * size)


def _has_text(element: Element) -> bool:
    return any(not text.isspace() for text in element.itertext())


def drop_certain(root: Element, kept: Collection[Element]) -> dict[Element, Kind]:
    """Erases the surroundings that cannot hold the main text. Returns the doubtful ones, each with its kind."""
    whole_page, suspects = root.tag == "html", {}
    passed = {inner for code in root.iter("pre") for inner in code.iter(*_BOXES)}
    for element in list(root.iterdescendants(*_BOXES)):
        if element in passed or (element.tag in _UNMARKED and not element.keys()):
            continue
        if not (kind := _by_markup(element, whole_page) or _by_name(element)):
            continue
        if kind is Kind.SURROUNDINGS and element not in kept and _is_certain(element):
            passed.update(element.iter(*_BOXES))
            set_aside(element)
        else:
            suspects[element] = kind
    return suspects


def _is_certain(element: Element) -> bool:
    if holds(element, "main", "article"):
        return False
    return size_of(element) < LONGEST_NOTICE or link_share(element) > 0.5


def _by_markup(element: Element, whole_page: bool) -> Kind | None:
    tag, role = element.tag, element.get("role")
    if tag in ("nav", "dialog") or role in _ROLES:
        return Kind.SURROUNDINGS
    if whole_page and (tag in ("header", "footer", "aside") or role == "complementary"):
        in_text = within(element, "article", "section", "blockquote", "figure") or is_note(element)
        return None if in_text else Kind.SURROUNDINGS
    return None


def is_note(element: Element) -> bool:
    return bool(_NOTES.search(f"{element.get('class')} {element.get('role')}"))


def _by_name(element: Element) -> Kind | None:
    names = names_of(element)
    if not names or not (kind := kind_of(names)):
        return None
    if kind is Kind.MENU:
        return Kind.WIDGET if not _is_in_text(element) and link_share(element) > 0.5 else None
    # Within the text, a manual's "sidebar" is a boxed note.
    return None if kind is Kind.SURROUNDINGS and _is_boxed_note(element) else kind


def _is_in_text(links: Element) -> bool:
    """A chapter's contents, a card's header and a table of related things are no menus."""
    return _is_section(links.getparent()) or within(links, "article", "li") or holds(links, "th")


def _is_boxed_note(element: Element) -> bool:
    parent = element.getparent()
    return element.get("class") == "sidebar" and _is_section(parent) and link_share(element) < 0.5


def _is_section(element: Element) -> bool:
    classes = element.get("class")
    return bool(_SECTION.search(classes)) if classes else element.tag == "section"


def names_of(element: Element) -> str:
    """Its class and id. A manual makes a section's id from its title, which may well be "Comments"."""
    classes, name = element.get("class", ""), element.get("id")
    if not name or element.tag in (*HEADINGS, "dt") or _is_section(element):
        return classes
    return f"{classes} {name}"


def headline(root: Element, title: str | None) -> Element | None:
    """The `h1` that the title repeats, or else the first that is not a logo's link."""
    found = [(heading, text) for heading in root.iter("h1") if (text := text_of(heading).rstrip("¶#"))]
    repeated = [(heading, text) for heading, text in found if text[:40] in (title or "")]
    if repeated:
        return max(repeated, key=lambda pair: (link_share(pair[0]) < 1, len(pair[1])))[0]
    return next((heading for heading, _ in found if link_share(heading) < 1), None)

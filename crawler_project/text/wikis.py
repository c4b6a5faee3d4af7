"""What MediaWiki and DokuWiki put around and within an article. Its markup is the same in every language."""

from collections.abc import Set

from crawler_project.text.asides import set_aside
from crawler_project.text.tree import Element, lineage

# Every MediaWiki skin has these parts. All else on the page belongs to the skin.
_MEDIAWIKI_BODY = "#mw-content-text"
_MEDIAWIKI_PARTS = frozenset({_MEDIAWIKI_BODY, "#firstHeading", "#section_0", "#mw-normal-catlinks"})
_MEDIAWIKI_FURNITURE = frozenset({
    "#siteSub", "#contentSub", "#jump-to-nav", "#toc", ".mw-jump-link", ".printfooter", ".mw-editsection",
    ".editsection", ".mw-editsection-like",
})  # fmt: skip
# DokuWiki's templates share no box for the article, but most take these names from the default one.
_DOKUWIKI_FURNITURE = frozenset({
    "#dokuwiki__header", "#dokuwiki__footer", "#dokuwiki__aside", "#dokuwiki__pagetools", "#dokuwiki__usertools",
    "#dokuwiki__sitetools", "#dw__toc", ".docInfo", ".pageId", ".pagename", ".secedit", ".breadcrumbs", ".trace",
    ".youarehere", ".a11y",
})  # fmt: skip


def drop_furniture(root: Element, generator: str) -> None:
    """Erases a wiki's navigation and edit links. Other sites use some of these names for content, so they are left."""
    body = root.find("body")
    if body is None:
        return
    if "mediawiki" in generator.lower() or ".mediawiki" in _names(body):
        parts = _named(body, _MEDIAWIKI_PARTS)
        if any(_MEDIAWIKI_BODY in _names(part) for part in parts):
            _erase_around(parts)
        _erase_named(body, _MEDIAWIKI_FURNITURE)
    elif "dokuwiki" in generator.lower() or any("#dokuwiki__site" in _names(child) for child in body):
        _erase_named(body, _DOKUWIKI_FURNITURE)


def _names(element: Element) -> set[str]:
    """Its id and classes, as CSS writes them."""
    return {f"#{element.get('id')}", *(f".{name}" for name in element.get("class", "").split())}


def _named(body: Element, names: Set[str]) -> list[Element]:
    # A section's anchor is made from its title, and so may be any word.
    found = (element for element in body.iterdescendants() if element.attrib and _names(element) & names)
    return [element for element in found if not _is_section_title(element)]


def _is_section_title(element: Element) -> bool:
    return element.tag in ("h2", "h3", "h4", "h5", "h6") or element.get("class") == "mw-headline"


def _erase_named(body: Element, names: Set[str]) -> None:
    for element in _named(body, names):
        set_aside(element)


def _erase_around(parts: list[Element]) -> None:
    holders: set[Element] = set()
    for part in parts:
        if not any(outer in parts for outer in part.iterancestors()):
            holders.update(lineage(part)[1:])
    for holder in holders:
        holder.text = None
        for child in holder:
            child.tail = None
            if child not in holders and child not in parts and child.tag != "head":
                set_aside(child)

"""Reads the tags, classes and texts of elements, keeping those that are stable enough for a selector."""

import re
from collections import Counter
from functools import lru_cache
from typing import Any, NamedTuple

from lxml import etree

from crawler_project.extract.extractor import Source
from crawler_project.web import markup
from crawler_project.web.encoding import decode_html
from crawler_project.web.selectors import compile_selector

Element = Any

_IDENTIFIER = re.compile(r"[^\W\d][\w-]*")
# These tell an element's state, its place in the list or its own subject, and differ on the next page.
_PASSING = re.compile(
    r"(?:.*[-_])?(?:odd|even|first|last|active|current|cur|on|selected|sticky|loaded|lazy\w*|clearfix|\d{3,})"
    r"|(?:is|has|js|status|format|product_cat|product_tag|category|tag|page|post)[-_](?:\d+|publish|standard)"
    r"|(?:is|has|product_cat|product_tag)-.*|(?:in|outof)stock",
    re.I,
)
# These say how it looks, and not what it is.
_STYLING = re.compile(
    r"(?:[mp][trblxy]?|[wh]|d|col|text|font|bg|gap|flex|grid|items|justify|align|border|rounded|float|pull)(?:-.*)?"
    r"|.*\d.*|f[lr]|left|right|row|block|relative|absolute|group|.*max-width"
)
_UNSEEN = ("script", "style", "noscript", "svg", "select", "textarea")


class Elsewhere(NamedTuple):
    """On how many of the site's other pages each text, class and id was found."""

    pages: int
    texts: Counter[str]
    names: Counter[str]


def tree_of(source: Source) -> Element:
    html = decode_html(source.body, source.content_type, source.url)
    root = markup.parse(html, remove_comments=True, remove_pis=True).root
    for element in [*root.iter(*_UNSEEN), *root.xpath("//template[not(@shadowrootmode)]")]:
        element.clear(keep_tail=True)
    return root


def outline(source: Source) -> tuple[set[str], set[str]]:
    """A page's texts, and its classes and ids, to be counted in `Elsewhere`."""
    root = tree_of(source)
    return set(texts_in(root)), {name for names in root.xpath("//@class | //@id") for name in names.split()}


def texts_in(element: Element) -> list[str]:
    return [text for piece in element.itertext() if (text := piece.strip())]


def text_of(element: Element) -> str:
    return " ".join(etree.tostring(element, method="text", encoding="unicode", with_tail=False).split())


def tag_of(element: Element) -> str:
    """For a selector, which cannot name a tag such as `o:p`."""
    return element.tag if _IDENTIFIER.fullmatch(element.tag) else "*"


def classes_of(element: Element) -> tuple[str, ...]:
    """The classes that are likely to be the same on other pages, with styling classes last."""
    return lasting(element.get("class", ""))


@lru_cache(4096)
def lasting(names: str) -> tuple[str, ...]:
    usable = (name for name in names.split() if _IDENTIFIER.fullmatch(name) and not _PASSING.fullmatch(name))
    return tuple(sorted(dict.fromkeys(usable), key=is_styling))


def is_styling(name: str) -> bool:
    return bool(_STYLING.fullmatch(name))


def shared_classes(elements: list[Element]) -> list[str]:
    return [name for name in classes_of(elements[0]) if all(name in classes_of(other) for other in elements)]


def words_of(element: Element) -> str:
    """All that its markup calls it, in lower case: `productTitle` gives `product title`."""
    names = " ".join(element.get(name, "") for name in ("itemprop", "rel", "class", "id", "role", "data-testid"))
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+", names)).lower()


def place_of(element: Element) -> tuple[str, ...]:
    return tuple(outer.tag for outer in element.iterancestors())


@lru_cache(1024)
def finder(selector: str) -> etree.XPath:
    return etree.XPath(compile_selector(selector).xpath)

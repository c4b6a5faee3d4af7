"""An SVG file as parts that can stand in a page: drawing only, with no script and no style sheet to leak out."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import cssselect
import tinycss2
from lxml import etree

SVG = "http://www.w3.org/2000/svg"
Sprite = dict[str, Any]  # elements by id; the root is also under ""

MAX_SPRITE = 20_000_000  # bytes
_MOST_MATCHING = 20_000_000  # selectors times elements
# Any other might run, or end the SVG when it is read as HTML.
_DRAWING = frozenset({
    "circle", "clipPath", "defs", "ellipse", "filter", "g", "image", "line", "linearGradient", "marker", "mask", "path",
    "pattern", "polygon", "polyline", "radialGradient", "rect", "stop", "svg", "switch", "symbol", "text", "textPath",
    "tspan", "use", "animate", "animateMotion", "animateTransform", "mpath",
})  # fmt: skip
_XLINK_HREF = "{http://www.w3.org/1999/xlink}href"


def read_sprite(body: bytes) -> Sprite | None:
    """None if it is not XML."""
    try:
        root = etree.fromstring(body, etree.XMLParser(remove_comments=True, remove_pis=True, no_network=True))
    except etree.XMLSyntaxError:
        return None
    for element in root.iter(etree.Element):
        element.tag = element.tag.removeprefix(f"{{{SVG}}}")
    if root.tag != "svg":
        return None
    _apply_styles(root)
    _keep_drawing(root)
    return {element.get("id"): element for element in reversed(root.xpath("//*[@id]"))} | {"": root}


def _keep_drawing(root: Any) -> None:
    for element in list(root.iter()):
        if element.tag == "a":
            element.tag = "g"
        if not (element.tag in _DRAWING or str(element.tag).startswith("fe")):
            element.getparent().remove(element)
            continue
        if _XLINK_HREF in element.attrib and "href" not in element.attrib:
            element.set("href", element.get(_XLINK_HREF))
        for name in [name for name in element.attrib if name.lower().startswith(("on", "{"))]:
            del element.attrib[name]


def _apply_styles(root: Any) -> None:
    """Moves the rules of its `<style>` elements into `style` attributes."""
    selectors = islice(_selectors(root), _MOST_MATCHING // sum(1 for _ in root.iter()))
    styles: dict[Any, list[str]] = {}
    room = MAX_SPRITE  # each element gets its own copy of a rule
    # Each goes in front of those that win over it.
    for selector, declarations in sorted(selectors, key=lambda rule: rule[0].specificity()):
        with suppress(cssselect.SelectorError, etree.XPathError, RecursionError):
            for element in root.xpath(cssselect.GenericTranslator().selector_to_xpath(selector)):
                if (room := room - len(declarations) - 1) >= 0:
                    styles.setdefault(element, []).append(declarations)
    for element, rules in styles.items():
        element.set("style", ";".join([*rules, element.get("style", "")]))


def _selectors(root: Any) -> Iterator[tuple[cssselect.Selector, str]]:
    for sheet in root.iter("style"):
        with suppress(ValueError):  # Python refuses an integer of thousands of digits
            for rule in tinycss2.parse_stylesheet(sheet.text or "", skip_comments=True, skip_whitespace=True):
                with suppress(cssselect.SelectorError, RecursionError):
                    if rule.type == "qualified-rule":
                        declarations = tinycss2.serialize(rule.content)
                        selectors = cssselect.parse(tinycss2.serialize(rule.prelude))
                        yield from ((selector, declarations) for selector in selectors if not selector.pseudo_element)

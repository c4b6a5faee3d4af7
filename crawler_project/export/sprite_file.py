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
    # Each goes in front of those that win over it.
    for selector, declarations in reversed(sorted(selectors, key=lambda rule: rule[0].specificity())):  # noqa: C413
        with suppress(cssselect.SelectorError, etree.XPathError, RecursionError):
            for element in root.xpath(cssselect.GenericTranslator().selector_to_xpath(selector)):
                element.set("style", f"{declarations};{element.get('style', '')}")


def _selectors(root: Any) -> Iterator[tuple[cssselect.Selector, str]]:
    for sheet in root.iter("style"):
        for rule in tinycss2.parse_stylesheet(sheet.text or "", skip_comments=True, skip_whitespace=True):
            with suppress(cssselect.SelectorError, RecursionError):
                for selector in (
                    cssselect.parse(tinycss2.serialize(rule.prelude)) if rule.type == "qualified-rule" else ()
                ):
                    if not selector.pseudo_element:
                        yield selector, tinycss2.serialize(rule.content)

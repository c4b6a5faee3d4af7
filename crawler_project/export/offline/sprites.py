"""Copies the icons that a page takes from SVG sprites into it: on file://, browsers refuse `<use>` of another file."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import islice
from typing import Any
from urllib.parse import quote, unquote

import cssselect
import tinycss2
from lxml import etree

from crawler_project.extract.tags import Edit, attributes, edited, start_tags, unescape
from crawler_project.web.encoding import decode, html_encoding

_USE = re.compile(rb"<use\s", re.I)
_OWN_REFERENCE = re.compile(r"""url\(\s*["']?#([^()"'\s]+)["']?\s*\)""")
_NOT_A_FILE = re.compile(r"[a-z][a-z0-9+.-]*:|/", re.I)
_CLOSING = re.compile(r"</(?:body|svg)\s*>")
# With `display: none`, its gradients would not be drawn.
_HIDDEN = {"aria-hidden": "true", "width": "0", "height": "0", "style": "position:absolute;width:0;height:0"}

SVG = "http://www.w3.org/2000/svg"
Sprite = dict[str, Any]  # elements by id; the root is also under ""

MAX_SPRITE = 20_000_000  # bytes
_MOST_MATCHING = 20_000_000  # selectors times elements
# The allowed SVG elements. Others might run a script, or end the SVG when it is parsed as HTML.
_DRAWING = frozenset({
    "circle", "clipPath", "defs", "ellipse", "filter", "g", "image", "line", "linearGradient", "marker", "mask", "path",
    "pattern", "polygon", "polyline", "radialGradient", "rect", "stop", "svg", "switch", "symbol", "text", "textPath",
    "tspan", "use", "animate", "animateMotion", "animateTransform", "mpath",
})  # fmt: skip
_XLINK_HREF = "{http://www.w3.org/1999/xlink}href"


def with_icons(page: bytes, name: str, sprite_at: Callable[[str], Sprite | None], *, is_xml: bool) -> bytes:
    """`page` has its links rewritten already. `name` and what `sprite_at` takes are names in the mirror."""
    if not _USE.search(page):
        return page
    source, icons = page.decode("latin-1"), _Icons(name, sprite_at)
    encoding = "UTF-8" if is_xml else html_encoding(page)
    edits: list[Edit] = []
    for tag in start_tags(source):
        for key, found in attributes(source, tag).items() if tag.name == "use" else ():
            href = unescape(decode(found.raw.encode("latin-1"), encoding))
            if key in ("href", "xlink:href") and not href.startswith("#") and (own := icons.adopt(name, href)):
                edits.append((found.value_start, found.end, f'"#{own}"'))
    if not edits:
        return page
    # In HTML the very end is safe, wherever the end tags are; XML allows nothing there.
    end = max((match.start() for match in _CLOSING.finditer(source) if is_xml), default=len(source))
    return edited(source, [*edits, (end, end, icons.markup())]).encode("latin-1")


def _own_id(file: str, name: str) -> str:
    """Two sprites, or a sprite and the page, may use one id."""
    return "icon-" + sha256(f"{file}#{name}".encode()).hexdigest()[:12]


class _Icons:
    """What one page needs of its sprites: the icons, and the gradients and shapes to which those refer."""

    def __init__(self, page: str, sprite_at: Callable[[str], Sprite | None]) -> None:
        self._page, self._sprite_at = page, sprite_at
        self._waiting: list[tuple[str, str, Any]] = []
        self._adopted: set[str] = set()

    def adopt(self, referrer: str, href: str) -> str | None:
        """The id in the page of what `href` names; None if no saved sprite has it."""
        address, _, fragment = href.strip().partition("#")
        file, name = _joined(referrer, address) if address else referrer, unquote(fragment)
        sprite = None if _NOT_A_FILE.match(address) else self._sprite_at(file)
        if sprite is None or name not in sprite:
            return None
        if (own := _own_id(file, name)) not in self._adopted:
            self._adopted.add(own)
            self._waiting.append((file, own, sprite[name]))
        return own

    def markup(self) -> str:
        """In ASCII, which suits the page whatever its encoding."""
        holder = etree.Element("svg", {"xmlns": SVG} | _HIDDEN)
        definitions = etree.SubElement(holder, "defs")
        while self._waiting:
            file, own, element = self._waiting.pop()
            self._copy(element, file, definitions).set("id", own)
        return str(etree.tostring(holder, encoding="ascii", xml_declaration=False).decode())

    def _copy(self, element: Any, file: str, parent: Any) -> Any:
        values = {name: self._value(name, value, file) for name, value in element.attrib.items() if name != "id"}
        copy = etree.SubElement(parent, element.tag, values)
        copy.text = element.text
        for child in element:
            self._copy(child, file, copy).tail = child.tail
        return copy

    def _value(self, name: str, value: str, file: str) -> str:
        if name != "href":
            return _OWN_REFERENCE.sub(lambda match: f"url(#{self.adopt(file, f'#{match[1]}') or ''})", value)
        if "#" in value and (own := self.adopt(file, value)):
            return f"#{own}"
        if _NOT_A_FILE.match(value) or value.startswith("#"):
            return value
        return quote(posixpath.relpath(f"/{_joined(file, value)}", f"/{posixpath.dirname(self._page)}"), safe="/@")


def _joined(referrer: str, address: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(referrer), unquote(address)))


def read_sprite(body: bytes) -> Sprite | None:
    """An SVG file's drawing, with no script and no style sheet that could leak into a page. None if it is not XML."""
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
    # Least specific first, since later declarations win.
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

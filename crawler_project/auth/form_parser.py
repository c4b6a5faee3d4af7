"""A page's forms, with the controls that HTML's parser gives each.

A tree does not tell that: a control belongs to the form whose start tag came last, even where a stray `</div>` has
closed that form's element, or to the form that its `form` attribute names. So this reads the tags in their order.
"""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

import tinycss2

_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())  # noqa: SIM905
_INERT = ("template", "textarea", "iframe", "noframes", "xmp")  # what these hold is no part of the page
_CONTROLS = ("input", "button", "select", "textarea")
_HIDING_STYLE = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|(?<![\w-])(?:opacity|(?:max-)?height|width)\s*:\s*0(?:px)?\s*(?:[;!]|$)"
    r"|(?:left|top|text-indent)\s*:\s*-\d{3}",
    re.I,
)
_HIDING_CLASSES = frozenset({"hidden", "hide", "d-none", "sr-only", "visually-hidden", "layui-hide"})
_DEEPEST = 500  # open elements that are remembered


@dataclass(eq=False)
class Element:
    tag: str
    attributes: dict[str, str]
    parent: "Element | None"
    text: str = ""
    options: list["Element"] = field(default_factory=list)  # of a <select>
    controls: list["Element"] = field(default_factory=list)  # of a <form>
    first_legend: "Element | None" = None  # of a <fieldset>

    def get(self, name: str) -> str:
        return self.attributes.get(name, "")

    @property
    def type(self) -> str:
        usual = {"input": "text", "button": "submit"}.get(self.tag)
        return (self.get("type").lower() or usual) if usual else self.tag

    def lineage(self) -> list["Element"]:
        """Itself, and then the elements around it."""
        found = [self]
        while parent := found[-1].parent:
            found.append(parent)
        return found

    @property
    def is_disabled(self) -> bool:
        lineage = self.lineage()
        return any(
            "disabled" in element.attributes
            and (element is self or element.tag in ("fieldset", "optgroup"))
            and element.first_legend not in lineage
            for element in lineage
        )


class Forms(HTMLParser):
    """`forms` are in the order of the page, and so are the `controls` of each."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.forms: list[Element] = []
        self.base = ""
        self._open: list[Element] = []
        self._form: Element | None = None  # the standard's "form element pointer"
        self._owned: list[tuple[Element, Element | None]] = []
        self._hidden_selectors: set[str] = set()
        self.feed(html)
        self.close()
        by_id = {form.get("id"): form for form in reversed(self.forms)}
        for control, owner in self._owned:
            if owner := by_id.get(control.get("form") or "\0") if "form" in control.attributes else owner:
                owner.controls.append(control)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        is_inert = any(element.tag in _INERT for element in self._open)
        if tag == "form" and self._form and not is_inert:
            return  # forms do not nest
        if tag in ("option", "optgroup") and self._open and self._open[-1].tag == "option":
            self._open.pop()
        attributes = {name: value or "" for name, value in reversed(attrs)}  # of two with one name, the first counts
        element = Element(tag, attributes, self._open[-1] if self._open else None)
        if tag not in _VOID and len(self._open) < _DEEPEST:
            self._open.append(element)
        if not is_inert:
            self._note(element)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)  # in HTML, the slash of <form /> means nothing

    def _note(self, element: Element) -> None:
        tag, parent = element.tag, element.parent
        if tag == "form":
            self.forms.append(element)
            self._form = element
        elif tag in _CONTROLS:
            self._owned.append((element, self._form or self._nearest("form")))
        elif tag == "option" and (select := self._nearest("select")):
            select.options.append(element)
        elif tag == "legend" and parent and parent.tag == "fieldset":
            parent.first_legend = parent.first_legend or element
        elif tag == "base":
            self.base = self.base or element.get("href")

    def _nearest(self, tag: str) -> Element | None:
        return next((element for element in reversed(self._open) if element.tag == tag), None)

    def handle_endtag(self, tag: str) -> None:
        if tag == "form" and not self._nearest("template"):
            self._form = None
        if element := self._nearest(tag):
            del self._open[self._open.index(element) :]

    def handle_data(self, data: str) -> None:
        if self._open and self._open[-1].tag == "style":
            self._read_style(data)
        elif holder := next((e for e in reversed(self._open) if e.tag in ("option", "textarea", "button")), None):
            holder.text += data

    def _read_style(self, css: str) -> None:
        for rule in tinycss2.parse_stylesheet(css, skip_comments=True, skip_whitespace=True):
            if rule.type == "qualified-rule" and _HIDING_STYLE.search(tinycss2.serialize(rule.content).strip()):
                selectors = tinycss2.serialize(rule.prelude).split(",")
                self._hidden_selectors.update(last for selector in selectors for last in selector.split()[-1:])

    def hiddenness(self, control: Element) -> int:
        """In how many ways the page hides it. A decoy scores above the real field, even if the whole form is hidden."""
        is_out_of_reach = control.get("tabindex").startswith("-")
        return is_out_of_reach + sum(map(self._hides, control.lineage()))

    def _hides(self, element: Element) -> bool:
        classes = element.get("class").split()
        names = [f"#{element.get('id')}", *(f".{name}" for name in classes)]
        return (
            "hidden" in element.attributes
            or element.get("aria-hidden") == "true"
            or bool(_HIDING_STYLE.search(element.get("style").strip()))
            or not _HIDING_CLASSES.isdisjoint(classes)
            or any(tag + name in self._hidden_selectors for name in names for tag in ("", element.tag))
        )

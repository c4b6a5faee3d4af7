"""The equations of Word and PowerPoint (Office Math), as TeX."""

import re
from html import escape

from crawler_project.documents.archive import attribute, name_of
from crawler_project.text.tree import Element

# Each name in angle brackets stands for the child of that name.
_PATTERNS = {
    "f": r"\frac{<num>}{<den>}", "sSup": "{<e>}^{<sup>}", "sSub": "{<e>}_{<sub>}", "sSubSup": "{<e>}_{<sub>}^{<sup>}",
    "sPre": "{}_{<sub>}^{<sup>}<e>", "rad": r"\sqrt[<deg>]{<e>}", "func": "<fName> <e>", "borderBox": r"\boxed{<e>}",
    "limLow": r"\underset{<lim>}{<e>}", "limUpp": r"\overset{<lim>}{<e>}",
}  # fmt: skip
_OPERATORS = {
    "∑": "sum", "∏": "prod", "∐": "coprod", "∫": "int", "∬": "iint", "∭": "iiint", "∮": "oint", "⋃": "bigcup",
    "⋂": "bigcap", "⋁": "bigvee", "⋀": "bigwedge",
}  # fmt: skip
_ACCENTS = {
    "\u0300": "grave", "\u0301": "acute", "\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0305": "bar",
    "\u0306": "breve", "\u0307": "dot", "\u0308": "ddot", "\u030c": "check", "\u20d7": "vec", "⏞": "overbrace",
    "⏟": "underbrace",
}  # fmt: skip
_SPECIAL = str.maketrans({sign: f"\\{sign}" for sign in "{}%#$_"} | {"\\": r"\backslash ", "^": r"\hat{}"})
_FUNCTION = re.compile(r"(?:arc)?(?:sin|cos|tan)|sinh|cosh|tanh|cot|sec|csc|log|ln|lg|exp|lim|max|min|det")
_NEEDLESS = re.compile(r"[_^]\{\}|(?<=\\sqrt)\[\]|^\{(\w)\}(?=[_^])")


def equation(element: Element) -> str:
    """HTML for an `oMath` element."""
    display = "block" if name_of(element.getparent()) == "oMathPara" else "inline"
    return f'<math display="{display}" alttext="{escape(_tex(element))}"></math>'


def _tex(element: Element) -> str:
    """The recursion is safe, since the XML parser limits the depth."""
    name = name_of(element)
    if name == "t":
        text = element.text or ""
        return f"\\{text} " if _FUNCTION.fullmatch(text) else text.translate(_SPECIAL)
    if name.endswith("Pr") or name in ("del", "moveFrom"):
        return ""
    children = [(name_of(child), _tex(child)) for child in element]
    if pattern := _pattern(element, name):
        parts = dict(children)
        return _NEEDLESS.sub(r"\1", re.sub(r"<(\w+)>", lambda match: parts.get(match[1], ""), pattern))
    cells = [tex for child, tex in children if child in ("e", "mr")]
    if name == "d":
        start, end = _property(element, "begChr", "("), _property(element, "endChr", ")")
        return start.translate(_SPECIAL) + _property(element, "sepChr", "|").join(cells) + end.translate(_SPECIAL)
    if name in ("m", "eqArr"):
        return r"\begin{matrix} " + r" \\ ".join(cells) + r" \end{matrix}"
    return " & ".join(cells) if name == "mr" else "".join(tex for _, tex in children)


def _pattern(element: Element, name: str) -> str | None:
    if name == "nary":
        sign = _property(element, "chr", "∫")
        return (f"\\{_OPERATORS[sign]}" if sign in _OPERATORS else sign) + "_{<sub>}^{<sup>} <e>"
    if name in ("acc", "groupChr"):
        sign = _property(element, "chr", "\u0302" if name == "acc" else "⏟")
        return (f"\\{_ACCENTS[sign]}" if sign in _ACCENTS else f"\\overset{{{sign}}}") + "{<e>}"
    if name == "bar":
        return r"\overline{<e>}" if _property(element, "pos", "bot") == "top" else r"\underline{<e>}"
    if name == "f" and _property(element, "type", "bar") == "noBar":
        return r"{<num> \atop <den>}"
    return _PATTERNS.get(name)


def _property(element: Element, name: str, default: str) -> str:
    found = element.find(f"{{*}}{name_of(element)}Pr/{{*}}{name}")
    return default if found is None else attribute(found, "val")

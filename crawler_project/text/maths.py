"""Formulas. A page may hold one as TeX, as MathML and as a picture of glyphs, all at once."""

import re
from itertools import islice

from crawler_project.text.tree import HEADINGS, Element, erase, holds, raw_text, text_of

_DELIMITED = re.compile(r"\\\((.*)\\\)|\\\[(.*)\\\]|\$\$(.*)\$\$|\$(.*)\$|(\\begin\{.*)", re.S)
_RENDERED = re.compile(r"\bMathJax")
_PATTERNS = {
    "msup": "{{{}}}^{{{}}}", "msub": "{{{}}}_{{{}}}", "msubsup": "{{{}}}_{{{}}}^{{{}}}", "mfrac": "\\frac{{{}}}{{{}}}",
    "mover": "{{{}}}^{{{}}}", "munder": "{{{}}}_{{{}}}", "munderover": "{{{}}}_{{{}}}^{{{}}}",
    "mroot": "\\sqrt[{1}]{{{0}}}",
}  # fmt: skip
_JOINTS = {"mtable": " \\\\ ", "mtr": " & "}
_NEEDLESS_BRACES = re.compile(r"(?:(?<=[\^_])|^)\{(\w)\}")
_MAX_DEPTH = 50


def keep_tex_scripts(root: Element) -> None:
    """Makes `math` elements of MathJax's scripts, before scripts are thrown away."""
    for script in list(root.iter("script")):
        kind = script.get("type", "")
        if kind.startswith("math/tex"):
            script.tag = "math"
            script.set("display", "block" if "display" in kind else "inline")
            for sibling in script.itersiblings(preceding=True):
                if not _RENDERED.search(sibling.get("class", "")):
                    break
                erase(sibling)


def formula(element: Element) -> tuple[str, bool] | None:
    """The TeX of a `math` element or of a wrapper of one formula, and whether it stands on a line of its own."""
    if holds(element, "p", "li", "table", *HEADINGS):  # a text about maths
        return None
    found = list(islice(element.iter("math"), 2))
    if len(found) == 1 and (found[0] is element or not (element.text or "").strip()):
        return _tex(found[0]), found[0].get("display") == "block" or element.get("display") == "true"
    if element.tag == "img":
        return (element.get("alt"), False) if element.get("alt") else None
    text = text_of(element)
    number = next((text_of(part) for part in element if part.get("class") == "eqno"), "")
    if match := _DELIMITED.fullmatch(text.removeprefix(number).strip()):
        tag = f" \\tag{{{number.strip('()¶# ')}}}" if number else ""
        return match[match.lastindex or 0] + tag, match.lastindex not in (1, 4)
    picture = next(element.iter("img"), None)
    return (
        (picture.get("alt"), element.tag == "div") if picture is not None and picture.get("alt") and not text else None
    )


def _tex(math: Element) -> str:
    for annotation in math.iter("annotation"):
        if "tex" in annotation.get("encoding", "").lower():
            return raw_text(annotation)
    return math.get("alttext") or _from_mathml(math, 0)


def _from_mathml(element: Element, depth: int) -> str:
    if not len(element) or depth > _MAX_DEPTH:
        return text_of(element)
    parts = [_from_mathml(child, depth + 1) for child in element if not child.tag.startswith("annotation")]
    pattern = _PATTERNS.get(element.tag)
    if pattern and len(parts) == (3 if element.tag in ("msubsup", "munderover") else 2):
        return _NEEDLESS_BRACES.sub(r"\1", pattern.format(*parts))
    joined = _JOINTS.get(element.tag, "").join(parts)
    if element.tag == "mtable":
        return f"\\begin{{matrix}} {joined} \\end{{matrix}}"
    return f"\\sqrt{{{joined}}}" if element.tag == "msqrt" else joined

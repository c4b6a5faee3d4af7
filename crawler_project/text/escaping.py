"""Turns crawled text into Markdown that shows it and does nothing else."""

import re
from urllib.parse import quote

from crawler_project.web.patterns import lazy

# Terminal escapes, overrides that reorder a line, soft hyphens that split words, and what cannot be encoded.
_CONTROL = "\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff"
_CONTROLS = re.compile(f"[{_CONTROL}]")
_LINE_END = re.compile("\r\n?|[\x0b\x0c\u2028\u2029]")
needs_care = re.compile(rf"[{_CONTROL}<\\\[\]*_`~&]").search
# Only what would act as markup: escaping every special character would spoil the reading.
# The text may continue in another piece, so a character at either end is escaped if any neighbour could activate it.
_ACTIVE = re.compile(
    r"""(?=[<\\(\]`*_~&]) (?:                    # a quick test, before the slow ones
    <(?![\s\d=]) | <(?=[^\s<>@]{1,64}@)      # a tag or an autolink
    | \\(?![^\W_]| [ ]\S)                        # an escape or a line break
    | (?<=\])\( | \](?=\Z|:)                     # a link or its definition
    | ` | (?<!\s)\* | \*(?!\s) | (?<![^\W_])_ | _(?![^\W_]) | (?<=~)~ | ~(?=~|\Z)
    | &(?=\#?\w+;|\#?\w*\Z) )                    # a character reference""",
    re.X,
)
_ACTIVE_IN_LINK = lazy(r"[\[\]]|" + _ACTIVE.pattern, re.X)
_BLOCK_START = re.compile(r"\d{1,9}(?=[.)](?: |\Z))|(?=\#{1,6}(?: |\Z)|>|[-+*](?: |\Z)|[-=:| ]+\Z)")
_BACKTICKS = re.compile("`+")
_UNSAFE_IN_URL = re.compile(r"[ ()<>\\`|\"\[\]]")
_ESCAPED_IN_URL = re.compile("%(28|29|5B|5C|5D|60|7C)")
_ACTIVE_IN_TEX = re.compile(r"<(?=\S)|\](?=[(:])")
_ORDINAL = re.compile("st|nd|rd|th|er|re|e|[®™©ºª°*†‡]+|\\[.*\\]")
_FIGURES = "0123456789+-−=()"
_SCRIPTS = {
    "sub": ("_", str.maketrans(_FIGURES, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")),
    "sup": ("^", str.maketrans(_FIGURES, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")),
}


def without_controls(text: str) -> str:
    return text if text.isprintable() else _CONTROLS.sub("", text)


def one_line(text: str) -> str:
    return " ".join(without_controls(text).split())


def lines_of(text: str) -> list[str]:
    return without_controls(_LINE_END.sub("\n", text)).split("\n")


def escaped(text: str, *, in_link: bool = False) -> str:
    """`text` must be free of controls."""
    return (_ACTIVE_IN_LINK if in_link else _ACTIVE).sub(lambda match: "\\" + match[0], text)


def escaped_start(line: str) -> str:
    """Keeps a line of a paragraph from starting a heading, list, quotation, rule or table."""
    match = None if line[0].isalpha() else _BLOCK_START.match(line)
    return f"{match[0]}\\{line[match.end() :]}" if match else line


def is_raised_for_looks(text: str) -> bool:
    """Whether a superscript reads as well on the line, as in 1st."""
    return bool(_ORDINAL.fullmatch(text))


def scripted(tag: str, text: str) -> str:
    """A subscript or a superscript in plain text."""
    sign, figures = _SCRIPTS[tag]
    return sign + text if text.strip(_FIGURES) else text.translate(figures)


def code_span(code: str) -> str:
    if "`" not in code:
        return f"`{code}`"
    fence = _fence(code, 1)
    return f"{fence} {code} {fence}"


def fenced(lines: list[str], language: str) -> list[str]:
    fence = _fence("\n".join(lines), 3)
    return [fence + language, *lines, fence]


def _fence(code: str, shortest: int) -> str:
    return "`" * max(shortest, 1 + max(map(len, _BACKTICKS.findall(code)), default=0))


def destination(url: str) -> str:
    if not _UNSAFE_IN_URL.search(url):
        return url
    host_end = url.find("/", 8) + 1 if "://[" in url[:9] else 0  # the brackets of an IPv6 address stay
    return url[:host_end] + _UNSAFE_IN_URL.sub(lambda match: quote(match[0]), url[host_end:])


def inert_tex(tex: str) -> str:
    """Adds spaces, which TeX ignores, so that a viewer without maths support sees no tags or links in a formula."""
    return _ACTIVE_IN_TEX.sub(lambda match: match[0] + " ", one_line(tex).replace("`", "'"))


def unescaped_destination(url: str) -> str:
    """Undoes what `destination` may have done to a resolved URL."""
    return _ESCAPED_IN_URL.sub(lambda match: chr(int(match[1], 16)), url)

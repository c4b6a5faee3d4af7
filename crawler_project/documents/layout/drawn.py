"""The words and straight lines of a page, from PDFium's raw API. pypdfium2's wrappers take several times as long."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from ctypes import c_float, c_int
from itertools import groupby, islice, repeat
from typing import Any, NamedTuple

from pypdfium2 import PdfMatrix, raw

from crawler_project.documents.layout.spans import HYPHEN, RIGHT_TO_LEFT, Span, joined
from crawler_project.documents.lines import is_wide

_WORD = re.compile(rf"[^\s\0{HYPHEN}]+{HYPHEN}?")
_MAX_STROKES = 4000  # of a page; one with more is a drawing
_MAX_NESTING = 4
_TWO_LINES = 1.8  # line heights; a taller "word" is characters that stand one below the other
_THIN = 1.5  # points
_SHORTEST = 4  # points; a shorter stroke is not a rule


class Rule(NamedTuple):
    """A horizontal or vertical line."""

    at: float
    start: float
    end: float


class Drawn(NamedTuple):
    """The page is turned so that most of its text is upright."""

    words: list[Span]
    askew: str  # the other text, such as a stamp along the edge or vertical Chinese
    horizontal: list[Rule]
    vertical: list[Rule]
    height: float


def drawn_on(page: Any, characters: Any) -> Drawn:
    by_angle = _words(characters.raw)
    angle = max((0, 90, 180, 270), key=lambda angle: len(by_angle[angle]))
    turn = PdfMatrix().rotate(angle, ccw=True).scale(1, -1)
    left, top, _, bottom = turn.on_rect(*page.get_bbox())
    turn = turn.translate(-left, -top)
    a, b, c, d, e, f = turn.get()
    words: list[Span] = []
    askew = [word for other in by_angle if other != angle for word in by_angle[other]]
    for word in by_angle[angle]:
        x0, x1 = a * word.left + c * word.top + e, a * word.right + c * word.bottom + e
        y0, y1 = b * word.left + d * word.top + f, b * word.right + d * word.bottom + f
        word.left, word.right = (x0, x1) if x0 < x1 else (x1, x0)
        word.top, word.bottom = (y0, max(y1, y0 + 1)) if y0 < y1 else (y1, max(y0, y1 + 1))
        (words if math.isfinite(x0 + x1 + y0 + y1) else askew).append(word)
    aside = joined(word.text for word in sorted(askew, key=lambda word: word.order))
    return Drawn(words, aside, *_rules(page.raw, turn), bottom - top)


def _words(characters: Any) -> dict[int | None, list[Span]]:
    """By the angle at which they are written, which is None for those that run down the page."""
    count = raw.FPDFText_CountChars(characters)
    # The page's text as one string would lack some characters, so its indexes would not be theirs.
    codes = map(raw.FPDFText_GetUnicode, repeat(characters), range(count))
    text = "".join([chr(code) if code < 0x110000 else "\ufffd" for code in codes])
    found: dict[int | None, list[Span]] = defaultdict(list)
    for match in _WORD.finditer(text):
        start, end = match.span()
        angle = round(math.degrees(raw.FPDFText_GetCharAngle(characters, start))) % 360
        word, lines = _word(characters, text, start, end, angle)
        if lines < _TWO_LINES:
            found[angle].append(word)
        elif end - start > 2 and lines < 1.2 * (end - start) and is_wide(text[start]):
            found[None].append(word)
        else:  # PDFium puts nothing between single characters that stand one below the other
            found[0] += (_word(characters, text, at, at + 1, 0)[0] for at in range(start, end))
    return found


def _word(characters: Any, text: str, start: int, end: int, angle: int) -> tuple[Span, float]:
    """The word in PDF coordinates, and how many lines it covers if it is upright."""
    first, last, word = raw.FS_RECTF(), raw.FS_RECTF(), text[start:end]
    raw.FPDFText_GetLooseCharBox(characters, start, first)
    raw.FPDFText_GetLooseCharBox(characters, end - 1, last)
    if not word.isascii() and RIGHT_TO_LEFT.search(word):
        word = _with_ligatures_turned(characters, text, range(start, end))
    if not word.isprintable():  # a rare character comes as two surrogates
        word = word.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    left, right = min(first.left, last.left), max(first.right, last.right)
    if angle:
        return Span(word, left, max(first.top, last.top), right, min(first.bottom, last.bottom), start), 1
    lines = 1 + (first.bottom - last.bottom) / max(1, first.top - first.bottom, last.top - last.bottom)
    return Span(word, left, first.top, right, first.bottom, start), lines if last.left < first.right else 1


def _with_ligatures_turned(characters: Any, text: str, places: range) -> str:
    """PDFium reverses a word that runs to the left, and with it the letters of one glyph, which were in order."""

    def glyph(place: int) -> tuple[float, float, float, float]:
        raw.FPDFText_GetLooseCharBox(characters, place, box := raw.FS_RECTF())
        return box.left, box.right, box.top, box.bottom

    glyphs = ("".join(text[place] for place in same) for _, same in groupby(places, glyph))
    return "".join(
        letters[::-1] if letters.isalpha() and RIGHT_TO_LEFT.match(letters) else letters for letters in glyphs
    )


def _rules(page: Any, turn: Any) -> tuple[list[Rule], list[Rule]]:
    objects = map(raw.FPDFPage_GetObject, repeat(page), range(raw.FPDFPage_CountObjects(page)))
    strokes = list(islice(_strokes(objects, turn, 0), _MAX_STROKES + 1))
    horizontal, vertical = [], []
    for x0, y0, x1, y1 in strokes if len(strokes) <= _MAX_STROKES else ():
        if abs(y1 - y0) < _THIN and abs(x1 - x0) > _SHORTEST:
            horizontal.append(Rule(y0, min(x0, x1), max(x0, x1)))
        elif abs(x1 - x0) < _THIN and abs(y1 - y0) > _SHORTEST:
            vertical.append(Rule(x0, min(y0, y1), max(y0, y1)))
    return horizontal, vertical


def _strokes(objects: Iterator[Any], outer: Any, depth: int) -> Iterator[tuple[float, float, float, float]]:
    for item in objects:
        kind = raw.FPDFPageObj_GetType(item)
        if kind == raw.FPDF_PAGEOBJ_PATH and _is_line(item):
            yield from _path(item, _placed(item, outer))
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _MAX_NESTING:
            inner = map(raw.FPDFFormObj_GetObject, repeat(item), range(raw.FPDFFormObj_CountObjects(item)))
            yield from _strokes(inner, _placed(item, outer), depth + 1)


def _is_line(path: Any) -> bool:
    """A filled area is a background, unless it is thin."""
    filled, stroked = c_int(), c_int()
    raw.FPDFPath_GetDrawMode(path, filled, stroked)
    left, bottom, right, top = c_float(), c_float(), c_float(), c_float()
    raw.FPDFPageObj_GetBounds(path, left, bottom, right, top)
    return bool(stroked.value) or min(right.value - left.value, top.value - bottom.value) < 2 * _THIN


def _placed(item: Any, outer: Any) -> Any:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(item, matrix)
    return PdfMatrix.from_raw(matrix).multiply(outer)


def _path(path: Any, matrix: Any) -> Iterator[tuple[float, float, float, float]]:
    """A curve or a move gives a stroke of no length, which counts towards the limit."""
    x, y, before = c_float(), c_float(), (0.0, 0.0)
    for number in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, number)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        point = matrix.on_point(x.value, y.value)
        yield *(before if raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO else point), *point
        before = point

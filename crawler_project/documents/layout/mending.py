"""Prepares a page, so that PDFium's text has all that a reader sees on it."""

from collections.abc import Iterator
from ctypes import c_float
from itertools import repeat
from typing import Any

from pypdfium2 import raw

_MAX_NESTING = 4
_NO_WIDTH = 0.01  # points


def has_entries(page: Any) -> bool:
    """Whether it has the fields of a form, or text that was typed on it."""
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        raw.FPDFPage_CloseAnnot(annotation)
        if kind in (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT):
            return True
    return False


def widen_unseen(page: Any) -> None:
    """PDFium passes over text of no width, which a lone character is if no font has it. An outline gives it one."""
    left, bottom, right, top = c_float(), c_float(), c_float(), c_float()
    for text in _texts(map(raw.FPDFPage_GetObject, repeat(page.raw), range(raw.FPDFPage_CountObjects(page)))):
        raw.FPDFPageObj_GetBounds(text, left, bottom, right, top)
        if right.value - left.value < _NO_WIDTH and not raw.FPDFFont_GetIsEmbedded(raw.FPDFTextObj_GetFont(text)):
            raw.FPDFTextObj_SetTextRenderMode(text, raw.FPDF_TEXTRENDERMODE_STROKE)
            raw.FPDFPageObj_SetStrokeWidth(text, 1)
            raw.FPDFPageObj_Transform(text, 1, 0, 0, 1, 0, 0)  # which measures it again


def _texts(objects: Iterator[Any], depth: int = 0) -> Iterator[Any]:
    for item in objects:
        if (kind := raw.FPDFPageObj_GetType(item)) == raw.FPDF_PAGEOBJ_TEXT:
            yield item
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _MAX_NESTING:
            inner = map(raw.FPDFFormObj_GetObject, repeat(item), range(raw.FPDFFormObj_CountObjects(item)))
            yield from _texts(inner, depth + 1)

"""The language of a whole site, which a book and a ZIM file must name."""

import re
from collections import Counter

from crawler_project.text.model import MainText

_HAN = re.compile("[\u4e00-\u9fff]")
_WELL_FORMED = re.compile(r"[a-zA-Z]{2,3}(?:-[a-zA-Z]{4})?(?:-(?:[a-zA-Z]{2}|\d{3}))?")


def language_of(text: MainText) -> str:
    """What the page states. Else Chinese if it looks so, or English."""
    if text.language and _WELL_FORMED.fullmatch(text.language):
        return text.language
    start = text.text[:1000]
    return "zh" if len(_HAN.findall(start)) * 5 > len(start) else "en"


def commonest(languages: Counter[str]) -> str:
    return max(languages, key=languages.__getitem__, default="en")

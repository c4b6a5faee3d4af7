"""Chooses a page's language by the browser's. The catalogues of messages are the `.po` files in `locales`."""

from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO

import polib
from flask import request

from crawler_project.export.templates import read_static
from crawler_project.web.language import translations

_CATALOGUES = {"en": None, "zh": "zh_CN"}  # the first is for a browser that knows none of them


def use_the_browsers_language() -> None:
    accepted = (tag.lower().replace("_", "-").partition("-")[0] for tag, weight in request.accept_languages if weight)
    translations.set(_translations(_CATALOGUES[next(filter(_CATALOGUES.__contains__, accepted), "en")]))


@cache
def _translations(name: str | None) -> NullTranslations:
    if not name:
        return NullTranslations()
    return GNUTranslations(BytesIO(polib.pofile(read_static(__package__, f"locales/{name}.po")).to_binary()))

"""Turns CSS selectors into XPath, with parsel's `::text` and `::attr()` and jsoup's `[^prefix]`."""

import re
from typing import Any

from cssselect import SelectorError
from parsel.csstranslator import HTMLTranslator

_STRING_OR_PREFIX = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\[\s*\^\s*([\w:.-]+)\s*\]""")
_STRING_OR_BARE_VALUE = re.compile(
    r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|(\[\s*[\w:-]+\s*[~|^$*!]?=)\s*([^\]"'\\]*?)(\s+[iI])?\s*\]"""
)
_PREFIX_MARK = "attribute-name-starts-with"


class _Translator(HTMLTranslator):
    def xpath_attrib(self, selector: Any) -> Any:
        if selector.attrib != _PREFIX_MARK:
            return super().xpath_attrib(selector)
        prefix = self.xpath_literal(selector.value.value.lower())
        return self.xpath(selector.selector).add_condition(f"@*[starts-with(name(), {prefix})]")


def css_to_xpath(css: str) -> str:
    """Raises ValueError."""
    try:
        return _Translator().css_to_xpath(_standard_css(css))
    except SelectorError as error:
        raise ValueError(str(error)) from None


def _standard_css(css: str) -> str:
    """Rewrites what jsoup allows and CSS does not: `[^data-]`, and bare values such as `[href$=.pdf]`."""
    css = _STRING_OR_BARE_VALUE.sub(lambda match: match[1] or f'{match[2]}"{match[3]}"{match[4] or ""}]', css)
    return _STRING_OR_PREFIX.sub(lambda match: match[1] or f'[{_PREFIX_MARK}="{match[2]}"]', css)

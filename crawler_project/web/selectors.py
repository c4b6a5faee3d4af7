"""Users' selectors: CSS with `::text`, `::attr()` and jsoup's `[^prefix]`, or XPath. parsel runs them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cssselect import SelectorError
from parsel import Selector
from parsel.csstranslator import HTMLTranslator

from crawler_project.web.text import printable

_XPATH_START = re.compile(r"\.{0,2}/|\(|[\w-]+::(?!text\b|attr\()|[a-z][\w:-]*\(|\.$")
_CSS_FUNCTION_START = re.compile(r"[\w-]+::?(?:not|is|has|where|contains|attr|nth-[\w-]+|lang)\(")
_STRING_OR_PREFIX = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\[\s*\^\s*([\w:.-]+)\s*\]""")
_STRING_OR_BARE_VALUE = re.compile(
    r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|(\[\s*[\w:-]+\s*[~|^$*!]?=)\s*([^\]"'\\]*?)\s*\]"""
)
_PREFIX_MARK = "attribute-name-starts-with"


class _Translator(HTMLTranslator):
    def xpath_attrib(self, selector: Any) -> Any:
        if selector.attrib != _PREFIX_MARK:
            return super().xpath_attrib(selector)
        prefix = self.xpath_literal(selector.value.value.lower())
        return self.xpath(selector.selector).add_condition(f"@*[starts-with(name(), {prefix})]")


@dataclass(frozen=True)
class Query:
    xpath: str

    def matches(self, page: Selector) -> list[str]:
        return page.xpath(self.xpath).getall()


def compile_selector(source: str) -> Query:
    """XPath starts with `/`, `./`, `(`, an axis or a function; `css:` or `xpath:` says which. Raises ValueError."""
    text = source.strip()
    kind, _, rest = text.partition(":")
    if kind in ("css", "xpath") and not rest.startswith(":"):
        text = rest.strip()
    else:
        kind = "xpath" if _XPATH_START.match(text) and not _CSS_FUNCTION_START.match(text) else "css"
    try:
        query = Query(text if kind == "xpath" else _Translator().css_to_xpath(_standard_css(text)))
        query.matches(Selector(text="<p></p>"))
    except (SelectorError, ValueError, RecursionError) as error:
        name = "XPath" if kind == "xpath" else "CSS"
        raise ValueError(printable(f"'{source}' is not valid {name}: {str(error).rstrip('.')}")) from None
    return query


def _standard_css(css: str) -> str:
    """Rewrites what jsoup allows and CSS does not: `[^data-]`, and bare values such as `[href$=.pdf]`."""
    css = _STRING_OR_BARE_VALUE.sub(lambda match: match[1] or f'{match[2]}"{match[3]}"]', css)
    return _STRING_OR_PREFIX.sub(lambda match: match[1] or f'[{_PREFIX_MARK}="{match[2]}"]', css)


def compile_fields(selectors: Mapping[str, Any]) -> dict[str, Query]:
    queries = {}
    for name, source in selectors.items():
        try:
            if not isinstance(source, str):
                raise ValueError("expected a selector as text")
            queries[name] = compile_selector(source)
        except ValueError as error:
            raise ValueError(f"field '{printable(name)}': {error}") from None
    return queries


def parse_page(html: str, url: str | None = None) -> Selector:
    # libxml2 drops what follows these end tags; browsers keep it.
    return Selector(text=re.sub(r"(?i)</(?:body|html)\s*>", "", html) or " ", type="html", base_url=url)


def extract(queries: Mapping[str, Query], html: str, url: str | None = None) -> dict[str, list[str]]:
    page = parse_page(html, url)
    return {name: query.matches(page) for name, query in queries.items()}

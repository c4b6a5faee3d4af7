"""Users' selectors: CSS with `::text`, `::attr()` and jsoup's `[^prefix]`, or XPath. parsel runs them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cssselect import SelectorError
from lxml.html import HTMLParser
from parsel import Selector
from parsel.csstranslator import HTMLTranslator

from crawler_project.web.markup import parse
from crawler_project.web.text import printable

MAX_SELECTED = 20_000_000  # bytes of a page; its tree takes some thirty times as much
NAMESPACES = {"re": "http://exslt.org/regular-expressions", "set": "http://exslt.org/sets"}  # as in parsel
_AXIS = "(?:descendant|ancestor)(?:-or-self)?|(?:following|preceding)(?:-sibling)?|child|parent|self"
_XPATH_START = re.compile(rf"\.{{0,2}}/|[(@]|(?:{_AXIS})::|(?:re:|set:)?[a-z-]+\(|\.\.?$")
_ENDS_IN_TEXT = re.compile(r"(?:@[\w:*-]+|text\(\))\s*$")
_XPATH_PART = re.compile(r"""["][^"]*"|'[^']*'|(?P<name>[\w:.-]+\s*)?(?P<open>\()|(?P<predicate>\[)|(?P<close>[])])""")
_XPATH_OPERATORS = ("and", "or", "div", "mod")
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


@dataclass(frozen=True)
class Query:
    xpath: str

    def matches(self, page: Selector) -> list[str]:
        return page.xpath(self.xpath).getall()

    @property
    def gives_elements(self) -> bool:
        """False if it plainly gives text or a number."""
        result = Selector(text="<p></p>").root.xpath(self.xpath, namespaces=NAMESPACES)
        return isinstance(result, list) and not _ENDS_IN_TEXT.search(self.xpath)


def compile_selector(source: str) -> Query:
    """XPath starts with `/`, `./`, `(`, `@`, an axis or a function, or with `xpath:`. Raises ValueError."""
    text = source.strip()
    kind, _, rest = text.partition(":")
    if kind in ("css", "xpath") and not rest.startswith(":"):
        text = rest.strip()
    else:
        kind = "xpath" if _XPATH_START.match(text) else "css"
    try:
        query = Query(text if kind == "xpath" else _Translator().css_to_xpath(_standard_css(text)))
        _try_out(query.xpath)
    except (SelectorError, ValueError, TypeError, RecursionError, re.error) as error:
        name = "XPath" if kind == "xpath" else "CSS"
        cause = str(error).removeprefix("XPath error: ").rstrip(".")
        hint = "; XPath starts with / or xpath:" if kind == "css" and re.search("[/@]", text) else ""
        raise ValueError(printable(f"'{source}' is not valid {name}: {cause}{hint}")) from None
    return query


def _try_out(xpath: str) -> None:
    """libxml2 finds an unknown function or a missing argument only when it gets there, so each part runs alone."""
    sample, starts = Selector(text="<p></p>"), []
    sample.xpath(xpath)
    for match in _XPATH_PART.finditer(xpath):
        if match["predicate"]:
            starts.append(match.start())
        elif match["open"]:
            starts.append(match.start("open" if (match["name"] or "").strip() in _XPATH_OPERATORS else 0))
        elif match["close"] and starts:
            part = xpath[starts.pop() : match.end()]
            sample.xpath(f"//p{part}" if part.startswith("[") else f"//p[{part}]")


def _standard_css(css: str) -> str:
    """Rewrites what jsoup allows and CSS does not: `[^data-]`, and bare values such as `[href$=.pdf]`."""
    css = _STRING_OR_BARE_VALUE.sub(lambda match: match[1] or f'{match[2]}"{match[3]}"{match[4] or ""}]', css)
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
    return Selector(root=parse(html, url, parser=HTMLParser).root, type="html")


def parse_tree(html: str) -> Any:
    """The tree of `parse_page` as plain lxml elements, which are much quicker to walk."""
    return parse(html).root


def extract(queries: Mapping[str, Query], html: str, url: str | None = None) -> dict[str, list[str]]:
    page = parse_page(html, url)
    return {name: query.matches(page) for name, query in queries.items()}

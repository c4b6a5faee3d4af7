"""Users' selectors: CSS with `::text`, `::attr()` and jsoup's `[^prefix]`, or XPath.

parsel runs them. It is imported only then, since it would add a quarter to the time of a short command.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from crawler_project.web.markup import parse
from crawler_project.web.text import printable

if TYPE_CHECKING:
    from parsel import Selector

MAX_SELECTED = 20_000_000  # bytes of a page; its tree takes some thirty times as much
NAMESPACES = {"re": "http://exslt.org/regular-expressions", "set": "http://exslt.org/sets"}  # as in parsel
_AXIS = "(?:descendant|ancestor)(?:-or-self)?|(?:following|preceding)(?:-sibling)?|child|parent|self"
_XPATH_START = re.compile(rf"\.{{0,2}}/|[(@]|(?:{_AXIS})::|(?:re:|set:)?[a-z-]+\(|\.\.?$")
_ENDS_IN_TEXT = re.compile(r"(?:@[\w:*-]+|text\(\))\s*$")
_XPATH_PART = re.compile(r"""["][^"]*"|'[^']*'|(?P<name>[\w:.-]+\s*)?(?P<open>\()|(?P<predicate>\[)|(?P<close>[])])""")
_XPATH_OPERATORS = ("and", "or", "div", "mod")


@dataclass(frozen=True)
class Query:
    xpath: str

    def matches(self, page: "Selector") -> list[str]:
        return page.xpath(self.xpath).getall()

    @property
    def gives_elements(self) -> bool:
        """False if it plainly gives text or a number."""
        result = parse_page("<p></p>").root.xpath(self.xpath, namespaces=NAMESPACES)
        return isinstance(result, list) and not _ENDS_IN_TEXT.search(self.xpath)


def compile_selector(source: str) -> Query:
    """XPath starts with `/`, `./`, `(`, `@`, an axis or a function, or with `xpath:`. Raises ValueError."""
    from crawler_project.web.css_selectors import css_to_xpath

    text = source.strip()
    kind, _, rest = text.partition(":")
    if kind in ("css", "xpath") and not rest.startswith(":"):
        text = rest.strip()
    else:
        kind = "xpath" if _XPATH_START.match(text) else "css"
    try:
        query = Query(text if kind == "xpath" else css_to_xpath(text))
        _try_out(query.xpath)
    except (ValueError, TypeError, RecursionError, re.error) as error:
        name = "XPath" if kind == "xpath" else "CSS"
        cause = str(error).removeprefix("XPath error: ").rstrip(".")
        hint = "; XPath starts with / or xpath:" if kind == "css" and re.search("[/@]", text) else ""
        raise ValueError(printable(f"'{source}' is not valid {name}: {cause}{hint}")) from None
    return query


def _try_out(xpath: str) -> None:
    """libxml2 finds an unknown function or a missing argument only when it gets there, so each part runs alone."""
    sample, starts = parse_page("<p></p>"), []
    sample.xpath(xpath)
    for match in _XPATH_PART.finditer(xpath):
        if match["predicate"]:
            starts.append(match.start())
        elif match["open"]:
            starts.append(match.start("open" if (match["name"] or "").strip() in _XPATH_OPERATORS else 0))
        elif match["close"] and starts:
            part = xpath[starts.pop() : match.end()]
            sample.xpath(f"//p{part}" if part.startswith("[") else f"//p[{part}]")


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


def parse_page(html: str, url: str | None = None) -> "Selector":
    from lxml.html import HTMLParser
    from parsel import Selector

    return Selector(root=parse(html, url, parser=HTMLParser).root, type="html")


def parse_tree(html: str) -> Any:
    """The tree of `parse_page` as plain lxml elements, which are much quicker to walk."""
    return parse(html).root


def extract(queries: Mapping[str, Query], html: str, url: str | None = None) -> dict[str, list[str]]:
    page = parse_page(html, url)
    return {name: query.matches(page) for name, query in queries.items()}

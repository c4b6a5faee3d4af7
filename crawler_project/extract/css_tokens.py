"""The URLs that a style sheet loads, found with a CSS tokenizer."""

import re
from collections.abc import Iterator
from typing import Any

import tinycss2

# Most style attributes and many sheets name no URL, and tokenizing is slow.
_MAY_HOLD_URL = re.compile(r"url\(|@import|image-set\(|src\(|\\", re.I)
# Whole rules with no URL, string, comment or escape: most of any sheet. Cutting them changes no other token.
_PLAIN = r"""(?:[^"'\\/{}@uU]++|[uU](?![rR][lL]\())*+"""
_PLAIN_RULES = re.compile(rf"\}}(?:{_PLAIN}\{{{_PLAIN}\}})++")
_HOLD_STRING_URLS = ("url", "src", "image-set", "-webkit-image-set")
_NAME_NO_RESOURCE = ("namespace", "document", "-moz-document", "supports")
_LONG_NUMBER = re.compile(r"(?<![0-9])[0-9]{640,}")


# The tokenizer takes over a second and 40 MB for each million characters.
MAX_PARSED = 5_000_000
_PLAIN_URL = re.compile(
    r"""/\*.*?(?:\*/|\Z)|(?:url\(\s*+|@import\s*+(?=["']))(["']?)([^"'()\\\s]{1,4096})""", re.I | re.S
)


def plain_url_spans(css: str) -> Iterator[tuple[int, int]]:
    """For a sheet over MAX_PARSED: where its simple `url()`s and imports lie."""
    return (match.span(2) for match in _PLAIN_URL.finditer(css) if match[2])


def css_urls(css: str) -> list[str]:
    if len(css) > MAX_PARSED:
        return list(dict.fromkeys(css[start:end] for start, end in plain_url_spans(css)))
    return [token.value for token in url_tokens(_PLAIN_RULES.sub("}", css)) if token.value.strip()]


def _tokens(css: str) -> Any:
    try:
        return tinycss2.parse_component_value_list(css, skip_comments=True)
    except ValueError:  # Python refuses an integer of thousands of digits; as a name it keeps every token's place
        named = _LONG_NUMBER.sub(lambda digits: "n" * len(digits[0]), css)
        return tinycss2.parse_component_value_list(named, skip_comments=True)


def url_tokens(css: str) -> Iterator[Any]:
    """tinycss2's URL and string tokens that name a resource, in no particular order."""
    if not _MAY_HOLD_URL.search(css):
        return
    # A stack, since blocks may nest deeper than Python recurses.
    blocks = [(_tokens(css), False)]
    while blocks:
        tokens, strings_are_urls = blocks.pop()
        at_rule, first = "", False
        for token in tokens:
            kind = token.type
            if kind == "whitespace":
                continue
            if kind == "at-keyword":
                at_rule, first = token.lower_value, True
                continue
            if kind == "{} block":
                at_rule = ""
                blocks.append((token.content, False))
            elif kind == "literal" and token.value == ";":
                at_rule = ""
            elif at_rule in _NAME_NO_RESOURCE:
                pass
            elif kind == "url" or (kind == "string" and (strings_are_urls or (first and at_rule == "import"))):
                yield token
            elif kind == "function":
                blocks.append((token.arguments, token.lower_name in _HOLD_STRING_URLS))
            first = False

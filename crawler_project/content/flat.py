"""For markup that overruns the parser, which compares each stray end tag with every open element."""

import re

_END_TAG = re.compile(
    rb"(<!--.*?(?:-->|\Z)|<(script|style|textarea|title|iframe|noframes|noembed|xmp)\b.*?(?:</\2|\Z))|</[a-z][^<>]*+>?",
    re.I | re.S,
)


def without_end_tags(markup: bytes) -> bytes:
    """Those that end raw text stay, so every link is still found. A link's text may run on."""
    return _END_TAG.sub(rb"\1", markup)

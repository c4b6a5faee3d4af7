"""Plain text files."""

import re
from collections.abc import Iterator
from html import escape

from crawler_project.documents.lines import unwrapped
from crawler_project.documents.markup import from_pieces
from crawler_project.documents.source import Document
from crawler_project.text.escaping import lines_of
from crawler_project.text.model import MainText

_BLOCK = re.compile(r"(?:^.*\S.*(?:\n|\Z)){1,1000}", re.M)
_ALIGNED = re.compile(r"\S(?: {3,}|\t)\S")


def read(source: Document) -> MainText:
    return from_pieces(_blocks("\n".join(map(str.rstrip, lines_of(source.text())))), source.url)


def _blocks(text: str) -> Iterator[str]:
    for block in map(re.Match.group, _BLOCK.finditer(text)):
        lines = block.splitlines()
        indents = {len(line) - len(line.lstrip(" \t")) for line in lines[1:]}
        if len(indents) > 1 or _ALIGNED.search(block):  # its layout means something
            yield f"<pre>{escape(block)}</pre>"
        else:
            yield "<p>" + "<br>".join(map(escape, unwrapped(lines))) + "</p>"

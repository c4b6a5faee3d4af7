"""Markdown files. They are read and written anew, which makes links absolute and leaves no HTML in them."""

import re

from markdown_it import MarkdownIt

from crawler_project.documents import plain
from crawler_project.documents.markup import from_html
from crawler_project.documents.source import Document
from crawler_project.text.model import MainText

_MAX_PARSED = 2_000_000  # characters; a longer file is read as plain text
_FRONT_MATTER = re.compile(r"---\r?\n(\w+:.{0,10000}?\n)---\r?\n", re.S)
_FACT = re.compile(r"""^(title|language|description|author|date): *["']?([^>|\s].*?)["']?\r?$""", re.M)


def read(source: Document) -> MainText:
    text = source.text()
    if len(text) > _MAX_PARSED:
        return plain.read(source)
    front = _FRONT_MATTER.match(text)
    facts = dict(_FACT.findall(front[1])) if front else {}
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text[front.end() if front else 0 :])
    return from_html(html, source.url, **facts)

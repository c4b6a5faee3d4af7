"""The links of a main text, as lines to compare."""

from collections.abc import Iterator

from markdown_it import MarkdownIt

from crawler_project.web.text import printable, shown_url
from crawler_project.web.urls import WEB, Identity

_MARKDOWN = MarkdownIt("commonmark", {"maxNesting": 100})


def link_lines(markdown: str, identity: Identity) -> str:
    """A line for each link: `text <URL>`. Tracking and session parameters are left out, as the crawl leaves them."""
    return "\n".join(dict.fromkeys(f"{text} <{_target(url, identity)}>".lstrip() for text, url in _links(markdown)))


def _links(markdown: str) -> Iterator[tuple[str, str]]:
    url, label = "", ""
    for token in (child for block in _MARKDOWN.parse(markdown) for child in block.children or ()):
        if token.type == "link_open":
            url, label = str(token.attrs["href"]), ""
        elif token.type == "link_close":
            yield printable(label), url
        else:
            label += token.content


def _target(url: str, identity: Identity) -> str:
    page, mark, fragment = url.partition("#")
    return shown_url((identity(page)[0] if page.startswith(WEB) else page) + mark + fragment)

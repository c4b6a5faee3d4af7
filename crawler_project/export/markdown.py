"""A Markdown file for each page: its URL and title, then its main content."""

import re
from pathlib import Path

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert
from html_to_markdown.exceptions import ConversionError

from crawler_project.export.destination import OutputFolder
from crawler_project.export.outcome import Exported
from crawler_project.export.rewrite import rewrite_html
from crawler_project.reading import progress
from crawler_project.search.text import Element, bare_text, main_element
from crawler_project.store.catalogue import Catalogue, Record
from crawler_project.store.copies import Copies
from crawler_project.web import urls
from crawler_project.web.encoding import decode_html
from crawler_project.web.json_text import iso_time, to_json

_OPTIONS = ConversionOptions(
    extract_metadata=False,
    compact_tables=True,
    highlight_style="none",
    inline_data_media="alt_text_only",
    preprocessing=PreprocessingOptions(enabled=False),  # `main_element` has chosen what stays
)
# What would turn text into a tag or a link. Escaping every special character would spoil the reading.
_ACTIVE = re.compile(r"<(?![\s\d=])|\\(?=[<(\\]|\Z)|(?<=\])\(|\](?=\Z|:)")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CODE = ("pre", "code", "kbd", "samp")
_LANGUAGE = re.compile(r"(?:language|lang|highlight)-(?!default|none)([\w+#]+)")
_LINKABLE = (*urls.WEB, "mailto:", "tel:", "ftp://")


def export_markdown(catalogue: Catalogue, dest: Path) -> Exported:
    folder, pages = OutputFolder(dest, catalogue.folder, "markdown"), Copies(catalogue, pages_only=True)
    names, written = set(map(_name, pages)), 0
    with folder.filling(names), progress(len(names), "Converting") as advance:
        for page in pages:
            if _name(page) in names and (body := catalogue.body(page)) is not None:
                folder.write(_name(page), _document(page, body, catalogue.plan["LAZY_ATTRIBUTES"]).encode())
                written += 1
            advance()
    return Exported(written, "page", dest, len(names) - written)


def _name(page: Record) -> str:
    """`a.html` gives `a.md`. Other endings stay, so that `a.htm` gets a name of its own."""
    name = (page.path or "").removeprefix("files/")
    stem = name.removesuffix(".html")
    return f"{name if stem.endswith(('.html', '.htm', '.xhtml')) else stem}.md"


def _document(page: Record, body: bytes, lazy: list[str]) -> str:
    # With nothing local, this makes every link absolute and brings out the lazy images.
    content_type = f"{page.content_type}; {page.header('Content-Type')}"
    html = decode_html(rewrite_html(body, page.url, content_type, lambda url: None, lazy))
    facts = {"url": page.url, "title": page.title or "", "fetched_at": iso_time(page.fetched_at)}
    front = "".join(f"{name}: {to_json(value)}\n" for name, value in facts.items()).replace("<", "\\u003c")
    return f"---\n{front}---\n\n{_CONTROLS.sub('', _markdown(html, page.url)).strip()}\n"


def _markdown(html: str, url: str) -> str:
    if (root := main_element(html)) is not None:
        _tidy_code(root)
        _tidy_links(root, url)
        _escape_text(root)
        try:
            return convert(root.html, _OPTIONS).content or ""
        except ConversionError:
            pass
    return _escaped(bare_text(html).text)


def _tidy_code(root: Element) -> None:
    """A code block holds no links, and names its language where the converter looks for it."""
    for block in list(root.query_selector_all("pre")):
        if block.query_selector("a"):
            for link in block.query_selector_all("a"):
                link.delattr("href")
        wrapper = block.parent_element and block.parent_element.parent_element
        if wrapper and not block.getattr("class") and (language := _LANGUAGE.search(wrapper.getattr("class") or "")):
            block.setattr("class", f"language-{language[1]}")


def _tidy_links(root: Element, url: str) -> None:
    for link in root.query_selector_all("a[href]"):
        href = (link.getattr("href") or "").strip()
        if href.startswith("#"):
            link.setattr("href", url + href)
        elif not href.startswith(_LINKABLE):
            link.delattr("href")
        link.delattr("title")
    for image in root.query_selector_all("img"):
        image.delattr("title")
        if not (image.getattr("src") or "").startswith((*urls.WEB, "data:")):
            image.delattr("src")


def _escape_text(root: Element) -> None:
    waiting = [root]
    while waiting:
        for node in waiting.pop().child_nodes:
            if node.tag == "#text":
                if _ACTIVE.search(text := node.text):
                    node.text = _escaped(text)
            elif node.tag not in _CODE:
                waiting.append(node)


def _escaped(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", text)

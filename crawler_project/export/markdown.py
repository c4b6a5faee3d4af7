"""A Markdown file for each page: its URL and title, then its main content."""

import logging
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert
from html_to_markdown.exceptions import ConversionError
from lxml.etree import SubElement, strip_tags
from lxml.html import HtmlElement, tostring

from crawler_project.content.extractor import Source
from crawler_project.content.page_text import bare_text, main_element
from crawler_project.content.rewrite import rewrite_html
from crawler_project.export.destination import OutputFolder
from crawler_project.export.outcome import Exported
from crawler_project.meter import Meter, no_progress
from crawler_project.search.document import MAX_BYTES
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.copies import Copies
from crawler_project.web import urls
from crawler_project.web.encoding import decode_html
from crawler_project.web.json_text import iso_time, to_json
from crawler_project.web.selectors import parse_page
from crawler_project.web.words import shown_url

logger = logging.getLogger(__name__)

_OPTIONS = ConversionOptions(
    extract_metadata=False,
    compact_tables=True,
    highlight_style="none",
    sup_symbol="^",  # or a million would read 106
    preprocessing=PreprocessingOptions(enabled=False),  # `main_element` has chosen what stays
)
# What would turn text into a tag or a link. Escaping every special character would spoil the reading.
_ACTIVE = re.compile(r"<(?![\s\d=])|\\(?=[<(\\]|\Z)|(?<=\])\(|\](?=\Z|:)")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufdd0\ufffe\uffff]")
_BACKSLASH = "\ufdd0"  # stands for one until the converter, which would double it, is done
_CODE = ("pre", "code", "kbd", "samp")
_LANGUAGE = re.compile(r"(?:language|lang|highlight)-(?!default|none)([\w+#]+)")
_ROWS = "tr | */tr"
_LINKABLE = (*urls.WEB, "mailto:", "tel:", "ftp://")


def export_markdown(catalogue: Catalogue, dest: Path, progress: Meter = no_progress) -> Exported:
    folder, pages = OutputFolder(dest, catalogue.folder, "markdown"), Copies(catalogue, pages_only=True)
    names, written = {_name(page) for page in pages if catalogue.is_intact(page)}, 0
    with folder.filling(names), progress(len(names), "Converting") as advance:
        for page in pages:
            if _name(page) in names and (body := catalogue.body(page)) is not None:
                folder.write(_name(page), _document(page, body, catalogue.plan["LAZY_ATTRIBUTES"]).encode())
                written += 1
            advance()
    return Exported(written, "page", dest, len(catalogue.damaged))


def _name(page: Record) -> str:
    """`a.html` gives `a.md`. Other endings stay, so that `a.htm` gets a name of its own."""
    name = (page.path or "").removeprefix("files/")
    stem = name.removesuffix(".html")
    return f"{name if stem.endswith(('.html', '.htm', '.xhtml')) else stem}.md"


def _document(page: Record, body: bytes, lazy: list[str]) -> str:
    facts = {"url": page.url, "title": page.title or "", "fetched_at": iso_time(page.fetched_at)}
    front = "".join(f"{name}: {to_json(value)}\n" for name, value in facts.items()).replace("<", "\\u003c")
    return f"---\n{front}---\n\n{markdown_of(Source(body, page.full_type, page.url), lazy)}\n"


def markdown_of(source: Source, lazy: list[str]) -> str:
    if len(source.body) > MAX_BYTES:
        logger.warning("%s is too large to parse, so it was read plainly.", shown_url(source.url))
        text = bare_text(decode_html(source.body, source.content_type, source.url)).text
        return _escaped(_CONTROLS.sub("", text)).replace(_BACKSLASH, "\\")
    # With nothing local, this makes every link absolute and brings out the lazy images.
    html = decode_html(rewrite_html(source.body, source.url, source.content_type, lambda url: None, lazy))
    return _CONTROLS.sub("", _markdown(html, source.url).replace(_BACKSLASH, "\\")).strip()


def _markdown(html: str, url: str) -> str:
    if (main := main_element(html)) is not None:
        # lxml edits a tree many times faster than the parser that chose it.
        root = parse_page(_CONTROLS.sub("", main.html)).root
        _unwrap_layout(root)
        _tidy_code(root)
        _tidy_links(root, url)
        _escape_text(root)
        with suppress(ConversionError):
            return convert(tostring(root, encoding="unicode"), _OPTIONS).content or ""
    return _escaped(_CONTROLS.sub("", bare_text(html).text))


def _unwrap_layout(root: HtmlElement) -> None:
    """A table that only lays out the page would squeeze all of it into one line."""
    for table in [table for table in root.iter("table") if _is_layout(table)]:
        for part in [table, *table.xpath(f"{_ROWS} | ({_ROWS})/* | thead | tbody | tfoot | caption")]:
            part.tag = "div"


def _is_layout(table: HtmlElement) -> bool:
    if table.xpath("thead | caption"):
        return False
    if table.get("role") == "presentation" or next(table.iterdescendants("table", "h1", "h2", "h3"), None) is not None:
        return True
    return not table.xpath(f"({_ROWS})/th") and bool(table.xpath(f"({_ROWS})/td[.//pre or count(.//p | .//br) > 3]"))


def _tidy_code(root: HtmlElement) -> None:
    """A code block holds no links, and names its language where the converter looks for it."""
    for block in list(root.iter("pre")):
        strip_tags(block, "a")
        wrappers = " ".join(wrapper.get("class", "") for wrapper in islice(block.iterancestors(), 2))
        if not block.get("class") and (language := _LANGUAGE.search(wrappers)):
            block.set("class", f"language-{language[1]}")
    # Sphinx sets a signature's parameters in italics, whose asterisks would mingle with those of `*args`.
    for signature in list(root.iter("dt")):
        if "sig" in signature.get("class", "").split():
            strip_tags(signature, "*")
            SubElement(signature, "code").text, signature.text = (signature.text or "").strip(), None


def _tidy_links(root: HtmlElement, url: str) -> None:
    for element in root.iter("a", "img", "iframe", "video", "audio", "source"):
        name = "href" if element.tag == "a" else "src"
        target = element.attrib.pop(name, "").strip()
        element.attrib.pop("title", None)
        if target.startswith(("#", *_LINKABLE)):
            element.set(name, url + target if target.startswith("#") else target)
        if alt := element.get("alt"):
            element.set("alt", re.sub("[<>]", "", alt))


def _escape_text(root: HtmlElement) -> None:
    code = {inner for element in root.iter(*_CODE) for inner in element.iter()}
    for element in root.iter():
        if element.text and element not in code:
            element.text = _escaped(element.text)
        if element.tail and element.getparent() not in code:
            element.tail = _escaped(element.tail)


def _escaped(text: str) -> str:
    """A line break in the source is only a space."""
    return _ACTIVE.sub(lambda match: _BACKSLASH + match[0].replace("\\", _BACKSLASH), text.replace("\n", " "))

"""EPUB books: the chapters, in reading order."""

import re
from collections.abc import Iterator
from functools import partial
from html import escape

from crawler_project.documents.archive import Archive, beside
from crawler_project.documents.source import Document, from_parts
from crawler_project.text.model import MainText, Unreadable
from crawler_project.web.encoding import decode, xml_encoding

_ENCRYPTION = "META-INF/encryption.xml"
# HTML would take XHTML's `<title/>` or `<script/>` for a start tag, and the rest of the book for its content.
_SELF_CLOSED = re.compile(r"<(?!br\b)([a-zA-Z][\w:-]*+)(\s[^<>]*)?/>")
# Of these only CDATA holds text. The others are matched so that what they hold is not taken for it.
_NOT_HTML = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<!DOCTYPE[^<>\[]*\[.{0,10000}?\]\s*>", re.S)
_OUTER = re.compile(r"</?(?:html|head|body)\b[^<>]*>")


def read(source: Document) -> MainText:
    archive = Archive(source.body)
    package = archive.xml("META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    chapters = _spine(archive, package)
    # Fonts are often listed here too, in books that anyone may read.
    locked = archive.xml(_ENCRYPTION).iter("{*}CipherReference") if _ENCRYPTION in archive else []
    if {beside("", entry.get("URI", "")) for entry in locked}.intersection(chapters):
        raise Unreadable("encrypted")
    # Without a base, the links between chapters become text: they lead nowhere outside the book.
    return from_parts(chapters, partial(_chapter, archive), "chapters", "", **archive.facts(package))


def _spine(archive: Archive, package: str) -> list[str]:
    root = archive.xml(package)
    files = {item.get("id"): item.get("href", "") for item in root.iterfind("{*}manifest/{*}item")}
    listed = (entry.get("idref", "") for entry in root.iter("{*}itemref"))
    return list(dict.fromkeys(beside(package, files.get(key, key).partition("#")[0]) for key in listed))


def _chapter(archive: Archive, name: str) -> Iterator[str]:
    body = archive.read(name)
    xml = _NOT_HTML.sub(lambda match: escape(match[1] or ""), decode(body, xml_encoding(body)))
    html = _SELF_CLOSED.sub(r"<\1\2></\1>", xml)
    yield f"<div>{_OUTER.sub('', html)}</div>"

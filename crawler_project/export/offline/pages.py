"""Keeps a page of the mirror offline: a security policy, the guard, and an end to what neither can stop."""

import html
import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from crawler_project.export.offline.scripts import guarded_script
from crawler_project.extract.attributes import refresh_targets
from crawler_project.extract.tags import Attribute, Edit, Tag, attributes, edited, start_tags, unescape, with_opening
from crawler_project.web import urls
from crawler_project.web.encoding import codec_of, decode, html_encoding

_POLICY = (
    "default-src 'self' file: data: blob: 'unsafe-inline' 'unsafe-eval'; worker-src blob:; form-action 'self' file:"
)
_OPENING = (
    '<meta http-equiv="Content-Security-Policy" content="{policy}"/><meta name="referrer" content="no-referrer"/>'
    '<meta http-equiv="x-dns-prefetch-control" content="off"/>'
    '<script src="{guard}" data-url="{url}"{rendered}></script>'
)
_NO_SCRIPTS = """<meta http-equiv="Content-Security-Policy" content="script-src 'none'"/>"""
_OF_INTEREST = re.compile(r"<(?:script|link|meta|i?frame)|location|import|href=\"\"", re.I)
_HINTS = frozenset({"dns-prefetch", "preconnect", "prefetch", "prerender", "modulepreload", "manifest"})
_SCRIPT_TYPE = re.compile(r"|module|\w+/(?:x-)?(?:java|ecma|j)script.*")
_TAKEN_OVER = ("module", "importmap", "speculationrules")  # the guard runs the first two, and nothing the third
_OUTSIDE_CSS = re.compile(r"""(url\(\s*["']?|@import\s*["'])https?:""", re.I)
_REMEMBERED = 20_000  # bytes; shorter scripts are cached, since a site repeats them on every page
_NOTE = "font:14px system-ui,sans-serif;overflow-wrap:anywhere;padding:8px;color:#1d2430;background:#eceff3"

_guarded_once = lru_cache(maxsize=500)(guarded_script)


def guarded_page(
    page: bytes, url: str, guard: str, url_of: Callable[[str], str | None], *, is_xml: bool, is_rendered: bool
) -> bytes:
    """`page` has its links rewritten already. `guard` is the way to that script, and `url_of` undoes a link."""
    encoding = "UTF-8" if is_xml else html_encoding(page)
    source = page.decode("latin-1")
    body = edited(source, _Page(source, encoding, url_of, is_xml=is_xml).edits()).encode("latin-1")
    mark = ' data-rendered=""' * is_rendered
    opening = _OPENING.format(policy=_POLICY, guard=guard, url=_escaped(url), rendered=mark)
    # The page's own <meta charset> may now lie too far from its start.
    charset = "" if is_xml else f'<meta charset="{encoding}">'
    return with_opening(body, charset + opening + _NO_SCRIPTS * is_rendered, is_xml=is_xml)


def _escaped(text: str) -> str:
    return html.escape(text).encode("ascii", "xmlcharrefreplace").decode()


def _note(words: str, url: str) -> str:
    link = f'<a href="{_escaped(url)}" target="_blank" style="color:inherit">{_escaped(urls.readable(url))}</a>'
    return f'<div style="{_NOTE}">{words} {link}</div>'


class _Page:
    """`source` has one character for each byte."""

    def __init__(self, source: str, encoding: str, url_of: Callable[[str], str | None], *, is_xml: bool) -> None:
        self._source, self._encoding, self._url_of, self._is_xml = source, encoding, url_of, is_xml
        self._has_module = False  # so far

    def edits(self) -> Iterator[Edit]:
        for tag in start_tags(self._source):
            if _OF_INTEREST.search(self._source, tag.start, tag.end):
                found = attributes(self._source, tag)
                values = {name: unescape(self._text(attribute.raw)).strip() for name, attribute in found.items()}
                yield from list(self._of_element(tag, found, values)) or self._of_handlers(found, values)

    def _text(self, raw: str) -> str:
        return raw if raw.isascii() else decode(raw.encode("latin-1"), self._encoding)

    def _of_element(self, tag: Tag, found: dict[str, Attribute], values: dict[str, str]) -> Iterator[Edit]:
        if tag.name == "script":
            yield from self._of_script(tag, found, values)
        elif tag.name == "link" and _HINTS & (rels := set(values.get("rel", "").lower().split())):
            yield found["rel"].start, found["rel"].end, f'rel="{_escaped(" ".join(sorted(rels - _HINTS)))}"'
        elif tag.name == "meta" and values.get("http-equiv", "").lower() == "refresh":
            yield from self._of_refresh(tag, found["http-equiv"], values.get("content", ""))
        elif tag.name == "a" and values.get("href") == "" and "onclick" not in values:  # Kiwix takes it for broken
            yield found["href"].start, found["href"].end, 'href="#"'
        elif tag.name in ("iframe", "frame") and (url := values.get("src", "")).lower().startswith(urls.WEB):
            shown = f'srcdoc="{html.escape(_note("Not in this copy:", url))}"' * ("srcdoc" not in found)
            yield found["src"].start, found["src"].end, shown

    def _of_refresh(self, tag: Tag, name: Attribute, content: str) -> Iterator[Edit]:
        url = "".join(refresh_targets([content])).strip()
        if re.match(r"(?i)[a-z][a-z0-9+.-]*:", url):
            yield name.start, name.end, ""
            if url.lower().startswith(urls.WEB) and not self._is_xml:
                yield len(self._source), len(self._source), _note("This page leads out of the offline copy:", url)

    def _of_script(self, tag: Tag, found: dict[str, Attribute], values: dict[str, str]) -> Iterator[Edit]:
        if (kind := values.get("type", "").lower()) in _TAKEN_OVER:
            url = values.get("src") and self._url_of(values["src"])
            named = f' data-sitecrawl-url="{_escaped(url)}"' if url else ""
            yield found["type"].start, found["type"].end, f'type="sitecrawl-{kind}"{named}'
            self._has_module |= kind == "module"
        elif self._has_module and _SCRIPT_TYPE.fullmatch(kind) and "defer" in found and "src" in found:
            yield found["defer"].start, found["defer"].end, 'type="sitecrawl-module" data-sitecrawl-deferred=""'
            yield from [(found["type"].start, found["type"].end, "")] if "type" in found else ()
        if _SCRIPT_TYPE.fullmatch(kind) and (code := self._guarded(self._text(self._source[tag.end : tag.text_end]))):
            yield tag.end, tag.text_end, code.encode(codec_of(self._encoding), "replace").decode("latin-1")

    def _of_handlers(self, found: dict[str, Attribute], values: dict[str, str]) -> Iterator[Edit]:
        for name, value in values.items():
            is_code = name.startswith("on") or (name == "href" and value.lower().startswith("javascript:"))
            if is_code and (code := self._guarded(value)):
                yield found[name].value_start, found[name].end, f'"{_escaped(code)}"'

    def _guarded(self, code: str) -> str | None:
        """None if it stays as it is."""
        old = code.encode(errors="replace")
        new = (_guarded_once if len(old) < _REMEMBERED else guarded_script)(old)
        return None if new == old else new.decode()


def guarded_drawing(drawing: bytes) -> bytes:
    """An SVG file can have no security policy. So it loses its scripts, and whatever it would load from the web."""
    source = drawing.decode("latin-1")
    edits = [edit for tag in start_tags(source) for edit in _drawing_edits(source, tag)]
    return _OUTSIDE_CSS.sub(r"\1about:", edited(source, edits)).encode("latin-1")


def _drawing_edits(source: str, tag: Tag) -> Iterator[Edit]:
    element = tag.name.rpartition(":")[2]
    if element == "script":
        yield tag.start + 1 + len(tag.name), tag.start + 1 + len(tag.name), ' type="text/plain"'
    for name, attribute in attributes(source, tag).items():
        is_load = element != "a" and name.rpartition(":")[2] in ("href", "src", "srcset", "data", "poster", "content")
        is_outside = is_load and re.search(r"(?i)https?:", unescape(attribute.raw))
        if is_outside or name.startswith("on") or (element, name) == ("script", "type"):
            yield attribute.start, attribute.end, ""

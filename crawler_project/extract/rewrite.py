"""Points the links of a page or a style sheet at local copies, and leaves the rest as it was."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from crawler_project.extract.attributes import (
    ATTRIBUTES,
    MAX_INNER_DOCUMENTS,
    holds_url,
    is_srcset,
    is_usable_base,
    looks_like_url,
    refresh_span,
    srcset_spans,
)
from crawler_project.extract.css_tokens import MAX_PARSED, plain_url_spans, url_tokens
from crawler_project.extract.extractor import Locate
from crawler_project.extract.script import inline
from crawler_project.extract.script_syntax import Use
from crawler_project.extract.tags import Attribute, Edit, Tag, attributes, edited, start_tags, unescape, with_opening
from crawler_project.web import media, urls
from crawler_project.web.encoding import charset_of, codec_of, css_encoding, decode, html_encoding, xml_encoding

Relink = Callable[[str], str]

_OBSTACLES = ("integrity", "crossorigin")  # a rewritten file fails the first, and file:// the second
# In these, markup cannot be found by its ASCII bytes.
_NOT_ASCII_BASED = ("utf-16le", "utf-16be", "iso-2022-jp", "replacement")
_PRESCAN = 1024  # how far every browser looks for <meta charset>
_XML_ENCODING = re.compile(r"""\A(\s*<\?xml[^>]*?encoding\s*=\s*["'])[\w-]+""")
_CSS_URL = re.compile(r"""(["'])(?:\\.|(?!\1)[^\\])*+\1?|[^(]*\((?:\\.|[^\\)])*+\)?""", re.S)
_SCRIPT_UNSAFE = re.compile(r"""[\x00-\x1f"'`$<\\\u2028\u2029]""")
_CSS_UNSAFE = re.compile(r"""[\x00-\x20"'()<>\\]""")


def rewrite_html(body: bytes, url: str, content_type: str, locate: Locate, lazy: Sequence[str] = ()) -> bytes:
    """Rewrites HTML, XHTML or SVG. `locate` gives a URL's local href, or None to make the link absolute.

    The result declares its own encoding, so serve it with no charset in Content-Type. HTML keeps its
    encoding, which its scripts inherit, and gains a `<meta charset>` if it lacks the right one.
    XML, UTF-16 and ISO-2022-JP become UTF-8.
    """
    is_xml = media.declared_type(content_type).endswith("+xml")
    encoding = written_as = html_encoding(body, content_type, url)
    if is_xml:
        encoding, written_as = charset_of(content_type) or xml_encoding(body), "UTF-8"
        body = _XML_ENCODING.sub(r"\1UTF-8", decode(body, encoding)).encode()
    elif encoding.lower() in _NOT_ASCII_BASED:
        body, written_as = decode(body, encoding).encode(), "UTF-8"
    page = _Page(body, url, encoding, written_as, locate, lazy)
    edits = list(page.edits())
    needs_no_meta = is_xml or body.startswith(codecs.BOM_UTF8) or (body.isascii() and not charset_of(content_type))
    body = edited(page.source, edits).encode("latin-1")
    return body if page.declared or needs_no_meta else with_opening(body, f'<meta charset="{written_as}">')


def rewrite_css(body: bytes, url: str, content_type: str, locate: Locate) -> bytes:
    """The result is UTF-8, and says so with `@charset` unless it is all ASCII."""
    css = _relink_css(decode(body, css_encoding(body, content_type)), _relinker(url, url, "UTF-8", locate))
    if not css.isascii():
        css = '@charset "UTF-8";' + re.sub(r"""\A@charset\s*["'][^;]*;""", "", css)
    return css.encode()


def _relinker(url: str, base: str, encoding: str, locate: Locate) -> Relink:
    @cache
    def place(address: str) -> str | None:
        absolute = urls.resolve(address, base, encoding)
        if not (absolute and absolute.startswith(urls.WEB)):
            return None
        return locate(absolute) or (None if address.startswith(urls.WEB) else absolute)

    def relink(href: str) -> str:
        address, mark, fragment = href.strip().partition("#")
        if fragment.startswith(("/", "!/")) and (page := urls.resolve(address, base, encoding)):
            # A rendered `#/route` has its own local file. So a link from a route to the start page also changes file.
            route = urls.route_of(href.strip())
            own = locate(page + route)
            if own and (own != locate(page) if route else "#" in url):
                return own + "".join(fragment.partition("#")[1:])
        target = place(address) if address or base != url else None
        return href if target is None else target + mark + fragment

    return relink


def _relink_css(css: str, relink: Relink) -> str:
    if len(css) > MAX_PARSED:
        return edited(css, ((a, b, _css_escaped(relink(css[a:b]))) for a, b in plain_url_spans(css) if css[a] != "#"))
    tokens = [token for token in url_tokens(css) if token.value.strip()[:1] not in ("", "#")]
    if not tokens:
        return css
    line_starts = [0, *(match.end() for match in re.finditer(r"\r\n|[\r\n\f]", css))]
    edits = []
    for token in tokens:
        start = line_starts[token.source_line - 1] + token.source_column - 1
        if (target := relink(token.value)) != token.value and (match := _CSS_URL.match(css, start)):
            target = _css_escaped(target)
            edits.append((start, match.end(), f"{match[1]}{target}{match[1]}" if match[1] else f"url({target})"))
    return edited(css, edits)


def _css_escaped(url: str) -> str:
    return _CSS_UNSAFE.sub(lambda unsafe: f"\\{ord(unsafe[0]):06x}", url)


def _relink_script(script: str, relink: Relink) -> str:
    """Rewrites the URLs that the script navigates to. The parser's offsets are in bytes."""
    source = script.encode(errors="replace").decode("latin-1")
    edits = []
    for use, address, start, end in inline(script):
        if use in (Use.NAVIGATION, Use.CONFIRMED) and address.strip() and (target := relink(address)) != address:
            target = _SCRIPT_UNSAFE.sub(lambda unsafe: f"\\u{ord(unsafe[0]):04x}", target)
            edits.append((start, end, target.encode(errors="replace").decode("latin-1")))
    return edited(source, edits).encode("latin-1").decode() if edits else script


class _Page:
    """`source` has one character for each byte, so bytes that are not valid in the encoding survive too."""

    def __init__(
        self, body: bytes, url: str, encoding: str, written_as: str, locate: Locate, lazy: Sequence[str], level: int = 0
    ) -> None:
        self.source = body.decode("latin-1")
        self.declared = False  # set by `edits`
        self._encoding, self._written_as, self._codec = encoding, written_as, codec_of(written_as)
        self._locate, self._lazy, self._level = locate, lazy, level
        self._base = self._find_base(url)
        self._relink = _relinker(url, self._base, encoding, locate)
        names = (*ATTRIBUTES - {"data"}, *_OBSTACLES, *lazy, "url(", "image-set(", "<meta", "<object", "srcdoc")
        self._of_interest = re.compile("|".join(map(re.escape, (*names, "onclick"))))

    def _find_base(self, url: str) -> str:
        for tag in start_tags(self.source) if re.search(r"(?i)<base\s", self.source) else ():
            if tag.name == "base" and (href := attributes(self.source, tag).get("href")):
                base = urls.resolve(self._value(href), url, self._encoding) or ""
                return base.partition("#")[0] if is_usable_base(base) else url
        return url

    def _text(self, raw: str) -> str:
        return raw if raw.isascii() else decode(raw.encode("latin-1"), self._written_as)

    def _raw(self, text: str) -> str:
        return text if text.isascii() else text.encode(self._codec, "xmlcharrefreplace").decode("latin-1")

    def _value(self, attribute: Attribute) -> str:
        return unescape(self._text(attribute.raw))

    def _quoted(self, value: str, quote: str = '"') -> str:
        value = value.replace("&", "&amp;").replace("<", "&lt;").replace(quote, f"&#{ord(quote)};")
        return quote + self._raw(value) + quote

    def edits(self) -> Iterator[Edit]:
        for tag in start_tags(self.source):
            if self._of_interest.search(self.source[tag.start : tag.end].lower()):
                yield from self._edit_tag(tag)
            if tag.name == "style":
                css = self._text(self.source[tag.end : tag.text_end])
                if (relinked := _relink_css(css, self._relink)) != css:
                    yield tag.end, tag.text_end, self._raw(relinked)

    def _edit_tag(self, tag: Tag) -> Iterator[Edit]:
        found = attributes(self.source, tag)
        old = {name: self._value(attribute) for name, attribute in found.items()}
        if tag.name == "meta" and self._is_in_the_way(tag, old):
            yield tag.start, tag.end, ""
            return
        new = self._rewritten(tag.name, old)
        for name, attribute in found.items():
            if name not in new:
                yield attribute.start - (self.source[attribute.start - 1] == " "), attribute.end, ""
            elif new[name] != old[name]:
                equals = "" if "=" in self.source[attribute.start : attribute.end] else "="
                yield attribute.value_start, attribute.end, equals + self._quoted(new[name], attribute.quote or '"')
        if added := "".join(f" {name}={self._quoted(value)}" for name, value in new.items() if name not in old):
            place = tag.start + 1 + len(tag.name)
            yield place, place, added

    def _is_in_the_way(self, tag: Tag, meta: dict[str, str]) -> bool:
        """Whether to drop a <meta>: it names a wrong encoding, or is a security policy made for the site's hosts."""
        header = meta.get("http-equiv", "").strip().lower()
        if "charset" not in meta and header != "content-type":
            return header == "content-security-policy"
        named = charset_of(f"charset={meta['charset']}" if "charset" in meta else meta.get("content", ""))
        self.declared |= named == self._written_as and tag.end <= _PRESCAN
        return named not in (None, self._written_as)

    def _rewritten(self, element: str, old: dict[str, str]) -> dict[str, str]:
        if element == "base":
            return {name: value for name, value in old.items() if name != "href"}
        new = {name: self._attribute(element, name, value) for name, value in old.items() if name not in _OBSTACLES}
        if old.get("http-equiv", "").lower() == "refresh" and (span := refresh_span(content := old.get("content", ""))):
            new["content"] = edited(content, [(*span, self._relink(content[span[0] : span[1]]))])
        waiting = [name for name in self._lazy if name in old and (is_srcset(name) or looks_like_url(old[name]))]
        return new | _shown_at_once(element, new, waiting) if waiting else new

    def _attribute(self, element: str, name: str, value: str) -> str:
        if is_srcset(name) and (name in ATTRIBUTES or name in self._lazy):
            return edited(value, [(a, b, self._relink(value[a:b])) for a, b in srcset_spans(value)])
        if name == "onclick" or (name == "href" and value.lstrip().lower().startswith("javascript:")):
            return _relink_script(value, self._relink)  # to a parser, `javascript:` is a label
        if holds_url(element, name):
            within_page = element not in ("a", "area") and value.strip()[:1] in ("", "#")
            return value if within_page else self._relink(value)
        if name in self._lazy and looks_like_url(value):
            return self._relink(value)
        if name == "style":
            return _relink_css(value, self._relink)
        if name == "srcdoc" and self._level < MAX_INNER_DOCUMENTS:
            inner = _Page(
                value.encode(), self._base, self._encoding, "UTF-8", self._locate, self._lazy, self._level + 1
            )
            return edited(inner.source, inner.edits()).encode("latin-1").decode()
        return value


def _shown_at_once(element: str, values: dict[str, str], waiting: list[str]) -> dict[str, str]:
    """The attributes that a lazy loader would set, since its script may not run. A local image is preferred."""
    shown = {}
    for name in sorted(waiting, key=lambda name: values[name].startswith(urls.WEB))[::-1]:
        value = values[name]
        if is_srcset(name):
            if element in ("img", "source") and value.strip():
                shown["srcset"] = value
        elif name.endswith("poster"):
            shown["poster"] = value
        elif element in ("img", "source", "iframe", "video", "audio"):
            shown["src"] = value
        elif re.search("bg|background|original", name):
            shown["style"] = f"{values.get('style', '')};background-image:url({_css_escaped(value)})".lstrip(";")
    if "src" in shown and values.get("srcset", "").lstrip().startswith("data:"):  # a placeholder, which would win
        shown.setdefault("srcset", shown["src"])
    return shown

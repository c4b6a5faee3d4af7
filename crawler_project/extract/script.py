"""Scripts, in files of their own and within pages, and the web app's manifest."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

from crawler_project.extract.attributes import looks_like_url
from crawler_project.extract.extractor import Extractor, Locate, PageFacts, Source
from crawler_project.extract.script_chunks import FileName
from crawler_project.extract.script_files import files_in_data, guessed_url, listed_files, named_files
from crawler_project.extract.script_syntax import Reference, Script, TooHard, Use, references
from crawler_project.policy.verbs import is_imperative, verb_begun, verb_of
from crawler_project.web import urls
from crawler_project.web.encoding import css_encoding, decode
from crawler_project.web.links import Control, Links, Look
from crawler_project.web.patterns import lazy
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.roles import ASSET, GUESS, PAGE

_RELATIVE = ("./", "../", "/")
_REMEMBERED = 20_000  # characters; shorter inline scripts are cached, since a site repeats them on every page
# A site's import map goes with each of its pages to the scanner, so it must stay small.
_MOST_MAPPED, _LONGEST_MAPPED, _DEEPEST_PREFIX = 5000, 1000, 20  # names, characters and folders
_A_LIBRARY = 30_000  # bytes; a larger script has links in templates that few pages use
_WRITES = lazy(r"document\.write|innerHTML|insertAdjacentHTML|\.(?:html|append)\(")
_HREF = r"""<a\s[^<>]{0,200}?href=\\?["']?+"""
_WHOLE_LINK = lazy(_HREF + r"""([\w./][\w./?=&%~-]{0,300}+)(?=\\?["'](?:>|\s+\w+=)|>)[^<>]{0,200}>([^<>]{0,100})""")
_MAY_ACT = lazy(r"\son\w+=|confirm|-method=", re.I)
_BUILT_LINK = lazy(_HREF + r"""(?!#|\w+:|//|[^<>]{0,200}#)[\w./?=&%~-]{0,300}+(?:["']\s*+\+|\$\{)""")
_HIDES_AN_ADDRESS = lazy(r"""mailto|["']ma["']\s*\+|&#64;|["']@["']""")


class ScriptExtractor(Extractor):
    has_links = True

    def extract(self, source: Source, links: Links, *, nofollow: bool = False) -> PageFacts:
        script = _as_utf8(source)
        if len(script) < _A_LIBRARY:
            _read_written(script.decode(errors="replace"), links.page, links)
        if (listed := files_in_data(script)) is not None:
            _guess(listed, source.url, links.page, links)
            return PageFacts()
        try:
            found, files = references(parsed := Script(script)), named_files(parsed)
        except TooHard:
            return PageFacts(problem=Cause(Reason.PLAINLY, "its imports were not read"))
        _add(found, source.url, links.page, links)
        _guess(files, source.url, links.page, links)
        return PageFacts()

    def rewrite(self, source: Source, locate: Locate) -> bytes:
        script = _as_utf8(source)
        return script if script.isascii() else "\ufeff".encode() + script  # a file has no header to say so


class ManifestExtractor(Extractor):
    has_links = True

    def extract(self, source: Source, links: Links, *, nofollow: bool = False) -> PageFacts:
        manifest = _json_object(source.body)
        owners = [manifest, *_objects(manifest.get("shortcuts"))]
        images = [image for owner in owners for key in ("icons", "screenshots") for image in _objects(owner.get(key))]
        links.add([image["src"] for image in images if isinstance(image.get("src"), str)], ASSET, source.url)
        return PageFacts()


def read_inline(scripts: Iterable[str], import_maps: Iterable[str], base: str, links: Links) -> None:
    """Adds the URLs in inline scripts and event handlers.

    Call it after adding the page's plain links, so that a URL with a plain link is not marked as script-only.
    """
    for text in import_maps:
        _read_import_map(_json_object(text), base, links)
    for text in dict.fromkeys(scripts):
        _read_written(text, base, links)
        found, files = (_read_once if len(text) < _REMEMBERED else _read)(text)
        _add(found, base, base, links)
        _guess(files, base, base, links)


def guess_files(handlers: Iterable[str], data: Iterable[str], base: str, links: Links) -> None:
    """Adds the files in a page's JSON, and in the handlers that follow the mouse, which lead to no pages."""
    for text in dict.fromkeys(handlers):
        _guess(_read_once(text[:_REMEMBERED])[1], base, base, links)
    for text in data:
        _guess(listed_files(text), base, base, links)


def _guess(names: Iterable[FileName], script: str, page: str, links: Links) -> None:
    for name in names:
        if (url := guessed_url(name, script, page)) and links.name_of(url) not in links.kinds:
            links.put(url, GUESS)


def _read_written(script: str, page: str, links: Links) -> None:
    """Adds the links in markup that a script puts into its page. Notes whether it builds others, as pagers do."""
    if "<a" in script and _WRITES.search(script):
        whole = (link[1] for link in _WHOLE_LINK.finditer(script) if _only_leads(link))
        _add((Reference(Use.NAVIGATION, href, 0, 0) for href in whole), page, page, links)
        links.has_written_links |= bool(_BUILT_LINK.search(script)) and not _HIDES_AN_ADDRESS.search(script)


def _only_leads(link: re.Match[str]) -> bool:
    """The script may write it only for some users, so any sign of an action is enough."""
    href, label = link[1], link[2].strip()
    is_command = verb_of(label) or verb_begun(label) or is_imperative(label) or _MAY_ACT.search(link[0])
    return looks_like_url(href) and not (href.startswith("//") or is_command or ("?" in href and not label))


def inline(text: str) -> Sequence[Reference]:
    with suppress(TooHard):
        return references(Script(text.encode(errors="replace")))
    return ()


def _read(text: str) -> tuple[Sequence[Reference], Sequence[FileName]]:
    with suppress(TooHard):
        return references(script := Script(text.encode(errors="replace"))), named_files(script)
    return (), ()


_read_once = lru_cache(maxsize=500)(_read)


def _as_utf8(source: Source) -> bytes:
    body = source.body
    return body if body.isascii() else decode(body, css_encoding(body, source.content_type)).encode()


def _json_object(text: str | bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        return _objects([json.loads(text)])[0]
    return {}


def _objects(value: Any) -> list[dict[str, Any]]:
    return [member if isinstance(member, dict) else {} for member in value] if isinstance(value, list) else []


def _read_import_map(given: dict[str, Any], base: str, links: Links) -> None:
    (scopes,) = _objects([given.get("scopes")])
    for imports in _objects([*scopes.values(), given.get("imports")]):
        for name, target in imports.items():
            if isinstance(target, str) and (url := urls.resolve(target, base)):
                _map(links.import_map, (name.startswith(_RELATIVE) and urls.resolve(name, base)) or name, url)
                if not name.endswith("/"):
                    links.put(url, ASSET)


def _map(import_map: dict[str, str], name: str, url: str) -> None:
    if len(name) + len(url) <= _LONGEST_MAPPED and (len(import_map) < _MOST_MAPPED or name in import_map):
        import_map[name] = url


def _module(name: str, script: str, import_map: dict[str, str]) -> str | None:
    """None for a bare name that no import map knows."""
    url = urls.resolve(name, script) if name.startswith((*_RELATIVE, *urls.WEB)) else None
    key = url or name
    prefixes = (key[: slash.end()] for slash in reversed(list(islice(re.finditer("/", key), _DEEPEST_PREFIX))))
    known = next((prefix for prefix in (key, *prefixes) if prefix in import_map), None)
    return urls.resolve(import_map[known] + key[len(known) :]) if known else url


def _add(found: Iterable[Reference], script: str, page: str, links: Links) -> None:
    for use, value, _, _ in found:
        if use == Use.MODULE:
            if url := _module(value, script, links.import_map):
                links.put(url, GUESS if url.endswith(".json") else ASSET)  # JSON is kept only so
        elif use == Use.BESIDE:
            if value.rpartition("/")[2].strip("."):  # else it names a folder, to build other URLs on
                links.add([value], ASSET, script)
        elif _is_whole(value, page) and (url := urls.resolve(value, page)) and url.startswith(urls.WEB):
            known = len(links.kinds)
            name = links.put(url, ASSET if use == Use.WORKER else PAGE)
            if name and len(links.kinds) > known and use != Use.WORKER:
                sign = "a script asks for a confirmation" if use == Use.CONFIRMED else ""
                links.controls[name] = Control(sign=sign, look=Look.SCRIPT)


def _is_whole(value: str, page: str) -> bool:
    """Whether `value` can be resolved. If `page` is itself a script, the page's folder is unknown."""
    by_script = page.partition("?")[0].endswith((".js", ".mjs"))
    return bool(page and value.strip()) and (not by_script or value.startswith(("/", *urls.WEB)))

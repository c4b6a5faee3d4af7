"""The files that a script may load, guessed from its strings: pictures to swap in, data, and more code."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING

from crawler_project.extract.script_chunks import FileName, chunks, public_path
from crawler_project.extract.script_syntax import Script, string_of, text_of
from crawler_project.web import urls
from crawler_project.web.media import PICTURE_ENDING
from crawler_project.web.patterns import lazy

if TYPE_CHECKING:
    from tree_sitter import Node

_MOST_GUESSES = 2000  # of one script
_ENDING = rf"(?:{PICTURE_ENDING}|json|m?js|css)"
_HINTS = [re.compile(rf"""\.{_ENDING}(?:\?[\w=&.%-]{{0,200}}+)?["'`]""".encode())]
_FILE = lazy(rf"(?!@|.*node_modules)(?:https?:)?(?:[\w.~@%+:,/-]{{0,500}}/)?\w[\w.~@%+,-]{{0,200}}\.({_ENDING})(\?.*)?")
_IN_MARKUP = re.compile(rb"""<(?i:script|img|link)\s[^<>]{0,200}?(?i:src|href)=\\?["']?([^\s"'<>]{1,500}+)""")
_REQUIRED = re.compile(
    rb"""(?:require|requirejs|define)\(\s*(?:["'][\w/.-]{1,200}["']\s*,\s*)?\[[^\]]{1,2000}"""
    rb"|config\(\s*\{[^{}]{0,300}?paths\s*:\s*\{[^}]{1,4000}"
)
_MODULE_NAME = re.compile(rb"""(?<=[\[,:])\s*["']([\w./-]{1,200})["'](?!\s*:)""")
_LARGE = 500_000  # bytes
_DATA_START, _DATA_END = lazy(rb"[\w$.\s]{1,100}+[=(]\s*+(?=[\[{])"), lazy(r"[\w$.\s();]{0,100}+")
_CODE = ("js", "mjs", "css")
_TAKE_AN_ADDRESS = ("arguments", "assignment_expression", "variable_declarator", "pair")
# These take a string that is no address, or an address to which they send something.
_NOT_LOADING = lazy(
    r"require|define$|\.(?:endsWith|includes|(?:lastI|i)ndexOf|replace|match|split|test|post|put|patch|delete)$"
)
_SENDS = lazy(rb"""["'`](?:post|put|patch|delete)["'`]""", re.I)


def named_files(script: Script) -> list[FileName]:
    """Raises TooHard."""
    strings = [node.parent for node in script.nodes(_HINTS) if node.parent]
    written = _in_markup(script.source)
    plain = map(FileName, chain(filter(_FILE.fullmatch, written), filter(None, map(_file_in, strings))))
    guesses = chain(_bundled(script, strings), _required(script), plain)
    return list(dict.fromkeys([*chunks(script), *islice(guesses, _MOST_GUESSES)]))


def _bundled(script: Script, strings: list["Node"]) -> Iterator[FileName]:
    """A picture that a bundle imports becomes `n.p + "0a1b.png"`."""
    names = [name for string in strings if _follows_public_path(string) and (name := string_of(string))]
    folder, is_beside = public_path(script) if names else FileName("")
    for name in filter(_FILE.fullmatch, names):
        if folder or is_beside or "/" in name:
            yield FileName(folder + name, is_beside)
        else:  # a chunk does not know the public path, and most often lies in it or one folder below
            yield from (FileName(way + name, is_beside=True) for way in ("", "../"))


def _follows_public_path(string: "Node") -> bool:
    return bool(string.parent and text_of(string.parent, "left").endswith(".p"))


def _required(script: Script) -> Iterator[FileName]:
    """RequireJS's modules, taken to lie beside the script. A library that only offers itself to it loads none."""
    is_amd = (b"require" in script.source or b"define(" in script.source) and b".amd" not in script.source
    for name in _MODULE_NAME.findall(b" ".join(_REQUIRED.findall(script.source))) if is_amd else ():
        if name not in (b"require", b"exports", b"module"):
            yield FileName(module_file(name.decode()), is_beside=True)


def module_file(name: str) -> str:
    return name.removesuffix(".js") + ".js"


def listed_files(data: str) -> list[FileName]:
    """Those in a page's JSON, such as a gallery's pictures."""
    if _HINTS[0].search(data.encode(errors="replace")):
        with suppress(ValueError, RecursionError):
            return _guesses(text for text in _strings(json.loads(data)) if "/" in text)
    return []


def files_in_data(script: bytes) -> list[FileName] | None:
    """Those of a large script that is one JSON value, as a search index is. None for any other script.

    Its syntax tree would take thirty times its size, and show no code.
    """
    if len(script) > _LARGE and (start := _DATA_START.match(script)):
        with suppress(ValueError, RecursionError):
            text = script[start.end() :].decode()
            value, end = json.JSONDecoder().raw_decode(text)
            if _DATA_END.fullmatch(text, end):
                return _guesses(chain(_in_markup(script), filter(_is_a_path_or_picture, _strings(value))))
    return None


def _is_a_path_or_picture(text: str) -> bool:
    """A bare name with another ending is most often no file, as "org.w3c.dom.css" is none."""
    return "/" in text or ("." in text and not text.endswith((*_CODE, "json")))


def _in_markup(script: bytes) -> Iterator[str]:
    return (path.replace(b"\\", b"").decode(errors="replace") for path in _IN_MARKUP.findall(script))


def _guesses(texts: Iterable[str]) -> list[FileName]:
    return list(map(FileName, islice(filter(_FILE.fullmatch, texts), _MOST_GUESSES)))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)


def _file_in(string: "Node") -> str | None:
    value, holder = string_of(string), string.parent
    if not (value and holder and (file := _FILE.fullmatch(value))) or not _may_load(string, holder):
        return None
    is_bare = "/" not in value
    if holder.type == "binary_expression" and text_of(holder, "operator") == "+":
        if holder.named_children[0] != string:  # with a folder before it
            return None if is_bare or _follows_public_path(string) else value
        return value.partition("?")[0] if file[1] == "json" else None  # with a query after it, as a tracker has
    is_a_name = is_bare and file[1] in (*_CODE, "json") and holder.type not in _TAKE_AN_ADDRESS
    return None if is_a_name else value  # as in a list that has "Vue.js"


def _may_load(string: "Node", holder: "Node") -> bool:
    if holder.type == "binary_expression":
        return text_of(holder, "operator") in ("+", "||", "??")
    if holder.type == "pair" and holder.child_by_field_name("key") == string:
        return False
    arguments = holder.parent.parent if holder.type == "pair" and holder.parent else holder  # as in `ajax({url})`
    if arguments and arguments.type == "arguments" and (call := arguments.parent):
        return not (_NOT_LOADING.search(text_of(call, "function")) or _SENDS.search(_start_of(arguments)))
    return holder.type not in ("import_statement", "export_statement", "switch_case", "subscript_expression")


def _start_of(node: "Node") -> bytes:
    return (node.text or b"") if node.end_byte - node.start_byte < 1000 else b""


def guessed_url(file: FileName, script: str, page: str) -> str | None:
    """Where the file would be. None for another party's code or data, which a copy has no use for."""
    is_picture = not file.text.partition("?")[0].endswith((*_CODE, "json"))
    url = urls.resolve(file.text, script if file.is_beside else _base_of(file.text, script, page))
    is_ours = url and urls.host_of(url) in (urls.host_of(script), urls.host_of(page))
    return url if url and url.startswith(urls.WEB) and (is_picture or is_ours) else None


def _base_of(name: str, script: str, page: str) -> str:
    """A browser resolves against the page. But bundlers put their own folder before a name, as in `static/js/1.js`."""
    folder, slash, _ = name.partition("/")
    if page == script or not page:
        return script
    if slash and folder and (start := script.partition("?")[0].rfind(f"/{folder}/")) > len("https://"):
        return script[: start + 1]
    is_code = name.partition("?")[0].endswith(_CODE)
    return script if is_code and (not slash or folder in (".", "..")) else page

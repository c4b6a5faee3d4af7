"""The files that a script may load, guessed from its strings: pictures to swap in, data, and more code."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING

from crawler_project.extract.script_chunks import chunks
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
_CODE = ("js", "mjs", "css")
_TAKE_AN_ADDRESS = ("arguments", "assignment_expression", "variable_declarator", "pair")
# These take a string that is no address, or an address to which they send something.
_NOT_LOADING = lazy(
    r"require|define$|\.(?:endsWith|includes|(?:lastI|i)ndexOf|replace|match|split|test|post|put|patch|delete)$"
)
_SENDS = lazy(rb"""["'`](?:post|put|patch|delete)["'`]""", re.I)


def named_files(script: Script) -> list[str]:
    """As they are written. Raises TooHard."""
    strings = (node.parent for node in script.nodes(_HINTS) if node.parent)
    written = (path.replace(b"\\", b"").decode(errors="replace") for path in _IN_MARKUP.findall(script.source))
    guesses = chain(filter(_FILE.fullmatch, written), filter(None, map(_file_in, strings)))
    return list(dict.fromkeys([*chunks(script), *islice(guesses, _MOST_GUESSES)]))


def listed_files(data: str) -> list[str]:
    """Those in a page's JSON, such as a gallery's pictures."""
    if _HINTS[0].search(data.encode(errors="replace")):
        with suppress(ValueError, RecursionError):
            found = (text for text in _strings(json.loads(data)) if "/" in text and _FILE.fullmatch(text))
            return list(islice(found, _MOST_GUESSES))
    return []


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
            return None if is_bare else value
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


def guessed_url(name: str, script: str, page: str) -> str | None:
    """Where the file would be. None for another party's code or data, which a copy has no use for."""
    is_picture = not name.partition("?")[0].endswith((*_CODE, "json"))
    url = urls.resolve(name, _base_of(name, script, page))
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

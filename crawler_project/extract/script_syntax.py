"""JavaScript read with a real parser, and the URLs that it names outright. `script_files` guesses at others."""

import re
import time
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from crawler_project.web.patterns import lazy

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_SIZE = 10_000_000  # bytes
_SECONDS, _BYTES_A_SECOND = 0.25, 1_000_000  # the parser's CPU time limit: a base, plus time by size
_CHUNK = 8192

# A quote that opens an address, and not one that closes a string which ends in the keyword.
_OPENS = rb"""["'`](?![\s,:;\])}])"""
# Where something of interest may begin. Each starts with plain text, which is found many times sooner.
_HINTS = [re.compile(pattern) for pattern in (
    rb"""import(?<![\w"'.]import)(?:Scripts)?\s*(?:\(\s*)?(?:/\*[^*]{0,200}\*/\s*)*""" + _OPENS,
    rb"""from(?<![\w"']from)\s*""" + _OPENS,
    rb"import\.meta\.url", rb"""Worker(?:\.register)?\s*\(\s*["'`]""", rb"""\.open\s*\(\s*["'`](?!GET|POST)""",
    rb"""location(?:\.href)?\s*=\s*["'`]""", rb"""location\.(?:replace|assign)\s*\(\s*["'`]""",
    rb"""pushState\s*\([^()]{0,200}["'`]\s*\)""",
)]  # fmt: skip
_WINDOW = r"(?:(?:window|self|top|parent|globalThis|document)\.)"
_GOES = lazy(rf"{_WINDOW}*location\.(?:replace|assign)|{_WINDOW}+open|{_WINDOW}*history\.pushState")
_SETS_LOCATION = lazy(rf"{_WINDOW}*location(\.href)?")
_OWN_LOCATION = lazy(rb"(?:var|let|const)\s+location\b")
_ESCAPE = lazy(r"\\(?:u\{([0-9a-f]{1,5})\}|u([0-9a-f]{4})|x([0-9a-f]{2})|(.))", re.I | re.S)


class Use(Enum):
    MODULE = auto()  # an import, resolved by the import map and then against the script's URL
    BESIDE = auto()  # a file, resolved against the script's URL
    WORKER = auto()  # a worker's script, resolved against the page's URL
    NAVIGATION = auto()  # a page to go to, resolved against the page's URL
    CONFIRMED = auto()  # a navigation that the reader is first asked about


class Reference(NamedTuple):
    use: Use
    value: str
    start: int  # of the text within the quotes, in bytes
    end: int


class TooHard(Exception):
    """The script is over its limit of size or time."""


class Script:
    """`source` is UTF-8. Most scripts have no hint of anything that we look for, and are never parsed."""

    def __init__(self, source: bytes) -> None:
        self.source = source

    @cached_property
    def _root(self) -> "Node":
        return _parse(self.source)

    @cached_property
    def has_own_location(self) -> bool:
        return bool(_OWN_LOCATION.search(self.source))

    def nodes(self, hints: Iterable[re.Pattern[bytes]]) -> Iterator["Node"]:
        """The smallest node at the start of each match. Raises TooHard."""
        if not (places := [match.start() for hint in hints for match in hint.finditer(self.source)]):
            return
        root = self._root
        deadline = time.thread_time() + _SECONDS + len(self.source) / _BYTES_A_SECOND
        for place in places:
            if time.thread_time() > deadline:
                raise TooHard
            if node := root.descendant_for_byte_range(place, place + 1):
                yield node


def references(script: Script) -> list[Reference]:
    found = {reference for node in script.nodes(_HINTS) for reference in _at(node, script)}
    return sorted(found, key=lambda reference: reference.start)


@cache
def _language() -> "Language":
    import tree_sitter_javascript
    from tree_sitter import Language

    return Language(tree_sitter_javascript.language())


def _parse(source: bytes) -> "Node":
    from tree_sitter import Parser

    parser = Parser(_language())
    deadline = time.thread_time() + _SECONDS + len(source) / _BYTES_A_SECOND

    def read(offset: int, point: object) -> bytes:
        """Between chunks other threads get their turn, and the input can be ended."""
        return source[offset : offset + _CHUNK] if time.thread_time() < deadline else b""

    tree = parser.parse(read) if len(source) <= MAX_SIZE else None
    if tree is None or time.thread_time() >= deadline:
        raise TooHard
    deadline = float("inf")  # the tree reads its nodes' text in the same way
    return tree.root_node


def _at(node: "Node | None", script: Script) -> Iterator[Reference]:
    """The references in the statement or call around a hint. A hint in a string or a comment gives none."""
    if node is None or node.type in ("string_fragment", "comment", "regex_pattern", "jsx_text"):
        return
    for _ in range(5):
        if (node := node.parent) is None:
            return
        if node.type in ("import_statement", "export_statement"):
            yield from _literal(node.child_by_field_name("source"), Use.MODULE)
            return
        if node.type == "assignment_expression":
            target = _SETS_LOCATION.fullmatch(text_of(node, "left"))
            if target and not (script.has_own_location and target[0].startswith("location")):
                yield from _literal(node.child_by_field_name("right"), _navigation(node))
            return
        if node.type in ("call_expression", "new_expression"):
            yield from _of_call(node)
            return


def _of_call(call: "Node") -> Iterator[Reference]:
    given = call.child_by_field_name("arguments")
    arguments = [node for node in given.named_children if node.type != "comment"] if given else []
    name = text_of(call, "function" if call.type == "call_expression" else "constructor")
    if not arguments:
        return
    if name == "import":
        yield from _literal(arguments[0], Use.MODULE)
    elif name == "importScripts" or name == "self.importScripts":
        yield from (reference for node in arguments for reference in _literal(node, Use.BESIDE))
    elif name == "URL" and arguments[-1].text == b"import.meta.url":
        yield from _literal(arguments[0], Use.BESIDE)
    elif name in ("Worker", "SharedWorker") or name.endswith("serviceWorker.register"):
        yield from _literal(arguments[0], Use.WORKER)
    elif _GOES.fullmatch(name) and name != "document.open" and (name[-5:] != "State" or len(arguments) == 3):
        yield from _literal(arguments[-1 if name[-5:] == "State" else 0], _navigation(call))


def text_of(node: "Node", field: str) -> str:
    """The source of a child, such as the name of a called function, without spaces. Empty if it is long."""
    child = node.child_by_field_name(field)
    short = child is not None and child.end_byte - child.start_byte < 100
    return "".join((child.text or b"").decode(errors="replace").split()) if child and short else ""


def _navigation(node: "Node | None") -> Use:
    for _ in range(5):
        node = node.parent if node else None
        if node and re.search(r"\bconfirm\(", text_of(node, "condition") + text_of(node, "left")):
            return Use.CONFIRMED
    return Use.NAVIGATION


def _literal(node: "Node | None", use: Use) -> Iterator[Reference]:
    if node and (value := string_of(node)) is not None:
        yield Reference(use, value, node.start_byte + 1, node.end_byte - 1)


def string_of(node: "Node") -> str | None:
    """The value of a string literal. None for any other node."""
    if node.has_error or node.type not in ("string", "template_string"):
        return None
    if any(part.type == "template_substitution" for part in node.children):
        return None
    return _ESCAPE.sub(_unescaped, (node.text or b"")[1:-1].decode(errors="replace"))


def _unescaped(match: re.Match[str]) -> str:
    return match[4] or chr(int(match[1] or match[2] or match[3], 16))

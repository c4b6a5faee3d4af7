"""The chunks of a bundle. webpack and its like build each name from a number, and list the parts in tables."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from crawler_project.extract.script_syntax import Script, string_of, text_of
from crawler_project.web.patterns import lazy

if TYPE_CHECKING:
    from tree_sitter import Node

_MOST_CHUNKS, _DEEPEST = 20_000, 30
_NEAR = 700  # bytes, within which a bundle works out its public path
_NAME_ENDS = [re.compile(rb"""\.(?:js|css)(?:\?[\w=.-]{0,80}+)?["'`]""")]
_LOOK_UP = lazy(rb"\}\)?\[\w+\]|\.u\s*=")  # in a table, or webpack's own name for the function
_PUBLIC_PATH = lazy(rb"""\w\.p\s*=(?!=)\s*(?:["']([^"'\\]{0,300})["'])?""")
_WAY_UP = lazy(rb"""["']((?:\.\./)+)["']""")
_LOADED = lazy(rb"""\w\.e\((?:/\*[^*]{0,200}\*/\s*)?["']?([\w-]{1,200})["']?\)""")
_PARTS = ("string", "template_string", "binary_expression", "parenthesized_expression")


class FileName(NamedTuple):
    text: str
    is_beside: bool = False  # it is known to be relative to the script, and not to the page


def public_path(script: Script) -> FileName:
    """What a bundle puts before its files' names. It may state that, or work it out from its own address."""
    own = script.source.find(b"currentScript")
    for place in _PUBLIC_PATH.finditer(script.source):
        if place[1] is not None:
            return FileName(place[1].decode(errors="replace"))
        if own >= 0 and abs(place.start() - own) < _NEAR:
            up = _WAY_UP.search(script.source, max(place.start() - _NEAR, 0), place.end() + _NEAR)
            return FileName(up[1].decode() if up else "", is_beside=True)
    return FileName("")


def chunks(script: Script) -> Iterator[FileName]:
    if not _LOOK_UP.search(script.source):
        return
    folder, is_beside = public_path(script)
    for builder in dict.fromkeys(map(_whole_expression, script.nodes(_NAME_ENDS))):
        names = _Names(builder)
        numbers = names.numbers or (_loaded(script) if _is_webpack_s(builder) else [])
        yield from (FileName(folder + name, is_beside) for name in map(names.of, numbers[:_MOST_CHUNKS]) if name)


def _whole_expression(node: "Node") -> "Node":
    while node.parent and node.parent.type in _PARTS:
        node = node.parent
    return node


def _loaded(script: Script) -> list[str]:
    return [number.decode() for number in dict.fromkeys(_LOADED.findall(script.source))]


def _is_webpack_s(builder: "Node") -> bool:
    """Whether it is the value of `.u` or `.miniCssF`, which needs no table if the chunks have no hashes."""
    node: Node | None = builder
    for _ in range(4):
        if (node := node and node.parent) and node.type == "assignment_expression":
            return text_of(node, "left").endswith((".u", ".miniCssF"))
    return False


class _Names:
    """Evaluates an expression such as `"js/" + ({7: "shop"}[n] || n) + "." + {7: "0a1b"}[n] + ".js"`."""

    def __init__(self, builder: "Node") -> None:
        self._builder = builder
        self._tables: dict[int, dict[str, str]] = {}  # by the id of the look-up's node
        self._variable = ""
        waiting = [builder]
        while waiting:
            node = waiting.pop()
            if node.type == "subscript_expression":
                self._tables[node.id], self._variable = _table(node.named_children[0]), text_of(node, "index")
            elif node.type in (*_PARTS, "template_substitution"):
                waiting += node.named_children
        self.numbers = list(dict.fromkeys(number for table in self._tables.values() for number in table))

    def of(self, number: str) -> str | None:
        return self._value(self._builder, number, _DEEPEST)

    def _value(self, node: "Node", number: str, room: int) -> str | None:
        if node.id in self._tables:
            return self._tables[node.id].get(number)
        if node.type == "identifier":
            return number if self._variable in ("", _source(node)) else None
        if node.type == "member_expression":  # `.p` is the public path, which `chunks` adds
            return "" if text_of(node, "property") == "p" else None
        if node.type in ("string", "string_fragment"):
            return string_of(node) if node.type == "string" else _source(node)
        if node.type not in (*_PARTS, "template_substitution") or not room:
            return None
        parts = [self._value(part, number, room - 1) for part in node.named_children]
        if (operator := text_of(node, "operator")) in ("||", "??"):
            return parts[0] or parts[-1]
        return "".join(filter(None, parts)) if operator in ("", "+") and None not in parts else None


def _table(node: "Node") -> dict[str, str]:
    node = node.named_children[0] if node.type == "parenthesized_expression" else node
    pairs = (pair.named_children for pair in node.named_children if node.type == "object" and pair.type == "pair")
    return {string_of(key) or _source(key): value for key, *_, last in pairs if (value := string_of(last))}


def _source(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")

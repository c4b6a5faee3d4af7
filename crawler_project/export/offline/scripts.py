"""Fits a site's script to the guard. `location` and `import` cannot be replaced at run time, so they are rewritten."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from crawler_project.extract.script_syntax import Script, TooHard, text_of
from crawler_project.extract.tags import Edit, edited

if TYPE_CHECKING:
    from tree_sitter import Node

_LOCATION = [re.compile(rb"location(?<![\w$]location)(?![\w$])")]
_IMPORTS = [re.compile(rb"import(?<![\w$.]import)\b"), re.compile(rb"""from(?<![\w$.]from)\s*["']""")]
_OWNER = re.compile(r"(?!(?:this|super)$)[\w$]+(?:\.[\w$]+|\[[\w'\"]+\])*")
# Where a bare `location` is read.
_READ_IN = (
    "member_expression", "subscript_expression", "arguments", "binary_expression", "template_substitution",
    "return_statement", "ternary_expression", "pair",
)  # fmt: skip


def guarded_script(source: bytes, url: str = "") -> bytes:
    """Takes and gives UTF-8. A script within a page has no `url` of its own."""
    script = Script(source)
    with suppress(TooHard):
        edits = {*_location_edits(script), *_import_edits(script, json.dumps(url))}
        return edited(source.decode("latin-1"), edits).encode("latin-1") if edits else source
    return source


def _around(node: "Node", function: str) -> Iterator[Edit]:
    yield node.start_byte, node.start_byte, f"sitecrawl.{function}("
    yield node.end_byte, node.end_byte, ")"


def _location_edits(script: Script) -> Iterator[Edit]:
    for node in script.nodes(_LOCATION):
        if not (parent := node.parent):
            continue
        if node.type == "property_identifier":
            yield from _owner_edits(parent)
        elif node.type == "string_fragment" and node.text == b"location" and parent.parent:
            yield from _owner_edits(parent.parent)
        elif node.type != "identifier":
            continue
        elif parent.type == "assignment_expression" and parent.child_by_field_name("left") == node:
            if not (script.has_own_location or _is_a_parameter(node)):
                yield node.start_byte, node.start_byte, "sitecrawl.at(window)."
        elif _is_read(node, parent) and not _is_constructed(node):
            yield from _around(node, "as")


def _owner_edits(member: "Node") -> Iterator[Edit]:
    """For `x.location` and `x["location"]`."""
    owner = member.child_by_field_name("object")
    if owner and _OWNER.fullmatch(text_of(member, "object")) and not _is_constructed(member):
        yield from _around(owner, "at")


def _is_read(node: "Node", parent: "Node") -> bool:
    is_a_value = node in (parent.child_by_field_name("value"), parent.child_by_field_name("right"))
    return parent.type in _READ_IN or (is_a_value and parent.type in ("variable_declarator", "assignment_expression"))


def _is_constructed(node: "Node") -> bool:
    """In `new a.location.B()`, a call of ours would take the `new`."""
    while node.parent and node.parent.type == "member_expression":
        node = node.parent
    return node.parent is not None and node.parent.type == "new_expression"


def _is_a_parameter(node: "Node | None") -> bool:
    while node := node and node.parent:
        if re.search(r"\blocation\b", text_of(node, "parameters") + text_of(node, "parameter")):
            return True
    return False


def _import_edits(script: Script, base: str) -> Iterator[Edit]:
    for node in script.nodes(_IMPORTS):
        holder = node.parent if node.type in ("import", "from") else None
        holder = holder.parent if holder and holder.type == "import" else holder
        if not holder:
            continue
        if holder.type == "meta_property":
            yield holder.start_byte, holder.end_byte, f"sitecrawl.meta({base})"
        elif holder.type == "call_expression" and (arguments := holder.child_by_field_name("arguments")):
            yield holder.start_byte, arguments.start_byte + 1, f"sitecrawl.import({base},"
        elif name := holder.child_by_field_name("source"):
            yield name.start_byte + 1, name.start_byte + 1, "sitecrawl-import:"

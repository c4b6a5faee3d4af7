"""Every public name of every release imports from where it was, and takes the same arguments."""

import ast
import inspect
from importlib import import_module

import pytest

from crawler_project import _compat
from tests.support.released import COMMITS, unpack_release


def names_in(body):
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name, node
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in getattr(node, "targets", None) or [node.target]:
                yield from ((name.id, node) for name in ast.walk(target) if isinstance(name, ast.Name))


def public(body):
    return [(name, node) for name, node in names_in(body) if not name.startswith("_") and name not in ("T", "logger")]


def arguments_of(node):
    """The names that a call could give by place, those it could give only by name, and how many it had to give."""
    if isinstance(node, ast.ClassDef):
        if own := dict(names_in(node.body)).get("__init__"):
            return arguments_of(own)
        fields = [field for field in node.body if isinstance(field, ast.AnnAssign)]
        is_record = any("dataclass" in ast.unparse(d) for d in node.decorator_list) or "NamedTuple" in map(
            ast.unparse, node.bases
        )
        if "kw_only" in str(list(map(ast.unparse, node.decorator_list))):  # these are the subclasses of Ticket
            return ["purpose", "request"], [field.target.id for field in fields], None
        return ([field.target.id for field in fields], [], None) if is_record else None
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and "property" not in str(
        list(map(ast.unparse, node.decorator_list))
    ):
        placed = [argument.arg for argument in node.args.args if argument.arg not in ("self", "cls")]
        return placed, [argument.arg for argument in node.args.kwonlyargs], len(placed) - len(node.args.defaults)
    return None


def fault_in(found, node):
    if isinstance(found, property) or not (released := arguments_of(node)):
        return None
    placed, named, needed = released
    signature = inspect.signature(found)
    signature = signature.replace(parameters=[p for p in signature.parameters.values() if p.name != "self"])
    try:
        bound = signature.bind(*placed, **{name: name for name in named}).arguments
        signature.bind(*placed[:needed], **dict.fromkeys(named))
    except TypeError as error:
        return str(error)
    return next((f"{name} is renamed or moved" for name in placed if bound.get(name) != name), None)


def fields_of(owner):
    return inspect.signature(owner).parameters if inspect.isclass(owner) else ()


@pytest.mark.parametrize("commit", COMMITS)
def test_released_names_take_their_arguments(commit, tmp_path):
    release = unpack_release(tmp_path, commit)
    faults, checked = [], 0
    for path in sorted((release / "crawler_project").rglob("*.py")):
        module = import_module(".".join(path.relative_to(release).with_suffix("").parts).removesuffix(".__init__"))
        owners = [(module, ast.parse(path.read_text()).body)]
        for owner, body in owners:
            for name, node in public(body):
                checked += 1
                if not hasattr(owner, name) and name not in fields_of(owner):
                    faults.append(f"{path.name}: {name} is gone")
                elif fault := fault_in(getattr(owner, name, None), node):
                    faults.append(f"{path.name}: {name}: {fault}")
                if isinstance(node, ast.ClassDef) and hasattr(owner, name):
                    owners.append((getattr(owner, name), node.body))
    assert not faults and checked > 700, "\n".join(faults)


def test_a_moved_module_is_the_same_module_and_the_table_has_no_dead_line():
    for old, new in _compat.MODULES.items():
        assert import_module(f"crawler_project.{old}") is import_module(f"crawler_project.{new}")
    for place, names in _compat.NAMES.items():
        module = import_module(f"crawler_project.{place}")
        assert all(getattr(module, name) is not None and name not in vars(module) for name in names), place

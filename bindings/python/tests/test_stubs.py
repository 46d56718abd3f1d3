"""The stubs against the package. mypy's stubtest cannot see into the extension's callables."""

import ast
import inspect
import runpy
from pathlib import Path

import pytest

import lamina
from lamina import _core, _registry

SOURCE = Path(__file__).parents[1]
# What every class has, or what Python makes of a slot that the stub has no use for.
UNDECLARED = {
    *vars(object),
    *("__module__", "__delitem__", "__release_buffer__"),
    *("__slotnames__", "__weaklistoffset__", "__vectorcalloffset__"),
}


def declarations(body):
    found = {}
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = node
        elif isinstance(node, ast.AnnAssign):
            found[node.target.id] = node
    return found


STUB = declarations(ast.parse((SOURCE / "lamina" / "_core.pyi").read_text("utf-8")).body)


def test_the_functions_stubs_are_current():
    script = runpy.run_path(str(SOURCE / "tools" / "generate_stubs.py"))
    is_current = script["TARGET"].read_text(encoding="utf-8") == script["generate"]()
    assert is_current, "the registry has changed: run `tools/test stubs` and commit the result"


def test_the_module_has_what_is_declared():
    def public(names):
        return {name for name in names if not name.startswith("_")}

    assert public(STUB) == public(vars(_core))


@pytest.mark.parametrize("cls", [lamina.Array, lamina.Type, lamina.Function])
def test_a_class_has_what_is_declared(cls):
    declared = declarations(STUB[cls.__name__].body)
    actual = vars(cls).keys() - (_registry.methods.keys() if cls is lamina.Array else set())
    assert (declared.keys() ^ actual) - UNDECLARED <= {"__buffer__"}  # a name from Python 3.12 on

    for name in declared.keys() & actual:
        node, member = declared[name], vars(cls)[name]
        if not isinstance(node, ast.FunctionDef):
            continue
        decorators = {decorator.id for decorator in node.decorator_list}
        assert ("property" in decorators) == inspect.isdatadescriptor(member), name
        assert ("classmethod" in decorators) == isinstance(member, classmethod), name
        function = getattr(member, "__func__", member)
        if inspect.isfunction(function) and "overload" not in decorators:
            written = ast.parse(inspect.getsource(function)).body[0]
            assert parameters(node) == parameters(written), name


def parameters(node):
    for argument in ast.walk(node.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return ast.unparse(node.args)

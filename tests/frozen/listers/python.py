"""Lists the public names of the Python package. The stub has the signatures of what is compiled."""

import ast
import importlib
import inspect
from pathlib import Path

from signature import facts

import lamina

MODULES = ["", ".array_api", ".array_api.fft", ".array_api.linalg", ".dask"]
REGISTRY = {function.__name__ for function in lamina._core.functions_from(0)}


def stub_signatures(body, prefix=""):
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from stub_signatures(node.body, f"{node.name}.")
        elif isinstance(node, ast.FunctionDef):
            for argument in ast.walk(node.args):
                argument.annotation = None
            function = eval(f"lambda {ast.unparse(node.args)}: 0")
            yield prefix + node.name, inspect.signature(function)


STUB = dict(
    stub_signatures(ast.parse(Path(lamina.__file__).with_name("_core.pyi").read_text()).body)
)


def signature_of(value, stub_name):
    if stub_name in STUB:
        signature = STUB[stub_name]
    elif inspect.isfunction(value := getattr(value, "__func__", value)):
        signature = inspect.signature(value)
    else:
        return []
    parameters = list(signature.parameters.values())
    is_method = "." in stub_name and parameters and parameters[0].name in ("self", "cls")
    return facts(signature.replace(parameters=parameters[1:] if is_method else parameters))


def members(cls, prefix):
    for name, value in vars(cls).items():
        stub_name = f"{cls.__name__}.{name}"
        if name.startswith("_"):
            if name.endswith("_") and stub_name in STUB:  # a protocol, which has its own rules
                yield (f"{prefix}.{name}",)
        elif inspect.isdatadescriptor(value) or not callable(getattr(cls, name)):
            yield f"{prefix}.{name}", "attribute"
        else:
            yield f"{prefix}.{name}", "method", *signature_of(value, stub_name)


def constructor(cls):
    if hasattr(cls, "_fields"):
        return facts(inspect.signature(cls))
    name = "__init__" if inspect.isfunction(cls.__init__) else "__new__"
    return signature_of(getattr(cls, name), f"{cls.__name__}.{name}")


def entries(module):
    names = getattr(module, "__all__", [name for name in vars(module) if not name.startswith("_")])
    for name in names:
        value, path = getattr(module, name), f"{module.__name__}.{name}"
        if module is lamina and (isinstance(value, lamina.Function) or inspect.ismodule(value)):
            continue
        if isinstance(value, lamina.Function):
            yield path, "function", *facts(inspect.signature(value))
        elif inspect.isclass(value):
            bases = [
                f"is {base.__name__}"
                for base in value.__mro__[1:-1]
                if base.__module__ == "builtins"
            ]
            yield path, *bases, *constructor(value)
            if value.__name__ == name and (module is lamina or not hasattr(lamina, name)):
                yield from members(value, path)
        elif inspect.isroutine(value) or type(value).__name__ == "nb_func":
            yield path, "function", *signature_of(value, "" if inspect.isfunction(value) else name)
        elif inspect.ismodule(value):
            yield path, "module"
        else:
            yield path, "dict" if isinstance(value, dict) else repr(value)


if __name__ == "__main__":
    if all(name in vars(lamina) for name in REGISTRY):
        print("lamina", "has each function of the registry", sep="\t")
    for suffix in MODULES:
        for entry in entries(importlib.import_module(f"lamina{suffix}")):
            print(*entry, sep="\t")

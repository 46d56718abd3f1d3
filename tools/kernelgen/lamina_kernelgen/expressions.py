"""The TOML file's expressions, which are parsed as Python's and written anew as C.

Integers are 128 bits wide there, and an overflow or a division by zero sets `undefined`.
"""

import ast
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

from lamina_kernelgen import Error

_LONGEST = 400  # characters, which also bounds the depth
_ARITHMETIC = {
    ast.Add: "kg_add",
    ast.Sub: "kg_subtract",
    ast.Mult: "kg_multiply",
    ast.FloorDiv: "kg_divide",
    ast.Mod: "kg_remainder",
}
_COMPARISONS = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}


class Code(NamedTuple):
    """An expression in C."""

    text: str
    is_integer: bool = True


def integer(value: int) -> Code:
    """A constant of at most 64 bits."""
    if abs(value) >= 2**64:
        raise Error(f"{value} has more than 64 bits")
    return Code(f"({'-' if value < 0 else ''}(kg_wide){abs(value)}U)")


@dataclass(frozen=True)
class Scope:
    """What an expression may mention."""

    names: dict[str, Code]
    constants: dict[str, int]
    stride: Callable[[str, int | None], Code] | None = None

    def translate(self, text: str) -> Code:
        """The C for the text, or an Error."""
        try:
            if len(text) > _LONGEST:
                raise Error(f"it is longer than {_LONGEST} characters")
            return self._visit(ast.parse(text.strip(), mode="eval").body)
        except (SyntaxError, ValueError, RecursionError):
            raise Error(f"{text!r} is not an expression") from None
        except Error as error:
            raise Error(f"in {text!r}: {error}") from None

    def _integer(self, node: ast.expr) -> str:
        code = self._visit(node)
        if not code.is_integer:
            raise Error(f"{ast.unparse(node)} is not an integer; floats can only be compared")
        return code.text

    def _visit(self, node: ast.expr) -> Code:
        match node:
            case ast.Constant(int(value)):
                return integer(int(value))
            case ast.Constant(float(value)) if math.isfinite(value):
                return Code(repr(value), False)
            case ast.Constant(str(value)) if len(value) == 1 and value.isascii():
                return integer(ord(value))
            case ast.Name(name) if name in self.names:
                return self.names[name]
            case ast.Name(name) if name in self.constants:
                return integer(self.constants[name])
            case ast.Name(name):
                known = ", ".join([*self.names, "the headers' constants"])
                raise Error(f"{name} is unknown here; there are {known}")
            case ast.UnaryOp(ast.USub(), operand):
                code = self._visit(operand)
                if code.is_integer:
                    return Code(f"kg_subtract(0, {code.text}, &undefined)")
                return Code(f"(-{code.text})", False)
            case ast.UnaryOp(ast.Not(), operand):
                return Code(f"(!{self._integer(operand)})")
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                operands = f"{self._integer(left)}, {self._integer(right)}"
                return Code(f"{_ARITHMETIC[type(op)]}({operands}, &undefined)")
            case ast.BoolOp(joint, values):
                form = "KG_AND({}, {})" if isinstance(joint, ast.And) else "KG_OR({}, {})"
                return Code(reduce(form.format, map(self._integer, values)))
            case ast.Compare(left, ops, rights) if all(type(o) in _COMPARISONS for o in ops):
                sides = [self._visit(side).text for side in (left, *rights)]
                signs = [_COMPARISONS[type(o)] for o in ops]
                tests = map(" ".join, zip(sides, signs, sides[1:], strict=False))
                return Code(f"({' && '.join(tests)})")
            case ast.Call(ast.Name("min" | "max" as name), [left, right], []):
                return Code(f"kg_{name}({self._integer(left)}, {self._integer(right)})")
            case ast.Call(ast.Name("stride"), [ast.Name(name)], []) if self.stride:
                return self.stride(name, None)
            case ast.Call(ast.Name("stride"), [ast.Name(name), ast.Constant(int(axis))], []) if (
                self.stride
            ):
                return self.stride(name, int(axis))
        raise Error(f"{ast.unparse(node)} is not allowed here")

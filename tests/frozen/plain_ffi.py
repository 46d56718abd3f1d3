"""Drives the libraries in a folder through ctypes, with no header and no compiled glue.

Every number and layout here is the first release's, as a binding of that time has them.
"""

import sys
import unittest
from ctypes import (
    CDLL,
    CFUNCTYPE,
    POINTER,
    Structure,
    byref,
    c_char_p,
    c_double,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_void_p,
    cast,
    sizeof,
    string_at,
)
from pathlib import Path

lam = CDLL(f"{sys.argv[1]}/liblamina-kernels.so.1")
Handle = c_void_p
ERROR_SYNTAX, ERROR_VALUE = 2, 3
VALUE_ARRAY, VALUE_INT = 1, 3
TAGS = {*range(1, 18), *range(32, 38), *range(48, 54), *range(64, 71), *range(80, 89), 96, 97}
ElementLoop = CFUNCTYPE(c_void_p, c_void_p, POINTER(POINTER(c_double)), c_int64)
Release = CFUNCTYPE(None, c_void_p)


def struct(**members):
    return type("Struct", (Structure,), {"_fields_": list(members.items())})


Place = struct(block=Handle, offset=c_int64, strides=POINTER(c_int64))
Value = struct(
    kind=c_int64, data=c_void_p, size=c_size_t, integer=c_int64, real=c_double, imaginary=c_double
)
Named = struct(name=c_char_p, name_size=c_size_t, value=Value)
# Only the first members, as if the others had been added since.
Kernel = struct(struct_size=c_size_t, name=c_char_p, signature=c_char_p, element=ElementLoop)


class LaminaError(Exception):
    pass


def get(result, name, *arguments):
    function = lam[name]
    function.restype = result
    return function(*arguments)


def call(name, *arguments):
    if error := Handle(get(Handle, name, *arguments)):
        kind, offset = (
            get(c_int32, "lam_error_kind", error),
            get(c_int64, "lam_error_offset", error),
        )
        message = get(c_char_p, "lam_error_message", error).decode()
        get(None, "lam_error_release", error)
        raise LaminaError(kind, offset, message)


def sized(data):
    return data, c_size_t(len(data))


class PlainFfi(unittest.TestCase):
    def make(self, noun, name, *arguments):
        out = Handle()
        call(name, *arguments, byref(out))
        self.addCleanup(get, None, f"lam_{noun}_release", out)
        return out

    def text(self, name, *arguments):
        string = self.make("string", name, *arguments)
        size = get(c_size_t, "lam_string_size", string)
        return string_at(get(c_void_p, "lam_string_data", string), size).decode()

    def parse(self, text):
        return self.make("type", "lam_type_parse", *sized(text.encode()))

    def evaluate(self, text):
        return self.make("array", "lam_eval", *sized(text), None, c_int64(0), None)

    def test_types_and_errors(self):
        self.assertGreaterEqual(get(c_int32, "lam_version_number"), 1000)
        record = self.parse("3 * {a: int8, b: float64}")
        self.assertEqual(get(c_int64, "lam_type_datasize", record), 48)
        with self.assertRaises(LaminaError) as caught:
            self.parse("3 * * int8")
        self.assertEqual(caught.exception.args[:2], (ERROR_SYNTAX, 4))

    def test_a_function_of_borrowed_memory(self):
        numbers, released = (c_double * 6)(1, 2, 3, 4, 5, 6), []
        release = Release(released.append)
        block = self.make(
            "block", "lam_block_wrap", numbers, c_int64(48), c_uint32(0), release, c_void_p(7)
        )
        shape, place = (c_int64 * 2)(2, 3), Place(block, 0, (c_int64 * 2)(8, 16))
        x = self.make("array", "lam_array_wrap", self.parse("float64"), 2, shape, byref(place))
        operand, axis = Value(VALUE_ARRAY, x), Named(*sized(b"axis"), Value(VALUE_INT, integer=1))
        arguments = byref(operand), c_int64(1), byref(axis), c_int64(1)
        sums = self.make("array", "lam_call", *sized(b"sum"), *arguments)
        self.assertEqual(
            cast(get(c_void_p, "lam_array_data", sums), POINTER(c_double))[:2], [9, 12]
        )
        self.assertEqual(released, [])
        self.doCleanups()
        self.assertEqual(released, [7])

    def test_a_callback_as_a_kernel(self):
        @ElementLoop
        def cube(_context, tiles, count):
            for i in range(count):
                if tiles[0][i] == 13:
                    unlucky = ERROR_VALUE, 0, c_int64(-1), *sized(b"unlucky")
                    return get(Handle, "lam_error_new", *unlucky)
                tiles[1][i] = tiles[0][i] ** 3

        kernel = Kernel(sizeof(Kernel), b"ffi_cube", b"... * float64 -> ... * float64", cube)
        call("lam_table_add_kernel", None, byref(kernel))
        cubes = self.evaluate(b"ffi_cube([[2, None], [], [3]])")
        self.assertEqual(self.text("lam_array_print", cubes, None), "[[8.0, null], [], [27.0]]")
        with self.assertRaisesRegex(LaminaError, "unlucky"):
            self.evaluate(b"ffi_cube([1, 13])")

    def tags_in(self, node):
        count = get(c_int64, "lam_type_child_count", node)
        children = (Handle(get(Handle, "lam_type_child", node, c_int64(i))) for i in range(count))
        return {get(c_int32, "lam_type_tag", node)}.union(*map(self.tags_in, children))

    def test_types_stored_in_version_1(self):
        tags = set()
        for line in (
            Path(__file__)
            .with_name("samples")
            .joinpath("types.tsv")
            .read_text("utf-8")
            .splitlines()
        ):
            text, stored = line.split("\t")
            opened = self.make("type", "lam_type_deserialize", *sized(bytes.fromhex(stored)))
            self.assertTrue(get(c_int32, "lam_type_equal", opened, self.parse(text)), text)
            tags |= self.tags_in(opened)
        self.assertEqual(tags, TAGS)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])

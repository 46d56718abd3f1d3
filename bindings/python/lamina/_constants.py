"""Element types and numbers by name."""

from math import e, inf, nan, pi

from lamina._core import Type

__all__ = [
    "bcomplex32", "bfloat16", "bool", "complex32", "complex64", "complex128", "e", "float16",
    "float32", "float64", "inf", "int8", "int16", "int32", "int64", "nan", "newaxis", "pi",
    "string", "uint8", "uint16", "uint32", "uint64",
]  # fmt: skip

bool = Type("bool")
int8 = Type("int8")
int16 = Type("int16")
int32 = Type("int32")
int64 = Type("int64")
uint8 = Type("uint8")
uint16 = Type("uint16")
uint32 = Type("uint32")
uint64 = Type("uint64")
bfloat16 = Type("bfloat16")
float16 = Type("float16")
float32 = Type("float32")
float64 = Type("float64")
bcomplex32 = Type("bcomplex32")
complex32 = Type("complex32")
complex64 = Type("complex64")
complex128 = Type("complex128")
string = Type("string")

newaxis: None = None

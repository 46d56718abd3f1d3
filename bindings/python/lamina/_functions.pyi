# Generated from the registry by bindings/python/tools/generate_stubs.py. Do not edit.
# ruff: noqa: E501, F401
# fmt: off
import builtins
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex, type_check_only

from lamina._core import Array, _TypeLike

def abs(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The magnitude of each element."""
def absolute(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for abs."""
def add(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The sum of each pair of elements."""
def arange(start: object, stop: object = None, step: object = 1, dtype: _TypeLike | None = None) -> Array:
    """Evenly spaced numbers from start up to stop, or from 0 up to start."""
def astype(x: object, /, dtype: _TypeLike, *, copy: builtins.bool = True, checked: builtins.bool = False, out: object = None, cls: type[Array] | None = None) -> Array:
    """The elements in another type; if checked, one that does not fit is an error."""
def bitwise_and(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The bits that are set in both elements."""
def bitwise_invert(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element with every bit flipped."""
def bitwise_left_shift(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The bits of x1 moved up by x2 places."""
def bitwise_or(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The bits that are set in either element."""
def bitwise_right_shift(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The bits of x1 moved down by x2 places, keeping the sign."""
def bitwise_xor(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The bits that are set in just one of the elements."""
def copy(x: object, /, order: builtins.str = "C", *, out: object = None, cls: type[Array] | None = None) -> Array:
    """A compact copy that shares no values with x."""
def divide(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The quotient of each pair of elements; integers give float64."""
def equal(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether x1 == x2, for each pair of elements."""
def exp(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The exponential of each element."""
def fill_missing(x: object, value: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element of x, or that of value where it is missing."""
def floor_divide(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The quotient rounded down; an integer divided by zero gives 0."""
def full(shape: SupportsIndex | Sequence[SupportsIndex], fill_value: object, dtype: _TypeLike | None = None) -> Array:
    """An array with fill_value in every place."""
def greater(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether x1 > x2, for each pair of elements."""
def greater_equal(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether x1 >= x2, for each pair of elements."""
def invert(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for bitwise_invert."""
def is_missing(x: object, /, axis: SupportsIndex | None = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether each element is missing, or each item along an axis."""
def isnan(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether each element is NaN, which is a value and not a missing one."""
def left_shift(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for bitwise_left_shift."""
def less(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether x1 < x2, for each pair of elements."""
def less_equal(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether x1 <= x2, for each pair of elements."""
def log(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The natural logarithm of each element."""
def logical_and(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether both elements are true; false if one is, though the other is missing."""
def logical_not(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether each element is false."""
def logical_or(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether either element is true; true if one is, though the other is missing."""
def max(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """The greatest element along some axes; NaN if there is one."""
def maximum(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The greater of each pair of elements; NaN if either is."""
def mean(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """The arithmetic mean of the elements along some axes."""
def min(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """The least element along some axes; NaN if there is one."""
def minimum(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The lesser of each pair of elements; NaN if either is."""
def mod(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for remainder."""
def multiply(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The product of each pair of elements."""
def negative(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element with the opposite sign."""
def not_equal(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether x1 != x2, for each pair of elements."""
def ones(shape: SupportsIndex | Sequence[SupportsIndex], dtype: _TypeLike | None = None) -> Array:
    """An array of ones, float64 unless dtype is given."""
def positive(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element as it is."""
def pow(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for power."""
def power(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element of x1 raised to that of x2, which for integers is not negative."""
def remainder(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """What floor_divide leaves over, with the sign of the divisor."""
def right_shift(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for bitwise_right_shift."""
def sin(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The sine of each element, in radians."""
def sqrt(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The square root of each element."""
def subtract(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The difference of each pair of elements."""
def sum(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """The sum of the elements along some axes; 0 if there are none."""
def true_divide(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for divide."""
def zeros(shape: SupportsIndex | Sequence[SupportsIndex], dtype: _TypeLike | None = None) -> Array:
    """An array of zeros, float64 unless dtype is given."""

@type_check_only
class _Methods:
    def abs(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The magnitude of each element."""
    def absolute(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for abs."""
    def add(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The sum of each pair of elements."""
    def astype(self, /, dtype: _TypeLike, *, copy: builtins.bool = True, checked: builtins.bool = False, out: object = None) -> Array:
        """The elements in another type; if checked, one that does not fit is an error."""
    def bitwise_and(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The bits that are set in both elements."""
    def bitwise_invert(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Each element with every bit flipped."""
    def bitwise_left_shift(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The bits of x1 moved up by x2 places."""
    def bitwise_or(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The bits that are set in either element."""
    def bitwise_right_shift(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The bits of x1 moved down by x2 places, keeping the sign."""
    def bitwise_xor(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The bits that are set in just one of the elements."""
    def divide(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The quotient of each pair of elements; integers give float64."""
    def equal(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether x1 == x2, for each pair of elements."""
    def exp(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The exponential of each element."""
    def fill_missing(self, value: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Each element of x, or that of value where it is missing."""
    def floor_divide(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The quotient rounded down; an integer divided by zero gives 0."""
    def greater(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether x1 > x2, for each pair of elements."""
    def greater_equal(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether x1 >= x2, for each pair of elements."""
    def invert(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for bitwise_invert."""
    def is_missing(self, /, axis: SupportsIndex | None = None, *, out: object = None) -> Array:
        """Whether each element is missing, or each item along an axis."""
    def isnan(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether each element is NaN, which is a value and not a missing one."""
    def left_shift(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for bitwise_left_shift."""
    def less(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether x1 < x2, for each pair of elements."""
    def less_equal(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether x1 <= x2, for each pair of elements."""
    def log(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The natural logarithm of each element."""
    def logical_and(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether both elements are true; false if one is, though the other is missing."""
    def logical_not(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether each element is false."""
    def logical_or(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether either element is true; true if one is, though the other is missing."""
    def max(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None) -> Array:
        """The greatest element along some axes; NaN if there is one."""
    def maximum(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The greater of each pair of elements; NaN if either is."""
    def mean(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None) -> Array:
        """The arithmetic mean of the elements along some axes."""
    def min(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None) -> Array:
        """The least element along some axes; NaN if there is one."""
    def minimum(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The lesser of each pair of elements; NaN if either is."""
    def mod(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for remainder."""
    def multiply(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The product of each pair of elements."""
    def negative(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Each element with the opposite sign."""
    def not_equal(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether x1 != x2, for each pair of elements."""
    def positive(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Each element as it is."""
    def pow(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for power."""
    def power(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Each element of x1 raised to that of x2, which for integers is not negative."""
    def remainder(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """What floor_divide leaves over, with the sign of the divisor."""
    def right_shift(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for bitwise_right_shift."""
    def sin(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The sine of each element, in radians."""
    def sqrt(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The square root of each element."""
    def subtract(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The difference of each pair of elements."""
    def sum(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None) -> Array:
        """The sum of the elements along some axes; 0 if there are none."""
    def true_divide(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for divide."""

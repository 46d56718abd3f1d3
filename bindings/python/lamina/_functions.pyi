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
def broadcast_arrays(*arrays: object) -> tuple[Array, ...]:
    """The arrays, read-only, in the shape to which they all broadcast."""
def broadcast_to(x: object, /, shape: SupportsIndex | Sequence[SupportsIndex]) -> Array:
    """A read-only view with this shape, which has None where x is ragged."""
def compress(condition: object, x: object, /, axis: SupportsIndex | None = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The items along an axis, or the elements, for which a condition holds."""
def concat(arrays: object, /, axis: SupportsIndex | None = 0, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The arrays one after another along an axis; for None, all their elements."""
def concatenate(arrays: object, /, axis: SupportsIndex | None = 0, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for concat."""
def copy(x: object, /, order: builtins.str = "C", *, out: object = None, cls: type[Array] | None = None) -> Array:
    """A compact copy that shares no values with x."""
def divide(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The quotient of each pair of elements; integers give float64."""
def drop_missing(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """x without the missing items along these axes, or along all."""
def equal(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether x1 == x2, for each pair of elements."""
def exp(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The exponential of each element."""
def expand_dims(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] = 0) -> Array:
    """A view with new dimensions of extent 1 at these positions of the result."""
def fill_missing(x: object, value: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element of x, or that of value where it is missing."""
def flatten(x: object, /, axis: SupportsIndex | None = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """All elements in one dimension, or with the lists along an axis joined."""
def flip(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None) -> Array:
    """A view with these dimensions reversed, or all of them."""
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
def lengths(x: object, /, axis: SupportsIndex = 1, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The length of each list along an axis."""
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
def matrix_transpose(x: object, /) -> Array:
    """A view with the last two dimensions swapped."""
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
def moveaxis(x: object, /, source: SupportsIndex | Sequence[SupportsIndex], destination: SupportsIndex | Sequence[SupportsIndex]) -> Array:
    """A view with these dimensions moved, and the others in their order."""
def multiply(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The product of each pair of elements."""
def negative(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element with the opposite sign."""
def nonzero(x: object, /) -> tuple[Array, ...]:
    """For each dimension, the indices of the elements that are not zero."""
def not_equal(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether x1 != x2, for each pair of elements."""
def ones(shape: SupportsIndex | Sequence[SupportsIndex], dtype: _TypeLike | None = None) -> Array:
    """An array of ones, float64 unless dtype is given."""
def pad(x: object, /, length: SupportsIndex | None = None, *, axis: SupportsIndex = 1, fill_value: object = None, truncate: builtins.bool = False, out: object = None, cls: type[Array] | None = None) -> Array:
    """The lists along an axis, filled up to one fixed length, by default the longest's."""
def permute_dims(x: object, /, axes: SupportsIndex | Sequence[SupportsIndex] | None = None) -> Array:
    """A view whose dimension i is dimension axes[i]; by default they are reversed."""
def positive(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element as it is."""
def pow(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for power."""
def power(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element of x1 raised to that of x2, which for integers is not negative."""
def records(columns: Sequence[object], /, names: object = None, *, ndim: SupportsIndex = 1, cls: type[Array] | None = None) -> Array:
    """Records, or without names tuples, whose fields are views of these columns."""
def remainder(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """What floor_divide leaves over, with the sign of the divisor."""
def repeat(x: object, /, repeats: SupportsIndex, axis: SupportsIndex | None = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each item along an axis, or each element, repeated in its place."""
def reshape(x: object, /, shape: SupportsIndex | Sequence[SupportsIndex], order: builtins.str | None = "C", *, copy: builtins.bool | None = None, cls: type[Array] | None = None) -> Array:
    """The leading fixed dimensions in a new shape, with at most one -1; a copy only if need be."""
def right_shift(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for bitwise_right_shift."""
def roll(x: object, /, shift: SupportsIndex | Sequence[SupportsIndex], axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The items shifted along these axes, with the last coming back in front."""
def sin(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The sine of each element, in radians."""
def sqrt(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The square root of each element."""
def squeeze(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None) -> Array:
    """A view without these dimensions of extent 1, or without all of them."""
def stack(arrays: object, /, axis: SupportsIndex = 0, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The arrays side by side along a new axis."""
def subtract(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The difference of each pair of elements."""
def sum(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """The sum of the elements along some axes; 0 if there are none."""
def take(x: object, indices: SupportsIndex, /, axis: SupportsIndex | None = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The items at these indices along an axis, or among all elements."""
def take_along_axis(x: object, indices: SupportsIndex, /, axis: SupportsIndex | None = -1, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """From each list along an axis, the items at that list's own indices."""
def tile(x: object, /, repetitions: SupportsIndex | Sequence[SupportsIndex], *, out: object = None, cls: type[Array] | None = None) -> Array:
    """All of x, repeated so many times along each of the last axes."""
def transpose(x: object, /, axes: SupportsIndex | Sequence[SupportsIndex] | None = None) -> Array:
    """Another name for permute_dims."""
def true_divide(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for divide."""
def unflatten(x: object, /, lengths: object, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The items of x, split into lists of these lengths."""
def unstack(x: object, /, axis: SupportsIndex = 0) -> tuple[Array, ...]:
    """A view for each index along an axis."""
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
    def drop_missing(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, out: object = None) -> Array:
        """x without the missing items along these axes, or along all."""
    def equal(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether x1 == x2, for each pair of elements."""
    def exp(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The exponential of each element."""
    def fill_missing(self, value: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Each element of x, or that of value where it is missing."""
    def flatten(self, /, axis: SupportsIndex | None = None, *, out: object = None) -> Array:
        """All elements in one dimension, or with the lists along an axis joined."""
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
    def nonzero(self, /) -> tuple[Array, ...]:
        """For each dimension, the indices of the elements that are not zero."""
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
    def repeat(self, /, repeats: SupportsIndex, axis: SupportsIndex | None = None, *, out: object = None) -> Array:
        """Each item along an axis, or each element, repeated in its place."""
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
    def take(self, indices: SupportsIndex, /, axis: SupportsIndex | None = None, *, out: object = None) -> Array:
        """The items at these indices along an axis, or among all elements."""
    def true_divide(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for divide."""

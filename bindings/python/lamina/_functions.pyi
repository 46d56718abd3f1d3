# Generated from the registry by bindings/python/tools/generate_stubs.py. Do not edit.
# ruff: noqa: E501
# fmt: off
import builtins
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex, type_check_only

from lamina._core import Array, _TypeLike
from lamina._device import Device

def abs(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The magnitude of each element."""
def absolute(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for abs."""
def acos(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The inverse cosine of each element, in radians."""
def acosh(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The inverse hyperbolic cosine of each element."""
def add(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The sum of each pair of elements."""
def all(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether every element along some axes is true; true if there are none."""
def any(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether any element along some axes is true; false if there are none."""
def arange(start: object, stop: object = None, step: object = 1, dtype: _TypeLike | None = None, *, device: Device | builtins.str | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Evenly spaced numbers from start up to stop, or from 0 up to start."""
def arccos(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for acos."""
def arccosh(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for acosh."""
def arcsin(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for asin."""
def arcsinh(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for asinh."""
def arctan(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for atan."""
def arctan2(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for atan2."""
def arctanh(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for atanh."""
def argmax(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """The position of the first greatest element along some axes, or of the first NaN."""
def argmin(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """The position of the first least element along some axes, or of the first NaN."""
def argsort(x: object, /, axis: SupportsIndex | None = -1, *, descending: builtins.bool = False, stable: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """The positions along an axis that would sort x, equals in their order."""
def asin(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The inverse sine of each element, in radians."""
def asinh(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The inverse hyperbolic sine of each element."""
def astype(x: object, /, dtype: _TypeLike, *, copy: builtins.bool = True, checked: builtins.bool = False, out: object = None, cls: type[Array] | None = None) -> Array:
    """The elements in another type; if checked, one that does not fit is an error."""
def atan(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The inverse tangent of each element, in radians."""
def atan2(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The angle of the point (x2, x1), from -pi to pi."""
def atanh(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The inverse hyperbolic tangent of each element."""
def bincount(x: object, /, weights: object = None, minlength: SupportsIndex = 0, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """How often each integer from 0 on occurs, or the sum of its weights."""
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
def cbrt(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The cube root of each element."""
def cdist(x1: object, x2: object, /, metric: builtins.str = "euclidean", *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The distance from each row of x1 to each row of x2."""
def ceil(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element rounded up."""
def cholesky(x: object, /, *, upper: builtins.bool = False, out: object = None, cls: type[Array] | None = None) -> Array:
    """The triangular factor of a Hermitian positive definite matrix."""
def clip(x: object, /, min: object = None, max: object = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element brought between min and max; a bound of None does not apply."""
def compress(condition: object, x: object, /, axis: SupportsIndex | None = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The items along an axis, or the elements, for which a condition holds."""
def concat(arrays: object, /, axis: SupportsIndex | None = 0, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The arrays one after another along an axis; for None, all their elements."""
def concatenate(arrays: object, /, axis: SupportsIndex | None = 0, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for concat."""
def conj(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element with the opposite imaginary part."""
def conjugate(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for conj."""
def convolve(x1: object, x2: object, /, mode: builtins.str = "full", *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The convolution along the last axis: 'full', 'same' or 'valid'."""
def convolve2d(x1: object, x2: object, /, mode: builtins.str = "full", *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The convolution along the last two axes: 'full', 'same' or 'valid'."""
def copy(x: object, /, order: builtins.str = "C", *, out: object = None, cls: type[Array] | None = None) -> Array:
    """A compact copy that shares no values with x."""
def copysign(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The magnitude of x1 with the sign of x2."""
def cos(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The cosine of each element, in radians."""
def cosh(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The hyperbolic cosine of each element."""
def count(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """How many elements along some axes are present, whatever their type."""
def count_nonzero(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """How many elements along some axes are not zero."""
def cov(m: object, /, y: object = None, rowvar: builtins.bool = True, bias: builtins.bool = False, ddof: builtins.bool | SupportsIndex | builtins.float | builtins.complex | None = None, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The covariance matrix of the variables in the rows of m and y, or in the columns."""
def cross(x1: object, x2: object, /, *, axis: SupportsIndex = -1, out: object = None, cls: type[Array] | None = None) -> Array:
    """The cross products of the vectors of three elements along an axis."""
def cumprod(x: object, /, axis: SupportsIndex | None = None, dtype: _TypeLike | None = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """Like cumulative_prod; without an axis, over all elements as one list."""
def cumsum(x: object, /, axis: SupportsIndex | None = None, dtype: _TypeLike | None = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """Like cumulative_sum; without an axis, over all elements as one list."""
def cumulative_prod(x: object, /, axis: SupportsIndex | None = None, dtype: _TypeLike | None = None, *, include_initial: builtins.bool = False, out: object = None, cls: type[Array] | None = None) -> Array:
    """The product of the elements up to each one along an axis."""
def cumulative_sum(x: object, /, axis: SupportsIndex | None = None, dtype: _TypeLike | None = None, *, include_initial: builtins.bool = False, out: object = None, cls: type[Array] | None = None) -> Array:
    """The sum of the elements up to each one along an axis."""
def det(x: object, /, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The determinant of each matrix."""
def diagonal(x: object, /, offset: SupportsIndex = 0, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """A copy of each matrix's diagonal, which a positive offset moves up."""
def diff(x: object, /, n: SupportsIndex = 1, axis: SupportsIndex = -1, prepend: object = None, append: object = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each item less the one before it along an axis, n times over."""
def divide(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The quotient of each pair of elements; integers give float64."""
def divmod(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> tuple[Array, Array]:
    """The quotient rounded down and the remainder, in one pass, as in Python."""
def drop_missing(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """x without the missing items along these axes, or along all."""
def eig(x: object, /) -> Any:
    """The complex eigenvalues, and the right eigenvectors as columns of length 1."""
def eigh(x: object, /, *, upper: builtins.bool = False, cls: type[Array] | None = None) -> Any:
    """A Hermitian matrix's eigenvalues in ascending order, and its eigenvectors as columns."""
def eigvals(x: object, /, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The complex eigenvalues."""
def eigvalsh(x: object, /, *, upper: builtins.bool = False, out: object = None, cls: type[Array] | None = None) -> Array:
    """A Hermitian matrix's eigenvalues in ascending order."""
def empty_like(x: object, /, dtype: _TypeLike | None = None, *, device: Device | builtins.str | None = None, cls: type[Array] | None = None) -> Array:
    """An array to be filled in, with the dimensions and row lengths of x."""
def equal(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether x1 == x2, for each pair of elements."""
def equaln(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether x1 == x2, where a missing value equals another and nothing else."""
def erf(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The error function of each element."""
def erfc(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """1 - erf(x), accurate also where x is large."""
def exp(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The exponential of each element."""
def exp2(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Two raised to each element."""
def expand_dims(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] = 0) -> Array:
    """A view with new dimensions of extent 1 at these positions of the result."""
def expm1(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """exp(x) - 1, accurate also where x is near 0."""
def eye(n_rows: SupportsIndex, n_cols: SupportsIndex | None = None, k: SupportsIndex = 0, *, dtype: _TypeLike | None = None, device: Device | builtins.str | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """A matrix with ones on diagonal k and zeros elsewhere."""
def fabs(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The magnitude of each real element, as a float."""
def fft(x: object, /, n: SupportsIndex | None = None, axis: SupportsIndex = -1, norm: builtins.str = "backward", *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The discrete Fourier transform along an axis."""
def fftfreq(n: SupportsIndex, /, d: object = 1.0, *, dtype: _TypeLike | None = None, device: Device | builtins.str | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The frequencies of fft's results, for n samples that are d apart."""
def fftn(x: object, /, s: SupportsIndex | Sequence[SupportsIndex] | None = None, axes: SupportsIndex | Sequence[SupportsIndex] | None = None, norm: builtins.str = "backward", *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The discrete Fourier transform along some axes, or all."""
def fftshift(x: object, /, axes: SupportsIndex | Sequence[SupportsIndex] | None = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """A spectrum with its zero frequency moved to the middle of some axes."""
def fill_missing(x: object, value: object, /, *, dtype: _TypeLike | None = None, out: object = None, axis: SupportsIndex | None = None, copy: builtins.bool = True, cls: type[Array] | None = None) -> Array:
    """Each element of x, or that of value where it is missing; lists by an axis."""
def flatten(x: object, /, axis: SupportsIndex | None = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """All elements in one dimension, or with the lists along an axis joined."""
def flip(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None) -> Array:
    """A view with these dimensions reversed, or all of them."""
def floor(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element rounded down."""
def floor_divide(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The quotient rounded down; an integer divided by zero gives 0."""
def fold(f: Callable[..., Any], initial: object, /, *x: object, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """Like reduce, from an initial value, and by default over the leading axes that it lacks."""
def full(shape: SupportsIndex | Sequence[SupportsIndex], fill_value: object, dtype: _TypeLike | None = None, *, device: Device | builtins.str | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """An array with fill_value in every place."""
def full_like(x: object, /, fill_value: object, dtype: _TypeLike | None = None, *, device: Device | builtins.str | None = None, cls: type[Array] | None = None) -> Array:
    """fill_value with the dimensions and row lengths of x."""
def gamma(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for tgamma."""
def greater(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether x1 > x2, for each pair of elements."""
def greater_equal(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether x1 >= x2, for each pair of elements."""
def group_by(values: object, /, keys: object, *, out: object = None, cls: type[Array] | None = None) -> Any:
    """The sorted distinct keys, and for each the list of its values."""
def hfft(x: object, /, n: SupportsIndex | None = None, axis: SupportsIndex = -1, norm: builtins.str = "backward", *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The real transform of a Hermitian sequence, given its first half."""
def hfftn(x: object, /, s: SupportsIndex | Sequence[SupportsIndex] | None = None, axes: SupportsIndex | Sequence[SupportsIndex] | None = None, norm: builtins.str = "backward", *, out: object = None, cls: type[Array] | None = None) -> Array:
    """Like fftn, of Hermitian data, given the first half of the last axis."""
def histogram(x: object, /, bins: SupportsIndex = 10, range: object = None, density: builtins.bool = False, weights: object = None, *, out: object = None, cls: type[Array] | None = None) -> Any:
    """How many elements, or how much weight, each bin has, and the bins' edges."""
def hypot(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The square root of x1 * x1 + x2 * x2, without overflow on the way."""
def ifft(x: object, /, n: SupportsIndex | None = None, axis: SupportsIndex = -1, norm: builtins.str = "backward", *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The inverse of fft."""
def ifftn(x: object, /, s: SupportsIndex | Sequence[SupportsIndex] | None = None, axes: SupportsIndex | Sequence[SupportsIndex] | None = None, norm: builtins.str = "backward", *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The inverse of fftn."""
def ifftshift(x: object, /, axes: SupportsIndex | Sequence[SupportsIndex] | None = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The inverse of fftshift."""
def ihfft(x: object, /, n: SupportsIndex | None = None, axis: SupportsIndex = -1, norm: builtins.str = "backward", *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The inverse of hfft."""
def ihfftn(x: object, /, s: SupportsIndex | Sequence[SupportsIndex] | None = None, axes: SupportsIndex | Sequence[SupportsIndex] | None = None, norm: builtins.str = "backward", *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The inverse of hfftn."""
def imag(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The imaginary part of each element, which is 0 for a real one."""
def inv(x: object, /, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The inverse of each matrix."""
def invert(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for bitwise_invert."""
def irfft(x: object, /, n: SupportsIndex | None = None, axis: SupportsIndex = -1, norm: builtins.str = "backward", *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The inverse of rfft: n real numbers."""
def irfftn(x: object, /, s: SupportsIndex | Sequence[SupportsIndex] | None = None, axes: SupportsIndex | Sequence[SupportsIndex] | None = None, norm: builtins.str = "backward", *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The inverse of rfftn."""
def is_missing(x: object, /, axis: SupportsIndex | None = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether each element is missing, or each item along an axis."""
def isfinite(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether each element is neither infinite nor NaN."""
def isin(x1: object, x2: object, /, *, invert: builtins.bool = False, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether each element of x1 equals an element of x2."""
def isinf(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether each element, or either part of a complex one, is infinite."""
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
def lgamma(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The natural logarithm of the magnitude of the gamma function."""
def linspace(start: object, stop: object, num: SupportsIndex = 50, endpoint: builtins.bool = True, *, dtype: _TypeLike | None = None, device: Device | builtins.str | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """num evenly spaced numbers from start to stop."""
def log(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The natural logarithm of each element."""
def log10(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The logarithm of each element to the base 10."""
def log1p(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """log(1 + x), accurate also where x is near 0."""
def log2(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The logarithm of each element to the base 2."""
def logaddexp(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """log(exp(x1) + exp(x2)), without overflow on the way."""
def logb(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The binary exponent of each element: log2(abs(x)) rounded down, exactly."""
def logical_and(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether both elements are true; false if one is, though the other is missing."""
def logical_not(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether each element is false."""
def logical_or(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether either element is true; true if one is, though the other is missing."""
def logical_xor(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether just one of the elements is true."""
def lstsq(x1: object, x2: object, /, rcond: builtins.bool | SupportsIndex | builtins.float | builtins.complex | None = None) -> Any:
    """The least-squares solution of x1 @ result = x2, its squared residuals, and the rank and singular values of x1."""
def mask(x: object, /, keep: object, axis: SupportsIndex | None = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element, or item along an axis, made missing unless keep is true."""
def matmul(x1: object, x2: object, /, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The matrix product. A vector is a row on the left, and a column on the right."""
def matrix_norm(x: object, /, *, keepdims: builtins.bool = False, ord: builtins.bool | SupportsIndex | builtins.float | builtins.complex | builtins.str = "fro", out: object = None, cls: type[Array] | None = None) -> Array:
    """A norm of each matrix: 'fro', 'nuc', or 1, 2 or inf with either sign."""
def matrix_power(x: object, /, n: SupportsIndex, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The product of n copies of each matrix, or of -n of its inverse."""
def matrix_rank(x: object, /, *, rtol: object = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """How many singular values are above rtol times the greatest."""
def matrix_transpose(x: object, /) -> Array:
    """A view with the last two dimensions swapped."""
def max(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """The greatest element along some axes; NaN if there is one."""
def maximum(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The greater of each pair of elements; NaN if either is."""
def mean(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """The arithmetic mean of the elements along some axes."""
def median(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """The middle of the sorted elements along some axes; NaN if there is one."""
def member(x: object, /, tag: SupportsIndex | builtins.str, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each union's member of this tag, missing where another is active."""
def meshgrid(*arrays: object, indexing: builtins.str = "xy", cls: type[Array] | None = None) -> tuple[Array, ...]:
    """For each vector, its coordinate at every point of their grid."""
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
def nearbyint(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for rint."""
def negative(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element with the opposite sign."""
def nextafter(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The float that comes next after x1 in the direction of x2."""
def nonzero(x: object, /) -> tuple[Array, ...]:
    """For each dimension, the indices of the elements that are not zero."""
def norm(x: object, /, ord: builtins.bool | SupportsIndex | builtins.float | builtins.complex | builtins.str | None = None, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, keepdims: builtins.bool = False, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """vector_norm over one axis, or matrix_norm over two."""
def not_equal(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether x1 != x2, for each pair of elements."""
def ones(shape: SupportsIndex | Sequence[SupportsIndex], dtype: _TypeLike | None = None, *, device: Device | builtins.str | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """An array of ones, float64 unless dtype is given."""
def ones_like(x: object, /, dtype: _TypeLike | None = None, *, device: Device | builtins.str | None = None, cls: type[Array] | None = None) -> Array:
    """Ones with the dimensions and row lengths of x."""
def outer(x1: object, x2: object, /, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The matrix of the products of each element of x1 with each of x2."""
def pad(x: object, /, length: SupportsIndex | None = None, *, axis: SupportsIndex = 1, fill_value: object = None, truncate: builtins.bool = False, out: object = None, cls: type[Array] | None = None) -> Array:
    """The lists along an axis, filled up to one fixed length, by default the longest's."""
def permute_dims(x: object, /, axes: SupportsIndex | Sequence[SupportsIndex] | None = None) -> Array:
    """A view whose dimension i is dimension axes[i]; by default they are reversed."""
def pinv(x: object, /, *, rtol: object = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The pseudo-inverse, without singular values up to rtol times the greatest."""
def positive(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element as it is."""
def pow(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for power."""
def power(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element of x1 raised to that of x2, which for integers is not negative."""
def prod(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """The product of the elements along some axes; 1 if there are none."""
def qr(x: object, /, mode: builtins.str = "reduced") -> Any:
    """Q with orthonormal columns and the upper triangular R whose product is x."""
def quantile(x: object, /, q: object, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, method: builtins.str = "linear", keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """The value that the share q of the elements along some axes lies below; a list of shares gives a leading dimension."""
def random_integers(shape: SupportsIndex | Sequence[SupportsIndex], low: object, high: object = None, *, endpoint: builtins.bool = False, seed: SupportsIndex | None = None, offset: SupportsIndex = 0, dtype: _TypeLike | None = None, device: Device | builtins.str | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Random integers from low up to, but not including, high; or below low."""
def random_normal(shape: SupportsIndex | Sequence[SupportsIndex], loc: object = 0.0, scale: object = 1.0, *, seed: SupportsIndex | None = None, offset: SupportsIndex = 0, dtype: _TypeLike | None = None, device: Device | builtins.str | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Normally distributed floats with mean loc and standard deviation scale."""
def random_uniform(shape: SupportsIndex | Sequence[SupportsIndex], low: object = 0.0, high: object = 1.0, *, seed: SupportsIndex | None = None, offset: SupportsIndex = 0, dtype: _TypeLike | None = None, device: Device | builtins.str | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Random floats from low up to, but not including, high."""
def real(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The real part of each element."""
def reciprocal(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """One over each element; integers give float64."""
def reduce(f: Callable[..., Any], x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = 0, dtype: _TypeLike | None = None, *, axes: SupportsIndex | Sequence[SupportsIndex] | None = 0, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """Combines the elements along some axes with a function of two, from left to right."""
def remainder(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """What floor_divide leaves over, with the sign of the divisor."""
def repeat(x: object, /, repeats: SupportsIndex, axis: SupportsIndex | None = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each item along an axis, or each element, repeated in its place."""
def reshape(x: object, /, shape: SupportsIndex | Sequence[SupportsIndex], order: builtins.str | None = "C", *, copy: builtins.bool | None = None, cls: type[Array] | None = None) -> Array:
    """The leading fixed dimensions in a new shape, with at most one -1; a copy only if need be."""
def resize(x: object, /, shape: SupportsIndex | Sequence[SupportsIndex], *, method: builtins.str = "bilinear", out: object = None, cls: type[Array] | None = None) -> Array:
    """The images stretched to a shape of rows and columns."""
def rfft(x: object, /, n: SupportsIndex | None = None, axis: SupportsIndex = -1, norm: builtins.str = "backward", *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The transform of real numbers, without its negative frequencies."""
def rfftfreq(n: SupportsIndex, /, d: object = 1.0, *, dtype: _TypeLike | None = None, device: Device | builtins.str | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The frequencies of rfft's results, for n samples that are d apart."""
def rfftn(x: object, /, s: SupportsIndex | Sequence[SupportsIndex] | None = None, axes: SupportsIndex | Sequence[SupportsIndex] | None = None, norm: builtins.str = "backward", *, out: object = None, cls: type[Array] | None = None) -> Array:
    """Like fftn, of real numbers, without the last axis's negative frequencies."""
def right_shift(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for bitwise_right_shift."""
def rint(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element rounded to the nearest integer, ties to even, as a float."""
def roll(x: object, /, shift: SupportsIndex | Sequence[SupportsIndex], axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The items shifted along these axes, with the last coming back in front."""
def rotate(x: object, /, angle: object, *, method: builtins.str = "bilinear", expand: builtins.bool = False, fill_value: object = 0, out: object = None, cls: type[Array] | None = None) -> Array:
    """The images turned counterclockwise about their centres, by an angle in degrees."""
def round(x: object, /, decimals: SupportsIndex = 0, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element rounded to so many decimal places, ties to even."""
def searchsorted(x1: object, x2: object, /, side: builtins.str = "left", sorter: object = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """Where each element of x2 would go in the sorted x1."""
def sign(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """-1, 0 or 1 by the sign of each element; x / abs(x) for a complex one."""
def signbit(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Whether the sign bit of each element is set, as it is in -0.0."""
def sin(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The sine of each element, in radians."""
def sinh(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The hyperbolic sine of each element."""
def slogdet(x: object, /) -> Any:
    """The sign of each determinant, and the logarithm of its absolute value."""
def solve(x1: object, x2: object, /, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The solution of x1 @ result = x2. An x2 of one dimension is a vector."""
def sort(x: object, /, axis: SupportsIndex | None = -1, *, descending: builtins.bool = False, stable: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """The elements in order along an axis, with NaN and then missing last."""
def sqrt(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The square root of each element."""
def square(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element times itself."""
def squeeze(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None) -> Array:
    """A view without these dimensions of extent 1, or without all of them."""
def stack(arrays: object, /, axis: SupportsIndex = 0, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The arrays side by side along a new axis."""
def std(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, correction: object = 0, ddof: object = 0, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """The standard deviation along some axes: the square root of var."""
def subtract(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The difference of each pair of elements."""
def sum(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """The sum of the elements along some axes; 0 if there are none."""
def svd(x: object, /, full_matrices: builtins.bool = True) -> Any:
    """U, the singular values S in descending order, and Vh, for which x is (U * S) @ Vh."""
def svdvals(x: object, /, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The singular values in descending order."""
def tags(x: object, /, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The tag of each union's active member, as a categorical."""
def take(x: object, indices: SupportsIndex, /, axis: SupportsIndex | None = None, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The items at these indices along an axis, or among all elements."""
def take_along_axis(x: object, indices: SupportsIndex, /, axis: SupportsIndex | None = -1, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """From each list along an axis, the items at that list's own indices."""
def tan(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The tangent of each element, in radians."""
def tanh(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The hyperbolic tangent of each element."""
def tensordot(x1: object, x2: object, /, axes: SupportsIndex | Sequence[SupportsIndex] | Sequence[object] = 2, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """Sums of products over the last axes of x1 and the first of x2, or over two lists of axes."""
def tgamma(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The gamma function of each element."""
def tile(x: object, /, repetitions: SupportsIndex | Sequence[SupportsIndex], *, out: object = None, cls: type[Array] | None = None) -> Array:
    """All of x, repeated so many times along each of the last axes."""
def top_k(x: object, /, k: SupportsIndex, axis: SupportsIndex | None = -1, *, mode: builtins.str = "largest", out: object = None, cls: type[Array] | None = None) -> Any:
    """The k largest or smallest elements along an axis, in order, and their positions."""
def trace(x: object, /, offset: SupportsIndex = 0, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """The sum of each matrix's diagonal, which a positive offset moves up."""
def transpose(x: object, /, axes: SupportsIndex | Sequence[SupportsIndex] | None = None) -> Array:
    """Another name for permute_dims."""
def tril(x: object, /, k: SupportsIndex = 0, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The matrices with zeros above diagonal k."""
def triu(x: object, /, k: SupportsIndex = 0, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The matrices with zeros below diagonal k."""
def true_divide(x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Another name for divide."""
def trunc(x: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element rounded towards zero."""
def unflatten(x: object, /, lengths: object, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The items of x, split into lists of these lengths."""
def unique(x: object, /, return_index: builtins.bool = False, return_inverse: builtins.bool = False, return_counts: builtins.bool = False, axis: SupportsIndex | None = None, *, equal_nan: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Any:
    """The sorted distinct elements, or items along an axis, and on request their first positions, the inverse and the counts."""
def unique_all(x: object, /, *, out: object = None, cls: type[Array] | None = None) -> Any:
    """The sorted distinct elements, their first positions, the inverse and the counts; NaNs differ."""
def unique_counts(x: object, /, *, out: object = None, cls: type[Array] | None = None) -> Any:
    """The sorted distinct elements, and how often each occurs; NaNs differ."""
def unique_inverse(x: object, /, *, out: object = None, cls: type[Array] | None = None) -> Any:
    """The sorted distinct elements, and each element's position among them; NaNs differ."""
def unique_values(x: object, /, *, out: object = None, cls: type[Array] | None = None) -> Array:
    """The sorted distinct elements; NaNs differ."""
def unstack(x: object, /, axis: SupportsIndex = 0) -> tuple[Array, ...]:
    """A view for each index along an axis."""
def var(x: object, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, correction: object = 0, ddof: object = 0, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None, cls: type[Array] | None = None) -> Array:
    """The variance along some axes, with the count less correction as the divisor."""
def vecdot(x1: object, x2: object, /, *, axis: SupportsIndex = -1, out: object = None, cls: type[Array] | None = None) -> Array:
    """The dot products of the vectors along an axis, with those of x1 conjugated."""
def vector_norm(x: object, /, *, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, keepdims: builtins.bool = False, ord: builtins.bool | SupportsIndex | builtins.float | builtins.complex = 2, out: object = None, cls: type[Array] | None = None) -> Array:
    """The ord-norm of the elements along some axes, or of all."""
def where(condition: object, x1: object, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """Each element of x1 where the condition is true, and of x2 where it is false."""
def zeros(shape: SupportsIndex | Sequence[SupportsIndex], dtype: _TypeLike | None = None, *, device: Device | builtins.str | None = None, out: object = None, cls: type[Array] | None = None) -> Array:
    """An array of zeros, float64 unless dtype is given."""
def zeros_like(x: object, /, dtype: _TypeLike | None = None, *, device: Device | builtins.str | None = None, cls: type[Array] | None = None) -> Array:
    """Zeros with the dimensions and row lengths of x."""

@type_check_only
class _Methods:
    def abs(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The magnitude of each element."""
    def absolute(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for abs."""
    def acos(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The inverse cosine of each element, in radians."""
    def acosh(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The inverse hyperbolic cosine of each element."""
    def add(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The sum of each pair of elements."""
    def all(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None) -> Array:
        """Whether every element along some axes is true; true if there are none."""
    def any(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None) -> Array:
        """Whether any element along some axes is true; false if there are none."""
    def arccos(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for acos."""
    def arccosh(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for acosh."""
    def arcsin(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for asin."""
    def arcsinh(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for asinh."""
    def arctan(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for atan."""
    def arctan2(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for atan2."""
    def arctanh(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for atanh."""
    def argmax(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None) -> Array:
        """The position of the first greatest element along some axes, or of the first NaN."""
    def argmin(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None) -> Array:
        """The position of the first least element along some axes, or of the first NaN."""
    def argsort(self, /, axis: SupportsIndex | None = -1, *, descending: builtins.bool = False, stable: builtins.bool = True, out: object = None) -> Array:
        """The positions along an axis that would sort x, equals in their order."""
    def asin(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The inverse sine of each element, in radians."""
    def asinh(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The inverse hyperbolic sine of each element."""
    def astype(self, /, dtype: _TypeLike, *, copy: builtins.bool = True, checked: builtins.bool = False, out: object = None) -> Array:
        """The elements in another type; if checked, one that does not fit is an error."""
    def atan(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The inverse tangent of each element, in radians."""
    def atan2(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The angle of the point (x2, x1), from -pi to pi."""
    def atanh(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The inverse hyperbolic tangent of each element."""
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
    def cbrt(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The cube root of each element."""
    def ceil(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Each element rounded up."""
    def clip(self, /, min: object = None, max: object = None, *, out: object = None) -> Array:
        """Each element brought between min and max; a bound of None does not apply."""
    def conj(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Each element with the opposite imaginary part."""
    def conjugate(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for conj."""
    def copysign(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The magnitude of x1 with the sign of x2."""
    def cos(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The cosine of each element, in radians."""
    def cosh(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The hyperbolic cosine of each element."""
    def count(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None) -> Array:
        """How many elements along some axes are present, whatever their type."""
    def count_nonzero(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None) -> Array:
        """How many elements along some axes are not zero."""
    def cumprod(self, /, axis: SupportsIndex | None = None, dtype: _TypeLike | None = None, *, out: object = None) -> Array:
        """Like cumulative_prod; without an axis, over all elements as one list."""
    def cumsum(self, /, axis: SupportsIndex | None = None, dtype: _TypeLike | None = None, *, out: object = None) -> Array:
        """Like cumulative_sum; without an axis, over all elements as one list."""
    def cumulative_prod(self, /, axis: SupportsIndex | None = None, dtype: _TypeLike | None = None, *, include_initial: builtins.bool = False, out: object = None) -> Array:
        """The product of the elements up to each one along an axis."""
    def cumulative_sum(self, /, axis: SupportsIndex | None = None, dtype: _TypeLike | None = None, *, include_initial: builtins.bool = False, out: object = None) -> Array:
        """The sum of the elements up to each one along an axis."""
    def divide(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The quotient of each pair of elements; integers give float64."""
    def divmod(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> tuple[Array, Array]:
        """The quotient rounded down and the remainder, in one pass, as in Python."""
    def drop_missing(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, out: object = None) -> Array:
        """x without the missing items along these axes, or along all."""
    def equal(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether x1 == x2, for each pair of elements."""
    def equaln(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether x1 == x2, where a missing value equals another and nothing else."""
    def erf(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The error function of each element."""
    def erfc(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """1 - erf(x), accurate also where x is large."""
    def exp(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The exponential of each element."""
    def exp2(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Two raised to each element."""
    def expm1(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """exp(x) - 1, accurate also where x is near 0."""
    def fabs(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The magnitude of each real element, as a float."""
    def fill_missing(self, value: object, /, *, dtype: _TypeLike | None = None, out: object = None, axis: SupportsIndex | None = None, copy: builtins.bool = True) -> Array:
        """Each element of x, or that of value where it is missing; lists by an axis."""
    def floor(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Each element rounded down."""
    def floor_divide(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The quotient rounded down; an integer divided by zero gives 0."""
    def gamma(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for tgamma."""
    def greater(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether x1 > x2, for each pair of elements."""
    def greater_equal(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether x1 >= x2, for each pair of elements."""
    def hypot(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The square root of x1 * x1 + x2 * x2, without overflow on the way."""
    def invert(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for bitwise_invert."""
    def is_missing(self, /, axis: SupportsIndex | None = None, *, out: object = None) -> Array:
        """Whether each element is missing, or each item along an axis."""
    def isfinite(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether each element is neither infinite nor NaN."""
    def isinf(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether each element, or either part of a complex one, is infinite."""
    def isnan(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether each element is NaN, which is a value and not a missing one."""
    def left_shift(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for bitwise_left_shift."""
    def less(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether x1 < x2, for each pair of elements."""
    def less_equal(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether x1 <= x2, for each pair of elements."""
    def lgamma(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The natural logarithm of the magnitude of the gamma function."""
    def log(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The natural logarithm of each element."""
    def log10(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The logarithm of each element to the base 10."""
    def log1p(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """log(1 + x), accurate also where x is near 0."""
    def log2(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The logarithm of each element to the base 2."""
    def logaddexp(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """log(exp(x1) + exp(x2)), without overflow on the way."""
    def logb(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The binary exponent of each element: log2(abs(x)) rounded down, exactly."""
    def logical_and(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether both elements are true; false if one is, though the other is missing."""
    def logical_not(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether each element is false."""
    def logical_or(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether either element is true; true if one is, though the other is missing."""
    def logical_xor(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether just one of the elements is true."""
    def max(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None) -> Array:
        """The greatest element along some axes; NaN if there is one."""
    def maximum(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The greater of each pair of elements; NaN if either is."""
    def mean(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None) -> Array:
        """The arithmetic mean of the elements along some axes."""
    def median(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None) -> Array:
        """The middle of the sorted elements along some axes; NaN if there is one."""
    def min(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None) -> Array:
        """The least element along some axes; NaN if there is one."""
    def minimum(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The lesser of each pair of elements; NaN if either is."""
    def mod(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for remainder."""
    def multiply(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The product of each pair of elements."""
    def nearbyint(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for rint."""
    def negative(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Each element with the opposite sign."""
    def nextafter(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The float that comes next after x1 in the direction of x2."""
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
    def prod(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None) -> Array:
        """The product of the elements along some axes; 1 if there are none."""
    def quantile(self, /, q: object, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, method: builtins.str = "linear", keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None) -> Array:
        """The value that the share q of the elements along some axes lies below; a list of shares gives a leading dimension."""
    def reciprocal(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """One over each element; integers give float64."""
    def remainder(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """What floor_divide leaves over, with the sign of the divisor."""
    def repeat(self, /, repeats: SupportsIndex, axis: SupportsIndex | None = None, *, out: object = None) -> Array:
        """Each item along an axis, or each element, repeated in its place."""
    def right_shift(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for bitwise_right_shift."""
    def rint(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Each element rounded to the nearest integer, ties to even, as a float."""
    def round(self, /, decimals: SupportsIndex = 0, *, out: object = None) -> Array:
        """Each element rounded to so many decimal places, ties to even."""
    def searchsorted(self, x2: object, /, side: builtins.str = "left", sorter: object = None, *, out: object = None) -> Array:
        """Where each element of x2 would go in the sorted x1."""
    def sign(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """-1, 0 or 1 by the sign of each element; x / abs(x) for a complex one."""
    def signbit(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Whether the sign bit of each element is set, as it is in -0.0."""
    def sin(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The sine of each element, in radians."""
    def sinh(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The hyperbolic sine of each element."""
    def sqrt(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The square root of each element."""
    def square(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Each element times itself."""
    def std(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, correction: object = 0, ddof: object = 0, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None) -> Array:
        """The standard deviation along some axes: the square root of var."""
    def subtract(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The difference of each pair of elements."""
    def sum(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None) -> Array:
        """The sum of the elements along some axes; 0 if there are none."""
    def take(self, indices: SupportsIndex, /, axis: SupportsIndex | None = None, *, out: object = None) -> Array:
        """The items at these indices along an axis, or among all elements."""
    def tan(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The tangent of each element, in radians."""
    def tanh(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The hyperbolic tangent of each element."""
    def tgamma(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """The gamma function of each element."""
    def true_divide(self, x2: object, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Another name for divide."""
    def trunc(self, /, *, dtype: _TypeLike | None = None, out: object = None) -> Array:
        """Each element rounded towards zero."""
    def var(self, /, axis: SupportsIndex | Sequence[SupportsIndex] | None = None, *, correction: object = 0, ddof: object = 0, dtype: _TypeLike | None = None, keepdims: builtins.bool = False, skip_missing: builtins.bool = True, out: object = None) -> Array:
        """The variance along some axes, with the count less correction as the divisor."""

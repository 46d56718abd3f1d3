"""Convolution, rotation and resizing, against NumPy and SciPy."""

import itertools

import numpy as np
import pytest
from matrices import INEXACT, close, layouts, random
from scipy import ndimage, signal

import lamina

MODES = ["full", "same", "valid"]
ORDERS = {"nearest": 0, "bilinear": 1}


@pytest.mark.parametrize("dtype", [*INEXACT, "bool", "uint8", "int32", "int64"])
@pytest.mark.parametrize("mode", MODES)
def test_convolve(mode, dtype):
    for m, n in itertools.product([1, 2, 7, 30, 100, 4500], [1, 2, 5, 8, 70]):
        a, b = random((m,), dtype), random((n,), dtype, seed=1)
        close(lamina.convolve(a, b, mode), np.convolve(a, b, mode))
    a, b = random((3, 1, 90), dtype), random((2, 4), dtype)
    expected = [[np.convolve(x, y, mode) for y in b] for x in a[:, 0]]
    for x, y in zip(layouts(a), layouts(b), strict=True):
        close(lamina.convolve(x, y, mode), expected)


@pytest.mark.parametrize("dtype", [*INEXACT, "int16", "uint64"])
@pytest.mark.parametrize("mode", MODES)
def test_convolve2d(mode, dtype):
    shapes = [(1, 1), (5, 5), (2, 4), (1, 6), (19, 23), (37, 90)]
    for first, second in itertools.product(shapes, shapes[:-1]):
        a, b = random(first, dtype), random(second, dtype, seed=1)
        if mode == "valid" and (first[0] - second[0]) * (first[1] - second[1]) < 0:
            with pytest.raises(ValueError, match="one operand must cover the other"):
                lamina.convolve2d(a, b, mode)
        else:
            close(lamina.convolve2d(a, b, mode), signal.convolve2d(a, b, mode))
    a, b = random((3, 1, 20, 40), dtype), random((2, 3, 4), dtype)
    expected = [[signal.convolve2d(x, y, mode) for y in b] for x in a[:, 0]]
    for x, y in zip(layouts(a), layouts(b), strict=True):
        close(lamina.convolve2d(x, y, mode), expected)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_long_filters_keep_their_digits(dtype):
    x, ones = np.full((500, 600), 0.1, dtype), np.ones((500, 600), dtype)
    total = x[:1, :1] * x.size
    close(lamina.convolve2d(x, ones, "valid"), total, 2)
    close(lamina.convolve(x.ravel(), ones.ravel(), "valid"), total[0], 2)


def test_convolutions_at_their_edges():
    a, b = random((40, 2100), "uint8"), random((5, 5))
    close(lamina.convolve2d(a, b, "same"), signal.convolve2d(a, b, "same"))
    x, weights = random((50,)), np.array([np.nan, 1, np.inf])
    close(lamina.convolve(x, weights), np.convolve(x, weights))
    expected = np.convolve(x, [1, 2, 3], "same")
    close(lamina.convolve(x, [1, 2, 3], "same", out=x), expected)
    assert lamina.convolve(np.ones(0), np.ones(3)).tolist() == [0, 0]
    assert lamina.convolve(np.ones((2, 0)), np.ones(0)).tolist() == [[], []]
    assert lamina.convolve2d(np.ones((0, 4)), np.ones((3, 3)), "same").shape == (0, 4)
    assert lamina.convolve2d(np.ones((0, 4, 4)), np.ones((3, 3))).shape == (0, 6, 6)


def rotated(a, angle, method, expand=False, fill=0):
    return ndimage.rotate(a, angle, (-1, -2), expand, None, ORDERS[method], "grid-constant", fill)


def resized(a, shape, method):
    if np.iscomplexobj(a):  # SciPy forgets grid_mode for these.
        return resized(a.real, shape, method) + 1j * resized(a.imag, shape, method)
    zoom = np.divide([*a.shape[:-2], *shape], a.shape)
    return ndimage.zoom(a, zoom, None, ORDERS[method], "nearest", grid_mode=True)


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("method", ORDERS)
def test_rotate(method, dtype):
    for shape in [(1, 1), (1, 5), (2, 12, 7), (70, 131)]:
        a = random(shape, dtype)
        for angle, expand in itertools.product([0, 17.3, 90, -101, 200, 1000], [False, True]):
            found = lamina.rotate(a, angle, method=method, expand=expand, fill_value=2)
            close(found, rotated(a, angle, method, expand, 2), 2000 if a.real.itemsize == 8 else 20)
    a = random((2, 9, 14), dtype)
    angles = [10, 20, -70]
    for x in layouts(a):
        found = lamina.rotate(x[:, None], angles, method=method)
        close(found, np.stack([rotated(a, angle, method) for angle in angles], axis=1))


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("method", ORDERS)
def test_resize(method, dtype):
    # With odd extents no centre falls on an edge, where rounding would decide.
    a = random((2, 13, 31), dtype)
    for shape in [(1, 1), (13, 31), (5, 77), (70, 1100), (26, 62)]:
        for x in layouts(a):
            close(lamina.resize(x, shape, method=method), resized(a, shape, method), 300)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int8", "uint16", "int32", "float16"])
def test_images_keep_their_type(dtype):
    a = random((21, 33), dtype)
    wide = a.astype("float64")
    nearest = resized(wide, (40, 9), "nearest").astype(dtype)
    close(lamina.resize(a, (40, 9), method="nearest"), nearest, 0)
    for found, exact in [
        (lamina.rotate(a, 25, fill_value=1), rotated(wide, 25, "bilinear", fill=1)),
        (lamina.resize(a, (40, 9)), resized(wide, (40, 9), "bilinear")),
    ]:
        assert np.asarray(found).dtype == dtype
        assert np.abs(np.asarray(found) - exact).max() < (0.002 if dtype == "float16" else 0.51)


@pytest.mark.parametrize("method", ORDERS)
def test_whole_pixels_are_moved_exactly(method):
    a = random((3, 6, 9))
    a[0, 2, 3], a[1, 0, 0] = np.nan, np.inf
    for turns in range(-4, 6):
        found = lamina.rotate(a, 90 * turns, method=method, expand=True, fill_value=np.nan)
        close(found, np.rot90(a, turns, (1, 2)), 0)
    close(lamina.resize(a, (6, 9), method=method), a, 0)
    square = random((80, 80))
    expected = np.rot90(square).copy()
    close(lamina.rotate(square, 90, method=method, out=square), expected, 0)


def test_a_tiny_weight_of_an_infinity_is_infinite():
    image = np.full((9, 9), np.inf, "float32")
    close(lamina.rotate(image, 1e-7, fill_value=np.inf), image)


def test_resampling_at_its_edges():
    assert lamina.resize([[1, 2, 3, 4]], (1, 2), method="nearest").tolist() == [[2, 4]]
    assert lamina.resize(np.ones((2, 3)), (0, 5)).shape == (0, 5)
    assert lamina.resize(np.ones((0, 2, 3)), (4, 5)).shape == (0, 4, 5)
    assert lamina.rotate(np.ones((0, 3)), 90, expand=True).shape == (3, 0)
    close(lamina.rotate(np.ones((0, 2)), 45, expand=True, fill_value=7), [[7.0]])
    assert lamina.rotate(np.ones((1, 5), "complex64"), 90, fill_value=2j)[0, 0].item() == 2j
    image = np.ones((2, 2), "uint8")
    for call, error, message in [
        (lambda: lamina.rotate([1, 2], 5), ValueError, "two dimensions"),
        (lambda: lamina.rotate(image, [0, np.nan]), ValueError, r"angle\[1\] is nan"),
        (lambda: lamina.rotate(image, 1j), TypeError, "angle must be real"),
        (lambda: lamina.rotate(image, [1, 2], expand=True), ValueError, "one angle"),
        (lambda: lamina.rotate(image, 5, fill_value=256), OverflowError, "256"),
        (lambda: lamina.rotate(image, 5, fill_value=0.5), TypeError, "cannot hold"),
        (lambda: lamina.rotate(image, 5, method="cubic"), ValueError, "'nearest' or 'bilinear'"),
        (lambda: lamina.resize(image, 3), ValueError, "rows and one of columns"),
        (lambda: lamina.resize(image, (3, -1)), ValueError, "negative"),
        (lambda: lamina.resize(image, (2**40, 2**40)), ValueError, "limit"),
        (lambda: lamina.resize(image[:0], (1, 1)), ValueError, "no pixels"),
        (lambda: lamina.convolve([1], [1], "wrap"), ValueError, "'same' or 'valid'"),
    ]:
        with pytest.raises(error, match=message):
            call()

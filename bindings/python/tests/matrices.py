"""What the tests of linear algebra and of images share."""

import numpy as np

INEXACT = ["float32", "float64", "complex64", "complex128"]


def random(shape, dtype="float64", seed=0):
    """Normal floats, or integers from their whole range. Each shape has its own."""
    rng = np.random.default_rng([seed, *shape])
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.2
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    values = rng.normal(size=shape)
    return np.asarray(values + 1j * rng.normal(size=shape) if dtype.kind == "c" else values, dtype)


def layouts(a):
    """The same values in C and Fortran order, transposed, padded, strided and so on."""
    yield a
    yield np.asfortranarray(a)
    if a.ndim > 1:
        yield a.mT.copy().mT
    yield np.concatenate([a, a], axis=-1)[..., : a.shape[-1]]
    yield np.repeat(a, 2, axis=-1)[..., ::2]
    yield np.flip(np.flip(a).copy())
    yield a.astype(a.dtype.newbyteorder())
    packed = np.zeros(a.shape, [("flag", "u1"), ("value", a.dtype)])
    packed["value"] = a
    yield packed["value"]


def adjoint(a):
    return np.conj(np.asarray(a)).mT


def close(found, expected, ulps=100):
    """Shapes and types agree, and values to so many roundings of the greatest."""
    found, expected = np.asarray(found), np.asarray(expected)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    if expected.dtype.kind in "biu":
        np.testing.assert_array_equal(found, expected)
    else:
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
        bound = ulps * np.finfo(expected.dtype).eps * scale
        np.testing.assert_allclose(found, expected, rtol=0, atol=bound)

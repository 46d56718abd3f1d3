"""The streams against a NumPy model of docs/functions-random.md, and their statistics."""

import hashlib
import math

import numpy as np
import pytest

import lamina

SEED = 0x0123456789ABCDEF
UNIFORM, NORMAL, INTEGERS = range(3)
LOW = 0xFFFFFFFF


def philox(counter, key):
    a, b, c, d = np.broadcast_arrays(*(np.asarray(word, np.uint64) for word in counter))
    k0, k1 = key & LOW, key >> 32
    for _ in range(10):
        p, q = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        a, b, c, d = (q >> 32) ^ b ^ k0, q & LOW, (p >> 32) ^ d ^ k1, p & LOW
        k0, k1 = (k0 + 0x9E3779B9) & LOW, (k1 + 0xBB67AE85) & LOW
    return np.stack([a, b, c, d], axis=-1).astype(np.uint32)


def draws(distribution, bits, first, count, attempt=0):
    positions = np.arange(first, first + count, dtype=np.uint64)
    blocks, places = divmod(positions, 128 // bits)
    words = philox((blocks & LOW, blocks >> 32, attempt, distribution), SEED)
    return words.view(f"<u{bits // 8}")[np.arange(count), places]


def fraction(words, precision, dtype):
    return (words >> (8 * words.itemsize - precision)).astype(dtype) * dtype(2.0**-precision)


def test_the_model_gives_the_answers_published_with_random123():
    pi = (0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344)
    for counter, key, expected in [
        ((0,) * 4, 0, "6627e8d5e169c58dbc57ac4c9b00dbd8"),
        ((LOW,) * 4, 2**64 - 1, "408f276d41c83b0ea20bc7c66d5451fd"),
        (pi, 0x299F31D0A4093822, "d16cfe0994fdcceb5001e42024126ea1"),
    ]:
        assert philox(counter, key).astype(">u4").tobytes().hex() == expected


@pytest.mark.parametrize("offset", [0, 5, 2**34 - 7, 2**63 - 1])
@pytest.mark.parametrize(
    ("dtype", "precision"), [("float16", 11), ("float32", 24), ("float64", 53)]
)
def test_uniform(dtype, precision, offset):
    bits, work = (64, np.float64) if dtype == "float64" else (32, np.float32)
    x = fraction(draws(UNIFORM, bits, offset, 3000), precision, work)
    for low, high in [(0, 1), (-2.5, 7), (1000, 1001), (-3, 0)]:
        top = np.nextafter(np.array(high, dtype), np.array(low, dtype))
        expected = np.minimum(low + (high - low) * x, top).astype(dtype)
        found = lamina.random_uniform((30, 100), low, high, seed=SEED, offset=offset, dtype=dtype)
        assert np.asarray(found).tobytes() == expected.tobytes()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_normal(dtype):
    bits, precision, terms = (32, 24, 5) if dtype is np.float32 else (64, 53, 10)
    a, b = draws(NORMAL, bits, 0, 100_000).reshape(-1, 2).T

    def series(coefficient, x):
        total = dtype(coefficient(terms - 1))
        for k in reversed(range(terms - 1)):
            total = total * x + dtype(coefficient(k))
        return total

    kept = 31 if bits == 32 else 53
    u = (a >> (bits - kept) | 1).astype(dtype) * dtype(2.0**-kept)
    m, exponent = np.frexp(u)
    low = m < dtype(math.sqrt(0.5))
    m, n = np.where(low, 2 * m, m), (low - exponent).astype(dtype)
    s = (m - 1) / (m + 1)
    r = np.sqrt(2 * (n * dtype(math.log(2)) - 2 * s * series(lambda k: 1 / (2 * k + 1), s * s)))
    t = fraction(b, precision, dtype) * dtype(math.pi / 4)
    x = r * series(lambda k: (-1) ** k / math.factorial(2 * k), t * t)
    y = r * (t * series(lambda k: (-1) ** k / math.factorial(2 * k + 1), t * t))
    true = np.sqrt(-2 * np.log(u.astype(float))) * np.exp(1j * t.astype(float))
    np.testing.assert_allclose([x, y], [true.real, true.imag], rtol=4 * np.finfo(dtype).eps)
    x, y = np.where(b & 4, y, x), np.where(b & 4, x, y)
    z = np.stack([np.where(b & 1, -x, x), np.where(b & 2, -y, y)], axis=1).ravel()
    found = lamina.random_normal(99_998, 1.5, 3, seed=SEED, offset=1, dtype=dtype)
    assert np.asarray(found).tobytes() == (1.5 + 3 * z[1:-1]).tobytes()


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [
        (0, 2, "bool"),
        (-128, 128, "int8"),
        (5, 6, "uint16"),
        (-7, 16_711_936 - 7, "int32"),
        (0, 2**24, "uint32"),
        (0, 2**24 + 1, "uint32"),
        (-(2**62), 2**62 + 1, "int64"),
        (-(2**63), 2**63, "int64"),
        (0, 2**64, "uint64"),
    ],
)
def test_integers(low, high, dtype):
    size = high - low
    bits = 32 if size <= 2**24 else 64
    attempts = [draws(INTEGERS, bits, 3, 3000, attempt).tolist() for attempt in range(30)]
    expected = [
        next(low + (w * size >> bits) for w in words if w * size % 2**bits >= 2**bits % size)
        for words in zip(*attempts, strict=True)
    ]
    options = {"seed": SEED, "offset": 3, "dtype": dtype}
    assert lamina.random_integers(3000, low, high, **options).tolist() == expected
    assert (
        lamina.random_integers(3000, low, high - 1, endpoint=True, **options).tolist() == expected
    )


def test_the_streams_are_frozen():
    digest = hashlib.sha256()
    for dtype in ["float16", "float32", "float64"]:
        digest.update(lamina.random_uniform(10_000, seed=1, dtype=dtype).tobytes())
        digest.update(lamina.random_normal(10_000, seed=1, dtype=dtype).tobytes())
    for high in [6, 10**7, 3 * 2**61]:
        digest.update(lamina.random_integers(10_000, high, seed=1).tobytes())
    assert digest.hexdigest()[:32] == "97b5304ddb2b42adb39944831a34ae66"


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_statistics(dtype):
    n = 400_000
    u = np.asarray(lamina.random_uniform(n, seed=3, dtype=dtype), float)
    z = np.asarray(lamina.random_normal(n, seed=3, dtype=dtype), float)
    k = np.asarray(lamina.random_integers(n, 3 * 2**61, seed=3)) / (3 * 2**61)
    other = np.asarray(lamina.random_uniform(n, seed=4, dtype=dtype), float)
    for sample in [u, k, (1 + np.vectorize(math.erf)(z / math.sqrt(2))) / 2]:
        # Kolmogorov and Smirnov's statistic, at a level of 0.1%.
        assert np.abs(np.sort(sample) - np.arange(n) / n).max() * math.sqrt(n) < 1.95
    for power, mean, variance in [(1, 0, 1), (2, 1, 2), (3, 0, 15), (4, 3, 96)]:
        assert abs(np.mean(z**power) - mean) < 4 * math.sqrt(variance / n)
    related = np.corrcoef([u, np.roll(u, 1), other, k, z, np.roll(z, 1), z**2, np.roll(z, 1) ** 2])
    assert np.abs(related - np.eye(8)).max() < 4.5 / math.sqrt(n)


def test_out_and_defaults():
    expected = lamina.random_uniform((4, 3), seed=1, dtype="float32").tolist()
    for out in [np.zeros((4, 3), "f4"), np.zeros((3, 4), ">f4").T]:
        lamina.random_uniform((4, 3), seed=1, out=out)
        assert out.tolist() == expected
    assert lamina.random_uniform(4).tolist() != lamina.random_uniform(4).tolist()
    assert lamina.random_uniform(2, 3, 3).tolist() == [3, 3]
    assert max(lamina.random_uniform(5000, seed=1, dtype="bfloat16").tolist()) == 255 / 256
    assert str(lamina.random_normal((0, 2), dtype="?float32").type) == "0 * 2 * ?float32"
    assert set(lamina.random_integers(100, 3, seed=1).tolist()) == {0, 1, 2}

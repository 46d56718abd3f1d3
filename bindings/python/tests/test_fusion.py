"""Fused functions against the same functions run eagerly, in NumPy or in Lamina."""

import concurrent.futures
import inspect
import pickle
import types
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lamina
from lamina import Array, array, explain, fuse

ONE_PASS = "1 pass, no temporaries"


def summary(function, *args, **kwargs):
    return explain(function, *args, **kwargs).splitlines()[-1]


def bits(x):
    x = np.asarray(x)
    return x.dtype, x.shape, x.tobytes()


# ---- What fuses ----


@fuse
def l2norm(x):
    """The length of each row."""
    return np.sqrt(np.sum(np.abs(x) ** 2, axis=1))


def create_grid(x):
    n = x.shape[0]
    z = np.zeros((n, n, 3))
    z[:, :, 0], z[:, :, 1] = x.reshape(-1, 1), x
    return z.reshape(n * n, 3)


def test_numpy_code_runs_unchanged():
    x = np.random.default_rng(1).normal(size=(300, 70))
    for given_x in (x, lamina.asarray(x), x[::-1].T):
        result = l2norm(given_x)
        assert type(result) is Array
        np.testing.assert_allclose(result, np.linalg.norm(given_x, axis=1), rtol=1e-14)
    assert explain(l2norm, x=x).splitlines() == [
        "pass 1, over (300, 70): absolute, pow, sum",
        "  temporary 300 * float64, 2.4 kB",
        "pass 2, over (300): sqrt",
        "  result 300 * float64, 2.4 kB",
        "2 passes, 1 temporary of 2.4 kB",
    ]
    assert l2norm(array([[3, None, 4], [], [-2]])).value == [5, 0, 2]


def test_assignments_to_slices_with_lamina_as_np():
    in_lamina = types.FunctionType(create_grid.__code__, {"np": lamina})
    x = np.linspace(0, 1, 7)
    assert bits(fuse(in_lamina)(x)) == bits(create_grid(x))


def test_the_decorated_function_is_still_a_function():
    class Scaler:
        factor = 3

        @fuse
        def scale(self, x, *, offset=0):
            return self.factor * x + offset

    assert Scaler().scale(np.arange(3), offset=np.ones(3, "i8")).value == [1, 4, 7]
    assert (l2norm.__name__, l2norm.__doc__) == ("l2norm", "The length of each row.")
    assert str(inspect.signature(l2norm)) == "(x)"
    assert pickle.loads(pickle.dumps(l2norm)) is l2norm
    with pytest.raises(TypeError, match="fuse needs a function, not int"):
        fuse(3)
    with pytest.raises(TypeError, match="explain needs a function"):
        explain(array([1]) + 1)


def test_arguments_that_cannot_be_shared_arrive_as_they_are():
    values = [np.array(["2020"], "M8"), np.array([None]), np.ma.array([1]), [np.ones(1)], "text"]
    seen = fuse(lambda *args: args)(*values)
    assert all(left is right for left, right in zip(seen, values, strict=True))


def test_special_values_are_the_same_bits_as_in_eager_calls():
    special = np.array([0.0, -0.0, 1.5, -2, np.inf, -np.inf, np.nan, -np.nan, 5e-324, 1e308])
    a, b, c = (lamina.asarray(axis.ravel()) for axis in np.meshgrid(special, special, special))

    def function(a, b, c):
        return (a * b + c) * 0 - abs(-a / (b - c)) ** 2 + 0.0, np.maximum(a * c, b + a)

    assert summary(function, a, b, c) == ONE_PASS
    assert list(map(bits, fuse(function)(a, b, c))) == list(map(bits, function(a, b, c)))


def test_large_strided_mixed_and_missing_data_against_numpy():
    rng = np.random.default_rng(2)
    a, b = rng.normal(size=(2, 1200, 1100))
    n = rng.integers(1, 9, (1100, 1200), "i2")

    def function(a, b, n):
        return (2 * a + 3 * b * a - n.T)[1:, ::-1] / b[1:]

    assert bits(fuse(function)(a, b, n)) == bits(function(a, b, n))
    gaps = np.ma.array(a, mask=b > 1)
    np.testing.assert_allclose(
        fuse(lambda x, b: np.mean(x * b + 1, axis=0))(lamina.asarray(gaps), b).value,
        np.mean(gaps * b + 1, axis=0),
    )


def test_records_and_lists():
    table = array([{"x": 1.5, "n": 2, "v": [1, 2]}, {"x": None, "n": 3, "v": []}])
    assert fuse(lambda t: t["x"] * t["n"] + 1)(table).value == [4, None]

    def weighted(t):
        return lamina.sum(t["v"] * t["n"][:, None] + 1, axis=1)

    assert (fuse(weighted)(table).value, summary(weighted, table)) == ([8, 0], ONE_PASS)
    rows = np.array([(1.5, 2), (0.5, 4)], [("x", "f4"), ("n", "u1")])
    assert bits(fuse(lambda t: t["x"] * t["n"] - 1)(rows)) == bits(rows["x"] * rows["n"] - 1)


def test_asking_for_a_shape_evaluates_nothing():
    def function(x):
        y = x * 2.0
        return y.reshape(len(y), y.size // y.shape[0], y.ndim - 1).astype(y.dtype).T + 1

    assert summary(function, np.ones((2, 3))) == ONE_PASS


def test_fused_functions_fuse_into_their_callers():
    inner = fuse(lambda x: x * 2)
    assert summary(lambda x: inner(x + 1) - inner(x), np.ones(3)) == ONE_PASS


def test_results_may_go_into_arrays():
    def with_out(a, b, out):
        return np.add(a * 2, b, out=out)

    def with_key(a, b, out):
        out[:] = a * 2 + b

    for function in (with_out, with_key):
        out = np.zeros(3)
        assert explain(function, np.arange(3.0), np.ones(3), out).splitlines() == [
            "pass 1, over (3): multiply, add",
            "  into 3 * float64, 24 B",
            ONE_PASS,
        ]
        assert out.tolist() == [1, 3, 5]


def test_updates_in_place_of_a_new_array_fuse():
    def function(x):
        total = other_name = lamina.zeros(3)
        for k in range(4):
            total += k * x
        return other_name

    assert (fuse(function)(np.ones(3)).value, summary(function, np.ones(3))) == ([6] * 3, ONE_PASS)


def test_a_subclass_is_kept():
    class Signal(Array):
        pass

    assert type(fuse(lambda x: (x * 2)[1:] + 1)(Signal([1, 2]))) is Signal


# ---- Writes ----


def test_a_write_between_two_steps_is_not_seen_by_the_first():
    def function(b, c, writes):
        a = b + c
        if writes:
            c[0] = 1
        d = a * 3
        return d

    b, c = np.arange(3.0), np.full(3, 10.0)
    assert summary(function, b, c, False) == ONE_PASS
    assert fuse(function)(b, c, True).value == [30, 33, 36]
    assert c.tolist() == [1, 10, 10]


WRITES = {
    "view": lambda a: a[::-1].__setitem__(-1, 100),
    "mask": lambda a: a.__setitem__(array([True, False, False]), 100),
    "operator": lambda a: a.__iadd__([99, 0, 0]),
    "out": lambda a: lamina.cumsum([100, -98, 1], out=a),
    "numpy view": lambda a: np.asarray(a).__setitem__(0, 100),
    "numpy function": lambda a: np.put(a, 0, 100),
    "memoryview": lambda a: memoryview(a).__setitem__(0, 100),
    "dlpack": lambda a: np.from_dlpack(a).__setitem__(0, 100),
    "thread": lambda a: (
        concurrent.futures.ThreadPoolExecutor().submit(a.__setitem__, 0, 100).result()
    ),
}


@pytest.mark.parametrize("how", WRITES)
@pytest.mark.parametrize("is_pending", [False, True])
def test_every_kind_of_write(how, is_pending):
    if how == "dlpack" and not np.from_dlpack(array([1])).flags.writeable:
        pytest.skip("this NumPy does not write to what it gets by DLPack")

    @fuse
    def function(a):
        a = a + 0 if is_pending else a
        b = a * 2
        WRITES[how](a)
        return b, a + 0

    assert [x.value for x in function(array([1, 2, 3]))] == [[2, 4, 6], [100, 2, 3]]


def test_writes_that_lamina_cannot_see():
    outside = np.ones(3)

    @fuse
    def helper(x):
        return x * 2

    @fuse
    def function(x):
        shown = np.asarray(x)
        results = [x + outside, helper(outside), x * 2]
        outside[0] = shown[0] = 100
        return results

    assert [x.value for x in function(np.ones(3))] == [[2, 2, 2]] * 3


@pytest.mark.parametrize(
    "view",
    [
        lamina.asarray,
        lamina.from_dlpack,
        lambda n: lamina.flip(n),
        lambda n: lamina.broadcast_to(n, (3,)),
        lambda n: lamina.records({"x": n})["x"],
        lambda n: Array.from_buffer(memoryview(n).toreadonly()),
        fuse(lambda x: x[::-1]),
    ],
)
def test_writes_under_a_view_of_another_librarys_memory(view):
    def function():
        outside = np.ones(3)
        result = view(outside) * 2
        outside[0] = 100
        return result

    assert fuse(function)().value == [2, 2, 2]


def test_a_slice_of_a_result_has_the_layout_of_the_eager_one():
    def function():
        part = (array([[0, 1, 2], [3, 4, 5]]) * 2)[:, :2]
        part.reshape(-1)[0] = 9  # which has to copy
        return part

    assert fuse(function)().value == function().value == [[0, 2], [6, 8]]


def test_a_result_stretches_over_the_lists_of_out():
    function = fuse(lambda out: lamina.add(array([[10], [20]]), 1, out=out))
    assert function(array([[1, 2], [3]])).value == [[11, 11], [21]]


def test_numpys_moveaxis_fuses():
    def function(x):
        return np.moveaxis(x * 2, 0, -1) + 1

    x = np.arange(24).reshape(2, 3, 4)
    assert summary(function, x) == ONE_PASS
    assert fuse(function)(x).value == function(x).tolist()


def test_a_reduction_into_out_keeps_no_elements():
    out = np.zeros(2, "float32")
    report = explain(lambda x, o: np.sum(x * 2, axis=1, out=o), np.ones((2, 5)), out)
    assert report.startswith("pass 1, over (2, 5): multiply, sum")
    assert out.tolist() == [10, 10]


STATEMENTS = st.builds(
    str.format,
    st.sampled_from(
        [
            "{0} = {1} + {2}",
            "{0} = {1} * 3 - {2}",
            "{0} = {1}",
            "{0} = {1}.T",
            "{0} = {1}[::-1]",
            "{0} = {1}.reshape(-1).reshape(3, 3)",
            "{0} = {1} - {2}.sum(axis=0)",
            "{0} = {1}.cumsum(axis=1)",
            "{0} = lamina.ones_like({1})",
            "{0} = lamina.tile({1}[0], (3, 1))",
            "{0} = {1}.astype({1}.dtype, copy=False)",
            "{0} = {1} + 1 if {2}.sum() % 2 else -{1}",
            "{0} += {1}",
            "{0} *= 2",
            "{0}[1:] -= {1}[:-1]",
            "{0}[1, 2] = 7",
            "{0}[:] = {1} * {2}",
            "{0}[{1} > {2}] = 0",
            "np.subtract({1}, {2}, out={0})",
        ]
    ),
    *[st.sampled_from("abcd")] * 3,
)


@given(st.lists(st.lists(STATEMENTS, min_size=2, max_size=12), min_size=8, max_size=8))
def test_random_programs_with_aliases_and_writes(programs):
    for statements in programs:
        scope = {"np": np, "lamina": lamina}
        exec("\n ".join(["def f(a, b):", "c, d = a + b, a * b", *statements, "return c, d"]), scope)
        outcomes = []
        for function in (scope["f"], fuse(scope["f"])):
            a, b = lamina.arange(9).reshape(3, 3), lamina.arange(20, 11, -1).reshape(3, 3)
            c, d = function(a, b)
            c += 1000  # shows what shares its memory
            outcomes.append([x.value for x in (a, b, c, d)])
        assert outcomes[0] == outcomes[1], statements


# ---- Nothing goes stale ----

FACTOR = 2


def test_changed_arguments_closures_and_globals(monkeypatch):
    offset, weights = 1, array([1, 1])

    @fuse
    def function(x, power):
        return FACTOR * x**power * weights + offset

    x = np.array([1, 2])
    assert function(x, 2).value == [3, 9]
    assert function(x, 3).value == [3, 17]
    x[0], weights[1], offset = 2, 0, 0.5
    monkeypatch.setitem(globals(), "FACTOR", 10)
    assert function(x, 1).value == [20.5, 0.5]
    assert function(np.ones((1, 1), "f4"), 1).value == [[10.5, 0.5]]


def test_branches_and_loops_on_values():
    @fuse
    def root(x):
        guess = x / 2
        while lamina.max(abs(guess * guess - x)) > 1e-12:
            guess = (guess + x / guess) / 2
        return guess if float(guess[0]) < 2 else -guess

    assert root(np.array([1.0, 9.0])).value == pytest.approx([1, 3])
    assert root(np.array([16.0])).value == pytest.approx([-4])
    with pytest.raises(ValueError, match="ambiguous"):
        fuse(lambda x: bool(x > 0))(np.ones(2))


def test_random_numbers_differ_between_calls_but_not_between_uses():
    @fuse
    def function():
        x = lamina.random_normal(1000)
        return x - x[::-1][::-1], x.sum(), x

    zeros, total, x = function()
    assert not zeros.any() and total.value == x.sum().value
    assert not function()[2].equals(x)


@pytest.mark.parametrize("fails", [False, True])
def test_arrays_that_outlive_the_call_have_their_values(fails):
    kept = []

    @fuse
    def function(x):
        kept.append(x * 2)
        assert not fails

    x = np.array([1, 2, 3])
    try:
        function(x)
    except AssertionError:
        assert fails
    x[0] = 100
    assert kept[0].value == [2, 4, 6]
    alive = weakref.ref(x)
    del x
    assert alive() is None


def test_errors():
    x = array([1, -2])
    with pytest.raises(ValueError, match=r"add: shapes \(2\) and \(3\)"):
        fuse(lambda: x * 2 + [1, 2, 3])()
    with pytest.raises(ValueError, match=r"pow: .* negative power -2 at \[1\]"):
        fuse(lambda: 2**x + 1)()
    with pytest.raises(ValueError, match="negative power"):
        fuse(lambda: repr(2**x))()

    @fuse
    def recovers():
        y = 2**x
        try:
            return y.value
        except ValueError:
            x[1] = 2
            return 2**x

    assert recovers().value == [2, 4]


def test_threads_fuse_apart():
    def work(k):
        x = np.full((200, 200), float(k))
        return all(l2norm(x).value[0] == pytest.approx(k * 200**0.5) for _ in range(50))

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(8)))


# ---- Size ----


def test_expressions_that_grow():
    @fuse
    def steps(x, log, count):
        for i in range(count):
            x = x + 1
            if log is not None:
                log[0] = i
        return x

    @fuse
    def doubled(y):
        for _ in range(60):
            y = y + y
        return y

    assert steps(np.zeros(3), None, 100_000).value == [100_000] * 3
    assert steps(np.zeros(3), np.zeros(1), 100_000).value == [100_000] * 3
    assert doubled(np.ones(3)).value == [2**60] * 3
    assert fuse(sum)([lamina.full(3, k) for k in range(1000)]).value == [499_500] * 3


MEASURING = """
    import lamina

    def peak():
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))

    def extra_megabytes(function, *args):
        before = peak()
        result = lamina.fuse(function)(*args)
        return result, (peak() - before) / 1e6

    lamina.set_max_threads(2)
"""


def test_monte_carlo_pi_takes_no_memory(run_python):
    code = """
    def inside(n):
        x, y = (lamina.random_uniform(n, seed=seed, dtype="float32") for seed in (1, 2))
        return lamina.sum(lamina.sqrt(x * x + y * y) < 1)

    count, megabytes = extra_megabytes(inside, 20_000_000)
    assert megabytes < 10, megabytes
    assert abs(4 * count.value / 2e7 - 3.14159) < 2e-3
    assert lamina.fuse(inside)(100_000).value == inside(100_000).value
    print(lamina.explain(inside, 1000).splitlines()[-1])
    """
    assert run_python(MEASURING + code) == ONE_PASS


def test_distances_never_hold_the_differences(run_python):
    code = """
    def broadcast(a, b):
        return abs(a[:, None] - b[None]).sum(axis=2)

    def tiled(a, b):
        a_tiled = lamina.tile(a.reshape(len(a), 1, -1), (1, len(b), 1))
        return lamina.sum(abs(a_tiled - lamina.tile(b, (len(a), 1, 1))), axis=2)

    a, b = lamina.random_uniform((2, 1000, 64), seed=1, dtype="float32")
    for function in (broadcast, tiled):
        result, megabytes = extra_megabytes(function, a, b)
        assert megabytes < 16, megabytes  # the result has 4
        assert result[990:].equals(broadcast(a[990:], b))
    """
    run_python(MEASURING + code)


def test_a_long_sum_lets_go_of_its_terms(run_python):
    code = """
    def total(x):
        result = 0
        for _ in range(200):
            result = result + x.copy()
        return result

    result, megabytes = extra_megabytes(total, lamina.ones(500_000))
    assert result.min().value == 200 and megabytes < 400, megabytes  # the terms have 800
    """
    run_python(MEASURING + code)


def test_many_reductions_let_go_of_their_operands(run_python):
    code = """
    def totals(x):
        return [lamina.sum(lamina.cumsum(x) * k) for k in range(100)]

    result, megabytes = extra_megabytes(totals, lamina.ones(500_000))
    assert result[99].value == 99 * 250_000 * 500_001
    assert megabytes < 100, megabytes  # the operands have 400
    """
    run_python(MEASURING + code)

"""Devices, against NumPy. The python stage runs this on the emulator, and on any GPU."""

import copy
import ctypes
import gc
import pickle
import sys
import threading
import weakref

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lamina
from lamina import Array, Device

A = np.arange(12.0).reshape(3, 4)
RAGGED = [[1.5, None], [], [3.0, 4.0, 5.0]]
GPU = "cuda:0"


def open_driver():
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None


@pytest.fixture(scope="module")
def gpu():
    try:
        device = Device(GPU)
    except lamina.DeviceError as error:
        if hasattr(open_driver(), "emulator_counter"):
            raise
        pytest.skip(str(error))
    yield device
    device.synchronize()  # reports a fault in work that nothing waited for


@pytest.fixture
def x(gpu):
    return lamina.asarray(A, device=gpu)


def host(array, device=GPU):
    assert array.device == device
    return np.asarray(array.to_device("cpu"))


class Foreign:
    """Another library, with a stream of its own, on which the upload of A is still queued."""

    def __init__(self):
        self.driver = open_driver()
        context, stream, pinned = (ctypes.c_void_p() for _ in range(3))
        self.call("cuDevicePrimaryCtxRetain", ctypes.addressof(context), 0)
        self.call("cuCtxPushCurrent_v2", context.value)
        self.call("cuStreamCreate", ctypes.addressof(stream), 1)  # non-blocking
        self.call("cuMemHostAlloc", ctypes.addressof(pinned), A.nbytes, 0)
        address = ctypes.c_uint64()
        self.call("cuMemAlloc_v2", ctypes.addressof(address), A.nbytes)
        self.cuda_stream, self.pinned, self.address = stream.value, pinned.value, address.value
        self.staged = np.frombuffer((ctypes.c_char * A.nbytes).from_address(self.pinned))
        self.staged[:] = A.ravel()
        self.call("cuMemcpyHtoDAsync_v2", self.address, self.pinned, A.nbytes, self.cuda_stream)

    def call(self, name, *arguments):
        assert getattr(self.driver, name)(*map(ctypes.c_uint64, arguments)) == 0, name

    def read(self, address):
        self.call("cuMemcpyDtoHAsync_v2", self.pinned, address, A.nbytes, self.cuda_stream)
        self.call("cuStreamSynchronize", self.cuda_stream)
        return self.staged.reshape(A.shape).copy()

    def close(self):
        self.call("cuCtxSynchronize")
        self.call("cuMemFree_v2", self.address)
        self.call("cuMemFreeHost", self.pinned)
        self.call("cuStreamDestroy_v2", self.cuda_stream)
        self.call("cuCtxPopCurrent_v2", 0)


@pytest.fixture
def foreign(gpu):
    library = Foreign()
    yield library
    library.close()


class Described:
    def __init__(self, foreign, **changes):
        self.__cuda_array_interface__ = {
            "version": 3,
            "shape": A.shape,
            "typestr": "<f8",
            "data": (foreign.address, False),
            "stream": foreign.cuda_stream,
        } | changes


def tensor_address(capsule):
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return ctypes.c_uint64.from_address(pointer(capsule, b"dltensor")).value


# ---- Devices ----


def test_the_cpu_is_a_device():
    cpu, x = Device("cpu"), lamina.arange(3)
    assert x.device == cpu == "cpu" == lamina.devices()[0] == pickle.loads(pickle.dumps(cpu))
    assert (repr(cpu), cpu.memory, cpu.stream, cpu.is_gpu) == ("Device('cpu')", "host", None, False)
    assert x.to_device(cpu) is x is lamina.asarray(x, device=cpu, copy=False)
    assert not hasattr(x, "__cuda_array_interface__")
    start = lamina.Timestamp(cpu)
    assert lamina.Timestamp(cpu).seconds_since(start) >= 0
    assert lamina.add.devices == ["cpu", "cuda"]
    with pytest.raises(ValueError, match="no stream"):
        x.to_device(cpu, stream=1)
    with pytest.raises(ValueError, match="not a GPU"):
        cpu.memory_usage()


@pytest.mark.parametrize(
    "make",
    [Device, lamina.arange(3).to_device]
    + [lambda d, f=f: f([3], device=d) for f in (Array, lamina.asarray, lamina.empty, lamina.ones)],
)
def test_a_wrong_device_is_explained(make):
    with pytest.raises(ValueError, match="'gpu' is not the name of a device"):
        make("gpu")
    with pytest.raises(TypeError, match="a Device or its name, not int"):
        make(0)
    with pytest.raises(lamina.DeviceError, match=r"cannot use cuda:99: \w"):
        make("cuda:99")


def test_a_gpu_describes_itself(gpu):
    assert Device("cuda") == gpu == lamina.devices()[1] == pickle.loads(pickle.dumps(gpu))
    assert {gpu: 1}[GPU] == 1
    assert gpu != Device("cuda:managed") == "cuda:0:managed"
    assert (gpu.index, gpu.memory, gpu.is_gpu) == (0, "device", True)
    assert "compute capability" in gpu.description
    start = lamina.Timestamp(gpu)
    lamina.empty(1000, device=gpu)
    assert lamina.Timestamp(gpu).seconds_since(start) >= 0
    with pytest.raises(ValueError, match="of cuda:0 and of cpu"):
        lamina.Timestamp("cpu").seconds_since(start)


def test_memory_is_counted_and_trimmed(gpu):
    gc.collect()
    before = gpu.memory_usage().in_use
    block = lamina.empty(2**20, "uint8", device=gpu)
    usage = gpu.memory_usage()
    assert usage.total > usage.available > 0
    assert usage.reserved >= usage.in_use == before + block.nbytes
    del block
    gpu.trim()
    assert gpu.memory_usage().in_use == before


def test_a_full_gpu_collects_garbage_and_tries_again(gpu):
    size = gpu.memory_usage().available * 6 // 10
    gc.disable()
    try:
        cycle = [lamina.empty(size, "uint8", device=gpu)]
        cycle.append(cycle)
        del cycle
        kept = lamina.zeros(size, "uint8", device=gpu)
        assert not gc.isenabled()
    finally:
        gc.enable()
    with pytest.raises(MemoryError, match=f"cuda:0 has no room for {size} bytes"):
        lamina.zeros(size, "uint8", device=gpu)
    del kept
    gpu.trim()


# ---- Making, moving and computing ----


def test_creation(gpu):
    assert_array_equal(host(lamina.array(A.tolist(), "float32", device=gpu)), A)
    assert_array_equal(host(Array(A.T, device="cuda")), A.T)
    assert_array_equal(host(lamina.asarray((1, 2), device=gpu)), [1, 2])
    assert_array_equal(host(lamina.from_dlpack(A, device=gpu)), A)
    assert_array_equal(host(lamina.empty((3, 4), device=gpu)), 0 * A)
    assert_array_equal(host(lamina.arange(12.0, device=gpu)), A.ravel())
    assert_array_equal(host(lamina.zeros_like(A, device=gpu)), 0 * A)
    assert Array.empty("2 * ?int8", gpu).value == [None, None]
    drawn = [lamina.random_uniform(9, seed=1, device=where) for where in (gpu, "cpu")]
    assert_array_equal(host(drawn[0]), drawn[1])
    with pytest.raises(TypeError, match="cuda:0 cannot hold string"):
        lamina.array(["a"], device=gpu)


def test_what_copies_and_what_does_not(x, gpu):
    assert x.to_device(gpu) is x is lamina.asarray(x) is lamina.asarray(x, device=gpu, copy=False)
    for made in (Array(x), lamina.asarray(x, copy=True), lamina.from_dlpack(x, copy=True)):
        made[0, 0] = 7.0
        assert host(made)[0, 0] == 7
    assert_array_equal(host(x), A)
    assert_array_equal(host(Array(x, device="cpu"), "cpu"), A)
    assert host(lamina.asarray(x, "float32")).dtype == np.float32
    for move in (lamina.asarray, lamina.from_dlpack):
        for source, target in ((x, "cpu"), (A, gpu)):
            with pytest.raises(ValueError, match="copy is False"):
                move(source, device=target, copy=False)


def test_functions_agree_with_numpy(x):
    assert_allclose(host(np.sqrt(x) + x[0]), np.sqrt(A) + A[0])
    assert_array_equal(host(x.sum(axis=0)), A.sum(axis=0))
    assert_array_equal(host(x[x > 6]), A[A > 6])
    x[1] = [9, 8, 7, 6]
    x[0, 0] = 5.0
    x += 1
    assert_array_equal(host(x)[:2], [[6, 2, 3, 4], [10, 9, 8, 7]])


def test_lists_go_where_the_arrays_are(gpu):
    x = lamina.array([1, 2], device=gpu)
    for result, expected in [
        (x + [10, 20], [11, 22]),  # noqa: RUF005  (it is no concatenation)
        (lamina.subtract(range(11, 13), x), [10, 10]),
        (lamina.concat([[0], x]), [0, 1, 2]),
        (lamina.clip([0, 5], max=x), [0, 2]),
        (lamina.take(x, [1, 0]), [2, 1]),
        (lamina.repeat(x, [2, 1]), [1, 1, 2]),
        (lamina.fuse(lambda x: x * 2 - [1, 1])(x), [1, 3]),
        (lamina.records([[5, 6], x], ["a", "b"])["a"], [5, 6]),
    ]:
        assert (result.device, result.tolist()) == (gpu, expected)


def test_a_pending_array_has_a_device(x):
    def spread(x):
        shifted = x - 1
        assert shifted.device == GPU
        assert shifted.to_device(GPU) is shifted
        return shifted * shifted

    assert lamina.explain(spread, x).endswith("1 pass, no temporaries")
    assert_array_equal(host(lamina.fuse(spread)(x)), (A - 1) ** 2)
    assert_array_equal(lamina.fuse(lambda x: (x + 1).to_device("cpu"))(x), A + 1)


def test_two_gpus(x):
    if len(lamina.devices()) < 3:
        pytest.skip("there is only one GPU")
    other = x.to_device("cuda:1")
    assert_array_equal(host(lamina.from_dlpack(other) + 1, "cuda:1"), A + 1)
    with pytest.raises(ValueError, match="on cuda:0 and on cuda:1"):
        x + other


# ---- The host and the device's memory ----


def test_values_are_read(x):
    y = x + 1
    assert (y.tolist(), y[1, 2].item(), float(y[0, 1])) == ((A + 1).tolist(), 7, 2)
    assert [row.value for row in y] == (A + 1).tolist()
    assert (y.tobytes(), y.short_value(2)[0][0]) == ((A + 1).tobytes(), 1)
    assert y.equals(A + 1)
    assert lamina.array([y[0, 0], y[2, 3]]).value == [1, 12]
    whole = lamina.array([4, 2], device=GPU)
    whole[0] = 1
    assert ("abc"[whole[0]], bool(whole[1]), lamina.zeros(whole[1]).shape) == ("b", True, (2,))
    assert repr(whole) == "Array([1, 2], type='2 * int64', device='cuda:0')"
    assert y.preview() == lamina.asarray(A + 1).preview()


@pytest.mark.parametrize(
    "use",
    [
        np.asarray,
        np.linalg.cond,
        np.spacing,
        memoryview,
        pa.array,
        Array.serialize,
        Array.from_buffer,
        lambda x: x.to_numpy(masked=True),
        lambda x: lamina.array([x, x]),
        lambda x: x + A,
        lambda x: A + x,
        lambda x: np.add(x, 1, out=A.copy()),
    ],
)
def test_nothing_copies_to_the_host_unasked(x, use):
    with pytest.raises((ValueError, TypeError, NotImplementedError), match=r"cuda:0.*to_device"):
        use(x)


def test_managed_memory_is_shared_after_a_wait(gpu):
    x = lamina.array(A, device="cuda:managed")
    x += 1
    view = np.asarray(x)
    assert_array_equal(view, A + 1)
    x += 1
    assert_array_equal(np.from_dlpack(x), A + 2)
    x += 1
    lamina.synchronize()
    assert_array_equal(view, A + 3)
    assert (x.__dlpack_device__(), (x + 1).device) == ((13, 0), gpu)
    gaps = lamina.array([1, None], device="cuda:managed")
    assert gaps.to_numpy(masked=True).tolist() == [1, None]


def test_pinned_memory_is_the_hosts(x):
    pinned = x.to_device("cuda:pinned")
    np.asarray(pinned)[0] = -1
    assert_array_equal(host(pinned.to_device(GPU)), [[-1] * 4, *A[1:]])
    assert (pinned + 1).device == "cpu"
    assert not hasattr(pinned, "__cuda_array_interface__")


class Labelled(Array):
    pass


@pytest.mark.parametrize("device", [GPU, "cuda:0:managed", "cuda:pinned"])
@pytest.mark.parametrize("value", [A.tolist(), RAGGED])
def test_pickles_and_copies_keep_the_device(gpu, device, value):
    x = Labelled(value, device=device)
    x.label = "kept"
    for made in (copy.copy(x), copy.deepcopy(x), pickle.loads(pickle.dumps(x, 5))):
        assert (type(made), made.device, made.label) == (Labelled, device, "kept")
        assert made.value == value


@pytest.mark.parametrize("wait", [float, repr, lambda _: lamina.synchronize()])
def test_other_threads_run_during_a_wait(x, wait):
    begun, ran = threading.Lock(), threading.Event()
    begun.acquire()
    other = threading.Thread(target=lambda: begun.acquire() and ran.set())
    single, interval = x[0, 0], sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so the other runs only if this one lets go
    try:
        other.start()
        begun.release()
        for _ in range(100_000):
            wait(single)
            if had_run := ran.is_set():
                break
    finally:
        sys.setswitchinterval(interval)
        other.join()
    assert had_run


# ---- Exchange. The emulator runs work as late as it may, and reports any that is not ordered. ----


def test_dlpack_orders_the_consumers_stream(x, foreign):
    assert x.__dlpack_device__() == (2, 0)
    capsule = (x + 1).__dlpack__(stream=foreign.cuda_stream)
    assert_array_equal(foreign.read(tensor_address(capsule)), A + 1)
    assert_array_equal(np.from_dlpack(x, device="cpu"), A)
    with pytest.raises(BufferError, match="copy is False"):
        np.from_dlpack(x, device="cpu", copy=False)
    with pytest.raises(ValueError, match="-2 is not the handle"):
        x.__dlpack__(stream=-2)


def test_dlpack_gives_the_producer_our_stream(gpu, foreign):
    class Producer:
        __cuda_array_interface__ = None

        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, stream=None):
            assert stream == gpu.stream
            gpu.run_after(foreign)
            return lamina.from_device_pointer(foreign.address, A.shape, float).__dlpack__(stream=-1)

    assert_array_equal(host(lamina.asarray(Producer()) + 1), A + 1)


def test_our_interface(x, gpu, foreign):
    y = x + 1
    interface = y.__cuda_array_interface__
    address, readonly = interface.pop("data")
    numpys = {key: A.__array_interface__[key] for key in ("shape", "typestr", "strides", "version")}
    assert (interface, readonly) == (numpys | {"stream": gpu.stream}, False)
    gpu.run_before(foreign)
    assert_array_equal(foreign.read(address), A + 1)
    view = y[1:, ::-2].__cuda_array_interface__
    assert (view["data"][0] - address, view["strides"]) == (7 * 8, A[1:, ::-2].strides)
    assert y[:0].__cuda_array_interface__["data"][0] == 0
    for value in (RAGGED, [[1], []], [1, None], [{"a": 1}]):
        assert not hasattr(lamina.array(value, device=gpu), "__cuda_array_interface__")


def test_their_interface(gpu, foreign):
    owner = Described(foreign)
    alive = weakref.ref(owner)
    view = lamina.asarray(owner, copy=False)
    del owner
    result = view + 1
    assert alive() is not None
    del view
    gpu.synchronize()
    assert alive() is None
    assert_array_equal(host(result), A + 1)

    last = (foreign.address + A.nbytes - 8, True)
    backwards = lamina.asarray(Described(foreign, data=last, shape=(6,), strides=(-16,)))
    assert (backwards.value, backwards.readonly) == (A.ravel()[::-2].tolist(), True)
    assert lamina.asarray(Described(foreign, data=(0, False), shape=(0, 2))).shape == (0, 2)


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"data": (A.ctypes.data, False)}, ValueError, "no memory that CUDA knows"),
        ({"data": (0, False)}, ValueError, "outside all memory"),
        ({"shape": (2**40,)}, ValueError, "no memory that CUDA knows"),
        ({"shape": (-1,)}, ValueError, "negative extent"),
        ({"strides": (8,)}, ValueError, "1 strides for 2 dimensions"),
        ({"typestr": "|O8"}, TypeError, "no numbers"),
        ({"mask": object()}, NotImplementedError, "mask"),
    ],
)
def test_a_wrong_interface(foreign, changes, error, message):
    with pytest.raises(error, match=message):
        lamina.asarray(Described(foreign, **changes))


def test_a_move_follows_a_stream(foreign):
    view = lamina.from_device_pointer(foreign.address, A.shape, "float64")
    assert_array_equal(view.to_device("cpu", stream=foreign), A)


def test_a_kernel_from_source(gpu, run_python):
    # In a process of its own, since the function would stay in the package.
    code = """
        import lamina
        source = "__device__ double element(double x, double y) { return fma(x, y, 1.0); }"
        lamina.add_kernel("affine", "... * float64, ... * float64 -> ... * float64", source)
        x = lamina.array([[1.5, None], [], [4]], device="cuda")
        print(lamina.affine(x, 2).value, lamina.affine.devices)
        print(lamina.explain(lambda: lamina.affine(x, x) * 2).splitlines()[-1])
        broken = lamina.add_kernel("broken", "... * int8 -> ... * int8", "\\nint element = y;")
        try:
            broken(lamina.array([1], "int8", device="cuda")).value
        except lamina.DeviceError as error:
            print('broken(2): error: identifier "y" is undefined' in str(error))
    """
    expected = ["[[4.0, None], [], [9.0]] ['cuda']", "1 pass, no temporaries", "True"]
    assert run_python(code).splitlines() == expected
    with pytest.raises(ValueError, match="source has a NUL"):
        lamina.add_kernel("cut", "... * int8 -> ... * int8", "a\0b")

// Element-wise functions, casts, layouts, fusion and generators.
#include "device/agree.hpp"
#include "lamina/parts.hpp"
#include "lamina/support/format.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

constexpr const char* kTypes[] = {"bool",      "int8",      "int16",   "int32",      "int64",
                                  "uint8",     "uint16",    "uint32",  "uint64",     "bfloat16",
                                  "float16",   "float32",   "float64", "bcomplex32", "complex32",
                                  "complex64", "complex128"};

/// The edges of every type, and some ordinary numbers.
std::string samples(std::string_view type) {
  const std::string reals =
      "array([0.0, -0.0, 0.5, -0.75, 1, -1, 2, 2.5, -3.5, 7, 63, -129, 300.25, 70000, 1e-5, 1e-41, "
      "-3e9, 1e19, "
      "1e300, 1e-310, inf, -inf, nan])";
  if (type.find("complex") != std::string_view::npos) return fmt::format("astype(z, '{}')", type);
  if (type.find("float") != std::string_view::npos)
    return fmt::format("astype({}, '{}')", reals, type);
  return fmt::format(
      "astype([0, 1, -1, 2, 3, -7, 8, 31, 32, 64, 127, -128, 255, 32767, -32768, 2147483647, "
      "-2147483648, "
      "9007199254740993, 9223372036854775807, -9223372036854775808], '{}')",
      type);
}

/// Every pair of some real parts.
Array complex_samples() {
  const double parts[] = {0.0, -0.0, 0.25, -1, 1, -2.5, 30, INFINITY, -INFINITY, NAN};
  const int64_t count = std::ssize(parts);
  Array numbers = Array::empty(Type("complex128"), {count * count});
  auto* next = static_cast<double*>(numbers.data());
  for (const double re : parts) {
    for (const double im : parts) {
      *next++ = re;
      *next++ = im;
    }
  }
  return numbers;
}

/// Calls of each element-wise function that has a kernel for the operands, by family.
std::vector<std::string> calls_that_work(const Both& both, bool of_math) {
  std::vector<std::string> calls;
  for (int64_t i = 0; const lam_function* function = lam_table_function(nullptr, i); ++i) {
    const std::string name = lam_function_name(function);
    const bool is_math = lam_function_family(function) == std::string_view("math");
    if (lam_function_flags(function) != LAM_FUNCTION_ELEMENTWISE || is_math != of_math) continue;
    for (const char* operands : {"a, b, a[::-1]", "a, b", "a"}) {
      const std::string text = fmt::format("{}({})", name, operands);
      if (message_of([&] { both.on_host(text); }) != "no error") continue;
      calls.push_back(text);
      break;
    }
  }
  return calls;
}

/// Many in one pass, since each kernel takes long to compile.
void agree_together(const Both& both, const std::vector<std::string>& calls, Tolerance tolerance) {
  std::string text;
  for (const std::string& call : calls) text += call + ", ";
  const Array expected = both.on_host(text);
  const Array actual = both.on_device(text);
  for (int64_t i = 0; i < std::ssize(calls); ++i) {
    INFO(calls[i]);
    CHECK(difference(actual[i], expected[i], tolerance) == "");
  }
}

}  // namespace

TEST_CASE("exact functions give the CPU's bits for every type") {
  for (const char* type : kTypes) {
    INFO(type);
    Both both;
    both.let("z", complex_samples()).let("x", samples(type));
    both.let("a", "x[:, None]").let("b", "x[::3]");
    const std::vector<std::string> calls = calls_that_work(both, false);
    CHECK(calls.size() > 20);
    agree_together(both, calls, {});
  }
}

TEST_CASE("elementary functions are within a few units of the CPU's") {
  for (const char* type : {"float16", "float32", "float64", "complex64", "complex128"}) {
    INFO(type);
    Both both;
    both.let("z", complex_samples()).let("x", samples(type));
    both.let("a", "broadcast_to(x[:, None], (len(x), 3)).copy()");
    both.let("b", fmt::format("astype([2, -0.5, 3], '{}')", type));
    const std::vector<std::string> calls = calls_that_work(both, true);
    CHECK(calls.size() > 20);
    agree_together(both, calls, {16});
  }
}

TEST_CASE("complex functions keep their accuracy at all sizes") {
  Both both;
  both.let("r", "random_normal(400, seed=1) * 10.0 ** random_integers(400, -12, 12, seed=2)");
  both.let("far", "[1e308, -1e308, 1e200, 1e-200, 1e-320, 710, -710, 1, 0.6, 0.8]");
  both.let("z", "concat([r + 1j * r[::-1], flatten(far[:, None] + 1j * far)])");
  std::vector<std::string> calls;
  for (const char* name : {"sqrt", "exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh",
                           "asin", "acos", "atan", "asinh", "acosh", "atanh"}) {
    calls.push_back(fmt::format("{}(z)", name));
  }
  agree_together(both, calls, {16});
}

TEST_CASE("every cast follows the CPU, and so does what a checked one refuses") {
  for (const char* from : kTypes) {
    INFO(from);
    Both both;
    both.let("z", complex_samples()).let("x", samples(from));
    std::vector<std::string> calls;
    for (const char* to : kTypes) calls.push_back(fmt::format("astype(x[::-1], '{}')", to));
    agree_together(both, calls, {});
  }
  Both both;
  both.let("x", "[[1.0, 2], [None, 2147483648]]")
      .let("n", "[3, 127, -128, -1]")
      .let("z", "[1, 2 + 1j]");
  both.agree("astype(x, uint32, checked=True)");
  both.agree("astype(n, int8, checked=True)");
  for (const char* text : {"astype(x, int32, checked=True)", "astype(x / 4, uint32, checked=True)",
                           "astype(x, float16, checked=True)", "astype(n, uint64, checked=True)",
                           "astype(n + 1, int8, checked=True)", "astype(n, bool, checked=True)",
                           "astype(z, float32, checked=True)"}) {
    both.agree_to_fail(text);
  }
}

TEST_CASE("a negative integer power is refused at its first place, unless it is missing") {
  Both both;
  both.let("x", "arange(3000).reshape(30, 100)").let("y", "where(x % 997 == 996, -2, 2)");
  both.agree_to_fail("power(x, y)");
  both.agree_to_fail("sum(power(x.T, y.T) + 1)");
  both.agree("power(x, mask(y, y > 0))");
}

TEST_CASE("missing values propagate, and the three-valued functions decide") {
  Both both;
  both.let("r", "random_normal(1000, seed=3)")
      .let("x", "mask(r, r > -1)")
      .let("y", "mask(r[::-1], r < 1)");
  both.agree(
      "x + y, fill_missing(x, y), fill_missing(x, 0), equaln(x, y), where(r > 0, x, y), "
      "is_missing(x), x + None");
  both.agree("logical_and(x > 0, y > 0), logical_or(x > 0, y > 0), mask(x, y > 0)");
  for (const char* text :
       {"x[3:] * y[:-3]", "x[::-2] * 2", "x.reshape(10, 100).T + 1",
        "astype(x, int8) + astype(y, int8)", "x[5] + y", "x.reshape(10, 100) + y[:100]"}) {
    both.agree(text);
  }
}

TEST_CASE("any layout gives the same values") {
  Both both;
  both.let("x", "random_uniform((3, 40, 72), seed=4, dtype=float32)")
      .let("m", "arange(45 * 70).reshape(45, 70)");
  both.let("big", "astype(m, '>int32')").let("none", "zeros((3, 0))");
  both.let("packed", array(R"([{"a": 1, "b": 2.5}, {"a": 2, "b": -1}, {"a": 3, "b": 9}])",
                           "3 * {a: int8, b: float64, pack=1}"));
  for (const char* text :
       {"x + x[0]", "x * x[..., :1]", "x[:, ::-1, 1:] - x[:, :, :-1]", "x[1:, 3:, ::5] + 1",
        "x[0, 0, 0] + 1", "copy(m.T)", "m.T + m.reshape(70, 45)", "permute_dims(x, (2, 0, 1)) * 2",
        "copy(x, order='F')", "big + 1", "astype(m, '>float64')", "packed.b * packed.a", "none + 1",
        "round(x * 100, 1)", "round(m, -1)", "clip(x, 0.25)", "tril(m, 2)"}) {
    both.agree(text);
  }
}

TEST_CASE("ragged rows broadcast") {
  Both both;
  both.let("v", "[[1.5, 2, None], [], None, [4], [5, 6, 7, 8, 9]]")
      .let("s", "[10, 20, 30, None, 50]");
  both.let("d", "[[[1, 2], [3]], [], [[], [4, 5, 6]]]");
  both.let("p", "unflatten(arange(12).reshape(6, 2), [1, 0, 5])");
  for (const char* text :
       {"v * v", "v + s[:, None]", "d * array([1, 2, 3], dtype=int8)[0]",
        "d + lengths(d)[:, None, None]", "v[:, 1:] + v[:, :-1]", "v[::-2] + 1",
        "p + lengths(p)[:, None, None]", "p * p[0, 0]", "zeros_like(v)", "is_missing(v, 0)"}) {
    both.agree(text);
  }
  both.agree_to_fail("v + v[::-1]");
}

TEST_CASE("a fused expression is one kernel, whatever its length") {
  Both both;
  both.let("a", "random_normal(5000, seed=5)").let("b", "a[::-1].copy()");
  const int64_t before = emulated("launches");
  both.agree("2 * a + 3 * b * a - abs(b) / (1 + a * a)");
  if (is_emulated()) CHECK(emulated("launches") == before + 1);

  both.agree("(a + b).reshape(50, 100).T.reshape(-1)[::7] * 2");
  // It has more parameters than a launch can carry.
  std::string chain = "a[:9]";
  for (int i = 0; i < 130; ++i) chain += fmt::format(" + b[{}:{}]", i, i + 9);
  both.agree(chain);
}

TEST_CASE("contiguous kernels move 16 bytes at a time") {
  if (!is_emulated()) return;
  for (const char* type : {"int8", "float16", "float32", "float64", "complex128"}) {
    Both both;
    both.let("x", fmt::format("ones(16384, '{}')", type));
    for (const char* text : {"x * x + x", "sum(x)"}) {
      INFO(type << ": " << text);
      const int64_t narrow = emulated("narrow_accesses");
      const int64_t wide = emulated("wide_accesses");
      both.on_device(text);
      CHECK(emulated("wide_accesses") - wide >= 1024 * Type(type).itemsize());
      CHECK(emulated("narrow_accesses") - narrow < 100);
    }
  }
}

TEST_CASE("arrays are made on the device, with the CPU's random streams") {
  Both both;
  for (const char* text :
       {"zeros((2, 3), device=DEVICE)", "ones(5, '?int8', device=DEVICE)",
        "full(3, None, device=DEVICE)", "zeros(70, '?float32', device=DEVICE)",
        "empty(2, '{a: ?int32, b: 2 * float32}', device=DEVICE)", "eye(3, 4, 1, device=DEVICE)",
        "arange(5, -7, -3, device=DEVICE)", "arange(0.1, 7, 0.3, dtype='?float32', device=DEVICE)",
        "linspace(-1, 7, 33, device=DEVICE)", "linspace(0, 9, 7, dtype=int8, device=DEVICE)",
        "linspace(1j, 2, 5, endpoint=False, device=DEVICE)",
        "meshgrid(arange(2, device=DEVICE), arange(3, device=DEVICE))",
        "random_uniform(999, -2, 5, seed=7, offset=3, device=DEVICE)",
        "random_uniform(999, seed=7, dtype=float16, device=DEVICE)",
        "random_normal((33, 7), 1, 2, seed=8, offset=1, device=DEVICE)",
        "random_normal(999, seed=8, dtype=float32, device=DEVICE)",
        "random_integers(9999, 16000000, seed=9, device=DEVICE)",
        "random_integers(999, -5, 2 ** 63 - 1, seed=9, device=DEVICE)",
        "random_integers(99, 0, 2 ** 64, seed=9, dtype=uint64, device=DEVICE)"}) {
    both.agree(text);
  }
}

TEST_CASE("Monte Carlo pi is one map-reduce that stores no sample") {
  const char* const text =
      "4 * mean(random_uniform(30000, seed=1, device=DEVICE) ** 2 + random_uniform(30000, seed=2, "
      "device=DEVICE) ** 2 < 1)";
  const Both both;
  both.agree(text);
  const int64_t before = emulated("narrow_accesses") + emulated("wide_accesses");
  both.on_device(text);
  CHECK(emulated("narrow_accesses") + emulated("wide_accesses") - before < 1000);
}

// Users' kernels: registering, dispatch, and each of the three forms.
#include <atomic>
#include <memory>
#include <thread>

#include "common.hpp"
#include "lamina/kernel.hpp"

namespace lamina::test {
namespace {

using Cores = std::span<const Core>;
using Views = std::span<const Array>;

const KernelOptions kThreaded{.thread_safe = true, .nanoseconds = 100};

void dot(Cores x) {
  double sum = 0;
  for (int64_t i = 0; i < x[0].extent(); ++i) sum += x[0].at<double>(i) * x[1].at<double>(i);
  if (sum < 0) throw std::runtime_error("negative");
  x[2].at<double>() = sum;
}
constexpr const char* kDot = "... * N * float64, ... * N * float64 -> ... * float64";

Function core(const FunctionTable& table, const char* name, const char* signature,
              void (*body)(Cores), const KernelOptions& options = kThreaded) {
  return table.add_core(name, signature, body, options);
}

Function general(const FunctionTable& table, const char* name, const std::string& signature,
                 std::function<Array(Views)> body) {
  return table.add_general(name, signature, std::move(body), kThreaded);
}

/// A kernel that gives this number.
Function label(const FunctionTable& table, const std::string& inputs, int number) {
  return general(table, "f", inputs + (inputs[0] == '.' ? " -> ... * int64" : " -> int64"),
                 [=](Views) { return array(std::to_string(number)); });
}

TEST_CASE("an element kernel gets strides, casts, missing values, ragged rows and out") {
  const FunctionTable table = FunctionTable::make();
  const Function f =
      table.add_element("f", [](double x, int32_t n) noexcept { return x * n; }, {.identity = 1});
  CHECK(f.kernels() ==
        std::vector<std::string_view>{"... * float64, ... * int32 -> ... * float64"});
  CHECK(f.is(LAM_FUNCTION_ELEMENTWISE));
  CHECK(f.identity()->integer == 1);
  CHECK(show(f({array("[1, 2, 3]", "3 * >int16").flip(), 2})) == "[6.0, 4.0, 2.0]: 3 * float64");
  CHECK(show(f({array("[[1.5, null], [], [3]]"), array("[[2], [3], [4]]", "3 * 1 * int8")})) ==
        "[[3.0, null], [], [12.0]]: 3 * var * ?float64");
  CHECK(show(f({std::nullopt, 2})) == "null: ?float64");
  const Array x = array("[1.0, 2.0, 3.0]");
  f({x[Slice{0, 2}], 10}, {{"out", x[Slice{1}]}});
  CHECK(text(x) == "[1.0, 10.0, 20.0]");
  CHECK_FAILS(f({x, 0.5}), TYPE,
              "f: no kernel for (3 * float64, 0.5); there are:\n  ... * float64");
  CHECK_FAILS(f({x, int64_t{1} << 40}), VALUE, "int32");
  CHECK_FAILS(Function("f"), VALUE, "there is no function 'f'");
}

TEST_CASE("an element kernel reduces and folds missing values and ragged rows") {
  const FunctionTable table = FunctionTable::make();
  const Function f = table.add_element("f", [](double x, double y) noexcept { return 2 * x - y; });
  CHECK(text(call("reduce", {f, array("[1.0, null, 5.0]")})) == "-3.0");
  CHECK(text(call("reduce", {f, array("[[1.0, 5.0, 1.0], [], [3.0]]"), 1})) == "[-7.0, null, 3.0]");
  CHECK(text(call("fold", {f, 4.0, array("[null, 1.0]")})) == "7.0");
}

TEST_CASE("an element kernel's error names the place, skips missing values and spares out") {
  const FunctionTable table = FunctionTable::make();
  const auto body = [](int64_t x) {
    if (x == 0) throw Error(LAM_ERROR_INDEX, "zero {}");
    return std::pair(12 / x, x > 2);
  };
  const Function f = table.add_element("f", body, kThreaded);
  const std::vector<Array> results = f.results({array("[2, null, 3]")});
  CHECK(text(results[0]) + text(results[1]) == "[6, null, 4][false, null, true]");
  const Array out = array("[7, 7]");
  CHECK_FAILS(f.results({array("[1, 0]")}, {{"out", Value::arrays({out, array("[true, true]")})}}),
              INDEX, "f: zero {} at [1]");
  CHECK(text(out) == "[7, 7]");
  CHECK_FAILS(f.results({call("arange", {-70000, 70000})}), INDEX, "at [70000]");
}

TEST_CASE("a kernel that is not thread-safe runs on its caller's thread, one call at a time") {
  const ThreadLimit limit(4);
  const FunctionTable table = FunctionTable::make();
  static thread_local bool is_caller = false;
  int64_t calls = 0;  // not atomic, on purpose
  const Function f = table.add_element("f", [&](double) { return calls += is_caller ? 1 : 0; },
                                       {.nanoseconds = 1000});
  const Function g = table.add_core(
      "g", "... * N * float64 -> ... * int64",
      [&](Cores x) { x[1].at<int64_t>() = calls += is_caller ? 1 : 0; }, {.nanoseconds = 1000});
  const Array x = call("zeros", {Value::ints({300, 300})});
  const auto work = [&] {
    is_caller = true;
    f({x.transpose()});
    g({x});
  };
  std::thread other(work);
  work();
  other.join();
  CHECK(calls == 2 * (300 * 300 + 300));
}

TEST_CASE("a core kernel broadcasts, over fixed and ragged dimensions") {
  const FunctionTable table = FunctionTable::make();
  const Function f = core(table, "dot", kDot, dot);
  const Array m = array("[[1, 2], [3, 4], [5, 6]]");
  CHECK(show(f({m[0], m[1]})) == "11.0: float64");
  CHECK(show(f({m, m[0]})) == "[5.0, 11.0, 17.0]: 3 * float64");
  CHECK(text(f({m(Slice{0, 2}, new_axis), m.flip()})) == "[[16.0, 10.0, 4.0], [38.0, 24.0, 10.0]]");
  CHECK(show(f({m[Slice{0, 0}], m[0]})) == "[]: 0 * float64");
  const Array rows = array("[[1, 2], [], [3]]");
  CHECK(show(f({rows, rows})) == "[5.0, 0.0, 9.0]: 3 * float64");
  const Array gaps = array("[[1, 2], null, [3]]");
  CHECK(show(f({gaps, rows})) == "[5.0, null, 9.0]: 3 * ?float64");
  CHECK(text(f({gaps[1], gaps[1]})) == "null");
  const Array deep = array("[[[1, 2], [3]], [], [[4]]]");
  CHECK(show(f({deep, deep})) == "[[5.0, 9.0], [], [16.0]]: 3 * var * float64");
  const Array points = array("[[[1, 0], [0, 1]], [], [[1, 1]]]", "3 * var * 2 * float64");
  CHECK(text(f({points, m(Slice{}, new_axis)})) == "[[1.0, 2.0], [], [11.0]]");
  const Array packed =
      array(R"([{"t": 1, "v": 2}, {"t": 1, "v": 3}])", "2 * {t: uint8, v: float64, pack=1}");
  CHECK(text(f({packed["v"], m[0]})) == "8.0");
  const Array out = array("[0, 0, 0]", "3 * float32");
  CHECK(f({m, m}, {{"out", out}}).get() == out.get());
  CHECK(text(out) == "[5.0, 25.0, 61.0]");

  CHECK_FAILS(f({m, m.transpose()}), TYPE, "no kernel for (3 * 2 * int64, 2 * 3 * int64)");
  CHECK_FAILS(f({m, m[Slice{1}]}), VALUE, "the outer shapes (3) and (2) do not broadcast");
  CHECK_FAILS(f({rows, m}), VALUE, "dot: operand 1 has a row of length 0 instead of 2 at [1]");
  CHECK_FAILS(f({rows, rows.flip({0})}), VALUE, "length 1 instead of 2 at [0]");
  CHECK_FAILS(f({array("[1, null]"), m}), TYPE, "fill_missing");
  CHECK_FAILS(f({m, array("[-1, 0.6]")}, {{"out", out}}), VALUE, "dot: negative at [1]");
  CHECK(text(out) == "[5.0, 25.0, 61.0]");
}

TEST_CASE("a threaded core kernel agrees with a plain loop") {
  const ThreadLimit limit(4);
  const FunctionTable table = FunctionTable::make();
  const Function f = core(table, "dot", kDot, dot);
  const Array x = call("random_uniform", {Value::ints({37, 1, 5})}, {{"seed", 1}});
  const Array y = call("random_uniform", {Value::ints({5, 211})}, {{"seed", 2}}).transpose();
  const auto a = values_of<double>(x);
  const auto b = values_of<double>(y);
  std::vector<double> expected(size_t{37} * 211);
  for (size_t i = 0; i < expected.size(); ++i) {
    for (size_t k = 0; k < 5; ++k) expected[i] += a[i / 211 * 5 + k] * b[i % 211 * 5 + k];
  }
  CHECK(values_of<double>(f({x, y})) == expected);
}

TEST_CASE("a core kernel gives output extents, and demands an order") {
  const FunctionTable table = FunctionTable::make();
  const auto steps = [](Cores x) {
    for (int64_t i = 0; i < x[1].extent(); ++i) {
      x[1].at<int64_t>(i) = x[0].at<int64_t>(i + 1) - x[0].at<int64_t>(i);
    }
    x[2].at<int64_t>() = x[0].extent();
  };
  const auto one_less = [](Cores x, std::string_view) { return x[0].extent() - 1; };
  const Function f = core(table, "f", "... * N * int64 -> ... * M * int64, ... * int64", steps,
                          {.find_extent = one_less});
  CHECK(show(f.results({array("[[1, 4, 9]]")})[0]) == "[[3, 5]]: 1 * 2 * int64");
  const std::vector<Array> results = f.results({array("[[1, 4, 9], null, [2]]")});
  CHECK(show(results[0]) == "[[3, 5], null, []]: 3 * ?var * int64");
  CHECK(text(results[1]) == "[3, null, 1]");
  CHECK_FAILS(f.results({array("[[1], []]")}), VALUE, "gave -1 as the extent M at [1]");
  const Array first = array("[0]");
  CHECK_FAILS(f.results({array("[1, 2]")}, {{"out", Value::arrays({first, array("[0]")})}}), VALUE,
              "out has shape (1)");
  CHECK(text(first) == "[0]");

  const auto copy = [](Cores x) { std::memcpy(x[1].data, x[0].data, 4 * sizeof(int64_t)); };
  const Function g = core(table, "g", "F[... * 2 * 2 * int64] -> ... * 4 * int64", copy);
  CHECK(text(g({array("[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]")})) == "[[1, 3, 2, 4], [5, 7, 6, 8]]");
  const Function h = core(table, "h", "C[... * 4 * int64] -> F[... * 2 * 2 * int64]", copy);
  CHECK(text(h({array("[[1, 2, 3, 4]]").flip()})) == "[[[4, 2], [3, 1]]]");
}

TEST_CASE("a general kernel takes any type, and its results are checked and stacked") {
  const FunctionTable table = FunctionTable::make();
  const Function first = general(table, "first", "... * N * T -> ... * T", [](Views x) {
    if (!x[0].is(LAM_ARRAY_READONLY)) throw std::logic_error("writable");
    return x[0][0];
  });
  CHECK(show(first({array(R"([["a", "b"], ["c"]])")})) == R"(["a", "c"]: 2 * string)");
  CHECK(show(first({array("[[1], null]")})) == "[1, null]: 2 * ?int64");
  CHECK(show(first({Array::empty(Type("0 * 2 * int8"))})) == "[]: 0 * int8");
  CHECK_FAILS(first({array("[[1], []]")}), INDEX, " at [1]");
  const Function upto = general(table, "upto", "... * int64 -> ... * N * int64",
                                [](Views x) { return call("arange", {x[0]}); });
  CHECK(show(upto({array("[[2, 2]]")})) == "[[[0, 1], [0, 1]]]: 1 * 2 * var * int64");
  CHECK(show(upto({3})) == "[0, 1, 2]: 3 * int64");
  const auto same = [](Views x) { return x[0]; };
  const Function both = general(table, "both", "T, T -> T", same);
  CHECK(text(both({array("[[1], []]"), array("[[], [2]]")})) == "[[1], []]");
  CHECK_FAILS(both({array("[1]"), array("[1.5]")}), TYPE, "no kernel");
  CHECK_FAILS(general(table, "a", "N * T -> N * int8", same)({array("[1]")}), TYPE,
              "returned 1 * int64");
  CHECK_FAILS(general(table, "b", "N * T -> 2 * T", same)({array("[1]")}), TYPE, "returned");
  CHECK_FAILS(general(table, "c", "T -> T", [](Views) { return Array(); })({1}), VALUE, "unset");
}

TEST_CASE("the most specific signature wins, in any order of registration") {
  const std::vector<std::string> inputs{"... * T",    "... * Scalar", "... * signed",
                                        "... * int8", "... * (T, U)", "... * (T, T)"};
  for (const bool reversed : {false, true}) {
    const FunctionTable table = FunctionTable::make();
    for (int i = 0; i < 6; ++i) label(table, inputs[reversed ? 5 - i : i], reversed ? 5 - i : i);
    std::string chosen;
    for (const Array& x : {array(R"({"a": 1})"), array("1.5"), array("1"), array("1", "int8"),
                           array("(1, 1.5)"), array("(1, 1)")}) {
      chosen += text(table["f"]({x}));
    }
    CHECK(chosen == "012345");
  }
  const FunctionTable shapes = FunctionTable::make();
  label(shapes, "N * M * float64", 0);
  label(shapes, "N * N * float64", 1);
  label(shapes, "2 * 2 * float64", 2);
  const Function f = label(shapes, "1 * M * float64", 3);
  const auto of = [&](int64_t n, int64_t m) {
    return text(f({call("ones", {Value::ints({n, m})})}));
  };
  CHECK(of(2, 3) + of(3, 3) + of(2, 2) + of(1, 2) == "0123");
  CHECK_FAILS(of(1, 1), TYPE, "ambiguous between:\n  N * N * float64 -> int64\n  1 * M * float64");

  const FunctionTable numbers = FunctionTable::make();
  label(numbers, "float64", 0);
  const Function g = label(numbers, "float32", 1);
  CHECK(text(g({array("1", "int16")})) + text(g({array("1", "int32")})) + text(g({1})) == "100");
}

TEST_CASE("kernels add to a built-in function and its other names, and change nothing of it") {
  const FunctionTable table = FunctionTable::make(LAM_TABLE_BUILTINS);
  const Function held = table["true_divide"];
  general(table, "divide", "... * T, ... * T -> ... * T", [](Views x) { return x[1]; });
  const Array words = array(R"(["a"])");
  CHECK(text(held({words, words})) == R"(["a"])");
  CHECK(text(held({1, 2})) == "0.5");
  CHECK_FAILS(call("divide", {words, words}), TYPE, "no kernel");
  CHECK_FAILS(held({words, words}, {{"dtype", "int8"}}), TYPE, "takes no dtype");
  CHECK_FAILS(table.add_element("add", [](double x, double) { return x; }), VALUE, "already");
  CHECK_FAILS(core(table, "add", kDot, dot), VALUE, "element-wise");
  CHECK_FAILS(core(table, "sum", kDot, dot), VALUE, "only plain element-wise");
}

TEST_CASE("registering refuses what cannot run, and releases user data once") {
  const auto data = std::make_shared<int>();
  {
    const FunctionTable table = FunctionTable::make();
    const auto add = [&](const char* name, const char* signature) {
      table.add_core(name, signature, [data](Cores) {});
    };
    add("f", "N * int8 -> int8");
    CHECK_FAILS(add("f", "M * int8 -> bool"), VALUE, "cannot add to f: it has a kernel");
    CHECK_FAILS(add("f", "int8, int8 -> bool"), VALUE, "1 inputs");
    CHECK_FAILS(add("a b", "int8 -> int8"), VALUE, "name");
    CHECK_FAILS(add("g", "int8"), VALUE, "not a signature");
    CHECK_FAILS(add("g", "int8 -> void"), VALUE, "no output");
    CHECK_FAILS(add("g", "string -> int8"), VALUE, "general kernel");
    CHECK_FAILS(add("g", "var * int8 -> int8"), VALUE, "cannot ask for var");
    CHECK_FAILS(add("g", "N * int8 -> M * int8"), VALUE, "find_extent");
    auto kernel = default_options<lam_kernel>();
    kernel.name = "g";
    kernel.signature = "int8 -> int8";
    CHECK_FAILS(check(lam_table_add_kernel(table.get(), &kernel)), VALUE, "exactly one");
    CHECK(lam_table_function_count(table.get()) == 1);
    CHECK(data.use_count() == 2);
  }
  CHECK(data.use_count() == 1);
}

TEST_CASE("a table grows while another thread calls and lists") {
  const FunctionTable table = FunctionTable::make();
  const Function f = label(table, "N * int64", 0);
  std::atomic<bool> done = false;
  int wrong = 0;
  std::thread reader([&] {
    const Array x = array("[1]");
    while (!done) {
      wrong += text(f({x})) == "0" ? 0 : 1;
      const Function last = Function::all(table.get()).back();
      wrong += table[last.name()].get() == last.get() && !last.kernels().empty() ? 0 : 1;
    }
  });
  for (int i = 2; i < 200; ++i) {
    label(table, std::to_string(i) + " * int64", i);
    core(table, ("g" + std::to_string(i)).c_str(), kDot, dot);
  }
  done = true;
  reader.join();
  CHECK(wrong == 0);
  CHECK(text(f({call("arange", {77})})) == "77");
}

}  // namespace
}  // namespace lamina::test

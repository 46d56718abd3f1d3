// What fuses, what expressions own, and how they fail.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <thread>

#include "kernels/common.hpp"
#include "lamina/eval.hpp"
#include "lamina/expr_functions.hpp"
#include "lamina/kernel.hpp"

namespace lamina::test {
namespace {

const std::string kOnePass = "1 pass, no temporaries";

std::string last_line(const std::string& lines) { return lines.substr(lines.rfind('\n') + 1); }
std::string summary(List<Expr> exprs) { return last_line(explain(exprs)); }

Array counting(List<int64_t> shape) {
  int64_t size = 1;
  for (const int64_t extent : shape) size *= extent;
  return call("arange", {static_cast<double>(size)}).reshape(shape);
}

TEST_CASE("fusion: an expression knows its type and shape, and runs when it is assigned") {
  const Array x = array("[[1, 2, 3], [4, null, 6]]", "2 * 3 * ?int8");
  const Expr e = -(x * 2 + array("[0.5, 1, 2]", "3 * float32"));
  CHECK(e.pending());
  CHECK(e.dtype().str() == "?float32");
  CHECK(std::vector(e.shape().begin(), e.shape().end()) == std::vector<int64_t>{2, 3});
  const Array result = e;
  CHECK(show(result) == "[[-2.5, -5.0, -8.0], [-8.5, null, -14.0]]: 2 * 3 * ?float32");
  CHECK(!e.pending());
  CHECK(e.evaluate().get() == result.get());
  CHECK(explain(e) ==
        "pass 1, over (2, 3): multiply, add, negative\n"
        "  result 2 * 3 * ?float32, 24 B\n"
        "1 pass, no temporaries");
}

TEST_CASE("fusion: each operator and function of C++ is the one of its name") {
  const Array x = array("[7, -3]");
  const Array y = array("[2, 3]");
  const std::pair<Expr, const char*> cases[] = {
      {x + y, "[9, 0]"},
      {1 - x, "[-6, 4]"},
      {x * y, "[14, -9]"},
      {x / y, "[3.5, -1.0]"},
      {x % 2, "[1, 1]"},
      {(x & y) + (x | y) * 10 + (x ^ y) * 100, "[572, -209]"},
      {(y << 2) + (y >> 1), "[9, 13]"},
      {~x + +y, "[-6, 5]"},
      {(x == 7) & (y != 3), "[true, false]"},
      {(y < 3) & (y <= 2), "[true, false]"},
      {(y > 2) & (y >= 3), "[false, true]"},
      {where(x > 0, pow(y, 3), std::nullopt), "[8, null]"},
      {clip(x, std::nullopt, y), "[2, -3]"},
      {astype<float>(floor_divide(x, y)), "[3.0, -1.0]"},
      {stddev(x), "5.0"},
      {max(transpose(reshape(arange(6), {2, 3})), 1, {{"keepdims", true}}), "[[3], [4], [5]]"},
      {sum(ones<int>({2, 3, 4}), {0, 2}), "[8, 8, 8]"},
      {flip(squeeze(expand_dims(linspace(0, 1, 3), 0))), "[1.0, 0.5, 0.0]"},
      {broadcast_to(full({2}, 1.5F), {1, 2}) + zeros({}), "[[1.5, 1.5]]"},
      {random_integers({2}, 4, 5), "[4, 4]"},
      {random_normal({1}, {{"loc", 3}, {"scale", 0}}), "[3.0]"}};
  for (const auto& [expr, expected] : cases) CHECK(text(expr) == expected);
}

TEST_CASE("fusion: chains, casts, views, generators and a closing reduction are one pass") {
  const Array x = counting({40, 50});
  const Array rows = array("[[1.5, null], [], [3, 4, 5]]");
  const Array table = array(R"([{"x": 1.5, "n": 2}, {"x": 0.5, "n": 4}])");
  const Expr twice = x * 2;
  const Expr cases[] = {astype<int8_t>(sqrt(x) * 2) + 1,
                        transpose(x + 1) * transpose(x),
                        (x + 1)(Slice{2, 9}, Slice{{}, {}, -2}),
                        reshape(transpose(x + 1), {-1}) - arange(2000),
                        twice[Slice{1}] - twice[Slice{{}, -1}],
                        tile(x, {2, 3}) + 1,
                        mean(random_normal({40, 50}) * x + ones({40, 50}), 0),
                        argmax(where(x > 5, -x, std::nullopt), 1),
                        sum(rows * array("[[1], [2], [3]]"), 1),
                        max(fill_missing(rows, 9) + 1, 0),
                        table["x"] * table["n"] + 1};
  for (const Expr& expr : cases) CHECK(summary({expr}) == kOnePass);
}

TEST_CASE("fusion: views of a generator pick the numbers that it would store") {
  for (const int64_t width : {3, 40, 700}) {
    const auto numbers = [&] { return random_normal({90, width}, {{"seed", 5}}); };
    const Array stored = numbers();
    for (const int64_t down : {1, -1, 7}) {
      for (const Slice& across : {Slice{1}, Slice{{}, {}, -2}, Slice{2, {}, 300}}) {
        CAPTURE(width, down, across.step.value_or(1));
        const std::vector<Key> key{Slice{{}, {}, down}, across};
        CHECK((-numbers().index(key)).evaluate().equals(-stored.index(key)));
        CHECK((-transpose(numbers().index(key))).evaluate().equals(-transpose(stored.index(key))));
      }
    }
  }
}

TEST_CASE("fusion: rows of one length sum to the bits of the same rows as lists") {
  on_each_target([] {
    for (const int64_t length : {1, 3, 8, 11, 16, 32, 33, 64, 200}) {
      for (const char* dtype : {"float32", "float64"}) {
        CAPTURE(length, dtype);
        const Array x = call("random_normal", {37 * length}, {{"seed", 3}, {"dtype", dtype}});
        const Array lists = call("unflatten", {x, call("full", {37, length})});
        const Expr rows = reshape(-(-x), {37, length});
        CHECK(text(sum(rows, 1)) == text(call("sum", {lists, 1})));
      }
    }
  });
}

TEST_CASE("fusion: a sum that computes its terms has the bits of a sum of stored ones") {
  const auto formulas = [](const Expr& x, const Expr& y) {
    return std::vector<Expr>{abs(x),
                             pow(abs(x), 2),
                             x * x,
                             x * y,
                             3 * x,
                             abs(x - y),
                             abs(1 - x),
                             pow(y - x, 2),
                             abs(abs(x - y)),
                             pow(abs(x - 2), 2),
                             abs(x + y),
                             abs(x - x),  // NOLINT(misc-redundant-expression)
                             (x + 1) * (y / 2),
                             abs(x * y - (y + 1)),
                             (x - y) * (x - y)};
  };
  on_each_target([&] {
    for (const int64_t length : {1, 3, 8, 16, 33, 64, 200, 1024, 2500}) {
      for (const char* dtype : {"float32", "float64"}) {
        const Array x = call("random_normal", {19 * length}, {{"seed", 1}, {"dtype", dtype}});
        const Array y = call("random_normal", {length}, {{"seed", 2}, {"dtype", dtype}});
        const std::vector<Expr> fused = formulas(x.reshape({19, length}), y);
        const std::vector<Expr> stored = formulas(x.reshape({19, length}), y);
        for (size_t i = 0; i < fused.size(); ++i) {
          CAPTURE(length, dtype, i);
          const Array terms = stored[i];
          CHECK(text(sum(fused[i], 1)) == text(call("sum", {terms, 1})));
          CHECK(text(sum(fused[i])) == text(call("sum", {terms})));
          CHECK(text(max(fused[i], 1)) == text(call("max", {terms, 1})));
        }
      }
    }
  });
}

TEST_CASE("fusion: other functions are boundaries") {
  const Array x = array("[3, 1, 2]");
  const Expr e = Expr::call("cumsum", {x * 2}) + 1;
  CHECK(explain(e) ==
        "pass 1, over (3): multiply\n"
        "  temporary 3 * int64, 24 B\n"
        "pass 2, not fused: cumsum\n"
        "  temporary 3 * int64, 24 B\n"
        "pass 3, over (3): add\n"
        "  result 3 * int64, 24 B\n"
        "3 passes, 2 temporaries of 48 B");
  CHECK(text(e) == "[7, 9, 13]");
}

TEST_CASE("fusion: a user's kernel fuses, and runs once for an element that is wanted often") {
  const FunctionTable table = FunctionTable::make();
  int64_t calls = 0;
  bool stays_here = true;
  const auto here = std::this_thread::get_id();
  const Function cube = table.add_element("cube", [&](double x) noexcept {
    ++calls;
    stays_here = stays_here && std::this_thread::get_id() == here;
    return x * x * x;
  });
  const Array x = counting({200'000});
  const auto cubes = [&] { return Expr::call(cube, {x % 2}); };

  const Expr total = sum(cubes() + cubes());
  CHECK(summary({total}) == kOnePass);
  CHECK(total.as<double>() == 200'000);
  CHECK(std::exchange(calls, 0) == 200'000);
  CHECK(stays_here);  // it is not thread-safe

  const Expr shared = cubes();
  CHECK(summary({shared + 1, shared * 3}) == kOnePass);
  CHECK(std::exchange(calls, 0) == 200'000);

  const Expr again = cubes();
  CHECK(max(again - mean(again)).as<double>() == 0.5);
  CHECK(calls == 200'000);
}

TEST_CASE("fusion: plans are cached by structure and types, in a bounded cache") {
  const auto run = [](const Array& x, double factor) { return (cbrt(x) * factor - 1).evaluate(); };
  run(array("[1.0, 8.0]"), 2);
  const int64_t compiled = lam_expr_plan_count();
  CHECK(text(run(array("[[8.0], [27.0], [64.0]]").flip(), 1)) == "[[3.0], [2.0], [1.0]]");
  CHECK(lam_expr_plan_count() == compiled);
  run(array("[1.0]", "1 * float32"), 2);
  CHECK(lam_expr_plan_count() == compiled + 1);

  for (int shape = 0; shape < 2048; ++shape) {
    Expr e = array("[1]");
    for (int bit = 0; bit < 11; ++bit) e = (shape >> bit & 1) != 0 ? -e : ~e;
    e.evaluate();
  }
  const int64_t crowded = lam_expr_plan_count();
  run(array("[1.0, 8.0]"), 2);
  CHECK(lam_expr_plan_count() == crowded + 1);
}

TEST_CASE("fusion: of two NaNs, the one that comes first is kept, at any position") {
  const double first = std::bit_cast<double>(uint64_t{0xFFF8'0000'0000'0001});
  const Array x = call("full", {203, first});
  const Array y = call("full", {203, std::bit_cast<double>(uint64_t{0x7FF8'0000'0000'0002})});
  const std::vector<uint64_t> expected(203, std::bit_cast<uint64_t>(first));
  on_each_target([&] {
    for (const Expr& e : {x + y, x * y, x * (y - 1), x * 2 + y, (x - 1) * (y - 1), first + y / 2}) {
      CHECK((values_of<uint64_t>(e) == expected));
    }
  });
}

TEST_CASE("fusion: the result can go into an array, even one of the operands") {
  const Array x = counting({300, 300});
  const Array expected = call("add", {call("multiply", {x, 2}), x.transpose()});
  const Array out = Array::empty(Type("300 * 300 * float32"));
  (x * 2 + x.transpose()).store(out);
  CHECK(out.equals(expected));
  x += x + x.transpose();
  CHECK(x.equals(expected));

  const Array a = array("[1, 10, 100, 1000]");
  (a[Slice{1}] + a[Slice{{}, -1}]).store(a[Slice{1}]);
  CHECK(text(a) == "[1, 11, 110, 1100]");
  a[0] = sum(a * 2);
  a *= 2;
  CHECK(text(a) == "[4888, 22, 220, 2200]");
  fill_missing(mask(a, a > 0), std::nullopt).store(a);
  CHECK_FAILS(mask(a * 2, a > 22).store(a), TYPE, "missing values");
  CHECK_FAILS((a / 2).store(a), TYPE, "cannot hold the result's float64");
  CHECK_FAILS(pow(a, 30 - a).store(a), VALUE, "negative power");
  CHECK_FAILS((a + 1).store(a[Slice{1}]), VALUE, "out has shape (3)");
  CHECK(text(a) == "[4888, 22, 220, 2200]");
}

TEST_CASE("fusion: an expression that is kept has the values that it stored") {
  const Array a = array("[1, 2, 3]");
  const Expr twice = a * 2;
  twice.store(a);
  CHECK(text(twice) == "[2, 4, 6]");
  const Expr more = a + 1;
  a += more;
  a += more;
  CHECK(text(a) == "[8, 14, 20]");
}

TEST_CASE("fusion: sums read nothing beside their rows") {
  const int64_t page = sysconf(_SC_PAGESIZE);
  constexpr int64_t kRows = 20;
  const int64_t size = 2 * page * kRows;
  auto* const memory = static_cast<std::byte*>(
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(memory != MAP_FAILED);
  std::fill_n(reinterpret_cast<float*>(memory), size / 4, 3.0F);
  for (int64_t row = 0; row < kRows; ++row) {
    REQUIRE(mprotect(memory + (2 * row + 1) * page, page, PROT_NONE) == 0);
  }
  const Block block = Block::wrap(memory, size);
  on_each_target([&] {
    for (const int64_t length : {1, 16, 33, 64, 513, 1000}) {
      const int64_t strides[] = {2 * page, 4};
      const Array x =
          Array::wrap(Type("float32"), {kRows, length}, {block.get(), page - 4 * length, strides});
      const auto each = [&](float term) {
        return std::vector(kRows, term * static_cast<float>(length));
      };
      CHECK(values_of<float>(call("sum", {x, 1})) == each(3));
      CHECK(values_of<float>(sum(x * x[0], 1)) == each(9));
    }
  });
  munmap(memory, size);
}

TEST_CASE("fusion: an expression owns its operands, and an array is never deferred") {
  const Expr orphan = [] { return array("[1, 2, 3]")[Slice{1}] * array("[10, 20]"); }();
  CHECK(text(orphan) == "[20, 60]");

  const Array a = array("[1, 2, 3]");
  const Array b = a * 2;
  const Expr guarded = a * 2;
  const Expr unrelated = b + 1;
  const lam_expr* const held[] = {guarded.get(), unrelated.get()};
  check(lam_expr_evaluate_readers(held, 2, a[0].get()));
  a[0] = 100;
  CHECK(text(b) == "[2, 4, 6]");
  CHECK(text(guarded) == "[2, 4, 6]");
  CHECK(unrelated.pending());
}

TEST_CASE("fusion: a view of an expression shares the memory of its result") {
  const Expr base = array("[1, 2, 3]") * 2;
  const Array view = base[Slice{1}];
  view[0] = 0;
  CHECK(text(base) == "[2, 0, 6]");
}

TEST_CASE("fusion: expressions may grow without limit") {
  Expr x = array("[0, 0, 0]");
  for (int i = 0; i < 100'000; ++i) x += 1;
  static_cast<void>(x[Slice{}] * 2);
  CHECK(text(x) == "[100000, 100000, 100000]");

  Expr unused = array("[0.5]");
  for (int i = 0; i < 100'000; ++i) unused = -unused;

  Expr y = array("[1.0, 1.0, 1.0]");
  for (int i = 0; i < 60; ++i) y = y + y;
  CHECK(y.as<std::vector<double>>() == std::vector<double>(3, 0x1p60));

  Expr total = zeros<int64_t>({3});
  for (int k = 0; k < 1000; ++k) total += call("full", {3, k});
  CHECK(text(total) == "[499500, 499500, 499500]");

  Expr smooth = call("ones", {100});
  for (int i = 0; i < 98; ++i) smooth = smooth[Slice{1}] + smooth[Slice{{}, -1}];
  CHECK(smooth.as<std::vector<double>>() == std::vector<double>(2, 0x1p98));
}

TEST_CASE("fusion: errors name the function and the place, at once if the types show them") {
  const Array x = array("[[1, 2], [3, -4]]");
  CHECK_FAILS(x * 2 + array("[1, 2, 3]"), VALUE, "add: shapes (2, 2) and (3) do not broadcast");
  CHECK_FAILS(~(x / 2), TYPE, "bitwise_invert: no kernel for (float64)");
  CHECK_FAILS(sum(x + 1, 2), INDEX, "sum: axis 2 is out of range");
  CHECK_FAILS((x + 1)[2], INDEX, "out of range");
  CHECK_FAILS(Expr() + 1, VALUE, "NULL");

  const Expr power = pow(2, x * 1);
  const char* const message = "pow: an integer cannot be raised to the negative power -4 at [1][1]";
  CHECK_FAILS((power + 1).evaluate(), VALUE, message);
  CHECK_FAILS(sum(power, 0).evaluate(), VALUE, message);
  CHECK(power.pending());
  CHECK_FAILS((array("[[1], [2, 3]]") * 2 + array("[[1], []]")).evaluate(), VALUE,
              "row [1] has lengths 2 and 0");
}

TEST_CASE("fusion: threads may evaluate what they share") {
  const Array x = counting({5000});
  std::atomic<int> wrong = 0;
  for (int round = 0; round < 50; ++round) {
    const Expr shared = sqrt(x * x) + 1;
    const auto work = [&](int i) {
      const Expr total = sum(i == 0 ? Expr(shared.evaluate()) : shared * i);
      if (total.as<double>() != 12'502'500.0 * std::max(i, 1)) ++wrong;
    };
    std::thread threads[] = {std::thread(work, 0), std::thread(work, 1), std::thread(work, 2)};
    for (std::thread& thread : threads) thread.join();
  }
  CHECK(wrong == 0);
}

TEST_CASE("fusion: expression text fuses, and its errors keep their places") {
  const Array x = array("[[1, 2], [3, -4]]");
  const auto passes = [&](const char* source) {
    return last_line(eval_explain(source, {{"x", x}}));
  };
  CHECK(passes("sum((x * 2).T[::-1] + (x + 1).shape[0], axis=1)") == kOnePass);
  CHECK(passes("{'a': x + 1, 'b': [x * 2]}") == kOnePass);
  CHECK(passes("(x + 1)[x > 0]") == "2 passes, 2 temporaries of 36 B");
  CHECK(passes("x") == "0 passes, no temporaries");
  try {
    eval("1 + 2 ** (x * 1) * 3", {{"x", x}});
    FAIL("no error");
  } catch (const Error& error) {
    CHECK(error.offset() == 6);
  }
  CHECK(text(eval("(x * 2)[0] + add(x, 1, out=x)[0]", {{"x", x}})) == "[4, 7]");
}

}  // namespace
}  // namespace lamina::test

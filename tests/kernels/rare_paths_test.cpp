// Loops and rules that only unusual sizes and types reach.
#include "lamina/eval.hpp"
#include "lamina/kernel.h"
#include "support/catch.hpp"
#include "support/literal.hpp"

using namespace lamina;
using lamina::test::array;
using lamina::test::text;

TEST_CASE("results too large for the caches are stored whole, from any alignment") {
  constexpr int64_t kCount = 2'200'003;  // three of them pass the largest cache that is assumed
  const Array x = call("arange", {static_cast<double>(kCount)});
  const Array room = call("full", {kCount + 2, -1.0});
  call("add", {x, x}, {{"out", room[Slice{1, -1}]}});
  const auto* const sums = static_cast<const double*>(room.data());
  int64_t wrong = 0;
  for (int64_t i = 0; i < kCount; ++i) wrong += sums[i + 1] != static_cast<double>(2 * i) ? 1 : 0;
  CHECK(wrong == 0);
  CHECK(sums[0] == -1);
  CHECK(sums[kCount + 1] == -1);
}

TEST_CASE("bitwise reductions of long rows agree with a plain loop") {
  const Array x = call("random_integers", {1001, 0, 1 << 30}, {{"seed", 1}});
  const auto* const numbers = static_cast<const int64_t*>(x.data());
  int64_t all = -1;
  int64_t some = 0;
  int64_t odd = 0;
  for (int64_t i = 0; i < 1001; ++i) {
    all &= numbers[i] | 0x0F0F;
    some |= numbers[i] & 0x0F0F;
    odd ^= numbers[i];
  }
  const auto reduced = [&](const char* source) { return text(eval(source, {{"x", x}})); };
  CHECK(reduced("reduce(bitwise_and, x | 0x0F0F)") == std::to_string(all));
  CHECK(reduced("reduce(bitwise_or, x & 0x0F0F)") == std::to_string(some));
  CHECK(reduced("reduce(bitwise_xor, x)") == std::to_string(odd));
}

TEST_CASE("complex numbers meet real ones in spreads, searches and text") {
  CHECK(text(eval("var([[1 + 1j, 0], [3 - 1j, 4j]], axis=0)")) == "[2.0, 4.0]");
  CHECK(text(eval("searchsorted([1, 2, 3], [2 + 1j, 2 - 1j])")) == "[2, 1]");
  CHECK(text(eval("isin([1, 2], [2 + 0j, 1 + 1j])")) == "[false, true]");
  CHECK(text(eval("isin([1, 2], [3][:0], invert=True)")) == "[true, true]");
  CHECK(text(eval("(1 + 2j) * (3 - 1j) - 1j")) == "(5.0+4.0j)");
  CHECK_FAILS(eval("10.0 ** 400"), VALUE, "range of float64");
}

TEST_CASE("expression text takes host values of every kind") {
  const Array pair[] = {array("[1]"), array("[2]")};
  CHECK(text(eval("n - 1", {{"n", UINT64_MAX}})) == "18446744073709551614");
  CHECK(text(eval("z * z", {{"z", lam_value{LAM_VALUE_COMPLEX, nullptr, 0, 0, 0, 2}}})) ==
        "(-4.0+0.0j)");
  CHECK(text(eval("concat(parts)", {{"parts", Value::arrays(pair)}})) == "[1, 2]");
}

TEST_CASE("assignment looks through wrappers, and stretches a missing value over lists") {
  const Array rows = array("[[1, 2], [], [3]]", "3 * var * ?int8");
  rows.assign(array("null", "?int8"));
  CHECK(text(rows) == "[[null, null], [], [null]]");

  const Array numbers = array("[0, 0]");
  numbers.assign(array("[4, 5]", "2 * Meters(int8)"));
  CHECK(text(numbers) == "[4, 5]");

  const Array table = array(R"([{"a": 1, "b": 2}])");
  CHECK_FAILS(table.assign(array(R"([{"a": 7, "c": 8}])")), VALUE, "fields differ");
  CHECK(text(table) == R"([{"a": 1, "b": 2}])");
}

TEST_CASE("rare refusals of ranges and bins") {
  CHECK_FAILS(eval("arange(100.0, 200.0, dtype=int8)"), VALUE, "int8");
  CHECK_FAILS(eval("histogram([1], bins=10, range=[1, 1 + 2.3e-16])"), VALUE, "cannot cut");
  CHECK_FAILS(eval("quantile(zeros(0, int8), 0.5, method='lower')"), VALUE, "no elements");
}

TEST_CASE("a table lives as long as its last reference") {
  lam_table* table = nullptr;
  check(lam_table_new(0, &table));
  bool is_released = false;
  auto kernel = default_options<lam_kernel>();
  kernel.name = "unused";
  kernel.signature = "... * int8 -> ... * int8";
  kernel.element = [](void*, void* const*, int64_t) -> lam_error* { return nullptr; };
  kernel.context = &is_released;
  kernel.release = [](void* flag) { *static_cast<bool*>(flag) = true; };
  check(lam_table_add_kernel(table, &kernel));
  lam_table_retain(table);
  lam_table_release(table);
  CHECK_FALSE(is_released);
  lam_table_release(table);
  CHECK(is_released);
}

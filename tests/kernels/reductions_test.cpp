// The reductions beyond sums and extremes, scans and folds.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "common.hpp"
#include "lamina/parts.hpp"

namespace lamina::test {
namespace {

Array along(std::string_view name, const Array& x, int64_t axis) {
  return call(name, {x}, {{"axis", axis}});
}

double number(const Array& x) { return values_of<double>(x).at(0); }

/// Checks each function on a matrix against a plain loop over each row or column.
template <class T>
void check_matrix(std::string_view dtype, int64_t rows, int64_t columns) {
  INFO(dtype << " " << rows << " x " << columns);
  std::mt19937 random(7);
  std::vector<T> values(rows * columns);
  for (T& value : values) value = static_cast<T>(random() % 100);
  const Array x = array_of(values, dtype).reshape({rows, columns});
  for (const int axis : {0, 1}) {
    const int64_t count = axis == 0 ? columns : rows;
    std::vector<int64_t> least(count), greatest(count), nonzero(count);
    std::vector<uint8_t> all(count);
    std::vector<uint64_t> products(count, 1);
    std::vector<double> sums(values.size()), rests(count), variances(count);
    for (int64_t i = 0; i < count; ++i) {
      const int64_t length = std::ssize(values) / count;
      const auto at = [&](int64_t j) { return axis == 0 ? j * columns + i : i * columns + j; };
      double sum = 0;
      for (int64_t j = 0; j < length; ++j) {
        const T value = values[at(j)];
        if (value < values[at(least[i])]) least[i] = j;
        if (value > values[at(greatest[i])]) greatest[i] = j;
        nonzero[i] += value != 0;
        products[i] *= static_cast<uint64_t>(value) | 1;
        sums[at(j)] = sum += value;
      }
      all[i] = nonzero[i] == length;
      rests[i] = 2.0 * values[at(0)] - sum;
      for (int64_t j = 0; j < length; ++j) {
        variances[i] += std::pow(values[at(j)] - sum / length, 2) / length;
      }
    }
    const Named options[] = {{"axis", axis}, {"dtype", "float64"}};
    const Array odd = call("bitwise_or", {x.copy(Type("uint64")), 1});
    CHECK(values_of<double>(call("cumulative_sum", {x}, options)) == sums);
    CHECK(values_of<double>(call("reduce", {Function("subtract"), x}, options)) == rests);
    on_each_target([&] {
      CHECK(values_of<int64_t>(along("argmin", x, axis)) == least);
      CHECK(values_of<int64_t>(along("argmax", x, axis)) == greatest);
      CHECK(values_of<int64_t>(along("count_nonzero", x, axis)) == nonzero);
      CHECK(values_of<uint8_t>(along("all", x, axis)) == all);
      CHECK(values_of<uint64_t>(along("prod", odd, axis)) == products);
      const auto found = values_of<double>(call("var", {x}, options));
      CHECK(std::equal(found.begin(), found.end(), variances.begin(), variances.end(),
                       [](double a, double b) { return std::abs(a - b) <= 1e-10 * b; }));
    });
  }
}

}  // namespace

TEST_CASE("reductions and scans agree with plain loops on every target") {
  const ThreadLimit limit(3);
  for (const auto& [rows, columns] : {std::pair(3, 5), {700, 3}, {70, 300}, {2, 40000}}) {
    check_matrix<uint8_t>("uint8", rows, columns);
    check_matrix<int16_t>("int16", rows, columns);
    check_matrix<uint32_t>("uint32", rows, columns);
    check_matrix<int64_t>("int64", rows, columns);
    check_matrix<float>("float32", rows, columns);
    check_matrix<double>("float64", rows, columns);
  }
}

TEST_CASE("reductions of empty, length-1 and 0-d shapes") {
  const Array z = Array::empty(Type("0 * 2 * float64"));
  CHECK(show(along("all", call("greater", {z, 0}), 0)) == "[true, true]: 2 * bool");
  CHECK(show(along("count", z, 0)) == "[0, 0]: 2 * int64");
  CHECK(values_of<double>(along("prod", z, 0)) == std::vector{1.0, 1.0});
  CHECK(show(along("argmax", z, 1)) == "[]: 0 * int64");
  CHECK(std::isnan(number(along("var", z, 0))));
  CHECK(text(along("prod", array("[[4, 5, 6]]"), 0)) == "[4, 5, 6]");
  CHECK(show(call("argmax", {7})) == "0: int64");
  CHECK(show(call("cumsum", {7})) == "[7]: 1 * int64");
}

TEST_CASE("positions are in logical order, whatever the strides") {
  const Array v = call("arange", {12}).reshape({3, 4})(Slice{{}, {}, -1}, Slice{{}, {}, -2});
  CHECK(text(call("argmax", {v})) == "0");
  CHECK(text(call("argmin", {v.transpose()})) == "5");
  CHECK(text(call("cumsum", {v})) == "[11, 20, 27, 32, 35, 36]");
  CHECK(text(along("prod", v, 0)) == "[231, 45]");
}

TEST_CASE("NaN is counted and found, and a missing value is not") {
  const Array x = array("[2, nan, null]", "3 * ?float64");
  CHECK(text(call("count", {x})) == "2");
  CHECK(text(call("count_nonzero", {x})) == "2");
  on_each_target([&] { CHECK(show(call("argmin", {x})) == "1: ?int64"); });
  CHECK(text(call("argmax", {x[Slice{2, {}}]})) == "null");
}

TEST_CASE("float32 keeps its accuracy in running sums and variances") {
  constexpr int64_t kRows = 10'000'000;
  const Array x = array_of<float>({3, 3}, "float32").broadcast({kRows, 2});
  const std::vector<float> totals{3e7F, 3e7F};
  CHECK(values_of<float>(along("cumulative_sum", x, 0)[-1]) == totals);
  CHECK(values_of<float>(along("cumulative_sum", x.transpose(), 1)(Slice{}, -1)) == totals);
  CHECK(values_of<float>(along("std", x, 0)).at(1) < 3e-6F);
}

TEST_CASE("positions and counts go past 2^31") {
  constexpr int64_t kLength = (int64_t{1} << 31) + 5;
  const Array x = Array::empty(Type("uint8"), {kLength});
  x[-1].assign(array("9"));
  CHECK(x.length() == 2147483653);
  CHECK(text(call("argmax", {x})) == "2147483652");
  CHECK(text(call("count_nonzero", {x})) == "1");
  CHECK(text(call("count", {x})) == "2147483653");
}

TEST_CASE("ragged reductions and scans over empty rows and missing values") {
  const Array x = array("[[null, 4, 9], [], [null], [7, null, 7], []]");
  CHECK(show(along("argmax", x, 1)) == "[2, null, null, 0, null]: 5 * ?int64");
  CHECK(show(along("count", x, 1)) == "[2, 0, 0, 2, 0]: 5 * int64");
  CHECK(text(along("prod", x, 1)) == "[36, 1, 1, 49, 1]");
  CHECK(text(along("argmin", x, 0)) == "[3, 0, 3]");
  CHECK(text(along("cumulative_sum", x, 0)) == "[[null, 4, 9], [], [null], [7, null, 16], []]");
  CHECK(text(call("cumulative_prod", {x, 1}, {{"include_initial", true}})) ==
        "[[1, null, 4, 36], [1], [1, null], [1, 7, null, 49], [1]]");
  CHECK(text(call("diff", {x})) == "[[null, 5], [], [], [null, null], []]");
  CHECK(text(call("fold", {Function("subtract"), 20, x}, {{"axis", 1}})) == "[7, 20, 20, 6, 20]");
  const Array deep = array("[[[1, 5], [2]], [], [[7], [], [3]]]");
  CHECK(text(call("argmax", {deep}, {{"axis", Value::ints({0, 2})}})) == "[2, 0, 0]");
}

TEST_CASE("one giant list among short ones is scanned down its columns") {
  std::vector<int64_t> values(5003);
  std::iota(values.begin(), values.end(), 0);
  const Array x =
      nest(array_of<int64_t>({0, 2, 5002, 5002, 5003}, "int64"), array_of(values, "int64"));
  std::vector<int64_t> expected(5000, 1);
  expected[0] = 3;
  CHECK(values_of<int64_t>(without_validity(along("argmax", x, 0))) == expected);
  const Array sums = along("cumulative_sum", x, 0);
  CHECK(text(sums(1, Slice{0, 3})) == "[2, 4, 4]");
  CHECK(text(sums(1, -1)) == "5001");
}

TEST_CASE("a variance does not cancel") {
  const Array rows = array("[[1000000001.0, 1000000002.0, 1000000003.0], [5.0, 6.0, 7.0], []]");
  const Named sample[] = {{"correction", 1}};
  const Named each_row[] = {{"correction", 1}, {"axis", 1}};
  CHECK(number(call("var", {rows[0]}, sample)) == 1);
  CHECK(call("var", {rows}, each_row).equals(array("[1.0, 1.0, null]"), LAM_EQUAL_MISSING));
}

TEST_CASE("reductions, scans and folds say what they refuse") {
  const Array x = array("[[2, 3], [2, -1]]");
  CHECK_FAILS(call("argmax", {x[Slice{0, 0}]}), VALUE, "has no elements");
  CHECK_FAILS(call("argmax", {call("arange", {300})}, {{"dtype", "int8"}}), VALUE,
              "int8 cannot hold the number 299");
  CHECK_FAILS(call("prod", {array(R"(["a"])")}), TYPE, "no kernel for (string)");
  CHECK_FAILS(call("var", {x}, {{"ddof", 1}, {"correction", 1}}), VALUE, "only one");
  CHECK_FAILS(call("cumulative_sum", {x}), VALUE, "shape (2, 2) needs an axis");
  CHECK_FAILS(call("diff", {x, -1}), VALUE, "n must not be negative");
  CHECK_FAILS(call("reduce", {Function("less"), x}), TYPE, "cannot accumulate in int64");
  CHECK_FAILS(call("reduce", {Function("subtract"), x[Slice{0, 0}]}), VALUE, "has no elements");
  const Array out = array("[0, 0]");
  for (const int axis : {0, 1}) {
    CHECK_FAILS(call("reduce", {Function("power"), x, axis}, {{"out", out}}), VALUE, "at [1][1]");
  }
  CHECK(text(out) == "[0, 0]");
}

}  // namespace lamina::test

// Sorting, searching and grouping: against plain loops, on each target, and their errors.
#include <algorithm>
#include <numeric>
#include <random>

#include "common.hpp"
#include "lamina/eval.hpp"
#include "lamina/parts.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

using Numbers = std::vector<int64_t>;

Numbers stable_order(const auto& values) {
  Numbers order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int64_t left, int64_t right) { return values[left] < values[right]; });
  return order;
}

std::string texts(std::string_view name, List<Value> arguments, List<Named> named = {}) {
  std::string all;
  for (const Array& result : Function(name).results(arguments, named)) {
    all += (all.empty() ? "" : " ") + text(result);
  }
  return all;
}

/// The numbers are `spread` bits wide, with a few outliers if that is odd.
void check_numbers(int64_t rows, int64_t length, int spread, const char* dtype) {
  INFO(rows << " x " << length << " of " << dtype << ", spread " << spread);
  std::mt19937_64 random(length);
  Numbers values(rows * length);
  for (int64_t& value : values) {
    value = static_cast<int64_t>(random()) >> (64 - spread);
    if (spread % 2 == 1 && random() % 64 == 0) value = static_cast<int64_t>(random()) >> 40 << 40;
  }
  Numbers order;
  Numbers sorted;
  Numbers middles;
  for (int64_t row = 0; row < rows; ++row) {
    for (const int64_t i : stable_order(std::span(values).subspan(row * length, length))) {
      order.push_back(i);
      sorted.push_back(values[row * length + i]);
    }
    middles.push_back(sorted[row * length + (length - 1) / 2]);
  }
  const Array x = call("astype", {array_of(values, "int64"), dtype}).reshape({rows, length});
  const auto numbers = [](const Array& result) {
    return values_of<int64_t>(call("astype", {result, "int64"}));
  };
  on_each_target([&] {
    CHECK((numbers(call("sort", {x})) == sorted));
    CHECK((numbers(call("argsort", {x})) == order));
    CHECK((numbers(call("quantile", {x, 0.5, 1}, {{"method", "lower"}})) == middles));
  });
  if (rows > 1) return;
  const Array positions = call("arange", {length});
  CHECK((numbers(unnest(Function("group_by").results({positions, x[0]})[1]).values) == order));
  order.resize(length / 10);
  CHECK((numbers(Function("top_k").results({x, length / 10}, {{"mode", "smallest"}})[1]) == order));
  Numbers places(length);
  for (int64_t i = 1; i < length; ++i) places[i] = sorted[i] == sorted[i - 1] ? places[i - 1] : i;
  const Array ascending = call("sort", {x[0]});
  CHECK((numbers(call("searchsorted", {ascending, ascending})) == places));
  CHECK(numbers(call("sum", {call("isin", {x, ascending})})) == Numbers{length});
}

}  // namespace

TEST_CASE("sorts agree with a plain one, for every length of row and spread of keys") {
  const ThreadLimit threads(3);
  for (int64_t length = 1; length < 600; length += 1 + length / 3) {
    check_numbers(19, length, 20, "float32");
    check_numbers(length % 2 == 0 ? 9 : 1, length, 64, "int64");
  }
  for (const int spread : {2, 5, 14, 33}) check_numbers(1, 40000, spread, "int64");
  check_numbers(1, 70000, 7, "float64");
  check_numbers(14, 2000, 30, "int32");
}

TEST_CASE("sorting networks take every length around a power of two") {
  for (int64_t power = 16; power <= 4096; power *= 2) {
    for (const int64_t length : {power - 1, power, power + 1, power * 3 / 2}) {
      check_numbers(1, length, 64, "int64");
      check_numbers(1, length, 22, "float32");
    }
  }
}

TEST_CASE("a lane of several slabs is ordered without keys of its own") {
  const ThreadLimit threads(1);
  check_numbers(1, 530'000, 19, "int64");
}

TEST_CASE("strings sort and group by their bytes, few or many") {
  const ThreadLimit threads(3);
  std::mt19937_64 random(1);
  for (const uint64_t distinct : {20, 100000}) {
    std::vector<std::string> words(3000);
    std::string list;
    for (std::string& word : words) {
      const uint64_t number = random() % distinct;
      word = std::string(number % 4 * (number % 3) * 25, 'k') + std::to_string(number);
      list += (list.empty() ? "[\"" : ", \"") + word + "\"";
    }
    const Array x = array(list + "]");
    CHECK((values_of<int64_t>(call("argsort", {x})) == stable_order(words)));
    CHECK(text(call("sum", {call("equal", {x, x[0]})})) ==
          std::to_string(std::count(words.begin(), words.end(), words[0])));
  }
}

TEST_CASE("NaN is not missing, as a key either") {
  const Array x = array("[null, nan, 2.0, -0.0, nan, 0.0, null]");
  CHECK(texts("sort", {x}) == "[-0.0, 0.0, 2.0, nan, nan, null, null]");
  CHECK(texts("argsort", {x}, {{"descending", true}}) == "[2, 3, 5, 1, 4, 0, 6]");
  CHECK(texts("unique", {x}, {{"return_counts", true}}) == "[-0.0, 2.0, nan, null] [2, 1, 2, 2]");
  CHECK(texts("unique_counts", {x}) == "[-0.0, 2.0, nan, nan, null] [2, 1, 1, 1, 2]");
  CHECK(texts("isin", {x, x}) == "[null, false, true, true, false, true, null]");
  CHECK(texts("median", {x}) == "nan");
}

TEST_CASE("NUL is a character like any other") {
  const Array x = array(R"(["k\u0000", "k", "k\u0000z"])");
  CHECK(texts("argsort", {x}) == "[1, 0, 2]");
  CHECK(Function("unique").results({x})[0].length() == 3);
  CHECK(texts("equal", {x, x[1]}) == "[false, true, false]");
  CHECK(texts("greater", {x, x[0]}) == "[false, false, true]");
}

TEST_CASE("an expression compares a column with text") {
  const Array t = array(R"([{"species": "Adelie"}, {"species": null}, {"species": "Gentoo"}])");
  CHECK(text(eval(R"(t.species == "Adelie")", {{"t", t}})) == "[true, null, false]");
}

TEST_CASE("variance does not cancel within a group") {
  const Array x = array("[1000000001.0, 5, 1000000002, 7, 1000000003]");
  const Array groups = Function("group_by").results({x, array(R"(["a", "b", "a", "b", "a"])")})[1];
  CHECK(texts("var", {groups, 1}, {{"correction", 1}}) == "[1.0, 2.0]");
}

TEST_CASE("ragged lists, records and missing values") {
  const Array x = array("[[3, null, 1], [], [2, 5]]");
  CHECK(texts("sort", {x}) == "[[1, 3, null], [], [2, 5]]");
  CHECK(texts("argsort", {x}, {{"descending", true}}) == "[[0, 2, 1], [], [1, 0]]");
  CHECK(texts("sort", {x, 0}) == "[[2, 5, 1], [], [3, null]]");
  CHECK(texts("argsort", {x, 0}) == "[[2, 2, 0], [], [0, 0]]");
  CHECK(texts("top_k", {x, 1}) == "[[3], [], [5]] [[0], [], [1]]");
  CHECK(texts("median", {x, 1}) == "[2.0, null, 3.5]");
  CHECK(texts("bincount", {x, array("[[0.5], [1], [2]]")}) == "[0.0, 0.5, 2.0, 0.5, 0.0, 2.0]");
  CHECK(texts("histogram", {x, 2}) == "[2, 2] [1.0, 3.0, 5.0]");
  CHECK(texts("histogram", {x, array("[0, 2, 3]")}) == "[1, 2] [0.0, 2.0, 3.0]");
  const Array keys = array(R"([("b", 1e300), ("a", -1e300), ("b", 1e300)])");
  CHECK(text(Function("group_by").results({x, keys})[1]) == "[[[]], [[3, null, 1], [2, 5]]]");
  CHECK(texts("isin", {keys, keys[1]}) == "[false, true, false]");
  const Array levels = array(R"(["b", null, "a"])", "3 * categorical('b', NA, 'a')");
  CHECK(texts("less", {levels, array(R"("a")")}) == "[true, null, false]");
}

TEST_CASE("a categorical may be optional and have the level NA too") {
  const Array x = array(R"(["a", null, "b"])", "3 * ?categorical('b', NA, 'a')");
  CHECK(texts("isin", {x, x[0]}) == "[true, null, false]");
  CHECK(texts("argsort", {x}) == "[2, 0, 1]");
  CHECK(texts("searchsorted", {x[Slice{.step = -2}], x[0]}) == "1");
}

TEST_CASE("sorts visit no lane of an array without elements") {
  const Array x = call("zeros", {0}).reshape({int64_t{1} << 40, 0});
  CHECK(call("sort", {x}).type().str() == "1099511627776 * 0 * float64");
  CHECK(call("argsort", {x}).type().str() == "1099511627776 * 0 * int64");
  CHECK(Function("top_k").results({x, 0})[0].type().str() == "1099511627776 * 0 * float64");
  CHECK(Function("top_k").results({x, 2, 0})[1].type().str() == "2 * 0 * int64");
}

TEST_CASE("sorting and grouping say what is wrong") {
  const Array x = array("[2, -1]");
  const Array words = array(R"(["a", "b"])");
  CHECK_FAILS(texts("sort", {x, 1}), INDEX, "axis 1 is out of range");
  CHECK_FAILS(texts("sort", {array(R"([{"a": [1]}, {"a": []}])")}), TYPE, R"(keys, at ["a"])");
  CHECK_FAILS(texts("top_k", {x, 3}), VALUE, "axis 0 has only 2 items");
  CHECK_FAILS(texts("top_k", {x, -1}), VALUE, "negative");
  CHECK_FAILS(texts("top_k", {array("[[1], []]"), 1, 0}), TYPE, "above ragged lists");
  CHECK_FAILS(texts("searchsorted", {x, 1, "up"}), VALUE, "side must be 'left' or 'right'");
  CHECK_FAILS(texts("searchsorted", {x, 1, "left", x}), INDEX, "sorter has 2 at [0]");
  CHECK_FAILS(texts("isin", {x, words}), TYPE, "int64 cannot be sought among those of string");
  CHECK_FAILS(texts("less", {x, words}), TYPE, "int64 cannot be compared with string");
  CHECK_FAILS(texts("group_by", {x, array("[1]")}), VALUE, "must have the same length");
  CHECK_FAILS(texts("bincount", {x}), VALUE, "must not be negative, but has -1");
  CHECK_FAILS(texts("histogram", {array("[nan]")}), VALUE, "not finite");
  CHECK_FAILS(texts("histogram", {x, x}), VALUE, "have -1 after 2, at [1]");
  CHECK_FAILS(texts("quantile", {x, 1.5}), VALUE, "from 0 to 1, not 1.5");
  CHECK_FAILS(texts("median", {words}), TYPE, "real numbers");
}

#include "lamina/values.hpp"

#include <list>
#include <sstream>

#include "cpp/point.hpp"
#include "support/catch.hpp"

namespace lamina::test {
namespace {

using std::nullopt;
using std::optional;
using std::vector;

std::string shown(const Array& array) { return array.pattern().str() + " = " + array.str(); }

/// The type of the value's array, from which the same value must come back.
template <class T>
std::string round_trip(const T& value) {
  const Array array = array_of(value);
  const bool same = array.as<T>() == value;
  return same ? array.pattern().str() : "changed: " + shown(array);
}

TEST_CASE("values in braces have their type inferred") {
  CHECK(shown(array_of({1})) == "1 * int64 = [1]");
  CHECK(shown(array_of({{1}})) == "1 * 1 * int64 = [[1]]");
  CHECK(shown(array_of({{1, 2}, {3, 4}})) == "2 * 2 * int64 = [[1, 2], [3, 4]]");
  CHECK(shown(array_of({"a", std::string("b")})) == R"(2 * string = ["a", "b"])");
  CHECK(array_of({}).length() == 0);

  const Array ragged = array_of({{1.5, nullopt}, {}, vector{3, 4}, array_of({5})});
  CHECK(shown(ragged) == "var * var * ?float64 = [[1.5, null], [], [3.0, 4.0], [5.0]]");
  CHECK(shown(array_of({std::tuple(1, true)})) == "1 * (int64, bool) = [(1, true)]");
  CHECK(shown(array_of(Literal::record({{"a", 1}, {"b", {2, 3}}}))) ==
        R"({a : int64, b : 2 * int64} = {"a": 1, "b": [2, 3]})");
}

TEST_CASE("values in braces take a given type") {
  CHECK(shown(array_of<float>({{1, 2}})) == "1 * 2 * float32 = [[1.0, 2.0]]");
  CHECK(shown(array_of<optional<int8_t>>({1, nullopt})) == "2 * ?int8 = [1, null]");
  const vector<vector<int>> rows = {{1, 2}, {3, 4}};
  CHECK(array_of<uint8_t>(rows).pattern() == Type("2 * 2 * uint8"));
  CHECK(array_of(rows, Type("N * M * int16")).pattern() == Type("2 * 2 * int16"));
  CHECK_FAILS(array_of<int8_t>({1, 300}), VALUE, "[1]");
}

TEST_CASE("C++ values keep their type, and come back the same") {
  CHECK(round_trip(1.5F) == "float32");
  CHECK(round_trip(UINT64_MAX) == "uint64");
  CHECK(round_trip(std::string("k\0z", 3)) == "string");
  CHECK(round_trip(optional<int>()) == "?int32");
  CHECK(round_trip(vector<float>()) == "0 * float32");
  CHECK(round_trip(vector{true, false}) == "2 * bool");
  CHECK(round_trip(vector{std::byte{0xE9}}) == "bytes");
  CHECK(round_trip(vector{std::complex(1.0F, -2.0F)}) == "1 * complex64");
  CHECK(round_trip(std::list<int16_t>{1, 2}) == "2 * int16");
  CHECK(round_trip(vector<std::array<double, 2>>{{1, 2}}) == "1 * 2 * float64");
  CHECK(round_trip(vector<vector<int64_t>>{{1}, {}, {2, 3}}) == "3 * var * int64");
  CHECK(round_trip(vector<vector<float>>()) == "0 * var * float32");
  CHECK(round_trip(vector<optional<std::string>>{"a", nullopt}) == "2 * ?string");
  CHECK(round_trip(vector<optional<vector<optional<int>>>>{nullopt, {{1, nullopt}}}) ==
        "2 * ?var * ?int32");
  CHECK(round_trip(vector<std::tuple<int, vector<bool>>>{{1, {true}}, {2, {}}}) ==
        "2 * (int32, var * bool)");
  CHECK(round_trip(vector<Point>{{1, 2.5}, {3, 4.5}}) == "2 * {id : int32, x : float64}");
  CHECK(array_of({Point{1, 2.5}, nullopt})[0].as<Point>() == Point{1, 2.5});
}

TEST_CASE("array_of copies") {
  vector<int> values = {1, 2};
  const Array copy = array_of(values);
  copy[0] = 5;
  values[1] = 6;
  CHECK(copy.str() == "[5, 2]");
  CHECK(values == vector{1, 6});
}

TEST_CASE("long lists are read through several events") {
  vector<optional<int>> values(5000);
  for (int i = 0; i < 5000; ++i) values[size_t(i)] = i;
  const Array array = array_of(values);
  CHECK(array.flip().as<vector<float>>().at(4000) == 999);
  CHECK_FAILS(array.as<vector<uint8_t>>(), VALUE, "at [256] of '5000 * ?int32' does not fit uint8");
  array[4321] = nullopt;
  values[4321] = nullopt;
  const bool same = array.as<vector<optional<int>>>() == values;
  CHECK(same);
  CHECK_FAILS(array.as<vector<int>>(), TYPE, "at [4321] of '5000 * ?int32' is missing");
}

TEST_CASE("reading converts what fits, and names the place of what does not") {
  const Array x = array_of({{1.0, 2.0}, {3.0, 4.5}});
  CHECK(x(1, 1).as<double>() == 4.5);
  CHECK(x(1, 0).as<int>() == 3);
  CHECK(x(0, 0).as<optional<bool>>() == optional(true));
  CHECK_FAILS(x.as<vector<vector<int>>>(), VALUE, "at [1][1]");
  CHECK_FAILS(x.as<vector<double>>(), TYPE, "at [0] of '2 * 2 * float64' is not a number");
  CHECK_FAILS(x(0, 0).as<vector<double>>(), TYPE, "is not a list");
  CHECK_FAILS(x(0, 0).as<std::string>(), TYPE, "is not a string");
  CHECK_FAILS((x[0].as<std::array<double, 3>>()), VALUE, "has 2 items, not 3");
  CHECK_FAILS(x.as<vector<Point>>(), TYPE, "dimensions");
  CHECK_FAILS(Array().as<int>(), VALUE, "NULL");

  const auto [name, age] =
      array_of(Literal::record({{"name", "Ada"}, {"age", 36}})).as<std::tuple<std::string, int>>();
  CHECK(name == "Ada");
  CHECK(age == 36);
}

TEST_CASE("assigning to a view stores values, and to a variable rebinds it") {
  const Array x = make_array<optional<int16_t>>({2, 3});
  x.assign(7);
  x(0, 1) = nullopt;
  x[1] = {1, 2, 3};
  CHECK(x.str() == "[[7, null, 7], [1, 2, 3]]");
  x(Slice{}, 0) = vector{8, 9};
  x[1] = x[1].flip();
  CHECK(x.str() == "[[8, null, 7], [3, 2, 9]]");
  CHECK_FAILS((x[0] = {1, 2, 100'000}), VALUE, "");

  Array row = x[0];
  row = x[1];
  CHECK(row.str() == "[3, 2, 9]");
  CHECK(x.str() == "[[8, null, 7], [3, 2, 9]]");
}

TEST_CASE("arrays and types print to a stream") {
  std::ostringstream stream;
  stream << array_of({1, 2}) << ' ' << Type("?int8") << ' ' << Array() << ' ' << Type();
  CHECK(stream.str() == "[1, 2] ?int8 <no array> <no type>");
}

}  // namespace
}  // namespace lamina::test

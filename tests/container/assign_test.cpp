#include <malloc.h>

#include <thread>

#include "lamina/builder.hpp"
#include "lamina/parts.hpp"
#include "lamina/support/sanitizers.hpp"
#include "support/catch.hpp"
#include "support/literal.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

constexpr Slice kAll;

std::string after(const Array& target, std::string_view value) {
  assign(target, value);
  return text(target);
}

Array copy_as(const Array& source, int32_t order, int32_t storage, bool if_needed = false) {
  auto options = default_options<lam_copy_options>();
  options.order = order;
  options.storage = storage;
  options.if_needed = if_needed;
  return source.copy(&options);
}

}  // namespace

TEST_CASE("assignment broadcasts over fixed dimensions, and a scalar over any") {
  const Array x = Array::empty(Type("2 * 3 * ?int8"));
  CHECK(after(x, "[1, null, 3]") == "[[1, null, 3], [1, null, 3]]");
  CHECK(after(x, "[[4], [5]]") == "[[4, 4, 4], [5, 5, 5]]");
  CHECK(after(x, "[null, null, null]") == "[[null, null, null], [null, null, null]]");
  CHECK(after(x, "7") == "[[7, 7, 7], [7, 7, 7]]");
  CHECK_FAILS(assign(x, "[[1], [1, 2, 3]]"), VALUE, "1 items in a list of length 3, at [0]");

  const Array ragged = array("[[1, 2], null, [3]]");
  CHECK(after(ragged, "0") == "[[0, 0], null, [0]]");
  CHECK_FAILS(assign(ragged, "[[9], null, [9]]"), VALUE, "at [0]");
  CHECK_FAILS(assign(ragged, "[1, 2]"), VALUE, "ragged");
  CHECK(after(ragged[2], "null") == "null");
  CHECK(after(ragged[2], "[4]") == "[4]");
  CHECK(after(array(R"([{"a": "x"}, {"a": "y"}])"), R"({"a": "z"})") ==
        R"([{"a": "z"}, {"a": "z"}])");
}

TEST_CASE("a failed assignment names the place and changes nothing") {
  const std::string value =
      R"([{"s": "the first long string", "l": [1], "n": 1}, {"s": "", "l": [], "n": 2}])";
  const Array x = array(value, "2 * {s: string, l: array * int8, n: int8}");
  const std::string bad =
      R"([{"s": "another long string", "l": [2, 3], "n": 3}, {"s": "b", "l": [4], "n": 300}])";
  CHECK_FAILS(x.assign(array(bad)), VALUE, "300 does not fit int8, at [1][\"n\"]");
  CHECK_FAILS(assign(x, bad), VALUE, "300 does not fit int8, at [1][\"n\"]");
  CHECK(text(x) == value);

  const Array lists = array("[[1], [2], [], [3, 4], [5]]", "5 * var * int8");
  CHECK_FAILS(lists.assign(array("[[0], [0], [], [0, null], [0]]")), TYPE, "at [3][1]");
  CHECK(text(lists) == "[[1], [2], [], [3, 4], [5]]");
}

TEST_CASE("arrays convert exactly, and values under missing ones do not count") {
  CHECK(text(array("[1.0, -2.0]").copy(Type("int8"))) == "[1, -2]");
  CHECK_FAILS(array("[1.0, 2.5]").copy(Type("int8")), VALUE, "2.5 does not fit int8, at [1]");
  CHECK_FAILS(array("[1e300]").copy(Type("float32")), VALUE, "1e+300");
  CHECK_FAILS(array(R"(["1"])").copy(Type("int8")), TYPE, "the text \"1\"");
  CHECK(text(array(R"(["b", null])").copy(Type("categorical('a', 'b')"))) == R"(["b", null])");
  CHECK(text(array("[[(1, 2)], []]").copy(Type("(float32, uint8)"))) == "[[(1.0, 2)], []]");

  const Array x = array("[1, 999, 3]", "3 * ?int64");
  assign(x[1], "null");
  CHECK(text(x.copy(Type("int8"))) == "[1, null, 3]");
}

TEST_CASE("overlapping assignment acts as if the source was copied first") {
  for (const char* type : {"3 * ?string", "var * ?string", "array * ?string"}) {
    const Array x = array(R"(["a", null, "a string that is long"])", type);
    x[Slice{{}, {}, -1}].assign(x);
    CHECK(text(x) == R"(["a string that is long", null, "a"])");
  }
  const Array x = array("[1, 2, 3, 4]");
  x[Slice{1, {}}].assign(x[Slice{{}, -1}]);
  CHECK(text(x) == "[1, 1, 2, 3]");
}

TEST_CASE("a field of an optional record cannot change the record's validity") {
  const Array t = array(R"([{"a": 1}, null])");
  CHECK(after(t["a"], "[5, null]") == "[5, null]");
  CHECK_FAILS(assign(t["a"], "[6, 7]"), VALUE, "missing, at [1]");
  CHECK_FAILS(assign(t["a"], "[null, null]"), TYPE, "only together with the record");
  CHECK(text(t) == R"([{"a": 5}, null])");
}

TEST_CASE("an array dimension changes its length, and old views stay safe") {
  const Array x = array("[[1, 2, 3], [4]]", "2 * array * int64");
  const Array item = x(0, 2);
  const Array firsts = x(kAll, 0);
  CHECK(after(x[0], "[]") == "[]");
  CHECK(text(item) == "3");
  CHECK_FAILS(text(firsts), INDEX, "now has the length 0");
  CHECK(after(x, "[[5, 6], [7]]") == "[[5, 6], [7]]");
  CHECK(after(x(kAll, Slice{{}, 1}), "[[0], [0]]") == "[[0], [0]]");
  CHECK_FAILS(assign(x(kAll, Slice{{}, 1}), "[[], []]"), VALUE, "length 1");
  CHECK(text(x) == "[[0, 6], [0]]");
}

TEST_CASE("a union changes its member, and a view of the old one stays safe") {
  const Array x =
      array(R"(("Text", "a string that is long"))", "[Text of string | Pair of 2 * int64]");
  const Array old = x["Text"];
  CHECK(after(x, R"(("Pair", [-1, -1]))") == R"(("Pair", [-1, -1]))");
  CHECK(after(old, R"("another string that is long")") == R"("another string that is long")");
  CHECK(text(x) == R"(("Pair", [-1, -1]))");
  CHECK_FAILS(x["Text"], VALUE, "active member");
}

TEST_CASE("overwriting a string or a flexible array a million times does not grow memory") {
  const Array x = Array::empty(Type("7 * (string, array * string)"));
  const Array value = array(R"(("a string of some length", ["another string of some length"]))");
  std::vector<Array> places;
  for (int i = 0; i < 7; ++i) places.push_back(x[i]);
#ifdef LAMINA_ADDRESS_SANITIZER
  // Its allocator keeps no such count, and reports leaks itself.
  for (int i = 0; i < 50000; ++i) places[i % 7].assign(value);
#else
  const size_t before = mallinfo2().uordblks;
  for (int i = 0; i < 1000000; ++i) places[i % 7].assign(value);
  CHECK(mallinfo2().uordblks < before + (size_t{1} << 20));
#endif
  CHECK(lam_array_text_block_count(x[Key::field(0)].get()) < 20);
  CHECK(text(x[6]) == text(value));
}

TEST_CASE("threads assign to neighbouring optional strings") {
  const Array x = Array::empty(Type("64 * ?string"));
  const std::array values{array(R"("a string that is long")"), array("null", "?string")};
  const auto work = [&](int first) {
    for (int round = 0; round < 200; ++round) {
      for (int i = first; i < 64; i += 2) x[i].assign(values[(round + first) % 2]);
    }
  };
  std::thread other(work, 1);
  work(0);
  other.join();
  for (int i = 0; i < 64; ++i) CHECK(text(x[i]) == text(values[(i + 1) % 2]));
}

TEST_CASE("copies change order and storage, or say that they need not") {
  const Array x = array("[[1, null, 3], [4, 5, 6]]");
  const Array fortran = x.contiguous(LAM_ORDER_F);
  CHECK(fortran.type() == Type("!2 * 3 * ?int64"));
  CHECK(text(fortran) == text(x));
  CHECK(x.contiguous().get() == x.get());
  CHECK(fortran.contiguous(LAM_ORDER_F).get() == fortran.get());
  CHECK_FAILS(array("[[1], []]").contiguous(LAM_ORDER_F), TYPE, "fixed dimensions");

  const Array structs = array("[(1, 2.5), (2, 3.5)]", "2 * (uint8, float64, pack=1)");
  const Array columns = copy_as(structs, LAM_ORDER_C, LAM_STORAGE_COLUMNS, true);
  CHECK(structs[Key::field(1)].strides()[0] == 9);
  CHECK(columns[Key::field(1)].strides()[0] == 8);
  CHECK(columns.contiguous().get() == columns.get());
  CHECK(copy_as(columns, LAM_ORDER_C, LAM_STORAGE_STRUCTS, true).type() == structs.type());

  const Array mixed = record_of({2}, {{"s", structs}, {"c", columns}}).copy();
  CHECK_FALSE(mixed["s"].is(LAM_ARRAY_COLUMNS));
  CHECK(mixed["c"].is(LAM_ARRAY_COLUMNS));

  const Array ragged = array("[[1, 2], null, [3]]");
  CHECK(ragged.contiguous().get() == ragged.get());
  CHECK(ragged.flip({1}).contiguous().equals(ragged.flip({1}), LAM_EQUAL_MISSING));
  CHECK(x[new_axis].type() == Type("1 * 2 * 3 * ?int64"));
  CHECK(Array::empty(Type("!1 * 3 * int8")).type() == Type("!1 * 3 * int8"));

  const Array even = array("[([[1], []],), ([[2], []],)]");
  CHECK(text(copy_as(even, LAM_ORDER_C, LAM_STORAGE_STRUCTS)) == text(even));
  CHECK_FAILS(copy_as(array("[([1],), ([],)]"), LAM_ORDER_C, LAM_STORAGE_STRUCTS), TYPE, "differ");
}

TEST_CASE("equality compares values") {
  CHECK(array("[1, 2]").equals(array("[1.0, 2.0]", "2 * ?>float32")));
  CHECK_FALSE(array("[1, 2]").equals(array("[1.0, 2.0]"), LAM_EQUAL_STRICT));
  CHECK_FALSE(array("9007199254740993").equals(array("9007199254740992.0")));
  CHECK_FALSE(array("-1").equals(array("18446744073709551615")));
  CHECK_FALSE(array("true").equals(array("1")));
  CHECK(array("[[1], [2, 3]]").equals(array("[[1], [2, 3]]", "2 * var * int64")));
  CHECK_FALSE(array("[[1], [2, 3]]").equals(array("[[1], [2, 4]]", "2 * var * int64")));
  CHECK_FAILS(array("1").equals(array("1"), 1U << 20), UNSUPPORTED, "a flag is set");
  CHECK_FAILS(array("[1]")[SIZE_MAX], INDEX, "out of range");
  CHECK_FALSE(array("[]", "0 * 2 * int8").equals(array("[]", "0 * 3 * int8")));
  const Array odd = array("[nan, null]");
  CHECK_FALSE(odd.equals(odd, LAM_EQUAL_NAN));
  CHECK_FALSE(odd.equals(odd, LAM_EQUAL_MISSING));
  CHECK(odd.equals(odd, LAM_EQUAL_NAN | LAM_EQUAL_MISSING));
}

TEST_CASE("broadcasting visits no row above an extent of 0") {
  const Array target = Array::empty(Type("string"), {int64_t{1} << 50, 0, 2});
  CHECK_NOTHROW(target.assign(array(R"(["a", "b"])")));
}

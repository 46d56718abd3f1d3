#include <numeric>

#include "lamina/parts.hpp"
#include "support/catch.hpp"
#include "support/corpus.hpp"
#include "support/literal.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

constexpr Slice kAll;
constexpr Slice kReversed{{}, {}, -1};

Array count_to(int64_t count) {
  const Array result = Array::empty(Type("int64"), {count});
  auto* data = static_cast<int64_t*>(result.data());
  std::iota(data, data + count, 0);
  return result;
}

std::string both(const Array& array) { return array.type().str() + " " + text(array); }

}  // namespace

TEST_CASE("negative strides are read in logical order") {
  const Array view = count_to(12).reshape({3, 4})(kReversed, Slice{{}, {}, -2});
  CHECK(text(view) == "[[11, 9], [7, 5], [3, 1]]");
  CHECK(text(view.reshape({6})) == "[11, 9, 7, 5, 3, 1]");
  CHECK(view.type() == Type("fixed(shape=3, step=-4) * fixed(shape=2, step=-2) * int64"));
}

TEST_CASE("slices of slices keep the bit offset of their validity") {
  const Array x = Array::empty(Type("20 * ?int64"));
  for (int i = 0; i < 20; ++i) assign(x[i], i % 3 == 0 ? "null" : std::to_string(i));
  CHECK(text(x[Slice{5, {}}][Slice{2, 8}]) == "[7, 8, null, 10, 11, null]");
}

TEST_CASE("extreme slices overflow nothing") {
  const Array x = count_to(4);
  CHECK(text(x[Slice{{}, {}, INT64_MAX}][Slice{{}, {}, INT64_MAX}]) == "[0]");
  CHECK(text(x[Slice{INT64_MAX, INT64_MIN, INT64_MIN}]) == "[3]");
  CHECK_FAILS(x[INT64_MIN], INDEX, "out of range");
}

TEST_CASE("a view outlives its owner, whose memory is released once") {
  std::array<int64_t, 20> memory{};
  std::iota(memory.begin(), memory.end(), 0);
  int released = 0;
  Array view;
  {
    const Block block = Block::from(
        lam_block_wrap, memory.data(), sizeof memory, 0,
        +[](void* count) { ++*static_cast<int*>(count); }, &released);
    view = Array::wrap(Type("10 * {a: int64, b: int64}"), block)["a"][Slice{5, {}}][Slice{{}, 3}];
  }
  CHECK(text(view) == "[10, 12, 14]");
  CHECK(released == 0);
  view = {};
  CHECK(released == 1);
}

TEST_CASE("wrapped layouts must lie inside their block") {
  const Block block = Block::allocate(64, LAM_BLOCK_ZEROED);
  const Type f64("float64");
  const int64_t backward = -8;
  const int64_t huge = INT64_MAX;
  CHECK(Array::wrap(f64, {8}, {block.get(), 56, &backward}).length() == 8);
  CHECK_FAILS(Array::wrap(f64, {8}, {block.get(), 48, &backward}), VALUE, "from byte -8 to 56");
  CHECK_FAILS(Array::wrap(f64, {8}, {block.get(), 1, nullptr}), VALUE, "the block has 64");
  CHECK_FAILS(Array::wrap(f64, {3}, {block.get(), 0, &huge}), VALUE, "limit");
  CHECK_FAILS(Array::wrap(Type("9 * float64"), block), VALUE, "the block has 64");
  CHECK_FAILS(Array::wrap(Type("2 * string"), block), TYPE, "pointers");
  CHECK(text(Array::wrap(Type("2 * var(offsets=[0, 1, 3]) * int8"), block)) == "[[0], [0, 0]]");
}

TEST_CASE("sizes that overflow are refused") {
  CHECK_FAILS(Array::empty(Type("int8"), {int64_t{1} << 32, int64_t{1} << 32}), VALUE, "limit");
  CHECK_FAILS(Array::empty(Type("float64"), {(int64_t{1} << 61) + 1}), VALUE, "limit");
  CHECK_THROWS_AS(Array::empty(Type("int8"), {int64_t{1} << 60}), std::bad_alloc);
  CHECK_FAILS(Array::empty(Type("int8"), {-1}), VALUE, "negative");
  CHECK_FAILS(Array::empty(Type("int8"), std::vector<int64_t>(129, 1)), VALUE, "limit of 128");
  CHECK_FAILS(Array::empty(Type("fixed(shape=2, step=2) * int8")), VALUE, "contiguous");
  CHECK_FAILS(Array::empty(Type("N * int8")), VALUE, "abstract");
  const Array x = count_to(12);
  CHECK_FAILS(x.reshape({-3, -4}), VALUE, "negative");
  CHECK_FAILS(x.reshape({0, -1}), VALUE, "could be anything");
  CHECK_FAILS(x.reshape({5, -1}), VALUE, "cannot reshape (12) to (5, -1)");
  CHECK_FAILS(x.broadcast({int64_t{1} << 62, 12}), VALUE, "limit");
  const Array none = Array::empty(Type("int16"), {0, 1000});
  for (const Array& view : {none, none.transpose(), none(Slice{}, new_axis)}) {
    CHECK(view.reshape({0, int64_t{1} << 60}).shape()[1] == int64_t{1} << 60);
    CHECK(view.reshape({0, int64_t{1} << 60})(Slice{}, -1).shape()[0] == 0);
    CHECK_FAILS(view.reshape({0, int64_t{1} << 62}), VALUE, "limit");
  }
}

TEST_CASE("a name passes through dimensions, and takes the record's validity with it") {
  const Array t =
      array(R"([{"a": 1, "b": [1, 2], "c": [5]}, null, {"a": null, "b": [3, 4], "c": []}])",
            "3 * ?{a: ?int8, b: 2 * int8, c: var * int8}");
  CHECK(both(t["a"]) == "3 * ?int8 [1, null, null]");
  CHECK(both(t["b"]) == "3 * 2 * ?int8 [[1, 2], [null, null], [3, 4]]");
  CHECK(both(t["c"]) == "3 * ?var * int8 [[5], null, []]");
  CHECK(both(t(0, "b")) == "2 * int8 [1, 2]");
  CHECK(both(t(1, "b", 0)) == "?int8 null");
  CHECK(both(t(Slice{{}, 2}, "c", 0)) == "2 * ?int8 [5, null]");
  CHECK(text(t.fields({"c", "a"})[0]) == R"({"c": [5], "a": 1})");
  CHECK_FAILS(t["d"], VALUE, "no field \"d\"");
  CHECK_FAILS(t.fields({"a", "a"}), VALUE, "a");
  CHECK_FAILS(t("c", kAll, 0), INDEX, "length 0, at [2]");
}

TEST_CASE("fixed, var and array dimensions mix") {
  const Array x = array("[[[1, 2], [3, 4]], [], [[5, 6]]]", "N * var * 2 * float32");
  CHECK(x.type() == Type("3 * var(offsets=[0, 2, 2, 3]) * 2 * float32"));
  CHECK(std::vector(x.shape().begin(), x.shape().end()) == std::vector<int64_t>{3, LAM_RAGGED, 2});
  CHECK(text(x(ellipsis, 1)) == "[[2.0, 4.0], [], [6.0]]");
  CHECK(text(x.transpose({2, 0, 1})[0]) == "[[1.0, 3.0], [], [5.0]]");
  CHECK_FAILS(x.transpose(), TYPE, "ragged dimension 1");
  CHECK(x[0].is(LAM_ARRAY_C_CONTIGUOUS));

  const Array y = array("[[[1, null], []], [[3]]]", "2 * array * var * ?int8");
  CHECK(both(y(kAll, 0, kReversed)) == "2 * var * ?int8 [[null, 1], [3]]");
  CHECK(both(plain(y)) == "2 * var * var * ?int8 [[[1, null], []], [[3]]]");
}

TEST_CASE("slices go through refs, constructors and typedefs") {
  register_corpus_typedefs();
  for (const char* type : {"2 * ref(3 * float64)", "2 * Volt(3 * float64)", "2 * vec3"}) {
    const Array x = array("[[1, 2, 3], [4, 5, 6]]", type);
    CHECK(both(x(kReversed, Slice{1, {}})) == "2 * 2 * float64 [[5.0, 6.0], [2.0, 3.0]]");
    CHECK(from_content(content(x), x.dtype()).equals(x));
    CHECK_FAILS(from_content(count_to(3), x.dtype()), TYPE, "cannot be the content");
  }
  const Array refs = array("[7, 8]", "2 * ref(int64)");
  CHECK(*static_cast<int64_t**>(refs.data())[1] == 8);
}

TEST_CASE("reshape copies only when it must and may") {
  const Array x = count_to(6).reshape({2, -1});
  CHECK(x.reshape({3, 1, 2}).data() == x.data());
  CHECK_FAILS(x.transpose().reshape({6}), VALUE, "without a copy");
  CHECK(text(x.transpose().reshape({6}, LAM_RESHAPE_MAY_COPY)) == "[0, 3, 1, 4, 2, 5]");
  CHECK(x.transpose().reshape({6}, LAM_RESHAPE_FORTRAN).data() == x.data());
  CHECK(text(x.reshape({3, 2}, LAM_RESHAPE_FORTRAN | LAM_RESHAPE_MAY_COPY)) ==
        "[[0, 4], [3, 2], [1, 5]]");
  CHECK(text(array("[[1], [], [2, 3], [4]]").reshape({2, 2})) == "[[[1], []], [[2, 3], [4]]]");
  CHECK(text(array("5").reshape({1, 1})) == "[[5]]");
}

TEST_CASE("broadcast, squeeze, flip and split") {
  const Array column = array("[[1], [null]]");
  const Array wide = column.broadcast({1, 2, 3});
  CHECK(text(wide) == "[[[1, 1, 1], [null, null, null]]]");
  CHECK_FAILS(assign(wide[0], "0"), VALUE, "read-only");
  CHECK_FAILS(column.broadcast({3, 3}), VALUE, "cannot broadcast shape (2, 1) to (3, 3)");
  CHECK(text(column.squeeze()) == "[1, null]");
  CHECK_FAILS(column.squeeze({0}), VALUE, "not 1");
  CHECK_FAILS(column.flip({2}), INDEX, "axis 2");
  CHECK(text(array("[[1, 2], [3]]").flip()) == "[[3], [2, 1]]");
  const auto parts = count_to(5).split(3);
  CHECK(text(parts.at(0)) + text(parts.at(1)) + text(parts.at(2)) == "[0, 1][2, 3][4]");
}

TEST_CASE("lists come apart and go together") {
  const Array values = array("[1, 50, 60, 2]");
  const uint8_t bits = 0b101;
  const Array lists =
      with_validity(nest(array("[10, 11, 13, 14]"), values), {Block::wrap(&bits, 1), 0});
  CHECK(both(lists) == "3 * ?var * int64 [[1], null, [2]]");
  CHECK(text(unnest(lists).values) == "[1, 2]");
  CHECK(unnest(lists, LAM_UNNEST_KEEP_HIDDEN).values.data() == values.data());
  CHECK(text(unnest(lists[Slice{2, {}}]).offsets) == "[13, 14]");
  CHECK_FAILS(nest(array("[0, 3, 2, 4]"), values), VALUE, "decrease from 3 to 2, at [2]");
  CHECK_FAILS(nest(array("[0, 5]"), values), VALUE, "span 5 items");
  CHECK_FAILS(unnest(values), TYPE, "no ragged dimension");

  const Array offsets = array("[0, 4]");
  const Array one = nest(offsets, values);
  assign(offsets[1], "1000");
  CHECK(text(one) == "[[1, 50, 60, 2]]");
}

TEST_CASE("columns are shared, and have no struct pointer") {
  const Array x = count_to(2);
  const Array table = record_of({2}, {{"x", x}, {"Cost $", array(R"([["a"], []])")}});
  CHECK(
      both(table) ==
      R"(2 * {x : int64, 'Cost $' : var * string} [{"x": 0, "Cost $": ["a"]}, {"x": 1, "Cost $": []}])");
  CHECK(table.is(LAM_ARRAY_COLUMNS));
  CHECK(table.data() == nullptr);
  CHECK(table["x"].data() == x.data());
  CHECK_FAILS(record_of({3}, {{"x", x}}), VALUE, "does not begin with the shape (3)");

  const Array unions =
      union_of(array("[1, 0]", "2 * uint8"), {{"N", x}, {"T", array(R"(["a", "b"])")}});
  CHECK(text(unions) == R"([("T", "a"), ("N", 1)])");
  CHECK(text(tags(unions)) + text(member(unions, 0)) == "[1, 0][0, 1]");
  CHECK_FAILS(text(union_of(array("[1, 2]", "2 * uint8"), {{"N", x}, {"M", x}})), VALUE,
              "no member 2");
}

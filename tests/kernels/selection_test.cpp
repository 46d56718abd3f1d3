// Indexing by arrays, and the selection, ragged and arranging functions.
#include <numeric>
#include <random>

#include "kernels/common.hpp"
#include "lamina/parts.hpp"
#include "lamina/select.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

/// Filters, takes and assigns items of `size` bytes, every `step`th of a block, beside plain loops.
void check_moves(int64_t size, int64_t step, int64_t count, unsigned percent) {
  INFO("size " << size << ", step " << step << ", count " << count << ", " << percent << "%");
  std::mt19937_64 random(count + size);
  std::vector<uint8_t> bytes(count * step * size);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random());
  const Array whole = test::array_of(bytes, "fixed_bytes(size=" + std::to_string(size) + ")");
  const Array x = whole[Slice{{}, {}, step}];

  std::vector<uint8_t> keep(count);
  std::vector<int64_t> indices;
  std::vector<uint8_t> kept;
  std::vector<uint8_t> taken;
  const auto add = [&](std::vector<uint8_t>& items, int64_t i) {
    items.insert(items.end(), &bytes[i * step * size], &bytes[i * step * size] + size);
  };
  for (int64_t i = 0; i < count; ++i) {
    if (random() % 100 >= percent) continue;
    keep[i] = static_cast<uint8_t>(1 + random() % 255);  // any byte but 0 is true
    add(kept, i);
    indices.push_back(static_cast<int64_t>(random() % count));
    add(taken, indices.back());
  }
  const Array mask = test::array_of(keep, "bool");
  const Array at = test::array_of(indices, "int64");
  CHECK((values_of<uint8_t>(select(x, {mask})) == kept));
  CHECK((values_of<uint8_t>(select(x, {at})) == taken));

  select_assign(x, {mask}, test::array_of(taken, x.dtype().str()));
  CHECK((values_of<uint8_t>(select(x, {mask})) == taken));
  bytes = values_of<uint8_t>(whole);
  select_assign(x, {at}, test::array_of(kept, x.dtype().str()));
  for (size_t i = 0; i < indices.size(); ++i) {
    std::copy_n(&kept[i * size], size, &bytes[indices[i] * step * size]);
  }
  CHECK((values_of<uint8_t>(whole) == bytes));
}

}  // namespace

TEST_CASE("masks and indices move the same bytes as a plain loop") {
  const ThreadLimit threads(3);
  on_each_target([] {
    for (const int64_t size : {1, 2, 4, 8}) {
      for (const int64_t count : {0, 1, 64, 65, 1024, 70001}) {
        for (const unsigned percent : {3U, 50U, 100U}) check_moves(size, 1, count, percent);
      }
    }
  });
  for (const int64_t size : {1, 2, 4, 8, 9, 16, 24, 32, 100}) check_moves(size, 2, 9001, 60);
}

TEST_CASE("a key without arrays gives a view") {
  const Array x = array("[[1, 2], [3, 4]]");
  CHECK(select(x, {1, Slice{1}}).data() == x(1, Slice{1}).data());
  select_assign(x, {ellipsis, 0}, Builder().add(9));
  CHECK(text(x) == "[[9, 2], [9, 4]]");
}

TEST_CASE("keys select and assign on strided, optional and ragged arrays") {
  const Array x = array("[[[0, 1], [2, 3]], [[4, 5], [6, 7]], [[8, 9], [10, 11]]]");
  const Array ends = array("[-1, 0]");
  CHECK(text(select(x, {Slice{}, ends, ends})) == "[[3, 0], [7, 4], [11, 8]]");
  CHECK(text(select(x.flip(), {ends, Slice{}, ends})) == "[[2, 0], [11, 9]]");
  CHECK(text(select(x.transpose(), {array("[1, null]"), 0})) == "[[1, 5, 9], [null, null, null]]");
  select_assign(x.transpose(), {call("greater", {x.transpose()(ellipsis, 0), 2})},
                array("[0, 0, 1]"));
  CHECK(text(x(Slice{}, 1, 1)) == "[0, 0, 1]");

  const Array rows = array("[[1, null, 3], null, [], [4, 5]]");
  const Array large = call("greater", {rows, 2});
  CHECK(text(select(rows, {large})) == "[[3], null, [], [4, 5]]");
  CHECK(text(select(rows, {array("[[2, 0], [], [], [null]]")})) == "[[3, 1], null, [], [null]]");
  CHECK(text(select(rows, {array("[3, 1]"), Slice{{}, {}, -1}})) == "[[5, 4], null]");
  CHECK(text(select(rows, {array("[0, 1, 3]"), -1})) == "[3, null, 5]");
  select_assign(rows, {large}, Builder().add(std::nullopt));
  select_assign(rows(Slice{}, Slice{1}), {array("[[0], [], [], [0]]")}, array("7"));
  CHECK(text(rows) == "[[1, 7, null], null, [], [null, 7]]");
}

TEST_CASE("whole records are selected, assigned and joined") {
  const Array table = array(R"([{"s": "a text of more than twelve bytes", "v": [1]}, null,
                                {"s": null, "v": [2, 3]}])");
  const Array twice = call("concat", {Value::arrays({table, table.flip()})});
  select_assign(twice, {array("[5, 0, 5]"), "s"},
                array(R"(["x", "y", "another text that is long"])"));
  CHECK(text(select(twice, {array("[5, 1, 0, 3]")})) ==
        R"([{"s": "another text that is long", "v": [1]}, null, {"s": "y", "v": [1]}, )"
        R"({"s": null, "v": [2, 3]}])");
  CHECK_FAILS(select_assign(twice, {array("[0, 2]")}, select(table, {array("[0, 0]")})), VALUE,
              "length 2");
  CHECK(text(twice(0, "s")) == R"("y")");
}

TEST_CASE("strings share their text with the source") {
  const Array x = array(R"(["a text of more than twelve bytes", "b"])");
  const Array picked = select(x, {array("[0]")});
  CHECK(lam_array_text_block(picked.get(), 0) == lam_array_text_block(x.get(), 0));
}

TEST_CASE("sliced lists and hidden values") {
  const Array sliced = array("[[1, 2], [3], null, [], [4, 5, 6]]")[Slice{1}];
  CHECK(text(call("lengths", {sliced})) == "[1, null, 0, 3]");
  CHECK(text(call("flatten", {sliced})) == "[3, 4, 5, 6]");
  const Array hidden = array("[[1], [50, 60], [2]]", "3 * ?var * int64");
  assign(hidden[1], "null");
  CHECK(text(call("flatten", {hidden})) == "[1, 2]");
  CHECK(text(call("pad", {hidden}, {{"fill_value", 0}})) == "[[1], [0], [2]]");
  CHECK(text(call("drop_missing", {hidden})) == "[[1], [2]]");
  CHECK(text(call("roll", {hidden, 1})) == "[[2], null, [1]]");
  CHECK(text(call("concat", {Value::arrays({hidden, hidden}), 1})) == "[[1, 1], null, [2, 2]]");
}

TEST_CASE("many ragged rows, on several threads") {
  const ThreadLimit threads(3);
  std::mt19937 random(1);
  std::vector<int64_t> lengths(20000);
  for (int64_t& length : lengths) length = random() % 5;
  const int64_t total = std::accumulate(lengths.begin(), lengths.end(), int64_t{0});
  const Array x = call("unflatten", {call("arange", {total}), test::array_of(lengths, "int64")});
  std::vector<int64_t> rolled;
  std::vector<int64_t> twice;
  std::vector<int64_t> rows;
  for (int64_t row = 0, start = 0; row < std::ssize(lengths); start += lengths[row++]) {
    for (int64_t i = 0; i < lengths[row]; ++i) {
      rolled.push_back(start + (i + 1) % lengths[row]);
      twice.insert(twice.end(), 2, start + i);
      if (start + i != 0) rows.push_back(row);
    }
  }
  const auto flat = [](const Array& lists) { return values_of<int64_t>(call("flatten", {lists})); };
  CHECK((flat(call("roll", {x, -1, 1})) == rolled));
  CHECK((flat(call("repeat", {x, 2, 1})) == twice));
  CHECK((flat(Function("nonzero").results({x})[0]) == rows));
  CHECK(select(x.flip({0}), {call("arange", {19999, -1, -1})}).equals(x));
}

TEST_CASE("nonzero past 2^31 elements") {
  const int64_t size = (int64_t{1} << 31) + 5;
  const Array x = Array::empty(Type("uint8"), {size});
  assign(x[-1], "9");
  const Array found = call("nonzero", {x});
  CHECK(text(found) == "[2147483652]");
  CHECK(text(select(x, {found})) == "[9]");
}

TEST_CASE("the C functions refuse NULL") {
  const Array x = array("[1]");
  CHECK_FAILS(Array::from(lam_select, nullptr, nullptr, 0), VALUE, "'array' is NULL");
  CHECK_FAILS(Array::from(lam_select, x.get(), nullptr, 1), VALUE, "'key' is NULL");
  CHECK_FAILS(Array::from(lam_select, x.get(), nullptr, -1), VALUE, "negative");
  CHECK_FAILS(check(lam_select_assign(x.get(), nullptr, 0, nullptr)), VALUE, "'source' is NULL");
  CHECK_FAILS(check(lam_select_assign_recorded(x.get(), nullptr, 0, nullptr)), VALUE, "'source'");
}

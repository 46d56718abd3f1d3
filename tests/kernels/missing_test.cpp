// where, mask, fill_missing, tags and member on elements that are not numbers, and on lists.
#include "kernels/common.hpp"
#include "lamina/parts.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

const char* const kSizes = "categorical('S', 'M', 'L')";

Array list_of(std::string_view value, const std::string& dtype) {
  return array(value, "N * " + dtype);
}

}  // namespace

TEST_CASE("where chooses among strings, categoricals and records") {
  const Array condition = array("[true, false, null]");
  const Array words = array(R"(["a string of more than twelve bytes", "b", "c"])");
  CHECK(show(call("where", {condition, words, array(R"("another long replacement")")})) ==
        R"(["a string of more than twelve bytes", "another long replacement", null]: 3 * ?string)");
  CHECK(show(call("where", {array("[[1], [], [0, 2]]"), array(R"("y")"), array(R"("n")")})) ==
        R"([["y"], [], ["n", "y"]]: 3 * var * string)");

  const Array sizes = list_of(R"(["S", "M", "S"])", kSizes);
  CHECK(show(call("where", {condition, array(R"("L")"), sizes})) ==
        R"(["L", "M", null]: 3 * ?)" + std::string(kSizes));
  CHECK_FAILS(call("where", {condition, sizes, array(R"("XL")")}), VALUE, "XL");

  const Array codes = list_of(R"(["abc", null, "f"])", "?fixed_string(3)");
  CHECK(text(call("where", {array("[1, 1, 0]"), codes, codes.flip()})) ==
        R"(["abc", null, "abc"])");
  const Array points = list_of(R"([{"x": 1, "y": 2}, {"x": 3, "y": 4}])", "{x: int8, y: float32}");
  CHECK(show(call("where", {array("[1, 0]"), points, array(R"({"y": 0, "x": 9})")})) ==
        R"([{"x": 1, "y": 2.0}, {"x": 9, "y": 0.0}]: 2 * {x : int8, y : float32})");
  const Array events = array(R"([{"hits": [1, 2], "s": "a"}, {"hits": [], "s": null}])");
  CHECK(text(call("where", {array("[[0], [1]]"), events, events.flip()})) ==
        "[" + text(events.flip()) + ", " + text(events) + "]");

  CHECK_FAILS(call("where", {words, 1, 2}), TYPE, "the condition must be bools or numbers");
  CHECK_FAILS(call("where", {condition, words, 1}), TYPE, "string");
  CHECK_FAILS(call("where", {array("[1, 0]"), words, words}), VALUE, "do not broadcast");
}

TEST_CASE("mask makes elements and lists missing, in a copy") {
  const Array x = array("[[1, 2], [], [3]]");
  const Array masked = call("mask", {x, call("greater", {x, 1})});
  assign(x, "0");
  CHECK(show(masked) == "[[null, 2], [], [3]]: 3 * var * ?int64");
  CHECK(show(call("mask", {masked, array("[false, true, null]"), 0})) ==
        "[null, [], null]: 3 * ?var * ?int64");
  CHECK(show(call("mask", {array("[[1, 2], [3, 4]]"), array("[true, false]"), 0})) ==
        "[[1, 2], [null, null]]: 2 * 2 * ?int64");
  CHECK(show(call("mask", {array(R"([{"s": "a"}, {"s": "b"}])"), array("[false, true]")})) ==
        R"([null, {"s": "b"}]: 2 * ?{s : string})");

  const Array words = list_of(R"(["a", "b"])", "?string");
  call("mask", {words.flip(), array("[true, false]")}, {{"out", words}});
  CHECK(text(words) == R"(["b", null])");
  CHECK_FAILS(call("mask", {x, true, 2}), INDEX, "axis 2");
  CHECK_FAILS(call("mask", {x, array("[true, false]"), 0}), VALUE, "do not broadcast");
}

TEST_CASE("fill_missing leaves NaN alone") {
  const Array x = array("[2, nan, null]");
  CHECK(show(call("fill_missing", {x, 0})) == "[2.0, nan, 0.0]: 3 * float64");
  CHECK(show(call("fill_missing", {x, 0}, {{"axis", -1}})) == "[2.0, nan, 0.0]: 3 * float64");
  CHECK(text(call("mask", {x, true})) == "[2.0, nan, null]");
}

TEST_CASE("fill_missing takes strings and categoricals") {
  const Array words = array(R"([["a", null], null, [null]])");
  CHECK(show(call("fill_missing", {words, array(R"("?")")})) ==
        R"([["a", "?"], null, ["?"]]: 3 * ?var * string)");
  CHECK(show(call("fill_missing", {words, array(R"([["p"], ["q"], [null]])")})) ==
        R"([["a", "p"], null, [null]]: 3 * ?var * ?string)");
  CHECK(text(call("fill_missing", {words, Value()})) == text(words));
  CHECK_FAILS(call("fill_missing", {words, 0}), TYPE, "string");

  CHECK(show(call("fill_missing",
                  {list_of(R"(["S", null])", std::string("?") + kSizes), array(R"("L")")})) ==
        R"(["S", "L"]: 2 * )" + std::string(kSizes));
  const Array with_na = list_of(R"(["a", "unknown", "b"])", "categorical('a', NA, 'b')");
  CHECK(text(call("is_missing", {with_na})) == "[false, true, false]");
  CHECK(text(call("fill_missing", {with_na, array(R"("b")")})) == R"(["a", "b", "b"])");
}

TEST_CASE("fill_missing fills records field by field, or whole by an axis") {
  const Array table =
      list_of(R"([{"n": null, "s": "a"}, {"n": 2, "s": null}, null])", "?{n: ?int8, s: ?string}");
  const Array defaults = array(R"({"s": "", "n": 0})");
  CHECK(
      show(call("fill_missing", {table, defaults})) ==
      R"([{"n": 0, "s": "a"}, {"n": 2, "s": ""}, {"n": 0, "s": ""}]: 3 * {n : int8, s : string})");
  CHECK(show(call("fill_missing", {table[Slice{0, 2}], array(R"({"n": 7})")})) ==
        R"([{"n": 7, "s": "a"}, {"n": 2, "s": null}]: 2 * {n : int8, s : ?string})");
  CHECK(text(call("fill_missing", {table, defaults}, {{"axis", 0}})) ==
        R"([{"n": null, "s": "a"}, {"n": 2, "s": null}, {"n": 0, "s": ""}])");
  CHECK(text(call("fill_missing", {table[Slice{1}], table[Slice{0, {}, 2}]})) ==
        R"([{"n": 2, "s": "a"}, null])");
  CHECK(text(call("fill_missing", {array(R"([[(null, "a", [1.5, null])], []])"), 0})) ==
        R"([[(0.0, "a", [1.5, 0.0])], []])");
  CHECK(text(call("fill_missing", {array(R"([{"v": [1]}, {"v": null}])"),
                                   array(R"({"v": []})")})) == R"([{"v": [1]}, {"v": []}])");

  CHECK_FAILS(call("fill_missing", {table, 0}), TYPE, "field 's'");
  CHECK_FAILS(call("fill_missing", {table, array(R"({"n": 300})")}), VALUE, "field 'n': 300");
  CHECK_FAILS(call("fill_missing", {table, array(R"({"m": 0})")}), VALUE, "has no field 'm'");
}

TEST_CASE("fill_missing fills lists by an axis") {
  const Array x = array("[[[1], null], null, [[]]]");
  CHECK(show(call("fill_missing", {x, array("[]")}, {{"axis", 0}})) ==
        "[[[1], null], [], [[]]]: 3 * var * ?var * int64");
  CHECK(show(call("fill_missing", {x, array("[8, 9]")}, {{"axis", 1}})) ==
        "[[[1], [8, 9]], null, [[]]]: 3 * ?var * var * int64");
  CHECK(show(call("fill_missing", {array("[null, [1], null]"), array("[[2, 3], [], [4]]")},
                  {{"axis", 0}})) == "[[2, 3], [1], [4]]: 3 * var * int64");
  CHECK_FAILS(call("fill_missing", {x, 0}, {{"axis", 0}}), TYPE, "list");
}

TEST_CASE("tags and member take unions apart through ragged and optional levels") {
  const Array x = array(R"([[("n", 1), null, ("s", "text")], null, [("p", [2, 3]), ("n", 4)]])",
                        "var * ?var * ?[n of int32 | s of string | p of 2 * float64]");
  CHECK(show(call("tags", {x})) ==
        R"([["n", null, "s"], null, ["p", "n"]]: 3 * ?var * ?categorical('n', 's', 'p'))");
  const Array numbers = call("member", {x, "n"});
  CHECK(show(numbers) == "[[1, null, null], null, [null, 4]]: 3 * ?var * ?int32");
  CHECK(text(call("sum", {numbers, 1})) == "[1, null, 4]");
  CHECK(text(call("member", {x, 1})) == R"([[null, null, "text"], null, [null, null]])");
  CHECK(text(call("member", {x, -1})[2]) == "[[2.0, 3.0], [null, null]]");
  CHECK(show(call("member", {x(0, 0), "n"})) == "1: ?int32");
  CHECK(text(call("tags", {x(0, 2)})) == R"("s")");

  CHECK_FAILS(call("member", {x, "q"}), VALUE, "has no tag 'q'");
  CHECK_FAILS(call("member", {x, 3}), INDEX, "has no member 3");
  CHECK_FAILS(call("tags", {numbers}), TYPE, "must be unions, not ?int32");
}

TEST_CASE("a member that is a list is an optional list") {
  const Array x = union_of(list_of("[0, 1, 0]", "uint8"),
                           {{"many", array("[[1, 2], [7], []]")}, {"one", array("[7, 5, 7]")}});
  const Array lists = call("member", {x, "many"});
  CHECK(show(lists) == "[[1, 2], null, []]: 3 * ?var * int64");
  CHECK(text(call("add", {lists, 1})) == "[[2, 3], null, []]");
  CHECK(text(call("sum", {lists})) == "3");
  CHECK(text(call("member", {x[1], "many"})) == "null");
  CHECK(text(call("member", {x[0], "many"})) == "[1, 2]");
}

TEST_CASE("filling rows, which cannot be missing, keeps their missing elements") {
  const Array x = array("[[1, null], [null, 4]]");
  CHECK(show(call("fill_missing", {x, array("[[5, 6], [7, 8]]")}, {{"axis", 0}})) ==
        "[[1, null], [null, 4]]: 2 * 2 * ?int64");
}

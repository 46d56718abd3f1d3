#include "lamina/eval.hpp"

#include <string>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/literal.hpp"

namespace lamina::test {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

Array run(std::string_view source) {
  const Array x = array("[[1, 2, 3], [4, 5, 6]]");
  const Array rows = array("[[1.5, null], [], [3, 4, 5]]");
  const Array bytes = array("[1, 100]", "2 * int8");
  const Array t = array(R"([{"a": 1, "b c": 2.5, "shape": 7, "größe": 3},
                            {"a": 2, "b c": 0.5, "shape": 8, "größe": 4}])");
  return eval(source, {{"x", x}, {"rows", rows}, {"small", bytes}, {"t", t}, {"two", 2}});
}

void check_values(const Cases& cases) {
  for (const auto& [source, expected] : cases) {
    CAPTURE(source);
    CHECK(text(run(source)) == expected);
  }
}

/// The offset of the error, or -2 if there is none.
int64_t place(std::string_view source) {
  try {
    run(source);
  } catch (const Error& error) {
    return error.offset();
  }
  return -2;
}

std::string repeat(std::string_view piece, int count) {
  std::string all;
  while (count-- > 0) all += piece;
  return all;
}

// The expected values are Python's.
TEST_CASE("eval: operators have Python's precedence") {
  check_values({{"1 + 2 * 3", "7"},
                {"10 - 4 - 3", "3"},
                {"2 ** 3 ** 2", "512"},
                {"-2 ** 2", "-4"},
                {"2 ** -1 * 4", "2.0"},
                {"2 ** -1 ** 2", "0.5"},
                {"-7 // 2", "-4"},
                {"~1 + 3", "1"},
                {"1 << 2 + 1", "8"},
                {"1 | 6 ^ 3 & 5", "7"},
                {"3 & 2 == 2", "true"},
                {"(1 < 2) == (2 < 1)", "false"},
                {"100 / 10 % 4 * 2", "4.0"},
                {"1 +  # a remark\n 2", "3"}});
}

TEST_CASE("eval: numbers alone follow Python") {
  check_values({{"7 % -3", "-2"},
                {"-7.5 % 2", "0.5"},
                {"1 // 0.1", "9.0"},
                {"1e16 // 3 == 3333333333333333", "true"},
                {"0 / -5", "-0.0"},
                {"True + True", "2"},
                {"True & False", "false"},
                {"2 ** 100 // 2 ** 98", "4"},
                {"2 ** 64 - 1", "18446744073709551615"},
                {"-9223372036854775808", "-9223372036854775808"},
                {"(2 ** 53 + 1) / 3 == 3002399751580331", "true"},
                {"2 ** 53 + 1 > 2.0 ** 53", "true"},
                {"nan != nan", "true"},
                {"-1 >> 500", "-1"},
                {"1j ** 2 == -1", "true"},
                {"0x_ff + 0o17 + 0b11 + 1_000", "1273"},
                {".5 + 5. + 1e1 + 25E-1", "18.0"}});
  for (const char* source : {"1 / 0", "1 // 0", "1.5 % 0", "0 ** -1", "1j / 0"}) {
    CHECK_FAILS(run(source), VALUE, "division by zero");
  }
  for (const char* source : {"2 ** 127", "1 << 127", "9 ** 9 ** 9", "10 ** 30 * 10 ** 30"}) {
    CHECK_FAILS(run(source), VALUE, "128 bits");
  }
  CHECK_FAILS(run("2 ** 64"), VALUE, "no integer type");
  CHECK_FAILS(run("1e999"), VALUE, "range of float64");
  CHECK_FAILS(run("1.5 & 1"), TYPE, "'&' does not take floats");
  CHECK_FAILS(run("1j < 2"), TYPE, "complex");
}

TEST_CASE("eval: numbers stay weak") {
  CHECK(run("small + (1 + two)").dtype() == Type("int8"));
  CHECK(run("small * x.shape[0] - len(x)").dtype() == Type("int8"));
  CHECK(run("array([1], dtype=float32) * (1 / 3)").dtype() == Type("float32"));
  CHECK(run("small + [1, 2]").dtype() == Type("int64"));
  CHECK(text(run("[1.0] * 10 ** 30 == 1e30")) == "[true]");
}

TEST_CASE("eval: every operator calls its function") {
  check_values({{"x[0] + 1", "[2, 3, 4]"},
                {"1 - x[0]", "[0, -1, -2]"},
                {"x[0] * x[1]", "[4, 10, 18]"},
                {"x[0] / 2", "[0.5, 1.0, 1.5]"},
                {"x[0] // 2", "[0, 1, 1]"},
                {"x[0] % 2", "[1, 0, 1]"},
                {"x[0] ** 2", "[1, 4, 9]"},
                {"x[0] & 2", "[0, 2, 2]"},
                {"x[0] | 2", "[3, 2, 3]"},
                {"x[0] ^ 2", "[3, 0, 1]"},
                {"x[0] << 1", "[2, 4, 6]"},
                {"x[0] >> 1", "[0, 1, 1]"},
                {"-x[0]", "[-1, -2, -3]"},
                {"+x[0]", "[1, 2, 3]"},
                {"~x[0]", "[-2, -3, -4]"},
                {"x[0] == 2", "[false, true, false]"},
                {"x[0] != 2", "[true, false, true]"},
                {"x[0] < 2", "[true, false, false]"},
                {"x[0] <= 2", "[true, true, false]"},
                {"x[0] > 2", "[false, false, true]"},
                {"x[0] >= 2", "[false, true, true]"},
                {"~(x[0] > 2)", "[true, true, false]"}});
}

TEST_CASE("eval: literals") {
  check_values({{"[[1.5, None], [], [3, 4,],]", "[[1.5, null], [], [3.0, 4.0]]"},
                {"[true, null]", "[true, null]"},
                {"[x[1], x[0]]", "[[4, 5, 6], [1, 2, 3]]"},
                {"(1, 2) + small", "[2, 102]"},
                {"[(1, 2.5)]", "[(1, 2.5)]"},
                {"[{'a': 1}, {'a': None}].a", "[1, null]"},
                {"min(x), x[0]", "(1, [1, 2, 3])"},
                {R"({"low": min(x), "high": max(x)})", R"({"low": 1, "high": 6})"},
                {R"('\x41\u00e9\101\t\'\q')", R"("AéA\t'\\q")"}});
  CHECK(run("array([1, 2], type='N * uint8')").type() == Type("2 * uint8"));
  CHECK(run("array((1, 2), type='(int8, float32)')").dtype().tag() == LAM_TAG_TUPLE);
  CHECK_FAILS(run("array([300], dtype=int8)"), VALUE, "300");
  CHECK_FAILS(run("[...]"), TYPE, "cannot hold");
  CHECK_FAILS(run("sum"), TYPE, "is a function");
}

TEST_CASE("eval: indices, fields and views") {
  check_values({{"x[-1, 0]", "4"},
                {"x[:, 1:]", "[[2, 3], [5, 6]]"},
                {"x[::-1, ::2]", "[[4, 6], [1, 3]]"},
                {"x[0, :10 ** 30:]", "[1, 2, 3]"},
                {"x[0, -10 ** 30:1]", "[1]"},
                {"x[..., 0]", "[1, 4]"},
                {"x[0, :, None]", "[[1], [2], [3]]"},
                {"x[min(x), :x[0, 1]]", "[4, 5]"},
                {"x[()]", "[[1, 2, 3], [4, 5, 6]]"},
                {"x.T[0]", "[1, 4]"},
                {"rows.shape[0], rows.ndim", "(3, 2)"},
                {"small.type, small.dtype", R"(("2 * int8", "int8"))"},
                {"t.a + t.größe", "[4, 6]"},
                {"t.shape", "[7, 8]"},
                {"t['b c'][1]", "0.5"},
                {"t[1, 'a']", "2"},
                {"t[['b c', 'a']][0]", R"({"b c": 2.5, "a": 1})"},
                {"x[x > 2]", "[3, 4, 5, 6]"},
                {"x[1, [2, 0]]", "[6, 4]"},
                {"nonzero(x[0] > 1)[0]", "[1, 2]"},
                {"x.reshape(3, -1)[1]", "[3, 4]"},
                {"reshape(x.T, shape=[6])", "[1, 4, 2, 5, 3, 6]"},
                {"x.reshape(6).reshape(x.shape) == x", "[[true, true, true], [true, true, true]]"},
                {"x[None].transpose(2, 0, 1).shape", "(3, 1, 2)"},
                {"flip(x, axis=1)[0]", "[3, 2, 1]"},
                {"flip(x, ())[0]", "[1, 2, 3]"},
                {"squeeze(x[:1], None)", "[1, 2, 3]"},
                {"broadcast_to(7, 2)", "[7, 7]"}});
  CHECK_FAILS(run("x[2]"), INDEX, "2");
  CHECK_FAILS(run("x.shape[2]"), INDEX, "2");
  CHECK_FAILS(run("x[1.0]"), TYPE, "not a float");
  CHECK_FAILS(run("x[True]"), TYPE, "not a bool");
  CHECK_FAILS(run("x[2 ** 64]"), VALUE, "int64");
  CHECK_FAILS(run("x[[True]]"), INDEX, "mask");
  CHECK_FAILS(run("x[0, [1, 3]]"), INDEX, "index 3");
  CHECK_FAILS(run("t.nothing"), VALUE, "nothing");
  CHECK_FAILS(run("flip(x, 2 ** 32)"), INDEX, "4294967296");
  CHECK_FAILS(run("reshape(x)"), TYPE, "argument 'shape'");
  CHECK_FAILS(run("reshape(x, 6, shape=6)"), TYPE, "twice");
  CHECK_FAILS(run("len(x, x)"), TYPE, "too many");
}

TEST_CASE("eval: arguments become what their parameters accept") {
  check_values({{"sum(rows * 2, axis=1)", "[3.0, 0.0, 24.0]"},
                {"x.sum(0)", "[5, 7, 9]"},
                {"x.sum(axis=(0, 1), keepdims=True)", "[[21]]"},
                {"sum(x, axis=[1])", "[6, 15]"},
                {"sum(x, axis=min(x))", "[6, 15]"},
                {"sum(x, axis=None)", "21"},
                {"sum((1, 2, 3))", "6"},
                {"sqrt(4)", "2.0"},
                {"add(x[0], 1, out=x[1]), x[1]", "([2, 3, 4], [2, 3, 4])"}});
  for (const char* dtype : {"float32", "'float32'", "array(0, float32).dtype"}) {
    CHECK(run(std::string("sum(x, dtype=") + dtype + ")").dtype() == Type("float32"));
  }
  CHECK_FAILS(run("sum(x, axes=0)"), TYPE, "axes");
  CHECK_FAILS(run("sum(x, axis=1.5)"), TYPE, "axis");
  CHECK_FAILS(run("sqrt(x, x, x, x)"), TYPE, "sqrt");
  CHECK_FAILS(run("add(1, 2, out=[0])"), TYPE, "an array to write to");
}

TEST_CASE("eval: names") {
  const Array x = array("[1, 2]");
  CHECK(eval("x[:]", {{"x", x}}).data() == x.data());
  CHECK(text(eval("sum(sum) + pi", {{"sum", x}, {"pi", 3}})) == "6");
  CHECK(text(eval("f(x, axis=a)", {{"f", Function("max")}, {"x", x}, {"a", Value::ints({0})}})) ==
        "2");
  CHECK_FAILS(eval("x", {{"x", 1}, {"x", 2}}), VALUE, "given twice");
  CHECK_FAILS(eval("x", {{"x", Array()}}), VALUE, "NULL");
  CHECK_FAILS(run("rwos"), VALUE, "did you mean 'rows'?");
  CHECK_FAILS(run("größe"), VALUE, "did you mean 't.größe'?");
  CHECK_FAILS(run("sum(x, dtype=flaot32)"), VALUE, "'float32'");
  CHECK_FAILS(run("y"), VALUE, "the names given are rows, small, t, two, x");
  CHECK_FAILS(run("maen(x)"), VALUE, "did you mean 'mean'?");
  CHECK_FAILS(run("x.reshap(6)"), VALUE, "did you mean 'reshape'?");
}

TEST_CASE("eval: errors show their place") {
  struct Case {
    std::string_view source;
    int64_t offset;
    std::string_view cause;
  };
  const Case cases[] = {{"", 0, "expected a value"},
                        {"1 +", 3, "the text ends"},
                        {"1 2", 2, "expected an operator"},
                        {"sum(x, 1", 3, "'(' is not closed"},
                        {"x[1:", 1, "'[' is not closed"},
                        {"[1, 2)", 5, "expected ',' or ']'"},
                        {"x[]", 1, "expected an index"},
                        {"x.", 2, "expected a name"},
                        {"x = 1", 2, "write '=='"},
                        {"1 + 'abc", 4, "quote is not closed"},
                        {"'a\\", 0, "quote is not closed"},
                        {"'\\ud800'", 1, "no character"},
                        {"2x", 0, "malformed number"},
                        {"0x", 0, "malformed number"},
                        {"1__0", 0, "malformed number"},
                        {"010", 0, "cannot begin with 0"},
                        {"1 $ 2", 2, "unexpected character"},
                        {std::string_view("1\0", 2), 1, "unexpected character"},
                        {"x\xff", 1, "UTF-8"},
                        {"x > 1 & x < 3", 10, "do not chain"},
                        {"x and x", 2, "'&'"},
                        {"not x", 0, "'~'"},
                        {"sum(axis=0, x)", 12, "without a keyword"},
                        {"sum(x, axis=0, axis=1)", 15, "twice"},
                        {"{a: 1}", 1, "in quotes"}};
  for (const Case& each : cases) {
    CAPTURE(each.source);
    CHECK_FAILS(check(lam_eval_check(each.source.data(), each.source.size())), SYNTAX, each.cause);
    CHECK(place(each.source) == each.offset);
  }
  CHECK(place("1 + (x * [1, 2])") == 7);
  CHECK(place("x[0] + t.b") == 9);
  CHECK_FAILS(run("1 +\n 2 / 0"), VALUE, "(line 2, column 4)\n   2 / 0\n     ^");
}

TEST_CASE("eval: brackets nest 256 deep, and chains have no limit") {
  CHECK(text(run(repeat("(", 256) + "1" + repeat(")", 256))) == "1");
  CHECK(text(run(repeat("abs(", 256) + "1" + repeat(")", 256))) == "1");
  for (const char* open : {"(", "[", "abs(", "x[", "{'a':"}) {
    CHECK_FAILS(run(repeat(open, 257) + "1"), VALUE, "256");
  }
  constexpr int kTerms = 100'000;
  CHECK(text(run("x[0]" + repeat(" + 1", kTerms))) == "[100001, 100002, 100003]");
  CHECK(text(run("2" + repeat(" ** 1", kTerms))) == "2");
  CHECK(text(run(repeat("-", kTerms) + "5")) == "5");
  CHECK(text(run("x" + repeat(".T[:]", kTerms / 10) + "[0]")) == "[1, 2, 3]");
  CHECK(text(run("sum([" + repeat("1, ", kTerms) + "])")) == "100000");
}

}  // namespace
}  // namespace lamina::test

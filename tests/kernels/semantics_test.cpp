// The documented rules, by example.
#include <complex>

#include "kernels/common.hpp"
#include "lamina/parts.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

Array one(std::string_view dtype) { return call("ones", {1, dtype}); }

std::string result_type(const char* name, List<Value> operands, List<Named> named = {}) {
  return call(name, operands, named).dtype().str();
}

Value big(double value) { return lam_value{LAM_VALUE_BIG_INT, nullptr, 0, 0, value, 0}; }

}  // namespace

TEST_CASE("types promote as in NumPy 2") {
  const std::array<const char*, 3> cases[] = {{"bool", "bool", "bool"},
                                              {"bool", "int8", "int8"},
                                              {"int8", "uint8", "int16"},
                                              {"int8", "uint32", "int64"},
                                              {"uint8", "uint16", "uint16"},
                                              {"int64", "uint64", "float64"},
                                              {"int8", "uint64", "float64"},
                                              {"uint8", "float16", "float16"},
                                              {"int16", "float16", "float32"},
                                              {"int16", "float32", "float32"},
                                              {"int32", "float32", "float64"},
                                              {"bfloat16", "float16", "float32"},
                                              {"int8", "bfloat16", "bfloat16"},
                                              {"float16", "complex64", "complex64"},
                                              {"float64", "complex64", "complex128"},
                                              {"int32", "complex64", "complex128"},
                                              {"complex32", "complex32", "complex32"},
                                              {">int16", "?int8", "?int16"}};
  for (const auto& [left, right, result] : cases) {
    CHECK(result_type("add", {one(left), one(right)}) == result);
    CHECK(result_type("multiply", {one(right), one(left)}) == result);
  }
  CHECK(result_type("divide", {one("int8"), one("bool")}) == "float64");
  CHECK(result_type("sqrt", {one("int8")}) == "float16");
  CHECK(result_type("exp", {one("int16")}) == "float32");
  CHECK(result_type("log", {one("uint32")}) == "float64");
  CHECK(result_type("abs", {one("complex64")}) == "float32");
  CHECK(result_type("power", {one("bool"), one("bool")}) == "int8");
  CHECK(result_type("add", {one("int8"), 300}, {{"dtype", "int16"}}) == "int16");
  CHECK(result_type("add", {one("float64"), 1}, {{"dtype", "float32"}}) == "float32");
  CHECK_FAILS(call("add", {one("float64"), 1}, {{"dtype", "int8"}}), TYPE, "with dtype int8");
}

TEST_CASE("host numbers are weak") {
  CHECK(show(call("add", {one("int8"), 127})) == "[-128]: 1 * int8");
  CHECK(result_type("multiply", {one("float32"), 0.5}) == "float32");
  CHECK(result_type("multiply", {one("int8"), 0.5}) == "float64");
  CHECK(result_type("add", {one("bool"), 1}) == "int64");
  CHECK(result_type("add", {one("float16"), std::complex<double>(0, 1)}) == "complex64");
  CHECK(show(call("add", {1, 2.5})) == "3.5: float64");
  CHECK(show(call("add", {one("int8"), std::nullopt})) == "[null]: 1 * ?int8");
  CHECK(text(call("divide", {one("int8"), 1000})) == "[0.001]");
  CHECK(text(call("multiply", {one("float64"), big(0x1p70)})) ==
        text(array("[1180591620717411303424.0]")));
  CHECK_FAILS(call("add", {one("int8"), 128}), VALUE, "add: the number 128 does not fit in int8");
  CHECK_FAILS(call("add", {one("?uint8"), -1}), VALUE, "-1 does not fit in uint8");
  CHECK_FAILS(call("add", {one("float32"), 1e300}), VALUE, "does not fit in float32");
  CHECK_FAILS(call("add", {one("int64"), big(-0x1p63)}), VALUE, "does not fit in int64");
}

TEST_CASE("comparisons with host numbers are exact") {
  const Array top = array("[18446744073709551615]", "1 * uint64");
  CHECK(text(call("less", {one("int8"), 1000})) == "[true]");
  CHECK(text(call("greater", {top, -1})) == "[true]");
  CHECK(text(call("equal", {top, -1})) == "[false]");
  CHECK(text(call("equal", {top, UINT64_MAX})) == "[true]");
  CHECK(text(call("less", {array("[-1]"), UINT64_MAX})) == "[true]");
  CHECK(text(call("less", {top, big(0x1p64)})) == "[true]");
  CHECK(text(call("equal", {big(-0x1p63), array("[-9223372036854775808]")})) == "[false]");
  CHECK(text(call("greater", {array("[inf, 1]", "2 * float32"), 1e300})) == "[true, false]");
}

TEST_CASE("an output that overlaps an input acts as if that were copied first") {
  const Array a = array("[1, 10, 100, 1000]");
  call("add", {a[Slice{1}], a[Slice{0, -1}]}, {{"out", a[Slice{1}]}});
  CHECK(text(a) == "[1, 11, 110, 1100]");
  call("subtract", {a, a[0]}, {{"out", a}});
  CHECK(text(a) == "[0, 10, 109, 1099]");

  const Array m = call("arange", {90000}).reshape({300, 300});
  call("add", {m, m.transpose()}, {{"out", m}});
  const Array steps = call("arange", {0, 301 * 300, 301});
  CHECK(m.equals(call("add", {steps, steps(Slice{}, new_axis)})));

  const Array rows = array("[[1, 2], [3, null], [5, 6]]", "3 * var * ?int64");
  call("add", {rows[Slice{0, 2}], rows[Slice{1}]}, {{"out", rows[Slice{1}]}});
  CHECK(text(rows) == "[[1, 2], [4, null], [8, null]]");
}

TEST_CASE("out casts within a kind, and is unchanged when it is refused") {
  const Array out = array("[7, 7]", "2 * int8");
  const Array x = array("[200, -1]");
  CHECK_FAILS(call("add", {x, 0.5}, {{"out", out}}), TYPE, "cannot hold the result's float64");
  CHECK_FAILS(call("add", {array("[1, null]"), 1}, {{"out", out}}), TYPE, "fill_missing");
  CHECK_FAILS(call("add", {x, array("[[1], [2]]")}, {{"out", out}}), VALUE, "out has shape (2)");
  CHECK_FAILS(call("add", {x, 1}, {{"out", out.as_readonly()}}), VALUE, "read-only");
  CHECK_FAILS(call("add", {out, 300}, {{"out", out}}), VALUE, "does not fit");
  CHECK_FAILS(call("power", {2, x}, {{"out", out}}), VALUE, "negative power -1 at [1]");
  CHECK_FAILS(call("sum", {x}, {{"out", out}}), VALUE, "but the result has ()");
  CHECK(text(out) == "[7, 7]");
  CHECK(text(call("add", {x, 1}, {{"out", out}})) == "[-55, 0]");
  CHECK(text(call("add", {1, 2}, {{"out", out}})) == "[3, 3]");
  CHECK(text(call("sum", {array("[[100, 100], [2]]"), 1}, {{"out", out}})) == "[-56, 2]");
  CHECK(text(call("add", {x, 1}, {{"out", array("[null, null]", "2 * ?float32")}})) ==
        "[201.0, 0.0]");
}

TEST_CASE("empty, single and absent dimensions") {
  const Array z = call("zeros", {Value::ints({0, 2})});
  CHECK(text(call("sum", {z, 0})) == "[0.0, 0.0]");
  CHECK(text(call("mean", {z, 0})) == "[nan, nan]");
  CHECK(show(call("sum", {z, 1})) == "[]: 0 * float64");
  CHECK(show(call("max", {z, 1})) == "[]: 0 * float64");
  CHECK_FAILS(call("max", {z, 0}), VALUE, "max: an axis of shape (0, 2)");
  CHECK(text(call("sum", {array("[[4, 5, 6]]"), 0})) == "[4, 5, 6]");
  CHECK(show(call("add", {array("7"), 1})) == "8: int64");
  CHECK(
      text(call("sum", {call("arange", {12}).reshape({3, 4})(Slice{{}, {}, -1}, Slice{{}, {}, -2}),
                        0})) == "[21, 15]");
}

TEST_CASE("NaN is a value, and not a missing one") {
  const Array x = array("[2, nan, null]", "3 * ?float64");
  CHECK(show(call("is_missing", {x})) == "[false, false, true]: 3 * bool");
  CHECK(show(call("sum", {x})) == "nan: float64");
  CHECK(show(call("fill_missing", {x, 0})) == "[2.0, nan, 0.0]: 3 * float64");
  CHECK(text(call("equal", {x, x})) == "[true, false, null]");
  CHECK(text(call("max", {array("[nan, nan]")})) == "nan");
  CHECK(show(call("max", {x[Slice{2}]})) == "null: ?float64");
  on_each_target([] {
    for (const int64_t place : {0, 17, 1030, 2999}) {
      const Array y = call("arange", {3000.0});
      y[place].assign(array("nan"));
      CHECK(text(call("min", {y})) == "nan");
      CHECK(text(call("max", {y.reshape({-1, 10}), 0})[place % 10]) == "nan");
    }
  });
}

TEST_CASE("logical_and and logical_or are three-valued") {
  const Array y = array("[true, false, null]");
  const Array x = y(Slice{}, new_axis);
  CHECK(text(call("logical_and", {x, y})) ==
        "[[true, false, null], [false, false, false], [null, false, null]]");
  CHECK(text(call("logical_or", {x, y})) ==
        "[[true, true, true], [true, false, null], [true, null, null]]");
  CHECK(text(call("logical_not", {y})) == "[false, true, null]");
}

TEST_CASE("values under missing slots cause no errors") {
  const Array hidden = array("[1, -999, 3]");
  const Array x = with_validity(hidden, validity(array("[0, null, 0]")));
  CHECK(show(call("astype", {x, "int8"}, {{"checked", true}})) == "[1, null, 3]: 3 * ?int8");
  CHECK(text(call("power", {2, x})) == "[2, null, 8]");
  CHECK(text(call("floor_divide", {10, array("[2, null, 5]")})) == "[5, null, 2]");
  CHECK_FAILS(call("astype", {hidden, "int8"}, {{"checked", true}}), VALUE,
              "astype: int8 cannot hold the number -999 at [1]");
  CHECK_FAILS(call("astype", {array("[[1], [], [2, 2.5]]"), "int8"}, {{"checked", true}}), VALUE,
              "2.5 at [2][1]");
}

TEST_CASE("fields of packed records are read and written where they lie") {
  const Array records = array("[(1, -1.5), (2, 2.5), (3, -4)]", "3 * (uint8, float64, pack=1)");
  const Array v = records[Key::field(1)];
  CHECK(text(call("abs", {v})) == "[1.5, 2.5, 4.0]");
  CHECK(text(call("sum", {v})) == "-3.0");
  call("multiply", {v, 2}, {{"out", v}});
  CHECK(text(records) == "[(1, -3.0), (2, 5.0), (3, -8.0)]");
}

TEST_CASE("ragged operands broadcast by rows") {
  const Array x = array("[[1.5, null], [], [3, 4, 5]]");
  const Array scaled = call("multiply", {x, array("[2, 3, 10]")(Slice{}, new_axis)});
  CHECK(text(scaled) == "[[3.0, null], [], [30.0, 40.0, 50.0]]");
  CHECK(unnest(scaled).offsets.data() == unnest(x).offsets.data());
  const Array pairs = array("[[1, 2], [3, 4]]", "2 * var * int64");
  CHECK(show(call("add", {pairs, array("[10, 20]")})) == "[[11, 22], [13, 24]]: 2 * var * int64");
  const Array lists = array("[[[1], [2, 3]], [[4], [5, 6]]]", "2 * 2 * var * int64");
  CHECK(text(call("add", {lists, lists[1]})) == "[[[5], [7, 9]], [[8], [10, 12]]]");
  CHECK(text(call("negative", {array("null", "?var * int64")})) == "null");
  CHECK_FAILS(call("add", {x, array("[[1, 2], [], [3]]")}), VALUE,
              "add: shapes (3, var) and (3, var) do not broadcast: row [2] has lengths 3 and 1");
  CHECK_FAILS(call("add", {x, array("[1, 2, 3]")}), VALUE, "row [0] has lengths 2 and 3");
  CHECK_FAILS(call("add", {array("[1, 2]"), array("[1, 2, 3]")}), VALUE,
              "shapes (2) and (3) do not");
}

TEST_CASE("reductions of ragged and missing data have these types") {
  const Array x = array("[[null, 4, 9], [], [null], [7, null, 7], []]");
  CHECK(show(call("max", {x, 1})) == "[9, null, null, 7, null]: 5 * ?int64");
  CHECK(show(call("sum", {x, 1})) == "[13, 0, 0, 14, 0]: 5 * int64");
  CHECK(show(call("sum", {x, 1}, {{"skip_missing", false}})) ==
        "[null, 0, null, null, 0]: 5 * ?int64");
  CHECK(text(call("sum", {x, 0})) == "[7, 4, 16]");
  CHECK(show(call("mean", {x})) == "6.75: ?float64");
  const Array lists = array("[[1, 2], null, []]");
  CHECK(show(call("sum", {lists, -1}, {{"keepdims", true}})) ==
        "[[3], [null], [0]]: 3 * 1 * ?int64");
  CHECK(show(call("sum", {lists})) == "3: int64");
  CHECK(show(call("min", {lists, 0})) == "[1, 2]: 2 * int64");
}

TEST_CASE("reductions choose their types as NumPy does") {
  CHECK(show(call("sum", {array("[true, true]")})) == "2: int64");
  CHECK(show(call("sum", {array("[200, 200]", "2 * uint8")})) == "400: uint64");
  CHECK(show(call("sum", {array("[100, 100]")}, {{"dtype", "int8"}})) == "-56: int8");
  CHECK(show(call("sum", {array("[1, -1]")}, {{"dtype", "bool"}})) == "true: bool");
  CHECK(show(call("sum", {call("ones", {4096, "float16"})})) == "4096.0: float16");
  CHECK(show(call("mean", {array("[1, 2]", "2 * float32")})) == "1.5: float32");
  CHECK(show(call("max", {array("[false, true]")})) == "true: bool");
  CHECK(show(call("min", {array("[18446744073709551615, 9223372036854775808]", "2 * uint64")})) ==
        "9223372036854775808: uint64");
  const Array z = call("multiply", {call("arange", {101}), std::complex<double>(1, -2)});
  CHECK(values_of<double>(call("mean", {z})) == std::vector<double>{50, -100});
  CHECK_FAILS(call("max", {z}), TYPE, "no kernel for (complex128)");
  CHECK_FAILS(call("sum", {z, 1}), INDEX, "sum: axis 1 is out of range for 1 dimension");
  CHECK_FAILS(call("sum", {z, Value::ints({0, -1})}), VALUE, "axis -1 is repeated");
}

TEST_CASE("astype and copy keep lists and missing values") {
  const Array x = array("[[1.9, null], null, [-300.5]]");
  CHECK(show(call("astype", {x, "int16"})) == "[[1, null], null, [-300]]: 3 * ?var * ?int16");
  CHECK(show(call("astype", {array("[1]"), "?>int16"})) == "[1]: 1 * ?>int16");
  CHECK(call("astype", {x, "float64"}, {{"copy", false}}).get() == x.get());
  CHECK(lam_array_may_overlap(call("astype", {x, "float64"}).get(), x.get()) == 0);
  CHECK(show(call("copy", {x})) == show(x));
  CHECK(call("copy", {array("[[1, 2], [3, 4]]"), "F"}).is(LAM_ARRAY_F_CONTIGUOUS));
  CHECK(text(call("copy", {array(R"(["a"])")}, {{"out", array(R"(["b", "c"])")}})) ==
        R"(["a", "a"])");
  CHECK_FAILS(call("astype", {x, "2 * int8"}), TYPE, "must be a type of elements");
}

TEST_CASE("is_missing takes any type, and lists along an axis") {
  const Array x = array(R"([["a", null], null, []])");
  CHECK(text(call("is_missing", {x})) == "[[false, true], null, []]");
  CHECK(show(call("is_missing", {x, 0})) == "[false, true, false]: 3 * bool");
  CHECK(text(call("is_missing", {array("[[1, null]]"), 0})) == "[false]");
  CHECK(text(call("is_missing", {array("[[1, 2]]")})) == "[[false, false]]");
  CHECK(text(call("is_missing", {std::nullopt})) == "true");
}

TEST_CASE("zeros, ones, full and arange") {
  CHECK(show(call("zeros", {Value::ints({1, 2})})) == "[[0.0, 0.0]]: 1 * 2 * float64");
  CHECK(show(call("zeros", {2, "?int8"})) == "[0, 0]: 2 * ?int8");
  CHECK(show(call("ones", {Value::ints({}), "bool"})) == "true: bool");
  CHECK(show(call("full", {array("[2]"), 7})) == "[7, 7]: 2 * int64");
  CHECK(show(call("full", {1, std::nullopt, "int8"})) == "[null]: 1 * ?int8");
  CHECK(text(call("full", {2, array(R"("a")")})) == R"(["a", "a"])");
  CHECK(show(call("arange", {3})) == "[0, 1, 2]: 3 * int64");
  CHECK(text(call("arange", {5, -2, -3})) == "[5, 2, -1]");
  CHECK(text(call("arange", {0, 1, 0.25})) == "[0.0, 0.25, 0.5, 0.75]");
  CHECK(text(call("arange", {3, 1})) == "[]");
  CHECK(text(call("arange", {INT64_MIN, INT64_MAX, INT64_MAX})) ==
        "[-9223372036854775808, -1, 9223372036854775806]");
  CHECK_FAILS(call("arange", {0, 1, 0}), VALUE, "step is zero");
  CHECK_FAILS(call("arange", {300}, {{"dtype", "uint8"}}), VALUE, "299 does not fit in uint8");
  CHECK_FAILS(call("arange", {1e300}), VALUE, "limit");
  CHECK_FAILS(call("full", {1, 300, "uint8"}), VALUE, "does not fit");
  CHECK_FAILS(call("ones", {Value::ints({1LL << 32, 1LL << 32})}), VALUE, "limit");
  CHECK_FAILS(call("zeros", {-1}), VALUE, "zeros: ");
}

TEST_CASE("functions describe themselves") {
  const Function sum("sum");
  CHECK(sum.usage() ==
        "sum(x, /, axis=None, *, dtype=None, keepdims=False, skip_missing=True, out=None)");
  CHECK(Function("add").usage() == "add(x1, x2, /, *, dtype=None, out=None)");
  CHECK(Function("add").kernels().at(1) == "... * int8, ... * int8 -> ... * int8");
  CHECK(Function("multiply").identity()->integer == 1);
  CHECK(Function("subtract").identity() == nullptr);
  CHECK(Function("pow").is(LAM_FUNCTION_ALIAS));
  CHECK((sum.parameters().back()->flags & LAM_PARAMETER_OUTPUT) != 0);
  CHECK(sum.results({1}).size() == 1);
  for (const Function& function : Function::all()) {
    CHECK(Function(function.name()).get() == function.get());
    CHECK(function.description().ends_with("."));
    for (const std::string_view kernel : function.kernels()) {
      CHECK(Type(kernel).tag() == LAM_TAG_SIGNATURE);
    }
  }
}

TEST_CASE("calls that do not fit say why") {
  const Array x = array("[1]");
  CHECK_FAILS(Function("summ"), VALUE, "did you mean 'sum'");
  CHECK_FAILS(call("add", {x}), TYPE, "argument 'x2' of add(x1, x2");
  CHECK_FAILS(call("add", {x, x, x}), TYPE, "too many positional arguments (3)");
  CHECK_FAILS(call("sum", {x}, {{"axes", 0}}), TYPE, "'axes' is not a keyword");
  CHECK_FAILS(call("sum", {x, 0}, {{"axis", 0}}), TYPE, "'axis' is given twice");
  CHECK_FAILS(call("sum", {x, 0.5}), TYPE,
              "must be an integer, a list of integers or None, not a float");
  CHECK_FAILS(call("add", {x, Array()}), VALUE, "'x2' is NULL");
  CHECK_FAILS(call("add", {x, Value(lam_value{99, nullptr, 0, 0, 0, 0})}), VALUE,
              "unknown kind 99");
  CHECK_FAILS(call("sin", {array(R"(["a"])")}), TYPE,
              "sin: no kernel for (string); there are:\n  float16 ->");
  CHECK_FAILS(call("bitwise_and", {x, 0.5}), TYPE, "no kernel for (int64, 0.5)");

  const Value operand = x;
  int64_t needed = 0;
  CHECK_FAILS(
      check(lam_function_call(Function("abs").get(), &operand, 1, nullptr, 0, nullptr, 0, &needed)),
      VALUE, "room for 0 results");
  CHECK(needed == 1);
}

TEST_CASE("no product in a complex division is fused") {
  on_each_target([] {
    for (const char* dtype : {"complex64", "complex128"}) {
      for (const std::complex<double> value : {std::complex(30.0, 0.25), {0.25, 30.0}}) {
        const Array z = call("full", {64, value, dtype});
        CHECK(text(call("any", {call("imag", {call("divide", {z, z})})})) == "false");
      }
    }
  });
}

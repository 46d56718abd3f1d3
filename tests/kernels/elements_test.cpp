// Rounding, the parts of numbers and choices among them, against the C library and plain loops.
#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <limits>
#include <numeric>
#include <random>

#include "kernels/common.hpp"
#include "lamina/parts.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

template <class T>
bool same(T left, T right) {
  return std::isnan(left) ? std::isnan(right)
                          : left == right && std::signbit(left) == std::signbit(right);
}

template <class T>
std::vector<T> floats() {
  using Limits = std::numeric_limits<T>;
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  std::vector<T> x;
  for (const T edge : std::vector<T>{0, 0.25, 0.5, 1, 1.5, 2.5, 0x1p23, 0x1p52, 0x1p-64, INFINITY,
                                     NAN, Limits::max(), Limits::min(), Limits::denorm_min()}) {
    for (const T near : {edge, std::nextafter(edge, T{0}), std::nextafter(edge, T{INFINITY})}) {
      x.insert(x.end(), {near, -near});
    }
  }
  std::mt19937_64 random(2);
  for (int i = 0; i < 20; ++i) {
    x.push_back(std::bit_cast<T>(static_cast<Bits>(random())));
    x.push_back(std::uniform_real_distribution<T>(-100, 100)(random));
  }
  x.push_back(7);
  return x;
}

/// Each of these is exact, so every pair of arguments must give the C library's very result.
template <class T>
void check_exact(const char* dtype) {
  const std::pair<const char*, T (*)(T, T)> references[] = {
      {"ceil", [](T x, T) { return std::ceil(x); }},
      {"floor", [](T x, T) { return std::floor(x); }},
      {"trunc", [](T x, T) { return std::trunc(x); }},
      {"rint", [](T x, T) { return std::nearbyint(x); }},
      {"round", [](T x, T) { return std::nearbyint(x); }},
      {"sign", [](T x, T) { return std::isnan(x) ? x : T((x > 0) - (x < 0)); }},
      {"signbit", [](T x, T) { return T(std::signbit(x)); }},
      {"fabs", [](T x, T) { return std::fabs(x); }},
      {"logb", [](T x, T) { return std::logb(x); }},
      {"isinf", [](T x, T) { return T(std::isinf(x)); }},
      {"isfinite", [](T x, T) { return T(std::isfinite(x)); }},
      {"real", [](T x, T) { return x; }},
      {"imag", [](T, T) { return T{0}; }},
      {"conj", [](T x, T) { return x; }},
      {"copysign", [](T x, T y) { return std::copysign(x, y); }},
      {"nextafter", [](T x, T y) { return std::nextafter(x, y); }},
  };
  const std::vector<T> x = floats<T>();
  const Array row = array_of(x, dtype);
  on_each_target([&] {
    for (const auto& [name, reference] : references) {
      const bool binary = Function(name).usage().find("x2") != std::string_view::npos;
      const Array result = binary ? call(name, {row(Slice{}, new_axis), row}) : call(name, {row});
      const std::vector<T> got = values_of<T>(call("astype", {result, dtype}));
      REQUIRE(got.size() == (binary ? x.size() : 1) * x.size());
      for (size_t i = 0; i < got.size(); ++i) {
        const T left = x[binary ? i / x.size() : i];
        const T right = x[i % x.size()];
        if (same(got[i], reference(left, right))) continue;
        FAIL_CHECK(name << " of " << dtype << " " << left << ", " << right << " is " << got[i]);
        break;
      }
    }
  });
}

template <class T>
void check_remainder(const char* dtype) {
  std::mt19937_64 random(6);
  std::vector<T> x = floats<T>();
  for (int i = 0; i < 150; ++i) {
    const int limit = i % 2 == 0 ? 40 : std::numeric_limits<T>::max_exponent / 2;
    x.push_back(std::ldexp(std::uniform_real_distribution<T>(-1, 1)(random),
                           std::uniform_int_distribution<int>(-limit, limit)(random)));
  }
  std::vector<T> expected;
  for (const T left : x) {
    for (const T right : x) {
      const T rest = std::fmod(left, right);
      expected.push_back(rest == 0                   ? std::copysign(T{0}, right)
                         : (rest < 0) != (right < 0) ? rest + right
                                                     : rest);
    }
  }
  const Array row = array_of(x, dtype);
  on_each_target([&] {
    const Array rests = Function("divmod").results({row(Slice{}, new_axis), row}).at(1);
    const std::vector<T> got = values_of<T>(rests);
    const auto wrong = std::mismatch(got.begin(), got.end(), expected.begin(), same<T>).first;
    const auto at = static_cast<size_t>(wrong - got.begin()) % got.size();
    INFO(dtype << std::hexfloat << " " << x[at / x.size()] << " % " << x[at % x.size()]);
    CHECK(wrong == got.end());
  });
}

/// The parts of the result, with -0 and the infinities, and without the sign of a NaN.
std::string complex_result(const char* name, double re, double im) {
  const Array result = call(name, {std::complex<double>(re, im)});
  std::string parts;
  for (const double part : values_of<double>(result)) {
    parts += (parts.empty() ? "" : " ") + (std::isnan(part) ? "nan" : text(call("copy", {part})));
  }
  return parts;
}

}  // namespace

TEST_CASE("rounding, signs and classes of floats are the C library's") {
  check_exact<float>("float32");
  check_exact<double>("float64");
}

TEST_CASE("the remainder of floats is exact for any two") {
  check_remainder<float>("float32");
  check_remainder<double>("float64");
}

TEST_CASE("nextafter visits every value of a 16-bit float in turn") {
  for (const auto& [dtype, infinity] : {std::pair{"float16", 0x7C00}, {"bfloat16", 0x7F80}}) {
    std::vector<uint16_t> bits(infinity + 1);
    std::iota(bits.begin(), bits.end(), 0);
    const Array x = array_of(bits, dtype);
    const Array lower = x[Slice{0, -1}];
    const Array upper = x[Slice{1}];
    on_each_target([&] {
      CHECK(call("nextafter", {lower, INFINITY}).equals(upper, LAM_EQUAL_STRICT));
      CHECK(call("nextafter", {upper, -1}).equals(lower, LAM_EQUAL_STRICT));
      CHECK(call("nextafter", {call("negative", {lower}), -INFINITY})
                .equals(call("negative", {upper}), LAM_EQUAL_STRICT));
    });
  }
}

TEST_CASE("round goes to even, at any decimal place") {
  CHECK(text(call("round", {array("[0.5, 1.5, 2.5, -0.5, null]")})) ==
        "[0.0, 2.0, 2.0, -0.0, null]");
  const Array x = array("[1234.5678, -0.125, 1e308, 5e-324, -inf, nan]");
  CHECK(text(call("round", {x, 2})) == "[1234.57, -0.12, 1e+308, 0.0, -inf, nan]");
  CHECK(text(call("round", {x, -2})) == "[1200.0, -0.0, 1e+308, 0.0, -inf, nan]");
  CHECK(text(call("round", {x, -400})) == "[0.0, -0.0, 0.0, 0.0, -inf, nan]");
  CHECK(call("round", {x, 400}).equals(x, LAM_EQUAL_NAN));

  const Array whole = array("[15, 25, -25, -26, 9007199254740993, -9223372036854775795]");
  CHECK(text(call("round", {whole, -1})) ==
        "[20, 20, -20, -30, 9007199254740990, -9223372036854775800]");
  CHECK(text(call("round", {whole, INT64_MIN})) == "[0, 0, 0, 0, 0, 0]");
  CHECK(call("round", {whole, 3}).equals(whole, LAM_EQUAL_STRICT));
  CHECK(show(call("round", {array("[1.26]", "1 * float16"), 1})) == "[1.3]: 1 * float16");
  CHECK_FAILS(call("round", {array(R"(["a"])"), 1}), TYPE, "round: no kernel for (string)");
}

TEST_CASE("divmod gives both results, and never traps") {
  for (const auto& [dtype, least] : {std::pair<std::string, std::string>{"int32", "-2147483648"},
                                     {"int64", "-9223372036854775808"}}) {
    const Array x = array("[" + least + ", -9, 9]", "3 * " + dtype);
    const Array y = array("[-1, 4, 0]", "3 * " + dtype);
    on_each_target([&] {
      const std::vector<Array> both = Function("divmod").results({x, y});
      CHECK(text(both.at(0)) == "[" + least + ", -3, 0]");
      CHECK(text(both.at(1)) == "[0, 3, 0]");
      CHECK(both[0].equals(call("floor_divide", {x, y})));
      CHECK(both[1].equals(call("remainder", {x, y})));
    });
  }
  // The outputs may be the operands, in either order.
  const Array x = array("[[7.5], [null, -7]]");
  const Array y = array("[[2.0], [null, 2]]");
  Function("divmod").results({x, y}, {{"out", Value::arrays({y, x})}});
  CHECK(text(y) == "[[3.0], [null, -4.0]]");
  CHECK(text(x) == "[[1.5], [null, 1.0]]");
}

TEST_CASE("values under missing slots reach neither divmod nor a checked cast") {
  const Validity gap = validity(array("[1, null, 1]"));
  const Array divisors = with_validity(array("[2, 0, 5]"), gap);
  const std::vector<Array> both = Function("divmod").results({array("[10, 10, 10]"), divisors});
  CHECK(text(both.at(0)) == "[5, null, 2]");
  CHECK(text(both.at(1)) == "[0, null, 0]");
  const Array hiding = with_validity(array("[1, 999, 3]"), gap);
  CHECK(show(call("astype", {hiding, "int8"}, {{"checked", true}})) == "[1, null, 3]: 3 * ?int8");
  CHECK_FAILS(call("astype", {without_validity(hiding), "int8"}, {{"checked", true}}), VALUE,
              "999 at [1]");
}

TEST_CASE("equaln matches missing with missing, and is exact") {
  const Array x = array("[2, nan, null]");
  CHECK(show(call("equaln", {x, x})) == "[true, false, true]: 3 * bool");
  CHECK(text(call("equaln", {x, Value()})) == "[false, false, true]");
  CHECK(text(call("equaln", {array("[0, null]"), 0})) == "[true, false]");
  const Array left = array("[-1, 9007199254740993, 9223372036854775807, 5, null]");
  const Array right =
      array("[18446744073709551615, 9007199254740992, 9223372036854775808, 5, null]");
  CHECK(text(call("equaln", {left, right})) == "[false, false, false, true, true]");
  CHECK(text(call("equaln", {right, left})) == "[false, false, false, true, true]");
}

TEST_CASE("clip applies the bounds that it has") {
  const Array x = array("[0, 5, 255, null]", "4 * ?uint8");
  CHECK(show(call("clip", {x, 1, 9})) == "[1, 5, 9, null]: 4 * ?uint8");
  CHECK(show(call("clip", {x}, {{"max", 9}})) == "[0, 5, 9, null]: 4 * ?uint8");
  CHECK(show(call("clip", {x, -1, 1000})) == show(x));
  CHECK(show(call("clip", {x})) == show(x));
  CHECK(text(call("clip", {x, 9, 1})) == "[1, 1, 1, null]");
  CHECK(text(call("clip", {x, 0.5})) == "[0.5, 5.0, 255.0, null]");
  CHECK(text(call("clip", {array("[nan, 1, 1]"), array("[0, nan, 0]"), array("[2, 2, nan]")})) ==
        "[nan, nan, nan]");
  CHECK_FAILS(call("clip", {x, 256}), VALUE, "256 does not fit in uint8");
  CHECK_FAILS(call("clip", {std::complex<double>(1, 1), 0, 1}), TYPE, "clip: no kernel");
}

TEST_CASE("where and clip agree with a plain loop, in every type and on threads") {
  constexpr int64_t kCount = 150001;
  std::mt19937_64 random(4);
  std::vector<uint8_t> bytes[3];
  for (std::vector<uint8_t>& operand : bytes) {
    for (int64_t i = 0; i < kCount; ++i) operand.push_back(static_cast<uint8_t>(random() % 4));
  }
  const auto& [c, x, y] = bytes;
  std::vector<uint8_t> chosen;
  std::vector<uint8_t> clipped;
  std::vector<uint8_t> filled;  // with 3 as a missing value, and 9 in its place
  for (int64_t i = 0; i < kCount; ++i) {
    chosen.push_back(c[i] != 0 ? x[i] : y[i]);
    clipped.push_back(std::min(std::max(c[i], x[i]), y[i]));
    filled.push_back(c[i] == 3 || chosen[i] == 3 ? 9 : chosen[i]);
  }
  const auto masked = [](const Array& a) { return call("mask", {a, call("not_equal", {a, 3})}); };
  const auto as_bytes = [](const Array& a) {
    return values_of<uint8_t>(call("astype", {a, "uint8"}));
  };
  const ThreadLimit limit(3);
  for (const std::string dtype : {"int8", "uint16", "int32", "uint64", "float16", "float32",
                                  "float64", "complex64", "complex128"}) {
    const auto typed = [&](const auto& v) { return call("astype", {array_of(v, "uint8"), dtype}); };
    const Array operands[] = {typed(c), typed(x), typed(y)};
    on_each_target([&] {
      INFO(dtype);
      const Array& a = operands[0];
      const Array& b = operands[1];
      const Array& d = operands[2];
      CHECK((as_bytes(call("where", {a, b, d})) == chosen));
      const Array partial = call("where", {masked(a), masked(b), masked(d)});
      CHECK((as_bytes(call("fill_missing", {partial, 9})) == filled));
      if (!dtype.starts_with("complex")) CHECK((as_bytes(call("clip", {a, b, d})) == clipped));
    });
  }
}

TEST_CASE("complex functions have the standard's special cases") {
  CHECK(complex_result("expm1", -0.0, 0) == "0.0 0.0");
  CHECK(complex_result("expm1", 1, INFINITY) == "nan nan");
  CHECK(complex_result("expm1", INFINITY, 0) == "inf 0.0");
  CHECK(complex_result("expm1", -INFINITY, 2) == "-1.0 0.0");
  CHECK(complex_result("expm1", NAN, 0) == "nan 0.0");
  CHECK(complex_result("expm1", 1e-20, 1e-30) == "1e-20 1e-30");
  CHECK(complex_result("log1p", -1, 0) == "-inf 0.0");
  CHECK(complex_result("log1p", -INFINITY, 1) == "inf 3.141592653589793");
  CHECK(complex_result("log1p", NAN, INFINITY) == "inf nan");
  CHECK(complex_result("log1p", 1e-20, 1e-30) == "1e-20 1e-30");
  CHECK(complex_result("log2", -0.0, 0) == "-inf 4.532360141827194");
  CHECK(complex_result("exp2", 10, 0) == "1024.0 0.0");
  CHECK(complex_result("acos", 0, NAN) == "1.5707963267948966 nan");
  CHECK(complex_result("atanh", 1, 0) == "inf 0.0");
  CHECK(complex_result("cosh", INFINITY, 0) == "inf 0.0");
  CHECK(complex_result("sign", -0.0, 0) == "0.0 0.0");
  CHECK(complex_result("sign", 3, -4) == "0.6 -0.8");
  CHECK(complex_result("sign", INFINITY, NAN) == "nan nan");
  CHECK(complex_result("sign", 0x3p1022, 0x3p1022) == complex_result("sign", 0x3p-1074, 0x3p-1074));
  CHECK(complex_result("abs", NAN, -INFINITY) == "inf");
  CHECK(complex_result("abs", NAN, 0) == "nan");
  CHECK(complex_result("round", 2.5, -1.5) == "2.0 -2.0");
  CHECK(complex_result("conj", 1, 0) == "1.0 -0.0");
  CHECK(text(call("isinf", {std::complex<double>(NAN, INFINITY)})) == "true");
  CHECK(text(call("isfinite", {std::complex<double>(1, NAN)})) == "false");
}

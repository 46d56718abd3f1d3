// Errors of the elementary functions in units of the last place, measured against long double.
#include <math.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <limits>
#include <numeric>
#include <random>

#include "kernels/common.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64, "the reference needs more bits");

struct Format {
  const char* dtype;
  int digits;
  int min_exponent;  // of the least normal number
};
constexpr Format kFormats[] = {
    {"float16", 11, -14}, {"bfloat16", 8, -126}, {"float32", 24, -126}, {"float64", 53, -1022}};

struct Subject {
  const char* name;
  Exact (*unary)(Exact);
  Exact (*binary)(Exact, Exact) = nullptr;
  double bound = 1;
};

Exact log_add_exp(Exact x, Exact y) {
  if (std::isnan(x) || std::isnan(y)) return x + y;
  return x == y ? x + logl(2) : std::max(x, y) + log1pl(expl(-fabsl(x - y)));
}

const Subject kSubjects[] = {
    {"sqrt", sqrtl, nullptr, 0.501},
    {"cbrt", cbrtl},
    {"hypot", nullptr, hypotl},
    {"power", nullptr, powl},
    {"exp", expl},
    {"exp2", exp2l},
    {"expm1", expm1l},
    {"log", logl},
    {"log2", log2l},
    {"log10", log10l},
    {"log1p", log1pl},
    {"logaddexp", nullptr, log_add_exp, 1.5},
    {"sin", sinl},
    {"cos", cosl},
    {"tan", tanl},
    {"asin", asinl},
    {"acos", acosl},
    {"atan", atanl},
    {"atan2", nullptr, atan2l},
    {"sinh", sinhl},
    {"cosh", coshl},
    {"tanh", tanhl},
    {"asinh", asinhl},
    {"acosh", acoshl},
    {"atanh", atanhl},
    {"erf", erfl},
    {"erfc", erfcl, nullptr, 1.5},
    {"tgamma", tgammal},
    {"lgamma", lgammal},
};

/// A NaN, an infinity, a zero or a sign is right or infinitely wrong. The last place is that of the
/// exact value, or of `scale` if that is larger.
double error_of(const Format& format, double got, Exact exact, Exact scale) {
  if (std::isnan(exact) || std::isnan(got))
    return std::isnan(exact) == std::isnan(got) ? 0 : INFINITY;
  if (scale == 0 && std::signbit(got) != std::signbit(exact)) return INFINITY;
  if (scale == 0 && exact == 0) return got == 0 ? 0 : INFINITY;
  const int limit = 2 - format.min_exponent;  // the exponent at which the format overflows
  const int exponent = std::max(ilogbl(std::max(fabsl(exact), scale)), format.min_exponent);
  if (exponent >= limit) return std::isinf(got) ? 0 : INFINITY;
  const Exact value = std::isinf(got) ? copysignl(ldexpl(1, limit), got) : got;
  return static_cast<double>(ldexpl(fabsl(value - exact), format.digits - 1 - exponent));
}

std::vector<double> as_doubles(const Array& x) {
  return values_of<double>(call("astype", {x, "float64"}));
}

/// Special values and the edges of the ranges in which an algorithm holds, with their neighbours.
template <class T>
std::vector<T> edges(bool few) {
  using Limits = std::numeric_limits<T>;
  std::vector<double> centres{
      0, 0.5, 1, 2, 3, INFINITY, NAN, Limits::max(), Limits::min(), Limits::denorm_min()};
  if (!few) {
    centres.insert(centres.end(), {10,  26.5, 27.2, 35,     35.04,  87,   88,   88.7,  89.4,
                                   104, 128,  150,  171,    171.6,  708,  709,  709.7, 710.4,
                                   745, 1024, 1075, 0x1p20, 0x1p24, 1e19, 1e36, 1e37});
  }
  if (!few && sizeof(T) == 8) centres.insert(centres.end(), {1e154, 1e305, 1e307});
  std::vector<T> x;
  for (const double centre : centres) {
    const auto edge = static_cast<T>(centre);
    for (const T near : {edge, std::nextafter(edge, T{0}), std::nextafter(edge, T{INFINITY})}) {
      x.insert(x.end(), {near, -near});
    }
  }
  return x;
}

/// Ten kinds of argument in turn: any bits at all, the ranges that users meet, numbers near 1,
/// near an integer and near a multiple of pi / 2.
template <class T>
void add_random(std::vector<T>& x, int64_t count, uint64_t seed) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  std::mt19937_64 random(seed);
  const auto uniform = [&](double limit) {
    return std::uniform_real_distribution<double>(-limit, limit)(random);
  };
  const auto small = [&] { return std::ldexp(uniform(1), -static_cast<int>(random() % 56)); };
  for (int64_t i = 0; i < count; i += 10) {
    x.push_back(std::bit_cast<T>(static_cast<Bits>(random())));
    for (const double value :
         {uniform(1), uniform(2), uniform(10), uniform(40), uniform(1e6),
          uniform(sizeof(T) == 4 ? 160 : 1100), 1 + small(), std::round(uniform(4)) + small(),
          static_cast<double>(static_cast<Exact>(random() % 700000) * acosl(0))}) {
      x.push_back(static_cast<T>(value));
    }
  }
}

template <class T>
std::vector<Array> sample(const char* dtype, bool binary, int64_t count) {
  std::vector<T> x = edges<T>(binary);
  std::vector<T> y;
  for (const std::vector<T> all = binary ? std::exchange(x, {}) : y; const T left : all) {
    x.insert(x.end(), all.size(), left);
    y.insert(y.end(), all.begin(), all.end());
  }
  add_random(x, count, 11);
  if (!binary) return {array_of(x, dtype)};
  add_random(y, count, 12);
  std::shuffle(y.end() - count / 2, y.end(), std::mt19937_64(13));  // mixes the kinds
  return {array_of(x, dtype), array_of(y, dtype)};
}

/// A 16-bit type has all its values, each with a random partner if the function takes two.
std::vector<Array> arguments(const Format& format, bool binary, int64_t count) {
  if (format.digits == 24) return sample<float>(format.dtype, binary, count);
  if (format.digits == 53) return sample<double>(format.dtype, binary, count);
  std::vector<uint16_t> bits(65536);
  std::iota(bits.begin(), bits.end(), 0);
  std::vector<Array> operands{array_of(bits, format.dtype)};
  if (binary) {
    std::shuffle(bits.begin(), bits.end(), std::mt19937_64(13));
    operands.push_back(array_of(bits, format.dtype));
  }
  return operands;
}

Array run(const Subject& subject, const std::vector<Array>& operands, int64_t skip) {
  const Array x = operands.front()[Slice{skip}];
  const Array y = operands.back()[Slice{skip}];
  return subject.binary != nullptr ? call(subject.name, {x, y}) : call(subject.name, {x});
}

/// Checks the bound on each target, and returns the worst error on each.
std::vector<double> measure(const Subject& subject, const Format& format,
                            const std::vector<Array>& operands) {
  const std::vector<double> x = as_doubles(operands.front());
  const std::vector<double> y = as_doubles(operands.back());
  std::vector<Exact> exact(x.size());
  for (size_t i = 0; i < x.size(); ++i) {
    exact[i] = subject.binary != nullptr ? subject.binary(x[i], y[i]) : subject.unary(x[i]);
  }
  // The larger operand of logaddexp can cancel the logarithm that is added to it.
  const bool cancels = subject.binary == log_add_exp;
  std::vector<double> errors;
  on_each_target([&] {
    const Array result = run(subject, operands, 0);
    const std::vector<double> got = as_doubles(result);
    double worst = 0;
    size_t at = 0;
    for (size_t i = 0; i < x.size(); ++i) {
      const double error = error_of(format, got[i], exact[i], cancels ? 1 : 0);
      if (error > worst) at = i;
      if (error > worst) worst = error;
    }
    INFO(subject.name << " of " << format.dtype << std::hexfloat << " " << x[at] << ", " << y[at]
                      << " is " << got[at] << " for " << exact[at]);
    CHECK(result.dtype().str() == format.dtype);
    CHECK(worst <= (format.digits < 24 ? 0.501 : subject.bound));
    // An element's result does not depend on its neighbours.
    CHECK(run(subject, operands, 3).equals(result[Slice{3}], LAM_EQUAL_NAN));
    errors.push_back(worst);
  });
  return errors;
}

/// For each subject, a row of a Markdown table.
std::vector<std::string> measure_all(int64_t count) {
  std::vector<std::string> rows(std::size(kSubjects));
  for (const Format& format : kFormats) {
    const std::vector<Array> operands[] = {arguments(format, false, count),
                                           arguments(format, true, count)};
    for (size_t i = 0; i < rows.size(); ++i) {
      const Subject& subject = kSubjects[i];
      if (rows[i].empty()) rows[i] = "| `" + std::string(subject.name) + "` |";
      const char* separator = " ";
      for (const double error : measure(subject, format, operands[subject.binary != nullptr])) {
        char number[32];
        static_cast<void>(std::snprintf(number, sizeof number, "%.2f", error));
        rows[i].append(std::exchange(separator, ", ")) += number;
      }
      rows[i] += " |";
    }
  }
  return rows;
}

}  // namespace

TEST_CASE("elementary functions keep their bounds, and are right on special values") {
  measure_all(50000);
}

TEST_CASE("the table of errors for docs/functions-elementwise.md", "[.][ulp]") {
  for (const std::string& row : measure_all(1000000)) std::puts(row.c_str());
}

TEST_CASE("every elementary function has its error measured") {
  for (const Function& function : Function::all()) {
    if (function.family() != "math" || function.is(LAM_FUNCTION_ALIAS)) continue;
    INFO(function.name());
    CHECK(std::any_of(std::begin(kSubjects), std::end(kSubjects),
                      [&](const Subject& subject) { return function.name() == subject.name; }));
  }
}

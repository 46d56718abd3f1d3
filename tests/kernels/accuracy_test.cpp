// Errors of the elementary functions and of sums, measured against wider arithmetic.
#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "kernels/common.hpp"
#include "lamina/parts.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "the reference needs more bits");

/// In units of the last place of T. A special value, or a zero's sign, is right or infinitely
/// wrong.
template <class T>
double error_of(T got, long double exact) {
  using Limits = std::numeric_limits<T>;
  const auto rounded = static_cast<T>(exact);
  if (std::isnan(exact)) return std::isnan(got) ? 0 : INFINITY;
  if (std::isnan(got) || std::signbit(got) != std::signbit(rounded)) return INFINITY;
  if (std::isinf(rounded) || exact == 0) return got == rounded ? 0 : INFINITY;
  const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  return static_cast<double>(std::ldexp(std::fabs(got - exact), Limits::digits - 1 - exponent));
}

/// Special values, the edges of the fast ranges, any bits at all, and the ranges that users meet.
template <class T>
std::vector<T> arguments() {
  using Limits = std::numeric_limits<T>;
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  std::vector<T> x;
  for (const T edge :
       std::vector<T>{0, 1, 2, 87, T(88.7), 104, 708, T(709.7), 745, 0x1p20, 0x1p24, INFINITY, NAN,
                      Limits::max(), Limits::min(), Limits::denorm_min()}) {
    for (const T near : {edge, std::nextafter(edge, T{0}), std::nextafter(edge, T{INFINITY})}) {
      x.insert(x.end(), {near, -near});
    }
  }
  std::mt19937_64 random(11);
  for (int i = 0; i < 10000; ++i) {
    x.push_back(std::bit_cast<T>(static_cast<Bits>(random())));
    for (const T limit : {T{2}, T{10}, T{750}, T{1e6}}) {
      x.push_back(std::uniform_real_distribution<T>(-limit, limit)(random));
    }
    x.push_back(static_cast<T>(static_cast<long double>(random() % 700000) * std::acos(0.0L)));
  }
  return x;
}

template <class T>
void check_elementary(const char* dtype) {
  const std::vector<T> x = arguments<T>();
  const std::pair<const char*, long double (*)(long double)> functions[] = {
      {"exp", expl}, {"log", logl}, {"sin", sinl}};
  for (const auto& function : functions) {
    std::vector<long double> exact;
    for (const T value : x) exact.push_back(function.second(value));
    on_each_target([&] {
      const Array given = array_of(x, dtype);
      const Array result = call(function.first, {given});
      const std::vector<T> got = values_of<T>(result);
      std::pair<double, T> worst{0, 0};
      for (size_t i = 0; i < x.size(); ++i)
        worst = std::max(worst, {error_of(got[i], exact[i]), x[i]});
      INFO(function.first << " of " << dtype << " " << std::hexfloat << worst.second);
      CHECK(worst.first <= 1);
      // An element's result does not depend on its neighbours.
      CHECK(call(function.first, {given[Slice{3}]}).equals(result[Slice{3}], LAM_EQUAL_NAN));
    });
  }
}

template <class T>
void check_power(const char* dtype) {
  const std::vector<T> edges{0,  -T{0}, 1,    -1,  2,        -2,        3,
                             -3, 0.5,   -0.5, 100, INFINITY, -INFINITY, NAN};
  std::vector<T> x;
  std::vector<T> y;
  for (const T base : edges) {
    x.insert(x.end(), edges.size(), base);
    y.insert(y.end(), edges.begin(), edges.end());
  }
  std::mt19937_64 random(5);
  for (int i = 0; i < 5000; ++i) {
    x.push_back(std::uniform_real_distribution<T>(0, 20)(random));
    y.push_back(i < 100 ? 2 : std::uniform_real_distribution<T>(-20, 20)(random));
  }
  on_each_target([&] {
    const auto got = values_of<T>(call("power", {array_of(x, dtype), array_of(y, dtype)}));
    std::pair<double, size_t> worst{0, 0};
    for (size_t i = 0; i < x.size(); ++i)
      worst = std::max(worst, {error_of(got[i], powl(x[i], y[i])), i});
    INFO(dtype << " " << x[worst.second] << " to the " << y[worst.second]);
    CHECK(worst.first <= 1);
  });
}

}  // namespace

TEST_CASE("exp, log, sin and power are within 1 ULP, and right on special values") {
  check_elementary<float>("float32");
  check_elementary<double>("float64");
  check_power<float>("float32");
  check_power<double>("float64");
}

TEST_CASE("float32 sums are pairwise on every axis") {
  const Array threes = call("full", {Value::ints({10000000, 2}), 3.0, "float32"});
  CHECK(text(call("sum", {threes, 0})) == "[30000000.0, 30000000.0]");
  CHECK(text(call("sum", {threes.transpose().contiguous().transpose(), 0})) ==
        "[30000000.0, 30000000.0]");

  const Array tenths = call("full", {3000000, 0.1, "float32"});
  const Array lists = nest(call("arange", {0, 3000001, 3}), tenths);
  const auto is_close = [](const Array& sums, double count) {
    for (const float sum : values_of<float>(sums))
      CHECK(std::fabs(sum / (count * 0.1F) - 1) < 1e-6);
  };
  is_close(call("sum", {tenths}), 3e6);
  is_close(call("sum", {tenths.reshape({-1, 3}), 0}), 1e6);
  is_close(call("sum", {tenths.reshape({-1, 600}), 0})[Slice{0, 3}], 5000);
  is_close(plain(call("sum", {lists, 0})), 1e6);
}

TEST_CASE("sums depend on neither the number of threads nor the target") {
  std::mt19937_64 random(3);
  std::vector<float> numbers(600000);
  for (float& number : numbers) number = std::normal_distribution<float>()(random);
  const Array x = array_of(numbers, "float32");
  std::vector<int64_t> offsets{0, 100000};
  while (offsets.back() < 599000)
    offsets.push_back(offsets.back() + static_cast<int64_t>(random() % 40));
  offsets.push_back(600000);
  const Array lists = nest(array_of(offsets, "int64"), x);
  const auto sums = [&] {
    std::vector<Array> all{call("sum", {x})};
    for (const Array& y : {x.reshape({-1, 3}), x.reshape({200, -1}), x.reshape({-1, 200}), lists}) {
      for (const int axis : {0, 1}) all.push_back(call("sum", {y, axis}));
    }
    return all;
  };
  const std::vector<Array> expected = sums();
  on_each_target([&] {
    for (const int32_t threads : {1, 2, 5}) {
      const ThreadLimit limit(threads);
      const std::vector<Array> got = sums();
      for (size_t i = 0; i < got.size(); ++i) CHECK(got[i].equals(expected[i]));
    }
  });
  // The giant row, laid under the others, reaches every strip.
  CHECK(plain(expected[7])[Slice{1000}].equals(x[Slice{1000, 100000}]));
}

TEST_CASE("a child process sums on its own after threads have started") {
  const ThreadLimit limit(3);
  const Array ones = call("ones", {10000000, "int8"});
  CHECK(text(call("sum", {ones})) == "10000000");
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    alarm(60);
    _exit(text(call("sum", {ones})) == "10000000" ? 0 : 1);
  }
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
  CHECK(text(call("sum", {ones})) == "10000000");
}

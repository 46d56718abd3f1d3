// The table's rows for powers and elementary functions.
#include <math.h>

#include "lamina/support/guard.hpp"
#include "ops/row.hpp"
#include "registry/builtins.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/math.cpp"
#include <hwy/foreach_target.h>

#include "ops/elementary-inl.hpp"
#include "ops/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {
namespace {

LAMINA_SLEEF_2(SleefPow, pow, u10);

/// Squares are common, and a product is both faster and correctly rounded.
struct VectorPow {
  template <class V>
  static HWY_INLINE V of(V x, V y) {
    const auto squares = y == 2;
    bool all = true;
    for (size_t i = 0; i < sizeof y / sizeof y[0]; ++i) all = all && squares[i] != 0;
    if (all) return x * x;
    // SLEEF overflows a little too early.
    const V result = SleefPow::of(x, y);
    return squares ? x * x : corrected<powl>(result, magnitudes(result) == __builtin_inff(), x, y);
  }
};

/// A block goes through the bits of its exponents together, with no branch for each element.
struct UnsignedPower {
  template <class T>
  static lam_error* run(void* /*context*/, void* const* tiles, int64_t count) {
    using Wide = std::common_type_t<T, unsigned>;  // in which products wrap
    constexpr int64_t kBlock = 256 / sizeof(T);
    for (int64_t done = 0; done < count; done += kBlock) {
      const int64_t size = std::min(kBlock, count - done);
      T bases[kBlock] = {};
      T exponents[kBlock] = {};
      T results[kBlock];
      std::copy_n(static_cast<const T*>(tiles[0]) + done, size, bases);
      std::copy_n(static_cast<const T*>(tiles[1]) + done, size, exponents);
      std::fill_n(results, kBlock, 1);
      T bits = 0;
      for (const T exponent : exponents) bits |= exponent;
      for (; bits != 0; bits >>= 1) {
        for (int64_t i = 0; i < kBlock; ++i) {
          const Wide base = bases[i];
          results[i] = static_cast<T>(results[i] * (((base - 1) & -(exponents[i] & Wide{1})) + 1));
          bases[i] = static_cast<T>(base * base);
          exponents[i] >>= 1;
        }
      }
      std::copy_n(results, size, static_cast<T*>(tiles[2]) + done);
    }
    return nullptr;
  }
};

struct SignedPower {
  static constexpr const char* kRefusal = "bool formula(T, T y) { return y < 0; }";

  template <class T>
  static lam_error* run(void* context, void* const* tiles, int64_t count) {
    const auto* y = static_cast<const T*>(tiles[1]);
    T signs = 0;
    for (int64_t i = 0; i < count; ++i) signs |= y[i];
    if (signs < 0) return refuse(*std::find_if(y, y + count, [](T value) { return value < 0; }));
    return UnsignedPower::run<std::make_unsigned_t<T>>(context, tiles, count);
  }

  static lam_error* refuse(int64_t exponent) {
    return guard([&] {
      fail(LAM_ERROR_VALUE, "an integer cannot be raised to the negative power {}", exponent);
    });
  }
};

/// Vectors for the floats, and the C library for complex numbers.
template <class Function>
constexpr Loops inexact_loops(auto formula) {
  return custom_loops<kFloats, OverVectors<Function, 1>>(formula) + loops<kComplex>(formula);
}

constexpr auto kIntegerPower = LAMINA_FORMULA(T, (T x, T y), integer_power(x, y));

constexpr Row kRows[] = {
    {.name = "power",
     .description = "Each element of x1 raised to that of x2, which for integers is not negative.",
     .loops = custom_loops<kSigned, SignedPower>(kIntegerPower) +
              custom_loops<kUnsigned, UnsignedPower>(kIntegerPower) +
              custom_loops<kFloats, OverVectors<VectorPow, 2>>(
                  LAMINA_FORMULA(T, (T x, T y), y == 2 ? x * x : pow(x, y))) +
              loops<kComplex>(LAMINA_FORMULA(T, (T x, T y), pow(x, y))),
     .nanoseconds = 4,
     .aliases = {"pow"}},
    {.name = "sqrt",
     .description = "The square root of each element.",
     .loops = loops<(kFloats | kComplex)>(LAMINA_FORMULA(T, (T x), sqrt(x))),
     .nanoseconds = 0.6F},
    {.name = "exp",
     .description = "The exponential of each element.",
     .loops = inexact_loops<VectorExp>(LAMINA_FORMULA(T, (T x), exp(x))),
     .nanoseconds = 0.7F},
    {.name = "log",
     .description = "The natural logarithm of each element.",
     .loops = inexact_loops<VectorLog>(LAMINA_FORMULA(T, (T x), log(x))),
     .nanoseconds = 1},
    {.name = "sin",
     .description = "The sine of each element, in radians.",
     .loops = inexact_loops<VectorSin>(LAMINA_FORMULA(T, (T x), sin(x))),
     .nanoseconds = 1.3F},
};

}  // namespace
}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void lamina::add_math(Table& table) { add_rows(table, "math", LAMINA_PER_TARGET(kRows)); }
#endif

// The table's rows for powers and elementary functions.
#include <math.h>

#include <bit>
#include <cmath>

#include "lamina/support/guard.hpp"
#include "ops/define_row.hpp"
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

/// Squares, square roots and reciprocals are common. Their own operations are both faster and
/// correctly rounded.
struct VectorPow {
  template <class V>
  static HWY_INLINE V of(V x, V y) {
    const auto squares = y == 2;
    if (!any_lane(~squares)) return x * x;
    const auto roots = y == 0.5F;
    if (!any_lane(~roots)) return root(x);
    const auto inverts = y == -1;
    if (!any_lane(~inverts)) return 1 / x;
    // SLEEF overflows a little too early.
    V result = SleefPow::of(x, y);
    result = corrected<powl>(result, magnitudes(result) == __builtin_inff(), x, y);
    if (!any_lane(squares | roots | inverts)) return result;
    return squares ? x * x : roots ? root(x) : inverts ? 1 / x : result;
  }

 private:
  /// As a power, that of -0 is 0 and that of -inf is inf.
  template <class V>
  static HWY_INLINE V root(V x) {
    V result = x == -__builtin_inff() ? -x : x + 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < sizeof x / sizeof x[0]; ++i) result[i] = std::sqrt(result[i]);
    return result;
  }
};

/// A block goes through the bits of its exponents together, with no branch for each element.
struct UnsignedPower {
  template <class T>
  static lam_error* run(void* /*context*/, void* const* tiles, int64_t count) {
    using Wide = std::common_type_t<T, unsigned>;  // in which products wrap
    constexpr int64_t kBlock = 256 / sizeof(T);
    if (const auto* y = static_cast<const T*>(tiles[1]); count >= 16 && are_all_equal(y, count)) {
      return run_with_one<T, Wide>(tiles, y[0], count);
    }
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

 private:
  template <class T, class Wide>
  static lam_error* run_with_one(void* const* tiles, T exponent, int64_t count) {
    constexpr int64_t kBlock = 2048 / sizeof(T);
    for (int64_t done = 0; done < count; done += kBlock) {
      const int64_t size = std::min(kBlock, count - done);
      const T* const bases = static_cast<const T*>(tiles[0]) + done;
      T results[kBlock];
      exponent == 0 ? std::fill_n(results, size, 1) : std::copy_n(bases, size, results);
      for (int bit = static_cast<int>(std::bit_width(exponent)) - 2; bit >= 0; --bit) {
        for (T& result : std::span(results, size)) result = static_cast<T>(Wide{result} * result);
        if ((exponent >> bit & 1) == 0) continue;
        for (int64_t i = 0; i < size; ++i) results[i] = static_cast<T>(Wide{results[i]} * bases[i]);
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

constexpr Row kPower[] = {
    {.name = "power",
     .description = "Each element of x1 raised to that of x2, which for integers is not negative.",
     .loops = custom_loops<kSigned, SignedPower>(kIntegerPower) +
              custom_loops<kUnsigned, UnsignedPower>(kIntegerPower) +
              custom_loops<kFloats, OverVectors<VectorPow, 2>>(
                  LAMINA_FORMULA(T, (T x, T y), y == 2 ? x * x : pow(x, y))) +
              loops<kComplex>(LAMINA_FORMULA(T, (T x, T y), pow(x, y))),
     .nanoseconds = 4},
};

constexpr Row kRows[] = {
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
namespace lamina {
namespace {

/// Whether the arguments of `power` are an array and a 2 that leaves its type as it is.
bool asks_for_square(std::span<const lam_value> arguments) {
  const lam_array* const x = arguments.size() == 2 ? lone_array(arguments.first(1)) : nullptr;
  if (x == nullptr) return false;
  const Tag tag = lam_type_tag(lam_array_dtype(x));
  const lam_value& exponent = arguments[1];
  return exponent.kind == LAM_VALUE_INT
             ? exponent.integer == 2 && tag != LAM_TAG_BOOL
             : exponent.kind == LAM_VALUE_FLOAT && exponent.real == 2 && is_float(tag);
}

}  // namespace

void add_math(Table& table) {
  Definition power = define_row("math", LAMINA_PER_TARGET(kPower));
  power.directly = [usual = power.directly, square = table.find("square").directly](auto given) {
    return asks_for_square(given) ? square(given.first(1)) : usual(given);
  };
  table.add(std::move(power));
  table.alias("pow", "power");
  add_rows(table, "math", LAMINA_PER_TARGET(kRows));
}

}  // namespace lamina
#endif

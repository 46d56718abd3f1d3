#include <limits>

#include "lamina/support/simd.hpp"
#include "reduce/fold.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reduce/folds.cpp"
#include <hwy/foreach_target.h>

#include "reduce/folds-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {
namespace {

// `x != x` keeps a NaN, and compiles to nothing for integers. `of_ordered` is for operands without.
struct Min {
  static constexpr auto kOperation = backend::Fold::kMin;
  template <class T, class Limits = std::numeric_limits<T>>
  static constexpr T kIdentity = Limits::has_infinity ? Limits::infinity() : Limits::max();
  template <class V>
  static HWY_INLINE V of_ordered(V x, V y) {
    return x < y ? x : y;
  }
  template <class V>
  static HWY_INLINE V of(V x, V y) {
    const V less = of_ordered(x, y);
    return x != x ? x : less;  // NOLINT(misc-redundant-expression)
  }
};

struct Max {
  static constexpr auto kOperation = backend::Fold::kMax;
  template <class T, class Limits = std::numeric_limits<T>>
  static constexpr T kIdentity = Limits::has_infinity ? -Limits::infinity() : Limits::min();
  template <class V>
  static HWY_INLINE V of_ordered(V x, V y) {
    return x > y ? x : y;
  }
  template <class V>
  static HWY_INLINE V of(V x, V y) {
    const V greater = of_ordered(x, y);
    return x != x ? x : greater;  // NOLINT(misc-redundant-expression)
  }
};

struct Product {
  static constexpr auto kOperation = backend::Fold::kProduct;
  template <class T>
  static constexpr T kIdentity = 1;
  template <class V>
  static HWY_INLINE V of(V x, V y) {
    return x * y;
  }
};

struct And {
  static constexpr auto kOperation = backend::Fold::kAnd;
  template <class T>
  static constexpr T kIdentity = ~T{0};
  template <class V>
  static HWY_INLINE V of(V x, V y) {
    return x & y;
  }
};

struct Or {
  static constexpr auto kOperation = backend::Fold::kOr;
  template <class T>
  static constexpr T kIdentity = 0;
  template <class V>
  static HWY_INLINE V of(V x, V y) {
    return x | y;
  }
};

struct Xor {
  static constexpr auto kOperation = backend::Fold::kXor;
  template <class T>
  static constexpr T kIdentity = 0;
  template <class V>
  static HWY_INLINE V of(V x, V y) {
    return x ^ y;
  }
};

constexpr Tags kWidest = only(LAM_TAG_INT64) | only(LAM_TAG_UINT64);
constexpr Tags kSummed = kWidest | kFloats | kComplex;
constexpr Folds kSums = folds<kSummed, Sum, true>();
constexpr Folds kMinima = folds<kReals, Min>();
constexpr Folds kMaxima = folds<kReals, Max>();
constexpr Folds kProducts = folds<kWidest, Product, true>();
constexpr Folds kAnds = folds<kWidest, And, true>();
constexpr Folds kOrs = folds<kWidest, Or, true>();
constexpr Folds kXors = folds<kWidest, Xor, true>();

}  // namespace
}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina {

const Folds& sum_folds() noexcept { return LAMINA_PER_TARGET(kSums).current(); }
const Folds& min_folds() noexcept { return LAMINA_PER_TARGET(kMinima).current(); }
const Folds& max_folds() noexcept { return LAMINA_PER_TARGET(kMaxima).current(); }
const Folds& product_folds() noexcept { return LAMINA_PER_TARGET(kProducts).current(); }
const Folds& and_folds() noexcept { return LAMINA_PER_TARGET(kAnds).current(); }
const Folds& or_folds() noexcept { return LAMINA_PER_TARGET(kOrs).current(); }
const Folds& xor_folds() noexcept { return LAMINA_PER_TARGET(kXors).current(); }

}  // namespace lamina
#endif

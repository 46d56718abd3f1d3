// Dense casts and range checks. Most are plain loops without branches, for the compiler to
// vectorise. Pairs of types that differ only in how they read the same bits share a loop.
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "lamina/support/half.hpp"
#include "runtime/loops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cast_loops.cpp"
#include <hwy/foreach_target.h>  // before highway.h
#include <hwy/highway.h>

#include "lamina/support/truths-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;  // NOLINT(misc-unused-alias-decls): used for each target

template <class To, class From, auto Convert>
void each(std::byte* __restrict to, const std::byte* __restrict from, int64_t count) {
  for (int64_t i = 0; i < count; ++i) store<To>(to, i, Convert(load<From>(from, i)));
}

template <class To, class From>
HWY_INLINE To plain(From value) {
  return static_cast<To>(value);
}

template <class To, class From>
HWY_INLINE To truth(From value) {
  return value != 0 ? To{1} : To{0};
}

template <class From>
void truths(std::byte* __restrict to, const std::byte* __restrict from, int64_t count) {
  write_truths<From>(reinterpret_cast<uint8_t*>(to), count,
                     [from](int64_t i) HWY_ATTR { return load<From>(from, i) != 0; });
}

/// The two halves become doubles exactly, by being set into a mantissa, so only their sum rounds.
template <class From>
HWY_INLINE double double_from_halves(From value) {
  constexpr uint64_t kSignFlip = std::is_signed_v<From> ? 0x8000'0000 : 0;
  constexpr double kBias = 0x1p84 + 0x1p52 + (std::is_signed_v<From> ? 0x1p63 : 0);
  const auto bits = static_cast<uint64_t>(value);
  const uint64_t high = bits >> 32 ^ (std::bit_cast<uint64_t>(0x1p84) | kSignFlip);
  const uint64_t low = (bits & 0xFFFF'FFFF) | std::bit_cast<uint64_t>(0x1p52);
  return (std::bit_cast<double>(high) - kBias) + std::bit_cast<double>(low);
}

template <class To, class From>
HWY_INLINE To saturated(From value) {
  using Limits = std::numeric_limits<To>;
  constexpr auto kLeast = static_cast<From>(Limits::min());
  constexpr auto kMost = static_cast<From>(Limits::max());
  value = value == value ? value : 0;  // NOLINT(misc-redundant-expression)
  value = value > kLeast ? value : kLeast;
  if constexpr (Limits::digits <= std::numeric_limits<From>::digits) {
    return static_cast<To>(value < kMost ? value : kMost);
  } else {  // kMost was rounded up, out of range
    return value < kMost ? static_cast<To>(value) : Limits::max();
  }
}

template <class T>
HWY_INLINE T reversed(T value) {
  if constexpr (sizeof(T) == 2) return __builtin_bswap16(value);
  if constexpr (sizeof(T) == 4) return __builtin_bswap32(value);
  if constexpr (sizeof(T) == 8) return __builtin_bswap64(value);
}

template <class T>
void add_zero_parts(std::byte* __restrict to, const std::byte* __restrict from, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    store<T>(to, 2 * i, load<T>(from, i));
    store<T>(to, 2 * i + 1, 0);
  }
}

void widen_float16(std::byte* to, const std::byte* from, int64_t count) {
  int64_t i = 0;
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  const hn::ScalableTag<float> wide;
  const hn::Rebind<hwy::float16_t, decltype(wide)> narrow;
  const auto lanes = static_cast<int64_t>(hn::Lanes(wide));
  for (; i + lanes <= count; i += lanes) {
    const auto halves = hn::LoadU(narrow, reinterpret_cast<const hwy::float16_t*>(from + 2 * i));
    hn::StoreU(hn::PromoteTo(wide, halves), wide, reinterpret_cast<float*>(to + 4 * i));
  }
#endif
  for (; i < count; ++i) store(to, i, float_from_float16(load<uint16_t>(from, i)));
}

void narrow_to_float16(std::byte* to, const std::byte* from, int64_t count) {
  int64_t i = 0;
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  const hn::ScalableTag<float> wide;
  const hn::Rebind<hwy::float16_t, decltype(wide)> narrow;
  const auto lanes = static_cast<int64_t>(hn::Lanes(wide));
  for (; i + lanes <= count; i += lanes) {
    const auto floats = hn::LoadU(wide, reinterpret_cast<const float*>(from + 4 * i));
    hn::StoreU(hn::DemoteTo(narrow, floats), narrow, reinterpret_cast<hwy::float16_t*>(to + 2 * i));
  }
#endif
  for (; i < count; ++i) store(to, i, float16_from_float(load<float>(from, i)));
}

void double_to_float16(std::byte* to, const std::byte* from, int64_t count) {
  constexpr int64_t kPiece = 256;
  alignas(64) std::byte floats[kPiece * 4];
  for (int64_t i = 0; i < count; i += kPiece) {
    const int64_t piece = HWY_MIN(kPiece, count - i);
    each<float, double, float_rounded_to_odd>(floats, from + 8 * i, piece);
    narrow_to_float16(to + 2 * i, floats, piece);
  }
}

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
/// Highway's conversions saturate in fewer steps than the compiler finds.
template <class From>
void float_to_int32(std::byte* to, const std::byte* from, int64_t count) {
  const hn::ScalableTag<From> floats;
  const hn::Rebind<int32_t, decltype(floats)> integers;
  const auto lanes = static_cast<int64_t>(hn::Lanes(floats));
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto given = hn::LoadU(floats, reinterpret_cast<const From*>(from + i * sizeof(From)));
    const auto numbers = hn::IfThenZeroElse(hn::IsNaN(given), given);
    auto* const results = reinterpret_cast<int32_t*>(to + 4 * i);
    if constexpr (sizeof(From) == 4) {
      hn::StoreU(hn::ConvertTo(integers, numbers), integers, results);
    } else {
      hn::StoreU(hn::DemoteTo(integers, numbers), integers, results);
    }
  }
  for (; i < count; ++i) store(to, i, saturated<int32_t>(load<From>(from, i)));
}
#endif

/// Integers of either sign have the bits of the unsigned type.
template <class T>
using Bits = typename std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool>,
                                         std::make_unsigned<T>, std::type_identity<T>>::type;

template <class To, class From>
constexpr Cast cast_loop() {
  constexpr bool kIntegers = std::is_integral_v<To> && std::is_integral_v<From>;
  if constexpr (std::is_same_v<To, bool> && sizeof(From) >= 4) {
    return truths<Bits<From>>;
  } else if constexpr (std::is_same_v<To, bool> || std::is_same_v<From, bool>) {
    using T = std::conditional_t<std::is_same_v<To, bool>, uint8_t, Bits<To>>;
    using F = std::conditional_t<std::is_same_v<From, bool>, uint8_t, Bits<From>>;
    return each<T, F, truth<T, F>>;
  } else if constexpr (std::is_same_v<Bits<To>, Bits<From>>) {
    return nullptr;
  } else if constexpr (kIntegers) {
    using F = std::conditional_t<(sizeof(To) < sizeof(From)), Bits<From>, From>;
    return each<Bits<To>, F, plain<Bits<To>, F>>;
  } else if constexpr (std::is_integral_v<To>) {
    return each<To, From, saturated<To, From>>;
  } else if constexpr (HWY_TARGET == HWY_AVX2 && std::is_same_v<To, double> && sizeof(From) == 8) {
    return each<To, From, double_from_halves<From>>;
  } else {
    return each<To, From, plain<To, From>>;
  }
}

template <int32_t Tag, class T>
struct Real {
  static constexpr int32_t kTag = Tag;
  using Type = T;
};

template <class To, class... From>
constexpr void add_casts_to(CastLoops& loops) {
  ((loops.cast[To::kTag][From::kTag] = cast_loop<typename To::Type, typename From::Type>()), ...);
}

template <class... Reals>
constexpr void add_casts(CastLoops& loops) {
  (add_casts_to<Reals, Reals...>(loops), ...);
}

/// Almost always nothing is unfit, so the first pass has no exit and vectorises.
template <class T, class Unfit>
HWY_INLINE int64_t find_first(const std::byte* values, int64_t count, Unfit unfit) {
  uint64_t any = 0;
  for (int64_t i = 0; i < count; ++i) any |= unfit(load<T>(values, i)) ? uint64_t{1} : 0;
  if (any == 0) return -1;
  int64_t position = 0;
  while (position < count - 1 && !unfit(load<T>(values, position))) ++position;
  return position;
}

int64_t find_outside(const std::byte* integers, int64_t count, uint64_t least, uint64_t span) {
  return find_first<uint64_t>(integers, count,
                              [=](uint64_t value) HWY_ATTR { return value - least > span; });
}

int64_t find_inexact(const std::byte* doubles, int64_t count, double least, double end) {
  return find_first<double>(doubles, count, [=](double value) HWY_ATTR {
    return value < least || value >= end || std::trunc(value) != value;
  });
}

int64_t find_huge(const std::byte* doubles, int64_t count, double limit) {
  return find_first<double>(doubles, count, [=](double value) HWY_ATTR {
    return std::abs(value) >= limit && std::abs(value) <= std::numeric_limits<double>::max();
  });
}

constexpr CastLoops make_cast_loops() {
  CastLoops loops = {
      .cast = {},
      .swap = {nullptr, each<uint16_t, uint16_t, reversed<uint16_t>>,
               each<uint32_t, uint32_t, reversed<uint32_t>>,
               each<uint64_t, uint64_t, reversed<uint64_t>>},
      .add_zero_parts = {nullptr, add_zero_parts<uint16_t>, add_zero_parts<uint32_t>,
                         add_zero_parts<uint64_t>},
      .find_outside = find_outside,
      .find_inexact = find_inexact,
      .find_huge = find_huge,
  };
  add_casts<Real<LAM_TAG_BOOL, bool>, Real<LAM_TAG_INT8, int8_t>, Real<LAM_TAG_INT16, int16_t>,
            Real<LAM_TAG_INT32, int32_t>, Real<LAM_TAG_INT64, int64_t>,
            Real<LAM_TAG_UINT8, uint8_t>, Real<LAM_TAG_UINT16, uint16_t>,
            Real<LAM_TAG_UINT32, uint32_t>, Real<LAM_TAG_UINT64, uint64_t>,
            Real<LAM_TAG_FLOAT32, float>, Real<LAM_TAG_FLOAT64, double>>(loops);
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  loops.cast[LAM_TAG_INT32][LAM_TAG_FLOAT32] = float_to_int32<float>;
  loops.cast[LAM_TAG_INT32][LAM_TAG_FLOAT64] = float_to_int32<double>;
#endif
  loops.cast[LAM_TAG_FLOAT32][LAM_TAG_BFLOAT16] = each<float, uint16_t, float_from_bfloat16>;
  loops.cast[LAM_TAG_BFLOAT16][LAM_TAG_FLOAT32] = each<uint16_t, float, bfloat16_from_float>;
  loops.cast[LAM_TAG_FLOAT32][LAM_TAG_FLOAT16] = widen_float16;
  loops.cast[LAM_TAG_FLOAT16][LAM_TAG_FLOAT32] = narrow_to_float16;
  loops.cast[LAM_TAG_FLOAT16][LAM_TAG_FLOAT64] = double_to_float16;
  return loops;
}

constexpr CastLoops kCastLoops = make_cast_loops();

}  // namespace
}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina {
constinit const PerTarget<const CastLoops> kCastTargets = LAMINA_PER_TARGET(kCastLoops);
}  // namespace lamina
#endif

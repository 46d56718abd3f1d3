#include "engine/mixed.hpp"

#include <array>
#include <optional>
#include <utility>

#include "lamina/support/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/mixed.cpp"
#include <hwy/foreach_target.h>

#include "ops/ordered-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {
namespace {

using Source = MixedLoop::Source;

/// Reads as many numbers as a V has, which is a vector of T, or just a T.
template <class T, class V, class Lanes = std::make_index_sequence<sizeof(V) / sizeof(T)>>
struct Reader;

template <class T, class V, size_t... Lane>
struct Reader<T, V, std::index_sequence<Lane...>> {
  static constexpr int64_t kLanes = sizeof...(Lane);
  static constexpr int64_t kLast = (kLanes - 1) * sizeof(T);

  static HWY_INLINE V apart(const std::byte* from, int64_t stride) {
    return V{load<T>(from + int64_t{Lane} * stride)...};
  }
  static HWY_INLINE V reversed(const std::byte* from) {
    const V lanes = load<V>(from - kLast);
    if constexpr (kLanes == 1) {
      return lanes;
    } else {
      return __builtin_shufflevector(lanes, lanes, (kLanes - 1 - Lane)...);
    }
  }
  /// The second load ends with the last number, past which there may be nothing.
  static HWY_INLINE V every_other(const std::byte* from) {
    if constexpr (kLanes == 1) {
      return load<V>(from);
    } else {
      return __builtin_shufflevector(load<V>(from), load<V>(from + kLast),
                                     (2 * Lane + (2 * Lane >= kLanes ? 1 : 0))...);
    }
  }
  template <class From>
  static HWY_INLINE V converted(const std::byte* from) {
    if constexpr (sizeof(From) < 4 && kLanes > 1) {  // processors convert no narrower integers
      const Vector<int32_t, 4 * kLanes> wide{load<From>(from + Lane * sizeof(From))...};
      return __builtin_convertvector(wide, V);
    } else {
      return V{static_cast<T>(load<From>(from + Lane * sizeof(From)))...};
    }
  }
};

/// `Count` of such V.
template <class T, class V, int64_t Count>
struct Held {
  using Read = Reader<T, V>;
  static constexpr int64_t kElements = Count * Read::kLanes;

  /// Does whole blocks from `start` on, and returns where they end.
  static int64_t run(Arithmetic arithmetic, Source left, Source right, std::byte* results,
                     int64_t start, int64_t count) {
    for (; start + kElements <= count; start += kElements) {
      Held x = read(left, start);
      x.combine(arithmetic, read(right, start));
      LAMINA_UNROLLED
      for (int64_t i = 0; i < Count; ++i) {
        const V result = x.values[i];
        store(results + (start + i * Read::kLanes) * sizeof(T), result);
      }
    }
    return start;
  }

  /// The same where one operand is dense, and so needs no registers of its own.
  static int64_t run_beside_dense(Arithmetic arithmetic, Source source, const std::byte* dense,
                                  bool is_dense_first, std::byte* results, int64_t count) {
    const int which = 2 * static_cast<int>(arithmetic) + (is_dense_first ? 1 : 0);
    int64_t start = 0;
    for (; start + kElements <= count; start += kElements) {
      const Held held = read(source, start);
      switch (which) {
#define LAMINA_CASE(arithmetic, is_first, ...)                       \
  case 2 * static_cast<int>(Arithmetic::arithmetic) + (is_first):    \
    LAMINA_UNROLLED                                                  \
    for (int64_t i = 0; i < Count; ++i) {                            \
      const int64_t at = (start + i * Read::kLanes) * sizeof(T);     \
      const V x = (is_first) ? load<V>(dense + at) : held.values[i]; \
      const V y = (is_first) ? held.values[i] : load<V>(dense + at); \
      store(results + at, V(__VA_ARGS__));                           \
    }                                                                \
    break
#define LAMINA_CASES(arithmetic, ...)      \
  LAMINA_CASE(arithmetic, 0, __VA_ARGS__); \
  LAMINA_CASE(arithmetic, 1, __VA_ARGS__)
        LAMINA_CASES(kAdd, OrderedSum::of(x, y));
        LAMINA_CASES(kSubtract, x - y);
        LAMINA_CASES(kMultiply, OrderedProduct::of(x, y));
        LAMINA_CASES(kDivide, x / y);
#undef LAMINA_CASES
#undef LAMINA_CASE
        default: __builtin_unreachable();
      }
    }
    return start;
  }

  static HWY_INLINE Held read(const Source& source, int64_t start) {
    constexpr int64_t kSize = sizeof(T);
    const std::byte* const first = source.data + start * source.stride;
    Held held;
    switch (source.reading) {
#define LAMINA_CASE(reading, stride, ...)                                \
  case MixedLoop::reading:                                               \
    LAMINA_UNROLLED                                                      \
    for (int64_t i = 0; i < Count; ++i) {                                \
      const std::byte* const from = first + i * Read::kLanes * (stride); \
      held.values[i] = __VA_ARGS__;                                      \
    }                                                                    \
    return held
#define LAMINA_CONVERTED(reading, From) \
  LAMINA_CASE(reading, int64_t{sizeof(From)}, Read::template converted<From>(from))
      LAMINA_CASE(kDense, kSize, load<V>(from));
      LAMINA_CASE(kConstant, 0, Read::apart(from, 0));
      LAMINA_CASE(kReversed, -kSize, Read::reversed(from));
      LAMINA_CASE(kEveryOther, 2 * kSize, Read::every_other(from));
      LAMINA_CASE(kApart, source.stride, Read::apart(from, source.stride));
      LAMINA_CONVERTED(kFromInt8, int8_t);
      LAMINA_CONVERTED(kFromUint8, uint8_t);
      LAMINA_CONVERTED(kFromInt16, int16_t);
      LAMINA_CONVERTED(kFromUint16, uint16_t);
      LAMINA_CONVERTED(kFromInt32, int32_t);
      LAMINA_CONVERTED(kFromInt64, int64_t);
      LAMINA_CONVERTED(kFromFloat32, float);
#undef LAMINA_CONVERTED
#undef LAMINA_CASE
    }
    __builtin_unreachable();
  }

  HWY_INLINE void combine(Arithmetic arithmetic, const Held& other) {
    switch (arithmetic) {
#define LAMINA_CASE(arithmetic, ...)      \
  case Arithmetic::arithmetic:            \
    LAMINA_UNROLLED                       \
    for (int64_t i = 0; i < Count; ++i) { \
      const V x = values[i];              \
      const V y = other.values[i];        \
      values[i] = __VA_ARGS__;            \
    }                                     \
    return
      LAMINA_CASE(kAdd, OrderedSum::of(x, y));
      LAMINA_CASE(kSubtract, x - y);
      LAMINA_CASE(kMultiply, OrderedProduct::of(x, y));
      LAMINA_CASE(kDivide, x / y);
#undef LAMINA_CASE
      default: __builtin_unreachable();
    }
  }

  V values[Count];
};

template <class T>
void run_mixed(Arithmetic arithmetic, Source left, Source right, std::byte* results,
               int64_t count) {
  const bool is_left_dense = left.reading == MixedLoop::kDense;
  int64_t done = is_left_dense || right.reading == MixedLoop::kDense
                     ? Held<T, Vector<T>, 8>::run_beside_dense(
                           arithmetic, is_left_dense ? right : left,
                           (is_left_dense ? left : right).data, is_left_dense, results, count)
                     : Held<T, Vector<T>, 6>::run(arithmetic, left, right, results, 0, count);
  if (done < count)
    done = Held<T, Vector<T>, 1>::run(arithmetic, left, right, results, done, count);
  if (done < count) Held<T, T, 1>::run(arithmetic, left, right, results, done, count);
}

}  // namespace

constexpr std::array<MixedLoop::Run, 2> kMixedLoops{run_mixed<float>, run_mixed<double>};

}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina {
namespace {

std::optional<MixedLoop::Reading> reading_of(const Line& line, const lam_type* type) {
  const int64_t size = size_of(line.tag);
  if (line.type == type) {
    return line.stride == size       ? MixedLoop::kDense
           : line.stride == 0        ? MixedLoop::kConstant
           : line.stride == -size    ? MixedLoop::kReversed
           : line.stride == 2 * size ? MixedLoop::kEveryOther
                                     : MixedLoop::kApart;
  }
  if (line.stride != size || line.type != number_type(line.tag)) return std::nullopt;
  switch (line.tag) {
    case LAM_TAG_INT8: return MixedLoop::kFromInt8;
    case LAM_TAG_UINT8: return MixedLoop::kFromUint8;
    case LAM_TAG_INT16: return MixedLoop::kFromInt16;
    case LAM_TAG_UINT16: return MixedLoop::kFromUint16;
    case LAM_TAG_INT32: return MixedLoop::kFromInt32;
    case LAM_TAG_INT64: return MixedLoop::kFromInt64;
    case LAM_TAG_FLOAT32: return MixedLoop::kFromFloat32;
    default: return std::nullopt;
  }
}

}  // namespace

bool MixedLoop::take(const Kernel& kernel, const Line& left, const Line& right) {
  static constexpr auto kTargets = LAMINA_PER_TARGET(kMixedLoops);
  if (kernel.arithmetic < Arithmetic::kAdd) return false;
  const lam_type* const type = kernel.types[0];
  const auto of_left = reading_of(left, type);
  const auto of_right = reading_of(right, type);
  if (!of_left || !of_right) return false;
  run_ = kTargets.current()[lam_type_tag(type) == LAM_TAG_FLOAT64 ? 1 : 0];
  arithmetic_ = kernel.arithmetic;
  left_ = {left.data, left.stride, *of_left};
  right_ = {right.data, right.stride, *of_right};
  return true;
}

}  // namespace lamina
#endif

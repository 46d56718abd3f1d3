#include "reduce/sum_loops.hpp"

#include <cstring>

#include "lamina/support/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reduce/sum_loops.cpp"
#include <hwy/foreach_target.h>

#include "reduce/folds-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {
namespace {

template <Summand Which>
struct Formula {
  template <class V>
  static HWY_INLINE V of(V x, V y) {
    if constexpr (Which == Summand::kNone) return x;
    if constexpr (Which == Summand::kAbs) return magnitude(x);
    if constexpr (Which == Summand::kSquare) return x * x;
    if constexpr (Which == Summand::kProduct) return x * y;
    if constexpr (Which == Summand::kAbsDifference) return magnitude(x - y);
    if constexpr (Which == Summand::kSquaredDifference) return (x - y) * (x - y);
  }

  template <class V>
  static HWY_INLINE V magnitude(V x) {
    using Word = hwy::UnsignedFromSize<sizeof x[0]>;
    return __builtin_bit_cast(V, __builtin_bit_cast(Vector<Word>, x) & (~Word{0} >> 1));
  }
};

/// For rows of so many bytes that all meet one other, as a query does. A local copy of that stays
/// in the registers.
template <class T, Summand Which, int64_t Bytes>
HWY_NOINLINE void sum_rows_with_one(std::byte* results, const DenseRows& rows, const std::byte* one,
                                    bool far) {
  Vector<T> held[Bytes / kVectorBytes];
  std::memcpy(held, one, Bytes);
  const Cursor<2, Formula<Which>> from{reinterpret_cast<const std::byte*>(held), rows.data};
  Folder<Sum, T, 1>::equal_rows(results, from, {0, rows.stride}, Bytes / sizeof(T), rows.count,
                                far);
}

template <class T, Summand Which>
void sum_rows(std::byte* results, const DenseRows& x, const DenseRows& y, int64_t length,
              bool far) {
  using Sums = Folder<Sum, T, 1>;
  if constexpr (Which < Summand::kProduct) {
    Sums::equal_rows(results, Cursor<1, Formula<Which>>{x.data}, {x.stride}, length, x.count, far);
  } else {
    if (x.stride == 0 || y.stride == 0) {
      const DenseRows rows = x.stride == 0 ? DenseRows{y.data, y.stride, x.count} : x;
      const std::byte* const one = x.stride == 0 ? x.data : y.data;
      switch (length * sizeof(T)) {
        case 64: return sum_rows_with_one<T, Which, 64>(results, rows, one, far);
        case 128: return sum_rows_with_one<T, Which, 128>(results, rows, one, far);
        case 256: return sum_rows_with_one<T, Which, 256>(results, rows, one, far);
        default: break;
      }
    }
    Sums::equal_rows(results, Cursor<2, Formula<Which>>{x.data, y.data}, {x.stride, y.stride},
                     length, x.count, far);
  }
}

/// In the order of the summands.
template <class T>
constexpr std::array<RowSumLoop, 6> kSumsOf{
    sum_rows<T, Summand::kNone>,          sum_rows<T, Summand::kAbs>,
    sum_rows<T, Summand::kSquare>,        sum_rows<T, Summand::kProduct>,
    sum_rows<T, Summand::kAbsDifference>, sum_rows<T, Summand::kSquaredDifference>};

constexpr std::array kRowSums{kSumsOf<float>, kSumsOf<double>};

}  // namespace
}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
lamina::RowSumLoop lamina::row_sum_loop(Summand summand, Tag tag) noexcept {
  static constexpr auto kTargets = LAMINA_PER_TARGET(kRowSums);
  return kTargets.current()[tag == LAM_TAG_FLOAT64 ? 1 : 0][static_cast<size_t>(summand)];
}
#endif

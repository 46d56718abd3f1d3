#include "linalg/tall.hpp"

#include <algorithm>
#include <array>

#include "lamina/support/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/tall.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

#include "linalg/panels-inl.hpp"

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128 || !HWY_NATIVE_FMA
namespace lamina::linalg::HWY_NAMESPACE {
constexpr std::array<TallProduct, 2> kTallProducts{};
}  // namespace lamina::linalg::HWY_NAMESPACE
#else
HWY_BEFORE_NAMESPACE();
namespace lamina::linalg::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int64_t kRows = kTallHeight;
static_assert(kTallWidth % kPanel<float> == 0);

/// Multiplies at most kRows rows with the first `Vectors` of each row of a panel.
template <class T, int64_t Vectors>
HWY_INLINE void multiply_block(const Matrix& a, const T* panel, const Matrix& c) {
  const hn::ScalableTag<T> d;
  const std::byte* rows[kRows];
  hn::Vec<decltype(d)> sums[kRows][Vectors];
  LAMINA_UNROLLED
  for (int64_t i = 0; i < kRows; ++i) {
    rows[i] = a.address(std::min(i, a.rows - 1), 0);
    for (auto& sum : sums[i]) sum = hn::Zero(d);
  }
  for (int64_t p = 0, at = 0; p < a.columns; ++p, at += a.column_stride, panel += kPanel<T>) {
    LAMINA_UNROLLED
    for (int64_t i = 0; i < kRows; ++i) {
      const auto left = hn::Set(d, load<T>(rows[i] + at));
      for (int64_t v = 0; v < Vectors; ++v) {
        sums[i][v] = hn::MulAdd(left, hn::LoadU(d, panel + v * kWide<T>), sums[i][v]);
      }
    }
  }
  const bool is_whole = c.rows == kRows && c.columns == Vectors * kWide<T>;
  T block[kRows][kPanel<T>];
  T* const to = is_whole ? &c.at<T>(0) : block[0];
  const int64_t stride = is_whole ? c.row_stride / int64_t{sizeof(T)} : kPanel<T>;
  LAMINA_UNROLLED
  for (int64_t i = 0; i < kRows; ++i) {
    for (int64_t v = 0; v < Vectors; ++v) hn::StoreU(sums[i][v], d, to + i * stride + v * kWide<T>);
  }
  for (int64_t j = 0; !is_whole && j < c.columns; ++j) {
    for (int64_t i = 0; i < c.rows; ++i) c.at<T>(i, j) = block[i][j];
  }
}

/// The processor does not foresee rows that are read side by side.
HWY_INLINE void prefetch_rows(const Matrix& rows, int64_t size) {
  for (int64_t i = 0; rows.column_stride == size && i < rows.rows; ++i) {
    for (int64_t at = 0; at < rows.columns * size; at += 64) {
      __builtin_prefetch(rows.address(i, 0) + at, 0, 2);
    }
  }
}

template <class T>
void multiply_tall(const Matrix& a, const Matrix& b, const Matrix& c, void* room) {
  pack_panels(static_cast<T*>(room), b.transposed());
  for (int64_t first = 0; first < a.rows; first += kRows) {
    const Matrix rows = a.some_rows(first, kRows);
    if (first + 2 * kRows <= a.rows) prefetch_rows(a.some_rows(first + kRows, kRows), sizeof(T));
    const T* panel = static_cast<const T*>(room);
    for (int64_t column = 0; column < c.columns; column += kPanel<T>) {
      const Matrix block = c.some_rows(first, kRows).some_columns(column, kPanel<T>);
      if (block.columns > kWide<T>) {
        multiply_block<T, 2>(rows, panel, block);
      } else {
        multiply_block<T, 1>(rows, panel, block);
      }
      panel += b.rows * kPanel<T>;
    }
  }
}

}  // namespace

constexpr std::array<TallProduct, 2> kTallProducts{multiply_tall<float>, multiply_tall<double>};

}  // namespace lamina::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
lamina::linalg::TallProduct lamina::linalg::tall_product(Tag tag) noexcept {
  static constexpr auto kTargets = LAMINA_PER_TARGET(kTallProducts);
  return is_float(tag) ? kTargets.current()[loop_position(tag)] : nullptr;
}
#endif

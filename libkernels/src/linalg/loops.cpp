#include "linalg/loops.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include "lamina/support/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/loops.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

#include "linalg/lanes-inl.hpp"
#include "linalg/panels-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::linalg::HWY_NAMESPACE {
namespace {

// ---- Dot products ----

template <class V, size_t... kLane>
HWY_INLINE V swap_neighbours(const V& x, std::index_sequence<kLane...>) {
  return __builtin_shufflevector(x, x, (kLane ^ 1)...);
}

template <class T>
struct EvenOdd {
  T even;
  T odd;
};

/// Adds the halves of a vector until two lanes are left.
template <class T, size_t kBytes, size_t... kLane>
HWY_INLINE EvenOdd<T> fold_halves(const Vector<T, kBytes>& x, std::index_sequence<kLane...>) {
  constexpr size_t kHalf = sizeof...(kLane);
  if constexpr (kHalf == 1) {
    return {x[0], x[1]};
  } else {
    return fold_halves<T, kBytes / 2>(
        __builtin_shufflevector(x, x, kLane...) + __builtin_shufflevector(x, x, (kLane + kHalf)...),
        std::make_index_sequence<kHalf / 2>());
  }
}

/// The sums of a[i] b[i], or of a[i] b[i ^ 1], over even and over odd i. As in reductions, they go
/// in lanes of 128 bytes on every target.
template <class T, bool kSwaps>
HWY_INLINE EvenOdd<T> sum_products(const T* a, const T* b, int64_t length) {
  constexpr int64_t kCount = 128 / kVectorBytes;
  EvenOdd<T> total{};
  int64_t i = 0;
  if (length >= kCount * kWide<T>) {
    Vector<T> sums[kCount] = {};
    for (; i + kCount * kWide<T> <= length; i += kCount * kWide<T>) {
      for (int64_t v = 0; v < kCount; ++v) {
        auto right = load<Vector<T>>(b + i + v * kWide<T>);
        if constexpr (kSwaps) right = swap_neighbours(right, std::make_index_sequence<kWide<T>>());
        sums[v] += load<Vector<T>>(a + i + v * kWide<T>) * right;
      }
    }
    for (int64_t half = kCount / 2; half > 0; half /= 2) {
      for (int64_t v = 0; v < half; ++v) sums[v] += sums[v + half];
    }
    total = fold_halves<T, kVectorBytes>(sums[0], std::make_index_sequence<kWide<T> / 2>());
  }
  for (; i + 1 < length; i += 2) {
    total.even += a[i] * b[i + kSwaps];
    total.odd += a[i + 1] * b[i + !kSwaps];
  }
  if (i < length) total.even += a[i] * b[i];
  return total;
}

template <class T, bool kHasParts>
void dots(const Matrix& a, const Matrix& b, const Matrix& c, int64_t count, bool conjugates) {
  const int64_t length = a.rows * (kHasParts ? 2 : 1);
  for (int64_t item = 0; item < count; ++item) {
    const T* const left = &a.later(item).at<T>(0);
    const T* const right = &b.later(item).at<T>(0);
    T* const result = &c.later(item).at<T>(0);
    const EvenOdd<T> like = sum_products<T, false>(left, right, length);
    result[0] = kHasParts && !conjugates ? like.even - like.odd : like.even + like.odd;
    if constexpr (kHasParts) {
      const EvenOdd<T> crossed = sum_products<T, true>(left, right, length);
      result[1] = conjugates ? crossed.even - crossed.odd : crossed.even + crossed.odd;
    }
  }
}

// ---- Pairs of rows, in the manner of a matrix product ----

/// A block of results that stays in registers: so many rows of two vectors.
constexpr int64_t kBlockRows = 4;
static_assert(kPairingWidth % kPanel<float> == 0);

template <Pairing kPairing, class T>
HWY_INLINE Vector<T> term(T left, const Vector<T>& right) {
  if constexpr (kPairing == Pairing::kProduct) {
    return left * right;
  } else if constexpr (kPairing == Pairing::kCityblock) {
    return magnitude<Vector<T>>(right - left);
  } else {
    return (right - left) * (right - left);
  }
}

/// Pairs at most kBlockRows rows with all the panels.
template <class T, Pairing kPairing>
void pair_block(Matrix a, const T* panels, Matrix c, bool adds) {
  const std::byte* rows[kBlockRows];
  for (int64_t i = 0; i < kBlockRows; ++i) rows[i] = a.address(std::min(i, a.rows - 1), 0);
  for (int64_t first = 0; first < c.columns; first += kPanel<T>) {
    Vector<T> sums[kBlockRows][2] = {};
    for (int64_t p = 0; p < a.columns; ++p, panels += kPanel<T>) {
      for (int64_t i = 0; i < kBlockRows; ++i) {
        const T left = load<T>(rows[i] + p * a.column_stride);
        sums[i][0] += term<kPairing>(left, load<Vector<T>>(panels));
        sums[i][1] += term<kPairing>(left, load<Vector<T>>(panels + kWide<T>));
      }
    }
    const Matrix to = c.some_columns(first, kPanel<T>);
    if (!adds && to.rows == kBlockRows && to.columns == kPanel<T> &&
        to.column_stride == sizeof(T)) {
      for (int64_t i = 0; i < kBlockRows; ++i) {
        store(to.address(i, 0), sums[i][0]);
        store(to.address(i, kWide<T>), sums[i][1]);
      }
      continue;
    }
    T block[kBlockRows][kPanel<T>];
    for (int64_t i = 0; i < kBlockRows; ++i) {
      store(block[i], sums[i][0]);
      store(block[i] + kWide<T>, sums[i][1]);
    }
    for (int64_t i = 0; i < to.rows; ++i) {
      for (int64_t j = 0; j < to.columns; ++j) {
        to.at<T>(i, j) = adds ? to.at<T>(i, j) + block[i][j] : block[i][j];
      }
    }
  }
}

/// Turns sums of squares into distances. For unit vectors, 1 - u·v is half of |u - v|², which has
/// no cancellation.
template <class T>
void finish(Pairing pairing, Matrix c) {
  if (c.column_stride != sizeof(T)) c = c.transposed();
  for (int64_t i = 0; i < c.rows; ++i) {
    T* const row = &c.at<T>(i);
    if (pairing == Pairing::kEuclidean) {
      for (int64_t j = 0; j < c.columns; ++j) row[j] = std::sqrt(row[j]);
    } else if (pairing == Pairing::kCosine) {
      for (int64_t j = 0; j < c.columns; ++j) row[j] = std::min(row[j] / 2, T{2});
    }
  }
}

template <class T>
void pair_rows(Pairing pairing, const Matrix& a, const Matrix& b, const Matrix& c, void* room) {
  T* const panels = static_cast<T*>(room);
  for (int64_t first = 0; first < a.columns; first += kPairingDepth) {
    pack_panels(panels, b.some_columns(first, kPairingDepth));
    for (int64_t i = 0; i < a.rows; i += kBlockRows) {
      const Matrix rows = a.some_rows(i, kBlockRows).some_columns(first, kPairingDepth);
      const Matrix to = c.some_rows(i, kBlockRows);
      if constexpr (std::is_integral_v<T>) {
        pair_block<T, Pairing::kProduct>(rows, panels, to, first > 0);
      } else if (pairing == Pairing::kCityblock) {
        pair_block<T, Pairing::kCityblock>(rows, panels, to, first > 0);
      } else {
        pair_block<T, Pairing::kSquaredEuclidean>(rows, panels, to, first > 0);
        if (first + kPairingDepth >= a.columns) finish<T>(pairing, to);
      }
    }
  }
}

// ---- Convolutions ----
//
// In both loops, row p of `x` meets row p of the filter, and `out` begins at element `first`. They
// add an element's terms in the same order.

/// Elements `first` to `last`, for which the whole width of the filter lies over `x`.
template <class T, int64_t kCount>
void convolve_inside(Matrix x, Matrix filter, T* out, int64_t first, int64_t last) {
  constexpr int64_t kBlock = kCount * kWide<T>;
  for (int64_t next = first; next < last; next += kBlock) {
    const int64_t start = std::min(next, last - kBlock);
    Vector<T> sums[kCount] = {};
    for (int64_t p = 0; p < filter.rows; ++p) {
      const T* const row = &x.at<T>(p) + start;
      for (int64_t q = 0; q < filter.columns; ++q) {
        const T weight = filter.at<T>(p, q);
        for (int64_t v = 0; v < kCount; ++v) {
          sums[v] += weight * load<Vector<T>>(row - q + v * kWide<T>);
        }
      }
    }
    for (int64_t v = 0; v < kCount; ++v) store(out + (start - first) + v * kWide<T>, sums[v]);
  }
}

/// Any elements. Terms outside `x` are left out, since zero times a weight need not be zero.
template <class T>
HWY_NOINLINE void convolve_edge(Matrix x, Matrix filter, T* HWY_RESTRICT out, int64_t first,
                                int64_t last) {
  if (last - first < kWide<T>) {
    for (int64_t j = first; j < last; ++j) {
      const int64_t least = std::max<int64_t>(j - x.columns + 1, 0);
      const int64_t end = std::min(j + 1, filter.columns);
      T sum = 0;
      for (int64_t p = 0; p < filter.rows; ++p) {
        for (int64_t q = least; q < end; ++q) sum += filter.at<T>(p, q) * x.at<T>(p, j - q);
      }
      out[j - first] = sum;
    }
    return;
  }
  std::fill_n(out, last - first, T{});
  const int64_t least = std::max<int64_t>(first - x.columns + 1, 0);
  for (int64_t p = 0; p < filter.rows; ++p) {
    const T* const row = &x.at<T>(p);
    for (int64_t q = least; q < std::min(last, filter.columns); ++q) {
      const T weight = filter.at<T>(p, q);
      const int64_t end = std::min(last, x.columns + q);
      for (int64_t j = std::max(first, q); j < end; ++j) out[j - first] += weight * row[j - q];
    }
  }
}

template <class T>
void convolve(const Matrix& x, const Matrix& filter, const Matrix& out, int64_t row,
              int64_t column) {
  const int64_t end = column + out.columns;
  int64_t first = std::clamp(filter.columns - 1, column, end);
  int64_t last = std::clamp(x.columns, first, end);
  if (last - first < kWide<T>) first = last = end;
  for (int64_t i = 0; i < out.rows; ++i, ++row) {
    const int64_t top = std::max<int64_t>(row - x.rows + 1, 0);
    const Matrix weights = filter.some_rows(top, row - top + 1);
    const Matrix rows{x.address(row - top, 0), weights.rows, x.columns, -x.row_stride, sizeof(T)};
    T* const to = &out.at<T>(i);
    convolve_edge(rows, weights, to, column, first);
    if (last - first >= 4 * kWide<T>) {
      convolve_inside<T, 4>(rows, weights, to + (first - column), first, last);
    } else {
      convolve_inside<T, 1>(rows, weights, to + (first - column), first, last);
    }
    convolve_edge(rows, weights, to + (last - column), last, end);
  }
}

template <class T>
constexpr SumLoops kReal{dots<T, false>, pair_rows<T>, convolve<T>};
template <class T>
constexpr SumLoops kComplexOf{dots<T, true>, nullptr, nullptr};

}  // namespace

constexpr SumLoops kSumLoops[] = {kReal<float>,       kReal<double>,   kComplexOf<float>,
                                  kComplexOf<double>, kReal<uint32_t>, kReal<uint64_t>};

}  // namespace lamina::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina::linalg {

const SumLoops& sum_loops(Tag tag) noexcept {
  static constexpr auto kTargets = LAMINA_PER_TARGET(kSumLoops);
  return kTargets.current()[loop_position(tag)];
}

}  // namespace lamina::linalg
#endif

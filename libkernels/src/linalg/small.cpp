// Most of these loops give each matrix one lane of every vector, so that a group of matrices goes
// through the scalar algorithm together, and a choice such as a pivot's becomes a blend.
#include "linalg/small.hpp"

#include <algorithm>
#include <bit>
#include <type_traits>
#include <utility>

#include "lamina/support/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/small.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

#include "linalg/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::linalg::HWY_NAMESPACE {
namespace {

/// The vectors that a loop works on at a time. They stay in the first cache, and the groups in them
/// are independent, so that one's divisions overlap another's.
constexpr int64_t kRoom = 2 * kSmall * kSmall;

// ---- Products ----

template <class V>
void multiply_lanes(const Matrix& a, const Matrix& b, const Matrix& c, int64_t count) {
  V room[3][kRoom / 2];
  const Groups<V> lefts{room[0], a.columns, a.rows * a.columns};
  const Groups<V> rights{room[1], b.columns, b.rows * b.columns};
  const Groups<V> products{room[2], c.columns, c.rows * c.columns};
  const int64_t most = kRoom / 2 / std::max({lefts.stride, rights.stride, products.stride});
  for (Stretch<V> stretch; stretch.advance(count, most);) {
    gather(lefts, a, stretch);
    gather(rights, b, stretch);
    for (int64_t group = 0; group < stretch.groups(); ++group) {
      const Groups<V> left = lefts.later(group);
      const Groups<V> right = rights.later(group);
      for (int64_t i = 0; i < c.rows; ++i) {
        for (int64_t j = 0; j < c.columns; ++j) {
          V sum = left[i][0] * right[0][j];
#pragma GCC unroll 1
          for (int64_t p = 1; p < a.columns; ++p) sum = sum + left[i][p] * right[p][j];
          products.later(group)[i][j] = sum;
        }
      }
    }
    scatter(c, products, stretch);
  }
}

/// N numbers in as few registers as hold them exactly.
template <class T, size_t N>
struct Row {
  static constexpr size_t kHead = std::min(std::bit_floor(N), kVectorBytes / sizeof(T));
  static constexpr bool kHasTail = N > kHead;
  struct Nothing {};

  std::conditional_t<kHead == 1, T, Vector<T, kHead * sizeof(T)>> head;
  std::conditional_t<kHasTail, Row<T, N - kHead>, Nothing> tail;

  HWY_INLINE void read(const std::byte* from, int64_t stride) {
    if (stride == sizeof(T)) {
      head = load<decltype(head)>(from);
    } else {
      read_apart(from, stride, std::make_index_sequence<kHead>());
    }
    if constexpr (kHasTail) tail.read(from + int64_t{kHead} * stride, stride);
  }
  template <size_t... kLane>
  HWY_INLINE void read_apart(const std::byte* from, int64_t stride, std::index_sequence<kLane...>) {
    head = decltype(head){load<T>(from + int64_t{kLane} * stride)...};
  }
  HWY_INLINE void write(std::byte* to) const {
    store(to, head);
    if constexpr (kHasTail) tail.write(to + sizeof head);
  }
  HWY_INLINE void set(T factor, const Row& other) {
    head = factor * other.head;
    if constexpr (kHasTail) tail.set(factor, other.tail);
  }
  HWY_INLINE void add(T factor, const Row& other) {
    head += factor * other.head;
    if constexpr (kHasTail) tail.add(factor, other.tail);
  }
};

/// A row of the product is a sum of the rows of `b`, which stay in registers unless `kDepth` is 0.
template <class T, size_t kColumns, size_t kDepth>
void combine_rows(Matrix a, Matrix b, Matrix c, int64_t count) {
  const int64_t depth = kDepth > 0 ? kDepth : b.rows;
  Row<T, kColumns> rows[kDepth > 0 ? kDepth : kSmall];
  for (; count > 0; --count, a.data += a.step, b.data += b.step, c.data += c.step) {
    rows[0].read(b.data, b.column_stride);
    for (int64_t p = 1; p < depth; ++p) rows[p].read(b.address(p, 0), b.column_stride);
    for (int64_t i = 0; i < a.rows; ++i) {
      Row<T, kColumns> sum;
      sum.set(a.at<T>(i, 0), rows[0]);
      for (int64_t p = 1; p < depth; ++p) sum.add(a.at<T>(i, p), rows[p]);
      sum.write(c.address(i, 0));
    }
  }
}

template <class T>
void multiply_rows(const Matrix& a, const Matrix& b, const Matrix& c, int64_t count) {
  using Loop = void (*)(Matrix, Matrix, Matrix, int64_t);
  static constexpr Loop kSquare[] = {combine_rows<T, 1, 1>, combine_rows<T, 2, 2>,
                                     combine_rows<T, 3, 3>, combine_rows<T, 4, 4>};
  static constexpr Loop kColumn[kSmall] = {
      combine_rows<T, 1, 1>, combine_rows<T, 1, 2>, combine_rows<T, 1, 3>, combine_rows<T, 1, 4>,
      combine_rows<T, 1, 5>, combine_rows<T, 1, 6>, combine_rows<T, 1, 7>, combine_rows<T, 1, 8>};
  static constexpr Loop kAny[kSmall - 1] = {
      combine_rows<T, 2, 0>, combine_rows<T, 3, 0>, combine_rows<T, 4, 0>, combine_rows<T, 5, 0>,
      combine_rows<T, 6, 0>, combine_rows<T, 7, 0>, combine_rows<T, 8, 0>};
  if (b.columns == 1) return kColumn[b.rows - 1](a, b, c, count);
  const bool is_unrolled = b.rows == b.columns && b.rows <= std::ssize(kSquare);
  (is_unrolled ? kSquare[b.columns - 1] : kAny[b.columns - 2])(a, b, c, count);
}

// ---- Gaussian elimination ----

/// Makes the first n columns upper triangular, with partial pivoting. If `kKeepsDeterminant`, each
/// exchange negates a row, and a zero pivot leaves the rest as it is.
template <bool kKeepsDeterminant, class V>
HWY_INLINE void triangulate(Groups<V> m, int64_t n, int64_t width) {
  for (int64_t k = 0; k + 1 < n; ++k) {
    for (int64_t i = k + 1; i < n; ++i) {
      const auto size = magnitude(m[i][k]);
      // A NaN wins, so that it spreads and no zero beside it makes the matrix look singular.
      const auto wins = (size > magnitude(m[k][k])) | (size != size);  // NOLINT(*-redundant-*)
      for (int64_t j = k; j < width; ++j) {
        const V upper = m[k][j];
        m[k][j] = choose(wins, m[i][j], upper);
        m[i][j] = choose(wins, kKeepsDeterminant ? -upper : upper, m[i][j]);
      }
    }
    V pivot = m[k][k];
    if constexpr (kKeepsDeterminant) pivot = choose(magnitude(pivot) == 0, one<V>(), pivot);
    for (int64_t i = k + 1; i < n; ++i) {
      const V factor = m[i][k] / pivot;
      for (int64_t j = k + 1; j < width; ++j) m[i][j] = m[i][j] - factor * m[k][j];
    }
  }
}

/// The order and the number of right-hand sides are those of the operands where they are 0.
template <class V, int64_t kOrder = 0, int64_t kSides = 0>
bool solve_lanes(const Matrix& a, const Matrix& b, const Matrix& x, int64_t count) {
  const int64_t n = kOrder > 0 ? kOrder : a.rows;
  const int64_t width = n + (kSides > 0 ? kSides : b.columns);
  V room[kRoom];
  const Groups<V> systems{room, width, n * width};
  Bits<V> singular{};
  for (Stretch<V> stretch; stretch.advance(count, kRoom / systems.stride);) {
    gather<kOrder, kOrder>(systems, a, stretch);
    gather<kOrder, kSides>(systems.from_column(n), b, stretch);
    for (int64_t group = 0; group < stretch.groups(); ++group) {
      prefetch_group(a, stretch, group);
      triangulate<false>(systems.later(group), n, width);
    }
    for (int64_t group = 0; group < stretch.groups(); ++group) {
      prefetch_group(b, stretch, group);
      const Groups<V> m = systems.later(group);
      for (int64_t i = n - 1; i >= 0; --i) {
        singular |= magnitude(m[i][i]) == 0;
        for (int64_t j = n; j < width; ++j) {
          V rest = m[i][j];
          for (int64_t k = n - 1; k > i; --k) rest = rest - m[i][k] * m[k][j];
          m[i][j] = rest / m[i][i];
        }
      }
    }
    scatter<kOrder, kSides>(x, systems.from_column(n), stretch);
  }
  for (int64_t lane = 0; lane < kLanes<V>; ++lane) {
    if (singular[lane] != 0) return false;
  }
  return true;
}

template <class V, int64_t kOrder = 0>
void pivots_lanes(const Matrix& a, const Matrix& pivots, int64_t count) {
  const int64_t n = kOrder > 0 ? kOrder : a.rows;
  V room[kRoom];
  const Groups<V> matrices{room, n, n * n};
  const Groups<V> diagonals{room, n + 1, n * n};
  for (Stretch<V> stretch; stretch.advance(count, kRoom / matrices.stride);) {
    gather<kOrder, kOrder>(matrices, a, stretch);
    for (int64_t group = 0; group < stretch.groups(); ++group) {
      triangulate<true>(matrices.later(group), n, n);
    }
    scatter(pivots, diagonals, stretch);
  }
}

/// Whether the commonest orders are worth loops of their own.
template <class V>
constexpr bool kUnrolls = !kIsComplex<V> && kVectorBytes > 16;

template <class V>
bool solve(const Matrix& a, const Matrix& b, const Matrix& x, int64_t count) {
  if constexpr (kUnrolls<V>) {
    if (b.columns == 1) {
      if (a.rows == 2) return solve_lanes<V, 2, 1>(a, b, x, count);
      if (a.rows == 3) return solve_lanes<V, 3, 1>(a, b, x, count);
      if (a.rows == 4) return solve_lanes<V, 4, 1>(a, b, x, count);
    } else if (b.columns == a.rows) {
      if (a.rows == 2) return solve_lanes<V, 2, 2>(a, b, x, count);
      if (a.rows == 3) return solve_lanes<V, 3, 3>(a, b, x, count);
    }
  }
  return solve_lanes<V>(a, b, x, count);
}

template <class V>
void pivots(const Matrix& a, const Matrix& out, int64_t count) {
  if constexpr (kUnrolls<V>) {
    if (a.rows == 2) return pivots_lanes<V, 2>(a, out, count);
    if (a.rows == 3) return pivots_lanes<V, 3>(a, out, count);
  }
  pivots_lanes<V>(a, out, count);
}

template <class T>
constexpr SmallLoops kReal{multiply_lanes<Reals<T>>, multiply_rows<T>, solve<Reals<T>>,
                           pivots<Reals<T>>};
template <class T>
constexpr SmallLoops kComplexOf{multiply_lanes<Complexes<Reals<T>>>, nullptr,
                                solve<Complexes<Reals<T>>>, pivots<Complexes<Reals<T>>>};
template <class T>
constexpr SmallLoops kInteger{multiply_lanes<Reals<T>>, nullptr, nullptr, nullptr};

}  // namespace

constexpr SmallLoops kSmallLoops[] = {kReal<float>,       kReal<double>,      kComplexOf<float>,
                                      kComplexOf<double>, kInteger<uint32_t>, kInteger<uint64_t>};

}  // namespace lamina::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina::linalg {

const SmallLoops& small_loops(Tag tag) noexcept {
  static constexpr auto kTargets = LAMINA_PER_TARGET(kSmallLoops);
  return kTargets.current()[loop_position(tag)];
}

}  // namespace lamina::linalg
#endif

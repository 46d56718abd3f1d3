// Vectors that hold the same element of several matrices, real or complex.
#if defined(LAMINA_LINALG_LANES_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef LAMINA_LINALG_LANES_INL_HPP
#undef LAMINA_LINALG_LANES_INL_HPP
#else
#define LAMINA_LINALG_LANES_INL_HPP
#endif

#include <algorithm>
#include <array>
#include <limits>
#include <type_traits>
#include <utility>

#include "engine/vectors-inl.hpp"
#include "linalg/matrix.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::linalg::HWY_NAMESPACE {

using namespace lamina::HWY_NAMESPACE;

/// More than eight lanes would have more addresses than there are registers.
template <class T>
using Reals = Vector<T, std::min(kVectorBytes, 8 * sizeof(T))>;

template <class V>
struct Complexes {
  V real;
  V imag;
};

template <class V>
struct PartOf {
  using Type = V;
};
template <class V>
struct PartOf<Complexes<V>> {
  using Type = V;
};
/// The vector of a real number, or of one part of a complex one.
template <class V>
using Part = typename PartOf<V>::Type;

template <class V>
inline constexpr bool kIsComplex = sizeof(V) != sizeof(Part<V>);
template <class V>
using Lane = std::remove_cvref_t<decltype(std::declval<Part<V>>()[0])>;
template <class V>
inline constexpr int64_t kLanes = sizeof(Part<V>) / sizeof(Lane<V>);
/// Integers as wide as the lanes, such as a comparison gives.
template <class V>
using Bits = Vector<std::conditional_t<sizeof(Lane<V>) == 4, int32_t, int64_t>, sizeof(Part<V>)>;

// ---- Arithmetic ----

template <class V>
HWY_INLINE V one() {
  if constexpr (kIsComplex<V>) {
    return {one<Part<V>>(), Part<V>{}};
  } else {
    return V{} + 1;
  }
}

template <class V>
HWY_INLINE V magnitude(const V& x) {
  return reinterpret_cast<V>(reinterpret_cast<Bits<V>>(x) & ~reinterpret_cast<Bits<V>>(-V{}));
}
/// The sum of the parts' sizes, by which LAPACK too chooses its pivots.
template <class V>
HWY_INLINE V magnitude(const Complexes<V>& x) {
  return magnitude(x.real) + magnitude(x.imag);
}

template <class Mask, class V>
HWY_INLINE V choose(const Mask& mask, const V& yes, const V& no) {
  if constexpr (kIsComplex<V>) {
    return {mask ? yes.real : no.real, mask ? yes.imag : no.imag};
  } else {
    return mask ? yes : no;
  }
}

template <class V>
HWY_INLINE Complexes<V> operator-(const Complexes<V>& x) {
  return {-x.real, -x.imag};
}
template <class V>
HWY_INLINE Complexes<V> operator+(const Complexes<V>& x, const Complexes<V>& y) {
  return {x.real + y.real, x.imag + y.imag};
}
template <class V>
HWY_INLINE Complexes<V> operator-(const Complexes<V>& x, const Complexes<V>& y) {
  return {x.real - y.real, x.imag - y.imag};
}
template <class V>
HWY_INLINE Complexes<V> operator*(const Complexes<V>& x, const Complexes<V>& y) {
  return {x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real};
}

/// Both are first scaled by a power of two, so that no square overflows or vanishes and
/// x / x is exactly 1.
template <class V>
HWY_INLINE Complexes<V> operator/(const Complexes<V>& x, const Complexes<V>& y) {
  using Limits = std::numeric_limits<Lane<V>>;
  const V real = magnitude(y.real);
  const V imag = magnitude(y.imag);
  const V size = (real > imag ? real : imag) + Limits::min();
  const auto exponent = reinterpret_cast<Bits<V>>(V{} + Limits::infinity());
  const V scale = Lane<V>{0.25} / reinterpret_cast<V>(reinterpret_cast<Bits<V>>(size) & exponent);
  const Complexes<V> conjugate{y.real * scale, -y.imag * scale};
  const Complexes<V> product = Complexes<V>{x.real * scale, x.imag * scale} * conjugate;
  const V square = conjugate.real * conjugate.real + conjugate.imag * conjugate.imag;
  return {product.real / square, product.imag / square};
}

// ---- From memory and back ----

template <class V>
using EachLane = std::make_index_sequence<kLanes<V>>;

/// From the first matrix of a group to each lane's. Lanes past the run's end repeat its last one.
template <class V>
using Offsets = std::array<int64_t, kLanes<V>>;

template <class V, size_t... kLane>
HWY_INLINE Offsets<V> lane_offsets(int64_t step, int64_t left, std::index_sequence<kLane...>) {
  if (left >= kLanes<V>) return {int64_t{kLane} * step...};
  return {std::min<int64_t>(kLane, left - 1) * step...};
}

template <class V, size_t... kLane>
HWY_INLINE V read_lanes(const std::byte* from, const Offsets<V>& offsets,
                        std::index_sequence<kLane...> lanes) {
  if constexpr (kIsComplex<V>) {
    return {read_lanes<Part<V>>(from, offsets, lanes),
            read_lanes<Part<V>>(from + sizeof(Lane<V>), offsets, lanes)};
  } else {
    return V{load<Lane<V>>(from + offsets[kLane])...};
  }
}

template <class V, size_t... kLane>
HWY_INLINE void write_lanes(std::byte* to, const Offsets<V>& offsets, const V& value,
                            std::index_sequence<kLane...> lanes) {
  if constexpr (kIsComplex<V>) {
    write_lanes(to, offsets, value.real, lanes);
    write_lanes(to + sizeof(Lane<V>), offsets, value.imag, lanes);
  } else {
    (store(to + offsets[kLane], Lane<V>{value[kLane]}), ...);
  }
}

/// Groups of matrices in vectors. Strides count vectors.
template <class V>
struct Groups {
  V* data;
  int64_t row_stride;
  int64_t stride;

  /// A row of the first group.
  HWY_INLINE V* operator[](int64_t row) const { return data + row * row_stride; }
  HWY_INLINE Groups later(int64_t count) const {
    return {data + count * stride, row_stride, stride};
  }
  HWY_INLINE Groups from_column(int64_t column) const {
    return {data + column, row_stride, stride};
  }
};

/// Consecutive matrices of a run: some whole groups, or the incomplete one at its end.
template <class V>
struct Stretch {
  int64_t first = 0;
  int64_t count = 0;

  /// Moves on within a run of `total`. False at its end.
  HWY_INLINE bool advance(int64_t total, int64_t most_groups) {
    first += count;
    count = total - first;
    if (count > kLanes<V>) count = std::min(count / kLanes<V>, most_groups) * kLanes<V>;
    return count > 0;
  }
  HWY_INLINE int64_t groups() const { return (count + kLanes<V> - 1) / kLanes<V>; }
};

/// Asks for a group of the next stretch, since memory is idle while this one is computed. The
/// addresses need not be valid.
template <class V>
HWY_INLINE void prefetch_group(const Matrix& run, Stretch<V> stretch, int64_t group) {
  constexpr int64_t kMostBytes = 1024;
  const int64_t first = stretch.first + stretch.count + group * kLanes<V>;
  const uintptr_t address = reinterpret_cast<uintptr_t>(run.data) + first * run.step;
  for (int64_t at = 0; at < std::min(kLanes<V> * run.step, kMostBytes); at += 64) {
    __builtin_prefetch(reinterpret_cast<const void*>(address + at));
  }
}

template <class V>
HWY_INLINE void read_groups(Groups<V> to, Matrix from, int64_t groups, const Offsets<V>& offsets) {
  for (; groups > 0; --groups, to.data += to.stride, from.data += kLanes<V> * from.step) {
    for (int64_t i = 0; i < from.rows; ++i) {
      for (int64_t j = 0; j < from.columns; ++j) {
        to[i][j] = read_lanes<V>(from.address(i, j), offsets, EachLane<V>());
      }
    }
  }
}

/// The extents are the matrices' own where they are 0. Others unroll the loops.
template <int64_t kRows = 0, int64_t kColumns = 0, class V>
HWY_NOINLINE void gather(const Groups<V>& to, const Matrix& run, Stretch<V> stretch) {
  Matrix from = run.later(stretch.first);
  if constexpr (kRows > 0) from.rows = kRows;
  if constexpr (kColumns > 0) from.columns = kColumns;
  if (from.step == 0 || stretch.count == 1) {
    read_groups(to, from, stretch.groups(), {});  // which loads each element once
  } else {
    read_groups(to, from, stretch.groups(),
                lane_offsets<V>(from.step, stretch.count, EachLane<V>()));
  }
}

template <int64_t kRows = 0, int64_t kColumns = 0, class V>
HWY_NOINLINE void scatter(const Matrix& run, const Groups<V>& groups, Stretch<V> stretch) {
  Matrix to = run.later(stretch.first);
  if constexpr (kRows > 0) to.rows = kRows;
  if constexpr (kColumns > 0) to.columns = kColumns;
  Groups<V> from = groups;
  const Offsets<V> offsets = lane_offsets<V>(to.step, stretch.count, EachLane<V>());
  for (int64_t left = stretch.groups(); left > 0; --left) {
    for (int64_t i = 0; i < to.rows; ++i) {
      for (int64_t j = 0; j < to.columns; ++j) {
        write_lanes(to.address(i, j), offsets, V{from[i][j]}, EachLane<V>());
      }
    }
    from.data += from.stride;
    to.data += kLanes<V> * to.step;
  }
}

}  // namespace lamina::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

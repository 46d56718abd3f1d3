// Lists of dimensions, with which reductions choose the order in which they read.
#pragma once

#include <algorithm>
#include <numeric>

#include "engine/arrays.hpp"
#include "engine/stream.hpp"

namespace lamina {

inline Ints in_order(size_t ndim) {
  Ints order(ndim);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

inline Ints extents_of(std::span<const int64_t> shape, std::span<const int64_t> dims) {
  Ints extents;
  for (const int64_t dim : dims) extents.push_back(shape[dim]);
  return extents;
}

/// Those of `dims` that are reduced, or those that are kept.
inline Ints dims_where(std::span<const int64_t> dims, const AxisSet& axes, bool reduced) {
  Ints chosen;
  for (const int64_t dim : dims) {
    if (axes[dim] == reduced) chosen.push_back(dim);
  }
  return chosen;
}

/// The dimensions from the slowest in memory to the fastest. A view of counts has only bits.
inline Ints memory_order(const View& view, std::span<const int64_t> shape) {
  const bool has_values = std::any_of(view.strides.begin(), view.strides.end(),
                                      [](int64_t stride) { return stride != 0; });
  const Ints& strides = has_values ? view.strides : view.bit_strides;
  const auto key = [&](int64_t dim) {
    return std::pair(strides[dim] == 0 ? INT64_MIN : -std::abs(strides[dim]), dim);
  };
  Ints order;
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    if (shape[dim] != 1) order.push_back(static_cast<int64_t>(dim));
  }
  std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) { return key(a) < key(b); });
  return order;
}

}  // namespace lamina

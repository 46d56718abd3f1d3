// What masks and arrays of indices select.
#pragma once

#include <span>
#include <vector>

#include "registry/call.hpp"
#include "select/picks.hpp"

namespace lamina {

/// Some items of an array, and the dimensions in which they are arranged.
struct Selection {
  std::vector<Level> levels;
  /// What they are picked from: a view of the array if its layout allows, and otherwise a copy.
  Array items;
  Picks picks;

  Array read() const;
};

/// Rectangular integers that index one dimension.
struct AxisIndex {
  int32_t axis;
  Array indices;
  /// If they come from a mask, the length that the dimension must have.
  int64_t length = LAM_RAGGED;
};

/// NumPy's indexing by arrays, given in the order of their axes. Their common shape takes their
/// place if they are `adjacent`, and otherwise comes first.
Selection select_by_indices(const Array& array, std::span<const AxisIndex> indices, bool adjacent);

/// The mask lines up with the leading dimensions. It filters each list of its last one if it is to
/// `keep_lists`; otherwise the result has one dimension in their place.
Selection select_by_mask(const Array& array, const Array& mask, bool keep_lists);

/// The indices line up with the leading dimensions, and each of their lists along `axis` picks from
/// the array's list there. Any dimensions of theirs after that are fixed, and as the array's.
Selection select_in_lists(const Array& array, const Array& indices, int32_t axis, bool stretch);

/// For each dimension, the indices of the numbers that are present and not zero.
std::vector<Array> find_nonzero(const Array& numbers);

/// The shape to which two others broadcast. Failure is an error of this `kind`.
Ints broadcast_shapes(std::span<const int64_t> left, std::span<const int64_t> right, int32_t kind);

}  // namespace lamina

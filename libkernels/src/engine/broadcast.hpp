// Broadcasting over fixed and ragged dimensions, without copying what is stretched.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/nested.hpp"
#include "engine/stream.hpp"

namespace lamina {

/// What several arrays broadcast to.
struct Frame {
  /// The dimensions down to the last ragged one; none if all are fixed.
  std::vector<Level> levels;
  /// The iteration space: the last level's items, if there are levels, and the dimensions below.
  Ints shape;
  /// For each array, what `split` left of it, and its view in that space.
  std::vector<Array> values;
  std::vector<View> views;
  /// For each array, whether it has exactly the frame's elements.
  SmallVector<bool, 8> exact;

  /// " at [2][0]" for an element of the iteration space; nothing if there are no dimensions.
  std::string describe_place(int64_t position) const;
};

/// Aligns plain arrays of elements that are not columns. A null array has no dimensions and gets
/// an empty view. A list is missing where it is in any array. Throws if they do not broadcast.
Frame broadcast(std::span<const Array> arrays);

}  // namespace lamina

// An array's elements as rows: those that a reduction over some axes would bring together.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/arrays.hpp"
#include "engine/nested.hpp"
#include "reduce/structure.hpp"

namespace lamina {

class Lanes {
 public:
  /// `axes` has an entry for each dimension.
  Lanes(const Array& array, const AxisSet& axes);
  /// One lane with all the elements.
  explicit Lanes(const Array& array) : Lanes(array, AxisSet(array.ndim(), true)) {}
  Lanes(const Lanes&) = delete;
  Lanes& operator=(const Lanes&) = delete;

  /// In one dimension, lane after lane, and each in C order. A view where it can be.
  const Array& values() const { return values_; }
  int64_t size() const { return values_.shape()[0]; }
  const Ranges& rows() const { return rows_; }
  /// The shape of a Reduction's partial results, which have an element for each lane.
  std::span<const int64_t> shape() const { return shape_; }

  /// Whether a lane has elements of several lists, and skips the lists that are too short.
  bool crosses_lists() const { return structure_ && structure_->has_stacks(); }
  /// Where one of the values is along `axis`, which lies above a ragged dimension.
  int64_t coordinate(int64_t position, int32_t axis) const;

  /// The reverse of `values`: an array like the given one, of other elements in their order.
  Array restore(const Array& values) const;

 private:
  void interleave(int64_t each, int64_t width);

  Nested nested_;
  std::optional<ReducedStructure> structure_;  // if one of the axes is a level
  std::vector<int32_t> order_;  // how the dimensions under the levels were transposed
  Ints shape_;
  Array values_;
  Ranges rows_;
  std::vector<int64_t> offsets_;
  Array sources_;  // where the values were after that, if they have moved
};

/// Elements in one dimension, without those of missing lists.
inline Array flat_values(const Array& array) { return Lanes(array).values(); }

}  // namespace lamina

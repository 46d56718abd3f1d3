// Reductions along any axes of any array of numbers, given a fold.
#pragma once

#include <optional>

#include "engine/arrays.hpp"
#include "engine/nested.hpp"
#include "reduce/structure.hpp"

namespace lamina {

/// `fold` and `counts` give flat partial results, arrays of one shape without `?`, on which a
/// function may go on computing element-wise. `finish` makes the result of such an array.
class Reduction {
 public:
  /// `axes` has an entry for each dimension.
  Reduction(const Array& array, const AxisSet& axes, bool skip_missing);
  Reduction(const Reduction&) = delete;
  Reduction& operator=(const Reduction&) = delete;

  /// Converts the elements to `type` and folds those that are present.
  Array fold(const Fold& fold, const lam_type* type) const;

  /// How many elements go into each result, as float64, in an array that broadcasts to the partial
  /// results. It is NaN where an element is missing and that is not skipped.
  const Array& counts();

  /// Whether the type lets some results have no elements while others have.
  bool may_lack_elements() const { return reduces_lists_ || optional_; }
  /// Whether a fixed axis that is reduced has the extent 0.
  bool has_empty_axis() const { return has_empty_axis_; }

  /// Gives partial results their lists and their missing values. With `needs_elements`, a result is
  /// missing if it has none, where `may_lack_elements`.
  Array finish(Array values, bool needs_elements, bool keepdims);

 private:
  Array fold(const Fold& fold, const lam_type* type, View view, const void* filler) const;
  Array count_quickly() const;

  AxisSet axes_;
  bool skip_missing_;
  Nested nested_;
  std::optional<ReducedStructure> structure_;  // if there are lists
  AxisSet value_axes_;                         // of nested_.values
  bool optional_;
  bool reduces_lists_ = false;
  bool has_empty_axis_ = false;
  Array counts_;
};

/// The parameters that reductions share: x, axis, dtype, keepdims, skip_missing and out.
std::vector<Parameter> reduction_parameters();

}  // namespace lamina

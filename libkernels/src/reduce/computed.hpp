// Elements that a program computes, which a reduction takes in the place of an array.
#pragma once

#include <vector>

#include "engine/nested.hpp"
#include "engine/program.hpp"
#include "reduce/passes.hpp"

namespace lamina {

/// A lane of a program over an iteration space, as a Frame has it.
struct Computed {
  std::vector<Level> levels;
  Source source;

  const lam_type* type() const { return source.program.registers()[source.lane.values]; }
  bool optional() const { return source.lane.mask != kAllPresent; }
  bool has_spread() const;

  /// A view whose strides say in which order the dimensions are best read.
  View guide() const;
  /// The elements in an array over the iteration space. Throws ElementError.
  Array values() const;
};

/// Makes dimension i what was dimension `order[i]`. Those left out must have the extent 1.
void reorder(Source& source, Ints order);

/// Whether the function is a reduction that needs no array of its elements.
bool takes_computed(const lam_function& function);

/// Gives a call of such a function its result for these elements. Of the
/// call's `x`, only the dtype and the number of dimensions count.
void reduce_computed(Call& call, Computed elements);

}  // namespace lamina

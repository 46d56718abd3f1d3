// Assigning to selected items, for every element type and storage.
#pragma once

#include "lamina/builder.h"
#include "select/selection.hpp"

namespace lamina {

/// What is assigned: an array, or else the value that a builder has recorded.
struct Assigned {
  Array array;
  const lam_builder* recorded = nullptr;

  void store(const Array& target) const {
    check(array ? lam_array_assign(target.get(), array.get())
                : lam_builder_assign(recorded, target.get()));
  }
};

/// Stores a value into the selection's `items`, all or nothing. Of repeated picks the last wins,
/// and gaps are skipped. The picks must not lie in those items' memory.
void scatter(const Selection& selection, const Assigned& value);

}  // namespace lamina

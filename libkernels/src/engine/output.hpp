// The `out` argument.
#pragma once

#include <span>

#include "lamina/array.hpp"

namespace lamina {

/// Throws unless `out` can be written and takes elements of this type by NumPy's "same_kind" rule.
void check_output(const Array& out, const lam_type* element, bool optional);

/// Stores a finished result into `out` and returns that; without `out` it returns the result. The
/// shapes must be the same unless `broadcasts`. On failure `out` is unchanged.
Array deliver(Array result, const Array& out, bool broadcasts = false);

/// Stores each result into its array of `outs`, and makes that the result: all of them, or none.
void deliver_all(std::span<Array> results, std::span<const lam_array* const> outs,
                 bool broadcasts = false);

}  // namespace lamina

// Folding strictly from left to right, with a function that need not be associative.
#pragma once

#include <span>

#include "reduce/reduction.hpp"

namespace lamina {

/// Runs a kernel, whose result has the type of its first input, along each result's elements.
/// Each of the dense `partials` has its first value if `started`. Otherwise that is its first
/// element, and it stays as it is if there is none.
void fold_left(const Kernel& kernel, const Reduction& reduction, const Array& partials,
               bool started);

/// The slow way, for any function: `value = function(value, x[i], ...)` for each index along fixed
/// axes, counted in the first operand. Without an initial value it starts from the first item.
Array fold_by_calls(const lam_function& function, Array initial, std::span<const Array> operands,
                    const AxisSet& axes, bool keepdims);

}  // namespace lamina

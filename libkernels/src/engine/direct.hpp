// The short way for the commonest call, in which the plan would be a single loop.
#pragma once

#include <span>

#include "engine/operation.hpp"

namespace lamina {

/// Runs an operation if its operands are host numbers and C-contiguous arrays of one shape that
/// have the very types of a kernel, and `out`, unless it is null, is such an array too. Otherwise
/// it does nothing and returns null. It allocates only the result.
Array run_directly(const Operation& operation, std::span<const lam_value* const> operands,
                   const lam_array* out);

}  // namespace lamina

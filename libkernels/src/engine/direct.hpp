// The short way for the commonest calls, in which the plan would be a single loop.
#pragma once

#include <span>

#include "engine/operation.hpp"

namespace lamina {

/// Runs an operation if its operands are host numbers and arrays of one shape whose numbers are
/// each evenly spaced in this order, and `out` is dense and of the kernel's type. In C order, `out`
/// may be null, and the operands may then have `?`. Otherwise it does nothing and returns null. It
/// allocates only the result.
Array run_directly(const Operation& operation, std::span<const lam_value* const> operands,
                   const lam_array* out, int32_t order = LAM_ORDER_C);

}  // namespace lamina

// The short way for the commonest calls, in which the plan would be a single loop.
#pragma once

#include <span>

#include "engine/operation.hpp"

namespace lamina {

/// Runs an operation if its operands are single numbers and arrays of one shape whose numbers are
/// each evenly spaced, and `out` is dense and of the kernel's type. If `out` is null, the operands
/// may instead have `?`, or be small and of any shapes and strides, or with `keeps_order` lie in
/// Fortran order, as the result then does. Otherwise it does nothing and returns null. It allocates
/// only the result.
Array run_directly(const Operation& operation, std::span<const lam_value* const> operands,
                   const lam_array* out, bool keeps_order);

/// The same as an operation's short way, for arguments that may be any.
Array run_directly(const Operation& operation, std::span<const lam_value> arguments);

/// The shape of the operands' arrays if they are on the host, have one, and all lie in Fortran
/// order, as transposes do. Otherwise it is empty.
std::span<const int64_t> shape_in_fortran_order(std::span<const lam_value* const> operands);

}  // namespace lamina

// The short ways to select from an array of one dimension that the near caches hold. Each gives
// null if it does not serve its operands, and for any that are at fault.
#pragma once

#include <span>

#include "lamina/array.hpp"

namespace lamina {

/// `array[key]` for a mask or for indices.
Array select_directly(const lam_array* array, const lam_array* key);
/// The same for indices alone.
Array take_directly(const lam_array* array, const lam_array* indices);
/// `target[indices] = source` for as many numbers of the same type. False stands for null.
bool put_directly(const lam_array* target, const lam_array* indices, const lam_array* source);
/// Dense arrays of one type, one after another.
Array concat_directly(std::span<const lam_array* const> arrays);
/// Where a mask is true.
Array find_nonzero_directly(const lam_array* mask);

}  // namespace lamina

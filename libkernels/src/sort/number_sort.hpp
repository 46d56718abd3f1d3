// Sorting real numbers, which can be had back from their keys, so that no positions go with those.
#pragma once

#include "lamina/array.hpp"
#include "reduce/passes.hpp"

namespace lamina {

/// The rows of numbers in one dimension, each in order. Zeros and NaNs keep their own order.
Array sort_numbers(const Array& values, const Ranges& rows, bool descending);

/// The short way for one ascending row that a network takes alone. Null for anything else.
Array sort_directly(const lam_array* array);

}  // namespace lamina

// The short way to reduce all of a small array, where planning would take longer than the work.
// Each gives what the passes give, bit for bit, or null if it does not serve the line.
#pragma once

#include "engine/line.hpp"
#include "lamina/array.hpp"
#include "reduce/fold.hpp"

namespace lamina {

/// The result has the line's type.
Array fold_directly(const Folds& folds, const Line& line);
Array find_extreme_directly(const Line& line, bool greatest);
Array count_nonzero_directly(const Line& line);
/// `any` if `decisive` is true, and `all` if it is false.
Array truth_directly(const Line& line, bool decisive);

}  // namespace lamina

// Work on the lanes of a large array, a slab of them at a time. That bounds the memory for keys and
// copies, and keeps them in the caches.
#pragma once

#include <functional>
#include <vector>

#include "engine/arrays.hpp"
#include "reduce/passes.hpp"

namespace lamina {

/// A view of some of the items along one axis.
Array sliced(const Array& x, int32_t axis, const Slice& slice);

using LaneFunction = std::function<std::vector<Array>(const Array&)>;

/// What `compute` gives for x, whose lanes lie along `axes` and are independent. Each result has
/// the other dimensions in their order, and either one for each of the axes or none.
std::vector<Array> by_slabs(const Array& x, const AxisSet& axes, const LaneFunction& compute);

/// About the most elements in a slab.
int64_t slab_size();

/// Covers rows with calls of `body(first, some)`, each for a single one or for at most half a slab.
void for_row_slabs(const Ranges& rows, const std::function<void(int64_t, const Ranges&)>& body);

/// The elements that such a slab has of all the rows' values.
Array values_of_slab(const Array& values, const Ranges& rows, int64_t first, const Ranges& some);

}  // namespace lamina

// Work on the lanes of a large array, a slab of them at a time. That bounds the memory for keys and
// copies, and keeps them in the caches.
#pragma once

#include <functional>
#include <vector>

#include "engine/arrays.hpp"

namespace lamina {

using LaneFunction = std::function<std::vector<Array>(const Array&)>;

/// What `compute` gives for x, whose lanes lie along `axes` and are independent. Each result has
/// the other dimensions in their order, and either one for each of the axes or none.
std::vector<Array> by_slabs(const Array& x, const AxisSet& axes, const LaneFunction& compute);

}  // namespace lamina

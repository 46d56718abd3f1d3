// Running sums and products. Each goes from the first element to the last in the widest type of its
// family, so it does not depend on threads or targets, and a sum of positive terms never falls.
#pragma once

#include "reduce/reduction.hpp"

namespace lamina {

enum class Accumulation : uint8_t { kSum, kProduct };

/// A value for each element along one axis, or along all of them as one. It is missing where the
/// element is, and goes on after that. With `initial`, the identity comes before the first. It may
/// write into `out`, and then returns that.
Array running_values(Accumulation accumulation, const Array& x, std::optional<int32_t> axis,
                     Tag result, bool initial, const Array& out);

/// The last running values alone, as partial results of the type `wide`.
Array running_totals(Accumulation accumulation, const Reduction& reduction, Tag wide);

}  // namespace lamina

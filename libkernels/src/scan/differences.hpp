// Differences of neighbours along an axis.
#pragma once

#include "lamina/array.hpp"

namespace lamina {

/// Each item less the one before it; for bools, whether they differ. Like `deliver`, it uses `out`
/// unless that is null.
Array differences(const Array& x, int32_t axis, const Array& out);

/// A number as an array like `x` that has one item along an axis. Lists under it are as long as
/// those of x's first item, or with `last`, of its last.
Array as_edge(const Array& number, const Array& x, int32_t axis, bool last);

}  // namespace lamina

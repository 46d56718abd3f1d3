// Differences of neighbours along an axis.
#pragma once

#include <span>

#include "lamina/array.hpp"

namespace lamina {

/// Each item less the one before it, `order` times over; for bools, whether they differ. The parts
/// follow each other along the axis. Like `deliver`, it uses `out` unless that is null.
Array differences(std::span<const Array> parts, int64_t order, int32_t axis, const Array& out);

/// A number as an array like `x` that has one item along an axis. Lists under it are as long as
/// those of x's first item, or with `last`, of its last.
Array as_edge(const Array& number, const Array& x, int32_t axis, bool last);

}  // namespace lamina

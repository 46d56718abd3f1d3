// Joining arrays along an axis, for every element type and storage.
#pragma once

#include <span>

#include "lamina/array.hpp"

namespace lamina {

/// A new array of one or more others, which have as many dimensions, and more than `axis`. Numbers
/// are promoted, also inside records; a place is optional or ragged if it is in any of them.
Array concatenate(std::span<const Array> arrays, int32_t axis);

}  // namespace lamina

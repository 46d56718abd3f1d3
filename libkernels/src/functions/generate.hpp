// Arrays whose numbers are a function of their position.
#pragma once

#include <cstdint>
#include <functional>

#include "engine/numbers.hpp"
#include "registry/call.hpp"

namespace lamina {

/// Writes the numbers at `count` positions in C order, at most kTile, from `start` on.
using TileMaker = std::function<void(int64_t start, int64_t count, void* tile)>;

/// Fills a new array of numbers, or `out` unless that is null, on several threads. The tiles have
/// the type `tag` and are converted as lam_convert does. `nanoseconds` is for each element.
Array generate(const Ints& shape, const Type& dtype, Tag tag, float nanoseconds, const Array& out,
               const TileMaker& make);

/// An argument that is a host number, or an array of one number that is not missing.
lam_value read_number(const Call& call, const char* name);

}  // namespace lamina

// The short way to run along one line whose result has its own type. Its loads and conversions take
// place while each step waits for the one before, which those of a tile do not. Each function gives
// what the general way does, or null if it does not serve the line.
#pragma once

#include "engine/line.hpp"
#include "scan/running.hpp"

namespace lamina {

/// The result has one dimension.
Array running_values_directly(Accumulation accumulation, const Line& line);
Array product_directly(const Line& line);

}  // namespace lamina

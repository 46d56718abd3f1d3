// The loop order for inputs that lie across the output's order, as transposes do.
#pragma once

#include "engine/tiling.hpp"

namespace lamina {

/// Runs the plan in blocks and returns true, or does nothing if it has no such input.
bool run_in_blocks(const Traversal& plan);

}  // namespace lamina

// Storing a recorded value into new memory.
#pragma once

#include "build/tape.hpp"
#include "tree/layout.hpp"

namespace lamina::core {

/// Measures the value, lays out a plan that has been filled in, and stores the value there.
Node build(Plan plan, Head value, bool lenient, LayoutOptions layout);

}  // namespace lamina::core

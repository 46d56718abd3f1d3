// Filling in an abstract type from a recorded value.
#pragma once

#include "build/tape.hpp"
#include "tree/plan.hpp"

namespace lamina::core {

/// The plan of `type` with the value's own extents for ellipses and symbolic dimensions, and its
/// own types for variables and kinds.
Plan filled_plan(const Type& type, Head value, bool lenient);

/// The plan of the value's dimensions over `dtype`.
Plan plan_over(const Type& dtype, Head value, bool lenient);

/// Measures one whole value.
void measure_whole(Plan& plan, Head value, bool lenient);
/// Measures the next `count` items of a list.
void measure(Plan& plan, Head& head, int64_t count, bool lenient);

}  // namespace lamina::core

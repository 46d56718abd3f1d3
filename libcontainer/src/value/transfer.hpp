// Moving values from one view to another, whatever their layouts.
#pragma once

#include "tree/cursor.hpp"

namespace lamina::core {

/// Fills a new array that has the source's lengths. If this throws, the array is half filled.
void initialise(const Node& target, const Node& source);

/// Stores into any writable view, with broadcasting, all or nothing. The two must not overlap.
void assign_apart(const Node& target, const Node& source);

/// Gives a box to the heap of the `array` slot at the cursor, and returns the slot that will use
/// it.
ArraySlot make_array_slot(const Cursor& cursor, const Spot& spot, int64_t length, BlockRef box);

}  // namespace lamina::core

// The short way to copy lists of numbers, or an item of each: a run at a time, on several threads.
#pragma once

#include <optional>

#include "tree/node.hpp"

namespace lamina::core {

/// What compact_copy gives, if the root has SimpleLists of the host whose items are dense numbers.
std::optional<Node> copy_simple_lists(const Node& root);

}  // namespace lamina::core

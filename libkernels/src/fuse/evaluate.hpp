// Running the passes of expressions on the CPU.
#pragma once

#include <span>

#include "fuse/node.hpp"

namespace lamina::fuse {

/// Gives each node its value. Throws NodeError for what a call put off.
void evaluate(std::span<Node* const> roots);

/// The value of one node.
Array evaluate(const NodeRef& root);

/// Writes a node's elements by the rules of `out`, and returns the node that is `target`.
NodeRef store(const NodeRef& root, const Array& target);

/// Evaluates at least those of the nodes that are pending and read memory of `target`.
void evaluate_readers(std::span<Node* const> roots, const Array& target);

}  // namespace lamina::fuse

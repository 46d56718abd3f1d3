// Calls as nodes: which can be put off, and what their types and shapes will be.
#pragma once

#include <span>
#include <vector>

#include "fuse/node.hpp"

namespace lamina::fuse {

/// Arguments may be of the kind LAM_VALUE_EXPR. If the results outnumber `capacity`, it throws
/// before anything is written, and `needed` says how many they are.
std::vector<NodeRef> build_call(const lam_function& function, std::span<const lam_value> arguments,
                                std::span<const lam_named> named, int64_t capacity,
                                int64_t& needed);

/// The same for the commonest calls, more quickly. It gives no node for any other.
NodeRef build_plain_call(const lam_function& function, std::span<const lam_value> arguments);

NodeRef build_index(const NodeRef& base, std::span<const lam_key> key);

/// An array of one element, zero or missing, that shows a function a dtype and so many dimensions.
/// Nothing may write to it.
Array stand_in(const lam_type* dtype, size_t ndim = 0);

inline lam_value value_of(const NodeRef& node) { return {LAM_VALUE_EXPR, node.get(), 0, 0, 0, 0}; }

}  // namespace lamina::fuse

// `x[key]` and `x.name`.
#pragma once

#include <string_view>

#include "text/object.hpp"

namespace lamina::text {

/// A slice of its three parts, each an integer or None.
Slice make_slice(const Object& start, const Object& stop, const Object& step);

Object index(const Object& subject, const Object& key);

/// A field, or else one of the array's properties: data come first, so `t.type` can be a column.
Object attribute(const Object& subject, std::string_view name);

/// The same two for a node, where they need not evaluate it. The key holds no nodes.
std::optional<Object> index_later(const fuse::NodeRef& subject, const Object& key);
std::optional<Object> attribute_later(const fuse::NodeRef& subject, std::string_view name);

}  // namespace lamina::text

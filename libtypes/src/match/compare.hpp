// Equality and matching.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "lamina/support/small_vector.hpp"
#include "tree/node.hpp"

namespace lamina {

/// Compares types, remembering large pairs that were equal so that shared parts are read once.
class Comparer {
 public:
  bool equal(const Node& left, const Node& right) noexcept {
    return &left == &right || (left.flags == right.flags && equal_but_option(left, right));
  }
  /// Ignores a `?` on the outermost nodes.
  bool equal_but_option(const Node& left, const Node& right) noexcept;

 private:
  bool same_parts(const Node& left, const Node& right) noexcept;

  using Pairs = std::array<std::pair<const Node*, const Node*>, 64>;
  std::optional<Pairs> known_;
};

inline bool equal(const Node& left, const Node& right) noexcept {
  return Comparer().equal(left, right);
}

/// What a name in a pattern stands for.
struct Binding {
  enum Sort : uint8_t { kFree, kExtent, kType, kEllipsis };

  std::string_view name;
  Sort sort = kFree;
  int64_t extent = 0;
  const Node* type = nullptr;  // with the `?` of the candidate, which is not part of the binding
};

/// Matches any number of patterns with one set of bindings, which borrow from the types.
class Matcher {
 public:
  /// Checks the sort of the dimensions that an ellipsis takes, but does not bind their lengths.
  bool match(const Node& pattern, const Node& candidate);

  /// Null if the name is not bound.
  const Binding* find(std::string_view name) const noexcept;
  /// Whether the name was free or already stood for the same.
  bool bind(const Binding& binding);

 private:
  bool walk(const Node& pattern, const Node& candidate);
  bool walk_ellipsis(const Node& pattern, const Node& candidate);
  bool walk_members(const Node& pattern, const Node& candidate);
  size_t slot_of(std::string_view name) const noexcept;

  Comparer comparer_;
  SmallVector<Binding, 8> slots_;  // open addressing, at most half full
  size_t bound_ = 0;
};

}  // namespace lamina

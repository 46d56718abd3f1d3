// The form of a value, by which lenient building tells the members of a union apart.
#pragma once

#include <string>
#include <string_view>

#include "build/tape.hpp"

namespace lamina::core {

enum class Leaf : uint8_t { kUnknown, kBool, kNumber, kText, kBytes, kTuple, kRecord };

Leaf leaf_of(Op op);

/// What the first leaf that is not missing is, and in how many lists it lies. Where there is no
/// such leaf, `depth` is that of the deepest list.
struct Form {
  int32_t depth = 0;
  Leaf leaf = Leaf::kUnknown;

  static Form of(Head value);
  /// The form of a union's member: what its tag says if `tag()` could have made it, or else what
  /// its type does.
  static Form of(std::string_view tag, const Type& type);

  /// "number", "list_of_text", "list3_of_number".
  std::string tag() const;
  /// Whether values of both forms can lie in one place without a union.
  bool agrees_with(const Form& other) const;
  /// What is known of a place after it has also taken such a value.
  void merge(const Form& other);

  friend bool operator==(const Form&, const Form&) = default;
};

}  // namespace lamina::core

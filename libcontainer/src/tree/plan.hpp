// What is known of an array before it has memory: its type, and the lengths of its lists.
#pragma once

#include <string_view>
#include <vector>

#include "tree/cursor.hpp"

namespace lamina::core {

inline constexpr int64_t kOffsetSize = sizeof(int64_t);

/// One node of a type, with room for what a value fills in.
struct Plan {
  /// Follows a type. Offsets, steps and struct layouts are taken from it where it has them.
  static Plan of(const Type& type);
  /// Follows a view, leaving out its layout. An outermost `var` becomes fixed.
  static Plan of(const Node& node);
  /// A dimension over `item`. A `var` is to be measured.
  static Plan dimension(int32_t tag, int64_t extent, bool optional, Plan item);

  bool is_dimension() const { return tag >= LAM_TAG_FIXED_DIM && tag <= LAM_TAG_SYMBOLIC_DIM; }
  Plan& item() { return children[0]; }
  const Plan& item() const { return children[0]; }

  /// Sets `measured` and `open` from the children, after they have changed.
  void summarise();
  /// Measures a list of this `var` dimension.
  void add_list(int64_t length);
  /// Measures `count` values that are missing or inactive: their lists are empty.
  void add_absent(int64_t count);

  /// Null for a dimension that did not come from a type.
  Type type;
  int32_t tag = 0;
  bool optional = false;
  /// It has a `var` dimension without offsets, outside any `array`.
  bool measured = false;
  /// It has a symbolic dimension, a variable or a kind.
  bool open = false;
  /// It follows a tuple, record or union that is stored as columns.
  bool columns = false;
  int64_t extent = 0;
  /// The measured lists of a `var` dimension, over all its instances. Empty if the type has them.
  std::vector<int64_t> offsets;
  std::vector<Plan> children;
};

/// Measures `count` values of a view. The lists under missing values count as empty, unless
/// `keep_hidden` is set, which needs a view with no picked axes.
void measure(Plan& plan, const Lane& values, int64_t count, bool keep_hidden = false);

/// The same compound type over other members.
Type with_members(const Type& compound, std::span<const Type> members);

/// The type without offsets or steps in the dimensions that the plan has filled in.
Type pattern_of(const Plan& plan);
/// A concrete type of that pattern, with one item in each list.
Type sample_of(const Plan& plan);
/// The type with the measured offsets, wherever the type language can express them.
Type type_of(const Plan& plan);

}  // namespace lamina::core

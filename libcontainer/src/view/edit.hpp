// The steps that all views are made of. Each changes the root of a tree, and axes are its own.
#pragma once

#include "tree/cursor.hpp"

namespace lamina::core {

/// The axis of a dimension: picked axes do not count as dimensions.
size_t axis_of(const Node& root, size_t dim);

/// Removes a fixed axis, keeping the item with this coordinate.
void take_item(Node& root, size_t axis, int64_t coordinate);
/// Makes an axis fixed, with these coordinates. What only its lists needed is dropped.
void take_range(Node& root, size_t axis, const Range& range);
/// Slices an axis of any sort.
void cut_axis(Node& root, size_t axis, const Cut& cut);
/// Hides a ragged axis, keeping one item of each list. Does not check the lengths.
void pick_item(Node& root, size_t axis, int64_t index);
/// Adds a fixed axis along which nothing changes.
void insert_axis(Node& root, size_t axis, int64_t extent);
/// Axis i becomes the one that was `order[i]`.
void permute_axes(Node& root, std::span<const size_t> order);
/// Notes that the view has changed what lies under the `array` axes before this one.
void narrow_boxes(Node& root, size_t axis);

/// Makes the first axis fixed if it is ragged and its one list is present. Returns whether it did.
bool open_outer(Node& root);
/// Does that where nothing is lost by it: `?var` can yet go missing, and `array` change its length.
void settle_outer(Node& root);

/// Replaces the element with one of its members, whose dimensions join the root's.
/// The member is optional if the element is, unless that is a single value and present.
Node member_of(const Node& root, size_t position);
/// The same without that exception.
Node optional_member_of(const Node& root, size_t position);
/// Replaces typedefs, constructors and refs with their content, until the element is none of them.
void unwrap_element(Node& root);

/// Whether the lists at `axis` lie one after another, and their items too. `first` is the axis at
/// which the numbering of the lists begins: the previous `var`, or the root's first.
bool lists_are_packed(const Node& root, size_t first, size_t axis);
/// The items of all the lists under the leading fixed axes, which are packed, as one fixed axis.
Node items_of_lists(Node root);

/// The masks of what lies under the leading fixed axes.
Masks& row_masks(Node& root);
/// Makes the dtype optional exactly if the element has masks.
void update_optional(Node& node);

}  // namespace lamina::core

#include "view/edit.hpp"

#include "lamina/view.h"
#include "tree/plan.hpp"

namespace lamina::core {
namespace {

void drop_lists_if_fixed(Node& root) {
  if (root.fixed_prefix() == root.rank()) root.lists.clear();
}

/// Makes whatever can first be missing, from `axis` inward, missing where `masks` say so. Picked
/// axes on the way need the masks too, to know which lists not to look at.
void inherit(Node& root, size_t axis, const Masks& masks) {
  if (masks.empty()) return;
  const auto prepend = [&](Masks& heir) {
    heir.bits.insert(heir.bits.begin(), masks.bits.begin(), masks.bits.end());
  };
  for (; axis < root.rank(); ++axis) {
    if (root.is_fixed(axis)) continue;
    prepend(root.lists[axis].masks);
    if (!root.lists[axis].picked) return;
  }
  prepend(root.masks);
  update_optional(root);
}

}  // namespace

size_t axis_of(const Node& root, size_t dim) {
  if (root.lists.empty()) return dim;
  size_t axis = 0;
  for (; axis < root.rank(); ++axis) {
    if (!root.is_picked(axis) && dim-- == 0) break;
  }
  return axis;
}

void narrow_boxes(Node& root, size_t axis) {
  for (size_t outer = 0; outer < std::min(axis, root.lists.size()); ++outer) {
    root.lists[outer].item.reset();
  }
}

void take_item(Node& root, size_t axis, int64_t coordinate) {
  for_each_place(root, [&](Place& place) {
    if (axis >= place.strides.size()) return;
    place.offset += coordinate * place.strides[axis];
    place.strides.erase_at(axis);
  });
  root.extents.erase_at(axis);
  if (axis == 0) root.outer_var = false;
  if (root.lists.empty()) return;
  narrow_boxes(root, axis);
  root.lists.erase(root.lists.begin() + static_cast<int64_t>(axis));
}

void take_range(Node& root, size_t axis, const Range& range) {
  for_each_place(root, [&](Place& place) {
    if (axis >= place.strides.size()) return;
    place.offset += range.first * place.strides[axis];
    place.strides[axis] *= range.step;
  });
  root.extents[axis] = range.length;
  if (root.lists.empty()) return;
  narrow_boxes(root, axis);
  root.lists[axis] = {};
  drop_lists_if_fixed(root);
}

void cut_axis(Node& root, size_t axis, const Cut& cut) {
  const bool whole =
      cut.step == 1 && (cut.start == LAM_OMITTED || cut.start == 0) && cut.stop == LAM_OMITTED;
  if (whole) return;
  if (root.is_fixed(axis)) {
    take_range(root, axis, cut({0, 1, root.extents[axis]}));
  } else {
    root.lists[axis].cuts.push_back(cut);
    narrow_boxes(root, axis + 1);
  }
}

void pick_item(Node& root, size_t axis, int64_t index) {
  Lists& lists = root.lists[axis];
  lists.picked = true;
  lists.pick = index;
  narrow_boxes(root, axis + 1);
  inherit(root, axis + 1, lists.masks);
}

void insert_axis(Node& root, size_t axis, int64_t extent) {
  for_each_place(root, [&](Place& place) {
    if (axis < place.strides.size()) place.strides.insert_at(axis, 0);
  });
  root.extents.insert_at(axis, extent);
  if (axis == 0) root.outer_var = false;
  if (root.lists.empty()) return;
  narrow_boxes(root, axis);
  root.lists.emplace(root.lists.begin() + static_cast<int64_t>(axis));
}

void permute_axes(Node& root, std::span<const size_t> order) {
  const auto permute = [&](auto& values) {
    const auto before = values;
    for (size_t axis = 0; axis < order.size(); ++axis) values[axis] = before[order[axis]];
  };
  for_each_place(root, [&](Place& place) {
    place.strides.resize(std::max(place.strides.size(), order.size()));
    permute(place.strides);
  });
  permute(root.extents);
  if (!root.lists.empty()) permute(root.lists);
  for (size_t axis = 0; axis < order.size(); ++axis) {
    if (order[axis] == axis) continue;
    narrow_boxes(root, axis + 1);
    if (axis == 0) root.outer_var = false;
  }
}

bool open_outer(Node& root) {
  const Spot outer{&root};
  if (!outer.is_list() || outer.is_fixed()) return false;
  Cursor cursor(root);
  if (!cursor.present(outer)) return false;
  const bool picked = outer.is_picked();
  const Dim sort = outer.sort();
  Range range = cursor.enter(outer);
  if (picked) {
    const int64_t index = resolve_index(outer.lists().pick, range.length);
    if (index < 0) return false;  // reading it says what is wrong
    range = {range[index], 1, 1};
  }
  if (sort == Dim::kArray) {
    // An empty list may have no box. Nothing is ever read from it, but places need a block.
    const BlockRef nothing = range.length == 0 ? lam_block::allocate(0, false) : BlockRef();
    const auto unbox = [&](Place& place) {
      if (place.box_depth == 0 || --place.box_depth != 0) return;
      place.block = nothing ? nothing : cursor.box(1).blocks[place.box_slot];
    };
    for_each_place(root, unbox, 1);
  }
  take_range(root, 0, range);
  if (picked) take_item(root, 0, 0);
  root.outer_var = !picked && sort == Dim::kVar;
  return true;
}

void settle_outer(Node& root) {
  while (root.rank() != 0 && !root.is_fixed(0)) {
    const Lists& outer = root.lists[0];
    const bool lossless = outer.picked || (outer.sort == Dim::kVar && outer.masks.empty());
    if (!lossless || !open_outer(root)) return;
  }
}

Node member_of(const Node& root, size_t position) {
  if (root.rank() != 0 || root.masks.empty() || !Cursor(root).present({&root})) {
    return optional_member_of(root, position);
  }
  Node member = root.children[position];
  member.readonly = member.readonly || root.readonly;
  settle_outer(member);
  return member;
}

Node optional_member_of(const Node& root, size_t position) {
  Node member = root.children[position];
  if (!root.lists.empty() || !member.lists.empty()) {
    member.lists.resize(member.rank());
    std::vector<Lists> outer = root.lists;
    outer.resize(root.rank());
    member.lists.insert(member.lists.begin(), outer.begin(), outer.end());
  }
  Extents extents = root.extents;
  extents.append(member.extents);
  member.extents = std::move(extents);
  member.outer_var = root.outer_var;
  member.readonly = member.readonly || root.readonly;
  if (root.kind != Kind::kWrapper) narrow_boxes(member, root.rank());
  const bool same_value =
      root.kind == Kind::kWrapper && member.rank() == root.rank() && member.masks.empty();
  inherit(member, root.rank(), root.masks);
  if (same_value) member.masks.has_own = root.masks.has_own;
  settle_outer(member);
  return member;
}

void unwrap_element(Node& root) {
  while (root.kind == Kind::kWrapper) root = member_of(root, 0);
}

bool lists_are_packed(const Node& root, size_t first, size_t axis) {
  const Lists& lists = root.lists[axis];
  if (lists.sort != Dim::kVar || lists.picked || !lists.cuts.empty()) return false;
  int64_t stride = kOffsetSize;
  for (size_t outer = axis; outer-- > first;) {
    const int64_t extent = root.extents[outer];
    if (extent == 1) continue;
    if (lists.bounds.stride(outer) != stride || !independent_of(root, axis, outer)) return false;
    if (extent != LAM_RAGGED) stride *= extent;
  }
  return true;
}

Node items_of_lists(Node root) {
  const size_t axis = root.fixed_prefix();
  const int64_t count = item_count(std::span(root.extents).first(axis));
  const Place& bounds = root.lists[axis].bounds;
  const std::byte* offsets = bounds.block->data() + bounds.offset;
  const auto first = load<int64_t>(offsets);
  take_range(root, axis, {first, 1, load<int64_t>(offsets + count * kOffsetSize) - first});
  for (size_t outer = axis; outer-- > 0;) take_item(root, outer, 0);
  return root;
}

Masks& row_masks(Node& root) {
  const size_t axis = root.fixed_prefix();
  return axis < root.rank() ? root.lists[axis].masks : root.masks;
}

void update_optional(Node& node) {
  if (node.dtype.optional() == node.masks.empty()) {
    node.dtype = node.dtype.with_optional(!node.masks.empty());
  }
}

}  // namespace lamina::core

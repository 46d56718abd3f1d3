// Taking arrays apart and putting them together.
#include "lamina/parts.h"

#include <array>

#include "device/moves.hpp"
#include "device/relocate.hpp"
#include "lamina/support/checked.hpp"
#include "lamina/support/placement.hpp"
#include "lamina/type_match.h"
#include "tree/array.hpp"
#include "tree/misfit.hpp"
#include "tree/plan.hpp"
#include "value/copy.hpp"
#include "value/rows.hpp"
#include "view/edit.hpp"

namespace lamina::core {
namespace {

std::span<const int64_t> leading_shape(const Node& root) {
  return std::span(root.extents).first(root.fixed_prefix());
}

/// A root whose leading fixed axes are the leading fixed dimensions.
Node with_rows(const lam_array* array) {
  Node root = root_of(array);
  open_outer(root);
  if (root.has_picked()) root = compact_copy(root);
  root.outer_var = false;
  return root;
}

bool is_plain(const Node& root) {
  size_t first = 0;
  for (size_t axis = 0; axis < root.lists.size(); ++axis) {
    if (root.is_fixed(axis)) continue;
    if (!lists_are_packed(root, first, axis) || root.lists[axis].masks.inherited() != 0)
      return false;
    first = axis;
  }
  return root.masks.inherited() == 0;
}

/// The GPU on which the rows keep their own validity bits, or null.
const lam_device* home_of_bits(const Node& root) {
  return root.fixed_prefix() == root.rank() && root.kind == Kind::kNumber ? processor_of(root)
                                                                          : nullptr;
}

/// A new bitmap, in C order, of the rows that all their masks say are present.
Place merged_masks(Node& root) {
  const auto shape = leading_shape(root);
  const lam_device* const device = home_of_bits(root);
  Masks masks = row_masks(root);
  for (Place& bits : masks.bits) bits = bits_on(device, bits, shape);
  if (device != nullptr) return merged_on(device, masks.bits, shape);
  const int64_t words = ceil_div(item_count(shape), 64);
  Place merged;
  merged.strides = packed_strides(shape, 1);
  for (const Place& bits : masks.bits) {
    BlockRef packed = lam_block::allocate(words * 8, true);
    copy_bits(shape, {packed->data(), 0, merged.strides},
              {bits.block->data(), bits.offset, bits.strides});
    if (merged.block) {
      auto* into = reinterpret_cast<uint64_t*>(packed->data());
      const auto* other = reinterpret_cast<const uint64_t*>(merged.block->data());
      for (int64_t i = 0; i < words; ++i) into[i] &= other[i];
    }
    merged.block = std::move(packed);
  }
  return merged;
}

Node plain(Node root, bool& shares) {
  open_outer(root);
  root.outer_var = false;
  shares = is_plain(root);
  if (shares) return root;
  if (!root.lists.empty()) return compact_copy(root, Flexible::kAsVar);
  Place merged = merged_masks(root);
  root.masks.bits = {std::move(merged)};
  root.masks.has_own = true;
  root.readonly = true;  // the data are still the source's, but the bits are not
  return root;
}

bool hides_values(const Node& root, size_t axis) {
  if (root.lists[axis].masks.empty()) return false;
  Cursor cursor(root);
  const auto search = [&](const auto& self, const Spot& spot) -> bool {
    if (spot.dim == axis) return !cursor.present(spot) && cursor.enter(spot).length != 0;
    for (int64_t i = 0; i < root.extents[spot.dim]; ++i) {
      cursor.set(spot.axis, i);
      if (self(self, spot.item())) return true;
    }
    return false;
  };
  return search(search, Spot{&root});
}

std::pair<Node, Node> unnest(Node root, uint32_t flags) {
  const size_t axis = root.fixed_prefix();
  if (axis == root.rank()) fail(LAM_ERROR_TYPE, "{} has no ragged dimension", brief(root));
  const int64_t count = item_count(leading_shape(root));
  if (count == 0 || !lists_are_packed(root, 0, axis) ||
      ((flags & LAM_UNNEST_KEEP_HIDDEN) == 0 && hides_values(root, axis))) {
    root = compact_copy(root, Flexible::kAsVar);
  }
  Node offsets;
  offsets.extents = {count + 1};
  offsets.set_dtype(Type::primitive(LAM_TAG_INT64));
  offsets.data = root.lists[axis].bounds;
  offsets.data.strides = {kOffsetSize};
  return {std::move(offsets), items_of_lists(std::move(root))};
}

/// Offsets that can be trusted for as long as the array lives.
Place checked_offsets(const lam_array& array) {
  const Node& given = array.root;
  if (given.dtype != Type::primitive(LAM_TAG_INT64) || array.ndim() != 1 || array.shape()[0] < 1) {
    fail(LAM_ERROR_TYPE, "offsets must be one or more int64, not {}", brief(given));
  }
  if (processor_of(given) != nullptr) return checked_offsets(*make_array(moved(given, nullptr)));
  Place place = given.data;
  const bool shared = array.strided() && place.block->readonly() &&
                      is_packed(given.extents, place, kOffsetSize) &&
                      reinterpret_cast<uintptr_t>(lam_array_data(&array)) % kOffsetSize == 0;
  if (shared && place.block->holds_offsets()) return place;

  const int64_t count = array.shape()[0];
  place.block = shared ? place.block->part(place.offset, count * kOffsetSize)
                       : compact_copy(with_rows(&array)).data.block;
  place.offset = 0;
  const std::span values(reinterpret_cast<const int64_t*>(place.block->data()), count);
  if (values[0] < 0) fail(LAM_ERROR_VALUE, "the first offset is negative: {}", values[0]);
  if (const auto fall = std::is_sorted_until(values.begin(), values.end()); fall != values.end()) {
    fail(LAM_ERROR_VALUE, "offsets decrease from {} to {}, at [{}]", fall[-1], fall[0],
         fall - values.begin());
  }
  place.block->freeze_as_offsets();
  return place;
}

/// A root whose first axes are fixed and have this shape.
Node with_leading(const lam_array* array, std::span<const int64_t> shape, const char* what) {
  Node root = shape.empty() && !root_of(array, what).has_picked() ? array->root : with_rows(array);
  root.outer_var = false;
  const auto leading = leading_shape(root);
  if (leading.size() < shape.size() || !std::equal(shape.begin(), shape.end(), leading.begin())) {
    fail(LAM_ERROR_VALUE, "the {} of type {} does not begin with the shape {}", what, brief(root),
         shape_text(shape));
  }
  return root;
}

/// What lies under the first axes of a root, as a child.
Node without_leading(Node root, size_t count) {
  root.extents = Extents(std::span(root.extents).subspan(count));
  if (!root.lists.empty()) {
    root.lists.erase(root.lists.begin(), root.lists.begin() + static_cast<int64_t>(count));
  }
  return root;
}

/// A tuple, record or union whose members are stored apart.
Node compound(int32_t tag, std::span<const int64_t> shape, const char* const* names,
              const size_t* name_sizes, std::span<const lam_array* const> parts) {
  item_count(shape);
  Node root;
  root.extents = Extents(shape);
  root.columns = true;
  std::vector<Type> types;
  std::vector<lam_member> members;
  for (size_t i = 0; i < parts.size(); ++i) {
    const char* what = tag == LAM_TAG_UNION ? "member" : "column";
    root.children.push_back(without_leading(with_leading(parts[i], shape, what), shape.size()));
    if (tag == LAM_TAG_UNION) require_host(parts[i], "making a union");
    require_one_processor(processor_of(root.children[0]), processor_of(root.children[i]));
    types.push_back(pattern_of(Plan::of(root.children.back())));
    members.push_back({types.back().get(), nullptr, 0, 0, 0});
    if (tag == LAM_TAG_TUPLE) continue;
    members.back().name = required_handle(names, "names")[i];
    members.back().name_size = required_handle(name_sizes, "name_sizes")[i];
  }
  root.set_dtype(tag == LAM_TAG_TUPLE    ? Type::tuple(members)
                 : tag == LAM_TAG_RECORD ? Type::record(members)
                                         : Type::union_of(members));
  return root;
}

const Node& union_root(const lam_array* array) {
  const Node& root = root_of(array);
  if (root.kind != Kind::kUnion) fail(LAM_ERROR_TYPE, "{} is not an array of unions", brief(root));
  return root;
}

bool holds_unions(const Node& node) {
  return node.kind == Kind::kUnion || std::ranges::any_of(node.children, holds_unions);
}

/// What lies under an `array` dimension is always stored as structs, so those become `var`.
ArrayRef as_columns(const lam_array* given) {
  const auto is_array = [](const Lists& axis) { return axis.sort == Dim::kArray; };
  const ArrayRef array = std::ranges::any_of(given->root.lists, is_array)
                             ? make_array(compact_copy(given->root, Flexible::kAsVar))
                             : ArrayRef::borrow(given);
  lam_copy_options options{};
  options.struct_size = sizeof options;
  options.storage = LAM_STORAGE_COLUMNS;
  lam_array* copy = nullptr;
  check(lam_array_copy(array.get(), &options, &copy));
  return ArrayRef::adopt(copy);
}

Node from_content(const lam_array* array, const Type& dtype) {
  if (kind_of(dtype.tag()) != Kind::kWrapper || dtype.optional()) {
    fail(LAM_ERROR_TYPE, "{} is not a typedef, constructor or ref without '?'", brief(dtype));
  }
  require_host(array, "making a typedef, constructor or ref");
  const auto refuse = [&] {
    fail(LAM_ERROR_TYPE, "{} cannot be the content of {}", brief(array->root), brief(dtype));
  };
  const Type content = dtype.child();
  Node root = root_of(array, "content");
  if (root.has_picked()) root = compact_copy(root);
  if (std::cmp_less(root.rank(), content.ndim())) refuse();
  const size_t outer = root.rank() - content.ndim();
  if (outer == 0 && content.tag() == LAM_TAG_VAR_DIM && root.is_fixed(0)) {
    // As a child, the outermost list needs offsets again.
    const std::array<int64_t, 2> ends{0, root.extents[0]};
    root.lists.resize(root.rank());
    root.lists[0].sort = Dim::kVar;
    root.lists[0].bounds.block = lam_block::allocate(sizeof ends, false);
    store(root.lists[0].bounds.block->data(), ends);
    root.lists[0].bounds.block->freeze_as_offsets();
    root.extents[0] = LAM_RAGGED;
  }
  Node child = without_leading(root, outer);
  child.outer_var = false;
  const Plan plan = Plan::of(child);
  const Type pattern = pattern_of(plan);
  lam_bool matches = 0;
  check(lam_type_match(content.get(), sample_of(plan).get(), &matches));
  if (matches == 0 && content.str() != pattern.str()) refuse();

  root.extents.resize(outer);
  root.lists.resize(root.fixed_prefix() == outer ? 0 : outer);
  root.outer_var = root.outer_var && outer != 0;
  narrow_boxes(root, outer);
  const bool exact = dtype.concrete() && pattern.concrete() && !dtype.is(LAM_TYPE_HAS_VAR);
  root.set_dtype(exact ? dtype : with_members(dtype, {&pattern, 1}));
  // The content is a struct of this dtype only if it lies as that type says.
  Place inner = child.data;
  inner.strides = Strides(child.rank());
  for (size_t axis = 0; axis < child.rank(); ++axis)
    inner.strides[axis] = child.data.stride(outer + axis);
  root.columns = child.columns || !child.lists.empty() || root.tag == LAM_TAG_REF ||
                 root.dtype.child() != pattern ||
                 !is_packed(child.extents, inner, child.dtype.datasize());
  root.data = root.columns ? Place{} : child.data;
  root.data.strides.resize(std::min(root.data.strides.size(), outer));
  root.masks = {};
  root.children = {std::move(child)};
  return root;
}

}  // namespace
}  // namespace lamina::core

using namespace lamina;
using namespace lamina::core;

lam_error* lam_array_plain(const lam_array* array, lam_bool* shares, lam_array** out) {
  return produce(out, [&] {
    const Node& root = root_of(array);
    bool shared = true;
    const bool as_it_is =
        !root.outer_var && (root.rank() == 0 || root.is_fixed(0)) && is_plain(root);
    ArrayRef result = as_it_is ? ArrayRef::borrow(array) : make_array(plain(root, shared));
    if (shares != nullptr) *shares = shared;
    return result;
  });
}

lam_error* lam_array_validity(const lam_array* array, lam_block** bitmap, int64_t* offset) {
  return guard([&] {
    required(bitmap, "bitmap");
    required(offset, "offset");
    Node root = with_rows(array);
    const Masks& masks = row_masks(root);
    const auto shape = leading_shape(root);
    Place bits;
    if (masks.bits.size() == 1 && is_packed(shape, masks.bits[0], 1) && item_count(shape) != 0) {
      bits = bits_on(home_of_bits(root), masks.bits[0], shape);
    } else if (!masks.empty()) {
      bits = merged_masks(root);
    }
    *offset = bits.offset;
    *bitmap = bits.block.release();
  });
}

lam_error* lam_array_with_validity(const lam_array* array, const lam_place* validity,
                                   lam_array** out) {
  return produce(out, [&] {
    Node root = with_rows(array);
    Masks& masks = row_masks(root);
    const auto shape = leading_shape(root);
    const Place bits = required_place(validity, "validity", shape, 1, 8);
    masks.bits.push_back(bits_on(home_of_bits(root), bits, shape));
    masks.has_own = true;
    update_optional(root);
    return make_array(std::move(root));
  });
}

lam_error* lam_array_without_validity(const lam_array* array, lam_array** out) {
  return produce(out, [&] {
    Node root = with_rows(array);
    root.readonly = is_readonly(root);
    row_masks(root) = {};
    update_optional(root);
    return make_array(std::move(root));
  });
}

lam_error* lam_array_unnest(const lam_array* array, uint32_t flags, lam_array** offsets,
                            lam_array** values) {
  return guard([&] {
    required(offsets, "offsets");
    required(values, "values");
    check_flags(flags, LAM_UNNEST_KEEP_HIDDEN);
    auto [bounds, items] = unnest(with_rows(array), flags);
    ArrayRef first = make_array(std::move(bounds));
    *values = make_array(std::move(items)).release();
    *offsets = first.release();
  });
}

lam_error* lam_array_nest(const lam_array* offsets, const lam_array* values, lam_array** out) {
  return produce(out, [&] {
    Lists lists;
    lists.sort = Dim::kVar;
    lists.bounds = checked_offsets(required(offsets, "offsets"));
    lists.bounds.strides = {kOffsetSize};
    const int64_t count = offsets->shape()[0] - 1;
    const std::byte* bounds = lists.bounds.block->data() + lists.bounds.offset;
    const auto first = load<int64_t>(bounds);
    const int64_t items = load<int64_t>(bounds + count * kOffsetSize) - first;

    Node root = root_of(values, "values");
    open_outer(root);
    if (root.fixed_prefix() == 0 || root.extents[0] != items) {
      fail(LAM_ERROR_VALUE, "the offsets span {} items, but the values are {}", items, brief(root));
    }
    for_each_place(root, [&](Place& place) {
      place.offset = checked_add(place.offset, checked_mul(-first, place.stride(0)));
      checked_mul(first + items, place.stride(0));
    });
    insert_axis(root, 0, count);
    root.lists.resize(root.rank());
    root.lists[1] = std::move(lists);
    root.extents[1] = LAM_RAGGED;
    return make_array(std::move(root));
  });
}

lam_error* lam_array_from_columns(int32_t ndim, const int64_t* shape,
                                  const lam_array* const* columns, const char* const* names,
                                  const size_t* name_sizes, int64_t count, lam_array** out) {
  return produce(out, [&] {
    return make_array(compound(names != nullptr ? LAM_TAG_RECORD : LAM_TAG_TUPLE,
                               required_shape(shape, ndim), names, name_sizes,
                               required_list(columns, count, "columns")));
  });
}

lam_error* lam_array_from_members(const lam_array* tags, const lam_array* const* members,
                                  const char* const* names, const size_t* name_sizes, int64_t count,
                                  lam_array** out) {
  return produce(out, [&] {
    const Node& given = root_of(tags, "tags");
    require_host(tags, "making a union");
    if (!tags->strided() || given.tag != LAM_TAG_UINT8 || !given.masks.empty()) {
      fail(LAM_ERROR_TYPE, "tags must be a strided array of uint8, not {}", brief(given));
    }
    Node root = compound(LAM_TAG_UNION, given.extents, names, name_sizes,
                         required_list(members, count, "members"));
    root.data = given.data;
    root.readonly = given.readonly;
    return make_array(std::move(root));
  });
}

lam_error* lam_array_tags(const lam_array* array, lam_array** out) {
  return produce(out, [&] {
    Node root = union_root(array);
    root.set_dtype(Type::primitive(LAM_TAG_UINT8));
    update_optional(root);
    root.children.clear();
    root.columns = false;
    root.readonly = true;
    return make_array(std::move(root));
  });
}

lam_error* lam_array_member(const lam_array* array, int64_t position, lam_array** out) {
  return produce(out, [&] {
    const Node& root = union_root(array);
    if (position < 0 || position >= std::ssize(root.children)) {
      fail(LAM_ERROR_INDEX, "{} has no member {}", brief(root.dtype), position);
    }
    // In a struct, the other members' bytes lie where the tags of this one's own unions would.
    const bool is_apart = root.columns || !holds_unions(root.children[position]);
    const ArrayRef source = is_apart ? ArrayRef::borrow(array) : as_columns(array);
    Node member = optional_member_of(source->root, position);
    member.readonly = true;
    return make_array(std::move(member));
  });
}

lam_error* lam_array_content(const lam_array* array, lam_array** out) {
  return produce(out, [&] {
    const Node& root = root_of(array);
    if (root.kind != Kind::kWrapper) {
      fail(LAM_ERROR_TYPE, "{} is not a typedef, constructor or ref", brief(root.dtype));
    }
    return make_array(optional_member_of(root, 0));
  });
}

lam_error* lam_array_from_content(const lam_array* content, const lam_type* dtype,
                                  lam_array** out) {
  return produce(out, [&] {
    return make_array(from_content(content, Type::borrow(required_handle(dtype, "dtype"))));
  });
}

// The tree that describes a view. docs/architecture.md explains the model.
//
// Every dimension on the way from the root to an element is an *axis* with a coordinate. For a
// fixed dimension that is the index. For `var` it is the item's position among the items of all
// the lists, as the offsets give it, and for `array` the position in the list's own box. Each
// buffer is affine in the coordinates, so a view only has to change offsets and strides.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "lamina/array.h"
#include "lamina/support/small_vector.hpp"
#include "lamina/type.hpp"
#include "lamina/view.h"
#include "memory/block.hpp"

namespace lamina::core {

struct Plan;
using Extents = SmallVector<int64_t, 4>;
using Strides = SmallVector<int64_t, 4>;

/// Where the items of one buffer lie, in bytes or in bits.
struct Place {
  BlockRef block;
  int64_t offset = 0;
  /// For the axes from the root inward. Those past its end have stride 0.
  Strides strides;
  /// Under an `array` dimension each list has its own blocks: this place is then in block
  /// `box_slot` of the `box_depth`th enclosing box, counting from 1.
  int32_t box_depth = 0;
  int32_t box_slot = 0;

  int64_t stride(size_t axis) const { return axis < strides.size() ? strides[axis] : 0; }
};

/// Validity bitmaps. A value is present if all of them say so. They are read in order, and what
/// comes after one that says "missing" may not exist.
struct Masks {
  std::vector<Place> bits;
  /// Whether the last bitmap belongs to the value itself. The others are inherited from records or
  /// lists around it that the view no longer shows, and are never written through it.
  bool has_own = false;

  bool empty() const { return bits.empty(); }
  size_t inherited() const { return bits.size() - (has_own ? 1 : 0); }
  const Place& own() const { return bits.back(); }
};

/// The coordinates of the items of one list.
struct Range {
  int64_t first = 0;
  int64_t step = 1;
  int64_t length = 0;

  int64_t operator[](int64_t index) const { return first + index * step; }
};

/// Python's slice, with LAM_OMITTED for a bound that is left out. The step is not 0.
struct Cut {
  int64_t start;
  int64_t stop;
  int64_t step;

  /// It runs for each list of a view, and a call would take longer.
  [[gnu::always_inline]] inline Range operator()(Range range) const;
};

Range Cut::operator()(Range range) const {
  const int64_t low = step > 0 ? 0 : -1;
  const int64_t high = range.length + low;
  const auto clamp = [&](int64_t bound, int64_t omitted) {
    if (bound == LAM_OMITTED) return omitted;
    return std::clamp(bound < 0 ? bound + range.length : bound, low, high);
  };
  const int64_t from = clamp(start, step > 0 ? low : high);
  const int64_t to = clamp(stop, step > 0 ? high : low);
  const int64_t distance = step > 0 ? to - from : from - to;
  if (distance <= 0) return {range.first, range.step, 0};
  if (step == 1) return {range[from], range.step, distance};
  const int64_t length = step == -1 ? distance : (distance - 1) / std::abs(step) + 1;
  // With one item the step has no effect, and a huge one would overflow a stride.
  return {range[from], length > 1 ? range.step * step : range.step, length};
}

enum class Dim : uint8_t { kFixed, kVar, kArray };

/// What a `var` or `array` axis needs beyond a fixed one.
struct Lists {
  Dim sort = Dim::kFixed;
  /// Each list's pair of int64 offsets, or its ArraySlot.
  Place bounds;
  Masks masks;
  /// Applied to each list in turn: slices cannot be composed without knowing the length.
  std::vector<Cut> cuts;
  /// An integer has picked item `pick` of each list. The axis stays, but is not a dimension.
  bool picked = false;
  int64_t pick = 0;
  /// How to make the box of a new list. Null once the view shows only part of each item, after
  /// which lists keep their lengths.
  std::shared_ptr<const Plan> item;
};

/// The element of an `array` dimension.
struct ArraySlot {
  int64_t length;
  int64_t box;  // a position in the heap of the slot's block, if the length is not 0
};

/// The blocks of one list of an `array` dimension. A heap holds it as the data of a block.
struct Box {
  std::vector<BlockRef> blocks;
};

enum class Kind : uint8_t {
  kNumber,  // bool too
  kText,    // string and bytes
  kOther,   // the other scalars, and categoricals
  kStruct,  // tuple and record
  kUnion,
  kWrapper  // typedef, constructor and ref
};

constexpr Kind kind_of(int32_t tag) {
  if (tag <= LAM_TAG_COMPLEX128) return Kind::kNumber;
  switch (tag) {
    case LAM_TAG_STRING:
    case LAM_TAG_BYTES: return Kind::kText;
    case LAM_TAG_TUPLE:
    case LAM_TAG_RECORD: return Kind::kStruct;
    case LAM_TAG_UNION: return Kind::kUnion;
    case LAM_TAG_REF:
    case LAM_TAG_CONSTRUCTOR:
    case LAM_TAG_TYPEDEF: return Kind::kWrapper;
    default: return Kind::kOther;
  }
}

/// A run of axes and the element under them.
struct Node {
  /// For each axis of the run; LAM_RAGGED where `lists` describes it.
  Extents extents;
  /// For each axis of the run, or empty if all are fixed.
  std::vector<Lists> lists;
  /// The first axis of a root is a `var` whose one list is known, and so is stored as fixed.
  bool outer_var = false;

  /// Optional exactly if there are masks.
  Type dtype;
  int32_t tag = 0;
  Kind kind = Kind::kNumber;
  /// There is no struct for `data` to point to; it is unset or, in a union, only has the tags.
  bool columns = false;
  bool readonly = false;
  Place data;
  Masks masks;
  std::vector<Node> children;

  size_t rank() const { return extents.size(); }
  bool is_fixed(size_t axis) const { return extents[axis] != LAM_RAGGED; }
  bool is_picked(size_t axis) const { return !is_fixed(axis) && lists[axis].picked; }
  bool has_picked() const {
    return std::any_of(lists.begin(), lists.end(), [](const Lists& axis) { return axis.picked; });
  }
  /// The number of fixed axes before the first that is not.
  size_t fixed_prefix() const {
    return std::find(extents.begin(), extents.end(), LAM_RAGGED) - extents.begin();
  }

  void set_dtype(Type type) {
    dtype = std::move(type);
    tag = dtype.tag();
    kind = kind_of(tag);
  }
  void add_fixed(int64_t extent) {
    extents.push_back(extent);
    if (!lists.empty()) lists.emplace_back();
  }
  void add_lists(Lists axis) {
    lists.resize(rank());
    lists.push_back(std::move(axis));
    extents.push_back(LAM_RAGGED);
  }
};

/// Calls `visit` for every Place of a node, const or not, from axis `first` of its run inward.
template <class AnyNode, class Visit>
void for_each_place(AnyNode& node, const Visit& visit, size_t first = 0) {
  for (size_t axis = first; axis < node.lists.size(); ++axis) {
    if (node.is_fixed(axis)) continue;
    visit(node.lists[axis].bounds);
    for (auto& bits : node.lists[axis].masks.bits) visit(bits);
  }
  if (!node.columns || node.kind == Kind::kUnion) visit(node.data);
  for (auto& bits : node.masks.bits) visit(bits);
  for (auto& child : node.children) for_each_place(child, visit);
}

/// Whether nothing under axis `inner` of the node's run moves with the coordinate of `axis`.
bool independent_of(const Node& node, size_t inner, size_t axis);

/// Whether any part of it refuses writes.
bool is_readonly(const Node& node);

/// Where its numbers lie, and the GPU that works on them. Null is the CPU.
const lam_device* device_of(const Node& node) noexcept;
const lam_device* processor_of(const Node& node) noexcept;

/// The number of dimensions, counting on through typedefs, constructors and refs.
int32_t list_depth(const Node& node);
int32_t list_depth(const Type& type);

/// The product of extents. Throws if one is negative or the product overflows.
int64_t item_count(std::span<const int64_t> shape);
/// The strides of C order for items of size `unit`.
Strides packed_strides(std::span<const int64_t> shape, int64_t unit);
/// Whether the first strides of a place put items of size `unit` in that order without gaps.
bool is_packed(std::span<const int64_t> shape, const Place& place, int64_t unit,
               bool fortran = false);

/// "(2, var, 3)".
std::string shape_text(std::span<const int64_t> shape);

}  // namespace lamina::core

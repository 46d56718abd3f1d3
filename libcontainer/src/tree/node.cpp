#include "tree/node.hpp"

#include "lamina/device.h"
#include "lamina/support/checked.hpp"
#include "lamina/view.h"

namespace lamina::core {

bool independent_of(const Node& node, size_t inner, size_t axis) {
  bool independent = true;
  for_each_place(
      node, [&](const Place& place) { independent = independent && place.stride(axis) == 0; },
      inner + 1);
  return independent;
}

bool is_readonly(const Node& node) {
  const auto frozen = [](const Place& place) { return place.block && place.block->readonly(); };
  const auto frozen_own = [&](const Masks& masks) { return masks.has_own && frozen(masks.own()); };
  const auto frozen_lists = [&](const Lists& axis) {
    return frozen_own(axis.masks) || (axis.sort == Dim::kArray && frozen(axis.bounds));
  };
  return node.readonly || frozen(node.data) || frozen_own(node.masks) ||
         std::any_of(node.lists.begin(), node.lists.end(), frozen_lists) ||
         std::any_of(node.children.begin(), node.children.end(), is_readonly);
}

const lam_device* device_of(const Node& node) noexcept {
  if (node.data.block) return node.data.block->device();
  for (const Node& child : node.children) {
    if (const lam_device* device = device_of(child)) return device;
  }
  return nullptr;
}

const lam_device* processor_of(const Node& node) noexcept {
  const lam_device* device = device_of(node);
  return device != nullptr ? lam_device_processor(device) : nullptr;
}

int32_t list_depth(const Node& node) {
  int32_t depth = node.kind == Kind::kWrapper ? list_depth(node.children[0]) : 0;
  for (size_t axis = 0; axis < node.rank(); ++axis) depth += node.is_picked(axis) ? 0 : 1;
  return depth;
}

int32_t list_depth(const Type& type) {
  const Type dtype = type.dtype();
  return type.ndim() + (kind_of(dtype.tag()) == Kind::kWrapper ? list_depth(dtype.child()) : 0);
}

int64_t item_count(std::span<const int64_t> shape) {
  int64_t nonzero = 1;
  bool empty = false;
  for (const int64_t extent : shape) {
    if (extent < 0) fail(LAM_ERROR_VALUE, "an extent cannot be negative, but one is {}", extent);
    empty = empty || extent == 0;
    nonzero = checked_mul(nonzero, std::max<int64_t>(extent, 1));
  }
  return empty ? 0 : nonzero;
}

Strides packed_strides(std::span<const int64_t> shape, int64_t unit) {
  Strides strides(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = unit;
    unit = checked_mul(unit, shape[axis]);
  }
  return strides;
}

bool is_packed(std::span<const int64_t> shape, const Place& place, int64_t unit, bool fortran) {
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return true;
  for (size_t i = 0; i < shape.size(); ++i) {
    const size_t axis = fortran ? i : shape.size() - 1 - i;
    if (shape[axis] > 1 && place.stride(axis) != unit) return false;
    if (__builtin_mul_overflow(unit, shape[axis], &unit)) return false;
  }
  return true;
}

std::string shape_text(std::span<const int64_t> shape) {
  std::string text = "(";
  for (const int64_t extent : shape) {
    if (text.size() > 1) text += ", ";
    text += extent == LAM_RAGGED ? "var" : std::to_string(extent);
  }
  return text + ")";
}

}  // namespace lamina::core

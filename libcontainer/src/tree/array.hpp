// The object behind lam_array.
#pragma once

#include "lamina/support/guard.hpp"
#include "tree/node.hpp"

struct lam_array {
  lam_array() {}  // not defaulted, which would zero it all first
  explicit lam_array(const lamina::core::Node& node) : root(node) {}
  explicit lam_array(lamina::core::Node&& node) : root(std::move(node)) {}

  /// Completes the array once `root` is: makes an outermost `var` fixed if it can, and works out
  /// the shape.
  void seal() {
    if (!root.lists.empty() || !root.masks.empty() || root.data.strides.size() != root.rank() ||
        root.rank() > LAM_MAX_DIMS) {
      seal_irregular();
    }
  }
  void seal_irregular();

  void retain() const noexcept { references.increment(); }
  void release() const noexcept {
    if (references.decrement()) const_cast<lam_array*>(this)->destroy();
  }
  void destroy() noexcept;

  std::span<const int64_t> shape() const {
    if (root.lists.empty()) return root.extents;
    return !present_shape.empty() && is_outer_present() ? present_shape : ragged_shape;
  }
  bool is_outer_present() const noexcept;
  int32_t ndim() const { return static_cast<int32_t>(shape().size()); }
  bool strided() const {
    return root.lists.empty() && !root.columns && root.masks.inherited() == 0;
  }

  mutable lamina::RefCount references;
  /// Whether this object lies in the room of its own block of data.
  bool is_in_block = false;
  lamina::core::Node root;
  lamina::core::Extents ragged_shape;
  /// Only with an outermost `?var`, whose one list assignments can make missing or present.
  lamina::core::Extents present_shape;
};

namespace lamina::core {

using ArrayRef = Ref<lam_array>;

inline ArrayRef make_array(Node&& root) {
  ArrayRef array = ArrayRef::adopt(new lam_array(std::move(root)));
  array->seal();
  return array;
}

/// Makes the root where it will stay, for the calls whose cost is that of moving it. `edit` gets a
/// copy of `start`, or an empty node.
ArrayRef edit_array(const auto& edit, const auto&... start) {
  ArrayRef array = ArrayRef::adopt(new lam_array(start...));
  edit(array->root);
  array->seal();
  return array;
}

inline const Node& root_of(const lam_array* array, const char* name = "array") {
  return required(array, name).root;
}

/// Throws past LAM_MAX_DIMS.
void check_ndim(int64_t ndim);

inline std::span<const int64_t> required_shape(const int64_t* shape, int32_t ndim) {
  if (ndim > LAM_MAX_DIMS) check_ndim(ndim);
  return required_list(shape, ndim, "shape");
}

/// A place argument whose items, of size `unit`, lie inside their block. For bits, `unit` is 1 and
/// `units_per_byte` 8.
Place required_place(const lam_place* place, const char* name, std::span<const int64_t> shape,
                     int64_t unit, int64_t units_per_byte = 1);

/// The type of a view for a message.
std::string brief(const Node& root);

/// False only if no memory that can be written belongs to both.
bool may_overlap(const Node& left, const Node& right);

}  // namespace lamina::core

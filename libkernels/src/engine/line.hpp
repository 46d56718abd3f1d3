// The commonest operand, which the short ways take without a view or a stream.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/numbers.hpp"
#include "lamina/support/numbers_view.hpp"

namespace lamina {

/// Numbers that are evenly spaced.
struct Line : NumbersView {
  /// All the elements of an array in this order. It is false if they are no line, are none, or have
  /// `?`.
  static Line of(const lam_array* array, int32_t order = LAM_ORDER_C) noexcept {
    Line line;
    if (!line.take(array, order) || line.is_optional) line.count = 0;
    return line;
  }
  /// Becomes the same, whether or not they have `?`, and says whether it did. Copying a line that
  /// was just made would stall on its stores.
  inline bool take(const lam_array* array, int32_t order = LAM_ORDER_C) noexcept;

  explicit operator bool() const noexcept { return count > 0; }
  /// Whether a loop over that type can take them where they lie.
  bool is_dense(const lam_type* as) const noexcept {
    return type == as && stride == size_of(tag) &&
           (reinterpret_cast<uintptr_t>(data) & (size_of(real_tag(tag)) - 1)) == 0;
  }

  int64_t stride = 0;
  int64_t count = 0;
};

/// Shapes are short, so a loop beats the library's call.
inline bool is_same_shape(std::span<const int64_t> left, std::span<const int64_t> right) noexcept {
  if (left.size() != right.size()) return false;
  for (size_t dim = 0; dim < left.size(); ++dim) {
    if (left[dim] != right[dim]) return false;
  }
  return true;
}

/// The one stride of elements in this order, or 0 if they have none. A single element has `unit`.
inline int64_t even_stride(std::span<const int64_t> shape, const int64_t* strides, int64_t unit,
                           int32_t order, int64_t& count) noexcept {
  count = 1;
  int64_t stride = unit;
  for (size_t done = 0; done < shape.size(); ++done) {
    const size_t dim = order == LAM_ORDER_F ? done : shape.size() - 1 - done;
    if (shape[dim] == 1) continue;
    if (count == 1) stride = strides[dim];
    if (shape[dim] == 0 || stride == 0 || strides[dim] != count * stride) return 0;
    count *= shape[dim];
  }
  return stride;
}

bool Line::take(const lam_array* array, int32_t order) noexcept {
  const int64_t* const strides = lam_private_view_numbers(array, this);
  if (strides == nullptr) return false;
  stride = even_stride(shape, strides, size_of(tag), order, count);
  return stride != 0;
}

}  // namespace lamina

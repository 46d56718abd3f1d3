// The commonest operand, which the short ways take without a view or a stream.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/numbers.hpp"
#include "lamina/array.h"
#include "lamina/device.h"

namespace lamina {

/// Numbers without `?` that the CPU works on, and that are evenly spaced.
struct Line {
  /// All the elements of an array in this order. It is false if they are no line, or none.
  static inline Line of(const lam_array* array, int32_t order = LAM_ORDER_C) noexcept;

  explicit operator bool() const noexcept { return count > 0; }
  /// Whether a loop over that type can take them where they lie.
  bool is_dense(const lam_type* as) const noexcept {
    return type == as && stride == size_of(tag) &&
           (reinterpret_cast<uintptr_t>(data) & (size_of(real_tag(tag)) - 1)) == 0;
  }

  std::byte* data = nullptr;
  int64_t stride = 0;
  int64_t count = 0;
  const lam_type* type = nullptr;
  Tag tag = 0;
  std::span<const int64_t> shape{};
};

Line Line::of(const lam_array* array, int32_t order) noexcept {
  const int64_t* const strides = lam_array_strides(array);
  if (strides == nullptr) return {};
  const lam_device* const device = lam_array_device(array);
  if (device != nullptr && lam_device_processor(device) != nullptr) return {};
  const lam_type* const type = lam_array_dtype(array);
  const Tag tag = lam_type_tag(type);
  if (!is_number(tag) || (lam_type_flags(type) & LAM_TYPE_OPTIONAL) != 0) return {};
  const std::span<const int64_t> shape(lam_array_shape(array), lam_array_ndim(array));
  int64_t count = 1;
  int64_t stride = size_of(tag);
  for (size_t done = 0; done < shape.size(); ++done) {
    const size_t dim = order == LAM_ORDER_F ? done : shape.size() - 1 - done;
    if (shape[dim] == 0) return {};
    if (shape[dim] == 1) continue;
    if (count == 1) stride = strides[dim];
    if (stride == 0 || strides[dim] != count * stride) return {};
    count *= shape[dim];
  }
  return {static_cast<std::byte*>(lam_array_data(array)), stride, count, type, tag, shape};
}

}  // namespace lamina

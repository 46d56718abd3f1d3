// What several calls of the C ABI say of an array of numbers, in one. For a small array they would
// together take longer than the arithmetic.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "lamina/array.h"

namespace lamina {

/// Strided numbers that the CPU works on. It borrows from their array.
struct NumbersView {
  std::byte* data = nullptr;
  const lam_type* type = nullptr;  // without `?`
  int32_t tag = 0;
  bool is_optional = false;
  std::span<const int64_t> shape{};
};

}  // namespace lamina

/// Fills the view in and returns the strides, or else returns null if the array is no such thing.
LAM_API const int64_t* lam_private_view_numbers(const lam_array* array, lamina::NumbersView* view);

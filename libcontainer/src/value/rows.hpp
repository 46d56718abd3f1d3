// Loops over strided memory a row at a time.
#pragma once

#include <cstddef>
#include <span>

#include "tree/node.hpp"

namespace lamina::core {

/// Strided bytes or bits. Strides that are left out are 0.
struct Strided {
  std::byte* base = nullptr;
  int64_t offset = 0;
  Strides strides;

  int64_t stride(size_t axis) const { return axis < strides.size() ? strides[axis] : 0; }
};

/// Items of two buffers along their innermost dimension.
struct Row {
  int64_t count;
  int64_t first_offset;
  int64_t first_stride;
  int64_t second_offset;
  int64_t second_stride;
};

/// Calls `visit(row)` until it returns false, and returns whether it never did. Dimensions are
/// merged where both buffers allow it. It allocates nothing, since it may be amid an assignment.
bool all_rows(std::span<const int64_t> shape, const Strided& first, const Strided& second,
              const auto& visit) {
  Row loops[LAM_MAX_DIMS];  // innermost first; only the counts and strides are used
  size_t depth = 0;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 0) return true;
    if (shape[axis] == 1) continue;
    Row* const inner = depth != 0 ? &loops[depth - 1] : nullptr;
    if (inner != nullptr && first.stride(axis) == inner->first_stride * inner->count &&
        second.stride(axis) == inner->second_stride * inner->count) {
      inner->count *= shape[axis];
    } else {
      loops[depth++] = {shape[axis], 0, first.stride(axis), 0, second.stride(axis)};
    }
  }
  if (depth == 0) loops[depth++] = {1, 0, 0, 0, 0};
  const auto run = [&](const auto& self, size_t level, int64_t first_at,
                       int64_t second_at) -> bool {
    const Row& loop = loops[level];
    if (level == 0) {
      return visit(Row{loop.count, first_at, loop.first_stride, second_at, loop.second_stride});
    }
    for (int64_t i = 0; i < loop.count; ++i) {
      if (!self(self, level - 1, first_at + i * loop.first_stride,
                second_at + i * loop.second_stride)) {
        return false;
      }
    }
    return true;
  };
  return run(run, depth - 1, first.offset, second.offset);
}

void copy_bits(std::span<const int64_t> shape, const Strided& to, const Strided& from);
void set_bits(std::span<const int64_t> shape, const Strided& bits);
bool all_bits_set(std::span<const int64_t> shape, const Strided& bits);

/// Whether `to` can hold every one of these numbers that is present. `bits` may have no base.
bool all_fit(std::span<const int64_t> shape, const Type& to, const Type& from, const Strided& data,
             const Strided& bits);

}  // namespace lamina::core

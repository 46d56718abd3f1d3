// Size arithmetic that reports overflow.
#pragma once

#include <cstdint>

#include "lamina/support/guard.hpp"

namespace lamina {

[[noreturn]] inline void fail_size() {
  fail(LAM_ERROR_VALUE, "size is past the limit of 2^63 - 1");
}

inline int64_t checked_add(int64_t left, int64_t right) {
  int64_t sum = 0;
  if (__builtin_add_overflow(left, right, &sum)) fail_size();
  return sum;
}

inline int64_t checked_mul(int64_t left, int64_t right) {
  int64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product)) fail_size();
  return product;
}

/// The least multiple of `align`, a power of two, that is no less than `size`.
inline int64_t round_up(int64_t size, int64_t align) {
  return checked_add(size, align - 1) & -align;
}

/// For a count that is not negative and a positive divisor.
constexpr int64_t ceil_div(int64_t count, int64_t divisor) {
  return count / divisor + (count % divisor != 0 ? 1 : 0);
}

}  // namespace lamina

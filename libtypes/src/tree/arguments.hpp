// Checks on the arguments of C functions.
#pragma once

#include <span>

#include "lamina/support/guard.hpp"

namespace lamina {

/// An array argument, which may be NULL if it is empty.
template <class T>
std::span<const T> required_span(const T* values, int64_t count, const char* name) {
  if (count < 0) fail(LAM_ERROR_VALUE, "the count of '{}' is negative", name);
  if (count == 0) return {};
  return {required_handle(values, name), static_cast<size_t>(count)};
}

}  // namespace lamina

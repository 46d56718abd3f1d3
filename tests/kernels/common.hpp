// What the tests of functions share.
#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "lamina/function.hpp"
#include "lamina/runtime.h"
#include "runtime/settings.hpp"
#include "support/catch.hpp"
#include "support/literal.hpp"

namespace lamina::test {

/// "[1, 2]: 2 * int64".
inline std::string show(const Array& x) { return text(x) + ": " + x.pattern().str(); }

template <class T>
Array array_of(const std::vector<T>& values, std::string_view dtype) {
  const Type type(dtype);
  const auto bytes = static_cast<int64_t>(values.size() * sizeof(T));
  Array result = Array::empty(type, {bytes / type.itemsize()});
  if (bytes > 0) std::memcpy(result.data(), values.data(), bytes);
  return result;
}

/// The bytes of a rectangular array, in C order.
template <class T>
std::vector<T> values_of(const Array& x) {
  const Array dense = x.contiguous();
  int64_t bytes = dense.dtype().itemsize();
  for (const int64_t extent : dense.shape()) bytes *= extent;
  const auto* first = static_cast<const T*>(dense.data());
  return {first, first + bytes / sizeof(T)};
}

}  // namespace lamina::test

// What the tests of functions share.
#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "lamina/function.hpp"
#include "lamina/runtime.h"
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

void on_each_target(const auto& body) {
  struct Restore {
    std::string name = lam_simd_target();
    ~Restore() { lam_error_release(lam_set_simd_target(name.data(), name.size())); }
  } const restore;
  for (int32_t i = 0; const char* name = lam_simd_available(i); ++i) {
    check(lam_set_simd_target(name, std::strlen(name)));
    INFO("target " << name);
    body();
  }
}

class ThreadLimit {
 public:
  explicit ThreadLimit(int32_t limit) { check(lam_set_thread_limit(limit)); }
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit() { lam_error_release(lam_set_thread_limit(0)); }
};

}  // namespace lamina::test

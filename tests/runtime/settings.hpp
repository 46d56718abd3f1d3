// Process-wide settings, changed for the length of a test.
#pragma once

#include <cstring>
#include <string>

#include "lamina/runtime.h"
#include "support/catch.hpp"

namespace lamina::test {

/// Runs `body` once on each SIMD target that this machine has.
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

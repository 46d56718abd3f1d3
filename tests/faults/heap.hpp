// This program's own operator new, malloc family and mmap, which count memory and can refuse it.
#pragma once

#include <cstdint>

namespace lamina::test::heap {

struct Usage {
  int64_t blocks = 0;
  int64_t bytes = 0;   // of those blocks
  int64_t mapped = 0;  // bytes
};

Usage in_use() noexcept;

/// Lets `granted` requests through while `set_counting` is on, and refuses the next. With
/// `for_good` it refuses all that follow too.
void refuse_after(int64_t granted, bool for_good) noexcept;
void set_counting(bool on) noexcept;
/// Whether a request has been refused since `refuse_after`.
bool has_refused() noexcept;

/// Refuses whatever would take more than this many bytes beyond those in use now.
class Cap {
 public:
  explicit Cap(int64_t bytes) noexcept;
  Cap(const Cap&) = delete;
  Cap& operator=(const Cap&) = delete;
  ~Cap();
};

}  // namespace lamina::test::heap

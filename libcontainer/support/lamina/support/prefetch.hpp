// Asking for cache lines that another core has. Each takes some 100 ns to come, so those that lead
// to one another are best asked for together. The addresses need not be valid.
#pragma once

#include <cstdint>

namespace lamina {

/// The bytes from `begin` up to `end`, counted from `origin`.
inline void prefetch_to_read(const void* origin, int64_t begin, int64_t end) noexcept {
  const auto start = reinterpret_cast<uintptr_t>(origin);
  for (uintptr_t at = (start + begin) / 64 * 64; at < start + end; at += 64) {
    __builtin_prefetch(reinterpret_cast<const void*>(at));
  }
}

/// The same for lines that are to be written. A store to one that another core has read would hold
/// up the next locked instruction.
inline void prefetch_to_write(const void* origin, int64_t begin, int64_t end) noexcept {
  const auto start = reinterpret_cast<uintptr_t>(origin);
  for (uintptr_t at = (start + begin) / 64 * 64; at < start + end; at += 64) {
#ifdef __x86_64__
    asm volatile("prefetchw (%0)" : : "r"(at));  // which compilers leave out of the baseline
#else
    __builtin_prefetch(reinterpret_cast<const void*>(at), 1);
#endif
  }
}

}  // namespace lamina

// Memory for large blocks: mapped, backed by huge pages, and cached after use.
#pragma once

#include <cstddef>

namespace lamina {

/// Smaller blocks share one `operator new` allocation with their header.
inline constexpr size_t kLargeBlock = size_t{64} * 1024;

struct LargeMemory {
  std::byte* data = nullptr;  // aligned to 64 or more
  size_t capacity = 0;        // the allocator's own record, to be given back unchanged
};

/// Throws std::bad_alloc.
LargeMemory allocate_large(size_t size, bool zeroed);
void free_large(LargeMemory memory) noexcept;

}  // namespace lamina

#include "runtime/allocator.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <new>

#include "lamina/runtime.h"
#include "lamina/support/fork.hpp"
#include "lamina/support/guard.hpp"
#include "lamina/support/sanitizers.hpp"
#include "runtime/environment.hpp"

#ifdef LAMINA_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

namespace lamina {
namespace {

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = 1024 * kKiB;
constexpr size_t kCacheLine = 64;
constexpr size_t kHugePage = 2 * kMiB;
/// A mapped block starts less than this far into its mapping. No system has smaller pages.
constexpr size_t kStagger = 4 * kKiB;
/// A larger block is cleared by handing its pages back, so that only those in use cost anything.
constexpr size_t kLargestMemset = 4 * kMiB;

#ifdef LAMINA_ADDRESS_SANITIZER
// The sanitizer sees leaks only on the heap, but aborts when the heap refuses a request.
constexpr size_t kSmallestMapping = 1024 * kMiB;
void forbid(const std::byte* data, size_t size) noexcept { ASAN_POISON_MEMORY_REGION(data, size); }
void allow(const std::byte* data, size_t size) noexcept { ASAN_UNPOISON_MEMORY_REGION(data, size); }
#else
// A process may have only so many mappings, so the smaller blocks come from the heap.
constexpr size_t kSmallestMapping = 256 * kKiB;
void forbid(const std::byte* /*data*/, size_t /*size*/) noexcept {}
void allow(const std::byte* /*data*/, size_t /*size*/) noexcept {}
#endif

constexpr size_t align_up(size_t size, size_t align) noexcept {
  return (size + align - 1) & ~(align - 1);
}

// The capacity of a block is the size of all that the system gave, which tells its kind.
bool is_mapped(LargeMemory memory) noexcept { return memory.capacity > kSmallestMapping; }

size_t stagger_of(LargeMemory memory) noexcept {
  return is_mapped(memory) ? reinterpret_cast<uintptr_t>(memory.data) % kStagger : 0;
}
std::byte* base_of(LargeMemory memory) noexcept { return memory.data - stagger_of(memory); }
size_t room_of(LargeMemory memory) noexcept { return memory.capacity - stagger_of(memory); }

/// Arrays that all began on a page would contend for the same cache sets, and a load from one would
/// seem to depend on a store to another. An odd step visits every line of a page.
size_t next_stagger() noexcept {
  static constinit std::atomic<size_t> count = 0;
  return count.fetch_add(1, std::memory_order_relaxed) * 11 * kCacheLine % kStagger;
}

LargeMemory map_block(size_t size) noexcept {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  size_t capacity = align_up(size + kStagger, page);
  // Faulting in one more huge page is much quicker than a tail of small ones.
  const size_t whole = align_up(capacity, kHugePage);
  if (whole - capacity <= capacity / 8) capacity = whole;

  const bool huge = capacity >= kHugePage;
  const size_t slack = huge ? kHugePage - page : 0;
  void* mapping =
      mmap(nullptr, capacity + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return {};
  auto* base = static_cast<std::byte*>(mapping);
  if (huge) {
    const size_t head = -reinterpret_cast<uintptr_t>(base) % kHugePage;
    if (head != 0) munmap(base, head);
    base += head;
    if (head != slack) munmap(base + capacity, slack - head);
    madvise(base, capacity, MADV_HUGEPAGE);
  }
  return {base + next_stagger(), capacity};
}

/// A new block, or none. A mapped one holds zeros.
LargeMemory obtain(size_t size) noexcept {
  if (size > kSmallestMapping) return map_block(size);
  const size_t capacity = align_up(size, kCacheLine);
  void* data = ::operator new(capacity, std::align_val_t{kCacheLine}, std::nothrow);
  return {static_cast<std::byte*>(data), capacity};
}

void give_back(LargeMemory memory) noexcept {
  allow(memory.data, room_of(memory));
  if (is_mapped(memory)) {
    munmap(base_of(memory), memory.capacity);
  } else {
    ::operator delete(memory.data, std::align_val_t{kCacheLine});
  }
}

void clear(LargeMemory memory, size_t size) noexcept {
  const bool dropped = is_mapped(memory) && size > kLargestMemset &&
                       madvise(base_of(memory), memory.capacity, MADV_DONTNEED) == 0;
  if (!dropped) std::memset(memory.data, 0, size);
}

int64_t first_limit() noexcept {
  if (const auto given = cache_bytes_from_environment()) return *given;
  return std::min<int64_t>(usable_memory() / 8, 1024 * kMiB);
}
constinit Setting<first_limit> cache_limit;

/// Freed blocks, oldest first. System calls are made outside the lock.
class Cache {
 public:
  /// The newest block that holds `size` bytes with little waste, or none.
  LargeMemory take(size_t size) noexcept {
    const std::lock_guard lock(mutex_);
    for (size_t i = count_; i-- > 0;) {
      const size_t room = room_of(blocks_[i]);
      if (room >= size && room - size <= size / 4) return remove(i);
    }
    return {};
  }

  void keep(LargeMemory memory) noexcept {
    while (memory.data != nullptr) {
      LargeMemory unwanted;
      {
        const auto limit = static_cast<size_t>(cache_limit.get());
        const std::lock_guard lock(mutex_);
        if (memory.capacity > limit) {
          std::swap(unwanted, memory);
        } else if (count_ == kBlocks || bytes_ + memory.capacity > limit) {
          unwanted = remove(0);
        } else {
          blocks_[count_++] = memory;
          bytes_ += memory.capacity;
          return;
        }
      }
      give_back(unwanted);
    }
  }

  void shrink_to(size_t bytes) noexcept {
    std::unique_lock lock(mutex_);
    while (bytes_ > bytes) {
      const LargeMemory oldest = remove(0);
      lock.unlock();
      give_back(oldest);
      lock.lock();
    }
  }

  size_t bytes() noexcept {
    const std::lock_guard lock(mutex_);
    return bytes_;
  }

  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }

 private:
  static constexpr size_t kBlocks = 128;

  LargeMemory remove(size_t position) noexcept {
    const LargeMemory memory = blocks_[position];
    std::copy(blocks_ + position + 1, blocks_ + count_, blocks_ + position);
    blocks_[--count_] = {};  // a stale pointer would hide a leak from checkers
    bytes_ -= memory.capacity;
    return memory;
  }

  std::mutex mutex_;
  size_t count_ = 0;
  size_t bytes_ = 0;
  LargeMemory blocks_[kBlocks];
};

constinit Cache cache;
const HeldAcrossFork<cache> kForkHandlers;

const struct CacheLifetime {
  ~CacheLifetime() {
    cache_limit.set(0);
    cache.shrink_to(0);
  }
} kCacheLifetime;

}  // namespace

LargeMemory allocate_large(size_t size, bool zeroed) {
  if (size > PTRDIFF_MAX) throw std::bad_alloc();
  LargeMemory memory = cache.take(size);
  const bool fresh = memory.data == nullptr;
  if (fresh) {
    memory = obtain(size);
    if (memory.data == nullptr && cache.bytes() > 0) {
      cache.shrink_to(0);
      memory = obtain(size);
    }
    if (memory.data == nullptr) throw std::bad_alloc();
    forbid(memory.data + size, room_of(memory) - size);
  } else {
    allow(memory.data, size);
  }
  if (zeroed && !(fresh && is_mapped(memory))) clear(memory, size);
  return memory;
}

void free_large(LargeMemory memory) noexcept {
  if (memory.capacity <= static_cast<size_t>(cache_limit.get())) {
    forbid(memory.data, room_of(memory));
  }
  cache.keep(memory);
}

}  // namespace lamina

using namespace lamina;

int64_t lam_cache_limit() { return cache_limit.get(); }

lam_error* lam_set_cache_limit(int64_t bytes) {
  return guard([&] {
    if (bytes < 0) fail(LAM_ERROR_VALUE, "the cache limit is negative: {}", bytes);
    cache_limit.set(bytes);
    cache.shrink_to(static_cast<size_t>(bytes));
  });
}

int64_t lam_cache_size() { return static_cast<int64_t>(cache.bytes()); }

void lam_cache_trim() { cache.shrink_to(0); }

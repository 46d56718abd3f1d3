#include "faults/heap.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <new>

#include "lamina/support/sanitizers.hpp"

// A sanitizer allocates while it starts, before instrumented code can run. So this file calls no
// inline function, not even those of std::atomic.
#define BARE __attribute__((no_sanitize("address", "thread", "undefined")))
#define REPLACEMENT BARE __attribute__((visibility("default")))

#if defined(LAMINA_ADDRESS_SANITIZER) || defined(LAMINA_THREAD_SANITIZER)
#include <sanitizer/allocator_interface.h>
#define REAL(name) __interceptor_##name
#define SIZE_OF(block) \
  (__sanitizer_get_ownership(block) ? __sanitizer_get_allocated_size(block) : 0)
extern "C" void* REAL(mmap)(void*, size_t, int, int, int, off_t);
extern "C" int REAL(munmap)(void*, size_t);
#define REAL_MMAP REAL(mmap)
#define REAL_MUNMAP REAL(munmap)
#else
#define REAL(name) __libc_##name
#define SIZE_OF malloc_usable_size
#define REAL_MMAP(address, size, protection, flags, fd, offset) \
  reinterpret_cast<void*>(                                      \
      syscall(SYS_mmap, address, size, long{protection}, long{flags}, long{fd}, offset))
#define REAL_MUNMAP(...) static_cast<int>(syscall(SYS_munmap, __VA_ARGS__))
#endif

extern "C" {
void* REAL(malloc)(size_t);
void* REAL(calloc)(size_t, size_t);
void* REAL(realloc)(void*, size_t);
void* REAL(memalign)(size_t, size_t);
void REAL(free)(void*);
}

namespace lamina::test::heap {
namespace {

constinit Usage usage;
constinit int64_t most_bytes = INT64_MAX;
constinit int64_t counting = 0;
constinit int64_t refusing_for_good = 0;
constinit int64_t requests_left = 0;  // negative once one has been refused

/// Until then, a sanitizer cannot say how large a block is.
constinit bool has_started = false;
[[gnu::constructor]] void start() { has_started = true; }

BARE int64_t load(const int64_t& value) { return __atomic_load_n(&value, __ATOMIC_RELAXED); }
BARE void store(int64_t& value, int64_t to) { __atomic_store_n(&value, to, __ATOMIC_RELAXED); }
BARE int64_t add(int64_t& value, int64_t n) {
  return __atomic_add_fetch(&value, n, __ATOMIC_RELAXED);
}

BARE bool grants(size_t size) {
  bool granted = load(most_bytes) == INT64_MAX ||
                 static_cast<double>(size) <=
                     static_cast<double>(load(most_bytes) - load(usage.bytes) - load(usage.mapped));
  if (load(counting) != 0) {
    const int64_t left = add(requests_left, -1);
    if (left == -1 || (left < 0 && load(refusing_for_good) != 0)) granted = false;
  }
  if (!granted) errno = ENOMEM;
  return granted;
}

BARE void* counted(void* block, int64_t sign = 1) {
  if (block == nullptr || !has_started) return block;
  add(usage.blocks, sign);
  add(usage.bytes, sign * static_cast<int64_t>(SIZE_OF(block)));
  return block;
}

BARE int64_t in_whole_pages(size_t size) {
  const auto page = static_cast<size_t>(getpagesize());
  return static_cast<int64_t>((size + page - 1) / page * page);
}

void* or_throw(void* block) {
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

}  // namespace

Usage in_use() noexcept { return {load(usage.blocks), load(usage.bytes), load(usage.mapped)}; }

void refuse_after(int64_t granted, bool for_good) noexcept {
  store(requests_left, granted);
  store(refusing_for_good, for_good ? 1 : 0);
}

void set_counting(bool on) noexcept { store(counting, on ? 1 : 0); }

bool has_refused() noexcept { return load(requests_left) < 0; }

Cap::Cap(int64_t bytes) noexcept {
  store(most_bytes, load(usage.bytes) + load(usage.mapped) + bytes);
}

Cap::~Cap() { store(most_bytes, INT64_MAX); }

}  // namespace lamina::test::heap

using namespace lamina::test::heap;

extern "C" {

REPLACEMENT void* malloc(size_t size) noexcept {
  return grants(size) ? counted(REAL(malloc)(size)) : nullptr;
}

REPLACEMENT void* calloc(size_t count, size_t size) noexcept {
  return grants(count * size) ? counted(REAL(calloc)(count, size)) : nullptr;
}

REPLACEMENT void* realloc(void* block, size_t size) noexcept {
  if (!grants(size)) return nullptr;
  void* const moved = REAL(realloc)(counted(block, -1), size);
  counted(moved == nullptr && size != 0 ? block : moved);
  return moved;
}

REPLACEMENT void* memalign(size_t align, size_t size) noexcept {
  return grants(size) ? counted(REAL(memalign)(align, size)) : nullptr;
}

REPLACEMENT void* aligned_alloc(size_t align, size_t size) noexcept {
  return memalign(align, size);
}

REPLACEMENT int posix_memalign(void** out, size_t align, size_t size) noexcept {
  void* const block = memalign(align, size);
  if (block == nullptr) return ENOMEM;
  *out = block;
  return 0;
}

REPLACEMENT void free(void* block) noexcept { REAL(free)(counted(block, -1)); }

REPLACEMENT void* mmap(void* address, size_t size, int protection, int flags, int fd,
                       off_t offset) noexcept {
  if (!grants(size)) return MAP_FAILED;
  void* const mapping = REAL_MMAP(address, size, protection, flags, fd, offset);
  if (mapping != MAP_FAILED) add(usage.mapped, in_whole_pages(size));
  return mapping;
}

REPLACEMENT int munmap(void* address, size_t size) noexcept {
  add(usage.mapped, -in_whole_pages(size));
  return REAL_MUNMAP(address, size);
}

}  // extern "C"

// The standard library's own would call malloc, but a sanitizer's would not.
#define REPLACE_OPERATORS(NEW, DELETE)                                                      \
  void* operator NEW(size_t size) { return or_throw(malloc(size)); }                        \
  void* operator NEW(size_t size, const std::nothrow_t&) noexcept { return malloc(size); }  \
  void* operator NEW(size_t size, std::align_val_t align) {                                 \
    return or_throw(memalign(static_cast<size_t>(align), size));                            \
  }                                                                                         \
  void* operator NEW(size_t size, std::align_val_t align, const std::nothrow_t&) noexcept { \
    return memalign(static_cast<size_t>(align), size);                                      \
  }                                                                                         \
  void operator DELETE(void* block) noexcept { free(block); }                               \
  void operator DELETE(void* block, size_t) noexcept { free(block); }                       \
  void operator DELETE(void* block, std::align_val_t) noexcept { free(block); }             \
  void operator DELETE(void* block, size_t, std::align_val_t) noexcept { free(block); }

REPLACE_OPERATORS(new, delete)
REPLACE_OPERATORS(new[], delete[])

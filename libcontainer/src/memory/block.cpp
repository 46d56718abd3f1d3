#include "memory/block.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#include "lamina/device.h"
#include "lamina/support/checked.hpp"
#include "lamina/support/guard.hpp"
#include "lamina/support/sanitizers.hpp"
#include "memory/heap.hpp"

#ifdef LAMINA_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

using namespace lamina;
using core::BlockRef;

namespace {

constexpr int64_t kCacheLine = 64;

std::byte* align_up(std::byte* pointer, int64_t align) {
  return pointer + (-reinterpret_cast<uintptr_t>(pointer) & static_cast<uintptr_t>(align - 1));
}

/// Memory from a user's allocator.
class Loan {
 public:
  Loan(const lam_allocator& allocator, size_t size, size_t align)
      : allocator_(read_options(&allocator)), size_(std::max<size_t>(size, 1)), align_(align) {
    if (allocator_.allocate == nullptr || allocator_.deallocate == nullptr) {
      fail(LAM_ERROR_VALUE, "an allocator needs both 'allocate' and 'deallocate'");
    }
    data_ = allocator_.allocate(allocator_.context, size_, align_);
    if (data_ == nullptr) throw std::bad_alloc();
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { allocator_.deallocate(allocator_.context, data_, size_, align_); }

  void* data() const { return data_; }

 private:
  lam_allocator allocator_;
  size_t size_;
  size_t align_;
  void* data_ = nullptr;
};

void check_size(int64_t size) {
  if (size < 0) fail(LAM_ERROR_VALUE, "a block cannot have the size {}", size);
}

lam_error* new_block(int64_t size, uint32_t flags, lam_block** out, const auto& allocate) {
  return produce(out, [&] {
    check_size(size);
    check_flags(flags, LAM_BLOCK_READONLY | LAM_BLOCK_ZEROED);
    BlockRef block = allocate((flags & LAM_BLOCK_ZEROED) != 0);
    if ((flags & LAM_BLOCK_READONLY) != 0) block->freeze();
    return block;
  });
}

}  // namespace

BlockRef lam_block::make(size_t trailing_bytes) {
  return BlockRef::adopt(new (::operator new(sizeof(lam_block) + trailing_bytes)) lam_block);
}

BlockRef lam_block::allocate(int64_t size, bool zeroed, int64_t align,
                             const lam_allocator* allocator) {
  align = std::max(align, kCacheLine);
  const auto bytes = static_cast<size_t>(size);
  if (allocator != nullptr) {
    auto loan = std::make_unique<Loan>(*allocator, bytes, static_cast<size_t>(align));
    void* data = loan->data();
    if (reinterpret_cast<uintptr_t>(data) % align != 0) {
      fail(LAM_ERROR_VALUE, "the allocator gave memory that is not aligned to {}", align);
    }
    if (zeroed) std::memset(data, 0, bytes);
    return wrap(data, size, std::move(loan));
  }
  if (bytes < kLargeBlock) {
    BlockRef block = allocate_with_room(size, 0, align);
    if (zeroed) std::memset(block->data_, 0, bytes);
    return block;
  }
  BlockRef block = make(0);
  block->large_ = allocate_large(checked_add(size, align - kCacheLine), zeroed);
  block->data_ = align_up(block->large_.data, align);
  block->size_ = size;
  return block;
}

BlockRef lam_block::allocate_with_room(int64_t size, size_t room, int64_t align) {
  align = std::max(align, kCacheLine);
  BlockRef block = make(room + static_cast<size_t>(size + align));
  std::byte* const start = static_cast<std::byte*>(block->room()) + room;
  block->data_ = align_up(start, align);
#ifdef LAMINA_ADDRESS_SANITIZER
  ASAN_POISON_MEMORY_REGION(block->data_ + size, start + align - block->data_);
#endif
  block->size_ = size;
  return block;
}

BlockRef lam_block::wrap(const void* data, int64_t size, void (*release)(void*), void* context) {
  BlockRef block = make(0);
  // Address arithmetic on an empty block needs a pointer that is not null.
  alignas(kCacheLine) static std::byte nothing[kCacheLine];
  block->data_ = data != nullptr ? static_cast<std::byte*>(const_cast<void*>(data)) : nothing;
  block->size_ = size;
  block->release_ = release;
  block->context_ = context;
  return block;
}

BlockRef lam_block::part(int64_t offset, int64_t size) const {
  BlockRef block = wrap(
      data_ + offset, size, [](void* whole) { static_cast<lam_block*>(whole)->release(); },
      const_cast<lam_block*>(this));
  retain();
  if (device_ != nullptr) block->place_on(device_, allocation_);
  if (readonly()) block->freeze();
  return block;
}

core::Heap& lam_block::heap() const {
  core::Heap* heap = heap_.load(std::memory_order_acquire);
  if (heap != nullptr) return *heap;
  auto fresh = std::make_unique<core::Heap>();
  if (heap_.compare_exchange_strong(heap, fresh.get(), std::memory_order_acq_rel)) {
    return *fresh.release();
  }
  return *heap;
}

void lam_block::destroy() noexcept {
  delete heap_.load(std::memory_order_relaxed);
  lam_block_release(mirror_.load(std::memory_order_relaxed));
  if (large_.data != nullptr) free_large(large_);
  if (release_ != nullptr) release_(context_);
  this->~lam_block();
  ::operator delete(this);
}

lam_error* lam_block_new(int64_t size, uint32_t flags, const lam_allocator* allocator,
                         lam_block** out) {
  return new_block(size, flags, out,
                   [&](bool zeroed) { return lam_block::allocate(size, zeroed, 1, allocator); });
}

lam_error* lam_block_new_on(const lam_device* device, int64_t size, uint32_t flags,
                            lam_block** out) {
  return new_block(size, flags, out,
                   [&](bool zeroed) { return lam_block::allocate_on(device, size, zeroed); });
}

lam_error* lam_block_wrap(void* data, int64_t size, uint32_t flags, void (*release)(void* context),
                          void* context, lam_block** out) {
  return lam_block_wrap_on(nullptr, data, size, flags, release, context, out);
}

lam_error* lam_block_wrap_on(const lam_device* device, void* data, int64_t size, uint32_t flags,
                             void (*release)(void* context), void* context, lam_block** out) {
  return produce(out, [&] {
    check_size(size);
    check_flags(flags, LAM_BLOCK_READONLY);
    if (size != 0) required_handle(data, "data");
    BlockRef block = lam_block::wrap_on(device, data, size, release, context);
    if ((flags & LAM_BLOCK_READONLY) != 0) block->freeze();
    return block;
  });
}

void lam_block_retain(const lam_block* block) {
  if (block != nullptr) block->retain();
}

void lam_block_release(const lam_block* block) {
  if (block != nullptr) block->release();
}

void* lam_block_data(const lam_block* block) { return block != nullptr ? block->data() : nullptr; }

int64_t lam_block_size(const lam_block* block) { return block != nullptr ? block->size() : 0; }

const lam_device* lam_block_device(const lam_block* block) {
  return block != nullptr ? block->device() : nullptr;
}

uint32_t lam_block_flags(const lam_block* block) {
  return block != nullptr && block->readonly() ? LAM_BLOCK_READONLY : 0;
}

void lam_block_freeze(lam_block* block) {
  if (block != nullptr) block->freeze();
}

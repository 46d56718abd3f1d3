// The object behind lam_block.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "lamina/block.h"
#include "lamina/support/ref.hpp"
#include "runtime/allocator.hpp"

namespace lamina::backend {
class Allocation;
}

namespace lamina::core {
class Heap;
using BlockRef = Ref<lam_block>;
}  // namespace lamina::core

struct lam_block {
 public:
  using Ref = lamina::core::BlockRef;

  static Ref allocate(int64_t size, bool zeroed, int64_t align = 1,
                      const lam_allocator* allocator = nullptr);
  /// A block of less than kLargeBlock bytes, not zeroed, with `room` more for the caller's own use.
  static Ref allocate_with_room(int64_t size, size_t room, int64_t align = 1);
  void* room() noexcept { return this + 1; }
  /// In a device's memory, or the host's for null.
  static Ref allocate_on(const lam_device* device, int64_t size, bool zeroed);
  static Ref wrap_on(const lam_device* device, void* data, int64_t size, void (*release)(void*),
                     void* context);
  /// `release` is not called if this throws.
  static Ref wrap(const void* data, int64_t size, void (*release)(void*), void* context);
  /// Memory that lives as long as `owner` does.
  template <class Owner>
  static Ref wrap(const void* data, int64_t size, std::unique_ptr<Owner> owner) {
    Ref block = wrap(data, size, [](void* kept) { delete static_cast<Owner*>(kept); }, owner.get());
    static_cast<void>(owner.release());
    return block;
  }
  /// Some of this block's memory, as a block with a heap and flags of its own.
  Ref part(int64_t offset, int64_t size) const;

  void retain() const noexcept { references_.increment(); }
  void release() const noexcept {
    if (references_.decrement()) const_cast<lam_block*>(this)->destroy();
  }

  std::byte* data() const noexcept { return data_; }
  int64_t size() const noexcept { return size_; }

  const lam_device* device() const noexcept { return device_; }
  /// Whether the data lie on a GPU, out of the host's reach.
  bool is_remote() const noexcept { return is_remote_; }
  /// Notes that other streams may use the memory.
  void lend() const noexcept;
  /// Of a block that holds offsets: a copy on a GPU. The first is kept as long as the block.
  Ref mirror(const lam_device* device) const;

  bool readonly() const noexcept { return readonly_.load(std::memory_order_relaxed); }
  void freeze() noexcept { readonly_.store(true, std::memory_order_relaxed); }
  /// Whether it is read-only and holds nothing but int64 values that never decrease.
  bool holds_offsets() const noexcept { return holds_offsets_; }
  void freeze_as_offsets() noexcept {
    freeze();
    holds_offsets_ = true;
  }

  /// What the string and `array` slots in this block point to. Made on first use.
  lamina::core::Heap& heap() const;
  const lamina::core::Heap* heap_if_any() const noexcept {
    return heap_.load(std::memory_order_acquire);
  }

 private:
  static Ref make(size_t trailing_bytes);
  void place_on(const lam_device* device, lamina::backend::Allocation* allocation) noexcept;
  void destroy() noexcept;

  mutable lamina::RefCount references_;
  std::byte* data_ = nullptr;
  int64_t size_ = 0;
  std::atomic<bool> readonly_ = false;
  bool holds_offsets_ = false;
  bool is_remote_ = false;
  const lam_device* device_ = nullptr;
  lamina::backend::Allocation* allocation_ = nullptr;  // on that device
  mutable std::atomic<lam_block*> mirror_ = nullptr;
  lamina::LargeMemory large_;
  void (*release_)(void*) = nullptr;
  void* context_ = nullptr;
  mutable std::atomic<lamina::core::Heap*> heap_ = nullptr;
};

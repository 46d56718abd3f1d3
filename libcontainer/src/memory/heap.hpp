// The blocks that the string and `array` slots of one block point to.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <string_view>

#include "lamina/parts.h"
#include "memory/block.hpp"

namespace lamina::core {

/// A numbered table of blocks, each kept while a slot uses it. Text is appended to small chunks and
/// never overwritten, so what a consumer was given stays valid, and a chunk goes when its last
/// string does. Reading takes no lock, so one slot can be read while another is assigned.
class Heap {
 public:
  Heap() noexcept;
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap();

  int64_t size() const noexcept { return size_.load(std::memory_order_acquire); }
  /// Null for a position that holds no block.
  const lam_block* find(int64_t position) const noexcept {
    if (position < 0 || position >= size()) return nullptr;
    return entry(position).block.load(std::memory_order_acquire);
  }

  /// Adds a block for one slot, and returns its position.
  int32_t add(BlockRef block);
  /// Adds a block, or none, whose users are not counted. It stays as long as the heap.
  void add_pinned(BlockRef block);
  /// Copies text that is too long for a slot, and returns the slot.
  lam_slot add_text(std::string_view text, int64_t align);
  /// Notes that a slot no longer uses this position.
  void drop(int64_t position) noexcept;

 private:
  static constexpr int64_t kPinned = -1;
  static constexpr int32_t kNone = -1;

  struct Entry {
    std::atomic<lam_block*> block = nullptr;
    int64_t users = kPinned;
    int32_t next_free = kNone;
  };

  // Segment k has 2^k entries, so entries never move.
  Entry& entry(int64_t position) const noexcept {
    const int segment = 63 - __builtin_clzll(position + 1);
    return segments_[segment][position + 1 - (int64_t{1} << segment)];
  }
  int32_t insert(BlockRef&& block, int64_t users);
  [[nodiscard]] BlockRef remove_user(int64_t position) noexcept;

  std::array<Entry*, 31> segments_{};
  std::atomic<int64_t> size_ = 0;
  std::mutex& mutex_;
  int32_t first_free_ = kNone;
  int32_t chunk_ = kNone;  // where text is appended; being that counts as a user
  int64_t chunk_used_ = 0;
};

}  // namespace lamina::core

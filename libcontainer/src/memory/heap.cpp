#include "memory/heap.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "lamina/support/checked.hpp"
#include "lamina/support/fork.hpp"
#include "runtime/allocator.hpp"

namespace lamina::core {
namespace {

// One live string keeps its whole chunk, so chunks stay small.
constexpr int64_t kFirstChunk = 128;
constexpr int64_t kLargestChunk = int64_t{32} * 1024;
static_assert(kLargestChunk < kLargeBlock, "chunks are made under a lock, so not by the cache");

/// Heaps share a few mutexes, which a fork can then wait for. Those made one after another, as by
/// the threads of one call, get different ones.
class Mutexes {
 public:
  std::mutex& next() noexcept {
    return all_[given_.fetch_add(1, std::memory_order_relaxed) % all_.size()].mutex;
  }
  void lock() {
    for (Padded& one : all_) one.mutex.lock();
  }
  void unlock() {
    for (Padded& one : all_) one.mutex.unlock();
  }

 private:
  struct alignas(64) Padded {
    std::mutex mutex;
  };
  std::array<Padded, 32> all_;
  std::atomic<size_t> given_ = 0;
};
constinit Mutexes mutexes;
const HeldAcrossFork<mutexes> kForkHandlers;

}  // namespace

Heap::Heap() noexcept : mutex_(mutexes.next()) {}

Heap::~Heap() {
  for (int64_t position = 0; position < size(); ++position) lam_block_release(find(position));
  for (const Entry* segment : segments_) delete[] segment;
}

/// On failure the block stays with the caller, which releases it after the lock.
int32_t Heap::insert(BlockRef&& block, int64_t users) {
  int64_t position = first_free_;
  if (position != kNone) {
    first_free_ = entry(position).next_free;
  } else {
    position = size();
    if (position == std::numeric_limits<int32_t>::max()) {
      fail(LAM_ERROR_VALUE, "an array is past the limit of 2^31 - 1 separately stored values");
    }
    const auto ordinal = static_cast<uint64_t>(position + 1);
    if (std::has_single_bit(ordinal)) segments_[std::countr_zero(ordinal)] = new Entry[ordinal];
  }
  entry(position).users = users;
  entry(position).block.store(block.release(), std::memory_order_release);
  size_.store(std::max(size(), position + 1), std::memory_order_release);
  return static_cast<int32_t>(position);
}

BlockRef Heap::remove_user(int64_t position) noexcept {
  if (find(position) == nullptr) return {};
  Entry& used = entry(position);
  if (used.users == kPinned || --used.users != 0) return {};
  used.next_free = std::exchange(first_free_, static_cast<int32_t>(position));
  return BlockRef::adopt(used.block.exchange(nullptr));
}

int32_t Heap::add(BlockRef block) {
  const std::lock_guard lock(mutex_);
  return insert(std::move(block), 1);
}

void Heap::add_pinned(BlockRef block) {
  const std::lock_guard lock(mutex_);
  insert(std::move(block), kPinned);
}

lam_slot Heap::add_text(std::string_view text, int64_t align) {
  const int64_t size = std::ssize(text);
  lam_slot slot{static_cast<int32_t>(size), {}, 0, 0};
  std::memcpy(slot.prefix, text.data(), std::min(text.size(), sizeof slot.prefix));

  if (size > kLargestChunk / 4 || align > 64) {
    BlockRef own = lam_block::allocate(size, false, align);
    std::memcpy(own->data(), text.data(), text.size());
    slot.block = add(std::move(own));
    return slot;
  }

  const std::lock_guard lock(mutex_);
  const lam_block* chunk = find(chunk_);
  int64_t offset = round_up(chunk_used_, align);
  if (chunk == nullptr || offset + size > chunk->size()) {
    const int64_t wanted = chunk != nullptr ? 2 * chunk->size() : kFirstChunk;
    // Zeroed, because consumers are given whole chunks.
    const int32_t next =
        insert(lam_block::allocate(std::clamp(wanted, size, kLargestChunk), true), 1);
    static_cast<void>(remove_user(std::exchange(chunk_, next)));
    chunk = find(chunk_);
    offset = 0;
  }
  std::memcpy(chunk->data() + offset, text.data(), text.size());
  chunk_used_ = offset + size;
  ++entry(chunk_).users;
  slot.block = chunk_;
  slot.offset = static_cast<int32_t>(offset);
  return slot;
}

void Heap::drop(int64_t position) noexcept {
  BlockRef unused;  // released after the lock
  const std::lock_guard lock(mutex_);
  unused = remove_user(position);
}

}  // namespace lamina::core

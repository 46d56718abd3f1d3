// A list that threads read without a lock while it grows.
#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <memory>
#include <utility>

namespace lamina {

/// Items never move. One thread appends at a time.
template <class T>
class AppendList {
 public:
  size_t size() const noexcept { return size_.load(std::memory_order_acquire); }
  const T& operator[](size_t position) const noexcept { return slot(position); }
  const T& front() const noexcept { return slot(0); }

  /// After this the next `push_back` cannot fail.
  void make_room() {
    const size_t segment = segment_of(size());
    if (!segments_[segment]) segments_[segment] = std::make_unique<T[]>(size_t{1} << segment);
  }
  void push_back(T item) {
    make_room();
    slot(size()) = std::move(item);
    size_.fetch_add(1, std::memory_order_release);
  }

 private:
  static size_t segment_of(size_t position) noexcept { return std::bit_width(position + 1) - 1; }
  T& slot(size_t position) const noexcept {
    const size_t segment = segment_of(position);
    return segments_[segment][position + 1 - (size_t{1} << segment)];
  }

  std::atomic<size_t> size_ = 0;
  std::unique_ptr<T[]> segments_[32];  // each twice as long as the one before
};

}  // namespace lamina

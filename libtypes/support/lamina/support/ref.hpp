// Intrusive reference counting for the objects behind the C ABI's handles.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace lamina {

class RefCount {
 public:
  void increment() noexcept { count_.fetch_add(1, std::memory_order_relaxed); }
  /// Whether this was the last reference. A sole owner races with nobody, so it skips the
  /// locked instruction.
  [[nodiscard]] bool decrement() noexcept {
    return count_.load(std::memory_order_acquire) == 1 ||
           count_.fetch_sub(1, std::memory_order_acq_rel) == 1;
  }

 private:
  std::atomic<int64_t> count_ = 1;
};

/// A counted pointer to a T that has `retain()` and `release()`.
template <class T>
class Ref {
 public:
  Ref() noexcept = default;
  Ref(const Ref& other) noexcept : pointer_(other.pointer_) {
    if (pointer_ != nullptr) pointer_->retain();
  }
  Ref(Ref&& other) noexcept : pointer_(other.release()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(pointer_, other.pointer_);
    return *this;
  }
  ~Ref() {
    if (pointer_ != nullptr) pointer_->release();
  }

  static Ref adopt(T* owned) noexcept {
    Ref result;
    result.pointer_ = owned;
    return result;
  }
  static Ref borrow(const T* borrowed) noexcept {
    if (borrowed != nullptr) borrowed->retain();
    return adopt(const_cast<T*>(borrowed));
  }

  T* get() const noexcept { return pointer_; }
  T* operator->() const noexcept { return pointer_; }
  T& operator*() const noexcept { return *pointer_; }
  explicit operator bool() const noexcept { return pointer_ != nullptr; }
  [[nodiscard]] T* release() noexcept { return std::exchange(pointer_, nullptr); }

 private:
  T* pointer_ = nullptr;
};

}  // namespace lamina

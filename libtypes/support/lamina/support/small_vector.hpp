// A vector of plain values that allocates nothing while it is short.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <span>
#include <type_traits>

namespace lamina {

template <class T, size_t Inline>
  requires std::is_trivially_copyable_v<T>
class SmallVector {
 public:
  using value_type = T;

  SmallVector() noexcept = default;
  explicit SmallVector(size_t size, T value = {}) { resize(size, value); }
  explicit SmallVector(std::span<const T> values) { append(values); }
  SmallVector(std::initializer_list<T> values) { append({values.begin(), values.size()}); }
  SmallVector(const SmallVector& other) { copy(other); }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) copy(other);
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) {
      free();
      take(other);
    }
    return *this;
  }
  ~SmallVector() { free(); }

  size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  T* data() noexcept { return data_; }
  const T* data() const noexcept { return data_; }
  T* begin() noexcept { return data_; }
  const T* begin() const noexcept { return data_; }
  T* end() noexcept { return data_ + size_; }
  const T* end() const noexcept { return data_ + size_; }
  T& operator[](size_t position) noexcept { return data_[position]; }
  const T& operator[](size_t position) const noexcept { return data_[position]; }
  T& back() noexcept { return data_[size_ - 1]; }
  const T& back() const noexcept { return data_[size_ - 1]; }

  void clear() noexcept { size_ = 0; }
  void pop_back() noexcept { --size_; }
  void push_back(T value) {
    reserve(size_ + 1);
    data_[size_++] = value;
  }
  void append(std::span<const T> values) {
    reserve(size_ + values.size());
    for (const T& value : values) data_[size_++] = value;
  }
  void resize(size_t size, T value = {}) {
    reserve(size);
    for (size_t i = size_; i < size; ++i) data_[i] = value;
    size_ = size;
  }
  void insert_at(size_t position, T value) {
    push_back(value);
    for (size_t i = size_ - 1; i > position; --i) data_[i] = data_[i - 1];
    data_[position] = value;
  }
  void erase_at(size_t position) noexcept {
    for (size_t i = position + 1; i < size_; ++i) data_[i - 1] = data_[i];
    --size_;
  }
  void reserve(size_t capacity) {
    if (capacity > capacity_) grow(capacity);
  }

  friend bool operator==(const SmallVector& left, const SmallVector& right) noexcept {
    return std::equal(left.begin(), left.end(), right.begin(), right.end());
  }

 private:
  [[gnu::noinline]] void grow(size_t capacity) {
    capacity = std::max(capacity, 2 * capacity_);
    T* larger = new T[capacity];
    std::copy_n(data_, size_, larger);
    free();
    data_ = larger;
    capacity_ = capacity;
  }
  void free() noexcept {
    if (data_ != inline_) delete[] data_;
  }
  void copy(const SmallVector& other) {
    if (data_ == inline_ && other.data_ == other.inline_) {
      std::memcpy(inline_, other.inline_, sizeof inline_);  // a constant size needs no call
      size_ = other.size_;
    } else {
      clear();
      append(other);
    }
  }
  void take(SmallVector& other) noexcept {
    std::memcpy(inline_, other.inline_, sizeof inline_);
    data_ = other.data_ == other.inline_ ? inline_ : other.data_;
    size_ = other.size_;
    capacity_ = other.capacity_;
    other.data_ = other.inline_;
    other.size_ = 0;
    other.capacity_ = Inline;
  }

  T* data_ = inline_;
  size_t size_ = 0;
  size_t capacity_ = Inline;
  T inline_[Inline] = {};
};

}  // namespace lamina

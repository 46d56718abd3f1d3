// Sets of rows, as validity bitmaps. Exchange and the binary files use them to tell the rows that
// hold values from those that are missing, or lie under something that is.
#pragma once

#include <algorithm>
#include <cstdint>

#include "lamina/parts.hpp"

namespace lamina::exchange {

class Mask {
 public:
  /// All of `size` rows. It takes no memory.
  explicit Mask(int64_t size) noexcept : size_(size) {}
  /// Shares the bits. Without a bitmap it has all rows.
  Mask(Validity bits, int64_t size);
  /// The rows of `column` that are not missing.
  static Mask of(const Array& column, int64_t size) { return {validity(column), size}; }
  /// The rows for which `has(row)` is true.
  static Mask where(int64_t size, const auto& has) {
    Block bitmap = new_bitmap(size);
    auto* words = bitmap.data<uint64_t>();
    for (int64_t first = 0; first < size; first += 64) {
      const int64_t count = std::min<int64_t>(size - first, 64);
      uint64_t word = 0;
      for (int64_t i = 0; i < count; ++i) word |= static_cast<uint64_t>(has(first + i)) << i;
      *words++ = word;
    }
    return {{std::move(bitmap), 0}, size};
  }
  /// Zeros for `size` rows, in whole words.
  static Block new_bitmap(int64_t size);

  int64_t size() const noexcept { return size_; }
  /// How many rows it lacks.
  int64_t absent() const noexcept { return absent_; }
  bool full() const noexcept { return absent_ == 0; }
  bool operator[](int64_t row) const noexcept {
    const int64_t bit = bits_.offset + row;
    return full() || (bytes_[bit >> 3] >> (bit & 7) & 1) != 0;
  }

  Mask operator&(const Mask& other) const;
  /// The items of these rows, when each has `extent` of them.
  Mask repeat(int64_t extent) const;
  /// The items of these rows, when they are lists with these offsets.
  Mask spread(const int64_t* offsets) const;

  /// The bits where they lie, or in a new bitmap if they lie nowhere.
  Validity bits() const { return bits_.bitmap ? bits_ : Validity{copy(), 0}; }
  /// A new bitmap that begins with row 0 and ends with zeros.
  Block copy() const;
  /// `column` with the rows that this lacks missing; itself if it lacks none.
  Array hide_rest(const Array& column) const {
    return full() ? column : with_validity(column, bits_);
  }

 private:
  Validity bits_;
  const uint8_t* bytes_ = nullptr;
  int64_t size_;
  int64_t absent_ = 0;
};

}  // namespace lamina::exchange

#include "exchange/mask.hpp"

#include <utility>

#include "lamina/strided.h"
#include "lamina/support/checked.hpp"

namespace lamina::exchange {
namespace {

/// All items but those of the rows that `rows` lacks. Row i begins at item `start(i)`.
Mask items_of(const Mask& rows, const auto& start) {
  const int64_t count = start(rows.size());
  if (rows.full() || count == 0) return Mask(count);
  Block bitmap;
  for (int64_t row = 0; row < rows.size(); ++row) {
    if (rows[row] || start(row) == start(row + 1)) continue;
    if (!bitmap) bitmap = Mask(count).copy();
    lam_bits_fill(bitmap.data(), start(row), 1, 0, start(row + 1) - start(row));
  }
  return {{std::move(bitmap), 0}, count};
}

}  // namespace

Mask::Mask(Validity bits, int64_t size) : bits_(std::move(bits)), size_(size) {
  if (!bits_.bitmap || size == 0) return;
  bytes_ = bits_.bitmap.data<uint8_t>();
  absent_ = size - lam_bits_count(bytes_, bits_.offset, 1, size);
}

Block Mask::new_bitmap(int64_t size) {
  return Block::allocate(ceil_div(size, 64) * 8, LAM_BLOCK_ZEROED);
}

Block Mask::copy() const {
  Block bitmap = new_bitmap(size_);
  if (full()) {
    lam_bits_fill(bitmap.data(), 0, 1, 1, size_);
  } else {
    lam_bits_read(bitmap.data<uint64_t>(), bytes_, bits_.offset, 1, size_);
  }
  return bitmap;
}

Mask Mask::operator&(const Mask& other) const {
  if (other.full()) return *this;
  if (full()) return other;
  Block both = copy();
  const Block second = other.copy();
  auto* words = both.data<uint64_t>();
  const auto* others = second.data<uint64_t>();
  for (int64_t i = 0; i < ceil_div(size_, 64); ++i) words[i] &= others[i];
  return {{std::move(both), 0}, size_};
}

Mask Mask::repeat(int64_t extent) const {
  checked_mul(size_, extent);
  return items_of(*this, [extent](int64_t row) { return row * extent; });
}

Mask Mask::spread(const int64_t* offsets) const {
  return items_of(*this, [offsets](int64_t row) { return offsets[row] - offsets[0]; });
}

}  // namespace lamina::exchange

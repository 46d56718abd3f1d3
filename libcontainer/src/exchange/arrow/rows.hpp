// A sequence of rows picked from Arrow arrays of one field. Slices, chunks, list views, dense
// unions, dictionaries and runs all come down to this, so each layout is imported in one way.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "exchange/arrow/schema.hpp"
#include "exchange/mask.hpp"

namespace lamina::exchange {

/// Consecutive rows of an array, or nulls that lie in no array.
struct Piece {
  const ArrowArray* array;  // or null
  int64_t start;            // a position in the buffers: the array's own offset is included
  int64_t length;

  const std::byte* buffer(int64_t position) const noexcept {
    return static_cast<const std::byte*>(array->buffers[position]);
  }
};

class Rows {
 public:
  explicit Rows(const Field& field) noexcept : field_(&field) {}

  /// Adds rows of `array`, counted from its offset, after checking that it has them and that it
  /// has the buffers and children of this field.
  void add(const ArrowArray* array, int64_t start, int64_t length);
  void add_nulls(int64_t length);

  const Field& field() const noexcept { return *field_; }
  int64_t size() const noexcept { return size_; }
  const std::vector<Piece>& pieces() const noexcept { return pieces_; }
  /// The piece, if there is just one and it has rows in an array.
  const Piece* single() const noexcept;

  /// Calls `visit(piece, first)` for each, where `first` is the number of rows before it.
  void each(const auto& visit) const {
    int64_t first = 0;
    for (const Piece& piece : pieces_) {
      visit(piece, first);
      first += piece.length;
    }
  }

  /// The rows of child `position` that go with these, `extent` of them with each.
  Rows of_child(size_t position, int64_t extent = 1) const;

  /// Checks that the piece's offsets, in its second buffer, do not decrease.
  template <class Offset>
  void check_offsets(const Piece& piece, int64_t first) const;

 private:
  void check_buffers(const ArrowArray* array) const;

  const Field* field_;
  std::vector<Piece> pieces_;
  int64_t size_ = 0;
};

/// Whether the layout's first buffer is a validity bitmap.
bool has_bitmap(Layout layout) noexcept;

/// Item `index` of integers of this LAM_TAG_*. A uint64 past int64 comes out negative.
int64_t load_integer(int32_t tag, const void* data, int64_t index) noexcept;

}  // namespace lamina::exchange

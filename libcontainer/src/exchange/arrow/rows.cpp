#include "exchange/arrow/rows.hpp"

#include "exchange/column.hpp"
#include "lamina/support/checked.hpp"

namespace lamina::exchange {
namespace {

/// For views, the least.
int64_t buffer_count(Layout layout) {
  switch (layout) {
    case Layout::kNull:
    case Layout::kRuns: return 0;
    case Layout::kFixedList:
    case Layout::kStruct:
    case Layout::kSparseUnion: return 1;
    case Layout::kText:
    case Layout::kTextView:
    case Layout::kListView: return 3;
    default: return 2;
  }
}

}  // namespace

bool has_bitmap(Layout layout) noexcept {
  return layout != Layout::kNull && layout != Layout::kRuns && layout != Layout::kSparseUnion &&
         layout != Layout::kDenseUnion;
}

int64_t load_integer(int32_t tag, const void* data, int64_t index) noexcept {
  switch (tag) {
    case LAM_TAG_INT8: return load<int8_t>(data, index);
    case LAM_TAG_INT16: return load<int16_t>(data, index);
    case LAM_TAG_INT32: return load<int32_t>(data, index);
    case LAM_TAG_UINT8: return load<uint8_t>(data, index);
    case LAM_TAG_UINT16: return load<uint16_t>(data, index);
    case LAM_TAG_UINT32: return load<uint32_t>(data, index);
    default: return load<int64_t>(data, index);
  }
}

void Rows::check_buffers(const ArrowArray* array) const {
  const Field& field = *field_;
  if (array == nullptr || array->release == nullptr) {
    field.malformed("its data are absent or have been released");
  }
  // With this bound, no position in a buffer overflows.
  const int64_t most = INT64_MAX / std::max<int64_t>(field.width, 16) - 1;
  if (array->length < 0 || array->offset < 0 || array->length > most - array->offset) {
    field.malformed("its length is {} and its offset {}", array->length, array->offset);
  }
  const bool dictionary = field.layout == Layout::kDictionary;
  const int64_t children = dictionary ? 0 : std::ssize(field.children);
  if (array->n_children != children || (children > 0 && array->children == nullptr) ||
      dictionary != (array->dictionary != nullptr)) {
    field.malformed("its children or its dictionary do not match its schema");
  }
  const int64_t expected = buffer_count(field.layout);
  if (expected == 0) return;  // some producers give the null type a bitmap, which nothing reads
  const bool fits = field.layout == Layout::kTextView ? array->n_buffers >= expected
                                                      : array->n_buffers == expected;
  if (!fits || array->buffers == nullptr) {
    field.malformed("it has {} buffers in place of {}",
                    array->buffers != nullptr ? array->n_buffers : 0, expected);
  }
  if (array->length == 0) return;
  for (int64_t i = 0; i < expected; ++i) {
    bool needed = i < 2 || field.layout == Layout::kListView;
    if (i == 0 && has_bitmap(field.layout)) needed = array->null_count > 0;
    if (i == 1 && field.layout == Layout::kFixedBytes) needed = field.width > 0;
    if (needed && array->buffers[i] == nullptr) field.malformed("its buffer {} is NULL", i);
  }
}

void Rows::add(const ArrowArray* array, int64_t start, int64_t length) {
  Piece* last = pieces_.empty() ? nullptr : &pieces_.back();
  const bool same = array != nullptr && last != nullptr && last->array == array;
  if (!same) check_buffers(array);
  if (start < 0 || length < 0 || length > array->length - start) {
    field_->malformed("it has {} values, but {} are wanted from position {}", array->length, length,
                      start);
  }
  size_ = checked_add(size_, length);
  start += array->offset;
  if (same && last->length == 0) last->start = start;
  if (same && (length == 0 || last->start + last->length == start)) {
    last->length += length;
  } else {
    pieces_.push_back({array, start, length});
  }
}

void Rows::add_nulls(int64_t length) {
  if (length == 0) return;
  size_ = checked_add(size_, length);
  if (!pieces_.empty() && pieces_.back().array == nullptr) {
    pieces_.back().length += length;
  } else {
    pieces_.push_back({nullptr, 0, length});
  }
}

const Piece* Rows::single() const noexcept {
  return pieces_.size() == 1 && pieces_[0].array != nullptr && size_ > 0 ? pieces_.data() : nullptr;
}

Rows Rows::of_child(size_t position, int64_t extent) const {
  Rows items(field_->children[position]);
  for (const Piece& piece : pieces_) {
    const int64_t length = checked_mul(piece.length, extent);
    if (piece.array == nullptr) {
      items.add_nulls(length);
    } else {
      items.add(piece.array->children[position], length == 0 ? 0 : piece.start * extent, length);
    }
  }
  return items;
}

template <class Offset>
void Rows::check_offsets(const Piece& piece, int64_t first) const {
  const std::byte* offsets = piece.buffer(1);
  Offset previous = 0;
  for (int64_t i = 0; i <= piece.length; ++i) {
    const auto offset = load<Offset>(offsets, piece.start + i);
    if (offset < previous) {
      field_->malformed("offset {} is {}, which is less than {}", first + i, offset, previous);
    }
    previous = offset;
  }
}

template void Rows::check_offsets<int32_t>(const Piece&, int64_t) const;
template void Rows::check_offsets<int64_t>(const Piece&, int64_t) const;

}  // namespace lamina::exchange

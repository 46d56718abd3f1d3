#include "value/list_copy.hpp"

#include <atomic>
#include <cstring>
#include <type_traits>
#include <vector>

#include "lamina/strided.h"
#include "lamina/support/checked.hpp"
#include "tree/layout.hpp"
#include "tree/simple_lists.hpp"
#include "value/rows.hpp"
#include "view/edit.hpp"

namespace lamina::core {
namespace {

std::span<const int64_t> item_shape(const Node& root) { return std::span(root.extents).subspan(2); }

/// Whether the fixed axes under the lists have no gaps.
bool has_dense_items(const Node& root, const Place& place, int64_t unit) {
  for (size_t axis = root.rank(); axis-- > 2; unit *= root.extents[axis]) {
    if (root.extents[axis] != 1 && place.stride(axis) != unit) return false;
  }
  return true;
}

/// Moves items of the lists into a dense copy. Each task has one of its own, which the compiler can
/// keep in registers.
class Mover {
 public:
  Mover(const Node& source, const Node& copy)
      : source_(source),
        copy_(copy),
        to_(copy.data.block->data()),
        from_(source.data.block->data() + source.data.offset),
        row_stride_(source.data.stride(0)),
        item_stride_(source.data.stride(1)),
        bytes_(item_count(item_shape(source)) * source.dtype.datasize()),
        most_bytes_(source.tag == LAM_TAG_BOOL ? 0 : kLongRun),
        has_bits_(!source.masks.empty()) {}

  /// Moves `count` items of a row, `step` apart from `first` on, to item `start` of the copy.
  [[gnu::always_inline]] void move(int64_t start, int64_t row, int64_t first, int64_t step,
                                   int64_t count) const {
    const int64_t size = count * bytes_;
    if (size == 0) return;
    std::byte* const to = to_ + start * bytes_;
    const std::byte* const from = from_ + row * row_stride_ + first * item_stride_;
    const int64_t stride = step * item_stride_;
    if (size > most_bytes_) {
      convert(source_, to, from, stride, count);
    } else if (stride == bytes_ && size > 8) {
      std::memcpy(to, from, size);
    } else if (bytes_ == 8) {  // a constant size needs no call
      for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * 8, from + i * stride, 8);
    } else {
      for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * bytes_, from + i * stride, bytes_);
    }
    if (has_bits_) move_bits(source_, copy_, start, row, {first, step, count});
  }

  /// Calls `use(move)`, where `move(row, item)` moves an item of a row to the copy's item `row`.
  void with_single_move(const auto& use) const {
    const auto of_size = [&](auto size) {
      use([*this, size](int64_t row, int64_t item) {
        std::memcpy(to_ + row * size, from_ + row * row_stride_ + item * item_stride_, size);
      });
    };
    const bool is_plain = !has_bits_ && most_bytes_ > 0;
    if (is_plain && bytes_ == 8) return of_size(std::integral_constant<int64_t, 8>());
    if (is_plain && bytes_ == 4) return of_size(std::integral_constant<int64_t, 4>());
    use([this](int64_t row, int64_t item) { move(row, row, item, 1, 1); });
  }

 private:
  /// A run of more bytes is worth threads of its own.
  static constexpr int64_t kLongRun = 1 << 16;

  /// It also makes bools 0 or 1.
  static void convert(const Node& source, std::byte* to, const std::byte* from, int64_t stride,
                      int64_t count) {
    const lam_type* const type = source.dtype.get();
    const int64_t size = lam_type_datasize(type);
    const int64_t shape[] = {count, item_count(item_shape(source))};
    const int64_t to_strides[] = {shape[1] * size, size};
    const int64_t from_strides[] = {stride, size};
    check(lam_strided_copy(2, shape, type, to, to_strides, type, from, from_strides));
  }

  static void move_bits(const Node& source, const Node& copy, int64_t start, int64_t row,
                        const Range& items) {
    const Place& bits = source.masks.own();
    const int64_t first = bits.offset + row * bits.stride(0) + items.first * bits.stride(1);
    const int64_t stride = items.step * bits.stride(1);
    std::byte* const to = copy.masks.own().block->data();
    if (uint64_t word = 0; source.rank() == 2 && items.length <= 64) {
      lam_bits_read(&word, bits.block->data(), first, stride, items.length);
      return lam_bits_write(to, start, 1, &word, items.length);
    }
    const int64_t width = item_count(item_shape(source));
    const int64_t shape[] = {items.length, width};
    copy_bits(shape, {to, start * width, {width, 1}}, {bits.block->data(), first, {stride, 1}});
  }

  const Node& source_;
  const Node& copy_;
  std::byte* to_;
  const std::byte* from_;
  int64_t row_stride_;
  int64_t item_stride_;
  int64_t bytes_;  // of an item
  int64_t most_bytes_;
  bool has_bits_;
};

int64_t nanoseconds_for(int64_t rows, int64_t bytes) { return 2 * rows + bytes / 16; }

Node new_items(const Node& source, int64_t count) {
  Extents shape{count};
  shape.append(item_shape(source));
  Node items;
  lay_out_numbers(items, shape, source.dtype.get(), {.dirty = Dirty::kNumbers});
  return items;
}

/// Nothing if a list is too short, as one that was missing when the view was made may be.
std::optional<Node> copy_picks(const Node& source) {
  const int64_t rows = source.extents[0];
  Node copy = new_items(source, rows);
  std::atomic<bool> is_short = false;
  const auto task = [&](int64_t /*task*/, int64_t first, int64_t last) {
    const int64_t pick = source.lists[1].pick;
    const auto pick_each = [&](const auto& move) {
      bool has_all = true;
      SimpleLists(source).for_each(first, last, [&has_all, move, pick](int64_t row, Range range) {
        const int64_t index = pick + (pick >> 63 & range.length);
        if (static_cast<uint64_t>(index) < static_cast<uint64_t>(range.length)) [[likely]] {
          return move(row, range[index]);
        }
        has_all = false;
      });
      if (!has_all) is_short = true;
    };
    Mover(source, copy).with_single_move(pick_each);
  };
  for_row_tasks(rows, nanoseconds_for(rows, copy.data.block->size()), task);
  return is_short ? std::nullopt : std::optional(std::move(copy));
}

/// Writes where each row ends among the items of its task, and returns where those begin among all,
/// and then the number of all.
std::vector<int64_t> measure_tasks(const Node& source, int64_t* ends) {
  std::vector<int64_t> starts(ceil_div(source.extents[0], kRowsInTask) + 1);
  const int64_t rows = source.extents[0];
  for_row_tasks(rows, nanoseconds_for(rows, 0), [&](int64_t task, int64_t first, int64_t last) {
    int64_t items = 0;
    SimpleLists(source).for_each(first, last, [&items, ends](int64_t row, Range range) {
      ends[row] = items = checked_add(items, range.length);
    });
    starts[task + 1] = items;
  });
  for (size_t i = 1; i < starts.size(); ++i) starts[i] = checked_add(starts[i - 1], starts[i]);
  return starts;
}

/// Rows that follow each other in the source move as one run.
void move_rows(const Node& source, const Node& copy, int64_t start, int64_t first, int64_t last,
               const int64_t* ends) {
  constexpr int64_t kGroup = 16;  // rows, which are passed over at once if all are empty
  const Mover mover(source, copy);
  const bool may_join = independent_of(source, 1, 0);
  int64_t run_first = 0;
  int64_t run_length = 0;
  const auto add = [&](int64_t row, Range range) __attribute__((always_inline)) {
    if (range.length == 0) return;
    const bool can_be_run = may_join && range.step == 1;
    if (!can_be_run || range.first != run_first + run_length) {
      mover.move(start, 0, run_first, 1, run_length);
      start += std::exchange(run_length, 0);
      run_first = range.first;
    }
    if (can_be_run) {
      run_length += range.length;
    } else {
      mover.move(start, row, range.first, range.step, range.length);
      start += range.length;
    }
  };
  const SimpleLists lists(source);
  for (; first < last; first += kGroup) {
    const int64_t end = std::min(first + kGroup, last);
    if (ends[end - 1] > start + run_length) lists.for_each(first, end, add);
  }
  mover.move(start, 0, run_first, 1, run_length);
}

Node copy_lists(const Node& source) {
  const int64_t rows = source.extents[0];
  Lists lists;
  lists.sort = Dim::kVar;
  lists.bounds.block = lam_block::allocate(checked_mul(checked_add(rows, 1), kOffsetSize), false);
  lists.bounds.strides = {kOffsetSize};
  auto* const offsets = reinterpret_cast<int64_t*>(lists.bounds.block->data());
  offsets[0] = 0;
  const std::vector<int64_t> starts = measure_tasks(source, offsets + 1);
  Node copy = new_items(source, starts.back());
  const int64_t bytes = copy.data.block->size();
  for_row_tasks(rows, nanoseconds_for(rows, bytes), [&](int64_t task, int64_t first, int64_t last) {
    const int64_t start = starts[task];
    if (start > 0) {
      for (int64_t& end : std::span(offsets + first + 1, last - first)) end += start;
    }
    if (bytes > 0) move_rows(source, copy, start, first, last, offsets + 1);
  });
  lists.bounds.block->freeze_as_offsets();
  insert_axis(copy, 0, rows);
  copy.lists.resize(copy.rank());
  copy.lists[1] = std::move(lists);
  copy.extents[1] = LAM_RAGGED;
  return copy;
}

bool serves(const Node& root) {
  if (!SimpleLists::serves(root) || root.kind != Kind::kNumber || device_of(root) != nullptr ||
      root.extents[0] == 0 || root.masks.inherited() != 0 ||
      std::count(root.extents.begin(), root.extents.end(), LAM_RAGGED) != 1) {
    return false;
  }
  const bool is_dense = has_dense_items(root, root.data, root.dtype.datasize()) &&
                        (root.masks.empty() || has_dense_items(root, root.masks.own(), 1));
  return is_dense || item_count(item_shape(root)) == 0;
}

}  // namespace

std::optional<Node> copy_simple_lists(const Node& root) {
  if (!serves(root)) return std::nullopt;
  std::optional<Node> copy = root.is_picked(1) ? copy_picks(root) : copy_lists(root);
  if (copy) copy->outer_var = root.outer_var;
  return copy;
}

}  // namespace lamina::core

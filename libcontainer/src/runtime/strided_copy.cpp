// Copies of many dimensions. A copy is cut into tiles that one call of an inner loop handles: part
// of one dimension, or of two where source and target are dense along different ones.
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <memory>
#include <optional>

#include "lamina/runtime.h"
#include "lamina/strided.h"
#include "lamina/support/checked.hpp"
#include "lamina/support/guard.hpp"
#include "lamina/type.hpp"
#include "runtime/convert.hpp"

namespace lamina {
namespace {

/// A shorter extent does not repay a call of an inner loop.
constexpr int64_t kShortExtent = 16;
/// Dense rows up to this many bytes are moved as single items.
constexpr int64_t kLargestFoldedRow = 256;
/// Bytes of a tile: along one dimension, and along one that is passed over several times.
constexpr int64_t kRunBytes = 64 * int64_t{1024};
constexpr int64_t kRevisitedBytes = 16 * int64_t{1024};
/// The most that a transposed tile has: bytes in a row of the source, rows in the target, bytes.
constexpr int64_t kSourceRowBytes = 512;
constexpr int64_t kTargetRows = 256;
constexpr int64_t kStageBytes = 32 * int64_t{1024};
constexpr int64_t kLine = 64;
/// A target of this many bytes would only push everything else out of the caches.
constexpr int64_t kStreamingBytes = int64_t{8} << 20;
/// Bytes of a task. Threads that fault in the same huge page would each clear one.
constexpr int64_t kLargestTask = int64_t{2} << 20;
constexpr int64_t kBytesPerNanosecond = 16;

struct Dimension {
  int64_t extent = 1;
  int64_t to_stride = 0;
  int64_t from_stride = 0;
};

/// It allocates nothing, since a copy may be amid an assignment. A count of items in an int64 has
/// at most 63 factors above 1.
class Dimensions {
 public:
  Dimensions() noexcept {}  // not defaulted, which would fill them all in

  size_t size() const noexcept { return size_; }
  Dimension& operator[](size_t i) noexcept { return items_[i]; }
  const Dimension& operator[](size_t i) const noexcept { return items_[i]; }

  void insert_at(size_t position, Dimension dimension) noexcept {
    for (size_t i = size_++; i > position; --i) std::construct_at(items_ + i, items_[i - 1]);
    std::construct_at(items_ + position, dimension);
  }
  void erase_at(size_t position) noexcept {
    for (--size_; position < size_; ++position) items_[position] = items_[position + 1];
  }

 private:
  size_t size_ = 0;
  union {
    Dimension items_[63];
  };
};

int64_t past_line(const std::byte* address) noexcept {
  return static_cast<int64_t>(reinterpret_cast<uintptr_t>(address) % kLine);
}

class Copy {
 public:
  Copy(const lam_type* to_type, void* to, const lam_type* from_type, const void* from)
      : to_(static_cast<std::byte*>(to)),
        from_(static_cast<const std::byte*>(from)),
        target_(lam_simd_target_id()),
        loops_(kMoveTargets[target_]) {
    const Format to_format = Format::of(to_type);
    const Format from_format = Format::of(from_type);
    if (to_format.is_number() && from_format.is_number()) {
      to_size_ = to_format.size();
      from_size_ = from_format.size();
      if (!same_bytes(to_format, from_format)) converter_.emplace(to_format, from_format, target_);
      return;
    }
    to_size_ = lam_type_datasize(to_type);
    from_size_ = lam_type_datasize(from_type);
    if (to_size_ < 0 || to_size_ != from_size_) {
      fail(LAM_ERROR_TYPE, "cannot copy '{}' to '{}': they are not concrete and of one size",
           Type::borrow(from_type).str(), Type::borrow(to_type).str());
    }
  }

  /// Keeps the dimensions in the target's order, outermost first, each running forwards.
  void add(Dimension dimension) {
    if (dimension.extent == 1) return;
    if (dimension.to_stride < 0) {
      to_ += (dimension.extent - 1) * dimension.to_stride;
      from_ += (dimension.extent - 1) * dimension.from_stride;
      dimension = {dimension.extent, -dimension.to_stride, -dimension.from_stride};
    }
    size_t position = outer_.size();
    while (position > 0 && outer_[position - 1].to_stride < dimension.to_stride) --position;
    outer_.insert_at(position, dimension);
  }

  lam_error* run(int64_t items) {
    const int64_t bytes = checked_mul(items, std::max(to_size_, from_size_));
    if (outer_.size() == 1 && bytes <= kRunBytes) {  // one tile, which needs no choosing
      choose_moves();
      convert(to_, outer_[0].to_stride, from_, outer_[0].from_stride, items);
      return nullptr;
    }
    const bool large = items * to_size_ >= kStreamingBytes;
    merge_dimensions();
    fold_short_rows();
    choose_moves();
    choose_tile();
    streaming_ = large && run_.to_stride == to_size_ && to_size_ <= kLargestFoldedRow &&
                 std::min(run_.extent, run_tile_) * to_size_ >= 2 * kLine;

    for (size_t i = 0; i < outer_.size(); ++i) tiles_ *= outer_[i].extent;
    if (tiles_ == 1) {
      copy_tile(to_, from_, across_.extent, 0);
      if (streaming_) loops_.finish_streaming();
      return nullptr;
    }
    const int64_t tasks = std::max(bytes / kLargestTask, int64_t{4} * lam_thread_limit());
    tiles_per_task_ = ceil_div(tiles_, tasks);
    const lam_task task = [](void* self, int64_t index) -> lam_error* {
      static_cast<const Copy*>(self)->run_task(index);
      return nullptr;
    };
    return lam_parallel_for(ceil_div(tiles_, tiles_per_task_), bytes / kBytesPerNanosecond + tiles_,
                            task, this);
  }

 private:
  static constexpr size_t kNone = SIZE_MAX;

  void merge_dimensions() noexcept {
    for (size_t i = outer_.size(); i-- > 1;) {
      const Dimension inner = outer_[i];
      Dimension& outer = outer_[i - 1];
      if (outer.to_stride == inner.extent * inner.to_stride &&
          outer.from_stride == inner.extent * inner.from_stride) {
        outer = {outer.extent * inner.extent, inner.to_stride, inner.from_stride};
        outer_.erase_at(i);
      }
    }
  }

  void fold_short_rows() noexcept {
    if (!converter_ && outer_.size() > 1) {
      const Dimension row = outer_[outer_.size() - 1];
      if (row.to_stride == to_size_ && row.from_stride == to_size_ &&
          row.extent * to_size_ <= kLargestFoldedRow) {
        to_size_ = from_size_ = row.extent * to_size_;
        outer_.erase_at(outer_.size() - 1);
      }
    }
  }

  void choose_moves() noexcept {
    const int width = std::countr_zero(static_cast<uint64_t>(from_size_));
    const bool is_word = width < std::ssize(loops_.move) && from_size_ == int64_t{1} << width;
    move_ = is_word ? loops_.move[width] : loops_.move_any;
    transpose_ = is_word ? loops_.transpose[width] : nullptr;
  }

  /// The innermost dimension that is not short, or else the longest.
  size_t find_run() const noexcept {
    size_t best = outer_.size() - 1;
    for (size_t i = best; i-- > 0 && outer_[best].extent < kShortExtent;) {
      if (outer_[i].extent > outer_[best].extent) best = i;
    }
    return best;
  }

  /// The dimension along which the source is densest, if that is not the run.
  size_t find_across(size_t run) const noexcept {
    size_t best = run;
    for (size_t i = 0; i < run; ++i) {
      const int64_t stride = std::abs(outer_[i].from_stride);
      if (stride != 0 && stride < std::abs(outer_[best].from_stride)) best = i;
    }
    return best == run ? kNone : best;
  }

  void choose_tile() {
    if (outer_.size() == 0) outer_.insert_at(0, {1, to_size_, from_size_});
    const int64_t size = std::max(to_size_, from_size_);
    run_at_ = find_run();
    across_at_ = find_across(run_at_);
    run_ = outer_[run_at_];
    if (across_at_ != kNone) {
      across_ = outer_[across_at_];
      across_tile_ =
          std::clamp<int64_t>(kSourceRowBytes / size, 1, std::min(across_.extent, kTargetRows));
      run_tile_ = std::max<int64_t>(kStageBytes / (across_tile_ * size), 1);
      if (run_tile_ > kLine) run_tile_ -= run_tile_ % kLine;
      if (across_.from_stride != from_size_ || across_.extent * from_size_ < 16) {
        transpose_ = nullptr;
      }
      cut(across_at_, across_tile_);
    } else {
      transpose_ = nullptr;
      const bool revisited = run_at_ + 1 < outer_.size();
      run_tile_ = revisited
                      ? std::max(kRevisitedBytes / std::max(run_.to_stride, size), kShortExtent)
                      : std::max<int64_t>(kRunBytes / size, 1);
    }
    cut(run_at_, run_tile_);
  }

  /// Makes a dimension step from tile to tile.
  void cut(size_t position, int64_t tile) noexcept {
    Dimension& dimension = outer_[position];
    dimension = dimension.extent <= tile
                    ? Dimension{}
                    : Dimension{ceil_div(dimension.extent, tile), dimension.to_stride * tile,
                                dimension.from_stride * tile};
  }

  void run_task(int64_t task) const noexcept {
    const int64_t first = task * tiles_per_task_;
    int64_t index[LAM_MAX_DIMS];
    int64_t to = 0;
    int64_t from = 0;
    int64_t rest = first;
    for (size_t i = outer_.size(); i-- > 0; rest /= outer_[i].extent) {
      index[i] = rest % outer_[i].extent;
      to += index[i] * outer_[i].to_stride;
      from += index[i] * outer_[i].from_stride;
    }
    for (int64_t left = std::min(tiles_per_task_, tiles_ - first); left > 0; --left) {
      const int64_t rows =
          across_at_ == kNone
              ? 1
              : std::min(across_tile_, across_.extent - index[across_at_] * across_tile_);
      copy_tile(to_ + to, from_ + from, rows, index[run_at_] * run_tile_);
      for (size_t i = outer_.size(); i-- > 0;) {
        const Dimension& dimension = outer_[i];
        const int64_t step = index[i] + 1 < dimension.extent ? 1 : -index[i];
        index[i] += step;
        to += step * dimension.to_stride;
        from += step * dimension.from_stride;
        if (step == 1) break;
      }
    }
    if (streaming_) loops_.finish_streaming();
  }

  /// The tile begins at item `start` of the run.
  void copy_tile(std::byte* to, const std::byte* from, int64_t rows, int64_t start) const noexcept {
    const int64_t count = std::min(run_tile_, run_.extent - start);
    if (transpose_ == nullptr) {
      for (int64_t i = 0; i < rows; ++i) {
        copy_run(to + i * across_.to_stride, from + i * across_.from_stride, run_.from_stride,
                 count);
      }
    } else if (!converter_ && !streaming_ && run_.to_stride == to_size_) {
      transpose_(to, across_.to_stride, from, run_.from_stride, rows, count);
    } else {
      transpose_staged(to, from, rows, start, count);
    }
  }

  /// When streaming, the border between two tiles moves back in each row to where a cache line of
  /// the target begins, so that no line is written in two parts.
  [[gnu::noinline]] void transpose_staged(std::byte* to, const std::byte* from, int64_t rows,
                                          int64_t start, int64_t count) const noexcept {
    // All tiles of a row decide alike, since they are whole lines apart.
    const bool shift = streaming_ && from_size_ <= to_size_ && run_tile_ * to_size_ % kLine == 0 &&
                       (past_line(to) != 0 || across_.to_stride % kLine != 0);
    const int64_t lead = shift && start > 0 ? kLine / to_size_ : 0;
    const bool shift_end = shift && start + count < run_.extent;
    const int width = std::countr_zero(static_cast<uint64_t>(to_size_));

    // The extra line holds the lead, and keeps rows out of each other's cache sets.
    alignas(kLine) std::byte stage[kStageBytes + kTargetRows * kLine];
    const int64_t stride = count * from_size_ + kLine;
    transpose_(stage, stride, from - lead * run_.from_stride, run_.from_stride, rows, lead + count);
    for (int64_t i = 0; i < rows; ++i) {
      std::byte* row = to + i * across_.to_stride;
      const int64_t first = lead > 0 ? -(past_line(row) >> width) : 0;
      const int64_t end = shift_end ? count - (past_line(row + count * to_size_) >> width) : count;
      copy_run(row + first * to_size_, stage + i * stride + (lead + first) * from_size_, from_size_,
               end - first);
    }
  }

  void copy_run(std::byte* to, const std::byte* from, int64_t from_stride,
                int64_t count) const noexcept {
    if (!streaming_) {
      convert(to, run_.to_stride, from, from_stride, count);
    } else if (!converter_ && from_stride == from_size_) {
      loops_.stream(to, from, count * to_size_);
    } else {
      stream_staged(to, from, from_stride, count);
    }
  }

  [[gnu::noinline]] void stream_staged(std::byte* to, const std::byte* from, int64_t from_stride,
                                       int64_t count) const noexcept {
    alignas(kLine) std::byte stage[1024];
    while (count > 0) {
      // Pieces end on a cache line of the target, where items allow that.
      const int64_t piece = std::min(count, (int64_t{sizeof stage} - past_line(to)) / to_size_);
      convert(stage, to_size_, from, from_stride, piece);
      loops_.stream(to, stage, piece * to_size_);
      if ((count -= piece) == 0) break;
      to += piece * to_size_;
      from += piece * from_stride;
    }
  }

  void convert(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
               int64_t count) const noexcept {
    if (converter_) {
      (*converter_)(to, to_stride, from, from_stride, count);
    } else {
      move_(to, to_stride, from, from_stride, count, to_size_);
    }
  }

  std::byte* to_;
  const std::byte* from_;
  int64_t to_size_ = 0;
  int64_t from_size_ = 0;

  int32_t target_;
  const MoveLoops& loops_;
  std::optional<Converter> converter_;
  Move move_ = nullptr;
  Transpose transpose_ = nullptr;
  bool streaming_ = false;

  /// The loops around a tile. Those at `run_at_` and `across_at_` step from tile to tile.
  Dimensions outer_;
  size_t run_at_ = 0;
  size_t across_at_ = kNone;
  Dimension run_;
  Dimension across_;
  int64_t run_tile_ = 1;
  int64_t across_tile_ = 1;
  int64_t tiles_ = 1;
  int64_t tiles_per_task_ = 1;
};

}  // namespace
}  // namespace lamina

using namespace lamina;

lam_error* lam_strided_copy(int32_t ndim, const int64_t* shape, const lam_type* to_type, void* to,
                            const int64_t* to_strides, const lam_type* from_type, const void* from,
                            const int64_t* from_strides) {
  return guard([&] {
    if (ndim < 0 || ndim > LAM_MAX_DIMS) {
      fail(LAM_ERROR_VALUE, "{} dimensions are not between 0 and the limit of {}", ndim,
           int{LAM_MAX_DIMS});
    }
    Copy copy(required_handle(to_type, "to_type"), to, required_handle(from_type, "from_type"),
              from);
    if (ndim > 0) {
      required(shape, "shape");
      required(to_strides, "to_strides");
      required(from_strides, "from_strides");
      const int64_t least = *std::min_element(shape, shape + ndim);
      if (least < 0) fail(LAM_ERROR_VALUE, "an extent is negative: {}", least);
      if (least == 0) return;
    }
    if (lam_type_datasize(to_type) == 0) return;
    required_handle(to, "to");
    required_handle(from, "from");
    int64_t items = 1;
    for (int32_t i = 0; i < ndim; ++i) {
      items = checked_mul(items, shape[i]);
      copy.add({shape[i], to_strides[i], from_strides[i]});
    }
    check(copy.run(items));
  });
}

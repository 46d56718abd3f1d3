#include <algorithm>
#include <cstring>

#include "engine/arrays.hpp"
#include "engine/host.hpp"
#include "engine/plan.hpp"
#include "lamina/parallel.hpp"
#include "lamina/support/checked.hpp"
#include "reduce/on_device.hpp"
#include "reduce/passes.hpp"
#include "reduce/row_sums.hpp"

namespace lamina {
namespace {

constexpr int64_t kPiece = kTilesInPiece * kTile;

class RowFolder {
 public:
  RowFolder(const Fold& fold, const Source& source)
      : fold_(fold),
        source_(source),
        takes_whole_tiles_(fold.whole_tile != nullptr &&
                           (source.lane.mask == kAllPresent || source.filler == fold.identity)),
        far_(source.views.size() == 1 && source.program.nanoseconds() == 0 &&
             exceeds_caches(element_count(source.shape) * fold.size)),
        sums_(RowSums::of(fold, source)) {}

  int64_t nanoseconds(int64_t elements, int64_t rows) const {
    return estimate_nanoseconds(elements, fold_.size, source_.nanoseconds()) + 2 * rows;
  }

  /// Rows of one length, as many at a time as a tile holds.
  void fold_equal(const Ranges& rows, int64_t first, int64_t last, std::byte* results) const {
    const int64_t length = rows.scale;
    Tiles tiles(source_, fold_.size);
    if (length == 1) return fold_singles(tiles, first, last, results);
    if (sums_) {
      return sums_->run(tiles, first * length, length, last - first, results + first * fold_.size);
    }
    const int64_t most = std::min(kTile / length, last - first);
    int64_t offsets[kTile + 1];
    for (int64_t i = 0; i <= most; ++i) offsets[i] = i * length;
    for (int64_t row = first; row < last; row += most) {
      const int64_t count = std::min(most, last - row);
      fold_.rows(results + row * fold_.size, tiles.read(row * length, count * length), offsets,
                 count, length);
    }
  }

  void fold_any(const Ranges& rows, int64_t first, int64_t last, std::byte* results) const {
    Tiles tiles(source_, fold_.size);
    int64_t scaled[kTile + 1];
    for (int64_t row = first, count = 1; row < last; row += count) {
      std::byte* const result = results + row * fold_.size;
      const int64_t start = rows.at(row);
      if (rows.length(row) > kTile) {
        fold_long(tiles, start, rows.length(row), result);
        count = 1;
        continue;
      }
      count = rows_in_tile(rows, row, std::min(last, row + kTile), count);
      const int64_t* offsets = rows.offsets + row;
      if (rows.scale != 1) {
        for (int64_t i = 0; i <= count; ++i) scaled[i] = rows.at(row + i);
        offsets = scaled;
      }
      if (const int64_t elements = rows.at(row + count) - start; elements > 0) {
        fold_short(result, tiles.read(start, elements), offsets, count, elements);
      } else {
        fill_identity(fold_, result, count);
      }
    }
  }

 private:
  /// How many rows from `first` on fill a tile, or nearly. It tries the last tile's number first,
  /// since reading every offset twice would cost as much as short rows themselves.
  static int64_t rows_in_tile(const Ranges& rows, int64_t first, int64_t last, int64_t guess) {
    const auto elements = [&](int64_t count) { return rows.at(first + count) - rows.at(first); };
    int64_t count = std::min(guess, last - first);
    while (2 * count <= last - first && elements(2 * count) <= kTile) count *= 2;
    while (elements(count) > kTile) count -= count / 4 + 1;
    return count;
  }

  /// Rows of one element are one list, to be laid over the identities.
  void fold_singles(Tiles& tiles, int64_t first, int64_t last, std::byte* results) const {
    for (; first < last; first += kTile) {
      const int64_t count = std::min(kTile, last - first);
      fill_identity(fold_, results + first * fold_.size, count);
      fold_.columns(results + first * fold_.size, tiles.read(first, count), count, 1);
    }
  }

  /// A long run of empty rows is passed over at once.
  void fold_short(std::byte* results, const std::byte* tile, const int64_t* offsets, int64_t count,
                  int64_t elements) const {
    constexpr int64_t kRun = 8;
    const auto is_gap = [&](int64_t row) {
      return row + kRun <= count && offsets[row + kRun] == offsets[row];
    };
    if (count < 8 * kRun) return fold_.rows(results, tile, offsets, count, elements);
    for (int64_t row = 0, end = 0; row < count; row = end) {
      while (is_gap(end)) end += kRun;
      while (end < count && offsets[end + 1] == offsets[end]) ++end;
      if (end > row) fill_identity(fold_, results + row * fold_.size, end - row);
      row = end;
      if (row == count) break;
      // The gap that ends a run of rows may begin up to kRun earlier than where it is found.
      while (end < count && !is_gap(end)) end = std::min(end + kRun, count);
      while (offsets[end - 1] == offsets[end]) --end;
      fold_.rows(results + row * fold_.size, tile + (offsets[row] - offsets[0]) * fold_.size,
                 offsets + row, end - row, offsets[end] - offsets[row]);
    }
  }

  void fold_whole_tiles(const Tiles::Masked& first, int64_t count, std::byte* results) const {
    for (int64_t i = 0; i < count; ++i) {
      fold_.whole_tile(results + i * fold_.size, first.values + i * kTile * fold_.size,
                       first.bits != nullptr ? first.bits + i * kTile / 8 : nullptr, far_);
    }
  }

  void fold_piece(Tiles& tiles, int64_t start, int64_t length, std::byte* result) const {
    std::byte partials[kTilesInPiece * sizeof(Scalar)];
    int64_t count = 0;
    const bool has_mask = source_.lane.mask != kAllPresent;
    if (sums_ && !has_mask) {
      count = length / kTile;
      sums_->run(tiles, start, kTile, count, partials);
    } else if (const std::byte* values = tiles.in_place(start, length)) {
      count = length / kTile;
      if (far_ && takes_whole_tiles_) {
        fold_whole_tiles({values}, count, partials);
      } else {
        fold_tiles(fold_, values, count, partials);
      }
    } else if (const auto masked =
                   takes_whole_tiles_ ? tiles.masked_in_place(start, length) : Tiles::Masked();
               masked.bits != nullptr) {
      count = length / kTile;
      fold_whole_tiles(masked, count, partials);
    }
    for (int64_t done = count * kTile; done < length; done += kTile) {
      const int64_t step = std::min(kTile, length - done);
      std::byte* const partial = &partials[count++ * fold_.size];
      if (step == kTile && takes_whole_tiles_) {
        const std::byte* const values = tiles.read_unfilled(start + done, step);
        fold_.whole_tile(partial, values, tiles.mask(), far_);
      } else if (sums_) {
        sums_->run(tiles, start + done, step, 1, partial);
      } else {
        fold_row(fold_, tiles.read(start + done, step), step, partial);
      }
    }
    fold_row(fold_, partials, count, result);
  }

  void fold_long(Tiles& tiles, int64_t start, int64_t length, std::byte* result) const {
    if (length <= kPiece) return fold_piece(tiles, start, length, result);
    int64_t count = ceil_div(length, kPiece);
    std::vector<std::byte> partials(count * fold_.size);
    const int64_t cost = nanoseconds(length, 0);
    const int64_t tasks = std::min(count, task_count(cost));
    parallel_for(tasks, cost, [&](int64_t task) {
      Tiles own(source_, fold_.size);
      // The last piece may be short, so it goes with the longer shares.
      for (int64_t i = count * task / tasks; i < count * (task + 1) / tasks; ++i) {
        fold_piece(own, start + i * kPiece, std::min(kPiece, length - i * kPiece),
                   &partials[i * fold_.size]);
      }
    });
    constexpr int64_t kGroup = 128;
    for (; count > kGroup; count = ceil_div(count, kGroup)) {
      for (int64_t i = 0; i * kGroup < count; ++i) {
        fold_row(fold_, &partials[i * kGroup * fold_.size], std::min(kGroup, count - i * kGroup),
                 &partials[i * fold_.size]);
      }
    }
    fold_row(fold_, partials.data(), count, result);
  }

  const Fold& fold_;
  const Source& source_;
  bool takes_whole_tiles_;
  bool far_;
  std::optional<RowSums> sums_;
};

}  // namespace

float Source::nanoseconds() const {
  const float masking = lane.mask != kAllPresent ? 0.15F : 0;
  const auto has_gaps = [](const View& view) {
    return !view.strides.empty() && std::abs(view.strides.back()) > lam_type_itemsize(view.type);
  };
  const float gathering = std::ranges::any_of(views, has_gaps) ? 0.3F : 0;
  return program.nanoseconds() + masking + gathering;
}

const Machine& Tiles::run(int64_t start, int64_t count, size_t left_out) {
  if (!machine_) {
    machine_.emplace(source_.program, source_.shape, source_.views,
                     std::min(kTile, element_count(source_.shape)));
  }
  machine_->run(start, count, left_out);
  return *machine_;
}

const std::byte* Tiles::read_unfilled(int64_t start, int64_t count) {
  return run(start, count, 0).values(source_.lane);
}

const std::byte* Tiles::read(int64_t start, int64_t count) {
  if (const std::byte* values = machine_ ? nullptr : in_place(start, count)) {
    pacer_.advance(count);
    return values;
  }
  const std::byte* values = read_unfilled(start, count);
  if (source_.lane.mask == kAllPresent || source_.filler == nullptr) return values;
  if (!filled_) filled_.reset(new std::byte[kTile * size_]);
  tile_loops().fill_missing(size_, filled_.get(), values, mask(), source_.filler, count);
  return filled_.get();
}

const std::byte* Tiles::in_place(int64_t start, int64_t count) {
  return source_.program.steps().size() == 1 ? first_load_in_place(start, count) : nullptr;
}

Tiles::Masked Tiles::masked_in_place(int64_t start, int64_t count) {
  const std::span<const Program::Step> steps = source_.program.steps();
  if (steps.size() != 2 || steps[1].kind != Program::Step::kLoadMask) return {};
  const std::byte* const values = first_load_in_place(start, count);
  return {values, values != nullptr ? stream_->dense_bits(start, count) : nullptr};
}

const std::byte* Tiles::first_load_in_place(int64_t start, int64_t count) {
  const Program& program = source_.program;
  if (!stream_) stream_.emplace(source_.shape, source_.views[program.steps()[0].operand]);
  return stream_->needs_cast(program.registers()[0]) ? nullptr : stream_->dense(start, count);
}

void fold_tiles(const Fold& fold, const std::byte* values, int64_t count, std::byte* results) {
  constexpr int64_t kMost = 16;
  int64_t offsets[kMost + 1];
  for (int64_t i = 0; i <= kMost; ++i) offsets[i] = i * kTile;
  for (int64_t done = 0; done < count; done += kMost) {
    fold.rows(results + done * fold.size, values + done * kTile * fold.size, offsets,
              std::min(kMost, count - done), kTile);
  }
}

int64_t Ranges::cut(int64_t part, int64_t parts) const {
  if (part == parts) return count;
  if (offsets == nullptr) return count / parts * part + std::min(part, count % parts);
  const int64_t wanted = (total() + count) / parts * part;
  int64_t low = 0;
  for (int64_t high = count; low < high;) {
    const int64_t middle = low + (high - low) / 2;
    if (at(middle) + middle < wanted) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

void fill_identity(const Fold& fold, std::byte* results, int64_t count) {
  auto* identity = static_cast<std::byte*>(const_cast<void*>(fold.identity));
  tile_loops().copy(fold.size, {results, 0, fold.size}, {identity, 0, 0}, 1, count);
}

void fold_rows(const Fold& fold, const Source& source, const Ranges& rows, std::byte* results) {
  if (source.device) return fold_rows_on_device(fold, source, rows, results);
  if (rows.total() == 0) return fill_identity(fold, results, rows.count);
  const RowFolder folder(fold, source);
  const int64_t cost = folder.nanoseconds(rows.total(), rows.count);
  const int64_t tasks = std::min(task_count(cost), rows.count);
  parallel_for(tasks, cost, [&](int64_t task) {
    const int64_t first = rows.cut(task, tasks);
    const int64_t last = rows.cut(task + 1, tasks);
    if (rows.offsets == nullptr && rows.scale <= kTile) {
      folder.fold_equal(rows, first, last, results);
    } else if (first < last) {
      folder.fold_any(rows, first, last, results);
    }
  });
}

}  // namespace lamina

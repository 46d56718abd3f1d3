#include "reduce/direct.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "engine/arrays.hpp"
#include "engine/host.hpp"
#include "engine/plan.hpp"
#include "lamina/strided.h"
#include "lamina/support/checked.hpp"
#include "ops/native.hpp"
#include "reduce/loops.hpp"
#include "reduce/passes.hpp"

namespace lamina {
namespace {

/// Past so many bytes, planning takes too little of the time to matter.
constexpr int64_t kMostBytes = 2048 * int64_t{1024};
/// What an element counts for if it must be gathered, which one thread does.
constexpr int64_t kGatheredBytes = 128;
/// The most bools that one thread goes through.
constexpr int64_t kMostBools = 512 * int64_t{1024};
constexpr int64_t kMostTiles = kMostBytes / kTile;
/// The tiles in which an extreme is sought, of which one is read twice.
constexpr int64_t kSearchedBytes = 4096;

/// The tiles of a line, which are gathered unless it is dense.
class LineTiles {
 public:
  LineTiles(const Line& line, int64_t tile)
      : line_(line),
        tile_(tile),
        gather_(line.is_dense(line.type)
                    ? nullptr
                    : tile_loops().gather_for(size_of(line.tag), line.stride)) {}

  static bool serves(const Line& line) {
    const int64_t each = line.stride == size_of(line.tag) ? line.stride : kGatheredBytes;
    return line.type == number_type(line.tag) && line.count <= kMostBytes / each;
  }

  int64_t count() const { return line_.count <= tile_ ? 1 : ceil_div(line_.count, tile_); }
  int64_t length(int64_t tile) const { return std::min(tile_, line_.count - tile * tile_); }
  const std::byte* read(int64_t tile) {
    const std::byte* const first = line_.data + tile * tile_ * line_.stride;
    if (gather_ == nullptr) return first;
    if (std::exchange(held_, tile) != tile) gather_(buffer_, first, line_.stride, length(tile));
    return buffer_;
  }

  /// Folds each tile into one result.
  void fold_each(const Fold& fold, std::byte* results) {
    const int64_t tiles = count();
    if (gather_ == nullptr) {
      const auto fold_some = [&fold, results, data = line_.data, size = line_.count, tile = tile_](
                                 int64_t first, int64_t last) {
        constexpr int64_t kMost = 32;
        for (int64_t offsets[kMost + 1]; first < last; first += kMost) {
          const int64_t some = std::min(kMost, last - first);
          for (int64_t i = 0; i <= some; ++i) offsets[i] = std::min((first + i) * tile, size);
          fold.rows(results + first * fold.size, data + offsets[0] * fold.size, offsets, some,
                    std::min(tile, size));
        }
      };
      return share_range(tiles, 1, estimate_nanoseconds(line_.count, fold.size, 0), fold_some);
    }
    for (int64_t tile = 0; tile < tiles; ++tile) {
      fold_row(fold, read(tile), length(tile), results + tile * fold.size);
    }
  }

 private:
  const Line& line_;
  int64_t tile_;
  Gather gather_;
  int64_t held_ = -1;
  alignas(kCacheLine) std::byte buffer_[kTile * sizeof(Scalar)];
};

template <class T>
Array array_with(T number) {
  Array result = new_array(number_type(kTagOf<T>), {});
  *data_of<T>(result) = number;
  return result;
}

/// Where dense bools first have this value, or their count if they do not. Nothing if that is not
/// known after kMostBools.
std::optional<int64_t> find_truth(const Line& line, bool wanted) {
  if (size_of(line.tag) != 1 || line.stride != 1) return std::nullopt;
  const int64_t count = std::min(line.count, kMostBools);
  const int64_t found = find_bool(reinterpret_cast<const uint8_t*>(line.data), count, wanted);
  return found < count || count == line.count ? std::optional(found) : std::nullopt;
}

}  // namespace

Array fold_directly(const Folds& folds, const Line& line) {
  const Fold& fold = folds[line.tag];
  if (fold.size == 0 || !LineTiles::serves(line)) return {};
  Array result = new_array(line.type, {});
  auto* const to = data_of<std::byte>(result);
  LineTiles tiles(line, kTile);
  int64_t count = tiles.count();
  alignas(kCacheLine) std::byte partials[kMostTiles + sizeof(Scalar)];
  tiles.fold_each(fold, count == 1 ? to : partials);
  if (count > kTilesInPiece) {
    for (int64_t first = 0; first < count; first += kTilesInPiece) {
      fold_row(fold, partials + first * fold.size, std::min(kTilesInPiece, count - first),
               partials + first / kTilesInPiece * fold.size);
    }
    count = ceil_div(count, kTilesInPiece);
  }
  if (count > 1) fold_row(fold, partials, count, to);
  return result;
}

Array find_extreme_directly(const Line& line, bool greatest) {
  if (line.tag == LAM_TAG_BOOL) {
    const std::optional<int64_t> found = find_truth(line, greatest);
    return found ? array_with(*found < line.count ? *found : 0) : Array();
  }
  const Fold& fold = (greatest ? max_folds() : min_folds())[line.tag];
  const Find find = reduction_loops().find[line.tag];
  if (fold.size == 0 || find == nullptr || !LineTiles::serves(line)) return {};
  if (line.count == 1) return array_with(int64_t{0});
  const int64_t each = kSearchedBytes >> std::countr_zero(static_cast<uint64_t>(fold.size));
  LineTiles tiles(line, each);
  alignas(kCacheLine) std::byte extremes[kMostBytes / kSearchedBytes * sizeof(double)];
  tiles.fold_each(fold, extremes);
  const auto position_of = [&](const std::byte* wanted, const std::byte* values, int64_t count) {
    const int64_t offsets[] = {0, count};
    int64_t position = 0;
    find(&position, values, offsets, 1, wanted);
    return position;
  };
  int64_t tile = 0;
  if (tiles.count() > 1) {
    Scalar extreme;
    fold_row(fold, extremes, tiles.count(), extreme.bytes);
    tile = position_of(extreme.bytes, extremes, tiles.count());
  }
  return array_with(tile * each +
                    position_of(extremes + tile * fold.size, tiles.read(tile), tiles.length(tile)));
}

Array count_nonzero_directly(const Line& line) {
  const auto count_zeros = reduction_loops().count_zeros;
  if (size_of(line.tag) == 1 && line.stride == 1 && line.count <= kMostBools) {
    const auto* const bytes = reinterpret_cast<const uint8_t*>(line.data);
    return array_with(line.count - count_zeros(bytes, line.count));
  }
  uint8_t truths[16 * 1024];
  if (line.count > std::ssize(truths)) return {};
  lam_convert(number_type(LAM_TAG_BOOL), truths, 1, line.type, line.data, line.stride, line.count);
  return array_with(line.count - count_zeros(truths, line.count));
}

Array truth_directly(const Line& line, bool decisive) {
  const std::optional<int64_t> found = find_truth(line, decisive);
  return found ? array_with((*found < line.count) == decisive) : Array();
}

}  // namespace lamina

#include "reduce/direct.hpp"

#include <algorithm>
#include <optional>

#include "engine/arrays.hpp"
#include "engine/host.hpp"
#include "lamina/support/checked.hpp"
#include "ops/native.hpp"
#include "reduce/loops.hpp"
#include "reduce/passes.hpp"

namespace lamina {
namespace {

/// Past so many bytes, threads would help.
constexpr int64_t kMostBytes = 512 * int64_t{1024};
/// What an element counts for if it must be gathered.
constexpr int64_t kGatheredBytes = 32;
constexpr int64_t kMostTiles = kMostBytes / kTile;

/// The tiles of a line, which are gathered unless it is dense.
class LineTiles {
 public:
  explicit LineTiles(const Line& line)
      : line_(line),
        gather_(line.is_dense(line.type)
                    ? nullptr
                    : tile_loops().gather_for(size_of(line.tag), line.stride)) {}

  static bool serves(const Line& line) {
    const int64_t each = line.stride == size_of(line.tag) ? line.stride : kGatheredBytes;
    return line.type == number_type(line.tag) && line.count <= kMostBytes / each;
  }

  int64_t count() const { return ceil_div(line_.count, kTile); }
  int64_t length(int64_t tile) const { return std::min(kTile, line_.count - tile * kTile); }
  const std::byte* read(int64_t tile) {
    const std::byte* const first = line_.data + tile * kTile * line_.stride;
    if (gather_ == nullptr) return first;
    if (std::exchange(held_, tile) != tile) gather_(buffer_, first, line_.stride, length(tile));
    return buffer_;
  }

  /// Folds each tile into one result.
  void fold_each(const Fold& fold, std::byte* results) {
    const int64_t whole = gather_ == nullptr ? line_.count / kTile : 0;
    if (whole > 0) fold_tiles(fold, line_.data, whole, results);
    for (int64_t tile = whole; tile < count(); ++tile) {
      fold_row(fold, read(tile), length(tile), results + tile * fold.size);
    }
  }

 private:
  const Line& line_;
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
/// known after kMostBytes.
std::optional<int64_t> find_truth(const Line& line, bool wanted) {
  if (size_of(line.tag) != 1 || line.stride != 1) return std::nullopt;
  const int64_t count = std::min(line.count, kMostBytes);
  const int64_t found = find_bool(reinterpret_cast<const uint8_t*>(line.data), count, wanted);
  return found < count || count == line.count ? std::optional(found) : std::nullopt;
}

}  // namespace

Array fold_directly(const Folds& folds, const Line& line) {
  const Fold& fold = folds[line.tag];
  if (fold.size == 0 || !LineTiles::serves(line)) return {};
  Array result = new_array(line.type, {});
  auto* const to = data_of<std::byte>(result);
  LineTiles tiles(line);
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
    return found ? array_with(*found % line.count) : Array();
  }
  const Fold& fold = (greatest ? max_folds() : min_folds())[line.tag];
  const Find find = reduction_loops().find[line.tag];
  if (fold.size == 0 || find == nullptr || !LineTiles::serves(line)) return {};
  LineTiles tiles(line);
  alignas(kCacheLine) std::byte extremes[kMostTiles + sizeof(Scalar)];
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
  return array_with(tile * kTile +
                    position_of(extremes + tile * fold.size, tiles.read(tile), tiles.length(tile)));
}

Array count_nonzero_directly(const Line& line) {
  if (size_of(line.tag) != 1 || line.stride != 1 || !LineTiles::serves(line)) return {};
  const auto* const bytes = reinterpret_cast<const uint8_t*>(line.data);
  return array_with(line.count - reduction_loops().count_zeros(bytes, line.count));
}

Array truth_directly(const Line& line, bool decisive) {
  const std::optional<int64_t> found = find_truth(line, decisive);
  return found ? array_with((*found < line.count) == decisive) : Array();
}

}  // namespace lamina

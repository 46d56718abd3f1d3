// Folds: what a reduction does to dense tiles. The framework brings the tiles, in any grouping, so
// the operation must be associative and commutative, up to rounding.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "engine/numbers.hpp"
#include "lamina/support/backend.hpp"

namespace lamina {

struct Fold {
  /// What it does, for a GPU, which has no use for the loops.
  backend::Fold::Operation operation{};
  /// Of an element, which is also a partial result.
  int64_t size = 0;
  const void* identity = nullptr;
  /// Folds each of `count` rows, none longer than `longest`. Row r has the elements from
  /// `offsets[r] - offsets[0]` on. Its result depends on its values alone, not on the target.
  void (*rows)(std::byte* results, const std::byte* tile, const int64_t* offsets, int64_t count,
               int64_t longest) = nullptr;
  /// Folds `count` rows of `width` elements, one after another, into `width` partial results.
  void (*columns)(std::byte* results, const std::byte* tile, int64_t width,
                  int64_t count) = nullptr;
  /// Null, or a faster way to what `rows` makes of one row of kTile elements. It skips those that a
  /// mask leaves out, which needs no alignment. `far` says that they come from beyond the caches.
  void (*whole_tile)(std::byte* result, const std::byte* tile, const void* mask,
                     bool far) = nullptr;
};

/// Folds `count` dense elements into one result.
inline void fold_row(const Fold& fold, const std::byte* values, int64_t count, std::byte* result) {
  const int64_t offsets[] = {0, count};
  fold.rows(result, values, offsets, 1, count);
}

/// A long row is folded by tiles, those by pieces of so many, and those in the same way again.
inline constexpr int64_t kTilesInPiece = 8;

/// By tag. The size is 0 where there is none.
using Folds = std::array<Fold, kTagLimit>;

/// Those of the SIMD target in use. reduce/folds-inl.hpp makes others.
const Folds& sum_folds() noexcept;
const Folds& min_folds() noexcept;
const Folds& max_folds() noexcept;
/// For 64-bit integers only.
const Folds& product_folds() noexcept;
const Folds& and_folds() noexcept;
const Folds& or_folds() noexcept;
const Folds& xor_folds() noexcept;

}  // namespace lamina

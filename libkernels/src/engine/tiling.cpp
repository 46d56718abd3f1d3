#include "engine/tiling.hpp"

#include <algorithm>
#include <numeric>

namespace lamina {
namespace {

/// The bytes of an operand in a tile. From memory, short tiles keep all the operands' streams busy.
constexpr int64_t kCachedTileBytes = 4096;
constexpr int64_t kStreamedTileBytes = 2048;
constexpr size_t kFewSteps = 16;

}  // namespace

Tiling choose_tiling(const Traversal& plan, std::span<const int64_t> shape, int64_t count) {
  // A program of many steps keeps the memory waiting anyway, and each step costs time to start.
  const bool is_short = plan.program.steps().size() - plan.program.constant_count() <= kFewSteps;
  const int64_t bytes = plan.streaming && is_short ? kStreamedTileBytes : kCachedTileBytes;
  int64_t tile = std::clamp<int64_t>(bytes / plan.item_size, 64, kTile);
  if (count <= tile) return {count, count};
  if (shape.back() >= kLongRow) return {tile, shape.back()};
  // Whole short rows, so that an operand that repeats is gathered once; and if possible a multiple
  // of 8 elements, so that tiles share no byte of a bitmap.
  if (plan.streaming) tile = std::min(2 * tile, kTile);
  int64_t unit = 1;
  for (size_t dim = shape.size(); dim-- > 0 && shape[dim] <= tile / unit;) unit *= shape[dim];
  if (std::lcm(unit, 8) <= tile) unit = std::lcm(unit, 8);
  return {tile / unit * unit, count};
}

void run_range(Machine& machine, const Tiling& tiling, int64_t start, int64_t end) {
  int64_t row_end = start - start % tiling.row;
  while (start < end) {
    row_end = std::min(row_end + tiling.row, end);
    for (; start < row_end; start += tiling.tile) {
      machine.run(start, std::min(tiling.tile, row_end - start));
    }
    start = row_end;
  }
}

}  // namespace lamina

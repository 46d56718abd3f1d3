// Cutting the elements of a planned call into tiles.
#pragma once

#include <cstdint>
#include <mutex>
#include <span>

#include "engine/program.hpp"

namespace lamina {

/// Rows this long are worth a tile of their own, which needs no gathering.
inline constexpr int64_t kLongRow = 96;

/// A program with its operands, whose dimensions are in the order in which they are gone through.
struct Traversal {
  const Program& program;
  Ints shape;
  std::span<View> views;
  size_t input_count;
  int64_t count;
  int64_t item_size = 1;  // the largest
  int64_t nanoseconds = 0;
  bool streaming = false;
};

struct Tiling {
  int64_t tile;
  int64_t row;  // tiles do not cross multiples of this
};

/// For `count` elements of this shape, which is the whole or a block.
Tiling choose_tiling(const Traversal& plan, std::span<const int64_t> shape, int64_t count);

void run_range(Machine& machine, const Tiling& tiling, int64_t start, int64_t end);

/// A machine for the whole plan, made before anything is written. A task that is refused memory
/// takes its turn on it, so that the call either changes nothing or is completed.
class Reserve {
 public:
  explicit Reserve(const Traversal& plan)
      : tiling_(choose_tiling(plan, plan.shape, plan.count)),
        streaming_(plan.streaming),
        machine_(plan.program, plan.shape, plan.views, tiling_.tile, streaming_) {}

  const Tiling& tiling() const { return tiling_; }

  void run(int64_t start, int64_t end) {
    const std::lock_guard lock(mutex_);
    run_range(machine_, tiling_, start, end);
    if (streaming_) tile_loops().fence();
  }

 private:
  Tiling tiling_;
  bool streaming_;
  Machine machine_;
  std::mutex mutex_;
};

}  // namespace lamina

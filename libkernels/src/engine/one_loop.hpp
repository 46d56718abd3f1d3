// A program that is a single kernel over dense operands needs no machine, and no tiles.
#pragma once

#include <span>

#include "engine/line.hpp"
#include "engine/plan.hpp"

namespace lamina {

/// The program and the operands must outlive it.
class OneLoop {
 public:
  /// Takes the program if that is all it does with these operands.
  bool take(const Program& program, std::span<const Line> lines);
  /// The same for views of one dimension.
  bool take(const Program& program, std::span<const View> views);
  /// On as many threads as so much work is worth.
  void run(int64_t count, int64_t nanoseconds);

 private:
  struct Operand {
    std::byte* data;
    int64_t stride;
    alignas(double) std::byte constant[sizeof(double)];
  };

  lam_error* run_range(int64_t start, int64_t end) const;

  // All that a worker reads lies here, so that it comes from the caller's core in one go.
  Loop loop_ = nullptr;
  void* context_ = nullptr;
  Shares shares_;
  size_t count_ = 0;
  Operand operands_[kMaxTiles + 1];
};

}  // namespace lamina

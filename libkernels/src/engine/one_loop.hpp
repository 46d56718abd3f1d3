// A program that is a single kernel over dense operands needs no machine, and no tiles.
#pragma once

#include <span>

#include "engine/line.hpp"
#include "engine/program.hpp"

namespace lamina {

/// The program and the operands must outlive it.
class OneLoop {
 public:
  /// Takes the program if that is all it does with these operands.
  bool take(const Program& program, std::span<const Line> lines);
  /// The same for views of one dimension.
  bool take(const Program& program, std::span<const View> views);
  /// On as many threads as so much work is worth.
  void run(int64_t count, int64_t nanoseconds) const;

 private:
  struct Operand {
    std::byte* data;
    int64_t stride;
  };

  Loop loop_ = nullptr;
  void* context_ = nullptr;
  size_t count_ = 0;
  Operand operands_[kMaxTiles + 1];
  alignas(kCacheLine) std::byte constants_[kMaxTiles][kCacheLine];
};

}  // namespace lamina

// The short way for a sum of floats over rows of one length. It takes over a formula that ends the
// source's program, and where the rest only loads, it reads the operands in place with no tiles.
#pragma once

#include <optional>

#include "reduce/passes.hpp"
#include "reduce/sum_loops.hpp"

namespace lamina {

/// Threads may share it. The source must outlive it.
class RowSums {
 public:
  /// Nothing unless the fold is a sum of floats.
  static std::optional<RowSums> of(const Fold& fold, const Source& source);

  /// Sums `count` rows of at most kTile elements, the first of which begins at `start`.
  void run(Tiles& tiles, int64_t start, int64_t length, int64_t count, std::byte* results) const;

 private:
  RowSums(const Source& source, Tag tag);
  /// Returns how many of the rows it has summed, which may be none.
  int64_t run_in_place(int64_t start, int64_t length, int64_t count, std::byte* results) const;

  RowSumLoop loop_;
  int64_t size_;
  bool has_formula_ = false;
  bool far_ = false;
  Register x_;
  Register y_;
  /// Those of x and y, if they need no other step.
  std::vector<Stream> streams_;
};

}  // namespace lamina

// The short way for a small graph of element-wise calls, whose scheduling would take longer than
// its arithmetic. The plan that the scheduler made for it once is kept under its structure.
#pragma once

#include <memory>
#include <span>

#include "engine/line.hpp"
#include "fuse/compile.hpp"

namespace lamina::fuse {

class Replay {
 public:
  explicit Replay(Node& root) noexcept : root_(root) {}
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay();

  /// Gives the root its value, if a graph of this structure has been remembered.
  bool run();
  /// After `run` has declined: keeps what the scheduler made of the graph, if that can be replayed.
  void remember(std::span<const Pass> passes) const;

 private:
  static constexpr size_t kMostNodes = 64;
  static constexpr size_t kMostInputs = 32;

  /// In the order in which the scheduler numbers them.
  struct Input {
    const lam_array* array;  // a reference of its own, or null for a host number
    Scalar scalar;
  };
  /// Each node's function and kernel, followed by a word for each of its operands.
  using Structure = SmallVector<uintptr_t, 32>;
  struct Memory;

  static std::shared_ptr<const Memory>& place_of(const Structure& structure);
  std::shared_ptr<const Memory> recall();
  Line& add_line() { return *std::construct_at(&lines_[input_count_]); }
  bool add_input(const Operand& operand, const lam_type* wanted);
  void compute(const Program& program, const Array& result);

  Node& root_;
  Structure structure_;
  bool is_replayable_ = false;
  size_t input_count_ = 0;
  Input inputs_[kMostInputs];
  union {
    Line lines_[kMostInputs + 1];  // of the inputs and then the result; only those are constructed
  };
  std::shared_ptr<Record> record_;
};

}  // namespace lamina::fuse

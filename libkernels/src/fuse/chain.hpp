// Chains: several steps of float arithmetic as one kernel, which keeps a block of elements in the
// vector registers from the first step to the last. Each rounds as its own kernel does.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/kernel.hpp"

namespace lamina::fuse {

/// One step, on the block that is *held* and perhaps on an operand.
struct Link {
  enum Code : uint8_t {
    kNegative,
    kAbs,
    kSquare,
    kAdd,  // held + operand
    kSubtract,
    kMultiply,
    kDivide,
    kTake,  // holds the operand
    kSave   // copies what is held to a place of its own
  };
  enum Source : uint8_t { kTile, kConstant, kSaved };

  struct Operand {
    Source source = kTile;
    uint8_t position = 0;  // among the kernel's inputs, or among the places for kSave
  };

  Code code;
  Operand operand{};
  bool is_reversed = false;  // operand + held
  /// kAdd, kSubtract and kTake may take the operand times this. Neither is then saved, and at most
  /// one is a constant.
  std::optional<Operand> factor{};
};

/// How many blocks a chain can have saved at a time.
inline constexpr size_t kMostSaved = 4;

/// The step that does what a kernel does, if there is one.
std::optional<Link::Code> code_of(const Kernel& kernel);

/// Its one result is what is held in the end, and its inputs are all of that type.
Kernel chain_kernel(const lam_type* type, size_t input_count, const std::vector<Link>& links);

}  // namespace lamina::fuse

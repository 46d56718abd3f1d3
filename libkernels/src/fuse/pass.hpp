// Cutting a graph into passes. Nothing here knows a device.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "fuse/node.hpp"

namespace lamina::fuse {

/// One value of an element, made of earlier terms. Inputs are numbered as they come.
struct Term {
  enum Kind : int32_t {
    kInput,
    kOptionalInput,
    kConstant,  // an input that is the same for every element
    kConvert,   // of operand 0
    kApply,     // the kernel's first result; operands are converted to its types
    kResult     // of the kApply that is operand 0, the result numbered operand 1
  };

  const lam_type* type = nullptr;  // without `?`
  const Kernel* kernel = nullptr;
  Kind kind = kInput;
  std::array<int32_t, kMaxOperands - 1> operands{};

  bool is_input() const { return kind <= kConstant; }
  bool operator==(const Term&) const = default;
};

/// What a pass computes for each element. It has no values, extents or strides, so it is the key
/// under which a device's code for it is cached.
struct Recipe {
  SmallVector<Term, 16> terms;
  SmallVector<int32_t, 2> outputs;
  bool stores = true;  // or else a reduction takes its one output
  bool is_for_cpu = true;

  bool operator==(const Recipe&) const = default;
};

/// In the place of a scope: no view lies between an input and its pass.
inline constexpr int32_t kNoScope = -1;

/// A view that is fused, and the scope of the one through which it is seen in turn.
struct Scope {
  NodeRef view;
  int32_t outer;
};

struct Input {
  Operand operand;
  int32_t scope = kNoScope;
  bool generates = false;  // its node is not evaluated, but makes its numbers as they are read
};

/// The node for which a term was made.
struct Blame {
  const lam_function* function;
  uint64_t serial;
};

/// Its outputs have one shape. A reduction or a view that is taken of an array is the only one.
struct Pass {
  Node::Kind kind = Node::Kind::kMap;
  Ints shape;  // of the elements that it goes through
  Device device;
  Recipe recipe;
  bool is_lasting = true;  // all its kernels live for ever
  SmallVector<Blame, 16> blames;
  /// The first node whose operands have lists that may not agree.
  Blame meeting{};
  std::vector<Input> inputs;
  std::vector<Scope> scopes;
  std::vector<NodeRef> outputs;

  /// The functions that it applies, in their order.
  decltype(Record::steps) steps() const {
    decltype(Record::steps) functions;
    for (const Blame& blame : blames) {
      if (blame.function != nullptr) functions.push_back(blame.function);
    }
    return functions;
  }
};

/// The passes that give these nodes their values, in an order in which they can run. It takes time
/// and memory in proportion to the pending nodes.
std::vector<Pass> schedule(std::span<Node* const> roots);

}  // namespace lamina::fuse

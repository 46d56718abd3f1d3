// What evaluations remember of themselves, and the text that `explain` makes of it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "registry/call.hpp"

namespace lamina::fuse {

struct Record;

/// One output of a pass, or nothing for an array that came from outside.
struct Provenance {
  std::shared_ptr<const Record> record{};
  size_t output = 0;
};

/// A pass that has run. It keeps no array alive.
struct Record {
  struct Output {
    Type dtype;
    Ints shape;
    int64_t elements;  // or -1 if that is unknown
  };

  Record();
  /// Notes a pass that this one reads. Only so much of a long history is kept.
  void add_input(const Provenance& input);
  void add_output(const Array& array, int64_t elements = -1);

  uint64_t order;
  bool is_boundary = false;
  bool writes_target = false;
  bool is_cut = false;  // some inputs were forgotten
  int32_t depth = 1;
  /// The element-wise functions and generators in their order, and the one that ends the pass.
  SmallVector<const lam_function*, 8> steps;
  const lam_function* closing = nullptr;
  Ints shape;  // over which the steps run
  std::vector<Output> outputs;
  std::vector<std::shared_ptr<const Record>> inputs;
};

std::string describe_passes(std::span<const Provenance> results,
                            std::span<const Provenance> others);

}  // namespace lamina::fuse

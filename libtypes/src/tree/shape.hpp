// A run of dimensions reduced to its lengths, without steps or unused lists.
#pragma once

#include <span>
#include <vector>

#include "tree/node.hpp"

namespace lamina {

struct Dimension {
  int32_t tag = LAM_TAG_FIXED_DIM;  // fixed, var or array
  bool optional = false;
  int64_t extent = 0;
  std::vector<int64_t> offsets = {};  // from 0

  friend bool operator==(const Dimension&, const Dimension&) = default;
};

using Shape = std::vector<Dimension>;

/// The leading dimensions of a concrete type.
Shape shape_of(const Node& type);

/// Those dimensions around `item` without gaps, in Fortran order from `fortran_from` inward.
NodeRef contiguous(std::span<const Dimension> shape, const Node& item,
                   size_t fortran_from = SIZE_MAX);

}  // namespace lamina

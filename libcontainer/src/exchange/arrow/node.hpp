// An exported column in Arrow's layout, before it becomes C structs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "exchange/arrow/schema.hpp"
#include "lamina/array.hpp"

namespace lamina::exchange {

struct Node {
  std::string format;
  std::string name;
  bool nullable = false;
  Marks marks;

  int64_t length = 0;
  int64_t null_count = 0;
  std::vector<const void*> buffers;
  // What the buffers lie in.
  std::vector<Block> blocks;
  std::vector<Array> arrays;

  std::vector<Node> children;
  bool encoded = false;  // the one child is a dictionary
  bool ordered = false;  // whose values do not ascend
};

/// The items of the array's outermost dimension.
Node arrow_node(const Array& array, const lam_arrow_export_options& options);

}  // namespace lamina::exchange

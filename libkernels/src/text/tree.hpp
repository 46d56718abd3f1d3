// The syntax tree of expression text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "text/number.hpp"
#include "text/operator.hpp"

namespace lamina::text {

struct Node {
  enum class Kind : uint8_t {
    kNone,
    kEllipsis,
    kNumber,
    kString,     // `text`
    kName,       // `text`
    kOperator,   // over one operand or two
    kList,       // over its items
    kTuple,      // likewise
    kRecord,     // over the values of the fields `labels`
    kSlice,      // over start, stop and step, each None if it is left out
    kIndex,      // over the subject and the key
    kAttribute,  // `text`, over the subject
    kCall,       // `text`, over the arguments, the last of which have the keywords `labels`
  };

  Kind kind = Kind::kNone;
  size_t offset = 0;  // where an error points
  size_t operand_count = 0;
  Operator op{};
  Number number{};
  std::string text{};
  std::vector<std::string> labels{};
};

/// The nodes in postfix order: each comes after its operands, and the root is last. A chain of
/// operators is as deep as it is long, and in this form nothing recurses to walk it or to free it.
using Tree = std::vector<Node>;

/// `x.f(y)` parses as `f(x, y)`.
Tree parse(std::string_view source);

}  // namespace lamina::text

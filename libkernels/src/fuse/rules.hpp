// The rules that make nodes of calls. Each gives no node if it does not serve the call, which is
// then a boundary, so that whatever is in doubt gets the function's own answer or error.
#pragma once

#include <span>
#include <vector>

#include "fuse/node.hpp"

namespace lamina::fuse {

/// A call whose pending arguments have been replaced by stand-ins without dimensions.
class Request {
 public:
  Request(const lam_function& function, std::span<const lam_value> arguments,
          std::span<const lam_named> named);

  const Call& call() const { return call_; }
  const lam_function& function() const { return call_.function(); }
  /// The expression that was given for a parameter, or null.
  Node* node(size_t parameter) const;
  /// An argument that is an array or an expression.
  Operand operand(size_t parameter) const;
  /// Whether no argument from this parameter on, apart from `out`, is pending.
  bool is_known_from(size_t parameter) const;
  /// The `out` argument; None if the function has none.
  const lam_value& out() const;

 private:
  Call match(const lam_function& function, std::span<const lam_value> arguments,
             std::span<const lam_named> named);

  SmallVector<lam_value, 4> arguments_;
  SmallVector<lam_named, 2> named_;
  SmallVector<Node*, 6> nodes_;  // for the arguments, and then the named ones
  std::vector<Array> stand_ins_;
  Call call_;
};

/// Element-wise functions, built in or a user's.
std::vector<NodeRef> defer_elementwise(const Request& request);

/// The short way for the commonest of those: a built-in operation with one result, of host numbers
/// and of operands of one fixed shape on the CPU, without `?`. It needs no request.
NodeRef defer_plain(const lam_function& function, std::span<const lam_value> arguments);

/// Views, conversions, fills, generators and reductions.
NodeRef defer_other(const Request& request);

/// The node for a view of an operand with fixed dimensions, if `take` makes one of any array of
/// that shape without reading it.
NodeRef defer_view(Operand base, std::function<Array(const Array&)> take);

}  // namespace lamina::fuse

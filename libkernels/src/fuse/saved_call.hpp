// A call that is made later, with another first argument.
#pragma once

#include <functional>
#include <vector>

#include "registry/call.hpp"

namespace lamina::fuse {

/// It owns copies of the other arguments, which are no lists of arrays.
class SavedCall {
 public:
  explicit SavedCall(const Call& call);
  SavedCall(const SavedCall&) = delete;
  SavedCall& operator=(const SavedCall&) = delete;

  /// The one result of `body`, by default the function's own, when `first` is the first argument.
  Array operator()(const Array& first, const std::function<void(Call&)>& body = {}) const;

 private:
  lam_value keep(lam_value value);

  const lam_function& function_;
  std::vector<lam_named> named_;
  std::vector<std::vector<std::byte>> lists_;  // moving one leaves its bytes where they are
  std::vector<Array> arrays_;
  std::vector<Type> types_;
};

}  // namespace lamina::fuse

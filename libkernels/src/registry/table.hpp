// Tables of functions.
#pragma once

#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "registry/function.hpp"

/// It is filled before other threads see it, so reading takes no lock.
struct lam_table {
 public:
  const lam_function& add(lamina::Definition definition);
  /// Adds a second name for a function that is there already.
  void alias(std::string_view name, std::string_view original);

  const lam_function& find(std::string_view name) const;
  const std::vector<std::unique_ptr<lam_function>>& functions() const { return functions_; }

 private:
  std::vector<std::unique_ptr<lam_function>> functions_;
  std::unordered_map<std::string_view, const lam_function*> by_name_;
};

namespace lamina {

using Table = lam_table;

/// Made on first use and never destroyed, since threads may outlive main.
const Table& default_table();

}  // namespace lamina

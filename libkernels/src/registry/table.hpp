// Tables of functions.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <string_view>
#include <vector>

#include "lamina/support/ref.hpp"
#include "registry/append_list.hpp"
#include "registry/function.hpp"

/// Reading takes no lock. Once other threads can see it, one thread writes at a time.
struct lam_table {
 public:
  const lam_function& add(lamina::Definition definition);
  /// Adds a second name for a function that is there already.
  void alias(std::string_view name, std::string_view original);
  /// Shows a finished function to all threads, or leaves the table as it was.
  const lam_function& publish(std::unique_ptr<lam_function> function);

  const lam_function& find(std::string_view name) const;
  /// Null for an unknown name.
  const lam_function* lookup(std::string_view name) const noexcept;
  const lamina::AppendList<std::unique_ptr<lam_function>>& functions() const { return functions_; }

  std::vector<void*> plugins;  // the libraries that have been loaded into it; needs the Turn
  mutable lamina::RefCount references;
  bool is_lasting = false;  // it is the default table

 private:
  static constexpr size_t kBuckets = 512;

  lamina::AppendList<std::unique_ptr<lam_function>> functions_;
  std::array<std::atomic<const lam_function*>, kBuckets> buckets_{};
};

namespace lamina {

using Table = lam_table;

/// Made on first use and never destroyed, since threads may outlive main.
Table& default_table();

}  // namespace lamina

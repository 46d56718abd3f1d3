#include "registry/table.hpp"

#include <utility>

#include "lamina/support/fork.hpp"
#include "lamina/support/guard.hpp"
#include "lamina/support/suggest.hpp"
#include "registry/builtins.hpp"

namespace lamina {
namespace {

[[noreturn]] void fail_unknown(const Table& table, std::string_view name) {
  constexpr size_t kLongestShown = 100;
  if (name.size() > kLongestShown) fail(LAM_ERROR_VALUE, "there is no function of so long a name");
  Suggestion suggestion(name);
  for (size_t i = 0; i < table.functions().size(); ++i)
    suggestion.consider(table.functions()[i]->name);
  fail(LAM_ERROR_VALUE, "there is no function '{}'{}", name, suggestion.text());
}

/// Null if there is no memory to make the default table.
const Table* table_or_default(const lam_table* table) noexcept {
  if (table == nullptr) lam_error_release(guard([&] { table = &default_table(); }));
  return table;
}

}  // namespace

Table& default_table() {
  static constinit Lazy<Table> table;
  return table.get([] {
    auto filled = std::make_unique<Table>();
    filled->is_lasting = true;
    add_builtins(*filled);
    return filled;
  });
}

}  // namespace lamina

using namespace lamina;

const lam_function& lam_table::add(Definition definition) {
  return publish(std::make_unique<lam_function>(std::move(definition)));
}

const lam_function& lam_table::publish(std::unique_ptr<lam_function> function) {
  const lam_function& added = *function;
  if (lookup(added.name) != nullptr) {
    fail(LAM_ERROR_VALUE, "there is a function '{}' already", added.name);
  }
  auto& bucket = buckets_[std::hash<std::string_view>()(added.name) % kBuckets];
  function->is_lasting = is_lasting;
  function->next_in_bucket = bucket.load(std::memory_order_relaxed);
  functions_.make_room();
  // By name first, so that whatever a listing shows can be found.
  bucket.store(&added, std::memory_order_release);
  functions_.push_back(std::move(function));
  return added;
}

void lam_table::alias(std::string_view name, std::string_view original) {
  Definition definition = static_cast<const Definition&>(find(original));
  definition.name = name;
  definition.description = fmt::format("Another name for {}.", original);
  definition.flags |= LAM_FUNCTION_ALIAS;
  auto function = std::make_unique<lam_function>(std::move(definition));
  function->user_kernels = find(original).user_kernels;
  publish(std::move(function));
}

const lam_function* lam_table::lookup(std::string_view name) const noexcept {
  const lam_function* function =
      buckets_[std::hash<std::string_view>()(name) % kBuckets].load(std::memory_order_acquire);
  while (function != nullptr && function->name != name) function = function->next_in_bucket;
  return function;
}

const lam_function& lam_table::find(std::string_view name) const {
  const lam_function* function = lookup(name);
  if (function == nullptr) fail_unknown(*this, name);
  return *function;
}

lam_error* lam_table_find(const lam_table* table, const char* name, size_t size,
                          const lam_function** out) {
  return guard([&] {
    const lam_function*& result = required(out, "out");
    result = &(table != nullptr ? *table : default_table()).find(required_text(name, size, "name"));
  });
}

int64_t lam_table_function_count(const lam_table* table) {
  table = table_or_default(table);
  return table != nullptr ? std::ssize(table->functions()) : 0;
}

const lam_function* lam_table_function(const lam_table* table, int64_t position) {
  if (position < 0 || position >= lam_table_function_count(table)) return nullptr;
  return table_or_default(table)->functions()[position].get();
}

#include "sort/functions.hpp"

#include <algorithm>

#include "engine/arrays.hpp"
#include "engine/output.hpp"
#include "lamina/support/guard.hpp"
#include "registry/builtins.hpp"

namespace lamina {

void give_results(Call& call, List<Array> results) {
  call.expect_results(results.count());
  const std::span<const lam_array* const> outs = arrays_of(call.value("out"));
  if (!call.is_none("out") && outs.size() != results.size()) {
    fail(LAM_ERROR_TYPE, "out has {} arrays for {} results", outs.size(), results.size());
  }
  if (outs.empty()) {
    for (const Array& result : results) call.give(result);
    return;
  }
  std::vector<Array> stored(results.begin(), results.end());
  deliver_all(stored, outs);
  for (Array& out : stored) call.give(std::move(out));
}

size_t read_choice(const Call& call, std::string_view name, List<std::string_view> choices) {
  const auto found = std::find(choices.begin(), choices.end(), call.text(name));
  if (found != choices.end()) return found - choices.begin();
  std::string listed;
  for (size_t i = 0; i < choices.size(); ++i) {
    listed += fmt::format("{}'{}'",
                          i == 0                   ? ""
                          : i + 1 < choices.size() ? ", "
                                                   : " or ",
                          choices[i]);
  }
  fail(LAM_ERROR_VALUE, "{} must be {}, not {}", name, listed, describe(call.value(name)));
}

void add_sorting(Table& table) {
  add_sorts(table);
  add_sets(table);
  add_searches(table);
  add_histograms(table);
  add_quantiles(table);
  add_text_comparisons(table);
}

}  // namespace lamina

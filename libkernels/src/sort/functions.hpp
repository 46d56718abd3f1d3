// What the files that define this folder's functions share.
#pragma once

#include <span>

#include "registry/call.hpp"
#include "registry/table.hpp"

namespace lamina {

inline constexpr uint32_t kAcceptsElements = kAcceptsArray | kAcceptsNumber;

/// `out` for a function with several results.
inline Parameter outs_parameter() { return out_parameter(kAcceptsArray | kAcceptsArrays); }

/// Gives the call these results, through `out` if that is given: into all of its arrays, or none.
void give_results(Call& call, List<Array> results);

/// Which of these words a text argument is. Throws if it is none of them.
size_t read_choice(const Call& call, std::string_view name, List<std::string_view> choices);

void add_sorts(Table& table);
void add_sets(Table& table);
void add_searches(Table& table);
void add_histograms(Table& table);
void add_quantiles(Table& table);
/// Extends the comparisons that the table has to text and categoricals.
void add_text_comparisons(Table& table);

}  // namespace lamina

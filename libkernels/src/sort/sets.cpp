// unique and its kin, and group_by.
#include <array>
#include <numeric>

#include "engine/apply.hpp"
#include "reduce/slabs.hpp"
#include "select/concat.hpp"
#include "select/gather.hpp"
#include "sort/functions.hpp"
#include "sort/groups.hpp"
#include "sort/lanes.hpp"

namespace lamina {
namespace {

/// The results that follow the distinct values.
struct Extras {
  bool indices;
  bool inverse;
  bool counts;

  int64_t result_count() const { return 1 + indices + inverse + counts; }
};

/// For each distinct item, where it first is and how often.
struct Occurrences {
  Array firsts;
  Array counts;
};

/// Groups many items a slab at a time. It gives up, with null arrays, once many have proved to
/// differ.
Occurrences few_occurrences(const Array& items, bool nans_apart) {
  constexpr int64_t kMostKept = 1 << 15;
  const int64_t size = items.shape()[0];
  if (size <= 2 * slab_size()) return {};
  Occurrences known{new_positions(0), new_positions(0)};
  for (int64_t start = 0, step = 2 * kMostKept; start < size;
       start += std::exchange(step, slab_size())) {
    const Groups own = Groups::of(items[Slice{start, start + step}], nans_apart);
    if (std::max(own.count(), known.firsts.shape()[0]) > kMostKept) return {};
    const Array firsts =
        concatenate(std::array{known.firsts, apply("add", {own.firsts(), start})}, 0);
    const Array counts = concatenate(std::array{known.counts, own.sizes()}, 0);
    const Groups both = Groups::of(gather(items, Picks::listed(firsts)), nans_apart);
    known = {gather(firsts, Picks::listed(both.firsts())),
             call("sum", {nest(both.offsets(), both.arrange(counts)), 1})};
  }
  return known;
}

std::vector<Array> distinct(const Array& items, const Extras& extras, bool nans_apart) {
  Occurrences found = extras.inverse ? Occurrences() : few_occurrences(items, nans_apart);
  Array inverse;
  if (!found.firsts) {
    const Groups groups = Groups::of(items, nans_apart);
    found = {groups.firsts(), extras.counts ? groups.sizes() : Array()};
    if (extras.inverse) inverse = groups.inverse();
  }
  std::vector<Array> results{gather(items, Picks::listed(found.firsts))};
  if (extras.indices) results.push_back(found.firsts);
  if (extras.inverse) results.push_back(inverse);
  if (extras.counts) results.push_back(found.counts);
  return results;
}

void distinct_elements(Call& call, const Extras& extras, bool nans_apart) {
  const Lanes all(call.array("x"));
  std::vector<Array> results = distinct(all.values(), extras, nans_apart);
  if (extras.inverse) results[1 + extras.indices] = all.restore(results[1 + extras.indices]);
  give_results(call, results);
}

void unique(Call& call) {
  const Extras extras{call.flag("return_index"), call.flag("return_inverse"),
                      call.flag("return_counts")};
  call.expect_results(extras.result_count());
  const bool nans_apart = !call.flag("equal_nan");
  if (call.is_none("axis")) return distinct_elements(call, extras, nans_apart);
  const Array x = plain(call.array("x"));
  const int32_t axis = normalize_axis(call.integer("axis"), x.ndim());
  std::vector<int32_t> forth(x.ndim());
  std::iota(forth.begin(), forth.end(), 0);
  std::vector<int32_t> back = forth;
  std::rotate(forth.begin(), forth.begin() + axis, forth.begin() + axis + 1);
  std::rotate(back.begin(), back.begin() + 1, back.begin() + axis + 1);
  std::vector<Array> results = distinct(x.transpose(forth), extras, nans_apart);
  results[0] = results[0].transpose(back).contiguous();
  give_results(call, results);
}

void group_by(Call& call) {
  const Array values = plain(call.array("values"));
  const Array keys = plain(call.array("keys"));
  if (values.ndim() == 0 || keys.ndim() == 0 || values.shape()[0] != keys.shape()[0] ||
      keys.shape()[0] == LAM_RAGGED) {
    fail(LAM_ERROR_VALUE, "values of shape {} and keys of shape {} must have the same length",
         describe_shape(values.shape()), describe_shape(keys.shape()));
  }
  const Groups groups = Groups::of(keys);
  give_results(call, {gather(keys, Picks::listed(groups.firsts())),
                      nest(groups.offsets(), groups.arrange(values))});
}

struct StandardSet {
  const char* name;
  const char* description;
  Extras extras;
  const char* kernel;
};

constexpr StandardSet kStandardSets[] = {
    {"unique_all",
     "The sorted distinct elements, their first positions, the inverse and the counts; NaNs "
     "differ.",
     {true, true, true},
     "N * T -> K * T, K * int64, N * int64, K * int64"},
    {"unique_counts",
     "The sorted distinct elements, and how often each occurs; NaNs differ.",
     {false, false, true},
     "N * T -> K * T, K * int64"},
    {"unique_inverse",
     "The sorted distinct elements, and each element's position among them; NaNs differ.",
     {false, true, false},
     "N * T -> K * T, N * int64"},
    {"unique_values",
     "The sorted distinct elements; NaNs differ.",
     {false, false, false},
     "N * T -> K * T"},
};

}  // namespace

void add_sets(Table& table) {
  table.add({.name = "unique",
             .family = "sets and groups",
             .description = "The sorted distinct elements, or items along an axis, and on request "
                            "their first positions, the inverse and the counts.",
             .parameters = {positional("x", kAcceptsElements),
                            parameter("return_index", kAcceptsFlag) = false,
                            parameter("return_inverse", kAcceptsFlag) = false,
                            parameter("return_counts", kAcceptsFlag) = false,
                            parameter("axis", kAcceptsInt) = Value(),
                            keyword("equal_nan", kAcceptsFlag) = true, outs_parameter()},
             .body = unique,
             .kernels = {"N * T -> K * T"},
             .output_count = 4});
  for (const StandardSet& set : kStandardSets) {
    const int64_t count = set.extras.result_count();
    table.add({.name = set.name,
               .family = "sets and groups",
               .description = set.description,
               .parameters = {positional("x", kAcceptsElements),
                              count == 1 ? out_parameter() : outs_parameter()},
               .body = [&set](Call& call) { distinct_elements(call, set.extras, true); },
               .kernels = {set.kernel},
               .output_count = count});
  }
  table.add({.name = "group_by",
             .family = "sets and groups",
             .description = "The sorted distinct keys, and for each the list of its values.",
             .parameters = {positional("values", kAcceptsArray), parameter("keys", kAcceptsArray),
                            outs_parameter()},
             .body = group_by,
             .kernels = {"N * T, N * U -> K * U, K * var * T"},
             .output_count = 2});
}

}  // namespace lamina

// sum, mean, min and max.
#include "engine/apply.hpp"
#include "engine/output.hpp"
#include "lamina/support/guard.hpp"
#include "reduce/reduction.hpp"
#include "registry/builtins.hpp"

namespace lamina {
namespace {

struct Statistic {
  const char* name;
  const char* description;
  const Folds& (*folds)() noexcept;
  /// The result's type for elements of a type, unless `dtype` is given.
  Tag (*result)(Tag);
  /// The type in which a result of a type is folded, or 0 if there is no such result.
  Tag (*accumulator)(Tag);
  enum { kTotal, kAverage, kExtreme } sort;
};

Tag same(Tag tag) { return tag; }

Tag widest_integer(Tag tag) {
  if (sort_of(tag) > Sort::kIntegral) return tag;
  return is_unsigned(tag) ? LAM_TAG_UINT64 : LAM_TAG_INT64;
}

Tag inexact(Tag tag) { return sort_of(tag) > Sort::kIntegral ? tag : LAM_TAG_FLOAT64; }

Tag summed_in(Tag tag) { return working_tag(widest_integer(tag)); }

Tag averaged_in(Tag tag) { return sort_of(tag) > Sort::kIntegral ? working_tag(tag) : 0; }

Tag ordered_in(Tag tag) {
  if (is_complex(tag)) return 0;
  return tag == LAM_TAG_BOOL ? LAM_TAG_UINT8 : working_tag(tag);
}

constexpr Statistic kStatistics[] = {
    {"sum", "The sum of the elements along some axes; 0 if there are none.", sum_folds,
     widest_integer, summed_in, Statistic::kTotal},
    {"mean", "The arithmetic mean of the elements along some axes.", sum_folds, inexact,
     averaged_in, Statistic::kAverage},
    {"min", "The least element along some axes; NaN if there is one.", min_folds, same, ordered_in,
     Statistic::kExtreme},
    {"max", "The greatest element along some axes; NaN if there is one.", max_folds, same,
     ordered_in, Statistic::kExtreme},
};

std::vector<std::string> signatures_of(const Statistic& statistic) {
  std::vector<std::string> signatures;
  for (const Tag tag : kPromotionOrder) {
    if (statistic.accumulator(statistic.result(tag)) == 0) continue;
    signatures.push_back(
        fmt::format("... * N * {} -> ... * {}", name_of(tag), name_of(statistic.result(tag))));
  }
  return signatures;
}

/// In place. Complex sums are divided by parts, so that an infinite one does not spoil the other.
void divide_by_counts(const Array& sums, const Array& counts) {
  const Tag tag = tag_of(sums);
  if (!is_complex(tag)) {
    apply("divide", {sums, counts}, sums);
    return;
  }
  lam_place place{};
  lam_array_places(sums.get(), &place, nullptr);
  for (int part = 0; part < 2 && element_count(sums.shape()) > 0; ++part) {
    divide_by_counts(Array::wrap(Type::primitive(real_tag(tag)), sums.shape(), place), counts);
    place.offset += size_of(real_tag(tag));
  }
}

void reduce(const Statistic& statistic, Call& call) {
  Array x = call.array("x");
  const Tag given = tag_of(x);
  const Tag dtype = read_number_tag(call);
  const Tag result = !is_number(given) ? 0 : dtype != 0 ? dtype : statistic.result(given);
  const Tag accumulator = result != 0 ? statistic.accumulator(result) : 0;
  if (accumulator == 0) {
    std::string text = fmt::format("no kernel for ({})", x.dtype().str());
    if (dtype != 0) text += fmt::format(" with dtype {}", name_of(dtype));
    text += "; there are:";
    for (const std::string& signature : call.function().kernels) text += "\n  " + signature;
    throw Error(LAM_ERROR_TYPE, text);
  }
  const AxisSet axes = read_axes(call, "axis", x.ndim());
  if (accumulator != result && !casts_safely(given, result)) x = convert(x, result);

  Reduction reduction(x, axes, call.flag("skip_missing"));
  if (statistic.sort == Statistic::kExtreme && reduction.has_empty_axis() &&
      !reduction.may_lack_elements()) {
    fail(LAM_ERROR_VALUE, "an axis of shape {} that is reduced has no elements",
         describe_shape(x.shape()));
  }
  const Array values = reduction.fold(statistic.folds()[accumulator], number_type(accumulator));
  if (statistic.sort == Statistic::kAverage) divide_by_counts(values, reduction.counts());
  call.give(deliver(reduction.finish(convert(values, result), statistic.sort != Statistic::kTotal,
                                     call.flag("keepdims")),
                    call.array("out")));
}

}  // namespace

void add_statistics(Table& table) {
  for (const Statistic& statistic : kStatistics) {
    const bool has_identity = statistic.sort == Statistic::kTotal;
    table.add({.name = statistic.name,
               .family = "reductions",
               .description = statistic.description,
               .parameters = reduction_parameters(),
               .body = [&statistic](Call& call) { reduce(statistic, call); },
               .kernels = signatures_of(statistic),
               .flags = LAM_FUNCTION_REDUCTION,
               .identity = has_identity ? std::optional<Value>(Value(0)) : std::optional<Value>()});
  }
}

}  // namespace lamina

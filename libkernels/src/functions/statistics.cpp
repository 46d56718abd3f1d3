// The reductions that have names of their own.
#include <algorithm>
#include <cmath>

#include "engine/apply.hpp"
#include "engine/host.hpp"
#include "engine/output.hpp"
#include "lamina/support/guard.hpp"
#include "reduce/computed.hpp"
#include "reduce/direct.hpp"
#include "reduce/partials.hpp"
#include "registry/builtins.hpp"
#include "scan/direct.hpp"

namespace lamina {
namespace {

struct Request {
  const Call& call;
  Reduction& reduction;
  Tag accumulator;
};

/// The types of a reduction.
struct Typing {
  /// The result's, for elements of a type, unless `dtype` is given.
  Tag (*result)(Tag given);
  /// That in which the elements are read, or 0 if they have no such result.
  Tag (*accumulator)(Tag given, Tag result);
  /// Whether the elements count as having the result's type, as in a sum.
  bool narrows = false;
  /// Whether the result is a count or a position, which `dtype` must be able to hold.
  bool counts = false;
};

Tag same(Tag tag) { return tag; }
Tag inexact(Tag tag) { return sort_of(tag) > Sort::kIntegral ? tag : LAM_TAG_FLOAT64; }
Tag index_tag(Tag /*given*/) { return LAM_TAG_INT64; }

Tag averaged_in(Tag /*given*/, Tag result) {
  return sort_of(result) > Sort::kIntegral ? working_tag(result) : 0;
}

Tag spread_in(Tag given, Tag result) {
  if (!is_float(result)) return 0;
  return is_complex(given) ? promote(result, LAM_TAG_COMPLEX64) : working_tag(result);
}

constexpr Typing kSum{widest_integer, [](Tag, Tag result) { return summed_in(result); }, true};
constexpr Typing kProduct{widest_integer, [](Tag, Tag result) { return widest(result); }, true};
constexpr Typing kAverage{inexact, averaged_in, true};
constexpr Typing kExtreme{same, [](Tag, Tag result) { return ordered_in(result); }, true};
constexpr Typing kSpread{[](Tag given) { return real_tag(inexact(given)); }, spread_in};
constexpr Typing kTruth{[](Tag) -> Tag { return LAM_TAG_BOOL; },
                        [](Tag, Tag) -> Tag { return LAM_TAG_BOOL; }};
constexpr Typing kCount{
    index_tag, [](Tag, Tag result) -> Tag { return is_integer(result) ? LAM_TAG_BOOL : 0; }, false,
    true};
constexpr Typing kPosition{
    index_tag, [](Tag given, Tag result) { return is_integer(result) ? ordered_in(given) : 0; },
    false, true};

template <const Folds& (*Table)() noexcept>
Array folded(const Request& request) {
  return request.reduction.fold(Table()[request.accumulator], number_type(request.accumulator));
}

template <const Folds& (*Table)() noexcept, const Typing& Types>
Array folded_directly(const Line& line) {
  const Tag tag = line.tag;
  const bool keeps_type = Types.result(tag) == tag && Types.accumulator(tag, tag) == tag;
  return keeps_type ? fold_directly(Table(), line) : Array();
}

template <bool Greatest>
Array extremes(const Request& request) {
  // The first true, or the first false, settles it.
  if (tag_of(request.reduction.nested().values) == LAM_TAG_BOOL) {
    return truths(request.reduction, Greatest);
  }
  return Greatest ? folded<max_folds>(request) : folded<min_folds>(request);
}

template <bool Greatest>
Array extreme_directly(const Line& line) {
  if (line.tag == LAM_TAG_BOOL) return truth_directly(line, Greatest);
  return Greatest ? folded_directly<max_folds, kExtreme>(line)
                  : folded_directly<min_folds, kExtreme>(line);
}

template <bool Greatest>
Array positions(const Request& request) {
  return extreme_positions(request.reduction, request.accumulator, Greatest);
}

template <bool Decisive>
Array truth(const Request& request) {
  return truths(request.reduction, Decisive);
}

double read_real(const Call& call, std::string_view name) {
  const lam_value value =
      call.value(name).kind == LAM_VALUE_ARRAY ? host_value(call.array(name)) : call.value(name);
  if (value.kind == LAM_VALUE_NONE || value.kind == LAM_VALUE_COMPLEX) {
    fail(LAM_ERROR_TYPE, "argument '{}' must be a real number, not {}", name, describe(value));
  }
  return *data_of<const double>(host_array(value, LAM_TAG_FLOAT64));
}

Array variance(const Request& request) {
  const double correction = read_real(request.call, "correction");
  const double ddof = read_real(request.call, "ddof");
  if (correction != 0 && ddof != 0) {
    fail(LAM_ERROR_VALUE, "'ddof' is another name for 'correction'; give only one of them");
  }
  return variances(request.reduction, request.accumulator, correction + ddof);
}

Array deviation(const Request& request) {
  const Array values = variance(request);
  return apply("sqrt", {values}, values);
}

Array present_counts(const Request& request) {
  const Ints shape = request.reduction.partial_shape();
  return convert(request.reduction.counts().broadcast(std::span(shape)), LAM_TAG_INT64);
}

struct Statistic {
  const char* name;
  const char* description;
  const Typing& typing;
  Array (*partials)(const Request&);
  /// What becomes of a result without elements. The last two are missing where the type allows.
  enum { kHasValue, kIsNan, kIsError } if_empty = kHasValue;
  std::optional<Value> identity{};
  /// The short way for all the elements of a line, if there is one.
  Array (*directly)(const Line&) = nullptr;

  bool takes_any_type() const { return partials == present_counts; }
};

constexpr Statistic kStatistics[] = {
    {"sum", "The sum of the elements along some axes; 0 if there are none.", kSum,
     folded<sum_folds>, Statistic::kHasValue, 0, folded_directly<sum_folds, kSum>},
    {"prod", "The product of the elements along some axes; 1 if there are none.", kProduct,
     [](const Request& request) { return products(request.reduction, request.accumulator); },
     Statistic::kHasValue, 1, product_directly},
    {"mean", "The arithmetic mean of the elements along some axes.", kAverage,
     [](const Request& request) { return means(request.reduction, request.accumulator); },
     Statistic::kIsNan},
    {"var", "The variance along some axes, with the count less correction as the divisor.", kSpread,
     variance, Statistic::kIsNan},
    {"std", "The standard deviation along some axes: the square root of var.", kSpread, deviation,
     Statistic::kIsNan},
    {"min",
     "The least element along some axes; NaN if there is one.",
     kExtreme,
     extremes<false>,
     Statistic::kIsError,
     {},
     extreme_directly<false>},
    {"max",
     "The greatest element along some axes; NaN if there is one.",
     kExtreme,
     extremes<true>,
     Statistic::kIsError,
     {},
     extreme_directly<true>},
    {"argmin",
     "The position of the first least element along some axes, or of the first NaN.",
     kPosition,
     positions<false>,
     Statistic::kIsError,
     {},
     [](const Line& line) { return find_extreme_directly(line, false); }},
    {"argmax",
     "The position of the first greatest element along some axes, or of the first NaN.",
     kPosition,
     positions<true>,
     Statistic::kIsError,
     {},
     [](const Line& line) { return find_extreme_directly(line, true); }},
    {"any", "Whether any element along some axes is true; false if there are none.", kTruth,
     truth<true>, Statistic::kHasValue, false,
     [](const Line& line) { return truth_directly(line, true); }},
    {"all", "Whether every element along some axes is true; true if there are none.", kTruth,
     truth<false>, Statistic::kHasValue, true,
     [](const Line& line) { return truth_directly(line, false); }},
    {"count_nonzero",
     "How many elements along some axes are not zero.",
     kCount,
     [](const Request& request) { return nonzero_counts(request.reduction); },
     Statistic::kHasValue,
     {},
     count_nonzero_directly},
    {"count", "How many elements along some axes are present, whatever their type.", kCount,
     present_counts},
};

std::vector<std::string> signatures_of(const Statistic& statistic) {
  if (statistic.takes_any_type()) return {"... * N * ?T -> ... * int64"};
  std::vector<std::string> signatures;
  for (const Tag tag : kPromotionOrder) {
    const Tag result = statistic.typing.result(tag);
    if (statistic.typing.accumulator(tag, result) == 0) continue;
    signatures.push_back(fmt::format("... * N * {} -> ... * {}", name_of(tag), name_of(result)));
  }
  return signatures;
}

std::vector<Parameter> parameters_of(const Statistic& statistic) {
  std::vector<Parameter> parameters = reduction_parameters();
  if (&statistic.typing == &kTruth) {
    std::erase_if(parameters,
                  [](const Parameter& other) { return other.name == std::string_view("dtype"); });
  } else if (&statistic.typing == &kSpread) {
    constexpr uint32_t kAccepts = kAcceptsNumber | kAcceptsArray;
    parameters.insert(parameters.begin() + 2,
                      {keyword("correction", kAccepts) = 0, keyword("ddof", kAccepts) = 0});
  }
  return parameters;
}

/// Bools of no meaning that are missing where the elements are.
Array stand_in(const Array& x) {
  if (tag_of(x) == LAM_TAG_CATEGORICAL) {  // whose level NA is missing too
    const Array present = apply("logical_not", {call("is_missing", {x})});
    return call("mask", {present, present});
  }
  return map_values(x, [](const Array& values) {
    const Array blank = Array::empty(Type::primitive(LAM_TAG_BOOL)).broadcast(values.shape());
    return has_optional_dtype(values) ? with_validity(blank, validity(values)) : blank;
  });
}

void reduce(const Statistic& statistic, Call& call, Computed* computed = nullptr) {
  const Typing& typing = statistic.typing;
  Array x = call.array("x");
  if (statistic.takes_any_type() && !is_number(tag_of(x))) x = stand_in(x);
  const Tag given = tag_of(x);
  const Tag dtype = &typing == &kTruth ? 0 : read_number_tag(call);
  const Tag result = !is_number(given) ? 0 : dtype != 0 ? dtype : typing.result(given);
  const Tag accumulator = result != 0 ? typing.accumulator(given, result) : 0;
  if (accumulator == 0) fail_without_kernel(call, x, dtype);
  const AxisSet axes = read_axes(call, "axis", x.ndim());
  if (typing.narrows) x = narrowed(x, result, accumulator);
  if (computed != nullptr) {
    Source& source = computed->source;
    source.lane = source.program.convert(source.lane, number_type(tag_of(x)));
  }

  const bool skip_missing = call.flag("skip_missing");
  Reduction reduction = computed != nullptr ? Reduction(*computed, axes, skip_missing)
                                            : Reduction(x, axes, skip_missing);
  if (statistic.if_empty == Statistic::kIsError) require_elements(reduction, x);
  Array values = statistic.partials({call, reduction, accumulator});
  if (!typing.counts) values = convert(values, result);
  std::optional<bool> decisive;
  if (&typing == &kTruth) decisive = statistic.identity->integer == 0;
  values = reduction.finish(std::move(values), statistic.if_empty != Statistic::kHasValue,
                            call.flag("keepdims"), decisive);
  if (tag_of(values) != result) {
    values = run_kernel(conversion_kernel(tag_of(values), result, true), {values});
  }
  call.give(deliver(std::move(values), call.array("out")));
}

Array reduce_directly(const Statistic& statistic, std::span<const lam_value> arguments) {
  Line line;
  const bool serves = statistic.directly != nullptr && line.take(lone_array(arguments));
  return serves && !line.is_optional ? statistic.directly(line) : Array();
}

}  // namespace

bool takes_computed(const lam_function& function) {
  return std::any_of(std::begin(kStatistics), std::end(kStatistics),
                     [&](const Statistic& statistic) { return function.name == statistic.name; });
}

void reduce_computed(Call& call, Computed elements) {
  for (const Statistic& statistic : kStatistics) {
    if (call.function().name == statistic.name) return reduce(statistic, call, &elements);
  }
  fail(LAM_ERROR_INTERNAL, "it cannot be fused");
}

void add_statistics(Table& table) {
  for (const Statistic& statistic : kStatistics) {
    table.add({.name = statistic.name,
               .family = "reductions",
               .description = statistic.description,
               .parameters = parameters_of(statistic),
               .body = [&statistic](Call& call) { reduce(statistic, call); },
               .kernels = signatures_of(statistic),
               .flags = LAM_FUNCTION_REDUCTION,
               .identity = statistic.identity,
               .on_devices = true,
               .keeps_rows_apart = true,
               .directly = [&statistic](auto given) { return reduce_directly(statistic, given); }});
  }
}

}  // namespace lamina

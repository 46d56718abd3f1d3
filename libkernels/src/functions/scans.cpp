// Running sums and products, and differences.
#include "engine/host.hpp"
#include "engine/output.hpp"
#include "lamina/support/guard.hpp"
#include "reduce/partials.hpp"
#include "registry/builtins.hpp"
#include "scan/differences.hpp"
#include "scan/direct.hpp"
#include "scan/running.hpp"

namespace lamina {
namespace {

struct Scan {
  const char* name;
  const char* description;
  Accumulation accumulation;
  /// NumPy's older form, which has no `include_initial` and flattens if there is no axis.
  bool flattens;
};

constexpr Scan kScans[] = {
    {"cumulative_sum", "The sum of the elements up to each one along an axis.", Accumulation::kSum,
     false},
    {"cumulative_prod", "The product of the elements up to each one along an axis.",
     Accumulation::kProduct, false},
    {"cumsum", "Like cumulative_sum; without an axis, over all elements as one list.",
     Accumulation::kSum, true},
    {"cumprod", "Like cumulative_prod; without an axis, over all elements as one list.",
     Accumulation::kProduct, true},
};

void accumulate(const Scan& scan, Call& call) {
  Array x = call.array("x");
  const Tag dtype = read_number_tag(call);
  if (!is_number(tag_of(x))) fail_without_kernel(call, x, dtype);
  if (x.ndim() == 0) x = x.reshape({1});
  std::optional<int32_t> axis;
  if (!call.is_none("axis")) {
    axis = normalize_axis(call.integer("axis"), x.ndim());
  } else if (!scan.flattens && x.ndim() > 1) {
    fail(LAM_ERROR_VALUE, "an array of shape {} needs an axis", describe_shape(x.shape()));
  }
  const Tag result = dtype != 0 ? dtype : widest_integer(tag_of(x));
  const bool initial = !scan.flattens && call.flag("include_initial");
  const Array out = call.array("out");
  // An empty array can have more rows than there is time to visit.
  if (axis && !initial && x.strides().data() != nullptr && element_count(x.shape()) == 0) {
    const lam_type* const type = number_type(result, has_optional_dtype(x));
    return call.give(deliver(new_array(type, x.shape(), processor_of(x)), out));
  }
  Array values = running_values(scan.accumulation, narrowed(x, result, widest(result)), axis,
                                result, initial, out);
  call.give(values.get() == out.get() ? out : deliver(std::move(values), out));
}

Array accumulate_directly(const Scan& scan, std::span<const lam_value> arguments) {
  const Line line = Line::of(lone_array(arguments));
  if (!line || (!scan.flattens && line.shape.size() > 1)) return {};
  return running_values_directly(scan.accumulation, line);
}

/// What `prepend` or `append` adds to x, or null.
Array read_edge(const Call& call, std::string_view name, const Array& x, int32_t axis) {
  const lam_value& value = call.value(name);
  if (value.kind == LAM_VALUE_NONE) return {};
  const Array edge = value.kind == LAM_VALUE_ARRAY
                         ? call.array(name)
                         : host_array(value, promote_weak(tag_of(x), default_tag(value)));
  return edge.ndim() == 0 ? as_edge(within_reach(edge, processor_of(x)), x, axis, name == "append")
                          : edge;
}

void diff(Call& call) {
  const Array x = call.array("x");
  if (!is_number(tag_of(x))) fail_without_kernel(call, x, 0);
  const int32_t axis = normalize_axis(call.integer("axis"), x.ndim());
  int64_t order = call.integer("n");
  if (order < 0) fail(LAM_ERROR_VALUE, "n must not be negative, but is {}", order);

  const Array out = call.array("out");
  if (order == 0) return call.give(deliver(plain(x.copy()), out));

  std::vector<Array> parts{read_edge(call, "prepend", x, axis), x,
                           read_edge(call, "append", x, axis)};
  std::erase_if(parts, [](const Array& part) { return !part; });
  call.give(differences(parts, order, axis, out));
}

std::vector<std::string> signatures(const char* extent, Tag (*result)(Tag)) {
  std::vector<std::string> all;
  for (const Tag tag : kPromotionOrder) {
    all.push_back(
        fmt::format("... * N * {} -> ... * {} * {}", name_of(tag), extent, name_of(result(tag))));
  }
  return all;
}

}  // namespace

void add_scans(Table& table) {
  for (const Scan& scan : kScans) {
    std::vector<Parameter> parameters{positional("x", kAcceptsArray | kAcceptsNumber),
                                      parameter("axis", kAcceptsInt) = Value(),
                                      parameter("dtype", kAcceptsType) = Value()};
    if (!scan.flattens) parameters.push_back(keyword("include_initial", kAcceptsFlag) = false);
    parameters.push_back(out_parameter());
    table.add({.name = scan.name,
               .family = "scans",
               .description = scan.description,
               .parameters = std::move(parameters),
               .body = [&scan](Call& call) { accumulate(scan, call); },
               .kernels = signatures("N", widest_integer),
               .on_devices = true,
               .keeps_rows_apart = true,
               .directly = [&scan](auto given) { return accumulate_directly(scan, given); }});
  }
  table.add({.name = "diff",
             .family = "scans",
             .description = "Each item less the one before it along an axis, n times over.",
             .parameters = {positional("x", kAcceptsArray), parameter("n", kAcceptsInt) = 1,
                            parameter("axis", kAcceptsInt) = -1,
                            parameter("prepend", kAcceptsOperand) = Value(),
                            parameter("append", kAcceptsOperand) = Value(), out_parameter()},
             .body = diff,
             .kernels = signatures("M", [](Tag tag) { return tag; }),
             .on_devices = true});
}

}  // namespace lamina

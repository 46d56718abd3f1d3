// Copies, and conversions between types.
#include "engine/apply.hpp"
#include "engine/arrays.hpp"
#include "engine/line.hpp"
#include "engine/nested.hpp"
#include "engine/output.hpp"
#include "lamina/support/guard.hpp"
#include "registry/builtins.hpp"

namespace lamina {
namespace {

Array convert_to(const Array& x, const Type& dtype, bool checked) {
  if (!is_number(tag_of(x)) || !is_number(dtype.tag())) return x.copy(dtype);
  Array result = checked ? run_kernel(conversion_kernel(tag_of(x), dtype.tag(), true), {x})
                         : converted_copy(x, dtype.tag());
  const bool is_usual = dtype.with_optional(false).get() == number_type(dtype.tag());
  if (is_usual && (!dtype.optional() || has_optional_dtype(x))) return result;
  return result.copy(dtype);  // adds the `?` or the byte order
}

void astype(Call& call) {
  const Array x = call.array("x");
  Type dtype = read_dtype(call);
  if (!call.flag("copy") && x.dtype() == (has_optional_dtype(x) ? dtype.with_optional() : dtype)) {
    return call.give(deliver(x, call.array("out")));
  }
  call.give(deliver(convert_to(x, dtype, call.flag("checked")), call.array("out")));
}

Array astype_directly(std::span<const lam_value> arguments) {
  const lam_array* const x = arguments.size() == 2 ? lone_array(arguments.first(1)) : nullptr;
  if (!Line::of(x)) return {};
  const lam_value& wanted = arguments[1];
  if (wanted.data == nullptr || (wanted.kind != LAM_VALUE_TEXT && wanted.kind != LAM_VALUE_TYPE))
    return {};
  const Type dtype =
      wanted.kind == LAM_VALUE_TEXT
          ? Type(std::string_view(static_cast<const char*>(wanted.data), wanted.size))
          : Type::borrow(static_cast<const lam_type*>(wanted.data));
  const Tag tag = dtype.tag();
  const bool is_usual = is_number(tag) && dtype.get() == number_type(tag);
  return is_usual ? converted_copy(Array::borrow(x), tag) : Array();
}

void copy(Call& call) {
  const Array x = call.array("x");
  const std::string_view order = call.text("order");
  if (order != "C" && order != "F") {
    fail(LAM_ERROR_VALUE, "order must be 'C' or 'F', not {}", describe(call.value("order")));
  }
  if (const Array out = call.array("out")) {
    const Tag tag = tag_of(x);
    return call.give(is_number(tag) ? run_kernel(conversion_kernel(tag, tag), {x}, out)
                                    : deliver(x, out, true));
  }
  auto options = default_options<lam_copy_options>();
  options.order = order == "F" ? LAM_ORDER_F : LAM_ORDER_C;
  call.give(x.copy(&options));
}

}  // namespace

void add_conversions(Table& table) {
  constexpr uint32_t kAcceptsValue = kAcceptsArray | kAcceptsNumber;
  table.add({.name = "astype",
             .family = "conversion",
             .description =
                 "The elements in another type; if checked, one that does not fit is an error.",
             .parameters = {positional("x", kAcceptsValue), parameter("dtype", kAcceptsType),
                            keyword("copy", kAcceptsFlag) = true,
                            keyword("checked", kAcceptsFlag) = false, out_parameter()},
             .body = astype,
             .kernels = {"... * T -> ... * U"},
             .on_devices = true,
             .keeps_rows_apart = true,
             .directly = astype_directly});
  table.add({.name = "copy",
             .family = "conversion",
             .description = "A compact copy that shares no values with x.",
             .parameters = {positional("x", kAcceptsValue), parameter("order", kAcceptsText) = "C",
                            out_parameter()},
             .body = copy,
             .kernels = {"... * T -> ... * T"},
             .on_devices = true});
}

}  // namespace lamina

// Functions that make arrays from shapes and numbers.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/apply.hpp"
#include "engine/arrays.hpp"
#include "engine/host.hpp"
#include "engine/nested.hpp"
#include "engine/output.hpp"
#include "engine/plan.hpp"
#include "engine/tiles.hpp"
#include "functions/generate.hpp"
#include "lamina/support/checked.hpp"
#include "registry/builtins.hpp"

namespace lamina {
namespace {

Type dtype_or(const Call& call, Tag usual) {
  Type dtype = read_dtype(call);
  return dtype ? dtype : Type::primitive(usual);
}

Array blank(const Ints& shape, const Type& dtype, Device device) {
  return blank_array(dtype, std::span(shape), device);
}

/// The short way to fill a new array with a host number. It declines unless that is plain numbers
/// which the caches hold.
bool fill_directly(const Array& result, const lam_value& value) {
  const Tag tag = tag_of(result);
  const int64_t count = element_count(result.shape());
  const int64_t size = size_of(tag);
  if (lam_array_dtype(result.get()) != number_type(tag) || processor_of(result) || count == 0 ||
      exceeds_caches(count * size))
    return false;
  Scalar number = host_scalar(value, tag);
  auto* const to = data_of<std::byte>(result);
  share_range(count, kTile, estimate_nanoseconds(count, size, 0), [&](int64_t start, int64_t end) {
    tile_loops().copy(size, {to + start * size, 0, size}, {number.bytes, 0, 0}, 1, end - start);
  });
  return true;
}

Array filled(const Ints& shape, const Type& dtype, Device device, const lam_value& value) {
  const Tag tag = dtype.tag();
  if (value.kind == LAM_VALUE_NONE) return blank(shape, dtype.with_optional(), device);
  if (value.kind != LAM_VALUE_ARRAY && is_number(tag)) {
    Array result = new_array(dtype.get(), std::span(shape), device);
    if (fill_directly(result, value)) return result;
    return run_kernel(conversion_kernel(tag, tag), {host_array(value, tag)}, result);
  }
  Array result = blank(shape, dtype, device);
  result.assign(value.kind == LAM_VALUE_ARRAY ? Array::borrow(array_of(value))
                                              : host_array(value, default_tag(value)));
  return result;
}

Array all_present(const Array& array) {
  const int64_t bytes = ceil_div(element_count(array.shape()), 64) * 8;
  Block bitmap = Block::allocate(bytes);
  if (bytes > 0) std::memset(bitmap.data(), 0xFF, bytes);
  return with_validity(array, {std::move(bitmap), 0});
}

Array zeroed(const Ints& shape, const Type& dtype, Device device) {
  const Array zeros = blank(shape, dtype.with_optional(false), device);
  // A new array's optional elements would be missing.
  return dtype.optional() ? all_present(zeros) : zeros;
}

/// The dtype that is asked for, or else that of `out`, or else none.
Type wanted_dtype(const Call& call) {
  const Type dtype = read_dtype(call);
  const Array out = call.array("out");
  return !dtype && out ? out.dtype() : dtype;
}

Type wanted_or_float64(const Call& call) {
  const Type dtype = wanted_dtype(call);
  return dtype ? dtype : Type::primitive(LAM_TAG_FLOAT64);
}

void zeros(Call& call) {
  call.give(deliver(zeroed(call.ints("shape"), wanted_or_float64(call), read_device(call)),
                    call.array("out")));
}

void empty(Call& call) {
  call.give(blank(call.ints("shape"), dtype_or(call, LAM_TAG_FLOAT64), read_device(call)));
}

void ones(Call& call) {
  call.give(
      deliver(filled(call.ints("shape"), wanted_or_float64(call), read_device(call), Value(1)),
              call.array("out")));
}

void full(Call& call) {
  const lam_value& value = call.value("fill_value");
  Type dtype = wanted_dtype(call);
  if (!dtype && value.kind == LAM_VALUE_ARRAY) dtype = call.array("fill_value").dtype();
  if (!dtype) {
    dtype = Type::primitive(value.kind == LAM_VALUE_NONE ? LAM_TAG_FLOAT64 : default_tag(value));
  }
  call.give(
      deliver(filled(call.ints("shape"), dtype, read_device(call), value), call.array("out")));
}

using Maker = std::function<Array(const Ints& shape, const Type& dtype, Device device)>;

/// Whether there are lists inside an element, whose lengths only an array knows.
bool holds_lists(const Type& type) {
  if (type.tag() == LAM_TAG_VAR_DIM || type.tag() == LAM_TAG_ARRAY_DIM) return true;
  for (int64_t i = 0; i < type.child_count(); ++i) {
    if (holds_lists(type.child(i))) return true;
  }
  return false;
}

/// A new array with the dimensions and lists of `model`, and its dtype unless one is given.
Array like(const Array& model, const Type& dtype, Device device, const Maker& make) {
  return map_values(model, [&](const Array& values) {
    const Type own = values.dtype();
    const Tag tag = own.tag();
    const bool is_struct = tag == LAM_TAG_RECORD || tag == LAM_TAG_TUPLE;
    const bool is_wrapper = tag == LAM_TAG_TYPEDEF || tag == LAM_TAG_CONSTRUCTOR;
    if (dtype || !(is_struct || is_wrapper) || !holds_lists(own)) {
      return make(Ints(values.shape()), dtype ? dtype : own, device);
    }
    // A copy drops the lists that lie under missing values.
    const Array present = own.optional() ? without_validity(values.copy()) : values;
    std::vector<Column> fields;
    for (int64_t i = 0; is_struct && i < own.child_count(); ++i) {
      fields.push_back(
          {std::string(own.child_name(i)), like(present[Key::field(i)], {}, device, make)});
    }
    const auto combine = tag == LAM_TAG_RECORD ? record_of : tuple_of;
    const Array made =
        is_struct ? combine(values.shape(), std::span<const Column>(fields))
                  : from_content(like(content(present), {}, device, make), present.dtype());
    return own.optional() ? all_present(made) : made;
  });
}

Maker filling(const lam_value& value) {
  return [value](const Ints& shape, const Type& dtype, Device device) {
    return filled(shape, dtype, device, value);
  };
}

void make_like(Call& call, const Maker& make) {
  call.give(like(call.array("x"), read_dtype(call), read_device(call), make));
}

void full_like(Call& call) {
  const lam_value& value = call.value("fill_value");
  const Array model = call.array("x");
  if (value.kind == LAM_VALUE_ARRAY && lam_array_ndim(array_of(value)) > 0) {
    const Array result = like(model, read_dtype(call), read_device(call), blank);
    result.assign(call.array("fill_value"));
    return call.give(result);
  }
  make_like(call, filling(value));
}

/// `count` elements `at(i)`, of the type `tag`, converted to `dtype`, which must hold both ends.
template <class T>
Generator sequence(int64_t count, Tag tag, const Type& dtype, const auto& at,
                   MakerFormula formula) {
  if (count > 0 && !(is_float(tag) && is_integer(dtype.tag()))) {
    for (const T end : {at(0), at(count - 1)}) host_scalar(Value(end), dtype.tag());
  }
  const auto make = [at](int64_t start, int64_t length, void* tile) {
    const auto element = at;  // a copy, which no store can change
#pragma GCC unroll 4
    for (int64_t i = 0; i < length; ++i) static_cast<T*>(tile)[i] = element(start + i);
  };
  return {{count}, dtype, tag, 0.3F, make, std::move(formula)};
}

__extension__ using Wide = __int128;

Wide wide(const lam_value& value) {
  if (value.kind == LAM_VALUE_BIG_INT) host_scalar(value, LAM_TAG_INT64);
  if (value.kind == LAM_VALUE_BOOL) return value.integer != 0 ? 1 : 0;
  return value.kind == LAM_VALUE_UINT ? Wide{static_cast<uint64_t>(value.integer)} : value.integer;
}

Generator integer_range(const lam_value (&bounds)[3], const Type& dtype) {
  const Wide start = wide(bounds[0]);
  const Wide step = wide(bounds[2]);
  if (step == 0) fail(LAM_ERROR_VALUE, "step is zero");
  const Wide count =
      std::max<Wide>((wide(bounds[1]) - start + step - (step > 0 ? 1 : -1)) / step, 0);
  if (count > INT64_MAX) fail_size();
  const auto at = [first = static_cast<uint64_t>(start), by = static_cast<uint64_t>(step)](
                      int64_t i) { return first + static_cast<uint64_t>(i) * by; };
  const MakerFormula formula{
      "T formula(uint64_t i, uint64_t first, uint64_t by) { return first + i * by; }",
      {static_cast<uint64_t>(start), static_cast<uint64_t>(step)}};
  const Wide last = start + (count - 1) * step;
  if (count == 0 || std::max(start, last) <= INT64_MAX) {
    return sequence<int64_t>(
        static_cast<int64_t>(count), LAM_TAG_INT64, dtype,
        [=](int64_t i) { return static_cast<int64_t>(at(i)); }, formula);
  }
  if (std::min(start, last) < 0) {
    fail_with_code(LAM_CODE_OVERFLOW, "no integer type holds both ends of the range");
  }
  return sequence<uint64_t>(static_cast<int64_t>(count), LAM_TAG_UINT64, dtype, at, formula);
}

Generator float_range(const lam_value (&bounds)[3], const Type& dtype) {
  const auto real = [](const lam_value& value) {
    double number = 0;
    std::memcpy(&number, host_scalar(value, LAM_TAG_FLOAT64).bytes, sizeof number);
    return number;
  };
  const double start = real(bounds[0]);
  const double step = real(bounds[2]);
  if (step == 0) fail(LAM_ERROR_VALUE, "step is zero");
  // Large integers may differ although they round to the same float.
  const bool has_whole_ends = std::all_of(bounds, bounds + 2, [](const lam_value& end) {
    return end.kind == LAM_VALUE_INT || end.kind == LAM_VALUE_UINT;
  });
  const double span = has_whole_ends ? static_cast<double>(wide(bounds[1]) - wide(bounds[0]))
                                     : real(bounds[1]) - start;
  if (!std::isfinite(span) || std::isnan(step)) fail(LAM_ERROR_VALUE, "the range is not finite");
  // A quotient that underflows still means one element.
  const bool is_empty = span == 0 || (span > 0) != (step > 0);
  const double count = is_empty ? 0 : std::max(std::ceil(span / step), 1.0);
  if (count >= 0x1p63) fail_size();
  const auto at = [=](int64_t i) { return i == 0 ? start : start + static_cast<double>(i) * step; };
  if (count > 0 && is_integer(dtype.tag())) {
    for (const double end : {start, at(static_cast<int64_t>(count) - 1)}) {
      host_scalar(Value(std::trunc(end)), dtype.tag());
    }
  }
  return sequence<double>(
      static_cast<int64_t>(count), LAM_TAG_FLOAT64, dtype, at,
      {"T formula(int64_t i, T start, T step) { return i == 0 ? start : start + i * step; }",
       {start, step}});
}

}  // namespace

Generator arange_generator(const Call& call) {
  lam_value bounds[3] = {read_number(call, "start"), read_number(call, "stop"),
                         read_number(call, "step")};
  if (bounds[1].kind == LAM_VALUE_NONE) bounds[1] = std::exchange(bounds[0], Value(0));
  Sort sort = Sort::kIntegral;
  for (const lam_value& bound : bounds) sort = std::max(sort, sort_of(default_tag(bound)));
  if (sort == Sort::kComplexFloating)
    fail(LAM_ERROR_TYPE, "a range of complex numbers has no order");
  read_number_tag(call);
  Generator range = sort == Sort::kFloating ? float_range(bounds, dtype_or(call, LAM_TAG_FLOAT64))
                                            : integer_range(bounds, dtype_or(call, LAM_TAG_INT64));
  range.device = read_device(call);
  return range;
}

void add_creation(Table& table) {
  const Parameter shape = parameter("shape", kAcceptsInts);
  const Parameter dtype = parameter("dtype", kAcceptsType) = Value();
  const Parameter device = device_parameter();
  constexpr uint32_t kAcceptsBound = kAcceptsNumber | kAcceptsArray;
  table.add({.name = "zeros",
             .family = "creation",
             .description = "An array of zeros, float64 unless dtype is given.",
             .parameters = {shape, dtype, device, out_parameter()},
             .body = zeros,
             .on_devices = true});
  table.add({.name = "ones",
             .family = "creation",
             .description = "An array of ones, float64 unless dtype is given.",
             .parameters = {shape, dtype, device, out_parameter()},
             .body = ones,
             .on_devices = true});
  table.add({.name = "full",
             .family = "creation",
             .description = "An array with fill_value in every place.",
             .parameters = {shape, parameter("fill_value", kAcceptsOperand), dtype, device,
                            out_parameter()},
             .body = full,
             .on_devices = true});
  table.add(
      {.name = "arange",
       .family = "creation",
       .description = "Evenly spaced numbers from start up to stop, or from 0 up to start.",
       .parameters = {parameter("start", kAcceptsBound), parameter("stop", kAcceptsBound) = Value(),
                      parameter("step", kAcceptsBound) = 1, dtype, device, out_parameter()},
       .body = [](Call& call) { call.give(generate(arange_generator(call), call.array("out"))); },
       .on_devices = true});
  table.add({.name = "empty",
             .family = "creation",
             .description = "An array to be filled in: numbers are zero, optional places missing.",
             .parameters = {shape, dtype, device},
             .body = empty,
             .on_devices = true});
  const Parameter x = positional("x", kAcceptsArray);
  table.add({.name = "zeros_like",
             .family = "creation",
             .description = "Zeros with the dimensions and row lengths of x.",
             .parameters = {x, dtype, device},
             .body = [](Call& call) { make_like(call, zeroed); },
             .on_devices = true});
  table.add({.name = "ones_like",
             .family = "creation",
             .description = "Ones with the dimensions and row lengths of x.",
             .parameters = {x, dtype, device},
             .body = [](Call& call) { make_like(call, filling(Value(1))); },
             .on_devices = true});
  table.add({.name = "full_like",
             .family = "creation",
             .description = "fill_value with the dimensions and row lengths of x.",
             .parameters = {x, parameter("fill_value", kAcceptsOperand), dtype, device},
             .body = full_like,
             .on_devices = true});
  table.add({.name = "empty_like",
             .family = "creation",
             .description = "An array to be filled in, with the dimensions and row lengths of x.",
             .parameters = {x, dtype, device},
             .body = [](Call& call) { make_like(call, blank); },
             .on_devices = true});
}

}  // namespace lamina

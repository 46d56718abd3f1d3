// Functions that make arrays from shapes and numbers.
#include <algorithm>
#include <cmath>

#include "engine/apply.hpp"
#include "engine/arrays.hpp"
#include "engine/host.hpp"
#include "engine/plan.hpp"
#include "lamina/parallel.hpp"
#include "lamina/strided.h"
#include "lamina/support/checked.hpp"
#include "registry/builtins.hpp"

namespace lamina {
namespace {

Type dtype_or(const Call& call, Tag usual) {
  Type dtype = read_dtype(call);
  return dtype ? dtype : Type::primitive(usual);
}

Array filled(const Ints& shape, const Type& dtype, const lam_value& value) {
  const Tag tag = dtype.tag();
  if (value.kind == LAM_VALUE_NONE) {
    return Array::empty(dtype.with_optional(), std::span<const int64_t>(shape));
  }
  if (value.kind != LAM_VALUE_ARRAY && is_number(tag)) {
    const Array number = host_array(value, tag);
    return run_kernel(conversion_kernel(tag, tag), {number},
                      new_array(dtype.get(), std::span<const int64_t>(shape)));
  }
  Array result = Array::empty(dtype, std::span<const int64_t>(shape));
  result.assign(value.kind == LAM_VALUE_ARRAY ? Array::borrow(array_of(value))
                                              : host_array(value, default_tag(value)));
  return result;
}

void zeros(Call& call) {
  const Type dtype = dtype_or(call, LAM_TAG_FLOAT64);
  const Ints shape = call.ints("shape");
  // A new array's optional numbers are missing.
  call.give(is_number(dtype.tag()) && dtype.optional()
                ? filled(shape, dtype, Value(0))
                : Array::empty(dtype, std::span<const int64_t>(shape)));
}

void ones(Call& call) {
  call.give(filled(call.ints("shape"), dtype_or(call, LAM_TAG_FLOAT64), Value(1)));
}

void full(Call& call) {
  const lam_value& value = call.value("fill_value");
  Type dtype = read_dtype(call);
  if (!dtype && value.kind == LAM_VALUE_ARRAY) dtype = call.array("fill_value").dtype();
  if (!dtype) {
    dtype = Type::primitive(value.kind == LAM_VALUE_NONE ? LAM_TAG_FLOAT64 : default_tag(value));
  }
  call.give(filled(call.ints("shape"), dtype, value));
}

/// `count` elements `at(i)`, of the type `tag`, converted to `dtype`, which must hold both ends.
template <class T>
Array sequence(int64_t count, Tag tag, const Type& dtype, const auto& at) {
  if (count > 0 && !(is_float(tag) && is_integer(dtype.tag()))) {
    for (const T end : {at(0), at(count - 1)}) host_scalar(Value(end), dtype.tag());
  }
  const Array result = new_array(dtype.with_optional(false).get(), {count});
  const int64_t size = size_of(dtype.tag());
  constexpr int64_t kShare = 32 * kTile;
  parallel_for(ceil_div(count, kShare), estimate_nanoseconds(count, size, 0.3F), [&](int64_t task) {
    const int64_t end = std::min(count, (task + 1) * kShare);
    for (int64_t start = task * kShare; start < end; start += kTile) {
      T tile[kTile];
      const int64_t step = std::min(kTile, end - start);
      for (int64_t i = 0; i < step; ++i) tile[i] = at(start + i);
      lam_convert(dtype.get(), data_of<std::byte>(result) + start * size, size, number_type(tag),
                  tile, sizeof(T), step);
    }
  });
  return dtype.optional() ? result.copy(dtype) : result;
}

Array integer_range(const lam_value (&bounds)[3], const Type& dtype) {
  __extension__ using Wide = __int128;
  const auto wide = [](const lam_value& value) -> Wide {
    if (value.kind == LAM_VALUE_BIG_INT) host_scalar(value, LAM_TAG_INT64);
    if (value.kind == LAM_VALUE_BOOL) return value.integer != 0 ? 1 : 0;
    return value.kind == LAM_VALUE_UINT ? Wide{static_cast<uint64_t>(value.integer)}
                                        : value.integer;
  };
  const Wide start = wide(bounds[0]);
  const Wide step = wide(bounds[2]);
  if (step == 0) fail(LAM_ERROR_VALUE, "step is zero");
  const Wide count =
      std::max<Wide>((wide(bounds[1]) - start + step - (step > 0 ? 1 : -1)) / step, 0);
  if (count > INT64_MAX) fail_size();
  const auto at = [first = static_cast<uint64_t>(start), by = static_cast<uint64_t>(step)](
                      int64_t i) { return first + static_cast<uint64_t>(i) * by; };
  const Wide last = start + (count - 1) * step;
  if (count == 0 || std::max(start, last) <= INT64_MAX) {
    return sequence<int64_t>(static_cast<int64_t>(count), LAM_TAG_INT64, dtype,
                             [=](int64_t i) { return static_cast<int64_t>(at(i)); });
  }
  if (std::min(start, last) < 0) {
    fail_with_code(LAM_CODE_OVERFLOW, "no integer type holds both ends of the range");
  }
  return sequence<uint64_t>(static_cast<int64_t>(count), LAM_TAG_UINT64, dtype, at);
}

Array float_range(const lam_value (&bounds)[3], const Type& dtype) {
  const auto real = [](const lam_value& value) {
    double number = 0;
    std::memcpy(&number, host_scalar(value, LAM_TAG_FLOAT64).bytes, sizeof number);
    return number;
  };
  const double start = real(bounds[0]);
  const double step = real(bounds[2]);
  if (step == 0) fail(LAM_ERROR_VALUE, "step is zero");
  const double span = real(bounds[1]) - start;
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
  return sequence<double>(static_cast<int64_t>(count), LAM_TAG_FLOAT64, dtype, at);
}

void arange(Call& call) {
  const auto number = [&](const char* name) {
    if (call.value(name).kind != LAM_VALUE_ARRAY) return call.value(name);
    const lam_value value = host_value(call.array(name));
    if (value.kind == LAM_VALUE_NONE) fail(LAM_ERROR_VALUE, "argument '{}' is missing", name);
    return value;
  };
  lam_value bounds[3] = {number("start"), number("stop"), number("step")};
  if (bounds[1].kind == LAM_VALUE_NONE) bounds[1] = std::exchange(bounds[0], Value(0));
  Sort sort = Sort::kIntegral;
  for (const lam_value& bound : bounds) sort = std::max(sort, sort_of(default_tag(bound)));
  if (sort == Sort::kComplexFloating)
    fail(LAM_ERROR_TYPE, "a range of complex numbers has no order");
  read_number_tag(call);
  call.give(sort == Sort::kFloating ? float_range(bounds, dtype_or(call, LAM_TAG_FLOAT64))
                                    : integer_range(bounds, dtype_or(call, LAM_TAG_INT64)));
}

}  // namespace

void add_creation(Table& table) {
  const Parameter shape = parameter("shape", kAcceptsInts);
  const Parameter dtype = parameter("dtype", kAcceptsType) = Value();
  constexpr uint32_t kAcceptsBound = kAcceptsNumber | kAcceptsArray;
  table.add({.name = "zeros",
             .family = "creation",
             .description = "An array of zeros, float64 unless dtype is given.",
             .parameters = {shape, dtype},
             .body = zeros});
  table.add({.name = "ones",
             .family = "creation",
             .description = "An array of ones, float64 unless dtype is given.",
             .parameters = {shape, dtype},
             .body = ones});
  table.add({.name = "full",
             .family = "creation",
             .description = "An array with fill_value in every place.",
             .parameters = {shape, parameter("fill_value", kAcceptsOperand), dtype},
             .body = full});
  table.add(
      {.name = "arange",
       .family = "creation",
       .description = "Evenly spaced numbers from start up to stop, or from 0 up to start.",
       .parameters = {parameter("start", kAcceptsBound), parameter("stop", kAcceptsBound) = Value(),
                      parameter("step", kAcceptsBound) = 1, dtype},
       .body = arange});
}

}  // namespace lamina

#include "registry/call.hpp"

#include <algorithm>
#include <string>

#include "engine/arrays.hpp"
#include "engine/host.hpp"
#include "engine/numbers.hpp"
#include "extend/user_kernel.hpp"
#include "lamina/parts.hpp"
#include "lamina/support/guard.hpp"
#include "registry/list_slabs.hpp"
#include "registry/placement.hpp"
#include "registry/table.hpp"

namespace lamina {
namespace {

constexpr int64_t kKindCount = LAM_VALUE_FUNCTION + 1;
constexpr const char* kKindNames[kKindCount] = {"None",
                                                "an array",
                                                "a bool",
                                                "an integer",
                                                "an integer past int64",
                                                "an integer past int64",
                                                "a float",
                                                "a complex number",
                                                "text",
                                                "a type",
                                                "a list of integers",
                                                "a list of arrays",
                                                "a function"};
constexpr uint32_t kHandleKinds =
    kAcceptsArray | accepting(LAM_VALUE_TYPE) | accepting(LAM_VALUE_FUNCTION);
constexpr uint32_t kListKinds = kAcceptsText | accepting(LAM_VALUE_INTS) | kAcceptsArrays;

std::string describe_accepted(uint32_t accepts) {
  std::vector<std::string_view> names;
  if ((accepts & kAcceptsNumber) == kAcceptsNumber) {
    names.emplace_back("a number");
    accepts &= ~kAcceptsNumber;
  } else if ((accepts & accepting(LAM_VALUE_INT)) != 0) {
    accepts &= ~(kAcceptsArray | accepting(LAM_VALUE_UINT) | accepting(LAM_VALUE_BIG_INT));
  }
  if ((accepts & accepting(LAM_VALUE_TYPE)) != 0) accepts &= ~kAcceptsText;
  for (int64_t kind = 1; kind <= kKindCount; ++kind) {  // None comes last
    if ((accepts & accepting(kind % kKindCount)) != 0) {
      names.emplace_back(kKindNames[kind % kKindCount]);
    }
  }
  std::string text;
  for (size_t i = 0; i < names.size(); ++i) {
    if (i > 0) text += i + 1 < names.size() ? ", " : " or ";
    text += names[i];
  }
  return text;
}

[[gnu::noinline]] void check_fully(const Parameter& parameter, const lam_value& value) {
  if (value.kind < 0 || value.kind >= kKindCount) {
    fail(LAM_ERROR_VALUE, "argument '{}' is of the unknown kind {}", parameter.name, value.kind);
  }
  const uint32_t kind = accepting(value.kind);
  if ((parameter.accepts & kind) == 0) {
    fail(LAM_ERROR_TYPE, "argument '{}' must be {}, not {}", parameter.name,
         describe_accepted(parameter.accepts), kKindNames[value.kind]);
  }
  if ((kind & kHandleKinds) != 0) required_handle(value.data, parameter.name);
  if ((kind & kListKinds) != 0) {
    required_text(static_cast<const char*>(value.data), value.size, parameter.name);
  }
  for (const lam_array* array : arrays_of(value)) required_handle(array, parameter.name);
}

void check_argument(const Parameter& parameter, const lam_value& value) {
  if (static_cast<uint64_t>(value.kind) < kKindCount) {
    const uint32_t kind = accepting(value.kind) & parameter.accepts;
    if ((kind & kAcceptsNumber) != 0 || (kind == kAcceptsArray && value.data != nullptr)) return;
  }
  check_fully(parameter, value);
}

[[gnu::cold]] lam_error* error_in(const lam_function& function) noexcept {
  return guard([&] {
    try {
      throw;
    } catch (const Error& error) {
      throw Error(error.kind(), fmt::format("{}: {}", function.name, error.what()), error.code(),
                  error.offset());
    }
  });
}

}  // namespace

Call::Call(const lam_function& function, std::span<const lam_value> arguments,
           std::span<const lam_named> named, int64_t capacity)
    : function_(function), capacity_(capacity) {
  const std::vector<Parameter>& parameters = function.parameters;
  const size_t given = std::min(arguments.size(), function.positional_count);
  if (given < arguments.size()) {
    if (given == parameters.size() || (parameters[given].flags & LAM_PARAMETER_REPEATED) == 0) {
      fail(LAM_ERROR_TYPE, "too many positional arguments ({}) for {}", arguments.size(),
           function.usage);
    }
    rest_ = arguments.subspan(given);
    for (const lam_value& value : rest_) check_argument(parameters[given], value);
  }
  for (size_t i = 0; i < given; ++i) {
    check_argument(parameters[i], arguments[i]);
    values_[i] = &arguments[i];
  }
  const size_t count = function.described.size();
  for (size_t i = given; i < count; ++i) values_[i] = function.described[i].default_value;
  if (!named.empty()) bind(named);
  for (size_t i = given; i < count; ++i) {
    if (values_[i] == nullptr) {
      fail(LAM_ERROR_TYPE, "argument '{}' of {} is missing", parameters[i].name, function.usage);
    }
  }
}

void Call::bind(std::span<const lam_named> named) {
  const std::vector<Parameter>& parameters = function_.parameters;
  for (const lam_named& argument : named) {
    const std::string_view name = required_text(argument.name, argument.name_size, "name");
    size_t i = 0;
    while (i < parameters.size() && name != parameters[i].name) ++i;
    if (i == parameters.size() || (parameters[i].flags & LAM_PARAMETER_KEYWORD) == 0) {
      fail(LAM_ERROR_TYPE, "'{}' is not a keyword of {}", name, function_.usage);
    }
    if (values_[i] != function_.described[i].default_value) {
      fail(LAM_ERROR_TYPE, "argument '{}' is given twice", name);
    }
    check_argument(parameters[i], argument.value);
    values_[i] = &argument.value;
  }
}

Call::~Call() {
  for (const lam_array* result : results_) lam_array_release(result);
}

const lam_value& Call::value(std::string_view name) const {
  // The linker makes equal literals one, as a rule.
  const lam_value* const* value = values_;
  for (const Parameter& parameter : function_.parameters) {
    if (parameter.name == name.data()) return **value;
    ++value;
  }
  for (size_t i = 0; i < function_.parameters.size(); ++i) {
    if (name == function_.parameters[i].name) return *values_[i];
  }
  fail(LAM_ERROR_INTERNAL, "there is no parameter '{}'", name);
}

std::string_view Call::text(std::string_view name) const {
  const lam_value& given = value(name);
  if (given.kind != LAM_VALUE_TEXT || given.size == 0) return {};
  return {static_cast<const char*>(given.data), given.size};
}

Array Call::array(std::string_view name) const {
  const lam_value& given = value(name);
  if (given.kind == LAM_VALUE_NONE) return {};
  if (given.kind == LAM_VALUE_ARRAY) return Array::borrow(array_of(given));
  return host_array(given, default_tag(given));
}

Type Call::type(std::string_view name) const {
  const lam_value& given = value(name);
  if (given.kind == LAM_VALUE_NONE) return {};
  if (given.kind == LAM_VALUE_TEXT) return Type(text(name));
  return Type::borrow(static_cast<const lam_type*>(given.data));
}

int64_t Call::integer(std::string_view name) const {
  const lam_value& given = value(name);
  if (given.kind != LAM_VALUE_ARRAY) return given.integer;
  if (lam_array_ndim(array_of(given)) != 0) {
    fail(LAM_ERROR_TYPE, "argument '{}' must be an integer, not {}", name,
         array(name).pattern().str());
  }
  return ints(name)[0];
}

Ints Call::ints(std::string_view name) const {
  const lam_value& given = value(name);
  switch (given.kind) {
    case LAM_VALUE_NONE: return {};
    case LAM_VALUE_INTS:
      return Ints(std::span(static_cast<const int64_t*>(given.data), given.size));
    case LAM_VALUE_ARRAY: break;
    default: return {given.integer};
  }
  const Array list = plain(array(name));
  const Type dtype = list.dtype();
  if (list.ndim() == 1 && list.shape()[0] == 0) return {};
  if (list.ndim() > 1 || !list.is(LAM_ARRAY_STRIDED) || !is_integer(dtype.tag()) ||
      dtype.optional()) {
    fail(LAM_ERROR_TYPE, "argument '{}' must hold integers, not {}", name, list.pattern().str());
  }
  const Array wide = list.to_device({}).copy(Type::primitive(LAM_TAG_INT64));
  const size_t count = wide.ndim() == 0 ? 1 : wide.shape()[0];
  return Ints(std::span(static_cast<const int64_t*>(wide.data()), count));
}

void Call::expect_results(int64_t count) {
  // So that giving them cannot fail after a write to `out`.
  if (count <= capacity_) return results_.reserve(static_cast<size_t>(std::max<int64_t>(count, 0)));
  expected_ = count;
  fail(LAM_ERROR_VALUE, "there is room for {} results, not for {}", capacity_, count);
}

void Call::bring_results(Device processor) {
  for (lam_array*& result : results_) {
    Array there = within_reach(Array::borrow(result), processor);
    lam_array_release(std::exchange(result, there.release()));
  }
}

void Call::move_results(lam_array** results) {
  expect_results(std::ssize(results_));
  for (lam_array* result : results_) *results++ = result;
  results_.clear();
}

}  // namespace lamina

using namespace lamina;

lam_error* lam_function_call(const lam_function* function, const lam_value* arguments,
                             int64_t argument_count, const lam_named* named, int64_t named_count,
                             lam_array** results, int64_t capacity, int64_t* result_count) {
  if (function == nullptr) return guard([&] { required(function, "function"); });
  int64_t ignored = 0;
  int64_t& count = result_count != nullptr ? *result_count : ignored;
  try {
    required_list(results, capacity, "results");
    const auto positional = required_list(arguments, argument_count, "arguments");
    const bool may_be_direct = function->directly && named_count == 0 && capacity > 0 &&
                               function->user_kernels->size() == 0;
    if (Array result = may_be_direct ? function->directly(positional) : Array()) {
      *results = result.release();
      count = 1;
      return nullptr;
    }
    const auto by_name = required_list(named, named_count, "named");
    Call call(*function, positional, by_name, capacity);
    try {
      // Running out of room must not follow a write to `out`.
      call.expect_results(function->operation ? function->output_count
                                              : std::min<int64_t>(function->output_count, 1));
      const bool is_on_host = !has_device_arrays(call);
      const Device processor = is_on_host ? Device() : check_placement(call);
      const bool is_done = function->user_kernels->size() > 0
                               ? call_user_kernel(call)
                               : function->keeps_rows_apart && is_on_host &&
                                     call_by_list_slabs(call, positional, by_name);
      if (!is_done) function->body(call);
      if (processor) call.bring_results(processor);
      const int64_t given = call.result_count();
      call.move_results(results);
      count = given;
      return nullptr;
    } catch (const Error&) {
      if (call.result_count() > capacity) count = call.result_count();
      throw;
    }
  } catch (...) {
    return error_in(*function);
  }
}

lam_error* lam_call(const char* name, size_t size, const lam_value* arguments,
                    int64_t argument_count, const lam_named* named, int64_t named_count,
                    lam_array** out) {
  const lam_function* function = nullptr;
  if (lam_error* error = lam_table_find(nullptr, name, size, &function)) return error;
  return lam_function_call(function, arguments, argument_count, named, named_count, out, 1,
                           nullptr);
}

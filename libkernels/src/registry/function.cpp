#include "registry/function.hpp"

#include <utility>

#include "engine/apply.hpp"
#include "extend/user_kernel.hpp"
#include "lamina/support/guard.hpp"

namespace lamina {
namespace {

std::string usage_of(const Definition& function) {
  std::string text;
  const auto add = [&](std::string_view item) { text.append(text.empty() ? "" : ", ") += item; };
  bool needs_slash = false;
  bool has_star = false;
  for (const Parameter& item : function.parameters) {
    const bool is_repeated = (item.flags & LAM_PARAMETER_REPEATED) != 0;
    const bool is_keyword = (item.flags & LAM_PARAMETER_KEYWORD) != 0;
    if (std::exchange(needs_slash, !is_keyword && !is_repeated) && !needs_slash) add("/");
    if ((item.flags & LAM_PARAMETER_POSITIONAL) == 0 && !std::exchange(has_star, true)) add("*");
    if (is_repeated) {
      add(fmt::format("*{}", item.name));
      has_star = true;
    } else if (item.default_value) {
      add(fmt::format("{}={}", item.name, describe(*item.default_value)));
    } else {
      add(item.name);
    }
  }
  if (needs_slash) add("/");
  return fmt::format("{}({})", function.name, text);
}

template <class T>
const T* item_at(const std::vector<T>& items, int64_t position) {
  return position >= 0 && position < std::ssize(items) ? &items[position] : nullptr;
}

}  // namespace

std::string describe(const lam_value& value) {
  switch (value.kind) {
    case LAM_VALUE_NONE: return "None";
    case LAM_VALUE_BOOL: return value.integer != 0 ? "True" : "False";
    case LAM_VALUE_INT: return fmt::format("{}", value.integer);
    case LAM_VALUE_UINT: return fmt::format("{}", static_cast<uint64_t>(value.integer));
    case LAM_VALUE_BIG_INT: return fmt::format("{}", value.real);
    case LAM_VALUE_FLOAT: {
      const std::string text = fmt::format("{}", value.real);
      return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
    }
    case LAM_VALUE_COMPLEX: return fmt::format("({}{:+}j)", value.real, value.imaginary);
    case LAM_VALUE_TEXT:
      return fmt::format("'{}'",
                         std::string_view(static_cast<const char*>(value.data), value.size));
    case LAM_VALUE_TYPE: return Type::borrow(static_cast<const lam_type*>(value.data)).str();
    case LAM_VALUE_INTS: {
      std::string text;
      for (const int64_t item : std::span(static_cast<const int64_t*>(value.data), value.size)) {
        text += fmt::format("{}{}", text.empty() ? "" : ", ", item);
      }
      return fmt::format("({}{})", text, value.size == 1 ? "," : "");
    }
    case LAM_VALUE_ARRAY: return "an array";
    case LAM_VALUE_ARRAYS: return "a list of arrays";
    default: return "a function";
  }
}

}  // namespace lamina

using namespace lamina;

lam_function::lam_function(Definition definition)
    : Definition(std::move(definition)), usage(usage_of(*this)) {
  if (parameters.size() > kMaxParameters) {
    fail(LAM_ERROR_VALUE, "{} has more parameters than the limit of {}", name, kMaxParameters);
  }
  const auto* const plain_body = body.target<void (*)(Call&)>();
  is_operation = operation && plain_body != nullptr && *plain_body == call_operation;
  for (const Parameter& item : parameters) {
    described.push_back({sizeof(lam_parameter), item.name, item.flags & ~kDescriptive, item.accepts,
                         item.default_value ? &*item.default_value : nullptr});
    const uint32_t place = item.flags & (LAM_PARAMETER_POSITIONAL | LAM_PARAMETER_REPEATED);
    if (place == LAM_PARAMETER_POSITIONAL) ++positional_count;
  }
}

const char* lam_function_name(const lam_function* function) {
  return function != nullptr ? function->name.c_str() : nullptr;
}

const char* lam_function_description(const lam_function* function) {
  return function != nullptr ? function->description.c_str() : nullptr;
}

const char* lam_function_family(const lam_function* function) {
  return function != nullptr ? function->family.c_str() : nullptr;
}

const char* lam_function_usage(const lam_function* function) {
  return function != nullptr ? function->usage.c_str() : nullptr;
}

uint32_t lam_function_flags(const lam_function* function) {
  return function != nullptr ? function->flags : 0;
}

int64_t lam_function_parameter_count(const lam_function* function) {
  return function != nullptr ? std::ssize(function->described) : 0;
}

const lam_parameter* lam_function_parameter(const lam_function* function, int64_t position) {
  return function != nullptr ? item_at(function->described, position) : nullptr;
}

int64_t lam_function_output_count(const lam_function* function) {
  return function != nullptr ? function->output_count : 0;
}

int64_t lam_function_kernel_count(const lam_function* function) {
  if (function == nullptr) return 0;
  return std::ssize(function->kernels) + std::ssize(*function->user_kernels);
}

const char* lam_function_kernel(const lam_function* function, int64_t position) {
  if (position < 0 || position >= lam_function_kernel_count(function)) return nullptr;
  if (const std::string* text = item_at(function->kernels, position)) return text->c_str();
  return (*function->user_kernels)[position - function->kernels.size()]->signature.text.c_str();
}

const char* lam_function_device(const lam_function* function, int64_t position) {
  if (function == nullptr || position < 0) return nullptr;
  bool on_cpu = function->user_kernels->size() == 0 || function->operation;
  bool on_gpu = function->on_devices;
  for (size_t i = 0; i < function->user_kernels->size(); ++i) {
    const UserKernel& kernel = *(*function->user_kernels)[i];
    on_cpu = on_cpu || kernel.runs_on(Device());
    on_gpu = on_gpu || kernel.has_device_form();
  }
  if (on_cpu && position-- == 0) return "cpu";
  return on_gpu && position == 0 ? kBackend : nullptr;
}

const lam_value* lam_function_identity(const lam_function* function) {
  return function != nullptr && function->identity ? &*function->identity : nullptr;
}
